"""The Flats panel."""
