"""The Layers panel."""

from PySide6.QtCore import QPoint, QSize, Qt
from PySide6.QtWidgets import QComboBox, QMenu, QToolButton, QVBoxLayout, QWidget

from studio.document import BLEND_MODES, PASS_THROUGH, Group
from studio.ui.controllers.actions import Actions
from studio.ui.controllers.document import DocumentController
from studio.ui.docks.layer_list import LayerList
from studio.ui.docks.layer_row import blend_title
from studio.ui.widgets.basics import row
from studio.ui.widgets.slider import Slider


class LayersDock(QWidget):
    def __init__(self, controller: DocumentController) -> None:
        super().__init__()
        self._controller = controller
        self.list = LayerList(controller)
        self.blend = QComboBox()
        self.blend.setAccessibleName("Blend mode")
        self.blend.setToolTip("How the layer mixes with those under it")
        self.blend.setMaxVisibleItems(16)
        self.blend.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.blend.activated.connect(self._set_blend)
        self.opacity = Slider("Opacity", 0, 100, 100, "%", "The layer's opacity")
        self.opacity.valueChanged.connect(self._set_opacity)
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(10, 2, 10, 6)
        self._layout.setSpacing(5)
        self._modes = row(self.blend, spacing=2)
        for widget in (self._modes, self.opacity, self.list):
            self._layout.addWidget(widget)
        controller.changed.connect(self._show)
        self._show()

    def sizeHint(self) -> QSize:
        return QSize(228, 420)

    def add_actions(self, actions: Actions, menu: QMenu) -> None:
        def tool(key: str) -> QToolButton:
            button = QToolButton()
            button.setDefaultAction(actions[key])
            button.setIconSize(QSize(18, 18))
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            return button

        modes = self._modes.layout()
        assert modes
        for key in ("alpha_lock", "clip", "reference"):
            modes.addWidget(tool(key))
        buttons = map(tool, ("new_layer", "group", "mask", "raise_layer", "lower_layer", "merge"))
        self._layout.addWidget(row(*buttons, None, tool("delete_layer"), spacing=1))

        def pop_up(point: QPoint) -> None:
            menu.popup(self.list.viewport().mapToGlobal(point))

        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.list.customContextMenuRequested.connect(pop_up)

    def _set_blend(self) -> None:
        document = self._controller.document
        self._controller.commit(
            "Blend mode", document.with_layer(document.active.id, blend=self.blend.currentData())
        )

    def _set_opacity(self, percent: int) -> None:
        document = self._controller.document
        layer_id = document.active.id
        self._controller.commit(
            "Opacity", document.with_layer(layer_id, opacity=percent / 100), f"opacity {layer_id}"
        )

    def _show(self) -> None:
        layer = self._controller.document.active
        modes = (*BLEND_MODES, PASS_THROUGH) if isinstance(layer, Group) else BLEND_MODES
        if self.blend.count() != len(modes):
            self.blend.clear()
            for mode in modes:
                self.blend.addItem(blend_title(mode), mode)
        self.blend.setCurrentIndex(self.blend.findData(layer.blend))
        self.opacity.show_value(round(layer.opacity * 100))
