"""The pixels and the mask of one Photoshop layer."""

from typing import Any

import numpy as np
from PIL import Image, ImageFilter
from psd_tools import PSDImage
from psd_tools.composite.paint import create_fill
from psd_tools.composite.vector import draw_vector_mask
from psd_tools.constants import ChannelID, ColorMode

from studio.document import Mask, Rect, Selection, Tiles
from studio.document.blend import scaled
from studio.files.importing import to_tiles
from studio.files.psd.colour import in_srgb

_FILL_MODES = {ColorMode.RGB: "RGB", ColorMode.GRAYSCALE: "L", ColorMode.DUOTONE: "L", ColorMode.CMYK: "CMYK"}


def layer_pixels(source: Any, psd: PSDImage) -> Tiles:
    """Fails if the file has neither pixels for it nor settings that can be drawn."""
    if (image := source.topil(apply_icc=False)) is not None:
        image = in_srgb(image, psd)
        if image.mode == "RGB" and (alpha := source.topil(ChannelID.TRANSPARENCY_MASK)):
            image.putalpha(alpha)  # psd-tools drops it from CMYK and Lab
        return to_tiles(image, source.left, source.top)
    return Tiles() if source.kind == "pixel" else _filled(source, psd)


def layer_mask(source: Any, canvas: Rect) -> Mask | None:
    """The pixel mask and the vector mask as one, with density and feather worked into its levels."""
    theirs = source.mask
    # A shape's path is in its pixels already, and a mask that Photoshop drew from the path stands for it.
    is_drawn = theirs is not None and theirs.flags.user_mask_from_render
    has_path = _has_path(source) and source.kind != "shape" and not is_drawn
    mask = None if theirs is None else _pixel_mask(theirs, canvas)
    if not has_path:
        return mask
    levels = _levels(draw_vector_mask(source)[..., 0])
    levels = scaled(levels, mask.read(canvas)) if mask and mask.enabled else levels
    return Mask(background=0).painted(Selection(canvas, levels), shows=True)


def _pixel_mask(theirs: Any, canvas: Rect) -> Mask:
    mask = Mask(background=255 * bool(theirs.background_color), enabled=not theirs.disabled)
    if image := theirs.topil():
        departure = np.asarray(image) ^ np.uint8(mask.background)
        area = Selection(Rect(theirs.left, theirs.top, *image.size), departure)
        mask = mask.painted(area, not mask.background)
    if theirs.parameters and (feather := theirs.parameters.user_mask_feather):
        soft = Image.fromarray(mask.read(canvas)).filter(ImageFilter.GaussianBlur(feather))
        mask = Mask(enabled=mask.enabled).painted(Selection(canvas, 255 - np.asarray(soft)), shows=False)
    if theirs.parameters and (density := theirs.parameters.user_mask_density) not in (None, 255):
        mask = mask.painted(Selection(canvas, np.full(canvas[:1:-1], 255 - density, np.uint8)), shows=True)
    return mask


def _filled(source: Any, psd: PSDImage) -> Tiles:
    """A colour, gradient or pattern, in a shape or all over, may be stored as its settings alone."""
    is_shape, canvas = source.kind == "shape", Rect(0, 0, *psd.size)
    rect = Rect.around(*source.bbox) & canvas if is_shape else canvas
    if is_shape and not rect:
        return Tiles()
    colour, alpha = create_fill(source, box := (rect.x, rect.y, rect.right, rect.bottom))
    if colour is None:
        raise ValueError("no fill")
    if is_shape and _has_path(source):
        alpha = draw_vector_mask(source, box) * (1 if alpha is None else alpha)
    mode = _FILL_MODES[psd.color_mode]
    colour = np.broadcast_to(1 - colour if mode == "CMYK" else colour, (rect.height, rect.width, len(mode)))
    image = in_srgb(Image.frombytes(mode, rect[2:], _levels(colour).tobytes()), psd)
    if alpha is not None:
        image.putalpha(Image.fromarray(_levels(alpha[..., 0])))
    return to_tiles(image, rect.x, rect.y)


def _has_path(source: Any) -> bool:
    return source.has_vector_mask() and not source.vector_mask.disabled


def _levels(shares: np.ndarray) -> np.ndarray:
    return np.rint(shares.clip(0, 1) * 255).astype(np.uint8)
