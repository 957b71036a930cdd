"""A process for work that holds the GIL, and so would stop the pen even from another thread.

It is not started through multiprocessing, which would run the caller's own script again on Windows and macOS.
"""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from studio.errors import InkdeskError


class Worker:
    """Runs a module that calls `serve`. Starting one returns at once."""

    def __init__(self, module: str, failure: str, *arguments: str) -> None:
        """`failure` is what the user is told if the process ends."""
        self._failure = failure
        self._process: Any = subprocess.Popen(
            [sys.executable, "-P", "-m", module, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "OPENBLAS_NUM_THREADS": "1"},
        )

    def ask(self, *request: object) -> Any:
        """For one thread at a time."""
        try:
            pickle.dump(request, self._process.stdin)
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)
        except (OSError, ValueError, EOFError, pickle.UnpicklingError) as error:
            raise InkdeskError(self._failure) from error

    def close(self) -> None:
        """An `ask` that is under way fails."""
        self._process.kill()
        with suppress(OSError), self._process:  # closes the pipes, perhaps on half a request, and waits
            pass


def serve(answer: Callable[..., object]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    with suppress(EOFError):  # the parent is gone
        while True:
            pickle.dump(answer(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
            sys.stdout.buffer.flush()
