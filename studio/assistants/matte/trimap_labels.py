"""Trimaps in numbered labels or in colours, where no one convention says which is which.

Unknown is the label that lies between the other two. What stays in doubt is refused, never guessed.
"""

from itertools import combinations

import cv2
import numpy as np

from studio.assistants.matte.trimap import BACKGROUND, FOREGROUND, UNKNOWN
from studio.errors import InkdeskError
from studio.imaging.masks import distance_inside

HIGHEST_LABEL = 9
SAMPLE_SIDE = 1200  # the labels' colours and layout are read from about this many pixels a side
RAREST = 0.0005  # of the picture: less of a colour is an accident
DISTINCT = 64  # in any one channel, between two colours of the palette
TOUCHING = 0.25  # of their borders with the unknown: how much the two known labels may touch
SURROUNDS = 0.75  # of the top and sides; subjects often stand on the bottom edge
MOST_COLOURS = 5
HUES = "red", "yellow", "green", "blue", "blue", "purple"
ADVICE = "Paint the subject white, the background black and the rest grey."


def decode_labels(pixels: np.ndarray) -> np.ndarray | None:
    """A clean trimap from labels or colours; None if it is in neither, and is to be read by lightness."""
    step = max(pixels.shape[:2]) // SAMPLE_SIDE + 1
    sample = _rgba(pixels[::step, ::step])
    if sample[..., 3].all() and sample[..., :3].max() <= HIGHEST_LABEL:
        return _from_labels(np.atleast_3d(pixels)[..., 0], step)
    if cv2.absdiff(sample, sample[..., [1, 2, 0, 3]]).max() < DISTINCT:
        return None
    palette = _palette(sample)
    names = [_name(entry) for entry in palette]
    painted = [name for name in names if name != "clear"]
    if len(painted) < 2 or {"black", "white"} <= set(names) or not set(names) & set(HUES):
        return None
    masks = [mask > 0 for mask in _colour_masks(sample, palette)]
    known = _known_pair(masks, names)
    sides = known and _background_first(known, masks, names)
    if not sides:
        raise InkdeskError(
            f"The trimap is in {_listed(painted)}, and it is not clear which marks the subject. {ADVICE}"
        )
    areas = _colour_masks(_rgba(pixels), palette)
    return _trimap(*(areas[side] > 0 for side in sides))


def _from_labels(plane: np.ndarray, step: int) -> np.ndarray | None:
    labels = np.flatnonzero(cv2.calcHist([np.ascontiguousarray(plane)], [0], None, [256], [0, 256]))
    if not 0 < labels[-1] <= HIGHEST_LABEL or len(labels) == 1:
        return None
    names = [str(label) for label in labels]
    known = _known_pair([plane[::step, ::step] == label for label in labels], names)
    if not known or labels[known[0]] != 0:
        raise InkdeskError(
            f"The trimap holds the labels {_listed(names)}, and it is not clear which marks the subject. "
            "Use 0 for the background, 2 for the subject, and 1 for a band between them."
        )
    return _trimap(*(plane == labels[side] for side in known))


def _known_pair(masks: list[np.ndarray], names: list[str]) -> tuple[int, int] | None:
    """The indices of the two `masks` that the others keep apart: the known labels, in either order."""
    if len(masks) == 2:
        return 0, 1
    nearest = np.argmin([distance_inside(~mask) for mask in masks], 0)  # soft edges belong to no label
    borders = np.zeros((len(masks),) * 2)
    for here, there in (nearest[1:], nearest[:-1]), (nearest[:, 1:], nearest[:, :-1]):
        np.add.at(borders, (here[here != there], there[here != there]), 1)
    borders += borders.T
    apart = [
        (a, b)
        for a, b in combinations(range(len(masks)), 2)
        if borders[a, b] < TOUCHING * (min(borders[a].sum(), borders[b].sum()) - borders[a, b])
    ]
    if len(apart) > 1:  # scribbles: each colour stands alone on the paper
        apart = [(a, b) for a, b in apart if {names[a], names[b]} == {"red", "green"}]
    return apart[0] if len(apart) == 1 else None


def _background_first(
    pair: tuple[int, int], masks: list[np.ndarray], names: list[str]
) -> tuple[int, int] | None:
    """Black or unpainted is background. Else the colours' usual sense or the layout says, if they agree."""
    rim = {side: masks[side][0].sum() + masks[side][:, [0, -1]].sum() for side in pair}
    readings = []
    for bg, fg in pair, pair[::-1]:
        if names[bg] in ("black", "clear"):
            return bg, fg
        usual = names[fg] == "white" or (names[bg], names[fg]) == ("red", "green")
        if usual or rim[bg] > SURROUNDS * sum(rim.values()):
            readings.append((bg, fg))
    return readings[0] if len(readings) == 1 else None


def _palette(sample: np.ndarray) -> np.ndarray:
    """N x 4: the colours that cover even areas, the commonest first."""
    even = cv2.morphologyEx(sample, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)).max(2) < DISTINCT // 4
    codes, counts = np.unique((sample[even] & 0xF8).view(np.uint32), return_counts=True)
    colours = codes.view(np.uint8).reshape(-1, 4).astype(int) + 4
    palette: list[np.ndarray] = []
    while len(palette) < MOST_COLOURS and len(counts) and counts.max() > RAREST * even.size:
        palette.append(colours[counts.argmax()])
        counts = counts * (np.abs(colours - palette[-1]).max(1) >= DISTINCT)
    return np.array(palette)


def _colour_masks(pixels: np.ndarray, palette: np.ndarray) -> list[np.ndarray]:
    """A mask for each colour of `palette`: the pixels less than halfway from it to the most similar one."""
    reaches = np.sort(np.abs(palette[:, None] - palette).max(2), 1)[:, 1] / 2
    return [cv2.inRange(pixels, at - reach, at + reach) for at, reach in zip(palette, reaches, strict=True)]


def _name(entry: np.ndarray) -> str:
    colour = entry[:3]
    if entry[3] < 128:
        return "clear"
    if np.ptp(colour) < DISTINCT:
        return "black" if colour.max() < DISTINCT else "white" if colour.min() > 255 - DISTINCT else "grey"
    hue = cv2.cvtColor(colour.astype(np.uint8)[None, None], cv2.COLOR_RGB2HSV)[0, 0, 0]
    return HUES[round(hue / 30) % 6]


def _rgba(pixels: np.ndarray) -> np.ndarray:
    """Each pixel is opaque, or clear and black."""
    if pixels.shape[2:] != (4,):
        return cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGBA if pixels.ndim == 2 else cv2.COLOR_RGB2RGBA)
    painted, opaque = pixels[..., 3:] >= 64, pixels.copy()
    opaque[..., 3] = 255
    return (opaque.view(np.uint32) * painted).view(np.uint8)


def _trimap(bg: np.ndarray, fg: np.ndarray) -> np.ndarray:
    trimap = np.full(bg.shape, UNKNOWN, np.uint8)
    trimap[bg], trimap[fg] = BACKGROUND, FOREGROUND
    return trimap


def _listed(names: list[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}"
