"""How far a drawing's layers are from the flattened picture that another program made of them."""

import numpy as np
from PIL import Image, ImageChops

from studio.document import TILE, Document, Rect, flatten
from studio.files.srgb import on_white

_TOLERANCE = 8  # levels


def differing_share(document: Document, picture: Image.Image) -> float:
    """The share of the pixels that differ on white paper, or in alpha if the picture has any."""
    if picture.size != document.rect[2:]:
        return 0.0
    differing = 0
    for top in range(0, document.height, TILE):
        band = Rect(0, top, document.width, TILE) & document.rect
        ours = Image.fromarray(flatten(document, band))
        theirs = picture.crop((0, top, band.right, band.bottom))
        if np.asarray(ImageChops.difference(ours, theirs.convert("RGBA"))).max() <= _TOLERANCE // 2:
            continue  # the usual case, and much quicker to tell
        gaps = ImageChops.difference(on_white(ours), on_white(theirs)).split()
        if theirs.mode == "RGBA":
            gaps += (ImageChops.difference(ours.getchannel("A"), theirs.getchannel("A")),)
        differing += int(np.count_nonzero(np.max([np.asarray(it) for it in gaps], 0) > _TOLERANCE))
    return differing / (document.width * document.height)
