"""A lesson's screens, laid out as plain shapes and words for the window, slides and handouts."""
