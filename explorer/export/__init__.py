"""Measurements and models, written for other programs. Pictures are drawn by the window."""
