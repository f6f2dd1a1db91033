"""Gradients by layer and by distance, with diagnoses."""
