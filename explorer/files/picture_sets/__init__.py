"""Reading the pictures that a model learns from: from a folder, or from a table of pixels."""
