"""The base of an assistant's panel."""

from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QScrollArea, QToolButton, QVBoxLayout, QWidget

from studio.assistants.parameters import Choice, Model
from studio.assistants.results import applied_at
from studio.ui.canvas.tool import Tool
from studio.ui.canvas.widget import Canvas
from studio.ui.controllers.assistant import AssistantController
from studio.ui.controllers.downloads import Downloads
from studio.ui.controllers.sending import send
from studio.ui.panels.controls import make_control
from studio.ui.panels.job_status import JobStatus
from studio.ui.widgets.basics import button, column, label, row
from studio.ui.widgets.send_menu import send_button


class Panel(QWidget):
    """Put controls in `body`, which scrolls, and the main buttons in `footer`, which stays in view.

    `controls` has a widget for each parameter that has a ready-made one. Progress and failures appear above
    the footer. Override `show_state` to show anything else that the controller holds.
    """

    tool_dropped = Signal()  # the pointer went back to one of the window's tools

    def __init__(self, assistant: AssistantController, canvas: Canvas) -> None:
        super().__init__()
        self.assistant, self.canvas, self.preview = assistant, canvas, assistant.preview
        self.downloads = Downloads(self, assistant.documents.jobs)
        self.status = JobStatus()
        made = ((name, make_control(assistant, name)) for name in assistant.entry.parameters)
        self.controls: dict[str, Any] = {name: control for name, control in made if control}
        self.apply_button = button("Apply", assistant.apply, "check", "Add it to the drawing", primary=True)
        self.close_button = button("Close", assistant.close, tip="Stop without adding anything")
        self.send_button = send_button(partial(send, assistant), skip=assistant.entry.name)
        self.reopen_button = button(
            "Reopen this result", self._reopen, "pencil-outline", "Change the active layer's settings"
        )
        self._tool: Tool | None = None

        page = QWidget()
        self.body, self.footer = QVBoxLayout(page), QVBoxLayout()
        self.body.setContentsMargins(12, 6, 12, 6)
        self.body.setSpacing(8)
        self.footer.setContentsMargins(12, 4, 12, 12)
        self.footer.setSpacing(6)
        self.footer.addWidget(self.status)
        self.footer.addWidget(self.reopen_button)
        scroll = QScrollArea(widgetResizable=True)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroll.setWidget(page)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(scroll, 1)
        layout.addLayout(self.footer)

        self.status.watch(assistant.drafter.drafts)
        self.status.watch(self.downloads.queue)
        self.status.watch(assistant.documents.edits, failures=False)
        assistant.drafter.settling.failed.connect(self.status.show_error)
        assistant.failed.connect(self._show_failure)
        assistant.changed.connect(lambda: self.show_state() if assistant.active else None)
        canvas.tool_changed.connect(self._notice_tool)

    def trigger(self) -> None:
        """The panel's main action, from its key in the Assistants menu."""
        assistant = self.assistant
        if source := assistant.session.source_in(assistant.documents.document):
            assistant.take(source)

    def show_state(self) -> None:
        assistant, document = self.assistant, self.assistant.documents.document
        applied = applied_at(document, document.active.id)
        is_idle = assistant.source is assistant.session.default_source
        self.reopen_button.setVisible(bool(is_idle and applied and applied.assistant == assistant.entry.name))
        self.apply_button.setEnabled(assistant.can_apply)
        if not (assistant.source and self.preview.enabled):
            self.use_tool(None)

    def labelled(self, name: str) -> QWidget:
        """A parameter's control, with its title if it doesn't show that itself."""
        parameter, control = self.assistant.entry.parameters[name], self.controls[name]
        if isinstance(parameter, Model):
            return row(label(parameter.title, wrap=False), control)
        if isinstance(parameter, Choice) and parameter.title:
            return column(label(parameter.title), control, spacing=4)
        return control

    def advanced_section(self) -> QWidget:
        """The controls of the advanced parameters, folded away."""
        parameters = self.assistant.entry.parameters
        content = column(*(self.labelled(name) for name in self.controls if parameters[name].advanced))
        toggle = QToolButton(arrowType=Qt.ArrowType.RightArrow)
        toggle.setText("Advanced")
        toggle.setCheckable(True)
        toggle.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        toggle.toggled.connect(content.setVisible)
        toggle.toggled.connect(
            lambda on: toggle.setArrowType(Qt.ArrowType.DownArrow if on else Qt.ArrowType.RightArrow)
        )
        content.hide()
        return column(toggle, content)

    def compare_box(self) -> QCheckBox:
        box = QCheckBox("Before and after")
        box.toggled.connect(lambda on: self.preview.set_divider(0.5 if on else None))
        return box

    def use_tool(self, tool: Tool | None) -> None:
        """Takes over the pointer; None hands it back."""
        if tool:
            self._tool = tool
            self.preview.set_enabled(True)
        if self._tool:
            self.canvas.set_panel_tool(tool)

    def _notice_tool(self) -> None:
        if self._tool and self.canvas.panel_tool is not self._tool:
            self._tool = None
            self.tool_dropped.emit()

    def _reopen(self) -> None:
        document = self.assistant.documents.document
        if applied := applied_at(document, document.active.id):
            self.assistant.reopen(applied)

    def _show_failure(self, message: str) -> None:
        (self.status.show_error if self.isVisible() else self.assistant.documents.warn)(message)
