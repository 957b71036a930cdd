"""The skeleton of the ink, as branches between junctions, centred to a fraction of a pixel."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order

from studio.assistants.lines.graph import Graph
from studio.imaging.chains import Chains, as_complex, cover_at

FREE = -1


@dataclass(frozen=True)
class Branches:
    chains: Chains
    junctions: np.ndarray  # B x 2: the junction at each end, or FREE
    widths: np.ndarray  # at each point


def find_branches(skeleton: np.ndarray, depth: np.ndarray, ink: np.ndarray) -> Branches:
    """`depth` is each pixel's distance from the paper."""
    graph = Graph.of_skeleton(skeleton)
    chains, junctions, pixels = _walked(graph)
    radii = graph.sample(depth)[pixels]
    spur = _spurs(chains, junctions, radii)[chains.owner] & (graph.degrees[pixels] <= 2)
    graph = graph.only(np.bincount(pixels[spur], minlength=len(graph.points)) == 0)
    chains, junctions, pixels = _walked(graph)
    chains, widths = _centred(chains, graph.sample(depth)[pixels], ink)
    return Branches(chains, junctions, widths)


def _walked(graph: Graph) -> tuple[Chains, np.ndarray, np.ndarray]:
    """The branches, the junctions at their ends, and the graph's index of each of their points."""
    forks = graph.degrees > 2
    junction = np.where(forks, graph.pieces(forks), FREE)
    # Each branch gets its own copy of the fork that it ends on, which leaves only paths and rings.
    edges = graph.edges[~forks[graph.edges].all(1)]
    on_fork = forks[edges]
    pixels = np.r_[np.arange(len(forks)), edges[on_fork]]
    edges[on_fork] = np.arange(len(forks), len(pixels))
    kept = np.r_[~forks, np.ones(len(pixels) - len(forks), bool)]
    lone = np.setdiff1d(junction[forks], junction[pixels[len(forks) :]])  # a blot with no branch is a dot
    kept[np.flatnonzero(np.isin(junction, lone))] = True
    paths, pixels = Graph(graph.points[pixels], edges).only(kept), pixels[kept]

    branch, degrees = paths.pieces(np.ones(len(pixels), bool)), paths.degrees
    sizes = np.bincount(branch)
    starts = np.lexsort((degrees, branch))[np.cumsum(sizes) - sizes]
    closed = degrees[starts] == 2
    edges = paths.edges
    at_ring_start = np.flatnonzero(np.isin(edges, starts[closed]).any(1))
    cuts = at_ring_start[np.unique(branch[edges[at_ring_start, 0]], return_index=True)[1]]
    # One search from a root that is joined to every start meets each branch's points in order.
    root = len(pixels)
    a, b = np.r_[np.delete(edges, cuts, 0), np.c_[np.full(len(starts), root), starts]].T
    tree = sparse.csr_matrix((np.ones(len(a)), (a, b)), (root + 1, root + 1))
    order = breadth_first_order(tree, root, directed=False, return_predecessors=False)[1:]
    pixels = pixels[order[np.argsort(branch[order], kind="stable")]]
    chains = Chains(as_complex(graph.points[pixels]) + (0.5 + 0.5j), sizes, closed)
    return chains, junction[pixels[np.c_[chains.first, chains.last]]], pixels


def _spurs(chains: Chains, junctions: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Branches that thinning made from a corner or a bump: their ink hardly leaves the junction's."""
    free = junctions == FREE
    root, tip = np.where(free[:, 0], (chains.last, chains.first), (chains.first, chains.last))
    sticks_out = np.abs(chains.points[tip] - chains.points[root]) + radii[tip] - radii[root]
    stub = (free.sum(1) == 1) & (sticks_out < 1 + 0.5 * radii[root]) & (chains.sizes < 3 * radii[root] + 2)
    return stub | ((junctions[:, 0] == junctions[:, 1]) & ~free[:, 0] & (chains.sizes <= 3))


def _centred(chains: Chains, radii: np.ndarray, ink: np.ndarray) -> tuple[Chains, np.ndarray]:
    """Move each point to the middle of the ink across it; the amount of that ink is the width."""
    across = 1j * chains.heading(3)
    spacing = (radii + 1.75) / 6
    steps = np.arange(-6, 7, dtype=np.float32)[:, None]
    cover = cover_at(
        ink, chains.points.astype(np.complex64) + steps * (spacing * across).astype(np.complex64)
    )
    for inner, outer in [*pairwise(cover[7:]), *pairwise(cover[5::-1])]:
        np.minimum(inner, outer, out=outer)  # ink beyond a gap belongs to the next line
    total = cover.sum(0) + 1e-6
    shift = ((steps * cover).sum(0) / total * spacing).clip(-1, 1)
    return replace(chains, points=chains.points + shift * across), np.minimum(total * spacing, 2 * radii + 1)
