"""Photoshop's pictures in sRGB, whatever the file's colour mode."""

import struct

import numpy as np
from PIL import Image
from psd_tools import PSDImage
from psd_tools.constants import ColorMode, Resource

from studio.files.importing import DEEP_COLOUR, OTHER_COLOURS, Losses
from studio.files.srgb import is_srgb, to_srgb8

_LEVELS = 256
_INK_BYTES = 10


def in_srgb(image: Image.Image, psd: PSDImage) -> Image.Image:
    if not (tints := _duotone_tints(psd)):
        image.info["icc_profile"] = _profile(psd)
        return to_srgb8(image)
    tinted = image.getchannel(0).convert("P")
    tinted.putpalette(tints)
    tinted = tinted.convert("RGB")
    if "A" in image.getbands():
        tinted.putalpha(image.getchannel("A"))
    return to_srgb8(tinted)


def add_colour_losses(psd: PSDImage, losses: Losses) -> None:
    if psd.depth > 8:
        losses.add(DEEP_COLOUR)
    if psd.color_mode in (ColorMode.DUOTONE, ColorMode.MULTICHANNEL) and not _duotone_tints(psd):
        losses.add("The colours of its inks are left out, so it shows in grey.")
    elif psd.color_mode in (ColorMode.CMYK, ColorMode.LAB, ColorMode.DUOTONE) or not is_srgb(_profile(psd)):
        losses.add(OTHER_COLOURS)


def _duotone_tints(psd: PSDImage) -> bytes | None:
    """The RGB of each grey level. Photoshop lists it in Lab, after the inks."""
    listed = psd.image_resources.get_data(Resource.ALTERNATE_DUOTONE_COLORS)
    if psd.color_mode != ColorMode.DUOTONE or not listed:
        return None
    _version, inks = struct.unpack_from(">HH", listed)
    table = np.frombuffer(listed, np.uint8)[4 + inks * _INK_BYTES + 2 :]
    if len(table) != 3 * _LEVELS:
        return None
    planes = [Image.fromarray(plane[None].copy()) for plane in table.reshape(_LEVELS, 3).T]
    return Image.merge("LAB", planes).convert("RGB").tobytes()


def _profile(psd: PSDImage) -> bytes | None:
    return psd.image_resources.get_data(Resource.ICC_PROFILE)
