"""Following whole strokes: branches are joined end to end, through junctions and over small gaps.

Every two ends that face each other across ink are a candidate, and the straightest are matched first.
"""

import numpy as np
from scipy.spatial import cKDTree

from studio.assistants.tracer.directions import misfit
from studio.assistants.tracer.skeleton import Branches, chain_means, values_at, xy
from studio.imaging.chains import Chains, ragged, turn, unit

SHORTEST = 4  # points; a shorter branch is part of a junction, and has no direction
HEADING_STEPS = 7  # points over which an end's direction is measured
REACH = 22  # px between two ends, which the overlap of a shallow crossing can span
WORST_COST = 100  # degrees of turning, with the two costs below
DISTANCE_COST = 2.0  # degrees for each pixel between the ends
MISMATCH_COST = 60  # degrees for joining a sure branch to one with no probability at all
GAP_COST = 30  # degrees for each pixel of chord with no probability
MISFIT_COST = 35  # degrees for a link that runs across the predicted directions
THIN, THICKEST = 1.5, 5  # px of depth at a junction from which distances count for less, up to that factor
CHORD_SAMPLES = 24


def link_branches(
    branches: Branches,
    probability: np.ndarray,
    support: np.ndarray,
    depth: np.ndarray,
    directions: np.ndarray | None,
) -> Chains:
    """Strokes with a point for each pixel of their length. The maps are H x W.

    A link must lie wholly on `support` (bool). `probability` is uint8, and `depth` is the ink's half width.
    """
    chains, attached = branches
    ends, inward = np.column_stack([chains.first, chains.last]), np.array([1, -1])
    sizes = chains.sizes[:, None]
    # Thinning bends a line as it nears a junction, so a link starts from a little way back.
    back = np.minimum(attached * (values_at(depth, chains.points[ends]) + 1.5), (sizes - 1) // 3).astype(int)
    tips = chains.points[ends + inward * back].ravel()
    behind = chains.points[ends + inward * np.minimum(back + HEADING_STEPS, sizes - 1)].ravel()
    strength = chain_means(chains, values_at(probability, chains.points)).repeat(2) / 255
    # Broad lines overlap for longer where they cross.
    thickness = np.where(attached, values_at(depth, chains.points[ends]) / THIN, 1).clip(1, THICKEST).ravel()
    usable = np.flatnonzero(chains.sizes.repeat(2) >= SHORTEST)
    a, b = usable[cKDTree(xy(tips[usable])).query_pairs(REACH * thickness.max(), output_type="ndarray").T]

    heading, chord = unit(tips - behind), tips[b] - tips[a]
    bend = turn(heading[a], -heading[b])
    # On a chord of a pixel or two the direction is noise.
    swerve = (turn(heading[a], chord) + turn(-heading[b], chord)) * np.minimum(np.abs(chord) / 4, 1)
    cost = np.maximum(bend, swerve) + DISTANCE_COST * np.abs(chord) / np.minimum(thickness[a], thickness[b])
    cost += MISMATCH_COST * np.abs(strength[a] - strength[b])
    near = np.flatnonzero(cost < WORST_COST)
    path = tips[a[near]] + chord[near] * np.linspace(0, 1, CHORD_SAMPLES)[:, None]
    # The chord must itself be about as likely as the weaker branch, or crowded shading becomes a cobweb.
    shortfall = np.minimum(strength[a], strength[b])[near] - values_at(probability, path) / 255
    cost[near] += GAP_COST * shortfall.clip(0).mean(0) * np.abs(chord[near])
    if directions is not None:
        cost[near] += MISFIT_COST * misfit(
            directions, path, (heading[a] - heading[b] + chord / 2)[near]
        ).mean(0)
    near = near[values_at(support, path).all(0) & (cost[near] < WORST_COST)]
    near = near[np.argsort(cost[near], kind="stable")]

    partner = [-1] * len(tips)
    for one, other in zip(a[near].tolist(), b[near].tolist(), strict=True):
        if partner[one] < 0 and partner[other] < 0:
            partner[one], partner[other] = other, one
    limits = (ends + inward * back * (np.reshape(partner, (-1, 2)) >= 0)).ravel()
    entries, firsts, closed = _walks(partner)
    start, stop = limits[entries], limits[entries ^ 1]
    piece, step = ragged(counts := np.abs(stop - start) + 1)
    points = chains.points[start[piece] + step * np.sign(stop - start)[piece]]
    return Chains(points, np.add.reduceat(counts, firsts), closed).resampled(points.real)[0]


def _walks(partner: list[int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The ends by which strokes enter their branches, where each stroke starts among them, and if it closes.

    Ends 2n and 2n + 1 belong to branch n, and `partner` has the end that each is joined to, or -1.
    """
    entries: list[int] = []
    firsts, closed, seen = [], [], [False] * (len(partner) // 2)
    free = [end for end, other in enumerate(partner) if other < 0]
    for end in [*free, *range(0, len(partner), 2)]:
        if seen[end // 2]:
            continue
        firsts.append(len(entries))
        while end >= 0 and not seen[end // 2]:
            seen[end // 2] = True
            entries.append(end)
            end = partner[end ^ 1]
        closed.append(end >= 0)
    return np.array(entries), np.array(firsts), np.array(closed)
