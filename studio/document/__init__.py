"""The drawing as immutable snapshots: tiles, strokes, layers and undo. No Qt, no torch."""

# ruff: noqa: F401

from studio.document.attachment import Attachment
from studio.document.blend import BLEND_MODES, PASS_THROUGH
from studio.document.changes import changed_rect, changed_tiles
from studio.document.compose import flatten, flatten_layers
from studio.document.geometry import Rect
from studio.document.history import History
from studio.document.ink.layer import InkLayer
from studio.document.layers import Group, Layer, PaintLayer
from studio.document.mask import Mask
from studio.document.model import Document
from studio.document.selection import Selection
from studio.document.strokes import Brush, Stroke
from studio.document.tiles import TILE, Pixels, Tiles, tile_rect
