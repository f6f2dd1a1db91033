"""What a run learns from: a file for each value of `Training.objective`, and what they share."""
