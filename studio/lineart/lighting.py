"""What a photographed or scanned sheet would look like with nothing drawn on it."""

import cv2
import numpy as np

WIDEST_MARK = 15  # thumbnail pixels; anything wider is lighting, or solid black
TOO_DARK = 20
BLACK = 0.22  # of the paper's brightness; a wide area above this is toned or shadowed paper
SQUARE = np.ones((3, 3), np.uint8)


def bare_paper(thumbnail: np.ndarray) -> np.ndarray | None:
    """RGB at half the thumbnail's size, 0 where there is no paper; None if the paper is plain white."""
    closed = cv2.morphologyEx(thumbnail, cv2.MORPH_CLOSE, np.ones((WIDEST_MARK, WIDEST_MARK), np.uint8))
    paper = cv2.resize(closed, [-(-side // 2) for side in closed.shape[1::-1]], interpolation=cv2.INTER_AREA)
    colours, adding = paper + np.float32(1), np.ones(3, np.float32)
    light = colours @ adding
    is_white, is_black = light >= 3 * 254, light < 3 * 255 * BLACK
    if is_white.mean() > 0.6 and np.mean(~is_white & ~is_black & (light < 3 * 235)) < 0.02:
        return None
    bright = colours[light >= np.percentile(light[::2, ::2], 70)].mean(0)
    if bright.max() < TOO_DARK:
        return np.zeros_like(paper)
    level = light / bright.sum()
    off_colour = np.abs(colours / light[..., None] - bright / bright.sum()) @ adding > 0.16

    count, regions = cv2.connectedComponents(((level < 0.5) | off_colour).astype(np.uint8))
    if count > 1:
        share = _rim_shares(regions, count)[regions] * (regions > 0)
        # A scan has no deep shadows, and its lid shows along much of the rim.
        outside = share > (1 / 3 if bright.min() > 230 else 0)
        outside &= regions != regions[len(regions) // 2, regions.shape[1] // 2]
        paper[(level < BLACK) & ~outside] = bright - 1  # solid black
        paper[outside & ((level < 0.25) | (off_colour & (level < 0.8)))] = 0  # the desk
    if (sheet := _whole_sheet(light)) is not None:
        paper[sheet == 0] = 0
    # Erring on the dark side keeps the edge of a shadow, or of the sheet, from becoming a line.
    return cv2.erode(paper, SQUARE)


def _rim_shares(regions: np.ndarray, count: int) -> np.ndarray:
    rim = np.concatenate([regions[0], regions[-1], regions[:, 0], regions[:, -1]])
    return np.bincount(rim, minlength=count) / len(rim)


def _whole_sheet(light: np.ndarray) -> np.ndarray | None:
    """A mask of the sheet, if most of its edge is in the picture and it is lighter than its surroundings."""
    even = cv2.morphologyEx(np.log(light), cv2.MORPH_GRADIENT, SQUARE) < 0.07
    count, regions = cv2.connectedComponents(even.view(np.uint8), connectivity=4)
    areas, shares = np.bincount(regions.ravel()) / regions.size, _rim_shares(regions, count)
    areas[0] = 0
    main = areas.argmax()
    if areas[main] < 0.25 or shares[main] > 0.35:
        return None
    parts = (areas > 0.02) & (shares == 0)  # a hard shadow cuts the sheet in parts
    parts[main] = True
    sheet = np.zeros(light.shape, np.uint8)
    cv2.fillConvexPoly(sheet, cv2.convexHull(cv2.findNonZero(parts[regions].view(np.uint8))), 1)
    around = light[sheet == 0]
    return sheet if around.size and np.median(around) < 0.95 * np.median(light[regions == main]) else None
