"""Send To: an assistant's result goes to the canvas, another assistant, the clipboard or a file."""

from collections.abc import Callable
from pkgutil import resolve_name

from studio.assistants.photo_session import PhotoSession
from studio.assistants.picture import Picture
from studio.assistants.registry import ASSISTANTS
from studio.assistants.session import Source
from studio.runtime.progress import Progress
from studio.ui.controllers.assistant import AssistantController


def picture_job(assistant: AssistantController, as_background: bool = False) -> Callable[[Progress], Picture]:
    """A job that gives the result as it is asked for now or, with no source, the active layer."""
    request, last = assistant.request, assistant.preview.draft
    if not assistant.source:
        return lambda _: Picture.of_layer(request.document, request.document.rect)
    draw = assistant.session.background if as_background else assistant.session.picture
    return lambda progress: draw(request, last, progress)


def send(assistant: AssistantController, target: str) -> None:
    """To a target of `DocumentController.send`. The window waits for it before it closes."""
    documents, session = assistant.documents, assistant.session
    history = documents.history
    is_layer = (
        assistant.source and isinstance(session, PhotoSession) and not session.original(assistant.request)
    )
    if (
        is_layer
        and target in ASSISTANTS
        and issubclass(resolve_name(ASSISTANTS[target].session), PhotoSession)
    ):
        # Applied, it keeps its place on the canvas, and gives way to the next result.
        return assistant.apply(then=lambda layer_id: documents.send(target, Source((layer_id,))))

    def deliver(picture: Picture) -> None:
        if documents.history is history:
            documents.send(target, picture)
        else:
            documents.warn("The picture was not sent, because another drawing was opened first.")

    queue = documents.edits if target in ("layer", "under", "background") else documents.exporting
    job = picture_job(assistant, as_background=target == "background")
    queue.submit(job, deliver, assistant.entry.title, assistant.failed.emit)
