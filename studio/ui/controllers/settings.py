"""What the window remembers between runs."""

import json
from typing import Any, TypeVar

from PySide6.QtCore import QSettings

from studio.paths import data_folder

T = TypeVar("T")


class Settings:
    """JSON values by key. A missing or damaged one reads as its default."""

    def __init__(self) -> None:
        self._store = QSettings(str(data_folder() / "settings.ini"), QSettings.Format.IniFormat)

    def get(self, key: str, default: T) -> T:
        try:
            value = json.loads(str(self._store.value(key)))
        except ValueError:
            return default
        return value if isinstance(value, type(default)) else default

    def set(self, key: str, value: Any) -> None:
        self._store.setValue(key, json.dumps(value))

    def flush(self) -> None:
        self._store.sync()
