"""What runs leave behind, what can be asked of them, and what follows without training."""
