"""The drawing on screen, and the pen, mouse and fingers on it."""
