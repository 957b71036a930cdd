"""Estimating the bare paper of a photo or scan, by morphological closing, and finding the desk around it."""

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt, grey_closing

WIDEST_MARK = 15  # thumbnail pixels; anything wider is lighting, or solid black
TOO_DARK = 20  # brightness, of 255, of a picture with no paper in it
# Brightness; a page is plain if it is mostly the first, and hardly ever under the second.
WHITE, TONED = 254, 235
PLAIN_SHARE, TONED_SHARE = 0.6, 0.02
# Levels, as shares of the paper's brightness.
BLACK = 0.22  # a wide area above this is toned or shadowed paper
SHADOW = 0.5  # under which an area that reaches the rim is a desk or a shadow, and no solid black
# Brightness of scanned paper, and the share of the rim along which its lid shows.
SCAN, LID_SHARE = 230, 1 / 3
ISLAND_LEVELS, LARGEST_ISLAND = (0.5, 0.75), 1 / 25  # a dark area this small, of the picture, is a mark
EDGE = 0.06  # the least step in log colour from a sheet to its desk
SMALLEST_SHEET, SMALLEST_PART = 0.25, 0.02  # of the picture
FOLD_SHADE, FOLD_WIDTH = 0.9, 0.25  # a fold's valley: at most this bright, and this share of the picture wide
FOLD_LENGTH = 0.95  # the share of the picture that it runs across
CREASE_WIDTH = 5  # pixels of the paper, which is half the thumbnail's size
MARGIN = 4  # of those, by which the sheet may reach beyond its estimate
SQUARE = np.ones((3, 3), np.uint8)


def without_marks(rgb: np.ndarray, widest: int) -> np.ndarray:
    """Closed over dark marks. What lies along the rim goes on beyond it, so a thin wedge of desk is none."""
    padded = cv2.copyMakeBorder(rgb, *[widest] * 4, cv2.BORDER_REPLICATE)
    closed = cv2.morphologyEx(padded, cv2.MORPH_CLOSE, np.ones((widest, widest), np.uint8))
    return closed[widest:-widest, widest:-widest]


