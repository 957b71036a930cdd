"""Icons from the Material Design font that QtAwesome carries.

This reads two of its files, which are not its public interface. Importing QtAwesome, which loads all twelve
of its fonts, takes 0.19 s of CPU time at launch, against 0.01 s for this.
"""

import json
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from PySide6.QtCore import QPoint, QRect, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QIconEngine, QPainter, QPixmap


@cache
def _font() -> tuple[str, dict[str, str]]:
    """The family's name, and each icon's code point in hexadecimal."""
    spec = find_spec("qtawesome")
    assert spec and spec.origin
    files = {
        path.suffix: path for path in Path(spec.origin).parent.glob("fonts/materialdesignicons6-webfont*")
    }
    [family, *_] = QFontDatabase.applicationFontFamilies(QFontDatabase.addApplicationFont(str(files[".ttf"])))
    return family, json.loads(files[".json"].read_bytes())


class Glyph(QIconEngine):
    """Reads its colours at every paint, so changing them in place restyles it."""

    def __init__(self, name: str, normal: QColor, checked: QColor, disabled: QColor) -> None:
        super().__init__()
        self._name, self._colors = name, (normal, checked, disabled)
        self._letter = chr(int(_font()[1][name], 16))

    def clone(self) -> "Glyph":
        return Glyph(self._name, *self._colors)

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        font = QFont(_font()[0])
        font.setPixelSize(max(round(0.9 * min(rect.width(), rect.height())), 1))
        font.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
        painter.save()
        painter.setFont(font)
        painter.setPen(self._colors[2 if mode == QIcon.Mode.Disabled else state == QIcon.State.On])
        painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, self._letter)
        painter.restore()

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        pixmap = QPixmap(size)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            self.paint(painter, QRect(QPoint(), size), mode, state)
        return pixmap
