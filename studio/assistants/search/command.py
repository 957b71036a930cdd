"""`inkdesk index` and `inkdesk search`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from studio.assistants.search.models import DEFAULT_BALANCE
from studio.assistants.terminal import Device, Weights, checkpoint, say, terminal_progress
from studio.errors import InkdeskError

LibraryFile = Annotated[
    Path | None, typer.Option("--library", metavar="FILE", help="By default, the window's library.")
]


def index(
    folders: Annotated[
        list[Path] | None, typer.Argument(metavar="FOLDER...", help="Without any, the library's folders.")
    ] = None,
    library: LibraryFile = None,
    shape_only: Annotated[bool, typer.Option("--shape-only", help="Quicker, and downloads nothing.")] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Take the folders out of the library.")] = False,
    rebuild: Annotated[bool, typer.Option("--rebuild", help="Mend a damaged library first.")] = False,
    device: Device = None,
    weights: Weights = None,
) -> None:
    """Add photo folders to the library, or bring it up to date."""
    from studio.assistants.search.api import Library

    if rebuild:
        say(f"The damaged file is kept as {Library.rebuild(library)}")
    photos = Library(library, device, weights)
    if not folders and (remove or not photos.folders):
        raise InkdeskError("Name a folder of photos")
    if remove:
        for folder in folders or []:
            photos.remove(folder)
        return
    report = photos.index(folders or (), shape_only, terminal_progress())
    for cause in report.skipped.values():
        say(f"error: {cause}")
    changes = f"{report.encoded:,} indexed now, {report.missing:,} gone, {len(report.skipped):,} skipped"
    say(f"{report.photos:,} photos: {changes}")
    if report.skipped:
        raise typer.Exit(1)


def search(
    queries: Annotated[
        list[Path] | None, typer.Argument(metavar="QUERY...", help="Drawings or photos, or folders of them.")
    ] = None,
    library: LibraryFile = None,
    text: Annotated[str, typer.Option(metavar="WORDS", help="Words to go with the drawing, or alone.")] = "",
    like: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="A photo to find more of. May be repeated.")
    ] = None,
    unlike: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="A photo to find less of. May be repeated.")
    ] = None,
    mirror: Annotated[bool, typer.Option(help="Also match photos that face the other way.")] = True,
    top: Annotated[int, typer.Option(min=1, help="How many photos to list.")] = 20,
    as_json: Annotated[bool, typer.Option("--json", help="One line of JSON a query.")] = False,
    balance: Annotated[
        float, typer.Option(min=0, max=1, help="0 is same shape, 1 same subject.")
    ] = DEFAULT_BALANCE,
    fusion: Annotated[
        str, typer.Option(help="Of the layers: concatenation, mean or weighted.")
    ] = "concatenation",
    device: Device = None,
    weights: Weights = None,
) -> None:
    """Find the library's photos that match a drawing."""
    from studio.assistants.batch import expand, skipped
    from studio.assistants.search.api import Library, library_file
    from studio.assistants.search.library.database import DamagedLibrary

    if not queries and not text.strip() and not like:
        raise InkdeskError("Give a picture to search by, --text or --like")
    file = library_file(library)
    if not file.exists() or not (photos := Library(file, device, weights)).count:
        raise InkdeskError(f"The library {file} has no photos. Add some with: inkdesk index FOLDER")
    files: list[Path | None] = [*expand(queries)] if queries else [None]
    for note in skipped(queries or []):
        say(note)
    failed, progress = False, terminal_progress()
    for query in files:
        checkpoint()
        try:
            found = photos.search(
                query,
                top,
                text,
                balance,
                fusion,
                progress=progress,
                like=like,
                unlike=unlike,
                mirror=mirror,
            )
        except DamagedLibrary:
            raise
        except InkdeskError as error:
            named = query is None or query.name in str(error)
            say(f"error: {error}" if named else f"error: {query}: {error}")
            failed = True
            continue
        if as_json:
            results = [
                {"path": str(it.path), "score": round(it.score, 6), "mirrored": it.mirrored} for it in found
            ]
            typer.echo(
                json.dumps({"query": query and str(query), "results": results, "notice": found.notice})
            )
        else:
            if found.notice:
                say(f"{query}: {found.notice}" if len(files) > 1 else found.notice)
            heading = [f"{query}:"] if len(files) > 1 else []
            lines = heading + [f"{score:6.3f}  {path}" for path, score in found]
            typer.echo("\n".join(lines).encode(errors="surrogateescape"))
    if failed:
        raise typer.Exit(1)
