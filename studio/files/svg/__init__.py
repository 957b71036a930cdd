"""Ink to and from SVG."""

from studio.files.svg.writer import svg_text

__all__ = ["svg_text"]
