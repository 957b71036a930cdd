"""The Lines panel: a live preview of the rough as ink, and the tools that correct it."""

from functools import partial

from studio.assistants.lines.session import LinesSession, corrected, erased, uncorrected, with_own_strength
from studio.assistants.session import Source
from studio.document import InkLayer
from studio.ui.canvas.widget import Canvas
from studio.ui.controllers import file_dialogs
from studio.ui.controllers.assistant import AssistantController
from studio.ui.panels.base import Panel
from studio.ui.tools.toolbox import Toolbox
from studio.ui.widgets.basics import Segments, button, column, icon_button, label, row
from studio.ui.widgets.slider import Slider

EXPORTS = {".svg": "SVG", ".png": "PNG"}
SCOPES = [
    ("layer", "This layer", "", "Clean the active layer"),
    ("all", "All visible", "", "Clean all that shows"),
]
TOOL_ROWS = ["erase", "add", "join", "redraw", "pull"], ["thicken", "thin", "smooth", "fill", "select"]
IDLE = "Sketch, or drop a scan or a photo of a drawing, then press Clean."
APPLIED = "This ink is still lines. Correct it with the tools below."


class LinesPanel(Panel):
    def __init__(self, assistant: AssistantController, canvas: Canvas) -> None:
        super().__init__(assistant, canvas)
        self.hint, self.scope, self.compare = label(role="hint"), Segments(SCOPES), self.compare_box()
        self.clean_button = button(
            "Clean", self.trigger, "auto-fix", "Preview the rough as ink", primary=True
        )
        self.export_button = button(
            "Export…", self.export, "export", "Save the preview, or else the active layer, as SVG or PNG"
        )
        self.own_strength = Slider(
            "Strength in the selection", 0, 100, 50, "%", "The area keeps it after you deselect"
        )
        self.own_strength.settled.connect(
            lambda percent: assistant.correct(
                "Strength in the selection", partial(with_own_strength, percent / 100)
            )
        )
        forget = partial(assistant.correct, "Remove corrections", uncorrected)
        self.forget_button = icon_button(
            "backspace-outline", "Remove all corrections of the live ink", forget
        )
        toolbox = canvas.findChild(Toolbox)
        assert toolbox
        self._line_tool = toolbox.line_tool
        self._tool_rows = [self._line_tool.modes.buttons(names, icons=True) for names in TOOL_ROWS]
        self.tool_buttons = {name: it for line in self._tool_rows for name, it in line.buttons.items()}
        self._tools = column(*self._tool_rows, spacing=0)
        controls = self.controls
        self._settings = column(
            self.scope,
            controls["strength"],
            self.own_strength,
            row(controls["width"], controls["colour"]),
            controls["rough_opacity"],
        )
        self._view = row(controls["even"], None, self.compare, None, self.forget_button)
        for widget in (self.hint, self._settings, self._tools, self._view, self.advanced_section()):
            self.body.addWidget(widget)
        self.body.addStretch()
        self.footer.addWidget(row(self.export_button, self.send_button))
        self.footer.addWidget(row(self.clean_button, self.apply_button, self.close_button))
        self.scope.chosen.connect(self._take_scope)
        canvas.tool_changed.connect(self._show_tool)
        self.preview.erased = erased
        self.preview.correct_ink = lambda name, old, new: assistant.correct(
            name, partial(corrected, old, new)
        )

    def show_state(self) -> None:
        super().show_state()
        source, document = self.assistant.source, self.assistant.documents.document
        is_applied = not source and isinstance(document.active, InkLayer)
        self.clean_button.setVisible(not source)
        for widget in (self.apply_button, self.close_button):
            widget.setVisible(bool(source))
        for control in (self.compare, self.forget_button, self.controls["rough_opacity"]):
            control.setEnabled(bool(source))
        for part in (self._settings, self._view):  # they would do nothing to it
            part.setVisible(not is_applied)
        self._tools.setEnabled(bool(source) or is_applied)
        self.own_strength.setVisible(bool(source and document.selection))
        self.scope.set_current(source and ("layer" if len(source.layer_ids) == 1 else "all"))
        layers = self.assistant.request.layers if source and len(source.layer_ids) == 1 else ()
        where = f" on “{layers[0].name}”" if layers else ""
        live = f"Keep drawing{where}: the ink follows. A selection limits it."
        self.hint.setText(live if source else APPLIED if is_applied else IDLE)
        self._show_tool()

    def export(self) -> None:
        """The preview or, with none, the active layer as it is: ink that was applied and touched up."""
        assistant, documents, session = self.assistant, self.assistant.documents, self.assistant.session
        assert isinstance(session, LinesSession)
        name = f"{documents.document.active.name} lines"
        if path := file_dialogs.choose_target(self, documents.settings, "Export lines", name, EXPORTS):
            live = bool(assistant.source)
            documents.export(path, partial(session.export, assistant.request, self.preview.draft, live, path))

    def _show_tool(self) -> None:
        for buttons in self._tool_rows:
            buttons.set_current(self._line_tool.modes.name if self.canvas.tool is self._line_tool else None)

    def _take_scope(self, scope: str) -> None:
        active = self.assistant.documents.document.active
        self.assistant.take(Source((active.id,) if scope == "layer" else ()))
