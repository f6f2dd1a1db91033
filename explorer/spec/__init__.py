"""What an experiment is: frozen values, and the arithmetic that follows from them."""
