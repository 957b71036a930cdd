"""The canvas's painting: the drawing, an assistant's preview, the selection and the brush outline."""

from dataclasses import replace

from PySide6.QtCore import QEvent, QLineF, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF, QResizeEvent
from PySide6.QtWidgets import QWidget

from studio.document import Document, Layer, Rect
from studio.ui.canvas.outline import SelectionOutline
from studio.ui.canvas.projection import Projection
from studio.ui.canvas.viewport import Viewport
from studio.ui.controllers.document import Change, DocumentController
from studio.ui.controllers.preview import Preview
from studio.ui.widgets.theme import COLORS, checker, icon

_CRISP_ZOOM = 3  # from here on, pixels are shown as squares
_MIN_BRUSH_OUTLINE = 5  # widget pixels; a smaller brush outline would only blur the cursor


class CanvasDisplay(QWidget):
    """The part of `Canvas` that tools act on. It knows no tool."""

    pressed = Signal()
    picked = Signal(QColor)
    preview_changed = Signal()
    painted = Signal()

    def __init__(self, controller: DocumentController, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.controller = controller
        self.view = Viewport(self)
        self.preview = self._no_preview = Preview(self)
        self.dragging = False  # a tool has the pointer
        self._before, self._after = Projection(self), Projection(self)
        self._draft: Document | None = None
        self._wet: Layer | None = None
        self._outline = SelectionOutline()
        self._checker = checker()
        self._brush_outline = QRectF()
        self._overlays: tuple[object, ...] = ()
        self.setAccessibleName("Canvas")
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(240, 200)
        for projection in (self._before, self._after):
            projection.updated.connect(self.update_rect)
        self.view.changed.connect(self.update)
        controller.changed.connect(self._on_change)
        controller.opened.connect(self.view.reset)
        self._show()

    @property
    def staged(self) -> bool:
        """Whether an assistant's picture is on show in place of the drawing."""
        return self.preview.enabled and self.preview.stage is not None

    @property
    def shown(self) -> Document:
        assert self._after.document
        return self._after.document

    @property
    def settled(self) -> bool:
        return self._before.settled and self._after.settled

    @property
    def divider_x(self) -> float | None:
        if self._before.document and self.preview.divider is not None:
            return round(self.preview.divider * self.width())
        return None

    def set_preview(self, preview: Preview | None) -> None:
        if self.preview is not self._no_preview:
            self.preview.changed.disconnect(self._on_preview)
        self.preview = preview or self._no_preview
        if preview:
            preview.changed.connect(self._on_preview)
        self._on_preview()

    def set_draft(self, document: Document | None, wet: Layer | None = None) -> None:
        """Shows a tool's unfinished work in place of the drawing; `wet` goes over any preview."""
        self._draft, self._wet = document, wet
        self._show()

    def refresh(self, rect: Rect) -> None:
        """The draft's tiles changed in place."""
        self._before.refresh(rect)
        self._after.refresh(rect)

    def update_rect(self, rect: Rect) -> None:
        # Smoothing spreads a pixel by one of the reduced level's, which is under two on screen.
        area = self.view.to_widget.mapRect(QRectF(*rect.grown(1)))
        self.update(area.toAlignedRect().adjusted(-3, -3, 3, 3))

    def move_brush_outline(self, centre: QPointF | None, diameter: float) -> None:
        """Moves the brush outline. `centre` is in the widget, `diameter` in canvas pixels."""
        size = diameter * self.view.scale
        outline = QRectF()
        if centre is not None and size > _MIN_BRUSH_OUTLINE:
            outline = QRectF(centre.x() - size / 2, centre.y() - size / 2, size, size)
        for area in (self._brush_outline, outline):
            if not area.isNull():
                self.update(area.toAlignedRect().adjusted(-3, -3, 3, 3))
        self._brush_outline = outline

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.DevicePixelRatioChange:
            self.view.resized()
        return super().event(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.view.resized()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            area = event.rect()
            painter.fillRect(area, COLORS["backdrop"])
            if (x := self.divider_x) is None:
                self._paint_page(painter, self._after, area)
            else:
                left = QRect(0, 0, int(x), self.height())
                self._paint_page(painter, self._before, area & left)
                self._paint_page(painter, self._after, area & self.rect().translated(int(x), 0))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.save()
            painter.setTransform(self.view.to_widget)
            if not self.staged:
                self._outline.paint(painter)
            self._paint_tool(painter)
            painter.restore()
            if x is not None and abs(area.center().x() - x) < area.width() / 2 + 90:
                self._paint_divider(painter, x)
            if not self._brush_outline.isNull():
                for color, width in ((QColor(255, 255, 255, 170), 2.4), (QColor(0, 0, 0, 190), 1.0)):
                    painter.setPen(QPen(color, width))
                    painter.drawEllipse(self._brush_outline)
        self.painted.emit()

    def _paint_tool(self, painter: QPainter) -> None:
        """`painter` is in canvas pixels."""

    def _paint_page(self, painter: QPainter, projection: Projection, area: QRect) -> None:
        if area.isEmpty():
            return
        view = self.view
        painter.save()
        painter.setClipRect(area)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(self._checker)
        painter.drawPolygon(view.to_widget.map(QPolygonF(QRectF(*self.shown.rect))))
        painter.setTransform(view.to_widget)
        smooth = view.zoom < _CRISP_ZOOM or view.angle % 90 != 0
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, smooth)
        projection.paint(painter, view.to_canvas.mapRect(QRectF(area)), view.zoom)
        if view.angle % 90:  # a soft rim over the stepped edge of the rotated page
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.setPen(QPen(COLORS["backdrop"], 2 / view.scale))
            painter.drawRect(QRectF(*self.shown.rect))
        painter.restore()

    def _paint_divider(self, painter: QPainter, x: float) -> None:
        painter.save()
        middle = self.height() / 2
        painter.setPen(QPen(COLORS["accent"], 2))
        painter.drawLine(QLineF(x, 0, x, self.height()))
        painter.setBrush(COLORS["accent"])
        painter.drawEllipse(QPointF(x, middle), 13, 13)
        icon("arrow-left-right", "on_accent").paint(painter, QRect(int(x) - 10, int(middle) - 10, 20, 20))
        for text, left in (("Before", x - 74), ("After", x + 8)):
            label = QRectF(left, self.height() - 32, 66, 22)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(0, 0, 0, 150))
            painter.drawRoundedRect(label, 11, 11)
            painter.setPen(Qt.GlobalColor.white)
            painter.drawText(label, Qt.AlignmentFlag.AlignCenter, text)
        painter.restore()

    def _on_change(self, change: Change) -> None:
        self._show()

    def _on_preview(self) -> None:
        self._show()
        self.preview_changed.emit()

    def _show(self) -> None:
        document = self._draft or self.controller.document
        before, after = self.preview.compare(document)
        if self._wet:
            after = replace(after, layers=(*after.layers, self._wet))
        self.view.set_content(after.rect)
        centre = self.view.to_canvas.map(QRectF(self.rect()).center())
        for projection, shown in ((self._after, after), (self._before, before)):
            projection.focus = centre.x(), centre.y()
            projection.pen_down = self._draft is not None and self.dragging
            projection.show(shown)
        overlays = self.staged, self.divider_x, document.selection
        if overlays != self._overlays:
            self._overlays = overlays
            self._outline.set_selection(document.selection)
            self.update()
