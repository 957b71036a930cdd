"""Training cartoon styles."""
