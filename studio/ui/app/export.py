"""Copies of the drawing for other programs: a picture, a layered PSD, or its replay."""

from collections.abc import Callable, Mapping
from pathlib import Path

from studio.assistants.picture import Picture
from studio.document import Document
from studio.document.paper import paper
from studio.files.formats import FORMATS
from studio.ui.canvas.widget import Canvas
from studio.ui.controllers.files import FileController, write
from studio.ui.widgets import basics

PHOTOS_LEFT_OUT = "Hidden photos that cut-outs were made from are left out. Show one to keep it."


def _kinds(transparent: bool = False) -> dict[str, str]:
    """Endings to names, of the flat formats that can be written."""
    flat = (it for it in FORMATS if it.encode)
    return {it.suffixes[0]: it.name for it in flat if not (transparent and it.opaque)}


class Exports:
    def __init__(self, canvas: Canvas, files: FileController) -> None:
        self._canvas, self._controller, self._files = canvas, canvas.controller, files

    def flattened(self, transparent: bool = False) -> None:
        def export(document: Document, path: Path) -> None:
            sheet = paper(document) if transparent else None
            self._write(document.hiding(lambda layer: layer is sheet), path)

        self._export("Export", _kinds(transparent), export)

    def layers(self, kind: str = ".psd") -> None:
        """In the layered format with that ending, once the user has seen how it will differ."""
        [found] = (it for it in FORMATS if kind in it.suffixes)

        def export(document: Document, path: Path) -> None:
            from studio.assistants.matte.session import without_hidden_photos

            whole, document = document, without_hidden_photos(document)
            notes = [*found.export_notes(document), *[PHOTOS_LEFT_OUT] * (document is not whole)]
            question = f"The {found.name} file will differ from your drawing."
            if not notes or self._agrees(question, basics.bullets(notes), "Export"):
                self._write(document, path)

        self._export("Export", {kind: found.name}, export)

    def replay(self) -> None:
        from studio.document.replay import check_replayable
        from studio.files.animation import ANIMATIONS, save_replay

        def export(document: Document, path: Path) -> None:
            self._controller.export(path, lambda progress: save_replay(document, path, progress))

        check_replayable(self._controller.document)
        self._export("Export replay", ANIMATIONS, export, f"{self._files.name} replay")

    def picture(self, picture: Picture) -> None:
        """An assistant's result, or one layer."""
        from studio.files.pictures import save_image

        if path := self._files.choose_target("Save picture", _kinds(), picture.name):
            self._controller.export(path, lambda _: save_image(picture.image, path))

    def _export(
        self, title: str, kinds: Mapping[str, str], export: Callable[[Document, Path], object], stem: str = ""
    ) -> None:
        """Once the edits under way have landed, asks for a name and hands the drawing to `export`."""

        def go_on() -> None:
            question, detail = (
                "The canvas shows a preview that is not applied.",
                "It will not be in the file.",
            )
            if self._canvas.preview.showing and not self._agrees(question, detail, "Export without it"):
                return
            if path := self._files.choose_target(title, kinds, stem):
                export(self._controller.document, path)

        self._files.when_idle(go_on)

    def _write(self, document: Document, path: Path) -> None:
        self._controller.export(path, lambda _: write(document, path))

    def _agrees(self, question: str, detail: str, choice: str) -> bool:
        return basics.ask(self._canvas.window(), question, detail, choice) is not None
