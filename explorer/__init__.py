"""Attention Explorer without its window."""
