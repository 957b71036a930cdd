"""Cutting out many dropped photos into a folder."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QDropEvent

from studio.errors import InkdeskError
from studio.runtime.progress import Progress
from studio.ui.desk import Desk
from studio.ui.picture import sources
from studio.ui.widgets.pictures import PictureSource

MOST_NAMED = 5


class PhotoSource(PictureSource):
    """Also takes several files, or a folder."""

    many = Signal(list)

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [source for source in sources(event.mimeData()) if isinstance(source, Path)]
        if len(paths) > 1 or any(path.is_dir() for path in paths):
            event.acceptProposedAction()
            self.many.emit(paths)
        else:
            super().dropEvent(event)


def cut_out_all(desk: Desk, paths: list[Path], folder: Path, weights: Path | None) -> None:
    """No file that is in the folder already is replaced.

    Each photo is an export of its own: the window waits for the batch, and other exports go between.
    """
    pairs: list[tuple[Path, Path]] = []
    failures: list[str] = []

    def work(index: int, progress: Progress) -> str | None:
        from studio.workflows import batch
        from studio.workflows.matte import matte_file

        if not pairs:
            pairs.extend(batch.plan(paths, folder, keep=list(folder.iterdir())))
        progress.report(index / len(pairs), f"Cutting out {index + 1} of {len(pairs)}")
        batch.run([pairs[index]], partial(matte_file, weights=weights), failures.append, Progress())
        if index + 1 < len(pairs):
            return None
        summary = f"Saved {len(pairs) - len(failures)} of {len(pairs)} cut-outs in {folder}."
        if failures:
            raise InkdeskError(
                "\n".join([summary, *failures[:MOST_NAMED], *["…"] * (len(failures) > MOST_NAMED)])
            )
        return summary

    def start(index: int) -> None:
        desk.exporting.submit(
            partial(work, index),
            lambda summary: desk.say(summary) if summary else start(index + 1),
            "Cutting out",
        )

    start(0)
