"""Worker processes and their scheduling. Only the worker's side imports torch."""
