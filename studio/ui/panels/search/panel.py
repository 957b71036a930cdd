"""Photos of what is being drawn, found again after every stroke."""

from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QImage
from PySide6.QtWidgets import QWidget

from studio.assistants.search.models import SIGLIP_WORDS
from studio.assistants.search.session import QUERY_SIDE, Matches
from studio.ui.canvas.widget import Canvas
from studio.ui.controllers import file_dialogs
from studio.ui.controllers.assistant import AssistantController
from studio.ui.controllers.clipboard import accept_copy, incoming
from studio.ui.controllers.jobs import Policy
from studio.ui.controllers.library import LibraryController, LibrarySummary
from studio.ui.panels.base import Panel
from studio.ui.panels.controls import watch
from studio.ui.panels.search.actions import ResultActions
from studio.ui.panels.search.footer import LibraryFooter
from studio.ui.panels.search.grid import ResultGrid, ResultModel
from studio.ui.panels.search.marks import MarksRow
from studio.ui.qimage import thumbnail
from studio.ui.widgets.basics import button, column, icon_button, label, line_edit, row
from studio.ui.widgets.fitted import FittedImage

TYPING_MS = 400  # a pause after which words count
LAYERS = {"⅓": "The first third of the strokes", "⅔": "The first two thirds", "All": "All strokes"}
WORDS_NOTICE = f"Words need a download of {SIGLIP_WORDS.megabytes / 1000:.1f} GB. Press Enter to get it."


