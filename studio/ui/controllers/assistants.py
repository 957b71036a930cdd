"""The window's assistants: which is in front, and whose preview the canvas shows."""

from PySide6.QtCore import QObject, Signal

from studio.assistants.registry import ASSISTANTS
from studio.ui.controllers.assistant import AssistantController
from studio.ui.controllers.document import DocumentController
from studio.ui.controllers.preview import Preview


class Assistants(QObject):
    front_changed = Signal(AssistantController)
    preview_changed = Signal(Preview)

    def __init__(self, documents: DocumentController) -> None:
        super().__init__(documents)
        self.front: AssistantController | None = None
        self._documents = documents
        self._controllers: dict[str, AssistantController] = {}
        self._shown: AssistantController | None = None

    def bring_to_front(self, name: str) -> AssistantController:
        """Each is made the first time that it is asked for."""
        if name not in self._controllers:
            self._controllers[name] = AssistantController(ASSISTANTS[name], self._documents)
            self._controllers[name].changed.connect(self._choose_preview)
        if (wanted := self._controllers[name]) is not self.front:
            self.front_changed.emit(wanted)  # its panel is built before it becomes active
            self.front = wanted
            self._choose_preview()
        return wanted

    def _choose_preview(self) -> None:
        """A preview on the drawing, such as live ink, stays while the front assistant has none."""
        drafted = [it for it in self._controllers.values() if it.preview.draft and it.preview.draft.layers]
        on_drawing = (it for it in drafted if not it.preview.stage)
        shown = self.front if self.front in drafted else next(on_drawing, self.front)
        if shown and shown is not self._shown:
            self._shown = shown
            self.preview_changed.emit(shown.preview)
        for controller in self._controllers.values():
            controller.set_active(controller in (self.front, self._shown))
