"""One run: step, measure, checkpoint, probe."""
