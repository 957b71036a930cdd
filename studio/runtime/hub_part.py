"""Some tensors of a published safetensors file, fetched by byte range and saved as a file of their own."""

import json
import os
from collections.abc import Callable, Iterator
from pathlib import Path

LENGTH_BYTES = 8  # a safetensors file starts with the length of its JSON header
PARTIAL_CONTENT = 206


def download_tensors(url: str, prefix: str, target: Path, received: Callable[[int], object]) -> None:
    """Saves the stretch of the file from the first tensor whose name starts with `prefix` to the last."""
    length = int.from_bytes(b"".join(_read(url, 0, LENGTH_BYTES)), "little")
    data_start = LENGTH_BYTES + length
    tensors = json.loads(b"".join(_read(url, LENGTH_BYTES, data_start)))
    tensors.pop("__metadata__", None)
    bounds = [at for name, each in tensors.items() if name.startswith(prefix) for at in each["data_offsets"]]
    start, end = min(bounds), max(bounds)
    kept = {
        name: each | {"data_offsets": [at - start for at in each["data_offsets"]]}
        for name, each in tensors.items()
        if start <= each["data_offsets"][0] < end
    }
    header = json.dumps(kept).encode()
    header += b" " * (-len(header) % LENGTH_BYTES)  # keeps the tensors aligned
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f"{os.getpid()}.incomplete")
    with partial.open("wb") as file:
        file.write(len(header).to_bytes(LENGTH_BYTES, "little") + header)
        for chunk in _read(url, data_start + start, data_start + end):
            received(file.write(chunk))
        file.flush()
        os.fsync(file.fileno())
    partial.replace(target)


def _read(url: str, start: int, end: int) -> Iterator[bytes]:
    from huggingface_hub import constants, get_session
    from huggingface_hub.utils import build_hf_headers

    headers = build_hf_headers() | {"Range": f"bytes={start}-{end - 1}", "Accept-Encoding": "identity"}
    with get_session().stream(
        "GET", url, headers=headers, follow_redirects=True, timeout=constants.HF_HUB_DOWNLOAD_TIMEOUT
    ) as response:
        response.raise_for_status()
        if response.status_code != PARTIAL_CONTENT:
            raise RangeNotServed
        yield from response.iter_bytes()


class RangeNotServed(OSError):
    pass
