"""Pretrained models: their names, their files on disk, and fetching those on request."""

import warnings

# In a notebook, importing the hub's client asks for ipywidgets, for bars that are never used here.
warnings.filterwarnings("ignore", "IProgress not found")
