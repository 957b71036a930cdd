"""What the two networks learn from: crops with their borders, and graphs of regions with dabs."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from scipy import ndimage, sparse
from skimage.measure import label

from studio.assistants.flats.dabs import Dab
from studio.assistants.flats.graph import (
    LOG_AREA,
    LOG_DEPTH,
    LOG_LENGTH,
    LOG_PERIMETER,
    LOGIT,
    PROBABILITY,
    UNLIKENESS,
    Graph,
)
from studio.assistants.flats.network import STRIDE, planes_of
from studio.assistants.flats.page import Page
from studio.imaging.masks import distance_inside
from trainer.distributions import log_uniform
from trainer.flats.pairs import Pair, borders

PAPER = 55  # ink below this is paper, where a colour can be seen
SMALLEST_AREA = 25e-6  # of the page: a smaller flat area gets no dab
SIZE_WEIGHT = 0.75  # exponent of a region's area in its weight
ZOOM, TURN = (0.7, 1.4), 14  # degrees


def reduced(pair: Pair) -> np.ndarray:
    """h x w x 5 uint8: the network's three planes, then borders, and colours."""
    planes = planes_of(pair.ink)
    size = planes.shape[1::-1]
    edges = cv2.resize(borders(pair.colours).view(np.uint8) * 255, size, interpolation=cv2.INTER_AREA) > 0
    colours = cv2.resize(pair.colours, size, interpolation=cv2.INTER_NEAREST_EXACT)
    return np.dstack([planes, edges.view(np.uint8), colours.astype(np.uint8)])


def crop(rng: Generator, page: np.ndarray, side: int) -> tuple[np.ndarray, np.ndarray]:
    """Of a `reduced` page: its planes and, at the size of the network's maps, its borders and colours."""
    height, width = page.shape[:2]
    centre = rng.uniform(0.25, 0.75, 2) * (width, height)
    angle = rng.normal(0, TURN) * (rng.random() < 0.6) + rng.uniform(0, 360) * (rng.random() < 0.08)
    matrix = cv2.getRotationMatrix2D((0, 0), angle, log_uniform(rng, *ZOOM))
    matrix[0] *= rng.choice((-1, 1)) * rng.uniform(0.85, 1.15)
    matrix[:, 2] = side / 2 - matrix[:, :2] @ centre
    planes = cv2.warpAffine(page[..., :3], matrix, (side, side))
    planes[..., 0] = cv2.convertScaleAbs(planes[..., 0], alpha=rng.uniform(0.8, 1.4))
    truth = cv2.warpAffine(page[..., 3:], matrix, (side, side), flags=cv2.INTER_NEAREST)
    edges = cv2.dilate(truth[..., 0], np.ones((STRIDE + 1,) * 2, np.uint8), anchor=(0, 0))
    return planes, np.dstack([edges, truth[..., 1]])[::STRIDE, ::STRIDE]


def flat_areas(pair: Pair) -> np.ndarray:
    """H x W: each connected area of one colour, from 1, with 0 on the ink."""
    return label(pair.colours + 1, connectivity=1) * (pair.ink < PAPER)


def deepest(mask: np.ndarray) -> tuple[int, int]:
    """The row and column that are farthest inside a mask."""
    depth = distance_inside(np.pad(mask, 1))[1:-1, 1:-1]
    return divmod(int(depth.argmax()), mask.shape[1])


def dab_at(pair: Pair, row: int, column: int) -> Dab:
    """In the artist's colour, whose number is its red."""
    return Dab((int(pair.colours[row, column]), 0, 0, 255), np.array([row * pair.ink.shape[1] + column]))


def dab_each(pair: Pair, areas: np.ndarray) -> list[Dab]:
    """A dab deep inside each of the `flat_areas`."""
    boxes, dabs = ndimage.find_objects(areas), []
    for number in np.flatnonzero(np.bincount(areas.ravel())[1:] >= SMALLEST_AREA * areas.size):
        rows, columns = boxes[number]
        row, column = deepest(areas[rows, columns] == number + 1)
        dabs.append(dab_at(pair, rows.start + row, columns.start + column))
    return dabs


class Puzzle(NamedTuple):
    """A page's graph with the artist's answer."""

    graph: Graph
    dab_of: np.ndarray  # for each node, with a dab deep inside each area
    area: np.ndarray  # for each node, the flat area that has most of its paper
    colour: np.ndarray
    paper: np.ndarray  # the share of the page's paper that it has in that area


