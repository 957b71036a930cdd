"""Labels, buttons and rows in the window's style. All text is plain, never markup."""

import html
from collections.abc import Callable, Sequence

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import (
    QBoxLayout,
    QButtonGroup,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QMessageBox,
    QPushButton,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from studio.ui.widgets.theme import icon


def plain_tip(text: str) -> str:
    """For a tooltip that holds a user's text: Qt would take markup in it for rich text."""
    return f"<qt>{html.escape(text).replace(chr(10), '<br>')}</qt>"


def plain_item(text: str) -> str:
    """For a menu item or button that holds a user's text, where & would mark a mnemonic."""
    return text.replace("&", "&&")


def bullets(sentences: Sequence[str]) -> str:
    return "\n".join(f"• {sentence}" for sentence in sentences)


def label(text: str = "", role: str = "", wrap: bool = True) -> QLabel:
    """`role` is "", "heading", "title", "hint" or "error"."""
    widget = QLabel()
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setText(text)
    widget.setWordWrap(wrap)
    widget.setProperty("role", role)
    if wrap:
        widget.setMinimumWidth(1)  # one long file name must not widen the panel
    return widget


def button(
    text: str,
    clicked: Callable[[], object] | None = None,
    icon_name: str = "",
    tip: str = "",
    primary: bool = False,
) -> QPushButton:
    widget = QPushButton(text)
    widget.setToolTip(tip)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if primary:
        widget.setProperty("role", "primary")
    if icon_name:
        widget.setIcon(icon(icon_name, "on_accent" if primary else "text"))
        widget.setIconSize(QSize(22, 18))  # the extra width keeps the icon off the text
    if clicked:
        widget.clicked.connect(lambda: clicked())
    return widget


def line_edit(name: str, placeholder: str = "") -> QLineEdit:
    """It takes no drops: Qt would accept a file's name as a move, after which the file is deleted."""
    widget = QLineEdit(placeholderText=placeholder)
    widget.setAccessibleName(name)
    widget.setAcceptDrops(False)
    return widget


def icon_button(
    icon_name: str, tip: str, clicked: Callable[[], object] | None = None, role: str = "text"
) -> QToolButton:
    widget = QToolButton()
    widget.setIcon(icon(icon_name, role))
    widget.setIconSize(QSize(18, 18))
    widget.setToolTip(tip)
    widget.setAccessibleName(tip)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if clicked:
        widget.clicked.connect(lambda: clicked())
    return widget


def row(*widgets: QWidget | None, spacing: int = 6) -> QWidget:
    """Side by side; None is stretch."""
    holder = QWidget()
    fill(QHBoxLayout(holder), *widgets, spacing=spacing)
    return holder


def column(*widgets: QWidget | None, spacing: int = 8) -> QWidget:
    holder = QWidget()
    fill(QVBoxLayout(holder), *widgets, spacing=spacing)
    return holder


def fill(layout: QBoxLayout, *widgets: QWidget | None, spacing: int = 6) -> None:
    """With no margins; None is stretch."""
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    for widget in widgets:
        if widget is None:
            layout.addStretch()
        else:
            layout.addWidget(widget)


class Segments(QWidget):
    """A row of buttons of which one, or none, is down. Each choice is key, text, icon name, tooltip."""

    chosen = Signal(str)  # by the user

    def __init__(self, choices: Sequence[tuple[str, str, str, str]], stacked: bool = False) -> None:
        super().__init__()
        self.buttons: dict[str, QToolButton] = {}
        self._group = QButtonGroup(self)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(3)
        styles = Qt.ToolButtonStyle
        for key, text, icon_name, tip in choices:
            self.buttons[key] = choice = QToolButton()
            choice.setText(text)
            choice.setToolTip(tip)
            choice.setAccessibleName(text or tip)
            choice.setCheckable(True)
            choice.setProperty("role", "" if stacked else "segment")
            choice.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            choice.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
            if icon_name:
                choice.setIcon(icon(icon_name))
                choice.setIconSize(QSize(22, 22) if stacked else QSize(18, 18))
            if icon_name and text:
                beside = styles.ToolButtonTextBesideIcon
                choice.setToolButtonStyle(styles.ToolButtonTextUnderIcon if stacked else beside)
            choice.clicked.connect(lambda _=False, key=key: self.chosen.emit(key))
            self._group.addButton(choice)
            layout.addWidget(choice, 1)

    @property
    def current(self) -> str | None:
        return next((key for key, choice in self.buttons.items() if choice.isChecked()), None)

    def set_current(self, key: str | None) -> None:
        self._group.setExclusive(False)
        for other, choice in self.buttons.items():
            choice.setChecked(other == key)
        self._group.setExclusive(True)


def ask(parent: QWidget, question: str, detail: str, *choices: str, cancel: str = "Cancel") -> str | None:
    """The choice that was clicked, or None for `cancel`. The first choice is the default."""
    box = QMessageBox(parent)
    box.setWindowTitle("Inkdesk")
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(f"{question}\n\n{detail}" if detail else question)
    buttons = {box.addButton(choice, QMessageBox.ButtonRole.AcceptRole): choice for choice in choices}
    box.setEscapeButton(box.addButton(cancel, QMessageBox.ButtonRole.RejectRole))
    if buttons:
        box.setDefaultButton(next(iter(buttons)))
    box.exec()
    answer = buttons.get(box.clickedButton())  # type: ignore[call-overload]
    box.deleteLater()
    return answer
