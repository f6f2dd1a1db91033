"""Attention: each token asks a question, finds tokens that answer it, and takes a mix of them."""
