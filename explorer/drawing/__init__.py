"""Plots and maps laid out as marks, without Qt. The window paints them, and SVG writes them."""
