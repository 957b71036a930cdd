"""Training for Lines."""
