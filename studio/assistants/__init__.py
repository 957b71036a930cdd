"""The assistants, one folder each, and the one way to run them. No Qt."""
