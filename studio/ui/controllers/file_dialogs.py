"""File dialogs, each starting in the folder that was used last."""

import mimetypes
import os
from collections.abc import Iterable, Mapping
from itertools import chain, count
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from studio.files.formats import FORMATS, by_name
from studio.ui.controllers.settings import Settings
from studio.ui.widgets import basics

_PAINTING_SUFFIXES = (
    ".clip",
    ".xcf",
    ".procreate",
    ".sai",
    ".tga",
    ".exr",
    ".jxl",
)  # that Python has no type for


def _patterns(suffixes: Iterable[str]) -> str:
    """Both cases: cameras write .JPG, and some systems' dialogs tell the two apart."""
    return " ".join(f"*{suffix} *{suffix.upper()}" for suffix in sorted(suffixes))


def _folder(settings: Settings) -> Path:
    return Path(settings.get("folder", str(Path.home())))


def _unused(folder: Path, stem: str, suffixes: list[str]) -> Path:
    """A name that is free with each ending. A drawing is named after its scan, which must not be offered."""
    stems = chain([stem], (f"{stem}-{number}" for number in count(2)))
    free = next(it for it in stems if not any(os.path.lexists(folder / f"{it}{end}") for end in suffixes))
    return folder / f"{free}{suffixes[0]}"


def choose_picture(parent: QWidget, settings: Settings, drawings: bool = False) -> Path | None:
    title = "Drawings and pictures" if drawings else "Pictures"
    readable = (suffix for it in FORMATS if it.signature for suffix in it.suffixes)
    kinds = f"{title} ({_patterns(readable)});;All files (*)"
    options = QFileDialog.Option.HideNameFilterDetails
    name, _ = QFileDialog.getOpenFileName(parent, "Open", str(_folder(settings)), kinds, options=options)
    if not name:
        return None
    settings.set("folder", str(Path(name).parent))
    return Path(name)


def choose_target(
    parent: QWidget, settings: Settings, title: str, stem: str, kinds: Mapping[str, str]
) -> Path | None:
    """Where to write. `kinds` maps endings to their names; the answer ends in one of them.

    A name with no file type gets the chosen one, and a name with another type is refused.
    """
    filters = {f"{name} (*{suffix})": suffix for suffix, name in kinds.items()}
    stem = "".join("_" if letter in '\\/:*?"<>|' else letter for letter in stem)
    start = _unused(_folder(settings), stem, list(kinds))
    name, chosen = QFileDialog.getSaveFileName(parent, title, str(start), ";;".join(filters))
    if not name:
        return None
    path = Path(name)
    known = by_name(path)
    if path.suffix.lower() not in kinds and not (
        known and known.suffixes[0] in kinds and not known.read_drawing
    ):
        if known or path.suffix.lower() in {*mimetypes.types_map, *_PAINTING_SUFFIXES}:
            detail = f"End its name in one of {', '.join(kinds)}. The File menu has other exports."
            basics.ask(parent, f"“{path.name}” can't be written here.", detail, cancel="OK")
            return None
        path = path.with_name(path.name + filters.get(chosen, next(iter(kinds))))
        # The dialog asked about the name as it was typed, not about this one.
        if path.exists() and not basics.ask(
            parent, f"Replace “{path.name}”?", "It exists already.", "Replace"
        ):
            return None
    settings.set("folder", str(path.parent))
    return path
