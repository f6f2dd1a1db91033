"""The page on which homework is marked."""
