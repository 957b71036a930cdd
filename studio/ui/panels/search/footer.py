"""The Search panel's footer: what the library holds, and the buttons that index it."""

from PySide6.QtWidgets import QFileDialog, QVBoxLayout, QWidget

from studio.assistants.search.models import SIGLIP_PICTURES
from studio.ui.controllers.library import LibraryController
from studio.ui.panels.search.dialogs import FolderList
from studio.ui.widgets.basics import button, fill, icon_button, label, row


class LibraryFooter(QWidget):
    def __init__(self, library: LibraryController, models: QWidget) -> None:
        super().__init__()
        self._library = library
        self.dialog = FolderList(self, self.add_folder, library.remove_folder, models)
        self.summary = label(role="hint", wrap=False)
        self.pause_button = icon_button("pause", "Pause indexing", library.indexing.cancel)
        self.scan_button = icon_button(
            "refresh", "Resume indexing, or look for new and changed photos", library.index
        )
        self.meaning_button = button(
            f"Search by meaning too ({SIGLIP_PICTURES.megabytes} MB)…",
            library.offer_meaning,
            "download",
            "SigLIP 2 finds the right subject far more often.",
        )
        folders = icon_button("folder-multiple-image", "Folders, skipped files and model", self.dialog.show)
        add = icon_button("folder-plus-outline", "Add a folder of photos", self.add_folder)
        buttons = row(self.summary, None, self.pause_button, self.scan_button, add, folders, spacing=2)
        fill(QVBoxLayout(self), self.meaning_button, buttons)
        library.changed.connect(self._show)
        self._show()

    def add_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Add a folder of photos"):
            self._library.add_folder(folder)

    def _show(self) -> None:
        contents, busy = self._library.contents, self._library.indexing.busy
        notes = [f"{contents.photos:,} photo{'s' * (contents.photos != 1)}"]
        notes += ["paused"] if self._library.unfinished and not busy else []
        notes += [f"{len(contents.skipped):,} skipped"] if contents.skipped and len(notes) < 2 else []
        self.setHidden(contents.damaged)
        self.summary.setText(", ".join(notes))
        self.pause_button.setVisible(busy)
        self.scan_button.setVisible(not busy and bool(contents.folders))
        self.meaning_button.setVisible(bool(contents.folders) and not contents.has_siglip)
        self.dialog.show_library(contents.folders, contents.skipped)
