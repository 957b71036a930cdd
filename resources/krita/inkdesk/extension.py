"""The four menu items: each sends the active layer to a command, and adds the result as a new layer."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from krita import Document, Extension, Krita, Node, Window

from . import command, pixels
from .command import Failure
from .qt import QtCore, QtGui, QtWidgets

HINTS = "hints"  # the name of the layer whose dabs colour the flats
QUICK_PNG = 80  # Qt's quality setting for the lightest compression


class Assistant(NamedTuple):
    command: str
    title: str
    result: str  # the new layer's name
    takes_photos: bool  # and so the layer's own rectangle; lines are judged against the whole page


ASSISTANTS = (
    Assistant("clean", "Clean", "Ink", False),
    Assistant("flat", "Flats", "Flats", False),
    Assistant("matte", "Cut Out", "Cut-out", True),
    Assistant("cartoon", "Cartoon", "Cartoon", True),
)


class InkdeskExtension(Extension):
    def setup(self) -> None:
        pass

    def createActions(self, window: Window) -> None:
        menu = QtWidgets.QMenu(window.qwindow())
        window.createAction("inkdesk", "Inkdesk", "tools/scripts").setMenu(menu)
        for assistant in ASSISTANTS:
            action = window.createAction(
                f"inkdesk_{assistant.command}", assistant.title, "tools/scripts/inkdesk"
            )
            action.triggered.connect(lambda _=False, assistant=assistant: _run_or_explain(assistant))


def _run_or_explain(assistant: Assistant) -> None:
    parent = Krita.instance().activeWindow().qwindow()
    try:
        _run(assistant, parent)
    except (Failure, OSError) as error:
        box = QtWidgets.QMessageBox(parent)
        box.setWindowTitle("Inkdesk")
        box.setTextFormat(QtCore.Qt.TextFormat.PlainText)
        box.setText(str(error))
        box.exec()
        box.deleteLater()


def _run(assistant: Assistant, parent: QtWidgets.QWidget) -> None:
    document = Krita.instance().activeDocument()
    source = document and document.activeNode()
    if not source:
        raise Failure("Open a drawing, and choose a layer.")
    if source.type().endswith("mask"):
        source = source.parentNode()
    document.waitForDone()
    area = source.bounds().intersected(document.bounds())
    if area.isEmpty():
        raise Failure(f"“{source.name()}” has nothing on the canvas.")
    area = area if assistant.takes_photos else document.bounds()
    picture = pixels.read(document, source, area)
    with TemporaryDirectory(prefix="inkdesk-") as folder:
        given, output = Path(folder, "layer.png"), Path(folder, "result.png")
        arguments = [assistant.command, _saved(picture, given), "-o", str(output)]
        if assistant.command == "flat" and (hints := _hints(document)):
            arguments += ["--hints", _saved(pixels.read(document, hints, area), Path(folder, "hints.png"))]
        try:
            if not command.run(parent, assistant.title, arguments):
                return
        except Failure as error:
            raise Failure(str(error).replace(str(given), f"“{source.name()}”")) from error
        result = QtGui.QImage(str(output))
    if result.size() != area.size():
        raise Failure("Krita could not read the result, perhaps for lack of memory.")
    layer = pixels.new_layer(document, assistant.result, result, area)
    group, beneath = source.parentNode(), source
    if assistant.command == "flat":
        siblings = group.childNodes()
        # Paper would hide flats that lay under it, and Krita can only add a layer above another.
        if pixels.is_mostly_opaque(picture) or siblings[0] == source:
            layer.setBlendingMode("multiply")
        else:
            beneath = siblings[siblings.index(source) - 1]
    group.addChildNode(layer, beneath)
    if assistant.command == "matte":  # or the photo would fill in what was cut away
        source.setVisible(False)
    document.refreshProjection()


def _saved(image: QtGui.QImage, path: Path) -> str:
    if not image.save(str(path), "PNG", QUICK_PNG):
        raise Failure(f"Cannot write {path}. Is the disk full?")
    return str(path)


def _hints(document: Document) -> Node | None:
    return next((it for it in _layers(document.rootNode()) if it.name().strip().lower() == HINTS), None)


def _layers(group: Node) -> Iterator[Node]:
    for layer in group.childNodes():
        yield layer
        yield from _layers(layer)
