"""Photoshop's layers as ours: pixels, groups and masks are kept, and the rest named."""

import io
from dataclasses import replace
from typing import IO, Any

import numpy as np
from PIL import Image
from psd_tools import PSDImage
from psd_tools.api.layers import AdjustmentLayer, Artboard, FillLayer
from psd_tools.composite.paint import create_fill
from psd_tools.constants import ChannelID, ColorMode, ProtectedFlags, Resource
from psd_tools.psd.parse_limits import ParseLimitError, ParseLimits

from studio.document import Document, Group, Layer, Mask, PaintLayer, Rect, Selection, Tiles
from studio.document.geometry import check_size
from studio.document.layers import MAX_DEPTH, TOO_DEEP
from studio.errors import InkdeskError
from studio.files.decoding import check_layer_sizes
from studio.files.importing import (
    DEEP_COLOUR,
    OTHER_COLOURS,
    SCREEN_DPI,
    Losses,
    to_picture,
    to_tiles,
)
from studio.files.psd import FIXED_POINT, PHOTOSHOP_BLENDS
from studio.files.srgb import is_srgb, to_srgb8

_BLENDS = {theirs: mode for mode, theirs in PHOTOSHOP_BLENDS.items()}


def read_picture(file: IO[bytes], at_least: int | None = None) -> Image.Image:
    psd = _open(file)
    # Without "Maximize compatibility", Photoshop stores no flattened picture.
    image = (
        _merged(psd) if psd.has_preview() or not len(psd) else to_srgb8(to_picture(_drawing(psd, Losses())))
    )
    image.info["dpi"] = (_dpi(psd),) * 2
    return image


def read_drawing(file: IO[bytes], name: str, losses: Losses) -> Document:
    return _drawing(_open(file), losses)


def _open(file: IO[bytes]) -> PSDImage:
    # A large file has more objects than psd-tools allows by itself; no sound one has ten for each byte.
    limits = ParseLimits(max_objects=10 * file.seek(0, io.SEEK_END), max_nesting_depth=MAX_DEPTH)
    file.seek(0)
    try:
        psd = PSDImage.open(file, parse_limits=limits)
    except ParseLimitError as error:
        raise InkdeskError(TOO_DEEP) if "nesting" in str(error) else error from None
    check_size(psd.width, psd.height)
    return psd


def _drawing(psd: PSDImage, losses: Losses) -> Document:
    check_layer_sizes(
        it.size for layer in psd.descendants() for it in (not layer.is_group() and layer, layer.mask) if it
    )
    if psd.depth > 8:
        losses.add(DEEP_COLOUR)
    if psd.color_mode in (ColorMode.CMYK, ColorMode.LAB) or not is_srgb(_profile(psd)):
        losses.add(OTHER_COLOURS)
    layers = _stack(psd, psd, losses) or (PaintLayer("Background", to_tiles(_merged(psd))),)
    return Document(psd.width, psd.height, layers, _dpi(psd))


def _stack(group: Any, psd: PSDImage, losses: Losses) -> tuple[Layer, ...]:
    layers = []
    for source in group:
        if isinstance(source, AdjustmentLayer):
            losses.add("Adjustment layers are left out, so colours may differ.", _name(source))
        else:
            layers.append(_layer(source, psd, losses))
    return tuple(layers)


def _layer(source: Any, psd: PSDImage, losses: Losses) -> Layer:
    name = _name(source)
    if source.blend_mode not in _BLENDS:
        losses.add_blend_mode(source.blend_mode.name.lower().replace("_", " "), name)
    if source.has_effects():
        losses.add("Layer effects are left out.", name)
    locks = source.locks.value if source.locks else 0
    layer = PaintLayer(
        name,
        visible=source.visible,
        locked=bool(locks & (ProtectedFlags.COMPLETE | ProtectedFlags.COMPOSITE)),
        opacity=source.opacity * source.fill_opacity / 255**2,
        blend=_BLENDS.get(source.blend_mode, "normal"),
        alpha_lock=bool(locks & ProtectedFlags.TRANSPARENCY),
        clipped=bool(source.low_level.clipping),
        mask=_mask(source, Rect(0, 0, *psd.size), losses),
    )
    if source.is_group():
        if isinstance(source, Artboard):
            losses.add("Artboards become groups, without their backgrounds.", name)
        return layer.converted(Group, children=_stack(source, psd, losses))
    if source.kind != "pixel":
        losses.add("Text, shape, fill and smart object layers become pixels.", name)
    return replace(layer, tiles=_pixels(source, psd, losses))


def _pixels(source: Any, psd: PSDImage, losses: Losses) -> Tiles:
    if (image := source.topil(apply_icc=False)) is not None:
        image = _in_srgb(image, psd)
        if image.mode == "RGB" and (alpha := source.topil(ChannelID.TRANSPARENCY_MASK)):
            image.putalpha(alpha)  # psd-tools drops it from CMYK and Lab
        return to_tiles(image, source.left, source.top)
    if isinstance(source, FillLayer) and psd.color_mode in (ColorMode.RGB, ColorMode.GRAYSCALE):
        return _filled(source, psd)
    if source.kind != "pixel":
        losses.add("Layers for which Photoshop stored no pixels are left empty.", _name(source))
    return Tiles()


def _filled(source: FillLayer, psd: PSDImage) -> Tiles:
    """A colour, gradient or pattern layer is stored as its settings alone."""
    colour, alpha = create_fill(source, (0, 0, psd.width, psd.height))
    if colour is None:
        return Tiles()
    planes = np.dstack([colour] if alpha is None else [colour, alpha])
    pixels = np.rint(planes.clip(0, 1) * 255).astype(np.uint8)
    image = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
    return to_tiles(_in_srgb(image, psd))


def _mask(source: Any, canvas: Rect, losses: Losses) -> Mask | None:
    """The pixel mask, with its density worked into its levels."""
    if (theirs := source.mask) is None:
        if source.has_vector_mask() and source.kind != "shape":
            losses.add("Vector masks are left out.", _name(source))
        return None
    mask = Mask(background=255 * bool(theirs.background_color), enabled=not theirs.disabled)
    if image := theirs.topil():
        departure = np.asarray(image) ^ np.uint8(mask.background)
        mask = mask.painted(
            Selection(Rect(theirs.left, theirs.top, *image.size), departure), not mask.background
        )
    if theirs.parameters and (density := theirs.parameters.user_mask_density) not in (None, 255):
        mask = mask.painted(Selection(canvas, np.full(canvas[:1:-1], 255 - density, np.uint8)), shows=True)
    return mask


def _merged(psd: PSDImage) -> Image.Image:
    return _in_srgb(psd.topil(apply_icc=False) or Image.new("RGB", psd.size, "white"), psd)


def _in_srgb(image: Image.Image, psd: PSDImage) -> Image.Image:
    image.info["icc_profile"] = _profile(psd)
    return to_srgb8(image)


def _profile(psd: PSDImage) -> bytes | None:
    return psd.image_resources.get_data(Resource.ICC_PROFILE)


def _dpi(psd: PSDImage) -> float:
    resolution = psd.image_resources.get_data(Resource.RESOLUTION_INFO)
    return (round(resolution.horizontal / FIXED_POINT, 2) if resolution else 0) or SCREEN_DPI


def _name(source: Any) -> str:
    return source.name.rstrip("\0")
