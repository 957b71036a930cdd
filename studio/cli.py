"""The `inkdesk` command: the window, or one assistant on files."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from studio.assistants.cartoon.command import cartoon
from studio.assistants.lines.command import clean
from studio.assistants.matte.command import matte
from studio.assistants.search.command import index, search
from studio.assistants.terminal import new_app, run_app
from studio.shortcut import shortcut

COMMANDS: dict[str, Callable[..., None]] = {
    "clean": clean,
    "matte": matte,
    "cartoon": cartoon,
    "index": index,
    "search": search,
    "shortcut": shortcut,
}

app = new_app("Inkdesk, a drawing assistant. With no command, `inkdesk [FILE...]` opens the window.")
for _name, _command in COMMANDS.items():
    app.command(_name)(_command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"inkdesk {version('inkdesk')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


@app.command(hidden=True)
def window(files: Annotated[list[Path] | None, typer.Argument()] = None) -> None:
    """Open the window."""
    from studio.ui.app.startup import run

    raise typer.Exit(run(files or []))


def main() -> None:
    arguments = sys.argv[1:]
    is_command = arguments and (arguments[0] in COMMANDS or arguments[0].startswith("-"))
    run_app(app, arguments if is_command else ["window", *arguments])
