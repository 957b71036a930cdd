"""Sketch-based photo retrieval: encoders and ranking. Arrays in, arrays out."""
