"""The Preferences dialog: the pen's pressure, the keys, and what the assistants run on."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import (
    QDialog,
    QHeaderView,
    QKeySequenceEdit,
    QPushButton,
    QTabWidget,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from studio.ui.controllers.actions import Actions, title_of
from studio.ui.controllers.settings import Settings
from studio.ui.dialogs.pressure import PressurePage
from studio.ui.tools.brush_settings import BrushSettings
from studio.ui.widgets.basics import Segments, button, label, row

_HELD_KEYS_HINT = "Hold Space to pan, Ctrl+Space to zoom, Shift+Space to rotate, and Ctrl to pick a colour."


class KeysPage(QWidget):
    def __init__(self, actions: Actions) -> None:
        super().__init__()
        self._actions = actions
        self.list = QTreeWidget()
        self.list.setRootIsDecorated(False)
        self.list.setHeaderLabels(["Command", "Keys"])
        self.list.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.rows = {name: QTreeWidgetItem(self.list, [title_of(action)]) for name, action in actions.items()}
        self.list.setCurrentItem(next(iter(self.rows.values())))
        self.recorder = QKeySequenceEdit(maximumSequenceLength=1)
        self.list.itemClicked.connect(lambda: self.recorder.setFocus())
        self.recorder.setAccessibleName("New key")
        self.recorder.editingFinished.connect(self._record)
        self.note = label(_HELD_KEYS_HINT, "hint")
        layout = QVBoxLayout(self)
        layout.addWidget(self.list, 1)
        layout.addWidget(
            row(
                label("New key", wrap=False),
                self.recorder,
                button("No key", lambda: self._assign(QKeySequence())),
                button("Reset all", self._reset),
            )
        )
        layout.addWidget(self.note)
        self._show()

    def _record(self) -> None:
        keys = self.recorder.keySequence()
        self.recorder.clear()
        if keys.isEmpty():
            return
        if keys[0].key() == Qt.Key.Key_Space:  # type: ignore[index]
            self.note.setText(f"Space is taken. {_HELD_KEYS_HINT}")
        else:
            self._assign(keys)

    def _assign(self, keys: QKeySequence) -> None:
        name = next(name for name, item in self.rows.items() if item is self.list.currentItem())
        previous_owner = self._actions.remap(name, keys)
        self.note.setText(
            f"“{title_of(self._actions[previous_owner])}” no longer has that key."
            if previous_owner
            else _HELD_KEYS_HINT
        )
        self._show()

    def _reset(self) -> None:
        self._actions.reset()
        self._show()

    def _show(self) -> None:
        native = QKeySequence.SequenceFormat.NativeText
        for name, item in self.rows.items():
            item.setText(1, ",  ".join(keys.toString(native) for keys in self._actions[name].shortcuts()))


class DevicePage(QWidget):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.choice = Segments(
            [
                ("auto", "Graphics card, if it works", "", "An NVIDIA card or Apple silicon; else the CPU"),
                ("cpu", "CPU only", "", "Leaves the graphics card and its memory to other programs"),
            ]
        )
        self.choice.set_current(settings.get("device", "auto"))
        self.choice.chosen.connect(lambda name: settings.set("device", name))
        layout = QVBoxLayout(self)
        layout.addWidget(label("Run the assistants and training on", "heading"))
        layout.addWidget(self.choice)
        layout.addWidget(label("From the next start. The status bar names the one in use.", "hint"))
        layout.addStretch()


class Preferences(QDialog):
    def __init__(
        self, parent: QWidget, brush_settings: BrushSettings, actions: Actions, keys_first: bool = False
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Preferences")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.pressure, self.keys = PressurePage(brush_settings), KeysPage(actions)
        self.device = DevicePage(Settings())
        tabs = QTabWidget()
        tabs.addTab(self.pressure, "&Pen pressure")
        tabs.addTab(self.keys, "&Keys")
        tabs.addTab(self.device, "&Device")
        tabs.setCurrentIndex(keys_first)
        layout = QVBoxLayout(self)
        layout.addWidget(tabs)
        layout.addWidget(row(None, button("Done", self.accept, primary=True)))
        for child in self.findChildren(QPushButton):
            child.setAutoDefault(False)
        self.resize(640, 460)
