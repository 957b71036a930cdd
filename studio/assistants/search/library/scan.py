"""Walking the user's folders for pictures."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from studio.files.pictures import PICTURE_SUFFIXES

Stamp = tuple[int, int]  # a file's size and time of change, in nanoseconds
_WINDOWS_HIDDEN = 0x2
# In lower case, since systems differ: Windows has written both $RECYCLE.BIN and $Recycle.Bin.
_RECYCLE_BINS = {"$recycle.bin", "recycler", "#recycle", "@recycle", "network trash folder"}
_SYSTEM_FOLDERS = {"system volume information", "@eadir", "#snapshot", "__macosx", "lost+found"}
_SKIPPED_NAMES = _RECYCLE_BINS | _SYSTEM_FOLDERS
_APPLE_LIBRARIES = ".photoslibrary", ".photolibrary", ".migratedphotolibrary", ".aplibrary"
_APPLE_ORIGINALS = "originals", "masters"  # the other folders hold previews of these


@dataclass
class Scan:
    files: dict[str, Stamp] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)  # files, folders and dead links, with the cause


def scan(roots: list[str], check: Callable[[], None] = lambda: None) -> Scan:
    """Hidden files and folders, recycle bins and Apple's previews are left out.

    Links are followed last, and never to a place already seen.
    """
    found, seen, links = Scan(), set[tuple[int, int]](), list[str]()
    waiting = sorted(roots, reverse=True)
    while waiting or links:
        check()
        folder = waiting.pop() if waiting else links.pop()
        try:
            status = os.stat(folder)  # noqa: PTH116 (pathlib would double the time of a scan)
            if status.st_ino and (status.st_dev, status.st_ino) in seen:
                continue
            seen.add((status.st_dev, status.st_ino))
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            found.unreadable[folder] = str(error.strerror)
            continue
        if folder.lower().endswith(_APPLE_LIBRARIES):
            entries = [entry for entry in entries if entry.name.lower() in _APPLE_ORIGINALS]
        for entry in entries:
            try:
                if _is_hidden(entry):
                    continue
                if entry.is_dir():
                    # A link back up would pull in everything around the chosen folder.
                    if not entry.is_symlink():
                        waiting.append(entry.path)
                    elif not Path(folder).resolve().is_relative_to(Path(entry).resolve()):
                        links.append(entry.path)
                elif entry.name[entry.name.rfind(".") :].lower() in PICTURE_SUFFIXES and entry.is_file():
                    status = entry.stat()
                    found.files[entry.path] = status.st_size, status.st_mtime_ns
                elif entry.is_symlink():
                    entry.stat()
            except OSError as error:
                found.unreadable[entry.path] = str(error.strerror)
    return found


def pictures_under(folder: Path) -> list[Path]:
    return sorted(map(Path, scan([str(folder)]).files))


def _is_hidden(entry: os.DirEntry[str]) -> bool:
    if entry.name.startswith(".") or entry.name.lower() in _SKIPPED_NAMES:
        return True
    return os.name == "nt" and bool(getattr(entry.stat(), "st_file_attributes", 0) & _WINDOWS_HIDDEN)
