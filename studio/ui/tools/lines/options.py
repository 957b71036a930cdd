"""The line tool's page in the options bar: a button for each mode, then that mode's own options."""

from collections.abc import Mapping

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QWidget

from studio.ui.tools.lines.mode import SIZES, Mode, Runner
from studio.ui.widgets.basics import Segments, fill, row


class Modes(QObject):
    """The modes by name, and which of them is current."""

    chosen = Signal()  # the tool is wanted, in the current mode
    changed = Signal()  # another mode, or another size

    def __init__(self, modes: Mapping[str, Mode]) -> None:
        super().__init__()
        self.all = modes
        self.name = next(iter(modes))

    @property
    def current(self) -> Mode:
        return self.all[self.name]

    def choose(self, name: str) -> None:
        self.name = name
        self.changed.emit()
        self.chosen.emit()

    def buttons(self, names: list[str], icons: bool) -> Segments:
        modes = ((name, self.all[name]) for name in names)
        buttons = Segments([(name, it.title, it.icon * icons, it.hint) for name, it in modes], stacked=icons)
        for button in buttons.buttons.values() if icons else ():  # all as wide, so that rows line up
            button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        buttons.chosen.connect(self.choose)
        return buttons


class LineOptions(QWidget):
    def __init__(self, modes: Modes, run: Runner) -> None:
        super().__init__()
        self._modes, self._run = modes, run
        self.buttons, self.page = modes.buttons(list(modes.all), icons=False), QWidget()
        self._layout = QHBoxLayout(self)
        fill(self._layout, self.buttons, self.page, None, spacing=10)
        modes.changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        mode, old = self._modes.current, self.page
        self.buttons.set_current(self._modes.name)
        widgets = mode.options(self._run)
        if mode.size:
            widgets.insert(0, mode.slider("size", "Size", *SIZES, "", "On screen: zoom in for finer work"))
        self.page = row(*widgets)
        self._layout.replaceWidget(old, self.page)
        old.hide()
        old.deleteLater()
