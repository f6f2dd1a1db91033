"""The theme and small controls, which know nothing of experiments."""
