"""SigLIP 2's tokenizer, in a `Worker`, since it takes over a second to load. Needs no torch."""

import atexit
import sys
import threading
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from studio.errors import InkdeskError
from studio.runtime.worker import Worker, serve

LENGTH = 64
_lock = threading.Lock()


@cache
def start_tokenizer(folder: Path) -> Worker:
    """Returns at once, so that it can load while the caller does."""
    file = folder / "tokenizer.json"
    worker = Worker(__name__, f"Cannot read words: {file} is damaged, or memory is short.", str(file))
    atexit.register(worker.close)
    return worker


def tokenize(folder: Path, texts: Sequence[str]) -> list[list[int]]:
    """`LENGTH` numbers for each text, in lower case, which is how SigLIP learnt to read."""
    with _lock:
        try:
            return start_tokenizer(folder).ask(
                *(it.lower().encode(errors="replace").decode() for it in texts)
            )
        except InkdeskError:
            start_tokenizer.cache_clear()
            raise


if __name__ == "__main__":
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(sys.argv[1])
    tokenizer.enable_truncation(LENGTH)
    serve(lambda *texts: [tokenizer.encode(text).ids for text in texts])
