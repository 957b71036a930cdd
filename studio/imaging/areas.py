"""Splitting line art into the areas that an artist would fill.

Every line end is carried on, which cuts the paper into too many pieces. Pieces are joined again where the gap
between them is wide for their size, which leaves cells. Cells too small to colour then join a neighbour.
A solid black, such as dark hair, is an area of its own.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import minimum_spanning_tree

from studio.imaging.borders import Borders, border_pixels, joined
from studio.imaging.flooding import spread_under
from studio.imaging.line_art import darkness_of, on_paper
from studio.imaging.line_ends import COST_STEPS, closing_strokes
from studio.imaging.masks import distance_inside

LINE_LEVEL = 40  # of 255: fainter ink is paper
MAX_PIXELS = 45_000_000  # a larger page is split at a smaller size, to bound the memory
PAPER_THUMBNAIL = 64  # pixels
PAPER_WINDOW = 9  # pixels of that thumbnail
PAPER_SHADE = 64  # levels by which the paper can be darker in one place than in most
DARKEST_PAPER = 200  # of 255: beside anything lighter, a darker ground is solid ink
DARK_GROUND = 0.7  # of a picture, at least, is dark if its lines are the light part
LINE_WIDTHS = 1.5, 24.0  # pixels: the range of the estimate
WIDTHS_PER_SIDE = 500  # the picture's size, in line widths, that is usual
REACH = 60  # the longest gap. It and the sizes below are in units of about a line width
USUAL_GAP = 10
SOLID_DEPTH = 4  # how far in the middle of a solid black lies, beyond a line's width
SMALLEST_SIDE = 3.0  # of a square as large as the smallest area
LARGEST_SIDE = 120  # beyond which a larger area does not make a wider gap likely
THINNEST = 0.8  # mean clearance below which a cell is a sliver, unless it is long
GAP_SHARE = 1.4  # the widest gap that still parts two pieces, over the side of the smaller
JOIN_STEPS = (8, 5, 3.5, 2.5, 2, 1.6, 1.3, 1.1, 1, 1, 1)  # the widest gaps are opened first
SMALL_NEIGHBOUR = 0.1  # exponent: a sliver belongs to a part of the figure sooner than to the background


@dataclass(frozen=True, eq=False)
class Areas:
    pieces: np.ndarray  # H x W int32 from 0: the finest split. Pieces meet under the middle of each line
    sizes: np.ndarray  # for each piece, its pixels of paper or of solid black
    cell_of: np.ndarray  # for each piece, its cell: an area, or a sliver that has not joined one
    area_of: np.ndarray  # for each piece, its area
    borders: Borders  # between pieces
    line_width: float
    is_sliver: np.ndarray  # for each piece, whether its cell is too small to be an area
    is_solid: np.ndarray  # for each piece, whether it is a solid black

    @cached_property
    def labels(self) -> np.ndarray:
        """H x W int32 from 0: each pixel's area."""
        return self.area_of[self.pieces]


