"""Repeating the race over one or two settings."""
