"""Colours, style sheet and icons."""

from functools import cache
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QBrush, QColor, QIcon, QImage, QPalette
from PySide6.QtWidgets import QApplication

from studio.paths import RESOURCES
from studio.ui.widgets.glyphs import Glyph

# Each role in the dark theme, then in the light one.
_ROLES = {
    "backdrop": ("#17181c", "#d5d7dd"),
    "panel": ("#23252b", "#f5f5f7"),
    "field": ("#1a1b20", "#ffffff"),
    "raised": ("#32353e", "#e5e6eb"),
    "hover": ("#3d414c", "#d9dbe2"),
    "line": ("#363943", "#cfd1d9"),
    "text": ("#e6e7eb", "#1f2128"),
    "muted": ("#9a9eab", "#626674"),
    "disabled": ("#5d616d", "#a9acb6"),
    "accent": ("#4f6ff0", "#3d5ce0"),
    "accent_hover": ("#6482f7", "#5470ea"),
    "accent_text": ("#9db1ff", "#2f4ccb"),
    "on_accent": ("#ffffff", "#ffffff"),
    "tint": ("#303a60", "#dbe1fb"),
    "error": ("#ff8f87", "#b3261e"),
}

# These objects are changed in place, so icons and painters that hold one follow the theme.
COLORS = {role: QColor(dark) for role, (dark, _) in _ROLES.items()}

_PALETTE = {
    "Window": "panel",
    "WindowText": "text",
    "Base": "field",
    "AlternateBase": "panel",
    "Text": "text",
    "Button": "raised",
    "ButtonText": "text",
    "Highlight": "accent",
    "HighlightedText": "on_accent",
    "Accent": "accent",
    "ToolTipBase": "raised",
    "ToolTipText": "text",
    "PlaceholderText": "muted",
    "Link": "accent_text",
    "Mid": "line",
}


def apply_theme(name: str) -> None:
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    if app.property("theme") == name:
        return
    app.setProperty("theme", name)
    light = name == "light"
    values = {role: pair[light] for role, pair in _ROLES.items()}
    for role, value in values.items():
        COLORS[role].setRgba(QColor(value).rgba())
    app.styleHints().setColorScheme(Qt.ColorScheme.Light if light else Qt.ColorScheme.Dark)
    palette = QPalette(COLORS["raised"], COLORS["panel"])
    for qt_role, role in _PALETTE.items():
        palette.setColor(QPalette.ColorRole[qt_role], COLORS[role])
    for qt_role in ("WindowText", "Text", "ButtonText"):
        palette.setColor(QPalette.ColorGroup.Disabled, QPalette.ColorRole[qt_role], COLORS["disabled"])
    if not app.styleSheet():
        app.setStyle("Fusion")
    app.setPalette(palette)
    sheet = Template((RESOURCES / "theme.qss").read_text(encoding="utf-8"))
    app.setStyleSheet(sheet.substitute(values, resources=RESOURCES.as_posix()))


@cache
def icon(name: str, role: str = "text") -> QIcon:
    """A Material Design icon by name, such as "pencil", in one of `COLORS`."""
    checked = COLORS["accent_text" if role == "text" else role]
    return QIcon(Glyph(name, COLORS[role], checked, COLORS["disabled"]))


def checker(side: int = 8) -> QBrush:
    """The pattern that stands for transparency."""
    image = QImage(2, 2, QImage.Format.Format_RGB32)
    image.fill(0xFFFFFFFF)
    image.setPixel(0, 0, 0xFFD9DADF)
    image.setPixel(1, 1, 0xFFD9DADF)
    return QBrush(image.scaled(2 * side, 2 * side))
