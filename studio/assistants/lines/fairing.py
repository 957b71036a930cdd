"""Making centre lines flow: smooth through their junctions, and sharp at their corners."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from studio.assistants.lines.graph import Graph, values_at
from studio.imaging.chains import as_complex, ragged, turn

SUPPLE, STIFF = 7.0, 200.0  # how hard a line resists bending: in a tight curve, and in a gentle one
GENTLE = 15  # degrees
THROUGH = 50  # degrees that a line may turn as it passes through a junction
CORNER = 45  # degrees
SURE_CORNER = 0.55  # on a less likely line, a sharp turn is a wobble
_WINDOW = np.mgrid[-1:2, -1:2].reshape(2, 9).T.astype(np.float32)


def faired(graph: Graph, chance: np.ndarray) -> Graph:
    """A smoothing spline through the crests of the ridges, on which an unsure point has little pull."""
    if not len(graph.edges):
        return graph
    weights = values_at(chance, graph.points + _WINDOW[:, None]) + 0.02
    crests = graph.points + 1.25 * np.einsum("kn,kc->nc", weights, _WINDOW) / weights.sum(0)[:, None]
    sure = weights.max(0).clip(0, 1)

    at, beside, near, far = _passages(graph, as_complex(crests))
    # On an arc the turn doubles with the reach; at a corner it hardly grows.
    has_room = graph.highest(graph.degrees != 2, 5) == 0
    pointed = (has_room & (sure > SURE_CORNER))[at] & (near > CORNER) & (near > 0.7 * far)
    sharpness = np.bincount(at, near * pointed, len(crests))
    corners = (sharpness > 0) & (sharpness == graph.highest(sharpness, 3))
    flows = np.where(graph.degrees[at] == 2, ~corners[at], far < THROUGH)

    # Thinning bends lines near a junction and cuts corners, so there they are carried on from farther back.
    pull = (sure**4 + 0.004) * np.where(graph.highest(graph.degrees > 2, 2), 0.25, 1)
    pull = pull * np.where(graph.highest(corners, 1), 0.1, 1) + 0.3 * (graph.degrees < 2)
    triples = np.c_[beside[0], at, beside[1]][flows]
    bend = graph.highest(np.bincount(at, far * flows, len(crests)) * (graph.degrees == 2), 4)[at[flows]]
    stiffness = (STIFF * (GENTLE / bend.clip(GENTLE)) ** 3).clip(SUPPLE)
    bends = sparse.csr_array(
        (np.outer(stiffness**0.5, [1, -2, 1]).ravel(), triples.ravel(), 3 * np.arange(len(triples) + 1)),
        shape=(len(triples), len(crests)),
    )
    system = bends.T @ bends + sparse.diags_array(pull)
    # The system is positive definite and mostly chains, so pivots and supernodes only cost time.
    factors = splu(system.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, relax=1, panel_size=1)
    return Graph(factors.solve(pull[:, None] * crests), graph.edges)


def _passages(graph: Graph, places: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each way through a point: that point, its two neighbours, and the turn as seen 4 and 8 steps out."""
    # A step is an edge in one direction. Those that leave a point lie together.
    adjacency, degrees = graph.adjacency, graph.degrees
    tail, rank = ragged(degrees)
    head, steps = adjacency.indices, np.arange(len(tail))
    first = adjacency.indptr[head]
    onward = np.where(degrees[head] == 2, first + (head[first] == tail), steps)  # a walk stops at a junction
    one, gap = ragged(rank)
    ways = np.stack([one, one - 1 - gap])
    at, twice = tail[one], onward[onward]
    near = onward[twice[ways]]
    turns = (
        turn(places[at] - places[head[back]], places[head[on]] - places[at])
        for back, on in (near, twice[twice[near]])
    )
    return at, head[ways], next(turns), next(turns)
