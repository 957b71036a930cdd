"""Ink from the pen's own strokes: those that mean one line are grouped, and one curve is fitted to them."""
