"""Several photos dropped on a panel: each is converted into a folder."""

from functools import cache, partial
from pathlib import Path

from studio.assistants.photo_session import PhotoSession
from studio.errors import InkdeskError
from studio.runtime.progress import Progress
from studio.ui.controllers.assistant import AssistantController

MAX_NOTES = 5  # failures, skipped files and renamed outputs that the closing message names


def convert_all(assistant: AssistantController, paths: list[Path], folder: Path) -> None:
    """With the panel's parameters. No file that is in the folder already is replaced.

    Each photo is an export of its own: the window waits for the batch, and other exports go between.
    """
    from studio.assistants.batch import Batch

    documents, session = assistant.documents, assistant.session
    assert isinstance(session, PhotoSession)
    convert = partial(session.convert, parameters=assistant.request.parameters)
    plan, results = cache(partial(Batch, paths, folder)), f"{session.title.lower()}s"

    def work(index: int, progress: Progress) -> str | None:
        batch = plan()
        count = len(batch.sources)
        progress.report(index / count, f"Making {results}: {index + 1} of {count}")
        batch.convert_one(batch.sources[index], convert)
        if index + 1 < count:
            return None
        notes = batch.failures + batch.notes
        saved = f"Saved {count - len(batch.failures)} of {count} {results} in {folder}."
        summary = "\n".join([saved, *notes[:MAX_NOTES], *["…"] * (len(notes) > MAX_NOTES)])
        if batch.failures:
            raise InkdeskError(summary)
        return summary

    def start(index: int) -> None:
        documents.exporting.submit(
            partial(work, index),
            lambda summary: documents.say(summary) if summary else start(index + 1),
            f"Making {results}",
        )

    start(0)