def bare_paper(thumbnail: np.ndarray) -> np.ndarray | None:
    """RGB at half the thumbnail's size, 0 where there is no paper; None if the paper is plain white."""
    closed = without_marks(thumbnail, WIDEST_MARK)
    paper = cv2.resize(closed, [-(-side // 2) for side in closed.shape[1::-1]], interpolation=cv2.INTER_AREA)
    colours, adding = paper + np.float32(1), np.ones(3, np.float32)
    light = colours @ adding
    is_white, is_black = light >= 3 * WHITE, light < 3 * 255 * BLACK
    if is_white.mean() > PLAIN_SHARE and np.mean(~is_white & ~is_black & (light < 3 * TONED)) < TONED_SHARE:
        return None
    bright = colours[light >= np.percentile(light[::2, ::2], 70)].mean(0)
    if bright.max() < TOO_DARK:
        return np.zeros_like(paper)
    level = light / bright.sum()

    _take_out_islands(paper, level)
    count, regions = cv2.connectedComponents((level < SHADOW).view(np.uint8))
    if count > 1:
        share = _rim_shares(regions, count)[regions] * (regions > 0)
        # A scan has no deep shadows, and its lid shows along much of the rim.
        outside = share > (LID_SHARE if bright.min() > SCAN else 0)
        outside &= regions != regions[len(regions) // 2, regions.shape[1] // 2]
        paper[(level < BLACK) & ~outside] = bright - 1  # solid black
    _deepen_folds(paper, thumbnail)
    _deepen_folds(paper.swapaxes(0, 1), thumbnail.swapaxes(0, 1))
    paper[_beyond_the_sheet(colours, thumbnail, closed)] = 0
    # Erring on the dark side keeps the edge of a shadow, or of the sheet, from becoming a line.
    return cv2.erode(paper, SQUARE)


def margin_of(paper: np.ndarray | None) -> np.ndarray | None:
    """The sheet's colour where its edge may lie, which `bare_paper` is too coarse to tell; elsewhere 0."""
    if paper is None or not (is_beyond := ~paper.any(2)).any():
        return None
    distance, nearest = distance_transform_edt(is_beyond, return_indices=True)
    is_near = cv2.dilate(is_beyond.view(np.uint8), SQUARE) & (distance <= MARGIN)
    return paper[*nearest] * is_near[..., None]


def _rim_shares(regions: np.ndarray, count: int) -> np.ndarray:
    """For each label of `regions`, its share of the picture's rim."""
    rim = np.concatenate([regions[0], regions[-1], regions[:, 0], regions[:, -1]])
    return np.bincount(rim, minlength=count) / len(rim)


def _take_out_islands(paper: np.ndarray, level: np.ndarray) -> None:
    """Paint over the dark areas of `paper` that do not reach its rim: they are marks, and not shadows."""
    for limit in ISLAND_LEVELS:
        count, regions = cv2.connectedComponents((level < limit).view(np.uint8))
        is_island = (_rim_shares(regions, count) == 0) & (
            np.bincount(regions.ravel()) < regions.size * LARGEST_ISLAND
        )
        is_island[0] = False
        if is_island.any():
            around = cv2.morphologyEx(paper, cv2.MORPH_CLOSE, np.ones((WIDEST_MARK,) * 2, np.uint8))
            cv2.copyTo(around, cv2.dilate(is_island.view(np.uint8)[regions], SQUARE, iterations=4), paper)


def _deepen_folds(paper: np.ndarray, thumbnail: np.ndarray) -> None:
    """Give a valley of shadow that runs from top to bottom its crease, which closing took for a mark."""
    shared = np.quantile(cv2.erode(thumbnail, SQUARE)[:, ::2], FOLD_LENGTH, axis=0, method="nearest")
    shade = grey_closing(shared[:, 1], CREASE_WIDTH)  # a ruled line has no shade beside it
    valley = shade < FOLD_SHADE * grey_closing(shade, max(round(FOLD_WIDTH * len(shade)), 1))
    # A crease is finer than the thumbnail's pixels, and so about twice as deep as they show.
    crease = shared * (shared[:, 1] / np.maximum(shade, 1))[:, None]
    paper[:, valley] = np.minimum(paper[:, valley], crease[valley].astype(np.uint8))


def _beyond_the_sheet(colours: np.ndarray, thumbnail: np.ndarray, closed: np.ndarray) -> np.ndarray:
    """A mask of what lies past the edges of the largest area of even colour, unless it may be drawn on."""
    steps = cv2.morphologyEx(np.log(colours), cv2.MORPH_GRADIENT, SQUARE)
    even = cv2.inRange(steps, (0, 0, 0), (EDGE,) * 3)
    count, regions = cv2.connectedComponents(even, connectivity=4)
    areas, shares = np.bincount(regions.ravel()) / regions.size, _rim_shares(regions, count)
    areas[0] = 0
    main = areas.argmax()
    if not SMALLEST_SHEET < areas[main] < 1:
        return np.zeros(regions.shape, bool)
    parts = (areas > SMALLEST_PART) & (shares == 0)  # a hard shadow cuts the sheet in parts
    parts[main] = True
    parts |= np.bincount(regions[_hull(parts[regions])], minlength=count) > areas * regions.size / 5
    parts[0] = False
    beyond = ~_hull(parts[regions])
    if not beyond.any():
        return beyond
    if shares[parts].sum() < 0.35 and np.median(colours[beyond]) < 0.95 * np.median(colours[regions == main]):
        return beyond  # a light sheet with most of its edge in view: the rest is desk, whatever lies on it

    # Else it may be shadowed paper, so a part stays if it has firm marks or reaches well into the picture.
    marks = 255 - cv2.divide(thumbnail[..., 1], closed[..., 1], scale=255)
    marks = cv2.resize(cv2.dilate(marks, SQUARE), beyond.shape[::-1], interpolation=cv2.INTER_NEAREST)
    firm = marks > 0.7 * np.percentile(marks[~beyond], 99)
    firm[tuple(slice(side // 7, -side // 7) for side in firm.shape)] = True
    count, pieces = cv2.connectedComponents(beyond.view(np.uint8))
    clear_of_edge = cv2.erode(beyond.view(np.uint8), SQUARE, iterations=4) > 0
    return beyond & (np.bincount(pieces[firm & clear_of_edge], minlength=count) == 0)[pieces]


def _hull(mask: np.ndarray) -> np.ndarray:
    hull = np.zeros(mask.shape, np.uint8)
    return cv2.fillConvexPoly(hull, cv2.convexHull(cv2.findNonZero(mask.view(np.uint8))), 1) > 0
