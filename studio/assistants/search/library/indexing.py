"""Bringing the library up to date with the user's folders."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np

from studio.assistants.search.library.scan import Stamp, scan
from studio.assistants.search.library.store import EncodedPhoto, PhotoRecord, Store, path_prefixes
from studio.assistants.search.library.thumbnails import file_digest, jpeg_thumbnail, small_photo
from studio.errors import InkdeskError
from studio.runtime.progress import Progress

BATCH = 8  # photos
PHOTO_SIDE = 224  # pixels, at least, on the short side
REPORT_SECONDS = 2.0
PACE_WINDOW = 50  # batches that the time left is estimated from
READERS = min(os.cpu_count() or 1, BATCH)

Encode = Callable[[list[np.ndarray]], list[tuple[bytes, bytes]]]  # RGB pictures to vectors and details


@dataclass(frozen=True)
class IndexPass:
    """One model's run over the photos."""

    model: str  # changes whenever its vectors would
    title: str
    load: Callable[[Progress], Encode]  # called only if there is something to encode


@dataclass
class IndexReport:
    photos: int = 0  # found in the folders, and searchable
    encoded: int = 0  # of them, by this run
    missing: int = 0  # gone since the last run, or on a drive that is not plugged in
    skipped: dict[str, str] = field(default_factory=dict)  # each path with its cause


def update(store: Store, roots: list[str], passes: Sequence[IndexPass], progress: Progress) -> IndexReport:
    """Scans `roots` and encodes what is new. Each batch is saved at once, so a stopped run resumes."""
    progress.report(0, "Looking for photos")
    found, known, prefixes = scan(roots, progress.check), store.records(), path_prefixes(roots)
    records = {path: each for path, each in known.items() if found.files.get(path) == each.stamp}
    store.save({path: each for path, each in records.items() if each.missing})
    stale = [
        path
        for path in known.keys() - records.keys()
        if path.startswith(prefixes) and not known[path].missing
    ]
    store.mark_missing(stale)
    skipped = {path: f"Cannot open {path}: {cause}." for path, cause in found.unreadable.items()}
    changed = set[str]()
    try:
        for step in passes:
            done = store.encoded(step.model)
            readable = (path for path in found.files if path not in skipped)
            todo = [path for path in readable if path not in records or records[path].digest not in done]
            encode = None
            for batch in _batches(todo, found.files, done, skipped, progress, step.title):
                fresh = {record.digest: pixels for record, pixels in batch.values() if pixels is not None}
                encoded = []
                if fresh:
                    if not encode:
                        encode = step.load(progress)
                        store.mark_model_used(step.model)
                    vectors = zip(fresh.items(), encode(list(fresh.values())), strict=True)
                    encoded = [
                        EncodedPhoto(key, *row, jpeg_thumbnail(pixels)) for (key, pixels), row in vectors
                    ]
                saved = {path: record for path, (record, _) in batch.items()}
                store.save(saved, step.model, encoded)
                records |= saved
                changed |= {path for path, record in saved.items() if record.digest in fresh}
            store.mark_model_used(step.model)
    finally:
        store.set_skipped(roots, skipped)
    store.prune([root for root in path_prefixes(roots) if any(path.startswith(root) for path in found.files)])
    here = {record.digest for record in records.values()}  # a photo that has moved is not missing
    missing = sum(path not in found.files and known[path].digest not in here for path in stale)
    return IndexReport(len(records.keys() - skipped.keys()), len(changed), missing, skipped)


def _batches(
    paths: list[str],
    stamps: dict[str, Stamp],
    done: set[bytes],
    skipped: dict[str, str],
    progress: Progress,
    title: str,
) -> Iterator[dict[str, tuple[PhotoRecord, np.ndarray | None]]]:
    """Records, with pixels unless their content is `done`. The next batch is read while one is encoded."""

    def read(path: str) -> tuple[PhotoRecord, np.ndarray | None]:
        record = PhotoRecord(stamps[path], file_digest(path))
        return record, None if record.digest in done else small_photo(path, PHOTO_SIDE)

    with ThreadPoolExecutor(READERS) as pool:
        ahead = {path: pool.submit(read, path) for path in paths[:BATCH]}
        batch_seconds, reported = 0.0, -REPORT_SECONDS  # without the pauses that `check` may make
        for start in range(0, len(paths), BATCH):
            progress.check()
            if time.monotonic() - reported > REPORT_SECONDS:
                seconds = batch_seconds * (len(paths) - start) / BATCH
                left = f", {time_left(seconds)} left" if start > BATCH else ""
                progress.report(start / len(paths), f"{title}: {start:,} of {len(paths):,} photos{left}")
                reported = time.monotonic()
            began, reads, batch = time.monotonic(), ahead, {}
            ahead = {path: pool.submit(read, path) for path in paths[start + BATCH : start + 2 * BATCH]}
            for path, future in reads.items():
                try:
                    batch[path] = future.result()
                except InkdeskError as error:
                    skipped[path] = str(error)
            yield batch
            batch_seconds += (time.monotonic() - began - batch_seconds) / min(
                max(start // BATCH, 1), PACE_WINDOW
            )


def time_left(seconds: float) -> str:
    if seconds < 90:
        return f"{max(round(seconds), 1)} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
