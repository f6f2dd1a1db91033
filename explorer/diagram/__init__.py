"""A model as a diagram with one example flowing through it, laid out as marks."""
