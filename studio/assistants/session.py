"""What every assistant gives the window: a quick draft while the user works, and a final result.

A session knows no Qt and keeps only caches. Its methods that take `progress` run in jobs, two of them
perhaps at once, and import torch there. The others run on the interface thread and must be quick.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from studio.assistants.picture import Picture
from studio.document import Document, Layer, Selection, flatten_layers
from studio.document.ink import Ink
from studio.document.layers import new_id
from studio.document.paper import paper
from studio.document.placing import frame_for, picture_layer, sized_for, with_layers
from studio.runtime.progress import Progress


@dataclass(frozen=True)
class Source:
    """What an assistant works on: some layers or, with no ids, all that is visible."""

    layer_ids: tuple[int, ...] = ()
    picture: Picture | None = None  # from outside the drawing; `Session.begin` may make it the layer
    selection: Selection | None = None  # as it was when the layer was taken
    earlier: int | None = None  # the id of the result that is being made again

    @classmethod
    def of_active(cls, document: Document) -> Source:
        return cls((document.active.id,), selection=document.selection)

    @classmethod
    def of_picture(cls, picture: Picture) -> Source:
        return cls((new_id(),), picture)


@dataclass(frozen=True, eq=False)
class Request:
    document: Document
    source: Source
    parameters: Mapping[str, Any]  # a model is the path of its weights

    @property
    def layers(self) -> tuple[Layer, ...]:
        """The source's layers, bottom first. Named ones count though hidden; one alone, though faded."""
        document = self.document
        if not self.source.layer_ids:
            return document.layers[1:] if paper(document) else document.layers
        found = filter(None, map(document.find, self.source.layer_ids))
        alone: dict[str, Any] = {"opacity": 1.0} if len(self.source.layer_ids) == 1 else {}
        return tuple(replace(it, visible=True, reference=False, **alone) for it in found)


@dataclass(frozen=True)
class Underneath:
    """Puts a draft or a result under its source, where it would otherwise lie above."""

    layer_id: int  # the lowest of the source
    blends: Mapping[int, str]  # by layer: the mode that lets it through a source's own paper

    def placed(self, document: Document, layers: Sequence[Layer]) -> Document:
        for layer in filter(None, map(document.find, self.blends)):
            document = document.with_layer(layer.id, blend=self.blends[layer.id])
        return with_layers(document, layers, self.layer_id, below=True)


@dataclass(frozen=True, eq=False)
class Draft:
    """What the canvas shows for a request, before anything is applied."""

    request: Request
    layers: tuple[Layer, ...] = ()  # over the drawing, or over `stage`
    stands_for: tuple[Layer, ...] = ()  # as the job saw them; they are faded to `ghost`
    ghost: float = 0.0
    stage: Document | None = None  # shown in place of the drawing
    settle_ms: int | None = None  # the rest after which `Session.settle` can do better; None if it can't
    photo: Picture | None = None  # the source, for its thumbnail
    picture: Picture | None = None  # the finished result, if it is ready to be dragged
    underneath: Underneath | None = None
    state: Any = None  # the session's own, for its next draft and for its panel


@dataclass(frozen=True, eq=False)
class Result:
    name: str  # of its one layer, or of the group around several
    layers: tuple[Layer, ...]  # bottom first, in canvas pixels
    sources: tuple[int, ...] = ()  # the layers that it was made from
    hides_sources: bool = False  # it stands in for all that they show
    takes_look: bool = False  # and takes the opacity, blend mode and clipping of the one that it hides
    selection: Selection | None = None  # that limited it
    underneath: Underneath | None = None
    ink: Ink | None = None  # a copy stays on its first source, to tell later what the user has changed


Correction = Callable[[Request], Document]  # gives the request's drawing with a correction made in it


class Session(ABC):
    in_place = True  # the user works on the source where it lies, so reopening a result must show that
    default_source: Source | None = None  # if set, the session never closes, but goes back to this

    def __init__(self, name: str) -> None:
        self.name = name  # of its data on a layer

    @abstractmethod
    def draft(self, request: Request, last: Draft | None, progress: Progress) -> Draft:
        """As quickly as it can: where possible, only the rectangle that changed since `last`."""

    def settle(self, last: Draft, progress: Progress) -> Draft:
        """A better draft for the same request, once the user has rested."""
        return last

    @abstractmethod
    def result(self, request: Request, last: Draft | None, progress: Progress) -> Result:
        """At full size and quality, whatever `last` has got to."""

    def picture(self, request: Request, last: Draft | None, progress: Progress) -> Picture:
        """The result as one picture, for Send To."""
        document, result = request.document, self.result(request, last, progress)
        return Picture(result.name, flatten_layers(result.layers, document.rect), (0, 0), document.dpi)

    def background(self, request: Request, last: Draft | None, progress: Progress) -> Picture:
        """As `picture`, for one that is to cover the canvas."""
        return self.picture(request, last, progress)

    def differs(self, old: Request, new: Request) -> bool:
        """Whether the two may give different drafts or results."""
        before, after = (
            (it.source, it.parameters, it.document.rect, it.document.selection) for it in (old, new)
        )
        return before != after or old.layers != new.layers

    def source_in(self, document: Document) -> Source | None:
        """What to start on when the user names nothing; None to ask for a file."""
        return self.default_source

    def warm_up(self, parameters: Mapping[str, Any]) -> None:  # noqa: B027
        """Loads what the first draft will need, in a job, while the user looks for a source."""

    def can_apply(self, request: Request) -> bool:
        return True

    def begin(self, document: Document, source: Source) -> Document:
        """The drawing, made ready for a new source, in a job. A picture becomes a layer."""
        if not (picture := source.picture):
            return document
        document = document if picture.at else sized_for(document, picture.size, picture.dpi)
        frame = frame_for(document, picture.size, picture.at)
        return with_layers(
            document, [picture_layer(picture.name, picture.pixels, frame, source.layer_ids[0])]
        )

    def before_apply(self, document: Document, source: Source, may_resize: bool) -> Document:
        """The drawing that the result is to be made in. A blank one may take the source's size."""
        return document

    def end(self, document: Document, source: Source, applied: bool) -> Document:
        """The drawing, without what `begin` kept in it for unfinished work."""
        return document

    def resumed(self, document: Document, layer: Layer) -> Document:
        """The drawing, in a job, once the result `layer` has been reopened in it."""
        return document

    def has_source(self, document: Document, source: Source) -> bool:
        """Whether the work can go on. It can't once undo or the user has taken its layers away."""
        return all(map(document.find, source.layer_ids))

    def forget(self) -> None:  # noqa: B027
        """Frees its caches."""
