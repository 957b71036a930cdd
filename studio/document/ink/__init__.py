"""Vector line art: lines with a width along each, filled shapes, and their renderer and edits."""

from studio.document.ink.model import Color, Ink, Item, Line, Shape
from studio.document.ink.raster import coverage, render

__all__ = ["Color", "Ink", "Item", "Line", "Shape", "coverage", "render"]
