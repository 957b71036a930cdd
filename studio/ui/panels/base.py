"""The base of an assistant's panel."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QScrollArea, QVBoxLayout, QWidget

from studio.assistants.picture import Picture
from studio.runtime.hub import HubModel
from studio.runtime.progress import Progress
from studio.ui.canvas.preview import Preview
from studio.ui.canvas.widget import Canvas
from studio.ui.controllers.document import DocumentController
from studio.ui.controllers.jobs import JobQueue, Policy
from studio.ui.tools.base import Tool
from studio.ui.widgets import basics
from studio.ui.widgets.status import JobStatus


class Panel(QWidget):
    """Put controls in `body`, which scrolls, and the main buttons in `footer`, which stays in view.

    The canvas shows `preview` while this panel's tab is in front. Progress and failures of `job`,
    and of every other `queue()`, appear above the footer. Import torch only inside jobs.
    """

    tool_dropped = Signal()  # the user went back to one of the window's tools, or to another tab

    def __init__(self, controller: DocumentController, canvas: Canvas) -> None:
        super().__init__()
        self.controller, self.canvas = controller, canvas
        self.in_front = False
        self.preview = Preview(self)
        self.status = JobStatus()
        self.job = self.queue()
        self._downloads: JobQueue | None = None
        self._tool: Tool | None = None
        page = QWidget()
        self.body, self.footer = QVBoxLayout(page), QVBoxLayout()
        self.body.setContentsMargins(12, 6, 12, 6)
        self.body.setSpacing(8)
        self.footer.setContentsMargins(12, 4, 12, 12)
        self.footer.setSpacing(6)
        self.footer.addWidget(self.status)
        scroll = QScrollArea(widgetResizable=True)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroll.setWidget(page)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(scroll, 1)
        layout.addLayout(self.footer)
        controller.opened.connect(self.preview.clear)
        canvas.tool_changed.connect(self._notice_tool)

    def receive(self, picture: Picture) -> None:
        """Another panel, or the Layer menu, sent a picture here."""
        self.controller.place("Add picture", [picture])

    def trigger(self) -> None:
        """The panel's main action, from its key in the Assistants menu or from the first screen."""

    def front_changed(self) -> None:
        """`in_front` changed. A panel that is behind another should start no jobs for strokes."""

    def queue(self, policy: Policy = Policy.NEWEST) -> JobQueue:
        queue = self.controller.jobs.queue(policy)
        self.status.watch(queue)
        return queue

    def use_tool(self, tool: Tool | None) -> None:
        """Takes over the pointer; None hands it back."""
        if tool or self._tool:
            self._tool = tool
            if tool:
                self.preview.set_enabled(True)
            self.canvas.set_panel_tool(tool)

    def need(
        self,
        models: Sequence[HubModel],
        then: Callable[[], object],
        declined: Callable[[], object] = lambda: None,
    ) -> None:
        """Calls `then` once the models are on this machine, asking first if any must be downloaded."""
        queue = self._downloads = self._downloads or self.queue(Policy.QUEUE)

        def look(_: Progress) -> list[HubModel]:
            return [model for model in models if model.folder() is None]

        def offer(missing: list[HubModel]) -> None:
            listed = "\n".join(f"{model.title}: {model.megabytes} MB" for model in missing)
            detail = (
                f"{listed}\n\nIt comes from huggingface.co, once. None of your pictures leave this machine."
            )
            if not missing:
                then()
            elif basics.ask(self, "This needs a model that is not here yet.", detail, "Download"):
                fetched: list[object] = []  # stays empty if the download fails or is stopped
                queue.submit(lambda progress: [model.fetch(progress) for model in missing], fetched.append)
                queue.when_idle(lambda: then() if fetched else declined())
            else:
                declined()

        queue.submit(look, offer)

    def _notice_tool(self) -> None:
        if self._tool and self.canvas.panel_tool is not self._tool:
            self._tool = None
            self.tool_dropped.emit()
