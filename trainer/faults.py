"""Saying what is wrong with a training folder."""

from collections.abc import Sequence
from pathlib import Path

from studio.assistants.search.library.scan import pictures_under
from studio.assistants.training import LESSONS
from studio.errors import InkdeskError

MOST_LISTED = 20
FEW = 3


class BadData(InkdeskError):
    """A sentence for each file that won't do or, without `files`, one about the whole folder."""

    def __init__(self, message: str = "", files: Sequence[str] = ()) -> None:
        more = [f"and {len(files) - MOST_LISTED:,} more"] if len(files) > MOST_LISTED else []
        listing = "\n  ".join(["Mend or remove these files first:", *files[:MOST_LISTED], *more])
        super().__init__(message or listing)
        self.files = files

    def explained(self, task: str, folder: Path) -> str:
        """If half of the files won't do, the folder is of the wrong kind, and a list would not help."""
        pictures = pictures_under(folder)
        if self.files and (len(self.files) <= FEW or 2 * len(self.files) < len(pictures)):
            return str(self)
        cause = f"{len(self.files):,} files won't do. For one, {self.files[0]}" if self.files else str(self)
        lines = [
            f"Cannot use {folder}.",
            f"Expected: {LESSONS[task].data}",
            f"Found: {_census(folder, pictures)}.",
        ]
        return "\n  ".join([*lines, cause])


def _census(folder: Path, pictures: list[Path]) -> str:
    paths = [picture.relative_to(folder).parts for picture in pictures]
    loose, inner = sum(len(parts) == 1 for parts in paths), sorted({parts[0] for parts in paths if parts[1:]})
    found = [f"{_counted(loose, 'picture')} in no subfolder"] if loose else []
    if inner:
        names = ", ".join(inner[:FEW]) + ", …" * (len(inner) > FEW)
        found.append(
            f"{_counted(len(paths) - loose, 'picture')} in {_counted(len(inner), 'folder')} ({names})"
        )
    return " and ".join(found) or "no pictures"


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
