"""A user's own layer, from a plug-in."""
