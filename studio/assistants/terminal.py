"""The arguments and the terminal output that the commands share."""

import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated

import typer

from studio.errors import InkdeskError
from studio.runtime.collector import spare_modules
from studio.runtime.progress import Progress

Inputs = Annotated[list[Path], typer.Argument(metavar="IN...", help="Pictures, or folders of pictures.")]
# A string, because Path would drop the trailing slash that marks a folder.
Output = Annotated[
    str, typer.Option("--output", "-o", metavar="OUT", help="A file, or a folder ending in /.")
]
Device = Annotated[str | None, typer.Option(help="cpu, cuda or mps. By default the fastest one here.")]
Weights = Annotated[Path | None, typer.Option(metavar="FILE", help="A model made by inkdesk-train.")]

REPEAT_SECONDS = 2.0


def new_app(summary: str) -> typer.Typer:
    """Plain output: it starts faster, and brackets in file names are not read as markup."""
    return typer.Typer(
        help=summary,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def run_app(app: typer.Typer, arguments: Sequence[str]) -> None:
    spare_modules()
    try:
        app(list(arguments))
    except (InkdeskError, OSError) as error:
        say(f"error: {error}")
        sys.exit(1)


def say(message: str) -> None:
    typer.echo(message, err=True)


def terminal_progress() -> Progress:
    """Prints each new message to stderr, and the percentage now and then while it stays the same."""
    shown, shown_at = "", 0.0

    def show(fraction: float, message: str) -> None:
        nonlocal shown, shown_at
        if message and (message != shown or time.monotonic() - shown_at > REPEAT_SECONDS):
            shown, shown_at = message, time.monotonic()
            say(f"[{fraction:4.0%}] {message}")

    return Progress(show)


def convert_all(pairs: Sequence[tuple[Path, Path]], convert: Callable[[Path, Path], None]) -> None:
    """Run a planned batch, name each bad file on stderr, and exit with 1 if there was one."""
    from studio.assistants import batch

    if batch.run(pairs, convert, lambda cause: say(f"error: {cause}"), terminal_progress()):
        raise typer.Exit(1)
