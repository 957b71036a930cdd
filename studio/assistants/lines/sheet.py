"""A rough as the network sees it, kept so that any part can be inked again without the rest."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from torch import nn

from studio.assistants.lines import pen
from studio.assistants.lines.blacks import solid_blacks
from studio.assistants.lines.graph import Graph, values_at
from studio.assistants.lines.network import BREADTH, DARKNESS, PLANES, REACH, STRIDE
from studio.assistants.lines.order import TimedStroke, fade_construction, order_planes
from studio.assistants.lines.page import Levels, Page
from studio.assistants.lines.ridges import centre_lines
from studio.assistants.lines.scale import choose_scale, run_network
from studio.imaging.regions import aligned, bounding_region, scaled, whole
from studio.imaging.sizes import plain_resize, scaled_size
from studio.runtime.progress import Progress
from studio.runtime.tiling import Region, Tile, run_tiled, tile_around

BLOCK = 64  # this many picture pixels are a whole number of working pixels, so parts resize as the whole does
TILE = 1024
NEARBY = 48  # working pixels; a change matters little beyond this, though it can up to REACH
BLANK = 12  # darkness that is never a line
KEEP_GAIN = 4
SEALING = 1.1  # pixels; a bucket fill leaks through a thinner line


@dataclass(frozen=True)
class Nib:
    width: float | None = None  # in picture pixels; None takes it from the rough
    follows_rough: bool = False  # swells and thins with the rough's weight
    boldness: float = 1.0  # a factor on the width
    tapers: bool = True  # free ends come to a point, and faint lines are finer


class Sheet:
    def __init__(
        self,
        network: nn.Module,
        rgb: np.ndarray,
        strength: float = 0.5,
        strokes: Sequence[TimedStroke] = (),
        keep: np.ndarray | None = None,
        progress: Progress | None = None,
    ) -> None:
        """Read a whole rough. `keep`, H x W uint8, marks where even faint lines are wanted."""
        self.network, self.shape, self.page = network, rgb.shape[:2], Page.of(rgb)
        self.sure = 0.16 + 0.36 * strength
        scale = choose_scale(network, rgb, self.page) * 2 ** (1.6 * (0.5 - strength))
        self.scale = max(round(scale * BLOCK), 1) / BLOCK
        size = [-(-int(np.ceil(side * self.scale)) // STRIDE) * STRIDE for side in self.shape]
        self.planes = np.zeros((*size, PLANES), np.uint8)
        self.fields = np.zeros((BREADTH, *size), np.uint8)  # the chances of a centre line and of solid black
        self.levels: Levels | None = None
        self.firm = float(np.percentile([stroke.pressure for stroke in strokes] or [0], 75))
        self.weight: float | None = None  # of the rough's usual line, in working pixels
        if inked := self.read(whole(self.shape), rgb, strokes, keep):
            self._infer(aligned(inked, STRIDE, self.planes.shape, NEARBY), 0, progress)

    def read(
        self, region: Region, rgb: np.ndarray, strokes: Sequence[TimedStroke], keep: np.ndarray | None
    ) -> Region | None:
        """Take in the pixels of a region aligned to BLOCK, and the strokes that cross it.

        Returns the working pixels whose darkness changed, for `refresh`.
        """
        rows, columns = target = scaled(region, self.scale)
        height, width = rows.stop - rows.start, columns.stop - columns.start

        def working(pixels: np.ndarray) -> np.ndarray:
            if self.scale == 1:
                return pixels
            if pixels.shape[0] % BLOCK or pixels.shape[1] % BLOCK:
                below, right = (-side % BLOCK for side in pixels.shape[:2])
                pixels = cv2.copyMakeBorder(pixels, 0, below, 0, right, cv2.BORDER_REPLICATE)
            return plain_resize(pixels, scaled_size(pixels.shape, self.scale))[:height, :width]

        marks = self.page.marks(working(rgb), region)
        self.levels = self.levels or Levels.of(marks[..., DARKNESS])
        planes = self.planes[target]
        before = cv2.extractChannel(planes, DARKNESS)
        corner = np.array([columns.start, rows.start]) + 0.5
        moved = (stroke._replace(points=stroke.points * self.scale - corner) for stroke in strokes)
        planes[:] = cv2.merge([self.levels.applied(marks), order_planes(planes.shape, moved)])
        if keep is not None:
            kept = working(keep) > 127
            planes[kept] = (planes[kept] * np.array([KEEP_GAIN, 0, 0, 0])).clip(0, 255)
        if strokes and self.firm:
            fade_construction(planes, self.firm)
        altered = bounding_region(cv2.absdiff(cv2.extractChannel(planes, DARKNESS), before) > BLANK)
        if altered is None:
            return None
        down, across = (
            slice(at.start + span.start, at.start + span.stop)
            for at, span in zip(target, altered, strict=True)
        )
        return down, across

    def refresh(self, region: Region) -> Region:
        """Run the network around what `read` returned. Returns where the picture's ink may have changed."""
        core = aligned(region, STRIDE, self.planes.shape, NEARBY // 2)
        self._infer(core, NEARBY + STRIDE, None)
        return aligned(scaled(core, 1 / self.scale), 1, self.shape)

    def _infer(self, region: Region, halo: int, progress: Progress | None) -> None:
        area = tile_around(region, self.planes.shape, halo)
        planes = self.planes[area.outer]
        fields = np.zeros((BREADTH, *planes.shape[:2]), np.uint8)

        def work(tile: Tile) -> None:
            if planes[tile.core][..., DARKNESS].max() > BLANK:
                found = run_network(self.network, planes[tile.outer][None])[0, :BREADTH, *tile.inner]
                fields[:, *tile.core] = (found.float().sigmoid() * 255).round().byte().cpu().numpy()

        fits = planes.shape[0] * planes.shape[1] < 2 * TILE**2
        run_tiled(work, planes.shape, 4 * TILE if fits else TILE, REACH, progress)
        self.fields[:, *region] = fields[:, *area.inner]

    def ink(self, nib: Nib, region: Region | None = None) -> np.ndarray:
        """How much ink covers each pixel of the picture, or of a region of it: uint8."""
        rows, columns = region = region or whole(self.shape)
        area = aligned(scaled(region, self.scale), 1, self.planes.shape, NEARBY)
        centre, solid = self.fields[:, *area]
        darkness = cv2.extractChannel(self.planes[area], DARKNESS)
        graph = centre_lines(centre * np.float32(1 / 255), darkness, self.sure)
        graph = self._without_offcuts(graph, area)
        shift = (
            (np.array([area[1].start, area[0].start]) + 0.5) / self.scale - 0.5 - (columns.start, rows.start)
        )

        ink = np.zeros((rows.stop - rows.start, columns.stop - columns.start), np.uint8)
        if (blacks := solid_blacks(solid, centre, darkness)) is not None:
            place = np.column_stack([np.eye(2) / self.scale, shift])
            cv2.warpAffine(blacks, place, ink.shape[::-1], ink, cv2.INTER_LINEAR)
            cv2.addWeighted(ink, steep := 2.5 / min(self.scale, 1), ink, 0, 128 * (1 - steep), ink)
        if len(graph.edges):
            pen.draw(
                ink,
                Graph(graph.points / self.scale + shift, graph.edges),
                self._widths(nib, graph, centre, darkness),
            )
        return ink

    def _without_offcuts(self, graph: Graph, area: Region) -> Graph:
        """Where the sheet ends, ruling and shadows leave scraps of line that reach nowhere into it."""
        if (verge := self.page.verge) is None:
            return graph
        shrink = np.divide(verge.shape, self.shape)[::-1] / self.scale
        inland = values_at(verge, (graph.points + (area[1].start, area[0].start)) * shrink - 0.5) == 0
        return graph if inland.all() else graph.worth_keeping(inland, 0)

    @property
    def usual_width(self) -> float | None:
        """The line width, in picture pixels, that suits this rough. Known once a line has been inked."""
        return self.weight and max(self.weight / self.scale, 1.6)

    def _widths(self, nib: Nib, graph: Graph, centre: np.ndarray, darkness: np.ndarray) -> np.ndarray:
        relative = np.ones(len(graph.points))
        if self.weight is None or nib.follows_rough:
            weights = pen.rough_weight(graph, darkness)
            self.weight = self.weight or max(float(np.percentile(weights, 30)), 0.5)
            if nib.follows_rough:
                relative = (weights / self.weight).clip(0.55, 2.2) ** 0.9
        usual = nib.boldness * (nib.width or self.usual_width or 0)
        if not nib.tapers:
            return np.maximum(usual * relative, min(usual, SEALING))
        widths = np.maximum(usual * relative * pen.touch(graph, centre), min(usual, SEALING))
        return np.maximum(widths * pen.taper(graph, centre.shape), min(usual, 1))
