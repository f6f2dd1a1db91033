"""The one line chart and the one heat map, used by every view and every export."""
