"""A cut-out that follows its trimap as it is edited. The window runs all of this in jobs."""

import threading
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from studio.assistants.matte import api as matte
from studio.assistants.matte import subject
from studio.assistants.matte import trimap as trimaps
from studio.assistants.matte.alpha import estimate_alpha
from studio.assistants.matte.outline import trimap_around
from studio.assistants.matte.segment import Segmenter
from studio.assistants.matte.trimap import BACKGROUND, UNKNOWN
from studio.document import Document, Rect, Tiles
from studio.imaging.sizes import plain_resize, resize_rgba, scaled_size
from studio.runtime.progress import Progress

DRAFT_PIXELS = 160_000  # a larger change is first shown from a matte of this size
CLICK_SIDE = 384  # of the trial matte behind a click
INFLUENCE = 16  # pixels around a change that are worked out again, besides the unknown band's width
CONTEXT = 32
GHOST, BAND = (40, 70, 200), (255, 210, 0, 70)  # the overlay's tint of the background, and its unknown


@dataclass(frozen=True, eq=False)
class Frame:
    """What the canvas shows for one trimap."""

    trimap: np.ndarray
    alpha: np.ndarray
    weights: Path | None
    as_alpha: bool
    cut: Tiles
    overlay: Tiles


class LiveCut:
    """One photo, at the size of its trimap. A large photo is used whole only for the finished cut-out."""

    def __init__(self, photo: np.ndarray, shape: tuple[int, ...]) -> None:
        self.photo = photo
        self.pixels = resize_rgba(photo, (shape[1], shape[0]))
        self.stage = Document.from_array("Photo", self.pixels)
        self._picture = matte.opaque(self.pixels)
        self._ghost = cv2.addWeighted(self.pixels, 0.65, np.full_like(self.pixels, (*GHOST, 0)), 0.35, 0)
        self._segmenter: Segmenter | None = None
        self._turn = threading.Lock()
        self._made: tuple[np.ndarray | None, Path | None, dict[str, np.ndarray]] = None, None, {}

    def follow(self, last: Frame | None, trimap: np.ndarray, weights: Path | None, as_alpha: bool) -> Frame:
        """Quickly: only around what changed since `last`, and at a reduced size if that is much."""
        whole = self.stage.rect
        if last is None or last.weights != weights or trimaps.fault(trimap) or trimaps.fault(last.trimap):
            return self._frame(None, whole, trimap, self._draft(whole, trimap, weights), weights, as_alpha)
        alpha, rect = last.alpha, Rect.of_mask(last.trimap != trimap)
        if rect:
            rect = self._affected(rect, last.trimap, trimap)
            outer = rect.grown(CONTEXT) & whole
            alpha = alpha.copy()
            alpha[rect.slices] = self._draft(outer, trimap, weights)[rect.within(outer)]
        if last.as_alpha != as_alpha:
            return self._frame(None, whole, trimap, alpha, weights, as_alpha)
        return (
            self._frame(last, rect, trimap, alpha, weights, as_alpha)
            if rect
            else replace(last, trimap=trimap)
        )

    def exact(self, last: Frame, progress: Progress) -> Frame:
        with self._turn:
            alpha = self._alpha(last.trimap, last.weights, progress)
        return self._frame(None, self.stage.rect, last.trimap, alpha, last.weights, last.as_alpha)

    def finished(self, trimap: np.ndarray, weights: Path | None, progress: Progress) -> np.ndarray:
        """The RGBA cut-out at the photo's own size. Jobs that ask at once share the work."""
        with self._turn:
            made = self._made_for(trimap, weights)
            if "cut" not in made and self.pixels is self.photo:
                made["cut"] = matte.cut_out(self.photo, self._alpha(trimap, weights, progress), progress)
            elif "cut" not in made:
                made["cut"] = matte.matte(self.photo, trimap, weights=weights, progress=progress)
            return made["cut"]

    def _alpha(self, trimap: np.ndarray, weights: Path | None, progress: Progress) -> np.ndarray:
        made = self._made_for(trimap, weights)
        if "alpha" not in made:
            network = matte.network(weights)
            made["alpha"] = estimate_alpha(network, self._picture, trimaps.completed(trimap), progress)
        return made["alpha"]

    def _made_for(self, trimap: np.ndarray, weights: Path | None) -> dict[str, np.ndarray]:
        if self._made[0] is not trimap or self._made[1] != weights:
            self._made = trimap, weights, {}
        return self._made[2]

    def segmenter(self, progress: Progress) -> Segmenter:
        self._segmenter = self._segmenter or matte.look_at(self.pixels, None, progress)
        return self._segmenter

    def subject(self, weights: Path | None, progress: Progress) -> np.ndarray:
        return matte.find_trimap(
            matte.network(weights), self.pixels, self.segmenter(progress), None, progress
        )

    def thing(
        self, place: tuple[float, ...], changeable: np.ndarray, weights: Path | None, progress: Progress
    ) -> np.ndarray:
        """The trimap of the thing at x, y or in left, top, right, bottom; `changeable` as in `thing_at`."""
        where = np.array(place) / np.resize(self.pixels.shape[1::-1], len(place))
        segmenter = self.segmenter(progress)
        logits = (
            subject.thing_at(segmenter, where, changeable)
            if len(place) == 2
            else subject.thing_in(segmenter, where)
        )
        return trimap_around(matte.network(weights), self._picture, logits, CLICK_SIDE)

    def _affected(self, changed: Rect, old: np.ndarray, new: np.ndarray) -> Rect:
        whole = self.stage.rect
        band = trimaps.unknown_depth(new[(changed.grown(4 * CONTEXT) & whole).slices])
        rect = changed.grown(INFLUENCE + 2 * int(band)) & whole
        near = new[(rect.grown(CONTEXT) & whole).slices]
        one_sided = trimaps.fault(near) and (near == UNKNOWN).any()  # the colours to compare are further away
        return whole if one_sided or trimaps.is_scribbles(old) or trimaps.is_scribbles(new) else rect

    def _draft(self, rect: Rect, trimap: np.ndarray, weights: Path | None) -> np.ndarray:
        if trimaps.fault(trimap):  # too little is marked: show all that is not ruled out
            return cv2.compare(trimap[rect.slices], BACKGROUND, cv2.CMP_NE)
        network, picture = matte.network(weights), self._picture[rect.slices]
        trimap = trimaps.completed(trimap)[rect.slices]
        unknown = trimap == UNKNOWN
        busy = Rect.of_mask(unknown)
        if busy.width * busy.height <= DRAFT_PIXELS:
            return estimate_alpha(network, picture, trimap)
        size = scaled_size(trimap.shape, (0.6 * DRAFT_PIXELS / (busy.width * busy.height)) ** 0.5)
        alpha = estimate_alpha(network, plain_resize(picture, size), trimaps.resized(trimap, size))
        return np.where(unknown, cv2.resize(alpha, (rect.width, rect.height)), trimap)

    def _frame(
        self,
        last: Frame | None,
        rect: Rect,
        trimap: np.ndarray,
        alpha: np.ndarray,
        weights: Path | None,
        as_alpha: bool,
    ) -> Frame:
        outer = rect.grown(CONTEXT) & self.stage.rect
        pixels, cover = self.pixels[outer.slices], alpha[outer.slices]
        if as_alpha:
            shown = cv2.cvtColor(matte.within_own_alpha(pixels, cover), cv2.COLOR_GRAY2RGBA)
        else:
            shown = matte.cut_out(pixels, cover)
        marks = trimap[rect.slices]
        overlay = cv2.copyTo(self._ghost[rect.slices], cv2.compare(marks, BACKGROUND, cv2.CMP_EQ))
        cv2.add(overlay, BAND, overlay, cv2.compare(marks, UNKNOWN, cv2.CMP_EQ))
        cut, marked = (last.cut, last.overlay) if last else (Tiles(), Tiles())
        cut, marked = (
            cut.written(shown[rect.within(outer)], rect.x, rect.y),
            marked.written(overlay, rect.x, rect.y),
        )
        return Frame(trimap, alpha, weights, as_alpha, cut, marked)
