"""What fills the window: a folder for each view, the set-up panel and the lesson pages."""
