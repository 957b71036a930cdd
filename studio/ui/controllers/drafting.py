"""Keeps a preview up with its requests: a quick draft at once, and better ones while the user rests."""

from PySide6.QtCore import QObject, QTimer

from studio.assistants.session import Draft, Request, Session
from studio.ui.controllers.jobs import Jobs
from studio.ui.controllers.preview import Preview


class Drafter(QObject):
    def __init__(self, parent: QObject, session: Session, jobs: Jobs) -> None:
        super().__init__(parent)
        self.preview = Preview(self)
        self.drafts, self.settling = jobs.queue(), jobs.queue()
        self._session = session
        self._asked: Request | None = None
        self._rest = QTimer(self, singleShot=True)
        self._rest.timeout.connect(self._settle)

    @property
    def current(self) -> Draft | None:
        """The draft on show, if it is for the latest request."""
        draft = self.preview.draft
        return draft if draft and draft.request is self._asked else None

    def follow(self, request: Request, force: bool = False) -> None:
        """Drafts `request`, unless it would give what the last one did. The newest request wins."""
        if force or not self._asked or self._session.differs(self._asked, request):
            self.pause()
            self._asked = request
            self.drafts.submit(lambda job: self._session.draft(request, self.preview.draft, job), self._show)

    def pause(self) -> None:
        """Stops settling, until the next `follow`."""
        self._rest.stop()
        self.settling.cancel()
        if not (self.current and self.current.settle_ms is None):
            self._asked = None

    def clear(self) -> None:
        self.pause()
        self.drafts.cancel()
        self._asked = None
        self.preview.show(None)

    def _show(self, draft: Draft) -> None:
        self.preview.show(draft)
        if self.current and draft.settle_ms == 0:
            self._settle()
        elif self.current and draft.settle_ms:
            self._rest.start(draft.settle_ms)

    def _settle(self) -> None:
        if last := self.current:
            self.settling.submit(lambda progress: self._session.settle(last, progress), self._show)
