"""What an assistant shows on the canvas before anything is applied."""

from collections.abc import Iterable
from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from studio.document import Document, Layer, PaintLayer, Pixels, Stroke, Tiles

_MOST_WET = 24


def _tiles(pixels: Pixels | Tiles, at: tuple[int, int] = (0, 0)) -> Tiles:
    return pixels if isinstance(pixels, Tiles) else Tiles.from_array(pixels, *at)


class Preview(QObject):
    """Named sheets of pixels over the drawing, or over a picture on a stage of its own.

    Pixels are H x W x 4 or H x W x 3. For a big picture, build the `Tiles` in the job.
    """

    changed = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.stage: Document | None = None
        self.divider: float | None = None  # fraction of the canvas widget; "before" is on its left
        self.enabled = True
        self._sheets: dict[str, tuple[PaintLayer, bool]] = {}
        self._replaced: set[int] = set()
        self._ghost = 0.0
        self._answered = 0.0
        self._wet: list[Layer] = []

    def show(
        self,
        name: str,
        pixels: Pixels | Tiles,
        at: tuple[int, int] = (0, 0),
        opacity: float = 1.0,
        blend: str = "normal",
        both_sides: bool = False,
    ) -> None:
        """Adds a sheet on top, or renews one in its place. `both_sides` ignores the divider."""
        old = self._sheets[name][0] if name in self._sheets else PaintLayer(name)
        self._sheets[name] = replace(old, tiles=_tiles(pixels, at), opacity=opacity, blend=blend), both_sides
        self.changed.emit()

    def patch(self, name: str, pixels: Pixels, at: tuple[int, int]) -> None:
        """Replaces one rectangle of a sheet."""
        sheet, both_sides = self._sheets.get(name, (PaintLayer(name), False))
        self._sheets[name] = replace(sheet, tiles=sheet.tiles.written(pixels, *at)), both_sides
        self.changed.emit()

    def tiles(self, name: str) -> Tiles:
        """A sheet as it stands, ready for `Layer(title, tiles)`; empty if there is none."""
        return self._sheets[name][0].tiles if name in self._sheets else Tiles()

    def remove(self, name: str) -> None:
        if self._sheets.pop(name, None):
            self.changed.emit()

    def stand_for(self, layers: Iterable[Layer], ghost: float = 0.0) -> None:
        """Fades to `ghost` the layers that the sheets were made from, given as the job saw them.

        Strokes drawn on them since then stay in full view until a later call covers them.
        """
        layers = list(layers)
        self._replaced, self._ghost = {layer.id for layer in layers}, ghost
        self._answered = max((layer.strokes[-1].end for layer in layers if layer.strokes), default=-1.0)
        self._wet = [wet for wet in self._wet if wet.strokes[0].start > self._answered]
        self.changed.emit()

    def set_stage(self, picture: Document | None, hide_after: bool = False) -> None:
        """Shows a `Document.from_array` in place of the drawing; None goes back to the drawing.

        With `hide_after` only the sheets show on the "after" side, over the transparency pattern.
        """
        self.enabled = self.enabled or picture is not self.stage
        self.stage, self._ghost = picture, 0.0
        self._replaced = {layer.id for layer in picture.layers} if picture and hide_after else set()
        self.changed.emit()

    def set_divider(self, position: float | None) -> None:
        self.divider = position
        self.changed.emit()

    def set_enabled(self, enabled: bool) -> None:
        """Off shows the plain drawing, and keeps everything for later."""
        self.enabled = enabled
        self.changed.emit()

    def clear(self) -> None:
        """Drops the sheets and the stage, and brings back the layers they stood for."""
        self._sheets, self._replaced, self._wet, self.stage = {}, set(), [], None
        self.changed.emit()

    @property
    def showing(self) -> bool:
        """Whether the canvas shows something that is not in the drawing."""
        return self.enabled and bool(self.stage or self._sheets)

    def covers(self, layer: Layer) -> bool:
        return self.enabled and layer.id in self._replaced

    def add_wet(self, stroke: Stroke, tiles: Tiles) -> None:
        self._wet.append(PaintLayer("Wet", tiles, (stroke,)))

    def compare(self, drawing: Document) -> tuple[Document | None, Document]:
        """What to show before the divider, if there is one, and after it."""
        if not self.enabled:
            return None, drawing
        before = after = self.stage or drawing
        clock = drawing.clock
        self._wet = [wet for wet in self._wet if wet.strokes[0].start <= clock]  # not the undone ones
        if len(self._wet) > _MOST_WET:  # the sheets are long out of date: show the real layers
            self._replaced, self._wet = set(), []
        for layer_id in self._replaced:
            if layer := after.find(layer_id):
                shows = layer.visible and self._ghost > 0
                after = after.with_layer(layer_id, visible=shows, opacity=layer.opacity * self._ghost)
        sheets = self._sheets.values()
        after = replace(after, layers=(*after.layers, *(sheet for sheet, _ in sheets), *self._wet))
        if self.divider is None or not sheets:
            return None, after
        return replace(before, layers=(*before.layers, *(sheet for sheet, both in sheets if both))), after
