"""Several photos dropped on a panel: each is converted into a folder."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QFileDialog

from studio.errors import InkdeskError
from studio.runtime.progress import Progress
from studio.ui.controllers.clipboard import incoming
from studio.ui.controllers.document import DocumentController
from studio.ui.controllers.jobs import JobQueue
from studio.ui.widgets.pictures import PictureSource

MOST_NAMED = 5
Convert = Callable[[Path, Path], None]  # from a photo's file to its result's; it runs in a job


class PhotoSource(PictureSource):
    """Also takes several files, or a folder."""

    _dropped = Signal(list)

    def __init__(
        self,
        controller: DocumentController,
        queue: JobQueue,
        many: Callable[[list[Path]], object],
        height: int,
    ) -> None:
        super().__init__(controller, queue, "Drop photos here", height)
        # Queued, so that the program the files came from is not held up by a dialog.
        self._dropped.connect(many, Qt.ConnectionType.QueuedConnection)

    def convert_all(self, paths: list[Path], convert: Convert, results: str) -> None:
        """Into a folder that the user chooses. `results` is what they are called, such as "cut-outs"."""
        if folder := QFileDialog.getExistingDirectory(self, f"Save the {results} in", str(paths[0].parent)):
            _export_all(self._controller, paths, Path(folder), convert, results)

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [source for source in incoming(event.mimeData()) if isinstance(source, Path)]
        if len(paths) > 1 or any(path.is_dir() for path in paths):
            event.acceptProposedAction()
            self._dropped.emit(paths)
        else:
            super().dropEvent(event)


def _export_all(
    controller: DocumentController, paths: list[Path], folder: Path, convert: Convert, results: str
) -> None:
    """No file that is in the folder already is replaced.

    Each photo is an export of its own: the window waits for the batch, and other exports go between.
    """
    from studio.assistants.batch import Batch

    plan = cache(partial(Batch, paths, folder))

    def work(index: int, progress: Progress) -> str | None:
        batch = plan()
        pairs, failures = batch.sources, batch.failures
        progress.report(index / len(pairs), f"Making {results}: {index + 1} of {len(pairs)}")
        batch.convert_one(pairs[index], convert)
        if index + 1 < len(pairs):
            return None
        summary = f"Saved {len(pairs) - len(failures)} of {len(pairs)} {results} in {folder}."
        if failures:
            raise InkdeskError(
                "\n".join([summary, *failures[:MOST_NAMED], *["…"] * (len(failures) > MOST_NAMED)])
            )
        return summary

    def start(index: int) -> None:
        controller.exporting.submit(
            partial(work, index),
            lambda summary: controller.say(summary) if summary else start(index + 1),
            f"Making {results}",
        )

    start(0)
