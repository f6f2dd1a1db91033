"""Seeded NumPy generators. Each also solves, explains and parses an example."""
