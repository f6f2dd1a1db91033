"""Models, examples and results as pictures and plots, for any view to show."""
