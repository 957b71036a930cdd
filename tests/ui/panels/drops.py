"""Dropping things on a widget, and sending a panel's result on."""

from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent


def drop(widget, mime, at=(9, 9), source=None):
    """`source` is the widget that the drag began in, if that is one of ours."""
    plain = Qt.KeyboardModifier.NoModifier
    event = QDropEvent(QPointF(*at), Qt.DropAction.CopyAction, mime, Qt.MouseButton.LeftButton, plain)
    event.source = lambda: source
    widget.dropEvent(event)


def on_canvas(window, x, y):
    """The position in the window of a point of the drawing."""
    return window.canvas.mapTo(window, window.canvas.view.to_widget.map(QPointF(x, y))).toTuple()


def files(*paths):
    mime = QMimeData()
    mime.setUrls([QUrl.fromLocalFile(path) for path in paths])
    return mime


def send(panel, target):
    next(action for action in panel.send_button.menu().actions() if action.data() == target).trigger()
