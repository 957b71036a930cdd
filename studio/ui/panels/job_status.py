"""Progress, a cancel button and the last failure of some queues."""

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtWidgets import QBoxLayout, QProgressBar, QSizePolicy, QWidget

from studio.ui.controllers.jobs import JobQueue
from studio.ui.widgets.basics import icon_button, label, row

_SHOW_DELAY_MS = 250  # a job quicker than this would only make the bar flicker


class JobStatus(QWidget):
    def __init__(self, inline: bool = False) -> None:
        """`inline` is for the status bar: one line, and no failures, which go to the canvas."""
        super().__init__()
        self._inline = inline
        self._queues: list[JobQueue] = []
        self._unstoppable: list[JobQueue] = []
        self._last_reporter: JobQueue | None = None
        self.message = label(role="hint", wrap=False)
        self.error = label(role="error")
        self.error.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.cancel_button = icon_button("close", "Stop", self._cancel)
        self._bar = QProgressBar(textVisible=False)
        self._line = row(self.message, self.cancel_button)
        if inline:
            self._bar.setFixedWidth(100)
            self.cancel_button.setIconSize(QSize(13, 13))
        else:
            self.message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        layout = QBoxLayout(
            QBoxLayout.Direction.RightToLeft if inline else QBoxLayout.Direction.TopToBottom, self
        )
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        for widget in (self.error, self._line, self._bar):
            layout.addWidget(widget)
            widget.hide()
        self._timer = QTimer(self, singleShot=True, interval=_SHOW_DELAY_MS)
        self._timer.timeout.connect(self._show_busy)

    def watch(self, queue: JobQueue, stoppable: bool = True, failures: bool = True) -> None:
        self._queues.append(queue)
        if not stoppable:
            self._unstoppable.append(queue)
        queue.busy_changed.connect(self._on_busy)
        queue.progressed.connect(lambda fraction, message: self._on_progress(queue, fraction, message))
        if failures and not self._inline:
            queue.failed.connect(self.show_error)

    def show_error(self, message: str) -> None:
        """An empty message takes the last one away."""
        self.error.setText(message)
        self.error.setVisible(bool(message))

    def _on_busy(self, busy: bool) -> None:
        if busy:
            self.show_error("")
            self._timer.start()
        elif not any(queue.busy for queue in self._queues):
            self.message.clear()
            self._show_busy()

    def _show_busy(self) -> None:
        busy = any(queue.busy for queue in self._queues)
        self._line.setVisible(busy)
        self._bar.setVisible(busy)

    def _on_progress(self, queue: JobQueue, fraction: float, message: str) -> None:
        self._last_reporter = queue
        self.cancel_button.setVisible(queue not in self._unstoppable)
        self._bar.setRange(0, 1000 if fraction else 0)
        self._bar.setValue(round(fraction * 1000))
        if message:
            self.message.setText(message)

    def _cancel(self) -> None:
        shown = [self._last_reporter] if self._last_reporter and self._last_reporter.busy else self._queues
        for queue in shown:
            if queue not in self._unstoppable:
                queue.cancel()
