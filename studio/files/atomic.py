"""Writing a file so that a full disk or a kill leaves the old one whole."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from studio.errors import InkdeskError


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` once the block ends without an error.

    Missing folders are made, a symbolic link is written through, and permissions are kept.
    """
    target = Path(os.path.realpath(path))
    # Not named after the target, whose name may already be as long as the file system allows.
    partial = target.with_name(f".inkdesk-{secrets.token_hex(6)}.part")
    try:
        if target.exists():
            _check_replaceable(target, path)
        target.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("x+b") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        with suppress(OSError):  # no older file, or a file system without permissions
            shutil.copymode(target, partial)
        partial.replace(target)
    except OSError as error:
        raise InkdeskError(f"Cannot save {path}: {cause_of(error)}.") from error
    finally:
        with suppress(OSError):
            partial.unlink()


def write_atomically(path: str | os.PathLike[str], content: bytes | str) -> None:
    """Replace `path` with `content`; text is written as UTF-8."""
    with atomic_write(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def cause_of(error: Exception) -> str:
    """An error as the end of a sentence, without its number or the path it repeats."""
    text = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return (text[0].lower() + text[1:]).strip().rstrip(".")


def _check_replaceable(target: Path, shown: str | os.PathLike[str]) -> None:
    # A rename asks neither question: it would replace a device or a write-protected file.
    if not target.is_file():
        kind = "a folder" if target.is_dir() else "not an ordinary file"
        raise InkdeskError(f"Cannot save {shown}: it is {kind}.")
    if not os.access(target, os.W_OK):
        raise InkdeskError(f"Cannot save {shown}: the file is read-only.")
