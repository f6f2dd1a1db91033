"""Pretrained models: their names, their files on disk, and fetching those on request."""
