"""A JSON copy of a library's list of folders, beside it. All else in a library can be computed again."""

import json
from pathlib import Path

from studio.files.atomic import write_atomically

FORMAT = 1


def backup_file(library: Path) -> Path:
    return library.with_name(f"{library.name}.folders")


def read_backup(library: Path) -> list[str]:
    try:
        return json.loads(backup_file(library).read_bytes())["folders"]
    except (OSError, ValueError):
        return []


def write_backup(library: Path, folders: list[str]) -> None:
    if folders != read_backup(library):
        write_atomically(backup_file(library), json.dumps({"format": FORMAT, "folders": folders}))
