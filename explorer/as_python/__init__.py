"""What the window shows, as a few lines of Python that use only the public names."""
