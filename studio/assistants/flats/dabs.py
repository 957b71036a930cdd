"""Dabs and scribbles of colour: reading them from a picture, and finding the regions that they mean."""

from collections import defaultdict
from typing import NamedTuple

import cv2
import numpy as np

from studio.errors import InkdeskError
from studio.imaging.areas import LINE_LEVEL

Colour = tuple[int, int, int, int]  # RGBA
FAINTEST_DAB = 32  # alpha
FIRM = 16  # alpha: a pixel this near its blot's most is not of the soft edge
LEAST_SHARE, LEAST_PIXELS = 0.05, 20  # a colour with less of a blot than both is a blend where two dabs meet
NOISE = 6  # levels by which resizing or lossy saving changes a colour
BLEED, BLEED_SHARE = 48, 0.25  # and by which it changes a minor share of a blot
TRACED_SHARE = 0.7  # of the ink: hints that cover more were saved with the lines showing
MOST_DABS, SHADES = 5000, 4  # and the mean number of shades that so many may have
SHADES_WHEN_NOISY = 2  # the mean in a dab, above which the file has changed its colours
MEANT_SHARE = 0.25  # of a scribble: this much of it in a region is no slip of the pen


class Dab(NamedTuple):
    colour: Colour
    pixels: np.ndarray  # flat indices


def dabs_in(hints: np.ndarray, ink: np.ndarray) -> list[Dab]:
    """Each blot of one colour, without its soft edge, in H x W x 4 hints for some ink."""
    count, blots = cv2.connectedComponents(_painted(hints, ink).view(np.uint8))
    pixels = np.flatnonzero(blots)
    blot, values = blots.flat[pixels], hints.reshape(-1, 4)[pixels]
    firmest = np.zeros(count, int)
    np.maximum.at(firmest, blot, values[:, 3])
    firm = values[:, 3] >= firmest[blot] - FIRM
    keys = blot[firm].astype(np.int64) << 24 | values[firm].view("<u4")[:, 0] & 0xFFFFFF
    pixels = pixels[firm][np.argsort(keys, kind="stable")]
    keys, sizes = np.unique(keys, return_counts=True)
    commonest = np.zeros(count, int)
    np.maximum.at(commonest, keys >> 24, sizes)
    kept = np.flatnonzero(sizes >= np.minimum(LEAST_SHARE * commonest[keys >> 24], LEAST_PIXELS))
    if max(len(kept) / SHADES, count) > MOST_DABS:
        raise InkdeskError(f"The hints hold more than {MOST_DABS:,} dabs or shades. Use dabs of flat colour.")
    by_blot: dict[int, list[Dab]] = defaultdict(list)
    ends = np.cumsum(sizes)
    for at in kept[np.argsort(-sizes[kept], kind="stable")].tolist():
        red, green, blue = int(keys[at] & 0xFFFFFF).to_bytes(3, "little")
        _add(by_blot[keys[at] >> 24], Dab((red, green, blue, 255), pixels[ends[at] - sizes[at] : ends[at]]))
    dabs = [dab for found in by_blot.values() for dab in found]
    return _in_fewer_colours(dabs) if len(keys) > SHADES_WHEN_NOISY * len(dabs) or not firm.all() else dabs


def _painted(hints: np.ndarray, ink: np.ndarray) -> np.ndarray:
    if hints.shape[:2] != ink.shape:
        found, wanted = (f"{each[1]} x {each[0]}" for each in (hints.shape, ink.shape))
        raise InkdeskError(
            f"The hints are {found} pixels, but the line art is {wanted}. They must be one size."
        )
    painted = hints[..., 3] >= FAINTEST_DAB
    if painted.all():
        raise InkdeskError(
            "The hints must be dabs of colour on a clear ground, and these have no transparency."
        )
    if painted[ink >= LINE_LEVEL].mean() > TRACED_SHARE:
        painted &= cv2.dilate(ink, np.ones((3, 3), np.uint8)) < FAINTEST_DAB / 2
    if not painted.any():
        raise InkdeskError("The hints are empty: dab a colour into each part.")
    return painted


def _difference(one: Colour, other: Colour) -> int:
    return max(abs(a - b) for a, b in zip(one, other, strict=True))


def _add(blot: list[Dab], dab: Dab) -> None:
    """To the larger dabs of its blot, or as part of one that it is a shade of."""
    for at, (colour, pixels) in enumerate(blot):
        if _difference(colour, dab.colour) <= (
            BLEED if len(dab.pixels) < BLEED_SHARE * len(pixels) else NOISE
        ):
            blot[at] = Dab(colour, np.append(pixels, dab.pixels))
            return
    blot.append(dab)


def _in_fewer_colours(dabs: list[Dab]) -> list[Dab]:
    """Each takes the colour of the first that differs from it by noise alone."""
    colours = np.array([dab.colour for dab in dabs])
    for at, colour in enumerate(colours):
        colours[at] = colours[(np.abs(colours[: at + 1] - colour).max(1) <= NOISE).argmax()]
    return [dab._replace(colour=tuple(colour)) for dab, colour in zip(dabs, colours.tolist(), strict=True)]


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
