"""The status bar: a hint for the tool, the window's own jobs, the view and the processor."""

from PySide6.QtWidgets import QSizePolicy, QStatusBar, QToolButton

from studio.ui.canvas.widget import Canvas
from studio.ui.panels.job_status import JobStatus
from studio.ui.widgets.basics import label


class StatusBar(QStatusBar):
    def __init__(self, canvas: Canvas) -> None:
        super().__init__()
        self._canvas = canvas
        self.setSizeGripEnabled(False)
        self.hint, self.page, self.device = label(wrap=False), label(wrap=False), label(wrap=False)
        self.hint.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.device.setToolTip("What the assistants run on")
        self.jobs = JobStatus(inline=True)
        self.angle, self.zoom = QToolButton(), QToolButton()
        self.angle.setToolTip("Turn the view upright")
        self.angle.clicked.connect(lambda: canvas.view.set_angle(0))
        self.zoom.setToolTip("Switch between actual pixels and the whole drawing")
        self.zoom.clicked.connect(
            lambda: canvas.view.fit() if canvas.view.zoom == 1 else canvas.view.set_zoom(1)
        )
        self.addWidget(self.hint, 1)
        for widget in (self.jobs, self.angle, self.zoom, self.page, self.device):
            self.addPermanentWidget(widget)
        for signal in (
            canvas.view.changed,
            canvas.tool_changed,
            canvas.preview_changed,
            canvas.controller.changed,
        ):
            signal.connect(self._show)
        self._show()

    def _show(self) -> None:
        canvas, view = self._canvas, self._canvas.view
        self.hint.setText(canvas.tool.hint if canvas.tool else "Drag to move the view, scroll to zoom.")
        self.angle.setText(f"{view.angle:.0f}°")
        self.angle.setVisible(view.angle != 0)
        self.zoom.setText(f"{view.zoom:.0%}{', mirrored' if view.mirrored else ''}")
        self.page.setText(f"{canvas.shown.width} × {canvas.shown.height} px")
