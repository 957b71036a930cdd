"""Lines: rough sketches to ink, and ink to vectors."""
