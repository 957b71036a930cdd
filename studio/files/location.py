"""Which files an open drawing belongs to."""

from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple


class Location(NamedTuple):
    name: str = "Untitled"
    path: Path | None = None  # where Save writes
    stamp: float | None = None  # `modified_at(path)` when this window last read or wrote it
    source: Path | None = None  # the file that it came from, if writing over that would lose something

    @classmethod
    def from_json(cls, values: list[Any]) -> "Location":
        name, path, stamp, source = values
        return cls(name, path and Path(path), stamp, source and Path(source))


def modified_at(path: Path | None) -> float | None:
    with suppress(OSError):
        return path.stat().st_mtime if path else None
    return None
