"""A one-pixel skeleton as ordered branches between its junctions and ends."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, connected_components

from studio.imaging.chains import Chains


class Branches(NamedTuple):
    chains: Chains  # each includes the junction pixels at its ends; a ring is cut open
    attached: np.ndarray  # B x 2 bool: whether the first and the last point is a junction


def find_branches(skeleton: np.ndarray) -> Branches:
    """Of an H x W bool skeleton that has at least one pixel. A lone pixel is a branch of one point."""
    points, edges = _pixel_graph(skeleton)
    is_junction = np.bincount(edges.ravel(), minlength=len(points)) > 2
    # Each edge at a junction gets its own copy of that pixel, which leaves only paths and rings.
    copied = is_junction[edges]
    source = np.concatenate([np.flatnonzero(~is_junction), edges[copied]])
    edges = (np.cumsum(~is_junction) - 1)[edges]
    edges[copied] = np.arange(np.count_nonzero(~is_junction), count := len(source))
    _, branch = connected_components(_adjacency(edges, count), directed=False)
    by_degree = np.argsort(np.bincount(edges.ravel(), minlength=count) > 1, kind="stable")
    starts = by_degree[np.unique(branch[by_degree], return_index=True)[1]]
    # A ring's start has two edges. Without one of them, a search from the starts walks each branch in order.
    start_edges = np.flatnonzero(np.isin(edges, starts).any(1))
    extra = np.delete(start_edges, np.unique(branch[edges[start_edges, 0]], return_index=True)[1])
    edges = np.concatenate(
        [np.delete(edges, extra, 0), np.column_stack([np.full_like(starts, count), starts])]
    )
    order = breadth_first_order(_adjacency(edges, count + 1), count, False, return_predecessors=False)[1:]
    order = source[order[np.argsort(branch[order], kind="stable")]]
    sizes = np.bincount(branch)
    chains = Chains(points[order], sizes, np.zeros(len(sizes), bool))
    return Branches(chains, is_junction[order[np.column_stack([chains.first, chains.last])]])


def _pixel_graph(skeleton: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pixels as N points, and M x 2 indices of those that touch."""
    padded = np.pad(skeleton, 1)
    width, on = padded.shape[1], padded.ravel()
    at = np.flatnonzero(on)
    edges = []
    for step, detours in ((1, ()), (width, ()), (width + 1, (1, width)), (width - 1, (-1, width))):
        joined = on[at + step]
        for detour in detours:  # a diagonal beside a corner would close a triangle
            joined &= ~on[at + detour]
        edges.append(np.stack([np.flatnonzero(joined), np.searchsorted(at, at[joined] + step)], 1))
    return (at % width - 1) + 1j * (at // width - 1), np.concatenate(edges)


def _adjacency(edges: np.ndarray, count: int) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(edges)), tuple(edges.T)), shape=(count, count))


def values_at(plane: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The plane's nearest pixel to each point."""
    rows, columns = np.rint(points.imag).astype(np.intp), np.rint(points.real).astype(np.intp)
    return plane.take(np.ravel_multi_index((rows, columns), plane.shape, mode="clip"))


def select(chains: Chains, kept: np.ndarray) -> Chains:
    """Only the points for which `kept` is true. Chains with none go, and one that loses any is open."""
    sizes = np.bincount(chains.owner[kept], minlength=len(chains.sizes))
    return Chains(chains.points[kept], sizes[sizes > 0], (chains.closed & (sizes == chains.sizes))[sizes > 0])


def chain_means(chains: Chains, values: np.ndarray) -> np.ndarray:
    """For each chain, the mean of its points' values."""
    return np.add.reduceat(values, chains.first, dtype=float) / chains.sizes


def xy(points: np.ndarray) -> np.ndarray:
    """Points as N x 2."""
    return np.stack([points.real, points.imag], -1)
