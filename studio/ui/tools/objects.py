"""Pointing at objects in a picture: the tool that previews a click, Select an Object and Select Subject."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPolygonF

from studio.assistants.matte.models import DINO, SAM
from studio.document import Document, Selection, flatten
from studio.errors import InkdeskError
from studio.runtime.progress import Progress
from studio.ui.canvas.outline import draw_dashed
from studio.ui.canvas.tool import Pointer
from studio.ui.canvas.widget import Canvas
from studio.ui.controllers.downloads import Downloads
from studio.ui.controllers.jobs import JobQueue
from studio.ui.tools.mark_and_box import BoxTool
from studio.ui.tools.select import combined

if TYPE_CHECKING:
    from studio.assistants.matte.picker import ObjectPicker, Place

HIGHLIGHT = QColor(60, 150, 255, 70)
OutlineJob = Callable[[Progress], list[np.ndarray]]  # gives rings, N x 2 in the picture's pixels


class ObjectTool(BoxTool):
    """A click or a box calls `picked(place, pointer)`. Hovering highlights what a click would take.

    `outline(pointer)` gives the job that finds that, or None for no highlight.
    """

    def __init__(
        self,
        queue: JobQueue,
        outline: Callable[[Pointer], OutlineJob | None],
        picked: Callable[[Place, Pointer], object],
        uses_secondary: bool = False,
    ) -> None:
        super().__init__(
            lambda box, pointer: picked((box.x, box.y, box.right, box.bottom), pointer),
            lambda pointer: picked((pointer.x, pointer.y), pointer) if self._is_inside(pointer) else None,
            uses_secondary,
        )
        self.highlight = QPainterPath()
        self._queue, self._outline = queue, outline

    def hover(self, pointer: Pointer) -> None:
        if self._is_inside(pointer) and (job := self._outline(pointer)):
            self._queue.submit(job, self._show, failed=lambda _: self._show([]))  # a click says why
        else:
            self.unhover()

    def unhover(self) -> None:
        self._queue.cancel()
        self._show([])

    def press(self, pointer: Pointer) -> None:
        self.unhover()
        super().press(pointer)

    def paint(self, painter: QPainter) -> None:
        painter.fillPath(self.highlight, HIGHLIGHT)
        draw_dashed(painter, self.highlight)
        super().paint(painter)

    def _is_inside(self, pointer: Pointer) -> bool:
        return 0 <= pointer.x < self.canvas.shown.width and 0 <= pointer.y < self.canvas.shown.height

    def _show(self, rings: list[np.ndarray]) -> None:
        self.highlight = QPainterPath()
        for ring in rings:
            self.highlight.addPolygon(QPolygonF([QPointF(x, y) for x, y in ring.tolist()]))
            self.highlight.closeSubpath()
        self.canvas.update()


class SelectObjectTool(ObjectTool):
    """Selects in the drawing as it looks, with soft edges at hair."""

    hint = (
        "Click an object, or drag a box around it. Shift adds to the selection, and Alt takes away from it."
    )

    def __init__(self, canvas: Canvas) -> None:
        self.canvas, self._controller = canvas, canvas.controller
        super().__init__(self._controller.jobs.queue(), self._outline_job, self._select_object)
        self._downloads = Downloads(canvas, self._controller.jobs)
        self._downloads.queue.failed.connect(self._controller.warn)
        self._seen: tuple[object, Callable[[], ObjectPicker]] | None = None

    def select_subject(self) -> None:
        def trimap(picker: ObjectPicker) -> np.ndarray:
            if (found := picker.subject_trimap()) is None:
                raise InkdeskError("There is no clear subject. Select an Object takes a click or a box.")
            return found

        if self.canvas.staged:  # the selection is the drawing's, not that of an assistant's photo
            self.canvas.preview.set_enabled(False)
        self._downloads.need([DINO], lambda: self._select("Select subject", trimap, None))

    def leave(self) -> None:
        self.unhover()
        self._seen = None

    def _picker(self) -> Callable[[], ObjectPicker]:
        """To call in a job. It gives the same picker until the drawing looks different."""
        document = self._controller.document

        def make() -> ObjectPicker:
            from studio.assistants.matte.picker import ObjectPicker

            return ObjectPicker(np.ascontiguousarray(flatten(document, on_white=True)[..., :3]))

        if not self._seen or self._seen[0] != (document.layers, document.rect):
            self._seen = (document.layers, document.rect), cache(make)
        return self._seen[1]

    def _outline_job(self, pointer: Pointer) -> OutlineJob:
        picker = self._picker()
        return lambda _: picker().outline((pointer.x, pointer.y)) if SAM.folder() else []

    def _select_object(self, place: Place, pointer: Pointer) -> None:
        self._downloads.need(
            [SAM, DINO], lambda: self._select("Select object", lambda it: it.object_trimap(place), pointer)
        )

    def _select(
        self, label: str, trimap: Callable[[ObjectPicker], np.ndarray], pointer: Pointer | None
    ) -> None:
        picker, found = self._picker(), list[Selection | None]()

        def work(document: Document, progress: Progress) -> Document:
            from studio.assistants.matte.alpha import estimate_alpha
            from studio.assistants.matte.network import load_matting_network

            if not found:  # the edit runs again if the drawing changes meanwhile
                alpha = estimate_alpha(load_matting_network(), picker().picture, trimap(picker()), progress)
                found.append(Selection.of_mask(alpha))
            return replace(document, selection=combined(document.selection, found[0], pointer))

        self._controller.queue_edit(label, work)
