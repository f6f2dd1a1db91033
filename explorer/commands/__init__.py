"""The commands that need no window. Results go to stdout, and progress to stderr."""
