"""The one tracer: maps of where ink is, to lines with a width along each and filled shapes.

Within this package a point is a complex number x + iy, with the first pixel's centre at 0.
"""

from studio.assistants.tracer.core import InkMaps, trace_maps
from studio.assistants.tracer.shapes import thick_areas, trace_shapes

__all__ = ["InkMaps", "thick_areas", "trace_maps", "trace_shapes"]
