"""A drawing as a layered Photoshop file."""

import os
from typing import Any

from PIL import Image
from psd_tools import PSDImage
from psd_tools.api.layers import Group as PsdGroup
from psd_tools.api.layers import PixelLayer
from psd_tools.constants import Clipping, ProtectedFlags, Resource
from psd_tools.psd.image_resources import ImageResource, ResoulutionInfo

from studio.document import Document, Group, Layer, Rect
from studio.errors import InkdeskError
from studio.files.atomic import atomic_write
from studio.files.importing import to_picture
from studio.files.psd import PHOTOSHOP_BLENDS

_LONGEST_SIDE = 30_000
_LONGEST_NAME = 255
_INCHES = 1


def write_psd(document: Document, path: str | os.PathLike[str]) -> None:
    rects = [document.rect, *(layer.tiles.bounds for layer in document.walk())]
    if max(max(rect.width, rect.height) for rect in rects) > _LONGEST_SIDE:
        raise InkdeskError(f"Cannot save {path}: a PSD holds at most {_LONGEST_SIDE} pixels a side.")
    psd = PSDImage.frompil(to_picture(document))
    dots = round(document.dpi * 65536)
    resolution: Any = ResoulutionInfo(dots, _INCHES, _INCHES, dots, _INCHES, _INCHES)
    psd.image_resources[Resource.RESOLUTION_INFO] = ImageResource(
        key=Resource.RESOLUTION_INFO, data=resolution
    )
    _fill(psd, document.layers)
    # A negative count says that the flattened picture's fourth channel is its transparency.
    layer_info: Any = psd.low_level.layer_and_mask_information.layer_info
    layer_info.layer_count = -abs(layer_info.layer_count)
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
        target.visible = layer.visible
        target.opacity = round(layer.opacity * 255)
        target.blend_mode = PHOTOSHOP_BLENDS[layer.blend]
        target.low_level.clipping = Clipping.NON_BASE if layer.clipped else Clipping.BASE
        if locks := ProtectedFlags.COMPLETE * layer.locked | ProtectedFlags.TRANSPARENCY * layer.alpha_lock:
            target.lock(locks)
