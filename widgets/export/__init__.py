"""Figures, animations and handouts, made from the window's own widgets."""
