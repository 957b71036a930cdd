"""SigLIP 2's tokenizer, in a process of its own. Importing this loads no torch.

Loading it holds the GIL for over a second, which would freeze the pen, even from another thread.
"""

import atexit
import json
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from studio.errors import InkdeskError

_turn = threading.Lock()


@cache
def start_tokenizer(folder: Path) -> "subprocess.Popen[bytes]":
    """Returns at once, so that it can load while the caller does."""
    script, pipe = Path(__file__).with_name("tokenizer_worker.py"), subprocess.PIPE
    command = [sys.executable, "-P", str(script), str(folder / "tokenizer.json")]
    worker = subprocess.Popen(command, bufsize=0, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
    atexit.register(worker.communicate)
    atexit.register(worker.kill)
    return worker


def tokenize(folder: Path, texts: Sequence[str]) -> list[list[int]]:
    """64 numbers for each text, in lower case, which is how SigLIP learnt to read."""
    request = json.dumps([text.lower().encode(errors="replace").decode() for text in texts])
    with _turn:
        worker = start_tokenizer(folder)
        assert worker.stdin and worker.stdout
        with suppress(OSError):
            worker.stdin.write(f"{request}\n".encode())
        if answer := worker.stdout.readline():
            return json.loads(answer)
        start_tokenizer.cache_clear()
    raise InkdeskError(f"Cannot read words: {folder / 'tokenizer.json'} is damaged, or memory is short.")
