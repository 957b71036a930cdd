"""A control for each kind of parameter, kept in step with an assistant's controller."""

from collections.abc import Callable
from typing import Any

from PySide6.QtGui import QColor
from PySide6.QtWidgets import QCheckBox, QColorDialog, QComboBox, QWidget

from studio.assistants.parameters import Choice, Colour, Model, Number
from studio.ui.controllers.assistant import AssistantController
from studio.ui.widgets.basics import Segments, icon_button
from studio.ui.widgets.slider import Slider


class ModelChooser(QComboBox):
    """The shipped models and the user's own, which are looked for anew at each click."""

    def __init__(self, parameter: Model) -> None:
        super().__init__()
        self._parameter = parameter
        self.setAccessibleName(parameter.title)
        self.setToolTip(parameter.tip)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(10)

    def show_value(self, value: str) -> None:
        self.clear()
        for option, title in self._parameter.options().items():
            self.addItem(title, option)
        self.setCurrentIndex(self.findData(value))

    def showPopup(self) -> None:
        self.show_value(self.currentData())
        super().showPopup()


def watch(assistant: AssistantController, name: str, show: Callable[[Any], object]) -> None:
    """Calls `show` with a parameter's value now, and whenever that changes."""

    shown = assistant.parameters[name]

    def update() -> None:
        nonlocal shown
        if shown != assistant.parameters[name]:
            show(shown := assistant.parameters[name])

    show(shown)
    assistant.changed.connect(update)


def make_control(assistant: AssistantController, name: str) -> QWidget | None:
    """None for a parameter of a kind that has no ready-made control."""
    parameter = assistant.entry.parameters[name]

    def store(value: Any) -> None:
        assistant.set(**{name: value})

    if isinstance(parameter, Number):
        low, high = (round(100 * limit) for limit in parameter.limits)
        slider = Slider(parameter.title, low, high, low, "%", parameter.tip, parameter.curve)
        watch(assistant, name, lambda value: slider.show_value(round(100 * value)))
        slider.valueChanged.connect(lambda percent: store(percent / 100))
        return slider
    if isinstance(parameter, Choice):
        segments = Segments([(value, title, "", tip) for value, (title, tip) in parameter.options.items()])
        watch(assistant, name, segments.set_current)
        segments.chosen.connect(store)
        return segments
    if isinstance(parameter, Model):
        chooser = ModelChooser(parameter)
        watch(assistant, name, chooser.show_value)
        chooser.activated.connect(lambda _: store(chooser.currentData()))
        return chooser
    if isinstance(parameter, Colour):

        def choose() -> None:
            colour = QColorDialog.getColor(QColor(*assistant.parameters[name]), swatch, parameter.title)
            if colour.isValid():
                store([colour.red(), colour.green(), colour.blue()])

        swatch = icon_button("palette-outline", parameter.title, choose)
        return swatch
    if isinstance(parameter.default, bool):
        box = QCheckBox(parameter.title)
        box.setToolTip(parameter.tip)
        watch(assistant, name, box.setChecked)
        box.clicked.connect(store)
        return box
    return None
