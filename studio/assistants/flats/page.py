"""A page of line art, split into regions, and its colouring from dabs."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from studio.assistants.flats.dabs import Dab, meant_pixels
from studio.assistants.flats.graph import LOG_DEPTH, Graph, graph_of
from studio.assistants.flats.measurements import Measurements, measure, panel_size
from studio.imaging.areas import Areas

if TYPE_CHECKING:
    from studio.assistants.flats.network import BorderNetwork


class Seeded(NamedTuple):
    """Regions with the dabs that lie in them."""

    pieces: np.ndarray  # H x W
    node_of: np.ndarray  # for each piece
    graph: Graph
    dab_of: np.ndarray  # for each node; -1 if it has none


class Page:
    """All that is worked out once for some line art, so that a dab is quick."""

    def __init__(self, ink: np.ndarray, areas: Areas, network: "BorderNetwork") -> None:
        from studio.assistants.flats.network import planes_of, predict

        self.ink, self.areas, self.planes = ink, areas, planes_of(ink)
        self.maps = predict(network, self.planes)
        self.measurements = self._measure(areas.pieces)
        self.graph = graph_of(self.measurements, areas.area_of)
        self._depths = np.exp(self.graph.nodes[:, LOG_DEPTH]) * panel_size(ink.shape)

    def seeded_in_order(self, dabs: Sequence[Dab]) -> Seeded:
        """A later dab takes a region from an earlier one."""
        dab_of = np.full(len(self._depths), -1)
        for number, dab in enumerate(dabs):
            dab_of[self.areas.labels.flat[self._meant(dab)]] = number
        return Seeded(self.areas.pieces, self.areas.area_of, self.graph, dab_of)

    def seeded_at_once(self, dabs: Sequence[Dab]) -> Seeded:
        """A region with dabs of several colours falls into its pieces, and such a piece is cut.

        So is a piece there whose only dabs lie in a nook: most of it is left to the grouper.
        """
        from studio.assistants.flats.cutting import NOOK, cut

        pieces, node_of = self.areas.pieces.copy(), self.areas.area_of.copy()
        meant = list(map(self._meant, dabs))
        by_piece, spared = _by_colour(dabs, meant, pieces), set()
        for area, seeds in _by_colour(dabs, meant, self.areas.labels).items():
            if len(seeds) == 1:
                continue
            widest = self._clearance(np.concatenate(seeds))
            for piece in np.unique(pieces.flat[np.concatenate(seeds)]).tolist():
                depth = self.measurements.depths[piece] * panel_size(pieces.shape)
                if self._clearance(np.concatenate(by_piece[piece])) < min(NOOK * depth, widest / 2):
                    spared.add(piece)
            members = np.flatnonzero(node_of == area)[1:]
            node_of[members] = node_of.max() + 1 + np.arange(len(members))
        for piece, seeds in by_piece.items():
            if not len(added := np.arange(len(seeds) - 1 + (piece in spared))):
                continue
            region = pieces == piece
            pieces[region] = np.append(piece, len(node_of) + added)[
                cut(region, self.ink, seeds, piece in spared)
            ]
            node_of = np.append(node_of, node_of.max() + 1 + added)
        is_cut = len(node_of) > len(self.areas.area_of)
        dab_of = np.full(node_of.max() + 1, -1)
        for number, pixels in enumerate(meant):
            dab_of[node_of[pieces.flat[pixels]]] = number
        measured = self._measure(pieces) if is_cut else self.measurements
        return Seeded(pieces, node_of, graph_of(measured, node_of), dab_of)

    def _meant(self, dab: Dab) -> np.ndarray:
        return meant_pixels(dab, self.ink, self.areas.labels, self._depths)

    def _clearance(self, pixels: np.ndarray) -> float:
        """Roughly the greatest distance of any of them from the ink."""
        from studio.assistants.flats.network import distance_of

        scale = self.planes.shape[0] / self.ink.shape[0]
        y, x = (
            at * small // large
            for at, small, large in zip(
                np.divmod(pixels, self.ink.shape[1]), self.planes.shape, self.ink.shape, strict=False
            )
        )
        return (distance_of(self.planes[y, x]).max() + 0.5) / scale

    def _measure(self, pieces: np.ndarray) -> Measurements:
        return measure(pieces, self.ink, self.planes, self.maps)


def _by_colour(
    dabs: Sequence[Dab], meant: list[np.ndarray], labels: np.ndarray
) -> dict[int, list[np.ndarray]]:
    """The regions that hold dabs, each with the pixels of each colour in it."""
    found: dict[int, dict[tuple[int, ...], list[np.ndarray]]] = defaultdict(lambda: defaultdict(list))
    for dab, pixels in zip(dabs, meant, strict=True):
        under = labels.flat[pixels]
        for region in np.unique(under).tolist():
            found[region][dab.colour].append(pixels[under == region])
    return {region: list(map(np.concatenate, by.values())) for region, by in found.items()}
