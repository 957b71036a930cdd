"""Undo and redo: a bounded list of snapshots."""

from collections import deque
from dataclasses import dataclass

from studio.document.model import Document
from studio.document.tiles import Tiles

MAX_STEPS = 200
MAX_BYTES = 512 << 20


@dataclass(frozen=True)
class _Step:
    label: str
    other: Document  # the snapshot on the far side of the step
    size: int
    merge: str | None = None


def _unshared_bytes(old: Document, new: Document) -> int:
    """Roughly the memory that only `old` holds."""
    size, current = 0, {layer.id: layer for layer in new.walk()}
    for layer in old.walk():
        if (now := current.get(layer.id)) is layer:
            continue
        size += layer.unshared_bytes(now if type(now) is type(layer) else None)
        if layer.mask:
            size += layer.mask.tiles.unshared_bytes(now.mask.tiles if now and now.mask else Tiles())
        shared = {id(array) for it in now.data.values() for array in it.arrays.values()} if now else set()
        size += sum(a.nbytes for it in layer.data.values() for a in it.arrays.values() if id(a) not in shared)
    if old.selection and old.selection is not new.selection:
        size += old.selection.mask.nbytes
    return size


class History:
    """Keeps at most `MAX_STEPS` steps, and drops the oldest once they hold `max_bytes` of their own."""

    def __init__(self, document: Document, max_bytes: int = MAX_BYTES) -> None:
        self.document = document  # assign to it for a change that is not an undo step
        self._max_bytes = max_bytes
        self._done: deque[_Step] = deque(maxlen=MAX_STEPS)
        self._undone: list[_Step] = []

    @property
    def undo_label(self) -> str | None:
        return self._done[-1].label if self._done else None

    @property
    def redo_label(self) -> str | None:
        return self._undone[-1].label if self._undone else None

    def commit(self, label: str, document: Document, merge: str | None = None) -> None:
        """Commits in a row with the same `merge` key, such as a slider's, make one step."""
        before = self.document
        if merge and not self._undone and self._done and self._done[-1].merge == merge:
            before = self._done.pop().other
        self._done.append(_Step(label, before, _unshared_bytes(before, document), merge))
        self._undone.clear()
        self.document = document
        size = sum(step.size for step in self._done)
        while size > self._max_bytes and len(self._done) > 1:
            size -= self._done.popleft().size

    def undo(self) -> None:
        if self._done:
            self._undone.append(self._swap(self._done.pop()))

    def redo(self) -> None:
        if self._undone:
            self._done.append(self._swap(self._undone.pop()))

    def _swap(self, step: _Step) -> _Step:
        back = _Step(step.label, self.document, step.size)
        self.document = step.other
        return back
