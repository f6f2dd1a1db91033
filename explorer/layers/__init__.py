"""The kinds of layer: a folder for each, which is found by itself.

In a folder, `spec.py` has the settings and needs no torch; `module.py` computes.
Shapes are written with B rows, N positions, D the width, H heads and d = D / H.
"""
