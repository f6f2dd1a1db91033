"""The side panel, in which an experiment is assembled."""
