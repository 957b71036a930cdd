"""Search in the window. Its draft is a list of photos, and its result is one of them, to draw over."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from studio.assistants.picture import Picture
from studio.assistants.search.models import SIGLIP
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

        query, words = _query(request), request.parameters["words"].strip()
        words = words if words and SIGLIP.folder() else ""
        progress.check()
        try:
            if query is None and not words:
                library.warm_up()
                return Draft(request, state=Matches())
            found = library.search(query, MAX_MATCHES, words, request.parameters["balance"], refresh=False)
        except DamagedLibrary:
            return Draft(request, state=Matches(damaged=True))
        return Draft(
            request, state=Matches(tuple(it.path for it in found), tuple(query_thumbnails(query, QUERY_SIDE)))
        )

    def result(self, request: Request, last: Draft | None, progress: Progress) -> Result:
        """The chosen photo, faded, with its subject fitted to the sketch."""
        from studio.assistants.search.encoders import subject_box
        from studio.assistants.search.library.thumbnails import small_photo
        from studio.assistants.search.sketch import SIDE

        photo, subject = self.picture(request, last, progress), None
        if library := self.library:
            subject = subject_box(library.engine().network, small_photo(request.parameters["photo"], SIDE))
        return Result(photo.name, (underlay(request.document, photo.name, photo.pixels, subject=subject),))

    def picture(self, request: Request, last: Draft | None, progress: Progress) -> Picture:
        return Picture.open(request.parameters["photo"])

    def can_apply(self, request: Request) -> bool:
        return request.parameters["photo"] is not None

    def differs(self, old: Request, new: Request) -> bool:
        before, after = (
            (it.source, {**it.parameters, "photo": None}, it.document.selection) for it in (old, new)
        )
        return before != after or bool(changed_rect(old.document, new.document))

    def begin(self, document: Document, source: Source) -> Document:
        return document

    def has_source(self, document: Document, source: Source) -> bool:
        return bool(source.picture) or super().has_source(document, source)


def _query(request: Request) -> Sketch | PhotoQuery | None:
    from studio.assistants.search.query import as_query, document_query, read_photo_query

    if like := request.parameters["like"]:
        return read_photo_query(like)
    if picture := request.source.picture:
        return as_query(picture.pixels)
    document = request.document
    return document_query(replace(document, layers=request.layers) if request.source.layer_ids else document)
