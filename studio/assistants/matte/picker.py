"""The subject of one picture, and the objects that the user points at in it."""

import threading

import cv2
import numpy as np

from studio.assistants.matte.sam import INPUT_SIDE, Segmenter, box_of
from studio.assistants.matte.subject import Subject, find_subject, subject_trimap, trimap_around
from studio.assistants.matte.trimap import BACKGROUND
from studio.document import Rect
from studio.imaging.masks import disc
from studio.runtime.device import pick_device

Place = tuple[float, ...]  # in pixels: x, y of a click, or left, top, right, bottom of a box

SAM_MARGIN = 0.01  # of the long side: how far SAM's outline may be from the true edge
HAIR_REACH = 9  # pixels of SAM's mask: the width of the band around its outline in which hair is looked for
CLOSE_UP = 0.3  # of the long side: a smaller object is outlined again, in a crop around it


class ObjectPicker:
    """For an H x W x 3 uint8 picture. Each model sees it once, when first needed; any thread may ask."""

    def __init__(self, picture: np.ndarray) -> None:
        self.picture = picture
        self._subject: Subject | None = None
        self._segmenter: Segmenter | None = None
        self._subject_lock, self._segmenter_lock = threading.Lock(), threading.Lock()

    def subject(self) -> Subject:
        with self._subject_lock:
            self._subject = self._subject or find_subject(self.picture)
            return self._subject

    def segmenter(self) -> Segmenter:
        with self._segmenter_lock:
            self._segmenter = self._segmenter or Segmenter(self.picture, pick_device())
            return self._segmenter

    def subject_trimap(self) -> np.ndarray | None:
        """None if there is no clear subject."""
        return subject_trimap(self.subject(), self.picture.shape)

    def outline(self, place: Place, changeable: np.ndarray | None = None) -> list[np.ndarray]:
        """Rings (N x 2, in pixels) around the object at `place`; `changeable` as in `Segmenter.object_at`."""
        inside = cv2.resize(self._mask(place, changeable), (INPUT_SIDE, INPUT_SIDE)) > 0
        rings = cv2.findContours(inside.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_TC89_L1)[0]
        return [(ring[:, 0] + 0.5) / INPUT_SIDE * self.picture.shape[1::-1] for ring in rings]

    def object_trimap(self, place: Place, changeable: np.ndarray | None = None) -> np.ndarray:
        """The H x W trimap of that object."""
        mask, (height, width) = self._mask(place, changeable), self.picture.shape[:2]
        box = Rect.around_points(box_of(mask).reshape(2, 2) * (width, height))
        if box and max(height, width) > INPUT_SIDE and max(box[2:]) < CLOSE_UP * max(height, width):
            crop = box.grown(max(box[2:]) // 2) & Rect(0, 0, width, height)
            corners = np.array([box[:2], (box.right, box.bottom)]) - crop[:2]
            mask = Segmenter(self.picture[crop.slices], pick_device()).object_in((corners / crop[2:]).ravel())
            trimap = np.full((height, width), BACKGROUND, np.uint8)
            trimap[crop.slices] = trimap_around(mask, np.zeros_like(mask), crop[:1:-1], 2 * SAM_MARGIN)
            return trimap
        # SAM smooths hair away. Where its outline is also the subject's, the subject network knows the hair.
        unsure = self.subject().unsure
        near = cv2.morphologyEx((mask > 0).view(np.uint8), cv2.MORPH_GRADIENT, disc(HAIR_REACH))
        return trimap_around(mask, unsure * cv2.resize(near, unsure.shape), (height, width), SAM_MARGIN)

    def _mask(self, place: Place, changeable: np.ndarray | None) -> np.ndarray:
        prompt = np.array(place) / np.resize(self.picture.shape[1::-1], len(place))
        segmenter = self.segmenter()
        return segmenter.object_at(prompt, changeable) if len(place) == 2 else segmenter.object_in(prompt)
