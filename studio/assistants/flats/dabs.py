"""Dabs and scribbles of colour: reading them from a picture, and finding the regions that they mean."""

from typing import NamedTuple

import cv2
import numpy as np

from studio.errors import InkdeskError
from studio.imaging.areas import LINE_LEVEL

Colour = tuple[int, int, int, int]  # RGBA
CLEAR: Colour = (0, 0, 0, 0)
FAINTEST_DAB = 32  # alpha
LEAST_SHARE, LEAST_PIXELS = 0.05, 20  # a colour with less of a blot than both is a blend where two dabs meet
MOST_DABS = 5000
MEANT_SHARE = 0.25  # of a scribble: this much of it in a region is no slip of the pen


class Dab(NamedTuple):
    colour: Colour
    pixels: np.ndarray  # flat indices


def dabs_in(hints: np.ndarray, shape: tuple[int, ...]) -> list[Dab]:
    """Each blot of one colour, without its soft edge, in H x W x 4 hints for line art of `shape`."""
    if hints.shape[:2] != shape[:2]:
        found, wanted = (f"{each[1]} x {each[0]}" for each in (hints.shape, shape))
        raise InkdeskError(
            f"The hints are {found} pixels, but the line art is {wanted}. They must be one size."
        )
    painted = hints[..., 3] >= FAINTEST_DAB
    if painted.all():
        raise InkdeskError(
            "The hints must be dabs of colour on a clear ground, and these have no transparency."
        )
    if not painted.any():
        raise InkdeskError("The hints are empty: dab a colour into each part.")
    count, blots = cv2.connectedComponents(painted.view(np.uint8))
    pixels = np.flatnonzero(painted)
    blot, values = blots.flat[pixels], hints.reshape(-1, 4)[pixels]
    firmest = np.zeros(count, np.uint8)
    np.maximum.at(firmest, blot, values[:, 3])
    firm = values[:, 3] == firmest[blot]
    keys = blot[firm].astype(np.int64) << 24 | values[firm].view("<u4")[:, 0] & 0xFFFFFF
    order = np.argsort(keys, kind="stable")
    keys, starts, sizes = np.unique(keys[order], return_index=True, return_counts=True)
    commonest = np.zeros(count, int)
    np.maximum.at(commonest, keys >> 24, sizes)
    kept = np.flatnonzero(sizes >= np.minimum(LEAST_SHARE * commonest[keys >> 24], LEAST_PIXELS))
    if len(kept) > MOST_DABS:
        raise InkdeskError(
            f"The hints hold {len(kept):,} dabs, and the most is {MOST_DABS:,}. Use flat colours."
        )
    pixels = pixels[firm][order]
    return [
        Dab((key & 255, key >> 8 & 255, key >> 16 & 255, 255), pixels[start : start + size])
        for key, start, size in zip(keys[kept].tolist(), starts[kept], sizes[kept], strict=True)
    ]


def meant_pixels(dab: Dab, ink: np.ndarray, labels: np.ndarray, depths: np.ndarray) -> np.ndarray:
    """Its pixels on paper, without those where it only slips into a region, whose `depths` are in pixels."""
    on_paper = dab.pixels[ink.flat[dab.pixels] < LINE_LEVEL]
    pixels = on_paper if len(on_paper) else dab.pixels
    regions, which, counts = np.unique(labels.flat[pixels], return_inverse=True, return_counts=True)
    if len(regions) == 1:
        return pixels
    places = np.stack(np.divmod(pixels[np.argsort(which)], labels.shape[1]))
    starts = np.cumsum(counts) - counts
    reach = np.hypot(*(np.maximum.reduceat(places, starts, 1) - np.minimum.reduceat(places, starts, 1) + 1))
    enough = min(MEANT_SHARE * len(pixels), counts.max()) if len(on_paper) else counts.max()
    return pixels[((counts >= enough) | (reach >= depths[regions]) & bool(len(on_paper)))[which]]
