"""The Lines panel: a live preview of the rough as ink."""

from functools import partial

import numpy as np
from PySide6.QtGui import QColor

from studio.assistants.lines.session import cleared_marks, marked, save_picture
from studio.assistants.session import Source
from studio.ui.canvas.tool import Pointer
from studio.ui.canvas.widget import Canvas
from studio.ui.controllers import file_dialogs
from studio.ui.controllers.assistant import AssistantController
from studio.ui.controllers.sending import picture_job
from studio.ui.panels.base import Panel
from studio.ui.tools.base import MarkTool
from studio.ui.widgets.basics import Segments, button, icon_button, label, row

EXPORTS = {".svg": "SVG", ".png": "PNG"}
SCOPES = [
    ("layer", "This layer", "", "Clean the active layer"),
    ("all", "All visible", "", "Clean all that shows"),
]
BRUSHES = [
    ("keep", "Keep", "plus-circle-outline", "Brush over faint lines that should be inked"),
    ("drop", "Drop", "minus-circle-outline", "Brush over ink that should go"),
]
TRAILS = {"keep": QColor(40, 180, 90, 90), "drop": QColor(230, 60, 60, 90)}
IDLE = "Sketch, or drop a scan or a photo of a drawing, then press Clean."


class LinesPanel(Panel):
    def __init__(self, assistant: AssistantController, canvas: Canvas) -> None:
        super().__init__(assistant, canvas)
        self.hint, self.scope, self.brushes = label(role="hint"), Segments(SCOPES), Segments(BRUSHES)
        self.compare = self.compare_box()
        self.clean_button = button(
            "Clean", self.trigger, "auto-fix", "Preview the rough as ink", primary=True
        )
        self.export_button = button(
            "Export…", self.export, "export", "Save the preview, or else the active layer, as SVG or PNG"
        )
        self._tools = {kind: MarkTool(partial(self._mark, kind), colour) for kind, colour in TRAILS.items()}
        clear = partial(assistant.correct, "Remove marks", cleared_marks)
        self._corrections = row(self.brushes, icon_button("backspace-outline", "Remove all marks", clear))
        controls = self.controls
        for widget in (
            self.hint,
            self.scope,
            controls["strength"],
            row(controls["width"], controls["colour"]),
            controls["even"],
            self._corrections,
            self.compare,
            self.advanced_section(),
        ):
            self.body.addWidget(widget)
        self.body.addStretch()
        self.footer.addWidget(row(self.export_button, self.send_button))
        self.footer.addWidget(row(self.clean_button, self.apply_button, self.close_button))
        self.scope.chosen.connect(self._take_scope)
        self.brushes.chosen.connect(lambda kind: self.use_tool(self._tools[kind]))
        self.tool_dropped.connect(lambda: self.brushes.set_current(None))

    def show_state(self) -> None:
        super().show_state()
        source = self.assistant.source
        self.clean_button.setVisible(not source)
        for widget in (self.apply_button, self.close_button):
            widget.setVisible(bool(source))
        for control in (self._corrections, self.compare):
            control.setEnabled(bool(source))
        self.scope.set_current(source and ("layer" if len(source.layer_ids) == 1 else "all"))
        layers = self.assistant.request.layers if source and len(source.layer_ids) == 1 else ()
        where = f" on “{layers[0].name}”" if layers else ""
        self.hint.setText(f"Keep drawing{where}: the ink follows. A selection limits it." if source else IDLE)

    def export(self) -> None:
        """The preview or, with none, the active layer as it is: ink that was applied and touched up."""
        assistant, documents = self.assistant, self.assistant.documents
        name, make = f"{documents.document.active.name} lines", picture_job(assistant)
        if path := file_dialogs.choose_target(self, documents.settings, "Export lines", name, EXPORTS):
            parameters = assistant.request.parameters
            documents.export(path, lambda progress: save_picture(make(progress), path, parameters, progress))

    def _take_scope(self, scope: str) -> None:
        active = self.assistant.documents.document.active
        self.assistant.take(Source((active.id,) if scope == "layer" else ()))

    def _mark(self, kind: str, points: np.ndarray, pointer: Pointer) -> None:
        meant = "keep" if (kind == "keep") != (pointer.secondary or pointer.eraser) else "drop"
        self.assistant.correct(meant.capitalize(), partial(marked, points, self._tools[kind].diameter, meant))
