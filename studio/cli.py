"""The `inkdesk` command: the window, or one assistant on files."""

import sys
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated

import typer

from studio.assistants.registry import ASSISTANTS
from studio.assistants.terminal import new_app, run_app
from studio.shortcut import shortcut


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"inkdesk {version('inkdesk')}")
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


def main() -> None:
    app = new_app("Inkdesk, a drawing assistant. With no command, `inkdesk [FILE...]` opens the window.")
    app.callback()(_options)
    app.command(hidden=True)(window)
    commands = [
        *(resolve_name(it) for assistant in ASSISTANTS.values() for it in assistant.commands),
        shortcut,
    ]
    for command in commands:
        app.command()(command)
    arguments, names = sys.argv[1:], [command.__name__ for command in commands]
    is_command = arguments and (arguments[0] in names or arguments[0].startswith("-"))
    run_app(app, arguments if is_command else ["window", *arguments])
