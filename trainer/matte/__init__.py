"""Training the Cut-out model."""
