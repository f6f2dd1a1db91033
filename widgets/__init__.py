"""The Qt app. It draws frames and passes on what the user meant. It never imports torch."""
