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

Softness = tuple[float, int]  # a mask's feather in pixels, and its density up to 255


def layer_pixels(source: Any, psd: PSDImage) -> Tiles:
    """Fails if the file has neither pixels for it nor settings that can be drawn."""
    if source.kind == "shape" and _path_softness(source):
        return _filled(source, psd, is_shape=False)  # its colour shows past the path, which becomes the mask
    if (image := source.topil(apply_icc=False)) is not None:
        image = in_srgb(image, psd)
        if image.mode == "RGB" and (alpha := source.topil(ChannelID.TRANSPARENCY_MASK)):
            image.putalpha(alpha)  # psd-tools drops it from CMYK and Lab
        return to_tiles(image, source.left, source.top)
    return Tiles() if source.kind == "pixel" else _filled(source, psd, source.kind == "shape")


def layer_mask(source: Any, canvas: Rect) -> Mask | None:
    """The pixel mask and the vector mask as one, with density and feather worked into its levels."""
    stored, softness = source.low_level.mask_data, _path_softness(source)
    # Photoshop may store the two drawn as one, and then the pixel mask alone as the "real" one.
    is_drawn = bool(stored and stored.flags.user_mask_from_render and not stored.real_flags)
    mask = _pixel_mask(source, canvas) if stored and not (is_drawn and softness) else None
    # A shape's path is in its pixels already.
    if not (softness or (_has_path(source) and source.kind != "shape" and not is_drawn)):
        return mask
    levels = _levels(draw_vector_mask(source)[..., 0])
    levels = _softened(levels, *softness) if softness else levels
    levels = scaled(levels, mask.read(canvas)) if mask and mask.enabled else levels
    return Mask(background=0).painted(Selection(canvas, levels), shows=True)


def _pixel_mask(source: Any, canvas: Rect) -> Mask:
    stored = source.low_level.mask_data
    if stored.real_flags:
        flags, ground, corner = (
            stored.real_flags,
            stored.real_background_color,
            (stored.real_left, stored.real_top),
        )
    else:
        flags, ground, corner = stored.flags, stored.background_color, (stored.left, stored.top)
    mask = Mask(background=255 * bool(ground), enabled=not flags.mask_disabled)
    if image := source.topil(
        ChannelID.REAL_USER_LAYER_MASK if stored.real_flags else ChannelID.USER_LAYER_MASK
    ):
        departure = np.asarray(image) ^ np.uint8(mask.background)
        mask = mask.painted(Selection(Rect(*corner, *image.size), departure), not mask.background)
    settings = stored.parameters
    if settings and (softness := _softness(settings.user_mask_feather, settings.user_mask_density)):
        hidden = 255 - _softened(mask.read(canvas), *softness)
        mask = Mask(enabled=mask.enabled).painted(Selection(canvas, hidden), shows=False)
    return mask


def _path_softness(source: Any) -> Softness | None:
    """None too for a shape with a stroke, which only its stored pixels hold."""
    settings = source.mask and source.mask.parameters
    if not (settings and _has_path(source)) or (source.has_stroke() and source.stroke.enabled):
        return None
    return _softness(settings.vector_mask_feather, settings.vector_mask_density)


def _softness(feather: float | None, density: int | None) -> Softness | None:
    softness = feather or 0, 255 if density is None else density
    return None if softness == (0, 255) else softness


def _softened(levels: np.ndarray, feather: float, density: int) -> np.ndarray:
    blurred = Image.fromarray(levels).filter(ImageFilter.GaussianBlur(feather))
    return np.asarray(blurred.point(lambda level: 255 - round((255 - level) * density / 255)))


def _filled(source: Any, psd: PSDImage, is_shape: bool) -> Tiles:
    """A colour, gradient or pattern, in a shape or all over, may be stored as its settings alone."""
    canvas = Rect(0, 0, *psd.size)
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
