"""A cut-out that follows its trimap as it is edited. The window runs all of this in jobs."""

import threading
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from studio.assistants.matte import api as matte
from studio.assistants.matte import trimap as trimaps
from studio.assistants.matte.alpha import estimate_alpha
from studio.assistants.matte.network import load_matting_network
from studio.assistants.matte.picker import ObjectPicker
from studio.assistants.matte.trimap import BACKGROUND, UNKNOWN
from studio.document import Document, Rect, Tiles
from studio.imaging.sizes import resize_channels, resize_rgba, scaled_size
from studio.runtime.progress import Progress

DRAFT_PIXELS = 160_000  # a larger change is first shown from a smaller matte
REDUCED_PIXELS = 96_000  # of that matte
INFLUENCE = 16  # pixels around a change that are worked out again, besides the unknown band's width
CONTEXT = 32  # pixels around those that the network sees
DROPPED_TINT, UNKNOWN_TINT = (40, 70, 200), (255, 210, 0, 70)  # in the overlay
TINT_STRENGTH = 0.35


@dataclass(frozen=True, eq=False)
class Frame:
    """What the canvas shows for one trimap."""

    trimap: np.ndarray
    alpha: np.ndarray
    weights: Path | None
    as_alpha: bool
    cutout: Tiles
    overlay: Tiles
    picker: ObjectPicker


class LiveMatte:
    """One photo, at the size of its trimap. A large photo is used whole only for the finished cut-out."""

    def __init__(self, photo: np.ndarray, shape: tuple[int, ...]) -> None:
        self.photo = photo
        self.pixels = resize_rgba(photo, (shape[1], shape[0]))
        self.stage = Document.from_array("Photo", self.pixels)
        self._picture = matte.visible_rgb(self.pixels)
        tint = np.full_like(self.pixels, (*DROPPED_TINT, 0))
        self._tinted = cv2.addWeighted(self.pixels, 1 - TINT_STRENGTH, tint, TINT_STRENGTH, 0)
        self.picker = ObjectPicker(self._picture)
        self._lock = threading.Lock()
        self._cache: tuple[np.ndarray | None, Path | None, dict[str, np.ndarray]] = None, None, {}

    def follow(self, last: Frame | None, trimap: np.ndarray, weights: Path | None, as_alpha: bool) -> Frame:
        """A quick frame: only around what changed since `last`, and at a reduced size if that is much."""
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
        """`last` with its whole matte worked out at the trimap's size."""
        with self._lock:
            alpha = self._alpha(last.trimap, last.weights, progress)
        return self._frame(None, self.stage.rect, last.trimap, alpha, last.weights, last.as_alpha)

    def finished(self, trimap: np.ndarray, weights: Path | None, progress: Progress) -> np.ndarray:
        """The RGBA cut-out at the photo's own size. Jobs that ask at once share the work."""
        with self._lock:
            cached = self._cache_for(trimap, weights)
            if "cutout" not in cached and self.pixels is self.photo:
                cached["cutout"] = matte.cut_out(self.photo, self._alpha(trimap, weights, progress), progress)
            elif "cutout" not in cached:
                cached["cutout"] = matte.matte(self.photo, trimap, weights=weights, progress=progress)
            return cached["cutout"]

    def _alpha(self, trimap: np.ndarray, weights: Path | None, progress: Progress) -> np.ndarray:
        cached = self._cache_for(trimap, weights)
        if "alpha" not in cached:
            network = load_matting_network(weights)
            cached["alpha"] = estimate_alpha(network, self._picture, trimaps.completed(trimap), progress)
        return cached["alpha"]

    def _cache_for(self, trimap: np.ndarray, weights: Path | None) -> dict[str, np.ndarray]:
        if self._cache[0] is not trimap or self._cache[1] != weights:
            self._cache = trimap, weights, {}
        return self._cache[2]

    def _affected(self, changed: Rect, old: np.ndarray, new: np.ndarray) -> Rect:
        whole = self.stage.rect
        band = trimaps.unknown_depth(new[(changed.grown(4 * CONTEXT) & whole).slices])
        rect = changed.grown(INFLUENCE + 2 * int(band)) & whole
        near = new[(rect.grown(CONTEXT) & whole).slices]
        one_sided = trimaps.fault(near) and (near == UNKNOWN).any()  # the colours to compare are further away
        return whole if one_sided or trimaps.is_scribbles(old) or trimaps.is_scribbles(new) else rect

    def _draft(self, rect: Rect, trimap: np.ndarray, weights: Path | None) -> np.ndarray:
        if trimaps.fault(trimap):  # too little is marked: show all that is not ruled out
            return (trimap[rect.slices] != BACKGROUND) * np.uint8(255)
        network, picture = load_matting_network(weights), self._picture[rect.slices]
        trimap = trimaps.completed(trimap)[rect.slices]
        unknown = trimap == UNKNOWN
        bounds = Rect.of_mask(unknown)
        if bounds.width * bounds.height <= DRAFT_PIXELS:
            return estimate_alpha(network, picture, trimap)
        size = scaled_size(trimap.shape, (REDUCED_PIXELS / (bounds.width * bounds.height)) ** 0.5)
        alpha = estimate_alpha(network, resize_channels(picture, size), trimaps.resized(trimap, size))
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
        pixels, opacity = self.pixels[outer.slices], alpha[outer.slices]
        if as_alpha:
            shown = cv2.cvtColor(matte.times_own_alpha(pixels, opacity), cv2.COLOR_GRAY2RGBA)
        else:
            shown = matte.cut_out(pixels, opacity)
        labels = trimap[rect.slices]
        overlay = cv2.copyTo(self._tinted[rect.slices], cv2.inRange(labels, BACKGROUND, BACKGROUND))
        cv2.add(overlay, UNKNOWN_TINT, overlay, cv2.inRange(labels, UNKNOWN, UNKNOWN))
        cutout, overlay_tiles = (last.cutout, last.overlay) if last else (Tiles(), Tiles())
        cutout, overlay_tiles = (
            cutout.written(shown[rect.within(outer)], rect.x, rect.y),
            overlay_tiles.written(overlay, rect.x, rect.y),
        )
        return Frame(trimap, alpha, weights, as_alpha, cutout, overlay_tiles, self.picker)
