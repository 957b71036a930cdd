"""`IN... -o OUT`: naming each output so that no file is lost, and carrying on past a bad input."""

import os
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from studio.assistants.pages import PageList
from studio.errors import Cancelled, InkdeskError, is_out_of_memory
from studio.files.atomic import cause_of, write_atomically
from studio.files.formats import FORMATS, by_name
from studio.files.pictures import PICTURE_SUFFIXES

MAX_NAMES_LISTED = 20  # in a note on what a folder's batch leaves out
_INPUT_SUFFIXES = PICTURE_SUFFIXES | {suffix for it in FORMATS if it.pages for suffix in it.suffixes}
Convert = Callable[[Path, Path], object]  # reads the first file and writes the second


def pictures_in(folder: Path, suffixes: frozenset[str] = PICTURE_SUFFIXES) -> list[Path]:
    """The pictures directly inside a folder, hidden files aside."""
    return sorted(
        path
        for path in folder.iterdir()
        if path.suffix.lower() in suffixes and not path.name.startswith(".") and not path.is_dir()
    )


def expand(inputs: Sequence[Path]) -> list[Path]:
    """Each input once, with folders replaced by their pictures and PDFs."""
    files = [
        it for path in inputs for it in (pictures_in(path, _INPUT_SUFFIXES) if path.is_dir() else [path])
    ]
    if not files:
        raise InkdeskError(". ".join([f"No pictures in {', '.join(map(str, inputs))}", *skipped(inputs)]))
    return list(dict.fromkeys(files))


def namesake(source: Path, candidates: Sequence[Path], kind: str) -> Path:
    """The one file among `candidates`, from the folder of `kind`, that has the source's stem."""
    found = [path for path in candidates if path.stem == source.stem]
    found = found or [path for path in candidates if path.stem.casefold() == source.stem.casefold()]
    if len(found) != 1:
        raise InkdeskError(
            f"{source}: the {kind} folder has {len(found) or 'no'} pictures named {source.stem}"
        )
    return found[0]


def skipped(inputs: Sequence[Path]) -> list[str]:
    """Sentences that name the subfolders and other files that `expand` leaves out, hidden ones aside."""
    notes, given = [], set(inputs)
    for folder in filter(Path.is_dir, dict.fromkeys(inputs)):
        others = sorted(set(folder.iterdir()) - set(pictures_in(folder, _INPUT_SUFFIXES)) - given)
        for is_folder, kind in ((True, "subfolders"), (False, "not pictures")):
            names = [path.name for path in others if path.is_dir() == is_folder and path.name[0] != "."]
            if extra := names[MAX_NAMES_LISTED:]:
                names[MAX_NAMES_LISTED:] = [f"and {len(extra):,} more"]
            if names:
                notes.append(f"Skipped in {folder} ({kind}): {', '.join(names)}")
    return notes


