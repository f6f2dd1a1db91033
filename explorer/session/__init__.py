"""The state of an open window, without the window: what is edited, playing, selected and shown."""
