"""Saying what is wrong with a training folder."""

from collections.abc import Sequence
from pathlib import Path

from studio.assistants.search.library.scan import pictures_under
from studio.assistants.training import TASK_INFO
from studio.errors import InkdeskError

MAX_LISTED = 20  # bad files
MAX_EXAMPLES = 3  # names of folders, or bad files that are always listed


class DatasetError(InkdeskError):
    """A sentence for each file that won't do or, without `files`, one about the whole folder."""

    def __init__(self, message: str = "", files: Sequence[str] = ()) -> None:
        more = [f"and {len(files) - MAX_LISTED:,} more"] if len(files) > MAX_LISTED else []
        listing = "\n  ".join(["Mend or remove these files first:", *files[:MAX_LISTED], *more])
        super().__init__(message or listing)
        self.files = files

    def explained(self, task: str, folder: Path) -> str:
        """If half of the files won't do, the folder is of the wrong kind, and a list would not help."""
        pictures = pictures_under(folder)
        if self.files and (len(self.files) <= MAX_EXAMPLES or 2 * len(self.files) < len(pictures)):
            return str(self)
        cause = f"{len(self.files):,} files won't do. For one, {self.files[0]}" if self.files else str(self)
        lines = [
            f"Cannot use {folder}.",
            f"Expected: {TASK_INFO[task].data}",
            f"Found: {_describe_contents(folder, pictures)}.",
        ]
        return "\n  ".join([*lines, cause])


def _describe_contents(folder: Path, pictures: list[Path]) -> str:
    paths = [picture.relative_to(folder).parts for picture in pictures]
    loose, inner = sum(len(parts) == 1 for parts in paths), sorted({parts[0] for parts in paths if parts[1:]})
    found = [f"{_plural(loose, 'picture')} in no subfolder"] if loose else []
    if inner:
        names = ", ".join(inner[:MAX_EXAMPLES]) + ", …" * (len(inner) > MAX_EXAMPLES)
        found.append(f"{_plural(len(paths) - loose, 'picture')} in {_plural(len(inner), 'folder')} ({names})")
    return " and ".join(found) or "no pictures"


def _plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
