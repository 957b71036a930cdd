"""Clean drawings as curves, from which roughs are synthesised, and the file that holds many of them."""

import gzip
import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial import cKDTree

from studio.assistants.lines.style import usual_width
from studio.assistants.lines.vectorize import trace_coverage
from studio.assistants.tracer.skeleton import xy
from studio.document.ink.curves import distances
from studio.files.atomic import write_atomically
from studio.imaging.chains import Chains, as_complex

Curves = list[np.ndarray]  # each N x 2: x, y
PACK_SUFFIX = ".ndjson.gz"
SIDE = 1024  # every vector drawing is fitted to a square of this size
SHORTEST = 3  # px; a shorter traced line is noise, unless it is a dot
SHADING = 0.52  # a traced line with less than this share of the usual weight is shading


@dataclass
class Polylines:
    """Many curves in one array, so that numpy handles them all at once."""

    points: np.ndarray  # N x 2
    owner: np.ndarray  # N: which curve, never decreasing

    @classmethod
    def of(cls, curves: Curves) -> "Polylines":
        owner = np.repeat(np.arange(len(curves)), [len(curve) for curve in curves])
        return cls(np.concatenate([np.zeros((0, 2)), *curves]), owner)

    def __add__(self, other: "Polylines") -> "Polylines":
        owner = other.owner + self.owner.max(initial=-1) + 1
        return Polylines(np.concatenate([self.points, other.points]), np.concatenate([self.owner, owner]))

    def spans(self) -> tuple[np.ndarray, np.ndarray]:
        """The first index and the number of points of each curve that has any."""
        first = np.flatnonzero(np.diff(self.owner, prepend=-1))
        return first, np.diff(first, append=len(self.owner))

    def resampled(self, step: float = 1.0) -> "Polylines":
        """The same curves with a point about every `step`, and two at least."""
        if not len(self.points):
            return self
        first, count = self.spans()
        chains = Chains(as_complex(self.points) / step, count, np.zeros(len(count), bool))
        chains, _ = chains.resampled(self.owner)
        return Polylines(xy(chains.points * step), self.owner[first][chains.owner])

    def warped(self, matrix: np.ndarray) -> "Polylines":
        """Through a 2 x 3 affine matrix."""
        return Polylines(self.points @ matrix[:, :2].T + matrix[:, 2], self.owner)

    def within(self, low: float, high: float) -> "Polylines":
        """The parts inside a square; each is a curve of its own."""
        x, y = self.points.T
        return self.only((x > low) & (x < high) & (y > low) & (y < high))

    def only(self, kept: np.ndarray) -> "Polylines":
        """The runs of points for which `kept` is true; each is a curve of its own."""
        index = np.flatnonzero(kept)
        breaks = (np.diff(index, prepend=-2) > 1) | (np.diff(self.owner[index], prepend=-1) > 0)
        return Polylines(self.points[index], np.cumsum(breaks) - 1)


@dataclass
class Drawing:
    name: str
    curves: Curves
    solids: Curves = field(default_factory=list)  # outlines of solid blacks; also among `curves`
    rough: Curves = field(default_factory=list)  # a person's over-drawn strokes, if there are any
    gap: float = 0.0  # how narrow its narrower white spaces are
    ink: np.ndarray | None = None  # H x W uint8 coverage, if the curves were traced from a picture of it

    def __post_init__(self) -> None:
        self.gap = self.gap or _narrow_gap(self.curves)

    @cached_property
    def lines(self) -> Polylines:
        return Polylines.of(self.curves).resampled(min(max(self.gap / 8, 1.5), 4))

    def filled(self, matrix: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """The solids through a 2 x 3 affine matrix, as uint8 coverage of that shape."""
        rings = [
            ((ring @ matrix[:, :2].T + matrix[:, 2]) * 16).round().astype(np.int32) for ring in self.solids
        ]
        return cv2.fillPoly(np.zeros(shape, np.uint8), rings, 255, cv2.LINE_AA, shift=4)

    @cached_property
    def width(self) -> float:
        """The mean width of the lines of `ink`, in its pixels."""
        assert self.ink is not None
        lines = cv2.subtract(self.ink, self.filled(np.eye(2, 3), self.ink.shape))
        length = len(self.lines.resampled().points) - len(Polylines.of(self.solids).resampled().points)
        return float(np.clip(lines.sum() / 255 / max(length, 1), 0.8, 20))

    @cached_property
    def strokes(self) -> Polylines:
        return Polylines.of(self.rough).resampled(2)

    @cached_property
    def spread(self) -> float:
        """Root mean square distance of the rough strokes from their lines, strays aside."""
        distance, _ = cKDTree(self.lines.resampled(0.5).points).query(self.strokes.points[::4])
        return float(np.sqrt(np.mean(np.minimum(distance, np.percentile(distance, 95)) ** 2)))


def fitted(name: str, curves: Curves, solids: Curves | None = None) -> Drawing:
    """A drawing from curves in any unit."""
    everything = np.concatenate(curves)
    low, scale = everything.min(0), (SIDE - 1) / max(np.ptp(everything, axis=0).max(), 1e-6)
    curves, solids = ([(curve - low) * scale for curve in part] for part in (curves, solids or []))
    return Drawing(name, curves, solids)


def traced(name: str, ink: np.ndarray) -> Drawing:
    """A drawing from H x W uint8 coverage, in its pixels. Its faintest hatching is in no curve."""
    vectors = trace_coverage(ink)
    solids = [path[:, :2] - 0.5 for shape in vectors.shapes for path in shape.paths]
    faint = min(SHADING * (usual_width(vectors) or 0), 1)
    curves = [
        gaussian_filter1d(line.samples[:, :2], 0.8, 0, mode="nearest") - 0.5
        for line in vectors.lines
        if (weight := line.samples[:, 2].mean() * line.opacity) > faint
        and max(distances(line.samples)[-1], 2 * weight) > SHORTEST
    ]
    return Drawing(name, curves + solids, solids, gap=1, ink=ink)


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
        return Drawing(name, curves["curves"], curves["solids"], curves["rough"], gap)

    return [drawing(**json.loads(row)) for row in gzip.decompress(path.read_bytes()).splitlines()]
