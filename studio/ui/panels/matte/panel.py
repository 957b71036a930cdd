"""A photo in, its subject out, with corrections on the canvas in between."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from PySide6.QtWidgets import QWidget

from studio.assistants.matte.session import MatteSession
from studio.assistants.matte.trimap import UNKNOWN
from studio.assistants.session import Correction, Request
from studio.runtime.progress import Progress
from studio.ui.canvas.tool import Tool
from studio.ui.controllers import file_dialogs
from studio.ui.panels.matte.tools import Corrections
from studio.ui.panels.photo import PhotoPanel
from studio.ui.widgets.basics import button, column, icon_button, label, row

UNMARKED = "Scribble with Keep on the subject and with Drop on the background."
NO_MODELS = "Finding and clicking things need a download that is not here. The brushes work without it."


class MattePanel(PhotoPanel):
    @property
    def session(self) -> MatteSession:
        assert isinstance(self.assistant.session, MatteSession)
        return self.assistant.session

    def make_body(self) -> Sequence[QWidget]:
        self.find_button = button(
            "Find subject", self.find_subject, "auto-fix", "Start again from the subject"
        )
        self.load_button = icon_button("file-import-outline", "Load a trimap file", self._load_trimap)
        clear = partial(self._paint, "Clear trimap", lambda trimap: np.full_like(trimap, UNKNOWN))
        starts = row(
            self.find_button, self.load_button, icon_button("backspace-outline", "Clear the trimap", clear)
        )
        self.corrections, self.hint = Corrections(), label(role="hint")
        self._editing = column(starts, self.corrections, self.controls["view"], self.controls["overlay"])
        self.assistant.taken.connect(self._begin)
        self.corrections.tool_chosen.connect(self._take_tool)
        self.corrections.painted.connect(self._paint)
        self.corrections.pointed.connect(self._point)
        self.tool_dropped.connect(self.corrections.release)
        return self._editing, self.hint

    def show_state(self) -> None:
        super().show_state()
        has_photo = self.assistant.source is not None
        unmarked = has_photo and not (self.apply_button.isEnabled() or self.assistant.documents.edits.busy)
        self._editing.setEnabled(has_photo)
        self.hint.setText(" ".join([NO_MODELS] * self.downloads.declined + [UNMARKED] * unmarked))

    def trigger(self) -> None:
        (self.find_subject if self.assistant.source else self.choose_file)()

    def find_subject(self, merge: str | None = None) -> None:
        self._find("Find subject", self.session.find_subject, merge)

    def _begin(self, merge: str) -> None:
        self.assistant.set(overlay=False)
        self.find_subject(merge)

    def _find(
        self, step: str, find: Callable[[Request, Progress], Correction], merge: str | None = None
    ) -> None:
        def do_without() -> None:
            if self.assistant.source:
                self.corrections.take_brush("keep")
            self.show_state()

        self.preview.set_enabled(True)
        correct = partial(self.assistant.queue_correction, step, find, merge)
        self.downloads.need(self.assistant.entry.models, correct, do_without)

    def _point(self, place: tuple[float, ...], add: bool) -> None:
        self._find("Add thing" if add else "Remove thing", partial(self.session.find_thing, place, add))

    def _paint(self, step: str, change: Callable[[np.ndarray], np.ndarray]) -> None:
        self.assistant.correct(step, self.session.editing(change))

    def _take_tool(self, tool: Tool) -> None:
        self.use_tool(tool)
        self.assistant.set(overlay=True)

    def _load_trimap(self) -> None:
        if path := file_dialogs.choose_picture(self, self.assistant.documents.settings):
            self.assistant.queue_correction("Load trimap", partial(self.session.load_trimap, path))
