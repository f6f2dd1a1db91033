"""Inside one model: its heads, its maths, its mixing and its positions."""
