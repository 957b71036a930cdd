"""The commands that adjust a layer's colours, and those that make or reshape a selection from the drawing."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QMenu, QWidget

from studio.document import Document
from studio.document.arrange import editable
from studio.ui.canvas.display import CanvasDisplay
from studio.ui.controllers.actions import Actions
from studio.ui.dialogs.adjust import AdjustDialog, Histogram
from studio.ui.widgets.slider import Slider

_MAX_EDGE = 500  # pixels by which a selection grows, shrinks or is feathered
_GAMMA_STEP = 60  # of the Midtones slider, that doubles gamma
_EDGES = {"grow": "&Grow…", "shrink": "S&hrink…", "feather": "&Feather…"}


# OpenCV is slow to load, so each edit imports its module when it runs.
def _hue_saturation(document: Document, hue: int, saturation: int, lightness: int) -> Document:
    from studio.document.adjust import adjusted
    from studio.imaging.color import hue_saturation

    return adjusted(document, hue_saturation(hue, saturation / 100, lightness / 100))


def _levels(
    document: Document, black: int, midtones: int, white: int, darkest: int, lightest: int
) -> Document:
    from studio.document.adjust import adjusted
    from studio.imaging.color import levels

    return adjusted(document, levels(black, white, 2 ** (midtones / _GAMMA_STEP), darkest, lightest))


def _matched(document: Document) -> Document:
    from studio.document.adjust import matched

    return matched(document)


def _alpha_selected(document: Document) -> Document:
    from studio.document.selecting import alpha_selected

    return alpha_selected(document)


def _edge_changed(name: str, document: Document, pixels: int) -> Document:
    from studio.document.selecting import feathered, grown, shrunk

    return {"grow": grown, "shrink": shrunk, "feather": feathered}[name](document, pixels)


class Adjusting(QObject):
    def __init__(self, canvas: CanvasDisplay, actions: Actions) -> None:
        super().__init__(canvas)
        self._canvas, self._controller, self._actions = canvas, canvas.controller, actions
        self._drafts = self._controller.jobs.queue()
        self._drafts.failed.connect(self._controller.warn)
        self._edges = dict.fromkeys(_EDGES, 4)  # as last set

    def fill_color_menu(self, menu: QMenu) -> None:
        add = partial(self._actions.add, menu)
        add("hue_saturation", "&Hue and Saturation…", self._ask_hue_saturation, "Ctrl+U")
        add("levels", "&Levels…", self._ask_levels, "Ctrl+Shift+L")
        match = partial(self._controller.edit, "Match colour", _matched)
        add("match_color", "&Match the Layers Below", match, "Ctrl+Shift+U")

    def fill_select_menu(self, menu: QMenu) -> None:
        add = partial(self._actions.add, menu)
        add(
            "select_alpha",
            "Select the &Layer’s Pixels",
            partial(self._controller.edit, "Select", _alpha_selected),
        )
        menu.addSeparator()
        for name, text in _EDGES.items():
            add(name, text, partial(self._ask_edge, name))
        self._controller.changed.connect(self._show_state)
        self._show_state()

    def _show_state(self) -> None:
        for name in _EDGES:
            self._actions[name].setEnabled(self._controller.document.selection is not None)

    def _ask_hue_saturation(self) -> None:
        editable(self._controller.document)
        sliders = [Slider(name, -100, 100, 0, "%") for name in ("Saturation", "Lightness")]
        self._ask("Hue and saturation", [Slider("Hue", -180, 180, 0, "°"), *sliders], _hue_saturation)

    def _ask_levels(self) -> None:
        from studio.document.adjust import histogram

        editable(document := self._controller.document)
        sliders = [
            Slider("Black point", 0, 254, 0, tip="This level and all below it become the darkest."),
            Slider("Midtones", -100, 100, 0),
            Slider("White point", 1, 255, 255, tip="This level and all above it become the lightest."),
            Slider("Darkest", 0, 255, 0),
            Slider("Lightest", 0, 255, 255),
        ]
        self._ask("Levels", sliders, _levels, Histogram(histogram(document)))

    def _ask_edge(self, name: str) -> None:
        slider = Slider("By", 1, _MAX_EDGE, self._edges[name], " px", curve=3)
        slider.valueChanged.connect(partial(self._edges.__setitem__, name))
        self._ask(f"{name.title()} selection", [slider], partial(_edge_changed, name))

    def _ask(
        self, title: str, sliders: list[Slider], edit: Callable[..., Document], header: QWidget | None = None
    ) -> None:
        if self._canvas.staged:  # the edit is to the drawing, not to an assistant's photo
            self._canvas.preview.set_enabled(False)
        AdjustDialog(self._canvas, self._drafts, title, sliders, edit, header).show()
