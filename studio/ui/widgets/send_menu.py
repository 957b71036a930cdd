"""The Send To menu: every place that a picture can go."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QMenu, QPushButton

from studio.assistants.registry import ASSISTANTS
from studio.ui.widgets.basics import button
from studio.ui.widgets.theme import icon

CANVAS = (
    ("layer", "New layer", "layers-plus"),
    ("under", "Layer under the sketch", "arrange-send-backward"),
    ("background", "Background", "image-filter-hdr"),
)
ELSEWHERE = (
    ("reference", "Reference view", "image-outline"),
    ("clipboard", "Clipboard", "content-copy"),
    ("file", "File…", "content-save-outline"),
)


def fill_send_menu(menu: QMenu, send: Callable[[str], object], skip: str = "") -> QMenu:
    """Each item calls `send` with its target's name. The target `skip` is left out."""
    for section in (CANVAS, [(it.name, it.title, it.icon) for it in ASSISTANTS.values()], ELSEWHERE):
        menu.addSeparator()
        for target, title, icon_name in section:
            if target != skip:
                menu.addAction(icon(icon_name), title, partial(send, target)).setData(target)
    return menu


def send_button(send: Callable[[str], object], skip: str = "") -> QPushButton:
    widget = button("Send to   ", None, "share-outline", "Pass the result to the canvas or another panel")
    widget.setMenu(fill_send_menu(QMenu(widget), send, skip))
    return widget
