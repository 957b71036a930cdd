"""The `inkdesk` command: the window, or one assistant on files."""

import glob
import os
import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any

import typer

from studio import __version__
from studio.assistants.registry import ASSISTANTS
from studio.assistants.terminal import new_app, run_app, say
from studio.integration.krita import krita
from studio.integration.shortcut import shortcut


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"inkdesk {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def window(files: Annotated[list[Path] | None, typer.Argument()] = None) -> None:
    """Open the window."""
    from studio.ui.app.startup import run

    raise typer.Exit(run(files or []))


def _matches(path: Path) -> list[Path]:
    """What `*` and `?` stand for, or else the path itself. Brackets are plain letters, as on Windows."""
    if not {"*", "?"} & set(str(path)) or os.path.lexists(path):
        return [path]
    found = glob.glob(str(path).replace("[", "[[]"))  # noqa: PTH207 (Path.glob takes no absolute pattern)
    return sorted(map(Path, found)) or [path]


def _with_wildcards(command: Callable[..., None]) -> Callable[..., None]:
    """Expands a command's lists of files, which Windows' shells leave to the program. Words stay as typed."""

    @wraps(command)
    def expanded(**values: Any) -> None:
        for name, value in values.items():
            if isinstance(value, list) and all(isinstance(item, Path) for item in value):
                values[name] = [match for path in value for match in _matches(path)]
        command(**values)

    return expanded


def _is_file(argument: str) -> bool:
    """A bare word that names nothing is a mistyped command, and no reason to open the window."""
    return bool(set(argument) & set("./\\*?")) or os.path.lexists(argument)


def main() -> None:
    app = new_app("Inkdesk, a drawing assistant. With no command, `inkdesk [FILE...]` opens the window.")
    app.callback()(_options)
    app.command(hidden=True)(_with_wildcards(window))
    commands = [
        *(resolve_name(it) for assistant in ASSISTANTS.values() for it in assistant.commands),
        shortcut,
        krita,
    ]
    for command in commands:
        app.command()(_with_wildcards(command))
    arguments, names = sys.argv[1:], [command.__name__ for command in commands]
    first = arguments[0] if arguments else "."
    for assistant in ASSISTANTS.values():  # "cutout" is too unlike "matte" for the usual suggestion
        panel = assistant.title.lower()
        if first.lower() in (panel, panel.replace("-", "")) and first not in names and not _is_file(first):
            say(f"error: the command for {assistant.title} is '{assistant.commands[-1].rpartition(':')[2]}'")
            sys.exit(2)
    is_command = first in names or first.startswith("-") or not _is_file(first)
    run_app(app, arguments if is_command else ["window", *arguments])
