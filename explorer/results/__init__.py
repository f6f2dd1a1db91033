"""What runs leave behind, and what can be asked of them. Nothing here needs torch."""
