"""One model's vectors in memory, kept up to date with the library file."""

from collections.abc import Callable

import numpy as np

from studio.assistants.search.library.store import Store


class VectorCache:
    """Row 0 is zeros, and stands for a photo that has no vector.

    A photo that only an `older` model has seen gets that one's vector, through `upgrade`.
    """

    def __init__(
        self, store: Store, model: str, width: int, older: str = "", upgrade: Callable[[bytes], bytes] = bytes
    ) -> None:
        self._store, self._model, self._older, self._upgrade = store, model, older, upgrade
        self._last_ids = {older: 0, model: 0}
        self._values = np.zeros((1, width), np.float16)
        self.ids = [0]  # of each row, in the file
        self.rows: dict[bytes, int] = {}  # by digest

    @property
    def values(self) -> np.ndarray:
        return self._values[: len(self.ids)]

    def refresh(self) -> None:
        """Reads only what has been added."""
        if self._older in self._store.models():
            self._read(self._older, self._upgrade, unless=self._model)
        self._read(self._model, bytes)

    def _read(self, model: str, convert: Callable[[bytes], bytes], unless: str = "") -> None:
        for batch in self._store.vectors(model, self._last_ids[model], unless):
            ids, digests, data = zip(*batch, strict=True)
            start, end = len(self.ids), len(self.ids) + len(batch)
            if end > len(self._values):
                # Untouched zeros take no memory, so room for the whole library costs nothing.
                grown = np.zeros((max(2 * end, self._store.count() + end), self._values.shape[1]), np.float16)
                grown[:start], self._values = self.values, grown
            self._values[start:end] = np.frombuffer(convert(b"".join(data)), np.float16).reshape(
                len(batch), -1
            )
            self._last_ids[model] = ids[-1]
            self.ids += ids
            self.rows.update(zip(digests, range(start, end), strict=True))
