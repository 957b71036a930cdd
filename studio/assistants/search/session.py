"""Search in the window. Its draft is a list of photos, and its result is one of them, to draw over."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from studio.assistants.picture import Picture
from studio.assistants.search.models import SIGLIP_WORDS
from studio.assistants.session import Draft, Request, Result, Session, Source
from studio.document import Document, changed_rect
from studio.document.placing import underlay
from studio.runtime.progress import Progress

if TYPE_CHECKING:
    from studio.assistants.search.api import Library
    from studio.assistants.search.sketch import PhotoQuery, Sketch

MAX_MATCHES = 240
QUERY_SIDE = 108  # pixels


class Matches(NamedTuple):
    paths: tuple[Path, ...] = ()  # best first
    thumbnails: tuple[np.ndarray, ...] = ()  # of the query: a sketch's three layers, or a photo
    mirrored: frozenset[Path] = frozenset()  # those that match when flipped
    notice: str = ""  # that nothing fits well
    query: Sketch | PhotoQuery | None = None
    damaged: bool = False  # the library


class SearchSession(Session):
    in_place = False
    default_source = Source()
    library: Library | None = None  # set once it is open and has photos

    def draft(self, request: Request, last: Draft | None, progress: Progress) -> Draft:
        if not (library := self.library):
            return Draft(request, state=Matches())
        from studio.assistants.search.library.database import DamagedLibrary
        from studio.assistants.search.query import query_thumbnails

        parameters = request.parameters
        is_same = last and last.state.query and not _picture_differs(last.request, request)
        query, words = last.state.query if last and is_same else _query(request), parameters["words"].strip()
        words = words if words and SIGLIP_WORDS.folder() else ""
        marks = {path: liked for path, liked in parameters["marks"].items() if path.is_file()}
        progress.check()
        try:
            if query is None and not words and not any(marks.values()):
                library.warm_up()
                return Draft(request, state=Matches())
            found = library.search(
                query,
                MAX_MATCHES,
                words,
                parameters["balance"],
                refresh=False,
                like=[path for path in marks if marks[path]],
                unlike=[path for path in marks if not marks[path]],
                mirror=parameters["mirror"],
            )
        except DamagedLibrary:
            return Draft(request, state=Matches(damaged=True))
        paths, mirrored = tuple(it.path for it in found), frozenset(it.path for it in found if it.mirrored)
        thumbnails = tuple(query_thumbnails(query, QUERY_SIDE))
        return Draft(request, state=Matches(paths, thumbnails, mirrored, found.notice, query))

    def result(self, request: Request, last: Draft | None, progress: Progress) -> Result:
        """The chosen photo, faded, with its subject fitted to the sketch."""
        from studio.assistants.search.library.thumbnails import small_photo
        from studio.assistants.search.sketch import SIDE

        photo, subject = self.picture(request, last, progress), None
        if library := self.library:
            small = small_photo(request.parameters["photo"], SIDE)
            subject = library.engine().subject_box(_as_shown(small, request))
        return Result(photo.name, (underlay(request.document, photo.name, photo.pixels, subject=subject),))

    def picture(self, request: Request, last: Draft | None, progress: Progress) -> Picture:
        photo = Picture.open(request.parameters["photo"])
        return replace(photo, pixels=_as_shown(photo.pixels, request))

    def can_apply(self, request: Request) -> bool:
        return request.parameters["photo"] is not None

    def differs(self, old: Request, new: Request) -> bool:
        before, after = ({**it.parameters, "photo": None, "flipped": None} for it in (old, new))
        return before != after or _picture_differs(old, new)

    def begin(self, document: Document, source: Source) -> Document:
        return document

    def has_source(self, document: Document, source: Source) -> bool:
        return bool(source.picture) or super().has_source(document, source)


def _as_shown(pixels: np.ndarray, request: Request) -> np.ndarray:
    return pixels[:, ::-1].copy() if request.parameters["flipped"] else pixels


def _picture_differs(old: Request, new: Request) -> bool:
    before, after = ((it.source, it.parameters["example"], it.document.selection) for it in (old, new))
    return before != after or bool(changed_rect(old.document, new.document))


def _query(request: Request) -> Sketch | PhotoQuery | None:
    from studio.assistants.search.query import as_query, document_query, read_photo_query

    if example := request.parameters["example"]:
        return read_photo_query(*example)
    if picture := request.source.picture:
        return as_query(picture.pixels)
    document = request.document
    return document_query(replace(document, layers=request.layers) if request.source.layer_ids else document)
