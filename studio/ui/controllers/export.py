"""Copies of the drawing for other programs: a picture, a layered PSD, or its replay."""

from studio.assistants.picture import Picture
from studio.document.paper import paper
from studio.document.replay import check_replayable
from studio.errors import InkdeskError
from studio.ui.canvas.widget import Canvas
from studio.ui.controllers.files import FileController, write
from studio.ui.widgets import basics

_CLEAR_KINDS = {".png": "PNG", ".webp": "WebP", ".tif": "TIFF", ".avif": "AVIF"}
_FLAT_KINDS = {**_CLEAR_KINDS, ".jpg": "JPEG", ".bmp": "BMP"}


class Exports:
    def __init__(self, canvas: Canvas, file_controller: FileController) -> None:
        self._canvas, self._controller, self._choose = (
            canvas,
            canvas.controller,
            file_controller.choose_target,
        )
        self._file_controller = file_controller

    def flattened(self, transparent: bool = False) -> None:
        kinds = _CLEAR_KINDS if transparent else _FLAT_KINDS
        if self._despite_preview() and (path := self._choose("Export", kinds)):
            if path.stem.lower().endswith(".svg"):
                raise InkdeskError("For SVG, choose the ink layer and press Export in the Lines panel.")
            document = self._controller.document
            if transparent and (sheet := paper(document)):
                document = document.with_layer(sheet.id, visible=False)
            self._controller.export(path, lambda _: write(document, path))

    def layers(self) -> None:
        from studio.files.drawings import export_losses

        if self._despite_preview() and (path := self._choose("Export layers", {".psd": "Photoshop"})):
            document = self._controller.document
            losses = basics.bullets(export_losses(document, path))
            if not losses or self._agrees("A PSD file can't hold everything.", losses, "Export"):
                self._controller.export(path, lambda _: write(document, path))

    def replay(self) -> None:
        from studio.files.animation import ANIMATIONS, save_replay

        document = self._controller.document
        check_replayable(document)
        if path := self._choose("Export replay", ANIMATIONS, f"{self._file_controller.name} replay"):
            self._controller.export(path, lambda progress: save_replay(document, path, progress))

    def picture(self, picture: Picture) -> None:
        """An assistant's result, or one layer."""
        from studio.files.pictures import save_image

        if path := self._choose("Save picture", _FLAT_KINDS, picture.name):
            self._controller.export(path, lambda _: save_image(picture.image, path))

    def _despite_preview(self) -> bool:
        question, detail = "The canvas shows a preview that is not applied.", "It will not be in the file."
        return not self._canvas.preview.showing or self._agrees(question, detail, "Export without it")

    def _agrees(self, question: str, detail: str, choice: str) -> bool:
        return basics.ask(self._canvas.window(), question, detail, choice) is not None