def ink_of(pixels: np.ndarray) -> np.ndarray:
    """H x W uint8: how far a grey, RGB or RGBA picture is from its paper, however that is lit."""
    darkness = ~pixels if pixels.ndim == 2 else darkness_of(on_paper(pixels))
    step = max(1, max(darkness.shape) // (8 * PAPER_THUMBNAIL))
    if _has_light_lines(np.ascontiguousarray(darkness[::step, ::step])):
        darkness = ~darkness
    small = cv2.medianBlur(np.ascontiguousarray(darkness[::step, ::step]), 5)
    small = cv2.resize(small, (PAPER_THUMBNAIL, PAPER_THUMBNAIL), interpolation=cv2.INTER_NEAREST)
    paper = cv2.morphologyEx(small, cv2.MORPH_OPEN, np.ones((PAPER_WINDOW, PAPER_WINDOW), np.uint8))
    usual = int(np.quantile(paper[paper <= max(DARKEST_PAPER, int(paper.min()) + PAPER_SHADE)], 0.25))
    paper[paper > usual + 2 * PAPER_SHADE] = usual  # solid ink
    paper = paper.clip(max=min(usual + PAPER_SHADE, 255))
    return cv2.subtract(darkness, cv2.resize(paper, darkness.shape[::-1])) if paper.any() else darkness


def _has_light_lines(darkness: np.ndarray) -> bool:
    """Whether the ground is dark and most thin marks are light, which is not so in a night scene."""
    if cv2.countNonZero(cv2.inRange(darkness, 128, 255)) < DARK_GROUND * darkness.size:
        return False
    window = np.ones((PAPER_WINDOW, PAPER_WINDOW), np.uint8)
    light, dark = (
        np.count_nonzero(cv2.morphologyEx(darkness, hat, window) >= LINE_LEVEL)
        for hat in (cv2.MORPH_BLACKHAT, cv2.MORPH_TOPHAT)
    )
    return bool(light > dark and np.median(darkness) - darkness.min() > darkness.max() - np.median(darkness))


def split_areas(ink: np.ndarray, borders: np.ndarray | None = None, gap: int | None = None) -> Areas:
    """The areas of H x W uint8 ink, in which 0 is paper.

    `borders` is a mask of further lines. `gap` limits the gaps that are closed, in pixels.
    """
    ink = np.ascontiguousarray(ink)
    if borders is not None:
        ink = np.where(borders, np.uint8(255), ink)
    if ink.size > MAX_PIXELS:
        return _split_smaller(ink, int(np.ceil(np.sqrt(ink.size / MAX_PIXELS))), gap)
    lines = ink >= LINE_LEVEL
    if lines.all():
        lines = ~lines
    clearance = distance_inside(~lines)
    width = _line_width(lines)
    unit = float(np.sqrt(width * max(np.sqrt(ink.size) / WIDTHS_PER_SIDE, 1)))
    reach = REACH * unit if gap is None else gap + 2 * bool(gap)  # from the last ink to the next
    strokes = closing_strokes(lines.view(np.uint8), clearance, width, USUAL_GAP * unit, reach)
    paper = ~lines & (strokes == 0)
    if not paper.any():
        paper = ~lines
    solids = _solids(lines, round(width), round(SOLID_DEPTH * unit))
    count, pieces = cv2.connectedComponents((paper | solids).view(np.uint8), connectivity=4)
    sizes = _sizes(pieces, count)
    is_solid = np.bincount(pieces[solids], minlength=count)[1:] > 0
    roomy = _sizes(pieces, count, solids | (clearance > max(THINNEST * unit, 1)))
    del clearance, paper, solids
    depth = spread_under(pieces, ink)
    pieces -= 1

    here, there = border_pixels(pieces)
    is_open = ~(lines.flat[here] | lines.flat[there])
    graph = Borders(
        pieces.flat[here],
        pieces.flat[there],
        np.ones(len(here), np.int32),
        np.maximum(strokes.flat[here], strokes.flat[there]) * is_open / COST_STEPS,
        (depth.flat[here] + depth.flat[there]) / 2 + np.maximum(ink.flat[here], ink.flat[there]) / 255,
    ).between(np.arange(count - 1, dtype=np.int32))
    cell_of = _open_wide_gaps(graph, sizes, LARGEST_SIDE * unit)
    weights = np.bincount(cell_of, roomy)
    is_area = weights >= (SMALLEST_SIDE * unit) ** 2 / 4
    area_of = _join_slivers(graph.between(cell_of), np.bincount(cell_of, sizes), is_area)[cell_of]
    return Areas(pieces, sizes, cell_of, area_of, graph, width, ~is_area[cell_of], is_solid)


def _solids(lines: np.ndarray, margin: int, depth: int) -> np.ndarray:
    """A mask of the ink more than `margin` from paper, where some of it lies `depth` deeper still."""
    inner = cv2.erode(lines.view(np.uint8), np.ones((2 * margin + 1,) * 2, np.uint8))
    cores = cv2.erode(inner, np.ones((2 * depth + 1,) * 2, np.uint8), borderValue=(0,))
    found = np.zeros(np.add(lines.shape, 2), np.uint8)
    for outline in cv2.findContours(cores, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y = outline[0, 0].tolist()
        if not found[y + 1, x + 1]:
            cv2.floodFill(inner, found, (x, y), (0,), flags=4 | cv2.FLOODFILL_MASK_ONLY)
    return found[1:-1, 1:-1].view(bool)


def _sizes(labels: np.ndarray, count: int, where: np.ndarray | None = None) -> np.ndarray:
    """The pixels of each label from 1. Counting runs is several times quicker than counting pixels."""
    flat = labels.ravel()
    changes = flat[1:] != flat[:-1]
    if where is not None:
        changes |= np.diff(where.ravel())
    starts = np.append(0, np.flatnonzero(changes) + 1)
    lengths = np.diff(starts, append=flat.size) * (1 if where is None else where.flat[starts])
    return np.bincount(flat[starts], lengths, count)[1:].astype(int)


def _split_smaller(ink: np.ndarray, step: int, gap: int | None) -> Areas:
    """Each `step` x `step` pixels count as their darkest, so that no line breaks."""
    small = cv2.dilate(ink, np.ones((step, step), np.uint8), anchor=(0, 0))[::step, ::step]
    areas = split_areas(small, gap=gap and -(-gap // step))
    rows, columns = (np.arange(side) // step for side in ink.shape)
    pieces = areas.pieces[:, columns][rows]
    return replace(areas, pieces=pieces, sizes=areas.sizes * step**2, line_width=areas.line_width * step)


def _line_width(lines: np.ndarray) -> float:
    """The usual width of a line, from the runs of ink along rows and columns. Blacks do not sway it."""
    step = max(1, min(lines.shape) // 256)
    rows = (np.pad(part, ((0, 0), (1, 1))).ravel() for part in (lines[::step], lines[:, ::step].T))
    edges = np.flatnonzero(np.diff(np.concatenate(list(rows))))
    runs = edges[1::2] - edges[::2]
    return float(np.clip(np.quantile(runs, 0.4) if len(runs) else 0, *LINE_WIDTHS))


def _open_wide_gaps(borders: Borders, sizes: np.ndarray, largest_side: float) -> np.ndarray:
    """For each piece, its cell. In each round a piece joins the larger one to which it is most open."""
    cell_of = np.arange(len(sizes), dtype=np.int32)
    for step in JOIN_STEPS:
        first, second = borders.first, borders.second
        smaller = np.where(sizes[first] <= sizes[second], first, second)
        openness = borders.gap / np.sqrt(sizes[smaller]).clip(max=largest_side)
        wide = np.flatnonzero(openness > step * GAP_SHARE)
        wide = wide[np.argsort(-openness[wide], kind="stable")]
        widest = wide[np.unique(smaller[wide], return_index=True)[1]]
        groups = joined(len(sizes), first[widest], second[widest])
        cell_of, sizes, borders = groups[cell_of], np.bincount(groups, sizes), borders.between(groups)
    return cell_of


def _join_slivers(borders: Borders, sizes: np.ndarray, is_area: np.ndarray) -> np.ndarray:
    """For each cell, its area: a sliver goes to the area that it can reach over the least ink."""
    count = len(sizes)
    seeds = np.flatnonzero(is_area | (sizes == sizes.max()))
    costs = borders.barrier * np.maximum(sizes[borders.first], sizes[borders.second]) ** SMALL_NEIGHBOUR
    # One more node holds all areas together, so a spanning tree without it has one area in each branch.
    first = np.concatenate([borders.first, seeds])
    second = np.concatenate([borders.second, np.full(len(seeds), count)])
    graph = coo_array((np.concatenate([costs + 2, np.ones(len(seeds))]), (first, second)), (count + 1,) * 2)
    tree = minimum_spanning_tree(graph).tocoo()
    inner = np.maximum(tree.row, tree.col) < count
    return joined(count, tree.row[inner], tree.col[inner])
