"""A table read as prompts and answers, which a model of text learns to write."""
