"""A drawing as a layered Photoshop file."""

import os
from typing import Any

from PIL import Image
from psd_tools import PSDImage
from psd_tools.api.layers import Group as PsdGroup
from psd_tools.api.layers import PixelLayer
from psd_tools.constants import Clipping, ProtectedFlags, Resource
from psd_tools.psd.image_resources import ImageResource, ResoulutionInfo

from studio.document import Document, Group, InkLayer, Layer, Rect
from studio.errors import InkdeskError
from studio.files.atomic import atomic_write
from studio.files.decoding import check_layer_sizes
from studio.files.importing import to_picture
from studio.files.psd import FIXED_POINT, PHOTOSHOP_BLENDS
from studio.files.srgb import srgb_profile, to_srgb8

_LONGEST_SIDE = 30_000
_LONGEST_NAME = 255
_INCHES = 1
_RGBA = 4  # channels


def export_notes(document: Document) -> list[str]:
    """What a PSD of the drawing leaves out, and what it holds that the canvas doesn't show."""
    layers = list(document.walk())
    notes = {
        "Strokes and their timing are left out; their pixels are kept.": any(it.strokes for it in layers),
        "Ink layers become pixels.": any(isinstance(it, InkLayer) for it in layers),
        "The assistants' working data and the reference role are left out.": any(
            it.data or it.reference for it in layers
        ),
        "Hidden layers and masked pixels stay in the file.": any(it.mask or not it.visible for it in layers),
        "Pixels outside the canvas stay in the file; Drawing > Trim to Canvas deletes them.": document.bounds
        != document.rect,
    }
    return [sentence for sentence, applies in notes.items() if applies]


def write_psd(document: Document, path: str | os.PathLike[str]) -> None:
    planes = [it for layer in document.walk() for it in (layer, layer.mask) if it]
    sizes = [(rect.width, rect.height) for rect in (document.rect, *(it.tiles.bounds for it in planes))]
    try:
        if max(map(max, sizes)) > _LONGEST_SIDE:
            raise InkdeskError(f"a PSD holds at most {_LONGEST_SIDE} pixels a side")
        check_layer_sizes(sizes)
    except InkdeskError as error:
        raise InkdeskError(f"Cannot save {path}: {error}.") from error
    psd = PSDImage.frompil(to_srgb8(to_picture(document)))
    dots = round(document.dpi * FIXED_POINT)
    resolution: Any = ResoulutionInfo(dots, _INCHES, _INCHES, dots, _INCHES, _INCHES)
    psd.image_resources[Resource.RESOLUTION_INFO] = ImageResource(
        key=Resource.RESOLUTION_INFO, data=resolution
    )
    psd.image_resources[Resource.ICC_PROFILE] = ImageResource(key=Resource.ICC_PROFILE, data=srgb_profile())
    header, channels = psd.low_level.header, psd.channels
    header.channels = _RGBA  # or psd-tools would turn each layer's transparency into a mask
    _fill(psd, document.layers)
    header.channels = channels
    # A negative count says that the flattened picture has a fourth channel, for its transparency.
    layer_info: Any = psd.low_level.layer_and_mask_information.layer_info
    layer_info.layer_count = abs(layer_info.layer_count) * (-1 if channels == _RGBA else 1)
    with atomic_write(path) as file:
        psd.low_level.write(file)  # `save` would flatten the layers once more, in floating point


def _fill(parent: Any, layers: tuple[Layer, ...]) -> None:
    for layer in layers:
        name = layer.name.encode(errors="replace").decode()[:_LONGEST_NAME]
        target: Any
        if not isinstance(layer, Group):
            rect = layer.tiles.bounds or Rect(0, 0, 1, 1)
            image = Image.fromarray(layer.tiles.read(rect))
            target = PixelLayer.frompil(image, parent, name, top=rect.y, left=rect.x)
        else:
            target = PsdGroup.new(parent, name)
            _fill(target, layer.children)
        if mask := layer.mask:
            rect = mask.tiles.bounds or Rect(0, 0, 1, 1)
            target.create_mask(Image.fromarray(mask.read(rect)), top=rect.y, left=rect.x)
            target.low_level.mask_data.background_color = mask.background
            target.mask.disabled = not mask.enabled
        target.visible = layer.visible
        target.opacity = round(layer.opacity * 255)
        target.blend_mode = PHOTOSHOP_BLENDS[layer.blend]
        target.low_level.clipping = Clipping.NON_BASE if layer.clipped else Clipping.BASE
        if locks := ProtectedFlags.COMPLETE * layer.locked | ProtectedFlags.TRANSPARENCY * layer.alpha_lock:
            target.lock(locks)
