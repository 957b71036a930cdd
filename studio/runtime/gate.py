"""One thread at a time on Apple's MPS: torch aborts the process if two use it at once (pytorch 197805)."""

import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import torch
from torch import nn


class FairLock:
    """A re-entrant lock that is granted in order of arrival. A plain one lets a busy loop keep it."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._threads: deque[int] = deque()  # the holder, then those who wait

    @property
    def held_here(self) -> bool:
        with self._changed:
            return bool(self._threads) and self._threads[0] == threading.get_ident()

    @contextmanager
    def hold(self) -> Iterator[None]:
        if self.held_here:
            yield
            return
        self._threads.append(threading.get_ident())
        try:
            with self._changed:
                self._changed.wait_for(lambda: self.held_here)
            yield
        finally:
            with self._changed:
                self._threads.remove(threading.get_ident())
                self._changed.notify_all()


MPS_LOCK = FairLock()


@contextmanager
def device_gate(where: nn.Module | torch.device) -> Iterator[torch.device]:
    """Wraps every use of a device, from the copy to it until the copy back. Yields the device.

    Hold it for one tile or batch, so that other jobs get their turn, and report progress outside it.
    It may be nested, and on CPU and CUDA it does nothing.
    """
    device = where if isinstance(where, torch.device) else next(where.parameters()).device
    with MPS_LOCK.hold() if device.type == "mps" else nullcontext():
        yield device
