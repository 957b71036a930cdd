"""Inkdesk's Python API. Each name loads on first use, so importing this loads neither torch nor Qt."""

from pkgutil import resolve_name
from typing import Any

__version__ = "0.2.0.dev0"


def _homes() -> dict[str, str]:
    assistants = resolve_name("studio.assistants.registry:ASSISTANTS")
    homes = ["studio.errors:InkdeskError", "studio.files.pictures:open_image"]
    homes += [home for assistant in assistants.values() for home in assistant.api]
    return {home.partition(":")[2]: home for home in homes}


def __getattr__(name: str) -> Any:
    if name == "__all__":
        return list(_homes())
    if name not in _homes():
        raise AttributeError(f"module 'studio' has no attribute {name!r}")
    return resolve_name(_homes()[name])


def __dir__() -> list[str]:
    return list(_homes())
