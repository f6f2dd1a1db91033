"""The per-token MLP."""
