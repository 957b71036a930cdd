"""File dialogs, each starting in the folder that was used last."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from studio.ui.controllers.settings import Settings
from studio.ui.widgets import basics


def _patterns(suffixes: Iterable[str]) -> str:
    """Both cases: cameras write .JPG, and some systems' dialogs tell the two apart."""
    return " ".join(f"*{suffix} *{suffix.upper()}" for suffix in sorted(suffixes))


def _folder(settings: Settings) -> Path:
    return Path(settings.get("folder", str(Path.home())))


def choose_picture(parent: QWidget, settings: Settings, drawings: bool = False) -> Path | None:
    from studio.files.pictures import PICTURE_SUFFIXES

    title = "Drawings and pictures" if drawings else "Pictures"
    kinds = f"{title} ({_patterns(PICTURE_SUFFIXES)});;All files (*)"
    options = QFileDialog.Option.HideNameFilterDetails
    name, _ = QFileDialog.getOpenFileName(parent, "Open", str(_folder(settings)), kinds, options=options)
    if not name:
        return None
    settings.set("folder", str(Path(name).parent))
    return Path(name)


def choose_target(
    parent: QWidget, settings: Settings, title: str, stem: str, kinds: Mapping[str, str]
) -> Path | None:
    """Where to write. `kinds` maps endings to their names; the answer ends in one of them."""
    filters = {f"{name} (*{suffix})": suffix for suffix, name in kinds.items()}
    stem = "".join("_" if letter in '\\/:*?"<>|' else letter for letter in stem)
    start = _folder(settings) / f"{stem}{next(iter(kinds))}"
    name, chosen = QFileDialog.getSaveFileName(parent, title, str(start), ";;".join(filters))
    if not name:
        return None
    path = Path(name)
    if path.suffix.lower().replace(".jpeg", ".jpg").replace(".tiff", ".tif") not in kinds:
        path = path.with_name(path.name + filters.get(chosen, next(iter(kinds))))
        # The dialog asked about the name as it was typed, not about this one.
        if path.exists() and not basics.ask(
            parent, f"Replace “{path.name}”?", "It exists already.", "Replace"
        ):
            return None
    settings.set("folder", str(path.parent))
    return path
