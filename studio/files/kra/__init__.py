"""Krita's own files."""
