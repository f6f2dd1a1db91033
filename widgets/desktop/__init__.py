"""The app on the user's own system: its menu entry, and finding out why it does not start."""
