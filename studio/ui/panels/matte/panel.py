"""A photo in, its subject out, with corrections on the canvas in between."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from PySide6.QtWidgets import QWidget

from studio.assistants.matte.models import DINO, SAM
from studio.assistants.matte.session import NO_SUBJECT, MatteSession
from studio.assistants.matte.trimap import UNKNOWN
from studio.assistants.session import Correction, Request
from studio.runtime.hub import HubModel
from studio.runtime.progress import Progress
from studio.ui.canvas.tool import Pointer, Tool
from studio.ui.controllers import file_dialogs
from studio.ui.controllers.jobs import Policy
from studio.ui.panels.matte.tools import Corrections
from studio.ui.panels.photo import PhotoPanel
from studio.ui.tools.objects import OutlineJob
from studio.ui.widgets.basics import button, column, icon_button, label, row

UNMARKED = "Click or box the subject with Add object, or scribble on it with Keep and around it with Drop."
NO_MODELS = "Finding and clicking objects need a download that is not here. The brushes work without it."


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
        jobs = self.assistant.documents.jobs
        self._preloading = jobs.queue(Policy.BACKGROUND)
        self.corrections, self.hint = Corrections(jobs.queue(), self._outline_job), label(role="hint")
        self._editing = column(starts, self.corrections, self.controls["view"], self.controls["overlay"])
        self.assistant.taken.connect(self._begin)
        self.assistant.drafter.settling.busy_changed.connect(self._preload)
        self.corrections.tool_chosen.connect(self._take_tool)
        self.corrections.painted.connect(self._paint)
        self.corrections.pointed.connect(self._point)
        self.tool_dropped.connect(self._drop_tool)
        self.assistant.failed.connect(self._offer_click)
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
        self._find("Find subject", self.session.find_subject, [DINO], merge)

    def _begin(self, merge: str) -> None:
        self.assistant.set(overlay=False)
        self.find_subject(merge)

    def _find(
        self,
        step: str,
        find: Callable[[Request, Progress], Correction],
        models: list[HubModel],
        merge: str | None = None,
    ) -> None:
        def do_without() -> None:
            if self.assistant.source:
                self.corrections.take_brush("keep")
            self.show_state()

        self.preview.set_enabled(True)
        correct = partial(self.assistant.queue_correction, step, find, merge)
        self.downloads.need(models, correct, do_without)

    def _point(self, place: tuple[float, ...], add: bool) -> None:
        pick = partial(self.session.pick_object, place, add)
        self._find("Add object" if add else "Remove object", pick, [SAM, DINO])

    def _outline_job(self, pointer: Pointer, add: bool) -> OutlineJob | None:
        draft = self.preview.draft
        return partial(self.session.outline_object, (pointer.x, pointer.y), add, draft) if draft else None

    def _preload(self, is_settling: bool) -> None:
        if not is_settling and (draft := self.assistant.drafter.current):
            self._preloading.submit(partial(self.session.prepare_clicks, draft))

    def _paint(self, step: str, change: Callable[[np.ndarray], np.ndarray]) -> None:
        self.assistant.correct(step, self.session.editing(change))

    def _take_tool(self, tool: Tool) -> None:
        self.use_tool(tool)
        self.assistant.set(ghost=self.corrections.restores)

    def _drop_tool(self) -> None:
        self.corrections.release()
        self.assistant.parameters["ghost"] = False  # `set` would bring the photo back into view
        self.assistant.refresh()

    def _offer_click(self, failure: str) -> None:
        if failure == NO_SUBJECT and self.assistant.source:
            self.corrections.take_picker("add")  # this makes a draft, which clears the status line
            self.assistant.drafter.drafts.when_idle(partial(self.status.show_error, failure))

    def _load_trimap(self) -> None:
        if path := file_dialogs.choose_picture(self, self.assistant.documents.settings):
            self.assistant.queue_correction("Load trimap", partial(self.session.load_trimap, path))
