"""Putting rendered lines on a page: colour, marks that are not lines, paper and a camera.

Numbers inside functions are the ranges of random draws, in pixels or darkness 0..1.
"""

import cv2
import numpy as np

from trainer.lines import backgrounds, media
from trainer.lines.strokes import Strokes, construction, hatching, scribbles
from trainer.lines.targets import to_bytes

# Shares of the examples.
BARE_PEN, BARE_PENCIL = 0.6, 0.2  # nothing on the page but the lines
TINTED, PARTLY_COLOURED = 0.12, 0.3  # all lines are of one colour; firm coloured lines beside black ones
SCREENTONE, GUIDES, FLATS = 0.03, 0.15, 0.12
FOLD, SHEET_EDGE, EMPTY_MARGIN = 0.025, 0.13, 0.025
FOLD_IN_MARGIN = 0.5  # of the empty margins; the others are ruled
DIGITAL_PEN, DIGITAL_PENCIL = 0.7, 0.2  # no paper and no camera
FAINTEST = 0.17  # darkness of the lightest lines that are still wanted
PALE = 0.4  # darkness, before levelling, up to which a coloured line under grey ones is construction


class Page:
    """Marks laid over each other, as the light that is left and its colourfulness.

    `lines` is their darkness, `centre` their ridges, and `gain` what levelling has multiplied darkness by.
    """

    def __init__(self, rng: np.random.Generator, lines: np.ndarray, centre: np.ndarray, gain: float) -> None:
        self.rng, self.gain, self.size = rng, gain, len(lines)
        self.centre, self.visible = centre, np.ones_like(lines)
        on_lines = lines[centre > 0.7]
        self.usual = float(np.median(on_lines)) if len(on_lines) else 0.5
        self.tint = rng.uniform(0.3, 1.9) if rng.random() < TINTED else 0
        self.light, self.colour = 1 - lines, lines * self.tint
        if not self.tint and gain < 1.3 and rng.random() < PARTLY_COLOURED:
            part = self._some_shapes(lines)
            darkness = rng.triangular(0.45, 0.5, 0.75)
            self.light = 1 - lines * (1 - part * (1 - darkness))
            self.colour = lines * part * rng.triangular(0.55, 1, 1) * 2 * min(darkness, 1 - darkness)

    def _some_shapes(self, lines: np.ndarray) -> np.ndarray:
        count, shapes = cv2.connectedComponents((lines > 0.15).view(np.uint8))
        if count > 2:
            chosen = np.r_[False, self.rng.random(count - 1) < 0.6]
            return cv2.dilate(chosen[shapes].astype("f4"), None)
        return (media.noise(self.rng, self.size, 40) * 30 + 10).clip(0, 1)

    def add(self, marks: np.ndarray, grey: tuple[float, float], coloured_share: float) -> None:
        """Grey marks are a share, within `grey`, of the lines' darkness. Coloured ones are pale."""
        rng = self.rng
        is_coloured = not self.tint and rng.random() < coloured_share
        pale = min(rng.uniform(0.12, PALE) * self.gain, 0.65)
        marks = (marks.clip(0, 1.1) * (pale if is_coloured else self.usual * rng.uniform(*grey))).clip(0, 0.8)
        self.colour = self.colour + self.light * marks * (rng.uniform(0.5, 1.8) if is_coloured else self.tint)
        self.light = self.light * (1 - marks)

    def add_strokes(
        self,
        strokes: Strokes,
        width: float,
        grey: tuple[float, float],
        coloured: float,
        area: np.ndarray | float = 1,
    ) -> None:
        tip = max(width * self.rng.uniform(0.4, 1), 0.9)
        pigment = media.deposit(strokes.points, strokes.pressure, tip, self.size)
        self.add(1.5 * media.graphite(self.rng, pigment * area, width), grey, coloured)

    def add_guides(self, width: float) -> None:
        """What finished ink may have under it, and still be finished: pale coloured lines, and flat tones."""
        if self.rng.random() < GUIDES:
            self.add_strokes(construction(self.rng, self.size), width, (0, 0), 1)
        if self.rng.random() < FLATS:
            self.add(backgrounds.washes(self.rng, self.centre), (0.05, 0.5), 0.6)

    def add_rough_work(self, width: float, is_pen: bool, at_least_some: bool) -> None:
        """Marks that are to be left out, around lines of about `width` pixels."""
        rng, size = self.rng, self.size
        if rng.random() < EMPTY_MARGIN:  # far from the drawing, this is the darkest thing in sight
            self.light, self.colour, self.visible = 1 + 0 * self.light, 0 * self.colour, 0 * self.visible
            if rng.random() < FOLD_IN_MARGIN:
                self.light = self.light * (1 - backgrounds.fold(rng, size))
            else:
                self.add(backgrounds.ruling(rng, size), (0.2, 0.9), 0.5)
        elif rng.random() < (0.5 if at_least_some else SCREENTONE):
            area = backgrounds.washes(rng, self.centre) > 0.2
            if rng.random() < 0.6:
                area = backgrounds.edge_distance(rng, size) > -size / 3
            self.light = self.light * (1 - backgrounds.screentone(rng, size) * area * rng.uniform(0.6, 1))
        elif at_least_some or rng.random() > (BARE_PEN if is_pen else BARE_PENCIL):
            self._add_pencil_work(width)
            if at_least_some:
                self.add_strokes(construction(rng, size), width, (0.15, 0.4), 0)
                self.add_strokes(hatching(rng, size, 3 * width, 3), width, (0.1, 0.35), 0)

    def _add_pencil_work(self, width: float) -> None:
        """Construction lines, light hatching, washes, smudges and ruling, all lighter than the lines."""
        rng, size, centre, lines = self.rng, self.size, self.centre, 1 - self.light
        if rng.random() < 0.45:
            self.add_strokes(construction(rng, size), width, (0.06, 0.3), 0.4)
        if rng.random() < 0.4:
            spacing = max(width, 1.3) * rng.uniform(1.1, 3)
            self.add_strokes(hatching(rng, size, spacing, int(rng.integers(1, 7))), width, (0.1, 0.6), 0.2)
        if rng.random() < 0.4:  # it mostly keeps within the outlines
            shading = scribbles(rng, size, max(width, 1.3) * rng.uniform(0.3, 1.4), int(rng.integers(2, 9)))
            area = (3 * backgrounds.washes(rng, centre)).clip(0, 1) if rng.random() < 0.75 else 1
            self.add_strokes(shading, min(width, 2.5), (0.25, 0.8), 0, area)
        if rng.random() < 0.2:  # long, open strokes over a whole area, often from the side of the lead
            shading = hatching(rng, size, max(width, 1.5) * rng.uniform(1.5, 5), 2, rng.uniform(100, 300))
            self.add_strokes(shading, width * rng.uniform(1, 2), (0.12, 0.55), 0)
        if rng.random() < 0.17:  # shading so dense that it is a tone, however dark
            shading = hatching(rng, size, max(width, 1.3) * rng.uniform(0.6, 1.4), int(rng.integers(2, 8)))
            self.add_strokes(shading, width, (0.35, 0.8), 0)
        if rng.random() < 0.35:
            grain = backgrounds.streaks(rng, size) if rng.random() < 0.8 else 1
            self.add(backgrounds.washes(rng, centre) * grain, (0.1, 0.65), 0.35)
        if rng.random() < 0.35:  # rubbed graphite, and the ghost of an erased attempt
            ghost = np.roll(lines, rng.integers(-14, 15, 2), (0, 1)) * media.noise(rng, size, 30).clip(0, 1)
            smudge = 2 * media.blur(lines, rng.uniform(2, 5)) + media.blur(ghost, rng.uniform(0.7, 2))
            self.add(smudge, (0.05, 0.3), 0.1)
        if rng.random() < 0.2:
            self.add(backgrounds.ruling(rng, size), (0.15, 0.65), 0.5)
        if rng.random() < 0.33:  # backgrounds are drawn more lightly, and are still wanted
            fading = min(rng.uniform(0.2, 0.75), max(1 - FAINTEST / (self.usual + 1e-3), 0))
            depth = 1 - (media.noise(rng, size, 45) * rng.uniform(1, 4)).clip(0, 1) * fading
            self.light, self.colour = 1 - (1 - self.light) * depth, self.colour * depth

    def planes(self, is_pen: bool) -> tuple[np.ndarray, np.ndarray]:
        """The network's input for the page once scanned or photographed, and a mask of what is in view."""
        rng, size, visible = self.rng, self.size, self.visible
        if rng.random() < FOLD:
            self.light = self.light * (1 - backgrounds.fold(rng, size))
        darkness, colour = 1 - self.light, self.colour
        if rng.random() > (DIGITAL_PEN if is_pen else DIGITAL_PENCIL):
            light = self.light * (1 - backgrounds.blemishes(rng, size))
            if rng.random() < SHEET_EDGE:  # the sheet ends in a soft shadow, and the desk has been blanked
                inside = backgrounds.edge_distance(rng, size, waver=1) + size / 5
                shadow = np.exp(-(((inside - rng.uniform(0, 6)) / rng.uniform(1, 5)) ** 2)) * rng.uniform(
                    0, 0.45
                )
                visible = visible * (inside > 0)
                light, colour = np.where(inside > 0, light * (1 - shadow), 1), colour * (inside > 0)
            darkness = backgrounds.photographed(rng, 1 - light.astype("f4"))
            if rng.random() < 0.5:  # a camera smears colour and invents some
                cast = np.abs(media.noise(rng, size, 2.5)) * rng.uniform(0, 0.04) + darkness * rng.uniform(
                    0, 0.2
                )
                colour = media.blur(colour, rng.uniform(0.4, 1.4)) + cast
        return to_bytes(darkness, colour, darkness * (1 - 1 / self.gain)), visible
