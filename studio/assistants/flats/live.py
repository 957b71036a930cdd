"""Flats that follow the dabs and the ink, doing again only what a change needs."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2
import numpy as np

from studio.assistants.flats import marks, palette
from studio.assistants.flats.dabs import CLEAR, Dab
from studio.assistants.flats.line_art import checked_ink
from studio.assistants.flats.page import Page
from studio.assistants.flats.painting import Painter
from studio.document import Document, Stroke, Tiles, flatten
from studio.document.changes import changed_tiles
from studio.imaging.areas import Areas, split_areas
from studio.runtime.progress import Progress

SPLIT_WIDTH = 2  # px


@dataclass(frozen=True, eq=False)
class LiveFlats:
    lines: Document
    splits: Sequence[Stroke]
    ink: np.ndarray  # with the splitting strokes
    areas: Areas
    automatic: np.ndarray  # each area's colour without a dab
    painter: Painter
    colours: np.ndarray  # each area's colour now
    tiles: Tiles
    pages: dict[object, Page] = field(default_factory=dict)  # by network

    @classmethod
    def of(
        cls, lines: Document, splits: Sequence[Stroke], earlier: np.ndarray | None, progress: Progress
    ) -> "LiveFlats":
        """Regions keep their colours in `earlier`, as `distinct_colours` takes it."""
        progress.report(0, "Finding regions")
        ink = checked_ink(flatten(lines))
        cv2.polylines(ink, [np.floor(it.points).astype(np.int32) for it in splits], False, 255, SPLIT_WIDTH)
        progress.check()
        areas = split_areas(ink)
        progress.check()
        colours, painter = palette.distinct_colours(areas, earlier), Painter(areas.labels)
        return cls(lines, splits, ink, areas, colours, painter, colours, painter.tiles(colours))

    def is_for(self, lines: Document, splits: Sequence[Stroke]) -> bool:
        return self.splits == splits and not changed_tiles(self.lines, lines)

    @property
    def automatic_picture(self) -> np.ndarray:
        return self.automatic[palette.sampled(self.areas.labels)]

    def page(self, weights: Path) -> Page:
        from studio.assistants.flats.colouring import network  # the first regions don't wait for torch

        if (borders := network(weights).borders) not in self.pages:
            self.pages[borders] = Page(self.ink, self.areas, borders)
        return self.pages[borders]

    def dabbed(self, strokes: Sequence[Stroke], weights: Path, spread: bool) -> "LiveFlats":
        """With `spread`, every region takes the colour of some dab."""
        dabs = [
            Dab(_colour(it), pixels) for it in strokes if len(pixels := marks.pixels_of(it, self.ink.shape))
        ]
        colours = self.automatic
        if dabs:
            from studio.assistants.flats.colouring import coloured, network

            seeded = self.page(weights).seeded_in_order(dabs)
            colours = coloured(network(weights), seeded, dabs, None if spread else self.automatic)
        return replace(self, colours=colours, tiles=self.painter.tiles(colours, (self.colours, self.tiles)))


def _colour(stroke: Stroke) -> tuple[int, int, int, int]:
    return CLEAR if stroke.brush.kind == marks.CLEAR else (*stroke.brush.color, 255)
