"""Copies of the drawing for other programs: a picture, a layered PSD, or its replay."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import ref

from studio.assistants.open_work import as_applied
from studio.assistants.picture import Picture
from studio.document import Document
from studio.files.formats import FORMATS
from studio.ui.canvas.widget import Canvas
from studio.ui.controllers.files import FileController, write
from studio.ui.widgets import basics

if TYPE_CHECKING:
    from studio.files.export import ExportOptions

Export = Callable[[Document, Path], object]

PHOTOS_LEFT_OUT = "Hidden photos that cut-outs were made from are left out. Show one to keep it."


def _kinds(transparent: bool = False) -> dict[str, str]:
    """Endings to names, of the flat formats that can be written."""
    flat = (it for it in FORMATS if it.encode)
    return {it.suffixes[0]: it.name for it in flat if not (transparent and it.opaque)}


class Exports:
    def __init__(self, canvas: Canvas, files: FileController) -> None:
        self._canvas, self._controller, self._files = canvas, canvas.controller, files
        self._last: dict[object, ExportOptions] = {}  # for the drawing and canvas that were exported last

    def with_options(self) -> None:
        from studio.ui.dialogs.export import ExportDialog

        def ask() -> None:
            document = as_applied(self._controller.document)
            dialog = ExportDialog(self._canvas.window(), document, self._controller.settings)
            drawing = ref(self._controller.history), document.rect, document.dpi
            if drawing in self._last:
                dialog.resume(self._last[drawing])
            if dialog.exec():
                self._last = {drawing: dialog.options}
                kinds = {dialog.format.suffixes[0]: dialog.format.name}
                self._choose_target("Export", kinds, partial(self._write_picture, dialog.options))
            dialog.deleteLater()

        self._when_ready(ask)

    def flattened(self, transparent: bool = False) -> None:
        """At the canvas's size, in the format that is typed."""
        from studio.files.export import ExportOptions

        options = ExportOptions(transparent=transparent or None)
        self._export("Export", _kinds(transparent), partial(self._write_picture, options))

    def layers(self, kind: str = ".psd") -> None:
        """In the layered format with that ending, once the user has seen how it will differ."""
        [found] = (it for it in FORMATS if kind in it.suffixes)

        def export(document: Document, path: Path) -> None:
            from studio.assistants.matte.session import without_hidden_photos

            whole, document = document, without_hidden_photos(document)
            notes = [*found.export_notes(document), *[PHOTOS_LEFT_OUT] * (document is not whole)]
            question = f"The {found.name} file will differ from your drawing."
            if not notes or self._agrees(question, basics.bullets(notes), "Export"):
                self._controller.export(path, lambda _: write(document, path))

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

    def _export(self, title: str, kinds: Mapping[str, str], export: Export, stem: str = "") -> None:
        self._when_ready(partial(self._choose_target, title, kinds, export, stem))

    def _choose_target(self, title: str, kinds: Mapping[str, str], export: Export, stem: str = "") -> None:
        if path := self._files.choose_target(title, kinds, stem):
            export(as_applied(self._controller.document), path)

    def _when_ready(self, then: Callable[[], object]) -> None:
        """Once the edits under way have landed, and the user agrees to leave any preview out."""

        def go_on() -> None:
            question, detail = (
                "The canvas shows a preview that is not applied.",
                "It will not be in the file.",
            )
            if not self._canvas.preview.showing or self._agrees(question, detail, "Export without it"):
                then()

        self._files.when_idle(go_on)

    def _write_picture(self, options: "ExportOptions", document: Document, path: Path) -> None:
        from studio.files.export import export_picture

        self._controller.export(path, lambda _: export_picture(document, path, options))

    def _agrees(self, question: str, detail: str, choice: str) -> bool:
        return basics.ask(self._canvas.window(), question, detail, choice) is not None
