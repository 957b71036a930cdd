"""Clean drawings as curves, from which roughs are synthesised, and the file that holds many of them."""

import gzip
import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial import cKDTree

from studio.assistants.lines.vector.centreline import trace_centre_lines
from studio.files.atomic import write_atomically
from studio.imaging.chains import Chains, as_complex, sampled
from studio.runtime.progress import Progress

Curves = list[np.ndarray]  # each N x 2: x, y
PACK_SUFFIX = ".ndjson.gz"
SIDE = 1024  # every drawing is fitted to a square of this size


def as_rows(points: np.ndarray) -> np.ndarray:
    """Complex points as N x 2."""
    return np.stack([points.real, points.imag], 1)


@dataclass
class Bundle:
    """Many curves in one array, so that numpy handles them all at once."""

    points: np.ndarray  # N x 2
    owner: np.ndarray  # N: which curve, never decreasing

    @classmethod
    def of(cls, curves: Curves) -> "Bundle":
        owner = np.repeat(np.arange(len(curves)), [len(curve) for curve in curves])
        return cls(np.concatenate([np.zeros((0, 2)), *curves]), owner)

    def spans(self) -> tuple[np.ndarray, np.ndarray]:
        """The first index and the number of points of each curve that has any."""
        first = np.flatnonzero(np.diff(self.owner, prepend=-1))
        return first, np.diff(first, append=len(self.owner))

    def evenly(self, step: float = 1.0) -> "Bundle":
        """The same curves with a point about every `step`, and two at least."""
        if not len(self.points):
            return self
        first, count = self.spans()
        chains = Chains(as_complex(self.points) / step, count, np.zeros(len(count), bool))
        chains, _ = chains.resampled(self.owner)
        return Bundle(as_rows(chains.points * step), self.owner[first][chains.owner])

    def within(self, low: float, high: float) -> "Bundle":
        """The parts inside a square; each is a curve of its own."""
        x, y = self.points.T
        index = np.flatnonzero((x > low) & (x < high) & (y > low) & (y < high))
        breaks = (np.diff(index, prepend=-2) > 1) | (np.diff(self.owner[index], prepend=-1) > 0)
        return Bundle(self.points[index], np.cumsum(breaks) - 1)


@dataclass
class Drawing:
    name: str
    curves: Curves
    solids: Curves = field(default_factory=list)  # outlines of solid blacks; also among `curves`
    rough: Curves = field(default_factory=list)  # a person's over-drawn strokes, if there are any
    gap: float = 0.0  # how narrow its narrower white spaces are

    def __post_init__(self) -> None:
        self.gap = self.gap or _narrow_gap(self.curves)

    @cached_property
    def lines(self) -> Bundle:
        return Bundle.of(self.curves).evenly(min(max(self.gap / 8, 1.5), 4))

    @cached_property
    def strokes(self) -> Bundle:
        return Bundle.of(self.rough).evenly(2)

    @cached_property
    def spread(self) -> float:
        """Root mean square distance of the rough strokes from their lines, strays aside."""
        distance, _ = cKDTree(self.lines.evenly(0.5).points).query(self.strokes.points[::4])
        return float(np.sqrt(np.mean(np.minimum(distance, np.percentile(distance, 95)) ** 2)))


def fitted(name: str, curves: Curves, solids: Curves | None = None) -> Drawing:
    """A drawing from curves in any unit."""
    everything = np.concatenate(curves)
    low, scale = everything.min(0), (SIDE - 1) / max(np.ptp(everything, axis=0).max(), 1e-6)
    curves, solids = ([(curve - low) * scale for curve in part] for part in (curves, solids or []))
    return Drawing(name, curves, solids)


def traced(name: str, ink: np.ndarray) -> Drawing:
    """A drawing from a clean picture, H x W bool."""
    vectors = trace_centre_lines(ink * np.uint8(255), Progress())
    solids = [as_rows(sampled([ring]).points) for fill in vectors.fills for ring in fill]
    return fitted(name, [as_rows(sampled([curve]).points) for curve, _ in vectors.strokes] + solids, solids)


def _narrow_gap(curves: Curves) -> float:
    paper = np.ones((SIDE // 2, SIDE // 2), np.uint8)
    cv2.polylines(paper, [(curve / 2).round().astype(np.int32) for curve in curves], False, 0)
    distance = cv2.distanceTransform(paper, cv2.DIST_L2, 3)
    midway = (cv2.Laplacian(distance, -1) < -1.2) & (distance > 1.5)
    return float(np.clip(4 * np.percentile(distance[midway], 25), 6, 100)) if midway.any() else 100.0


def write_pack(path: Path, drawings: list[Drawing]) -> None:
    """One JSON object a line; coordinates in tenths of a unit."""

    def plain(curves: Curves) -> list[list[int]]:
        thinned = [cv2.approxPolyDP(curve.astype(np.float32), 0.15, False) for curve in curves]
        return [(curve * 10).round().astype(int).ravel().tolist() for curve in thinned]

    rows = (
        {"name": each.name, "gap": round(each.gap, 1)}
        | {part: plain(getattr(each, part)) for part in ("curves", "solids", "rough")}
        for each in drawings
    )
    write_atomically(path, gzip.compress("\n".join(map(json.dumps, rows)).encode()))


def read_pack(path: Path) -> list[Drawing]:
    def drawing(name: str, gap: float, **parts: list[list[int]]) -> Drawing:
        curves = {part: [np.reshape(flat, (-1, 2)) / 10 for flat in lists] for part, lists in parts.items()}
        return Drawing(name, gap=gap, **curves)

    return [drawing(**json.loads(row)) for row in gzip.decompress(path.read_bytes()).splitlines()]
