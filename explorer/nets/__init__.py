"""The layers and the network that joins them.

Shapes are written with B rows, N positions, D the width, H heads and d = D / H.
"""
