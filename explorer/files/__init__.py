"""Reading and writing the user's files. Opening one never runs code."""
