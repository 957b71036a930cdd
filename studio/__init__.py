"""Inkdesk's Python API. Each name loads on first use, so importing this loads neither torch nor Qt."""

from importlib import import_module
from typing import Any

_HOMES = {
    "InkdeskError": "errors",
    "Library": "assistants.search.api",
    "cartoonize": "assistants.cartoon.api",
    "clean": "assistants.lines.api",
    "matte": "assistants.matte.api",
    "open_image": "files.pictures",
    "trace": "assistants.lines.tracing",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'studio' has no attribute {name!r}")
    return getattr(import_module(f"studio.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
