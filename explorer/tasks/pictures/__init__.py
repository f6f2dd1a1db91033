"""Tasks whose inputs are pictures, cut into patches."""
