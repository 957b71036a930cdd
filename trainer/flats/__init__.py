"""Training of Flats."""
