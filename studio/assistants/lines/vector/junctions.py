"""Joins branches into the strokes that a pen would have drawn.

Near a junction the skeleton bends towards the other lines. That part of each branch is cut off. Ends
that continue one another are then bridged, and the others are carried on straight until they land,
as long as the pen stays in the ink.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from studio.assistants.lines.vector.branches import FREE, Branches
from studio.imaging.chains import Chains, cover_at, dot, pen_fits, ragged, turn, unit

BEND = 60  # degrees that a stroke may turn as it passes through a junction
_BULGE = 1.25  # a stretch this much wider than its line is two lines merging
_LONGEST_MERGE = 8  # in line widths
_ALONE = -1


@dataclass(frozen=True)
class _Ends:
    """Ends 2b and 2b + 1 are those of branch b."""

    index: np.ndarray  # of the last point that is trusted
    point: np.ndarray
    heading: np.ndarray  # out of the branch
    width: np.ndarray
    tip: np.ndarray  # where the skeleton ended
    junction: np.ndarray


def join(branches: Branches, ink: np.ndarray) -> tuple[Chains, np.ndarray]:
    """The strokes, and the width at each of their points."""
    links = _possible_crossings(branches)
    ends, partner = _paired(branches, links, ink)
    links &= _crossed(branches, ends, partner)
    ends, partner = _paired(branches, links, ink)
    joined = np.flatnonzero(partner != _ALONE)
    bridges = np.zeros((len(partner), 7), complex)
    bridges[joined] = _bridges(ends, joined, partner[joined], 7)
    landings = _landings(ends, partner, ink)
    tails, left, right = _sharp_tips(ends, links)
    partner[left], partner[right], partner[tails] = right, left, _ALONE
    apex = tails ^ 1  # the tail is wider than the pen, so its own cap may stop short
    short = dot(ends.tip - landings, ends.heading)[apex] > 0.5
    bridges[left] = bridges[right] = np.where(short, ends.tip[apex], landings[apex])[:, None]
    links[tails // 2] = True
    # An end whose straight way would leave the ink is on a curve, and keeps to the skeleton.
    chains = branches.chains
    ways = np.linspace(ends.point, landings, 7, axis=1)
    curved = (partner == _ALONE) & (ends.junction != FREE) & ~pen_fits(ink, ways[:, :-1], ends.width)
    index = np.where(curved, np.c_[chains.first, chains.last].ravel(), ends.index).tolist()

    # Pieces are listed as runs of indices into one table of all points.
    table = np.r_[chains.points, landings, bridges.ravel()]
    table_widths = np.r_[branches.widths, ends.width, np.repeat(ends.width, 7)]
    landing_at, bridge_at = len(chains.points), len(chains.points) + len(landings)
    runs: list[tuple[int, int]] = []
    stroke_starts, closed = [], []
    for entries, ring in _routes(partner.tolist(), links.tolist()):
        ring_alone = bool(chains.closed[entries[0] // 2])
        stroke_starts.append(len(runs))
        closed.append(ring or ring_alone)
        if not closed[-1]:
            runs.append((landing_at + entries[0],) * 2)
        for entry in entries:
            runs.append((index[entry], index[entry ^ 1]))
            if ring or entry != entries[-1]:
                runs.append((bridge_at + 7 * (entry ^ 1), bridge_at + 7 * (entry ^ 1) + 6))
        if not closed[-1]:
            runs.append((landing_at + (entries[-1] ^ 1),) * 2)
    first, last = np.array(runs).T
    counts = np.abs(last - first) + 1
    run, position = ragged(counts)
    at = first[run] + position * np.sign(last - first)[run]
    return Chains(table[at], np.add.reduceat(counts, stroke_starts), np.array(closed)), table_widths[at]


def _possible_crossings(branches: Branches) -> np.ndarray:
    """Two lines that cross thin to two forks and a link between them. Marks what look like such links."""
    chains, junctions = branches.chains, branches.junctions
    width = chains.median(branches.widths)
    arms = np.bincount(junctions[junctions != FREE], minlength=junctions.max() + 2)
    thinnest = np.full(len(arms), np.inf)
    np.minimum.at(thinnest, junctions, width[:, None])
    usual = thinnest[junctions].max(1)
    fat = (width > _BULGE * usual) & (chains.sizes < _LONGEST_MERGE * usual)
    links = (fat | (chains.sizes < 2 * usual + 2)) & (arms[junctions] == 3).all(1)
    links &= junctions[:, 0] != junctions[:, 1]
    # One link a fork: a tangle merged into a single junction would lose the ink inside it.
    rank = np.argsort(np.argsort(np.where(links, chains.sizes, np.inf)))
    best = np.full(len(arms), len(rank))
    np.minimum.at(best, junctions, rank[:, None])
    return links & (best[junctions] == rank[:, None]).all(1)


def _paired(branches: Branches, links: np.ndarray, ink: np.ndarray) -> tuple[_Ends, np.ndarray]:
    """The ends and their partners, with the two forks of each link taken as one junction."""
    labels = np.r_[np.arange(branches.junctions.max() + 1), FREE]
    labels[branches.junctions[links, 1]] = branches.junctions[links, 0]
    ends = _trimmed(branches, labels[branches.junctions])
    return ends, _partners(ends, np.repeat(~links, 2), ink)


def _crossed(branches: Branches, ends: _Ends, partner: np.ndarray) -> np.ndarray:
    """Whether two bridges pass over each branch's middle, as they do not over the rung of an H."""
    chains, junction = branches.chains, ends.junction[::2]
    within = np.flatnonzero((junction == ends.junction[1::2]) & (junction != FREE))
    middles = np.zeros(ends.junction.max() + 2, complex)
    middles[junction[within]] = chains.points[(chains.first + chains.last)[within] // 2]
    a = np.flatnonzero(partner > np.arange(len(partner)))
    gaps = np.abs(_bridges(ends, a, partner[a], 15) - middles[ends.junction[a], None]).min(1)
    return (
        np.bincount(ends.junction[a[gaps < 0.5 * ends.width[a] + 0.5]], minlength=len(middles))[junction] == 2
    )


def _trimmed(branches: Branches, junctions: np.ndarray) -> _Ends:
    chains = branches.chains
    width = chains.median(branches.widths)
    slim = branches.widths < (_BULGE * width + 0.2)[chains.owner]
    remaining = chains.sizes[chains.owner] - 1 - chains.position
    bulge = np.stack(
        [
            np.minimum.reduceat(np.where(slim, steps, len(slim)), chains.first)
            for steps in (chains.position, remaining)
        ],
        1,
    )
    width, spare = width[:, None], (chains.sizes - 1)[:, None]
    wanted = np.maximum(0.8 * width + 1, np.minimum(bulge + 0.4 * width, _LONGEST_MERGE * width))
    wanted = np.where(junctions == FREE, 0.5 * width + 0.5, wanted) * ~chains.closed[:, None]
    # A short branch keeps its middle, from which it takes its direction.
    room = (spare - np.minimum(np.maximum(spare // 3, 2), 4)).clip(0)
    cut = np.floor(wanted * np.minimum(1, room / (wanted.sum(1, keepdims=True) + 1e-9)) + 0.45).astype(int)
    tips, inward = np.c_[chains.first, chains.last], np.array([1, -1])
    index = tips + inward * cut
    behind = index + inward * np.minimum(np.rint(width + 4).astype(int), spare - cut.sum(1, keepdims=True))
    points = chains.smoothed(1).points
    heading = np.where(index == behind, -inward, unit(points[index] - points[behind]))
    parts = index, points[index], heading, width.repeat(2, 1), chains.points[tips], junctions
    return _Ends(*(part.ravel() for part in parts))


def _meetings(ends: _Ends, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every ordered pair of different ends at one junction."""
    members = np.flatnonzero(among & (ends.junction != FREE))
    members = members[np.argsort(ends.junction[members], kind="stable")]
    _, first, group, sizes = np.unique(ends.junction[members], True, True, True)
    member, other = ragged(sizes[group])
    a, b = members[member], members[first[group[member]] + other]
    return a[a != b], b[a != b]


def _partners(ends: _Ends, among: np.ndarray, ink: np.ndarray) -> np.ndarray:
    """For each end the one that continues it, straightest pairs first."""
    a, b = _meetings(ends, among)
    a, b = a[a < b], b[a < b]
    chord = ends.point[b] - ends.point[a] + 0.5 * (ends.heading[a] - ends.heading[b])
    bend = turn(ends.heading[a], chord) + turn(chord, -ends.heading[b])
    cost = bend + 40 * np.abs(np.log((ends.width[a] + 0.5) / (ends.width[b] + 0.5)))
    a, b, cost = a[cost < BEND], b[cost < BEND], cost[cost < BEND]
    bridges = _bridges(ends, a, b, 7)
    inked = cover_at(ink, bridges).min(1) > 0.7 * np.minimum(*cover_at(ink, ends.point[[a, b]]))
    inked &= pen_fits(ink, bridges, np.minimum(ends.width[a], ends.width[b]))
    partner = [_ALONE] * len(ends.index)
    for one, other in np.c_[a, b][inked][np.argsort(cost[inked])].tolist():
        if partner[one] == partner[other] == _ALONE:
            partner[one], partner[other] = other, one
    return np.array(partner)


def _sharp_tips(ends: _Ends, links: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A narrow V thins to a Y with a short tail. Gives the ends at each such fork: tail, arm and arm."""
    a, b = _meetings(ends, np.repeat(~links, 2))
    three_way = np.bincount(a, minlength=len(ends.index))[a] == 2
    tail, (left, right) = a[three_way][::2], b[three_way].reshape(-1, 2).T
    pen = (ends.width[left] + ends.width[right]) / 2
    length = np.abs(ends.tip[tail ^ 1] - ends.tip[tail])
    spread = np.abs(ends.point[left] - ends.point[right])
    # Between its tip and the fork a V opens to about one line width.
    short = length < pen * np.minimum(1 + np.abs(ends.point[left] - ends.tip[tail ^ 1]) / (spread + 0.1), 7)
    aimed = [turn(ends.heading[arm], ends.tip[tail ^ 1] - ends.point[arm]) < 22 for arm in (left, right)]
    found = (ends.junction[tail ^ 1] == FREE) & short & aimed[0] & aimed[1] & (ends.width[tail] > 0.8 * pen)
    chosen = np.flatnonzero(found)[np.unique(ends.junction[tail[found]], return_index=True)[1]]
    return tail[chosen], left[chosen], right[chosen]


def _bridges(ends: _Ends, a: np.ndarray, b: np.ndarray, count: int) -> np.ndarray:
    """`count` points of the Hermite curve from each end `a` to its end `b`."""
    t = np.linspace(0, 1, count + 2)[1:-1]
    start, chord = ends.point[a, None], ends.point[b, None] - ends.point[a, None]
    leave, arrive = ends.heading[a, None] * np.abs(chord), -ends.heading[b, None] * np.abs(chord)
    return start + t * chord + t * (1 - t) * ((1 - t) * (leave - chord) - t * (arrive - chord))


def _landings(ends: _Ends, partner: np.ndarray, ink: np.ndarray) -> np.ndarray:
    """Where each end stops if it is not bridged. Lines that meet in the ink also meet in the vectors."""
    landings = _carried_on(ends, ink)
    joined = np.flatnonzero(partner > np.arange(len(partner)))
    loose = (partner == _ALONE) & (ends.junction != FREE)
    onto_bridge = loose & np.isin(ends.junction, ends.junction[joined])
    if onto_bridge.any():

        def located(points: np.ndarray, junction: np.ndarray) -> np.ndarray:
            return np.c_[points.real, points.imag, 1e4 * junction]  # other junctions are far away

        through = _bridges(ends, joined, partner[joined], 24).ravel()
        tree = cKDTree(located(through, ends.junction[joined].repeat(24)))
        landings[onto_bridge] = through[tree.query(located(landings, ends.junction)[onto_bridge])[1]]
    hub = loose & ~onto_bridge
    totals = np.zeros(ends.junction.max() + 1, complex)
    np.add.at(totals, ends.junction[hub], landings[hub])
    landings[hub] = totals[ends.junction[hub]] / np.bincount(ends.junction[hub])[ends.junction[hub]]
    return landings


def _carried_on(ends: _Ends, ink: np.ndarray) -> np.ndarray:
    """Each end, moved straight on for as long as its round cap stays in the ink."""
    free = ends.junction == FREE
    to_tip = dot(ends.tip - ends.point, ends.heading).clip(0)
    reach = to_tip + ends.width * np.where(free, 1, 0.6)
    a, b = _meetings(ends, ~free)
    np.maximum.at(reach, a, dot(ends.point[b] - ends.point[a], ends.heading[a]) - 0.5 * ends.width[a])
    distances = np.linspace(0, 1, 17)[1:, None] * reach
    half_inked = 0.5 * cover_at(ink, ends.point)
    fits = np.ones(distances.shape, bool)
    for rim in (0.5, 0.3j * ~free, -0.3j * ~free):
        fits &= cover_at(ink, ends.point + (distances + rim * ends.width) * ends.heading) >= half_inked
    gone = np.logical_and.accumulate(fits).sum(0) * reach / 16
    return np.where(
        gone >= to_tip - 0.5 - 0.4 * ends.width * free, ends.point + gone * ends.heading, ends.tip
    )


def _routes(partner: list[int], skipped: list[bool]) -> list[tuple[list[int], bool]]:
    """For each stroke, the ends at which it enters its branches, and whether it comes full circle."""
    done, routes = list(skipped), []
    for start in sorted(range(len(partner)), key=lambda end: partner[end] != _ALONE):
        entries, end = [], start
        while end != _ALONE and not done[end // 2]:
            done[end // 2] = True
            entries.append(end)
            end = partner[end ^ 1]
        if entries:
            routes.append((entries, end != _ALONE))
    return routes