class Batch:
    """The pictures among `inputs`, each to be converted into `out`.

    `out` is a folder if it is one, ends in a slash or has no ending. An output in it is named
    `<stem><suffix>`, or `<stem>-2<suffix>` and so on if that name is taken at the moment of saving. With
    `overwrite`, only the inputs, the files in `keep` and this batch's own outputs count as taken.
    Any other `out` is the one file to write.

    Each page of a PDF or TIFF is a source. Those of one input can go into one `out` that holds pages too.
    """

    def __init__(
        self,
        inputs: Sequence[Path],
        out: str | Path,
        suffix: str = ".png",
        keep: Sequence[Path] = (),
        overwrite: bool = False,
    ) -> None:
        self._pages = PageList(files := expand(inputs))
        self.sources, self.out, self.overwrite = self._pages.sources, Path(out), overwrite
        self.to_folder = self.out.is_dir() or str(out).endswith(("/", os.sep)) or not self.out.suffix
        self.suffix = suffix if self.to_folder else self.out.suffix.lower()
        self.notes = skipped(inputs)  # sentences for the user; one more for each numbered output
        self.failures: list[str] = []  # a sentence for each input that gave no output
        self.to_stream: BinaryIO | None = None  # if set, it gets the outputs in place of `out`
        self._protected = {_identity(path) for path in [*files, *keep]}
        self._source_stems = {source.stem.casefold() for source in self.sources}
        self._written_stems: set[str] = set()
        self._converted_pages: list[bytes] = []
        found = by_name(out) if len(self.sources) > 1 and not self.to_folder else None
        self._joiner = found.pages if found else None
        if self.to_folder and self.out.is_file():
            raise InkdeskError(f"{out} is a file. Name a folder, or a file with a picture's ending.")
        if not self.to_folder and len(files) > 1:
            raise InkdeskError(f"{out}: {len(files)} pictures need a folder as output; end it with /")
        if not (self.to_folder or self._joiner) and len(self.sources) > 1:
            raise InkdeskError(
                f"{out}: the {len(self.sources)} pages of {files[0].name} need a folder as output, "
                "or a .pdf or .tif; end a folder's name with /"
            )
        if not self.to_folder and _identity(self.out) in self._protected:
            raise InkdeskError(f"{out}: the output would overwrite an input")

    def convert_one(self, source: Path, convert: Convert) -> Path | None:
        """The file written, or None with the cause added to `failures`. `Cancelled` passes through."""
        try:
            with self._pages.as_file(source) as file:
                target = self._write(source, partial(convert, file))
        except Cancelled:
            raise
        except Exception as error:  # one picture must not cost the rest of the batch
            cause = _describe(error)
            cause = cause if source.name in cause else f"{source}: {cause}"
            self.failures.append(cause + f" So {self.out} is not written." * bool(self._joiner))
            return None
        self._written_stems.add(target.stem.casefold())
        if self.to_folder and target.stem != source.stem:
            self.notes.append(
                f"{source.stem}{self.suffix} is taken, so the result for {source.name} is {target}"
            )
        return target

    def _write(self, source: Path, convert: Callable[[Path], object]) -> Path:
        if self.to_stream:
            self.to_stream.write(self._content(source, convert))
            self.to_stream.flush()
            return Path(f"{source.stem}{self.suffix}")
        if self._joiner:
            self._converted_pages.append(self._content(source, convert))
            if len(self._converted_pages) == len(self.sources):
                write_atomically(self.out, self._joiner.join(self._converted_pages))
            return self.out
        names = self._names(source)
        if self.overwrite or not self.to_folder:
            target = next(names) if self.to_folder else self.out
            convert(target)
            return target
        # The name is claimed only once the result is ready, as another program may take it meanwhile.
        staged = self.out / f".inkdesk-{secrets.token_hex(6)}{self.suffix}"
        try:
            convert(staged)
            return staged.replace(next(filter(_create_if_absent, names)))
        except (InkdeskError, OSError) as error:
            intended = self.out / f"{source.stem}{self.suffix}"
            raise InkdeskError(str(error).replace(str(staged), str(intended))) from error
        finally:
            with suppress(OSError):
                staged.unlink()

    def _content(self, source: Path, convert: Callable[[Path], object]) -> bytes:
        with TemporaryDirectory() as folder:
            convert(target := Path(folder, f"{source.stem}{self.suffix}"))
            return target.read_bytes()

    def _names(self, source: Path) -> Iterator[Path]:
        """The names that the batch itself allows for a source's output, best first."""
        for number in count(1):
            stem = source.stem if number == 1 else f"{source.stem}-{number}"
            path = self.out / f"{stem}{self.suffix}"
            reserved = number > 1 and stem.casefold() in self._source_stems
            if not (reserved or stem.casefold() in self._written_stems or _identity(path) in self._protected):
                yield path


def _create_if_absent(path: Path) -> bool:
    try:
        path.touch(exist_ok=False)
    except OSError as error:
        if os.path.lexists(path):  # Windows reports a folder of that name as a lack of permission
            return False
        raise InkdeskError(f"Cannot save {path}: {cause_of(error)}.") from error
    return True


def _identity(path: Path) -> object:
    """Equal for two names of one file: through links, or on a disk that ignores letter case."""
    try:
        status = path.stat()
    except OSError:
        return path.absolute()
    return status.st_dev, status.st_ino


def _describe(error: Exception) -> str:
    if isinstance(error, InkdeskError | OSError):
        return str(error)
    return "not enough memory" if is_out_of_memory(error) else f"{type(error).__name__}: {error}"
