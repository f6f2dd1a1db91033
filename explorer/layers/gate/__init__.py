"""gMLP's spatial gate."""