def puzzle(pair: Pair, page: Page) -> Puzzle:
    areas = flat_areas(pair)
    seeded = page.seeded_at_once(dab_each(pair, areas))
    on_paper = areas[::2, ::2] > 0
    nodes, under = seeded.node_of[seeded.pieces[::2, ::2][on_paper]], areas[::2, ::2][on_paper]
    votes = sparse.coo_array(
        (np.ones(len(nodes)), (nodes, under)), (len(seeded.dab_of), areas.max() + 1)
    ).toarray()
    colour_of = np.zeros(areas.max() + 1, int)
    colour_of[under] = pair.colours[::2, ::2][on_paper]
    area = votes.argmax(1)
    return Puzzle(seeded.graph, seeded.dab_of, area, colour_of[area], votes.max(1) / max(len(nodes), 1))


def dabbed(rng: Generator, puzzle: Puzzle) -> np.ndarray:
    """Each node's dab, or -1, as people place them: in the widest place or anywhere, in all parts or few."""
    is_dabbed, kind = puzzle.dab_of >= 0, rng.random()
    weights = puzzle.paper + 1e-9
    if kind < 0.35:  # anywhere in each area, by size
        order = np.argsort(-np.log(weights) - rng.gumbel(size=len(weights)))
        first = order[np.unique(puzzle.area[order], return_index=True)[1]]
        is_dabbed = np.zeros_like(is_dabbed)
        is_dabbed[first[np.isin(puzzle.area[first], puzzle.area[puzzle.dab_of >= 0])]] = True
    if 0.07 < kind < 0.45:  # the work is not finished: large parts come first
        nodes = np.flatnonzero(is_dabbed)
        order = np.argsort(-0.6 * np.log(weights[nodes]) - rng.gumbel(size=len(nodes)))
        is_dabbed[nodes[order[round(log_uniform(rng, 1, max(len(nodes), 1))) :]]] = False
    if kind < 0.25:  # corrections
        chances = weights**0.5 * np.isin(puzzle.area, puzzle.area[is_dabbed]) + 1e-12
        is_dabbed[rng.choice(len(weights), rng.poisson(2), p=chances / chances.sum())] = True
    is_dabbed[weights.argmax()] |= not is_dabbed.any()
    return np.where(is_dabbed, np.cumsum(is_dabbed) - 1, -1)


def doubted(rng: Generator, graph: Graph) -> Graph:
    """With the border network less sure and more often wrong, as on another artist's work, and resized."""
    doubt, zoom = rng.uniform(0, 0.8), rng.normal(0, 0.25)
    edges, (start, end) = graph.edges.copy(), graph.ends
    drift = rng.normal(0, 1, (len(graph.nodes), 2))
    noise = rng.normal(0, 0.7) + drift[start, 0] * drift[end, 0] + (drift[start, 1] + drift[end, 1]) / 2
    change = doubt * (1.5 * noise - 0.5 * edges[:, LOGIT])
    edges[:, LOGIT] += change
    odds = (edges[:, PROBABILITY] + 1e-4) / (1.0001 - edges[:, PROBABILITY]) * np.exp(change)
    edges[:, PROBABILITY] = odds / (1 + odds)
    embeddings = graph.embeddings * (1 - 0.3 * doubt) + rng.normal(0, 0.18 * doubt, graph.embeddings.shape)
    edges[:, UNLIKENESS] = np.linalg.norm(embeddings[start] - embeddings[end], axis=1)
    nodes = graph.nodes + rng.normal(0, 0.05, graph.nodes.shape).astype(np.float32)
    nodes[:, [LOG_AREA, LOG_DEPTH, LOG_PERIMETER]] += (2 * zoom, zoom, zoom)
    edges[:, LOG_LENGTH] += zoom
    return graph._replace(nodes=nodes, edges=edges, embeddings=embeddings.astype(np.float32))


def grouping_batch(rng: Generator, puzzles: list[Puzzle]) -> dict[str, np.ndarray]:
    """The pages as one graph, newly dabbed. `right` is N x dabs: whether that dab has the node's colour."""
    pages, seeds, first = [], [dabbed(rng, each) for each in puzzles], 0
    most = max(dab_of.max() for dab_of in seeds) + 1
    for number, (each, dab_of) in enumerate(zip(puzzles, seeds, strict=True)):
        is_dabbed, right = dab_of >= 0, np.zeros((len(dab_of), most), bool)
        right[:, : is_dabbed.sum()] = each.colour[:, None] == each.colour[is_dabbed]
        graph = doubted(rng, each.graph)._replace(ends=each.graph.ends.T + first)
        answers = {"right": right, "has_dab": np.isin(each.area, each.area[is_dabbed])}
        answers["weight"] = (each.paper**SIZE_WEIGHT * ~is_dabbed).astype(np.float32) / len(puzzles)
        pages.append(graph._asdict() | answers | {"dab_of": dab_of, "page_of": np.full(len(dab_of), number)})
        first += len(dab_of)
    batch = {name: np.concatenate([page[name] for page in pages]) for name in pages[0]}
    return batch | {"ends": np.ascontiguousarray(batch["ends"].T)}