class SearchPanel(Panel):
    def __init__(self, assistant: AssistantController, canvas: Canvas) -> None:
        super().__init__(assistant, canvas)
        self.library = library = LibraryController(assistant, self.downloads)
        self.library_footer = LibraryFooter(library, self.controls["model"])
        self.results = ResultModel(assistant.documents.jobs.queue(Policy.QUEUE), self._thumbnail)
        self.grid = ResultGrid(self.results)
        self._has_query = False
        self.marks, self.notice = MarksRow(assistant), label()
        self.result_actions = ResultActions(self, self.grid, self.marks)
        self._query, self._advice = self._make_query(), self._make_advice()
        for widget in (
            self._query,
            self.notice,
            self.grid,
            self._advice,
            self.marks,
            self.result_actions.buttons,
        ):
            self.body.addWidget(widget, widget in (self.grid, self._advice))
        self.footer.addWidget(self.library_footer)
        self.setAcceptDrops(True)
        for queue in (library.indexing, library.maintenance):
            self.status.watch(queue)
        self.preview.changed.connect(self._show_matches)
        library.changed.connect(self._show_matches)
        assistant.taken.connect(lambda _: assistant.set(example=None))
        for name in ("words", "balance", "example", "marks"):
            watch(assistant, name, lambda _: self.grid.scrollToTop())
        watch(assistant, "marks", self.results.show_marks)
        watch(assistant, "model", lambda _: library.open())
        self._show_matches()

    def _make_query(self) -> QWidget:
        self.layers = [FittedImage(share) for share in LAYERS]
        for view, tip in zip(self.layers, LAYERS.values(), strict=True):
            view.setFixedSize(QUERY_SIDE // 2, QUERY_SIDE // 2)
            view.setToolTip(tip)
        self.back_button = icon_button("draw", "Search by the drawing again", self.trigger)
        by_file = icon_button("image-search-outline", "Search by a picture file", self.choose_picture)
        self.words = line_edit("Words", "Add words: black dog, on grass…")
        self.words.setClearButtonEnabled(True)
        typing = QTimer(self, singleShot=True, interval=TYPING_MS)
        typing.timeout.connect(lambda: self.assistant.set(words=self.words.text()))
        self.words.textChanged.connect(lambda: typing.start())
        self.words.returnPressed.connect(self._enter_words)
        watch(self.assistant, "words", self._show_words)
        views = row(
            label("Searching\nby", "hint", wrap=False),
            *self.layers,
            None,
            self.back_button,
            by_file,
            spacing=3,
        )
        return column(views, self.words, self.controls["balance"], self.controls["mirror"])

    def _make_advice(self) -> QWidget:
        self.hint = label(role="hint")
        self.hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.hint.setContentsMargins(0, 0, 0, 8)
        self.add_button = button(
            "Add a folder of photos…", self.library_footer.add_folder, "folder-plus-outline", primary=True
        )
        self.rebuild_button = button(
            "Rebuild the library", self.library.rebuild, "wrench-outline", primary=True
        )
        return column(None, self.hint, self.add_button, self.rebuild_button, None)

    def show_state(self) -> None:
        super().show_state()
        assistant = self.assistant
        by_drawing = (
            assistant.source is assistant.session.default_source and not assistant.parameters["example"]
        )
        self.back_button.setVisible(not by_drawing)

    def choose_picture(self) -> None:
        if path := file_dialogs.choose_picture(self, self.assistant.documents.settings):
            self.assistant.take(path)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.source() is not self.grid:
            accept_copy(event)

    def dropEvent(self, event: QDropEvent) -> None:
        if accept_copy(event):
            self.assistant.take(incoming(event.mimeData())[0])

    def _show_words(self, words: str) -> None:
        if words != self.words.text():  # or the cursor would jump to the end
            self.words.setText(words)

    def _enter_words(self) -> None:
        self.canvas.setFocus()
        self.assistant.set(words=self.words.text())
        if self.words.text().strip() and not self.library.contents.has_words:
            self.library.offer_words()

    def _show_matches(self) -> None:
        contents, draft = self.library.contents, self.preview.draft
        found = draft.state if draft and contents.photos else Matches()
        was_drawn, self._has_query = self._has_query, found.query is not None
        if was_drawn and draft and not self._has_query:  # the drawing that the marks were about is gone
            self.assistant.set(marks={})
        paths, views = found.paths, found.thumbnails
        if (list(paths), found.mirrored) != (self.results.paths, self.results.mirrored):
            self.results.show(list(paths), found.mirrored)
        needs_download = self.assistant.parameters["words"].strip() and not contents.has_words
        self.notice.setText(WORDS_NOTICE if needs_download else found.notice)
        self.notice.setVisible(bool(self.notice.text()))
        for view, pixels in zip(self.layers, [*views, None, None, None], strict=False):
            view.show_image(QImage() if pixels is None else thumbnail(pixels, QUERY_SIDE))
        self.hint.setText(_advice(contents, searched=bool(views)))
        self.grid.setVisible(bool(paths))
        self._advice.setVisible(not paths)
        self._query.setVisible(bool(contents.photos))
        self.add_button.setVisible(not contents.photos and not contents.damaged)
        self.rebuild_button.setVisible(contents.damaged)

    def _thumbnail(self, path: Path) -> bytes | None:
        return library.thumbnail(path) if (library := self.library.library) else None


def _advice(contents: LibrarySummary, searched: bool) -> str:
    """What stands in place of the results."""
    if contents.damaged:
        return (
            "The library, Inkdesk's index of your photos, is damaged. The photos themselves are not.\n\n"
            "Rebuilding saves your list of folders and whatever else can be read, and indexes the rest again."
        )
    away = not contents.photos and any(folder in contents.skipped for folder in contents.folders)
    if away or (contents.photos and searched):
        return (
            "Your photos are out of reach. If their drive is unplugged, plug it in and press the "
            "refresh button below. If they have moved, add their new folder."
        )
    if contents.photos:
        return (
            "Draw something, and photos of it appear here.\n\n"
            "Drag one onto the canvas to draw over it, or double-click it for a closer look."
        )
    if contents.folders:
        return "No photos have been found in your folders yet."
    return (
        "Search finds your own photos of what you draw.\n\nAdd a folder to begin. "
        "The photos stay where they are, unchanged, and never leave this machine."
    )
