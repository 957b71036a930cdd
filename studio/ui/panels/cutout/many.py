"""Cutting out many dropped photos into a folder."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QDropEvent

from studio.errors import InkdeskError
from studio.runtime.progress import Progress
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


def cut_out_all(paths: list[Path], folder: Path, weights: Path | None, progress: Progress) -> str:
    """Returns what to tell the user. No file that is in the folder already is replaced."""
    from studio.workflows import batch
    from studio.workflows.matte import matte_file

    pairs = batch.plan(paths, folder, keep=list(folder.iterdir()))
    failures: list[str] = []
    batch.run(
        pairs, lambda source, target: matte_file(source, target, weights=weights), failures.append, progress
    )
    summary = f"Saved {len(pairs) - len(failures)} of {len(pairs)} cut-outs in {folder}."
    if failures:
        raise InkdeskError(
            "\n".join([summary, *failures[:MOST_NAMED], *["…"] * (len(failures) > MOST_NAMED)])
        )
    return summary
