"""Photoshop's layers as ours: pixels, groups and masks are kept, and the rest named."""

import io
from dataclasses import replace
from typing import IO, Any

from PIL import Image
from psd_tools import PSDImage
from psd_tools.api.layers import AdjustmentLayer, Artboard
from psd_tools.constants import ProtectedFlags, Resource, Tag
from psd_tools.psd.parse_limits import ParseLimitError, ParseLimits

from studio.document import PASS_THROUGH, Document, Group, Layer, PaintLayer, Rect
from studio.document.geometry import check_size
from studio.document.layers import MAX_DEPTH, TOO_DEEP, clip_runs
from studio.errors import InkdeskError
from studio.files.decoding import check_layer_sizes
from studio.files.importing import SCREEN_DPI, Losses, to_picture, to_tiles
from studio.files.psd import FIXED_POINT, PHOTOSHOP_BLENDS
from studio.files.psd.colour import add_colour_losses, in_srgb
from studio.files.psd.content import layer_mask, layer_pixels
from studio.files.srgb import to_srgb8

_BLENDS = {theirs: mode for mode, theirs in PHOTOSHOP_BLENDS.items()}
_CHANNEL_NAMES = (Resource.ALPHA_NAMES_PASCAL, Resource.ALPHA_NAMES_UNICODE, Resource.ALPHA_IDENTIFIERS)


def read_picture(file: IO[bytes], at_least: int | None = None) -> Image.Image:
    psd = _open(file)
    # Without "Maximize compatibility", Photoshop stores no flattened picture.
    image = _merged(psd) if psd.has_preview() or not len(psd) else _composed(psd)
    image.info["dpi"] = (_dpi(psd),) * 2
    return image


def read_drawing(file: IO[bytes], name: str, losses: Losses) -> Document:
    psd = _open(file)
    document = _drawing(psd, losses)
    if psd.has_preview() and len(psd):
        losses.compare(document, lambda: _merged(psd))
    return document


def _open(file: IO[bytes]) -> PSDImage:
    # A large file has more objects than psd-tools allows by itself; no sound one has ten for each byte.
    limits = ParseLimits(max_objects=10 * file.seek(0, io.SEEK_END), max_nesting_depth=MAX_DEPTH)
    file.seek(0)
    try:
        psd = PSDImage.open(file, parse_limits=limits)
    except ParseLimitError as error:
        raise InkdeskError(TOO_DEEP) if "nesting" in str(error) else error from None
    check_size(psd.width, psd.height)
    check_layer_sizes(
        it.size for layer in psd.descendants() for it in (not layer.is_group() and layer, layer.mask) if it
    )
    return psd


def _drawing(psd: PSDImage, losses: Losses) -> Document:
    add_colour_losses(psd, losses)
    layers = _stack(psd, psd, losses) or (PaintLayer("Background", to_tiles(_merged(psd))),)
    return Document(psd.width, psd.height, layers, _dpi(psd))


def _stack(group: Any, psd: PSDImage, losses: Losses) -> tuple[Layer, ...]:
    layers = []
    for source in group:
        if isinstance(source, AdjustmentLayer):
            losses.add("Adjustment layers are left out, so colours may differ.", _name(source))
        else:
            layers.append(_layer(source, psd, losses))
    for base, *clipped in clip_runs(layers):
        if clipped and base.blend == PASS_THROUGH and any(it.blend != "normal" for it in base.children):
            losses.add("A group with layers clipped to it no longer blends with what lies below.", base.name)
    return tuple(layers)


def _layer(source: Any, psd: PSDImage, losses: Losses) -> Layer:
    name = _name(source)
    if source.blend_mode not in _BLENDS:
        losses.add_blend_mode(source.blend_mode.name.lower().replace("_", " "), name)
    if source.has_effects():
        losses.add("Layer effects are left out.", name)
    if source.tagged_blocks.get_data(Tag.KNOCKOUT_SETTING):
        losses.add("Knockout is left out.", name)
    if source.has_vector_mask() and source.kind != "shape":
        losses.add("Vector masks become pixel masks.", name)
    locks = source.locks.value if source.locks else 0
    layer = PaintLayer(
        name,
        visible=source.visible,
        locked=bool(locks & (ProtectedFlags.COMPLETE | ProtectedFlags.COMPOSITE)),
        opacity=source.opacity * source.fill_opacity / 255**2,
        blend=_BLENDS.get(source.blend_mode, "normal"),
        alpha_lock=bool(locks & ProtectedFlags.TRANSPARENCY),
        clipped=bool(source.low_level.clipping),
    )
    with losses.if_damaged("A damaged mask is left out.", name):
        layer = replace(layer, mask=layer_mask(source, Rect(0, 0, *psd.size)))
    if source.is_group():
        if isinstance(source, Artboard):
            losses.add("Artboards become groups, without their backgrounds.", name)
        return layer.converted(Group, children=_stack(source, psd, losses))
    if source.kind != "pixel":
        losses.add("Text, shape, fill and smart object layers become pixels.", name)
    with losses.if_damaged("Layers that are damaged, or stored without pixels, are left empty.", name):
        layer = replace(layer, tiles=layer_pixels(source, psd))
    return layer


def _merged(psd: PSDImage) -> Image.Image:
    image = psd.topil(apply_icc=False) or Image.new("RGB", psd.size, "white")
    # Photoshop names its own extra channels. Other programs write transparency there, without saying so.
    is_named = any(it in psd.image_resources for it in _CHANNEL_NAMES)
    if image.mode in ("RGB", "L") and psd.channels == len(image.mode) + 1 and not is_named:
        image.putalpha(psd.topil(len(image.mode)) or 255)
    return in_srgb(image, psd)


def _composed(psd: PSDImage) -> Image.Image:
    """psd-tools is several times as slow, but draws the adjustments and effects that Inkdesk has not."""
    if not any(layer.is_visible() and _is_beyond_us(layer) for layer in psd.descendants()):
        return to_srgb8(to_picture(_drawing(psd, Losses())))
    image = psd.composite(ignore_preview=True)
    image.info.clear()  # it is in sRGB already
    return to_srgb8(image)


def _is_beyond_us(source: Any) -> bool:
    unpainted_stroke = source.has_stroke() and source.stroke.enabled and not source.has_pixels()
    knocks_out = source.tagged_blocks.get_data(Tag.KNOCKOUT_SETTING)
    is_adjustment, is_known = isinstance(source, AdjustmentLayer), source.blend_mode in _BLENDS
    return bool(is_adjustment or source.has_effects() or unpainted_stroke or knocks_out or not is_known)


def _dpi(psd: PSDImage) -> float:
    resolution = psd.image_resources.get_data(Resource.RESOLUTION_INFO)
    return (round(resolution.horizontal / FIXED_POINT, 2) if resolution else 0) or SCREEN_DPI


def _name(source: Any) -> str:
    return source.name.rstrip("\0")
