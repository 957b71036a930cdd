"""The arguments and the terminal output that the commands share."""

import atexit
import signal
import sys
import threading
import time
import warnings
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from studio.errors import InkdeskError
from studio.runtime import tuning
from studio.runtime.progress import Progress

if TYPE_CHECKING:  # it loads Pillow, which --help does not need
    from studio.assistants.batch import Batch, Convert

Inputs = Annotated[
    list[Path], typer.Argument(metavar="IN...", help="Pictures, folders of pictures, or - for stdin.")
]
# A string, because Path would drop the trailing slash that marks a folder.
Output = Annotated[
    str, typer.Option("--output", "-o", metavar="OUT", help="A file, a folder ending in /, or - for stdout.")
]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace files in the folder OUT, instead of numbering new ones.")
]
Device = Annotated[str | None, typer.Option(help="cpu, cuda or mps. By default the fastest one here.")]
Weights = Annotated[Path | None, typer.Option(metavar="FILE", help="A model made by inkdesk-train.")]

REPEAT_SECONDS = 2.0  # between two lines of progress with the same message
INTERRUPTED = 130  # the exit status after Ctrl-C
_interrupted = threading.Event()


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
    """A command that runs for long must call `checkpoint`, as `terminal_progress` and `convert_all` do."""
    _interrupted.clear()
    previous = signal.getsignal(signal.SIGINT)
    if previous is not signal.SIG_IGN:  # as it is in a shell's background job
        signal.signal(signal.SIGINT, _interrupt)
    tuning.pause_collector()
    warnings.filterwarnings("ignore", module=r"PIL\.TiffImagePlugin")  # about metadata, which is not used
    try:
        app(list(arguments))
    except Exception as error:
        if _interrupted.is_set():  # an import that is cut short fails in its own way
            sys.exit(INTERRUPTED)
        if not isinstance(error, InkdeskError | OSError):
            raise
        say(f"error: {error}")
        sys.exit(1)
    finally:
        tuning.resume_collector()
        signal.signal(signal.SIGINT, previous)


def _interrupt(*_: object) -> None:
    _interrupted.set()
    raise KeyboardInterrupt


def checkpoint() -> None:
    """Raises a Ctrl-C again that was lost: Python ignores one in a finalizer, and imports may catch it."""
    if _interrupted.is_set():
        raise KeyboardInterrupt
    if "torch" in sys.modules:
        tuning.resume_collector()


def say(message: str) -> None:
    typer.echo(message, err=True)


def terminal_progress() -> Progress:
    """Prints each new message to stderr, and the percentage now and then while it stays the same."""
    shown, shown_at = "", 0.0

    def show(fraction: float, message: str) -> None:
        nonlocal shown, shown_at
        checkpoint()
        if message and (message != shown or time.monotonic() - shown_at > REPEAT_SECONDS):
            shown, shown_at = message, time.monotonic()
            say(f"[{fraction:4.0%}] {message}")

    return Progress(show)


def plan(
    inputs: Sequence[Path], output: str, overwrite: bool, suffix: str = ".png", keep: Sequence[Path] = ()
) -> "Batch":
    """A command's batch, checked before any model is loaded."""
    from studio.assistants.batch import Batch

    if not output:
        raise InkdeskError("-o is empty: name a file or a folder")
    if list(inputs) == [Path("-")]:
        folder = TemporaryDirectory()
        atexit.register(folder.cleanup)
        inputs = [Path(folder.name, "stdin")]  # a picture's content says its format
        inputs[0].write_bytes(sys.stdin.buffer.read())
    batch = Batch(inputs, output, suffix, keep, overwrite)
    if output == "-":
        if len(batch.sources) > 1:
            raise InkdeskError(f"-o - writes one picture to standard output, not {len(batch.sources)}")
        if sys.stdout.isatty() and suffix != ".svg":
            raise InkdeskError("-o - writes a picture to standard output: send that to a pipe or a file")
        batch.to_stream = sys.stdout.buffer
    return batch


def convert_all(batch: "Batch", convert: "Convert") -> None:
    """Run a batch, telling stderr of each file, and exit with 1 if one failed."""
    tuning.resume_collector()
    for note in batch.notes:
        say(note)
    for done, source in enumerate(batch.sources):
        checkpoint()
        say(f"[{done / len(batch.sources):4.0%}] {source.name}")
        notes = len(batch.notes)
        written = batch.convert_one(source, convert)
        checkpoint()
        if not written:
            say(f"error: {batch.failures[-1]}")
        for note in batch.notes[notes:]:
            say(note)
    if batch.failures:
        raise typer.Exit(1)
