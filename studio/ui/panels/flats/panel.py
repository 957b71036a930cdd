"""The Flats panel: regions under the ink at one press, and dabs that colour them."""

from functools import partial

from studio.assistants.flats import marks
from studio.assistants.flats.session import FlatsSession, all_visible
from studio.assistants.session import Source
from studio.ui.canvas.widget import Canvas
from studio.ui.controllers.assistant import AssistantController
from studio.ui.panels.base import Panel
from studio.ui.panels.flats.tool import REMOVE, DabTool
from studio.ui.tools.toolbox import Toolbox
from studio.ui.widgets.basics import Segments, button, column, label, row

SCOPES = [
    ("layer", "This layer", "", "The ink is on the active layer"),
    ("all", "All visible", "", "The ink is all that shows"),
]
TOOL_ROWS = [
    [
        (marks.DAB, "Dab", "water", "Dab or scribble the current colour, and the whole part takes it"),
        (
            marks.CLEAR,
            "Clear",
            "water-off-outline",
            "Dab a part, such as the background, to leave it transparent",
        ),
    ],
    [
        (marks.SPLIT, "Split", "vector-line", "Draw across a region to divide it. The stroke is not inked"),
        (REMOVE, "Remove", "eraser", "Rub out dabs and splitting strokes"),
    ],
]
WORKING = "Pick a colour and dab each part. Edit the ink, and the flats follow."
OVERRULED = "This dab overrules one in the same region. To keep both, draw between them with Split."
IDLE = "Choose the layer with your ink, or open a scan of it, then press Flat."


class FlatsPanel(Panel):
    def __init__(self, assistant: AssistantController, canvas: Canvas) -> None:
        super().__init__(assistant, canvas)
        toolbox = canvas.findChild(Toolbox)
        assert toolbox
        self.hint, self.scope = label(role="hint"), Segments(SCOPES)
        self.flat_button = button(
            "Flat", self.trigger, "format-color-fill", "Split the ink into regions of colour", primary=True
        )
        forget = partial(assistant.correct, "Remove all dabs", marks.without_marks)
        self.forget_button = button(
            "Remove all dabs", forget, "backspace-outline", "And all splitting strokes"
        )
        self._dab_tool = DabTool(assistant, lambda: toolbox.brush_settings.color)
        self._tool_rows = [Segments(tools) for tools in TOOL_ROWS]
        self.tool_buttons = {name: it for line in self._tool_rows for name, it in line.buttons.items()}
        self._work = column(*self._tool_rows, self.forget_button, spacing=4)
        for widget in (self.hint, self.scope, self._work, self.controls["spread"], self.controls["separate"]):
            self.body.addWidget(widget)
        self.body.addWidget(self.advanced_section())
        self.body.addStretch()
        self.footer.addWidget(self.send_button)
        self.footer.addWidget(row(self.flat_button, self.apply_button, self.close_button))
        for line in self._tool_rows:
            line.chosen.connect(self._take_tool)
        self.scope.chosen.connect(self._take_scope)
        self.tool_dropped.connect(partial(self._show_tool, None))
        self._had_regions = False

    def trigger(self) -> None:
        """Ink that has flats already goes on with those."""
        assistant, session = self.assistant, self.assistant.session
        assert isinstance(session, FlatsSession)
        if not assistant.source and (earlier := session.earlier_result(assistant.documents.document)):
            return assistant.reopen(earlier)
        super().trigger()

    def show_state(self) -> None:
        super().show_state()
        source, draft = self.assistant.source, self.preview.draft
        self.flat_button.setVisible(not source)
        for widget in (self.apply_button, self.close_button):
            widget.setVisible(bool(source))
        self._work.setEnabled(bool(draft))
        self.apply_button.setEnabled(bool(draft) and self.assistant.can_apply)
        layers = self.assistant.request.layers if source else ()
        self.forget_button.setEnabled(bool(source and marks.marks_of(self.assistant.request)))
        self.scope.set_current(source and ("layer" if len(layers) == 1 else "all"))
        where = f" under “{layers[0].name}”" if len(layers) == 1 else ""
        advice = OVERRULED if draft and draft.state.has_overruled else WORKING
        self.hint.setText(f"{len(draft.state.colours):,} regions{where}. {advice}" if draft else IDLE)
        is_new, self._had_regions = draft and not self._had_regions, bool(draft)
        if is_new and self.isVisible():
            self._take_tool(marks.DAB)
        if self.canvas.panel_tool is self._dab_tool:
            self.canvas.update()

    def _take_tool(self, kind: str) -> None:
        self._dab_tool.kind = kind
        self._dab_tool.hint = f"{self.tool_buttons[kind].toolTip()}. The right button or Alt removes dabs."
        self.use_tool(self._dab_tool)
        self._show_tool(kind)

    def _show_tool(self, kind: str | None) -> None:
        for line in self._tool_rows:
            line.set_current(kind)

    def _take_scope(self, scope: str) -> None:
        document = self.assistant.documents.document
        self.assistant.take(Source((document.active.id,)) if scope == "layer" else all_visible(document))
