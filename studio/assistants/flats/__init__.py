"""Flats: from ink to flat colour."""
