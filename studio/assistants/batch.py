"""`IN... -o OUT`: which input goes to which output, and carrying on past a bad one."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from studio.errors import InkdeskError, is_out_of_memory
from studio.files.pictures import PICTURE_SUFFIXES
from studio.runtime.progress import Progress


def pictures_in(folder: Path) -> list[Path]:
    """The pictures directly inside a folder, hidden files aside."""
    return sorted(
        path
        for path in folder.iterdir()
        if path.suffix.lower() in PICTURE_SUFFIXES and not path.name.startswith(".") and not path.is_dir()
    )


def expand(inputs: Sequence[Path]) -> list[Path]:
    """Each input once, with folders replaced by their pictures."""
    files = [file for path in inputs for file in (pictures_in(path) if path.is_dir() else [path])]
    if not files:
        raise InkdeskError(f"No pictures in {', '.join(map(str, inputs))}")
    return list(dict.fromkeys(files))


def _identity(path: Path) -> object:
    """Equal for two names of one file: through links, or on a disk that ignores letter case."""
    try:
        status = path.stat()
    except OSError:
        return path.absolute()
    return status.st_dev, status.st_ino


def plan(
    inputs: Sequence[Path], out: str | Path, suffix: str = ".png", keep: Sequence[Path] = ()
) -> list[tuple[Path, Path]]:
    """Pair each input with an output that is no input, none of `keep`, and no other output.

    `out` is a folder if it is one, ends in a slash or has no ending; the outputs in it end in `suffix`.
    """
    sources, target = expand(inputs), Path(out)
    protected = {_identity(path) for path in [*sources, *keep]}
    if not (target.is_dir() or str(out).endswith(("/", os.sep)) or not target.suffix):
        if len(sources) > 1:
            raise InkdeskError(f"{out}: {len(sources)} pictures need a folder as output; end it with /")
        if _identity(target) in protected:
            raise InkdeskError(f"{out}: the output would overwrite an input")
        return [(sources[0], target)]

    stems = {source.stem.casefold() for source in sources}
    pairs, taken = [], set[str]()
    for source in sources:
        stem, number = source.stem, 1
        while (
            stem.casefold() in taken
            or (number > 1 and stem.casefold() in stems)
            or _identity(target / f"{stem}{suffix}") in protected
        ):
            number += 1
            stem = f"{source.stem}-{number}"
        taken.add(stem.casefold())
        pairs.append((source, target / f"{stem}{suffix}"))
    return pairs


def _cause(error: Exception) -> str:
    if isinstance(error, InkdeskError | OSError):
        return str(error)
    return "not enough memory" if is_out_of_memory(error) else f"{type(error).__name__}: {error}"


def run(
    pairs: Sequence[tuple[Path, Path]],
    convert: Callable[[Path, Path], None],
    failed: Callable[[str], None],
    progress: Progress,
) -> int:
    """Call `convert(source, target)` on each pair, telling `failed` of each fault. Returns their number."""
    failures = 0
    for done, (source, target) in enumerate(pairs):
        progress.report(done / len(pairs), f"{source.name} -> {target}")
        try:
            convert(source, target)
        except Exception as error:  # one picture must not cost the rest of the batch
            cause = _cause(error)
            failed(cause if source.name in cause else f"{source}: {cause}")
            failures += 1
    return failures
