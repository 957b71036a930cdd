"""Flats that follow the dabs and the ink. A change recolours only the regions that it concerns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from studio.assistants.flats import marks, palette
from studio.assistants.flats.dabs import Dab
from studio.assistants.flats.ink_layers import blend_over_flats
from studio.assistants.flats.line_art import checked_ink, has_light_lines
from studio.assistants.flats.page import Page
from studio.assistants.flats.painting import Painter
from studio.document import Document, PaintLayer, Stroke, Tiles, flatten
from studio.document.changes import changed_tiles
from studio.imaging.areas import Areas, split_areas
from studio.runtime.progress import Progress

SPLIT_WIDTH = 2  # px
SAME_REGION = 0.8  # the share of a region, old and new, that an edit must leave for it to keep its dab
UNDABBED = 0.7  # the probability above which a region is in no part that has a dab
SPECK, SPECK_UNDABBED = 2e-4, 0.93  # the same for a region of less than this share of the page


class Answer(NamedTuple):
    """The colours that some dabs have given."""

    dabs: tuple[Stroke, ...]
    colours: np.ndarray  # packed, for each region
    unsettled: np.ndarray  # for each region, whether the dabs have yet to be asked about it


@dataclass(frozen=True, eq=False)
class Regions:
    """All that follows from the ink and the splitting strokes."""

    lines: Document
    splits: Sequence[Stroke]
    ink: np.ndarray
    areas: Areas
    painter: Painter
    blends: dict[int, str]  # by layer, for those that would hide the flats
    pages: dict[object, Page] = field(default_factory=dict)  # by network

    @classmethod
    def of(cls, lines: Document, splits: Sequence[Stroke], progress: Progress) -> "Regions":
        progress.report(0, "Finding regions")
        ink = checked_ink(pixels := flatten(lines))
        is_light = has_light_lines(pixels, ink)
        del pixels
        blends = {it.id: blend for it in lines.layers if (blend := blend_over_flats(it, is_light))}
        cv2.polylines(ink, [np.floor(it.points).astype(np.int32) for it in splits], False, 255, SPLIT_WIDTH)
        progress.check()
        areas = split_areas(ink)
        progress.check()
        return cls(lines, splits, ink, areas, Painter(areas.labels), blends)

    def is_for(self, lines: Document, splits: Sequence[Stroke]) -> bool:
        return self.splits == splits and not changed_tiles(self.lines, lines)

    def page(self, weights: Path) -> Page:
        from studio.assistants.flats.colouring import network  # the first regions don't wait for torch

        if (borders := network(weights).borders) not in self.pages:
            self.pages[borders] = Page(self.ink, self.areas, borders)
        return self.pages[borders]

    @property
    def sampled(self) -> np.ndarray:
        return palette.sampled(self.areas.labels)


@dataclass(frozen=True, eq=False)
class LiveFlats:
    regions: Regions
    automatic: np.ndarray  # each region's colour without a dab
    answer: Answer
    colours: np.ndarray  # as shown
    tiles: Tiles = field(default_factory=Tiles)
    has_overruled: bool = False  # the last dab took the region of one in another colour
    answers: dict[tuple[int, ...], Answer] = field(default_factory=dict)  # by the dabs' identities, for Undo

    @classmethod
    def new(cls, regions: Regions) -> "LiveFlats":
        colours = palette.distinct_colours(regions.areas)
        return cls(regions, colours, Answer((), colours, colours != 0), np.zeros_like(colours))

    @classmethod
    def resumed(cls, regions: Regions, dabs: Sequence[Stroke], picture: np.ndarray) -> "LiveFlats":
        """With the colours in the sampled `picture` of applied flats, which those dabs made."""
        was, share = palette.commonest(regions.sampled, picture, len(regions.painter))
        dabbed = marks.packed_colours(dabs)
        automatic = palette.distinct_colours(regions.areas, picture * ~np.isin(picture, dabbed))
        colours, is_new = np.where(np.isin(was, dabbed), was, automatic), share < SAME_REGION
        return cls(regions, automatic, Answer(tuple(dabs), colours, is_new), np.zeros_like(colours))

    def after_edit(self, regions: Regions) -> "LiveFlats":
        """The same flats for other ink."""
        old, new, count = self.regions.sampled, regions.sampled, len(regions.painter)
        automatic = palette.distinct_colours(regions.areas, self.automatic[old])
        was, share = palette.commonest(new, old, count)
        kept = share * np.bincount(new.ravel(), minlength=count)
        is_new = (share < SAME_REGION) | (kept < SAME_REGION * np.bincount(old.ravel())[was])
        colours = np.where((self.answer.colours == self.automatic)[was], automatic, self.answer.colours[was])
        return LiveFlats(
            regions, automatic, Answer(self.answer.dabs, colours, is_new), np.zeros_like(colours)
        )

    def dabbed(self, strokes: Sequence[Stroke], weights: Path, spread: bool) -> "LiveFlats":
        """With `spread`, a region that has its automatic colour takes the colour of some dab."""
        shape, count = self.regions.ink.shape, len(self.automatic)
        placed = [(it, pixels) for it in strokes if len(pixels := marks.pixels_of(it, shape))]
        strokes = [it for it, _ in placed]
        found, undabbed, given = np.zeros(count, int), np.ones(count), marks.packed_colours(strokes)
        if strokes:
            from studio.assistants.flats.colouring import grouped, network

            dabs = [Dab(marks.colour_of(it), pixels) for it, pixels in placed]
            found, undabbed = grouped(
                network(weights), self.regions.page(weights).seeded_in_order(dabs), dabs
            )
        key = tuple(map(id, strokes))
        answer = self.answers.get(key) or self._answered(strokes, found, undabbed)
        self.answers[key] = answer
        colours = answer.colours
        if spread and strokes:
            colours = np.where(
                (colours == self.automatic) & palette.is_automatic(colours), given[found], colours
            )
        tiles = self.regions.painter.tiles(colours, (self.colours, self.tiles))
        under = self.regions.areas.labels.flat[[pixels[0] for _, pixels in placed]]
        overruled = (found[under] == len(strokes) - 1) & (given != colours[under])
        return replace(self, answer=answer, colours=colours, tiles=tiles, has_overruled=bool(overruled.any()))

    def layers(self) -> tuple[PaintLayer, ...]:
        """One for each colour. If the user has chosen any, the automatic ones share a layer."""
        colours = self.colours
        chosen = np.append(marks.packed_colours(self.answer.dabs), colours[~palette.is_automatic(colours)])
        return self.regions.painter.layers(colours, chosen if chosen.any() else colours)

    def _answered(self, strokes: Sequence[Stroke], found: np.ndarray, undabbed: np.ndarray) -> Answer:
        """A region changes if a new dab takes it, if a dab of its colour is gone, or if it is unsettled."""
        earlier, colours, unsettled = self.answer
        before, now = set(map(id, earlier)), set(map(id, strokes))
        stale = unsettled | np.isin(
            colours, marks.packed_colours([it for it in earlier if id(it) not in now])
        )
        colours = np.where(stale, self.automatic, colours)
        if strokes:
            sizes = np.bincount(self.regions.areas.area_of, self.regions.areas.sizes)
            is_speck = sizes < SPECK * sizes.sum()
            is_taken = undabbed < np.where(is_speck, SPECK_UNDABBED, UNDABBED)
            is_added = np.array([id(it) not in before for it in strokes])
            is_automatic, given = palette.is_automatic(colours), marks.packed_colours(strokes)
            is_by_hand = ~is_automatic & ~np.isin(colours, given) & (undabbed > 0)  # from applied flats
            is_open = stale | is_added[found] & ~is_by_hand | is_speck & is_automatic & is_added.any()
            colours = np.where(is_taken & is_open, given[found], colours)
        return Answer(tuple(strokes), colours, np.zeros_like(unsettled))
