"""Every command by name, with keys that the user can change."""

from collections.abc import Callable
from typing import Any

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from studio.errors import InkdeskError
from studio.ui.controllers.document import DocumentController
from studio.ui.widgets.theme import icon


def title_of(action: QAction) -> str:
    return action.property("title")


class Actions(dict[str, QAction]):
    def __init__(self, window: QWidget, controller: DocumentController) -> None:
        super().__init__()
        self._window, self._controller = window, controller
        self.defaults: dict[str, list[str]] = {}
        self._changed = controller.settings.get("keys", dict[str, Any]())

    def add(
        self,
        menu: QMenu,
        name: str,
        text: str,
        run: Callable[[], object],
        keys: str = "",
        icon_name: str = "",
        checkable: bool = False,
    ) -> QAction:
        """`keys` are separated by spaces. An `InkdeskError` from `run` is shown to the user."""

        def guarded() -> None:
            try:
                run()
            except InkdeskError as error:
                self._controller.warn(str(error))

        self[name] = action = QAction(text, self._window)
        action.setProperty("title", text.replace("&", "").rstrip("…"))
        action.setCheckable(checkable)
        action.triggered.connect(guarded)
        if icon_name:
            action.setIcon(icon(icon_name))
            action.setIconVisibleInMenu(not checkable)
        menu.addAction(action)
        self._window.addAction(action)
        self.defaults[name] = keys.split()
        self._bind(name)
        return action

    def keys_of(self, name: str) -> list[str]:
        return self._changed.get(name, self.defaults[name])

    def remap(self, name: str, keys: QKeySequence) -> str | None:
        """Gives a command one key, or none. Returns the command that had to give the key up."""
        previous_owner = next(
            (other for other in self if other != name and keys in self[other].shortcuts()), None
        )
        if previous_owner:
            self._changed[previous_owner] = [
                key for key in self.keys_of(previous_owner) if QKeySequence(key) != keys
            ]
        self._changed[name] = [] if keys.isEmpty() else [keys.toString()]
        self._rebind()
        return previous_owner

    def reset(self) -> None:
        self._changed = {}
        self._rebind()

    def _rebind(self) -> None:
        self._controller.settings.set("keys", self._changed)
        for name in self:
            self._bind(name)

    def _bind(self, name: str) -> None:
        action = self[name]
        action.setShortcuts([QKeySequence(key) for key in self.keys_of(name)])
        key = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(f"{title_of(action)} ({key})" if key else title_of(action))
