"""The side panels and bars around the canvas."""
