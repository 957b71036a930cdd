"""The card on the blank page: three steps for a new user, and recent drawings from then on."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QPoint, QSize, Qt, Signal
from PySide6.QtGui import QIcon, QImage, QPixmap
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLabel, QToolButton, QWidget

from studio.errors import InkdeskError
from studio.paths import RESOURCES
from studio.ui.controllers.jobs import Jobs, Policy
from studio.ui.qimage import thumbnail
from studio.ui.widgets.basics import button, column, label, plain_item, plain_tip, row
from studio.ui.widgets.theme import icon

_STEPS = (
    "Sketch on this page, or drop in a scan.",
    "Press Clean, in the Lines panel.",
    "Apply the ink, and colour it in Flats.",
)
_MARGIN = 22
_WIDTH_FOR_SAMPLE = 660  # of the area, below which the sample's picture is left out
_MAX_TILES = 4
_TILE = QSize(136, 132)
_PICTURE = QSize(120, 96)
_STORED_THUMBNAILS = {".ora": "Thumbnails/thumbnail.png", ".kra": "preview.png"}
_PLAIN_PICTURES = (".png", ".jpg", ".jpeg", ".webp")
_QUICK_BYTES = 8_000_000  # a larger picture is not decoded just for its tile


def _thumbnail(path: Path, may_decode: bool) -> QImage | None:
    """Null if none is quick to get, and None if the file is gone."""
    import numpy as np

    from studio.files.archive import Archive
    from studio.files.decoding import decode, reading
    from studio.files.pictures import on_white, open_image

    side = 2 * _PICTURE.width()
    with suppress(InkdeskError, KeyError, OSError):
        if not path.is_file():
            return None
        if may_decode and path.suffix.lower() in _PLAIN_PICTURES and path.stat().st_size < _QUICK_BYTES:
            return thumbnail(np.asarray(on_white(open_image(path, at_least=side))), side)
        entry = _STORED_THUMBNAILS[path.suffix.lower()]
        with reading(path) as file:
            return thumbnail(np.asarray(on_white(decode(Archive(file).open(entry)))), side)
    return QImage()


class Welcome(QFrame):
    """The pen goes straight through the card, so its buttons lie on it and are not in it."""

    sample_wanted = Signal()
    file_wanted = Signal()
    recent_wanted = Signal(Path)

    def __init__(self, area: QWidget, recent: Sequence[Path], jobs: Jobs) -> None:
        super().__init__(area)
        self._area = area
        self.setProperty("role", "card")
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.tiles = {path: self._tile(path) for path in recent}
        self.sample_button = button("Try the sample", self.sample_wanted.emit, "auto-fix", primary=not recent)
        self._tile_row = row(*self.tiles.values(), None)
        open_button = button("Open…", self.file_wanted.emit, "folder-open-outline")
        self._buttons = column(self._tile_row, row(self.sample_button, open_button, None), spacing=14)
        self._buttons.setParent(area)
        self._button_slot = QWidget()
        self._sample = QLabel(scaledContents=True)
        self._sample.setPixmap(QPixmap(RESOURCES / "sample.png"))
        self._sample.setFixedSize(240, 180)
        self._title = label(role="title", wrap=False)
        self._steps = column(
            *(
                row(label(str(number), "step", wrap=False), label(step, wrap=False), None, spacing=9)
                for number, step in enumerate(_STEPS, 1)
            )
        )
        layout = QHBoxLayout(self)
        layout.setContentsMargins(_MARGIN, _MARGIN, _MARGIN, _MARGIN)
        layout.setSpacing(24)
        layout.addWidget(self._sample)
        layout.addWidget(column(self._title, None, self._steps, None, self._button_slot))
        if recent:  # off this thread, since a network drive may be slow to answer
            jobs.queue(Policy.QUEUE).submit(
                lambda _: {path: _thumbnail(path, index < _MAX_TILES) for index, path in enumerate(recent)},
                self._show_thumbnails,
            )

    def dismiss(self) -> None:
        self.hide()
        self._buttons.hide()

    def place(self) -> None:
        """Fits the card to the area, and centres it."""
        self._title.setText("Recent drawings" if self.tiles else "Draw a rough, get clean ink")
        self._sample.setVisible(not self.tiles and self._area.width() > _WIDTH_FOR_SAMPLE)
        self._steps.setVisible(not self.tiles)
        self._tile_row.setVisible(bool(self.tiles))
        room = (self._area.width() - 3 * _MARGIN) // _TILE.width()
        for index, tile in enumerate(self.tiles.values()):
            tile.setVisible(index < min(room, _MAX_TILES))
        self._buttons.adjustSize()
        self._button_slot.setFixedSize(self._buttons.size())
        self._button_slot.parentWidget().layout().activate()  # type: ignore[union-attr]
        self.adjustSize()
        self.move(self._area.rect().center() - self.rect().center())
        self._buttons.move(self._button_slot.mapTo(self._area, QPoint()))

    def _tile(self, path: Path) -> QToolButton:
        tile = QToolButton()
        tile.setFixedSize(_TILE)
        tile.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        tile.setIconSize(_PICTURE)
        tile.setIcon(icon("file-image-outline", "muted"))
        tile.setText(plain_item(path.name))
        tile.setToolTip(plain_tip(str(path)))
        tile.clicked.connect(lambda: self.recent_wanted.emit(path))
        return tile

    def _show_thumbnails(self, found: dict[Path, QImage | None]) -> None:
        for path, image in found.items():
            if image is None:
                self.tiles.pop(path).hide()
            elif not image.isNull():
                self.tiles[path].setIcon(QIcon(QPixmap.fromImage(image)))
        self.place()
