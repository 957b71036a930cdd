"""A spare list of a library's folders, beside it. All else in a library can be computed again."""

import json
from pathlib import Path

from studio.files.atomic import write_atomically

FORMAT = 1


def spare_file(library: Path) -> Path:
    return library.with_name(f"{library.name}.folders")


def spare_folders(library: Path) -> list[str]:
    try:
        return json.loads(spare_file(library).read_bytes())["folders"]
    except (OSError, ValueError):
        return []


def keep_spare(library: Path, folders: list[str]) -> None:
    if folders != spare_folders(library):
        write_atomically(spare_file(library), json.dumps({"format": FORMAT, "folders": folders}))
