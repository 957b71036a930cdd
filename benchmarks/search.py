"""Indexing beside plain float32 SigLIP 2 through transformers, and a library of 100,000 photos."""

import os
import tempfile
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.harness import Result, command, timed
from studio.library.store import Encoded, Record, Store
from studio.search.models import SIGLIP
from studio.workflows.search import Library

SMALL, LARGE, MANY = 64, 16, 100_000
PEER_BATCH = 16


def run(data: Path) -> Iterator[Result]:
    sketchy = data / "search/sketchy-test"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        small, large = folder / "small", folder / "large"
        small.mkdir()
        large.mkdir()
        for photo in sorted(sketchy.glob("photos/*/*.jpg"))[::25][:SMALL]:
            (small / photo.name).write_bytes(photo.read_bytes())
        for photo in sorted(data.glob("photos/test/**/*.jpg"))[:LARGE]:
            camera_sized(photo).save(large / photo.name, quality=92)
        yield from indexing(folder, {f"{SMALL} photos of 256 px": small, f"{LARGE} JPEGs of 12 MP": large})
        yield from large_library(folder, small, next(sketchy.glob("sketches/horse/*.png")))


def camera_sized(photo: Path) -> Image.Image:
    """With sensor noise, or it would be much quicker to decode than a camera's file."""
    pixels = np.asarray(Image.open(photo).convert("RGB").resize((4000, 3000)))
    noise = np.random.default_rng(0).integers(0, 9, (3000, 4000, 1), np.uint8)
    return Image.fromarray(np.minimum(pixels, 247) + noise)


def plain_siglip() -> Callable[[Path], None]:
    import torch
    from transformers import SiglipImageProcessorPil, SiglipVisionModel, logging

    logging.set_verbosity_error()  # it would list every weight of the text tower as unused
    logging.disable_progress_bar()
    model = SiglipVisionModel.from_pretrained(SIGLIP.repository, dtype=torch.float32).eval()
    processor = SiglipImageProcessorPil()
    model(torch.zeros(1, 3, 224, 224))  # reads the weights in

    @torch.inference_mode()
    def embed(folder: Path) -> None:
        files = sorted(folder.iterdir())
        for start in range(0, len(files), PEER_BATCH):
            images = [Image.open(file).convert("RGB") for file in files[start : start + PEER_BATCH]]
            model(**processor(images, return_tensors="pt"))

    return embed


def indexing(folder: Path, sets: dict[str, Path]) -> Iterator[Result]:
    """Models are loaded beforehand on both sides."""
    peer, numbers = plain_siglip(), count()
    for name, photos in sets.items():
        baseline = timed(lambda photos=photos: peer(photos), repeats=1, warm_up=False)  # type: ignore[misc]
        for shape_only in True, False:

            def index(photos: Path = photos, shape_only: bool = shape_only) -> None:
                Library(folder / f"{next(numbers)}.sqlite", "cpu").index(photos, shape_only)

            title = f"Index {name}, {'shape only' if shape_only else 'shape and meaning'}"
            yield Result(title, timed(index, repeats=1), baseline)


def large_library(folder: Path, photos: Path, sketch: Path) -> Iterator[Result]:
    """Real vectors with noise added, for empty files that the library takes to be indexed."""
    Library(folder / "seed.sqlite", "cpu").index(photos)
    seed, store, root = Store(folder / "seed.sqlite"), Store(folder / "many.sqlite"), folder / "many"
    store.add_folders([str(root)])
    records = {}
    for number in range(MANY):
        file = root / str(number // 500) / f"{number}.jpg"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
        records[str(file)] = Record((0, file.stat().st_mtime_ns), os.urandom(16))
    rng, paths = np.random.default_rng(0), list(records)
    for model in seed.models():
        ids, _, data = zip(*next(seed.vectors(model)), strict=True)
        real, details = (
            np.frombuffer(b"".join(data), np.float16).reshape(len(ids), -1),
            seed.details(list(ids)),
        )
        for start in range(0, MANY, len(ids) * 32):
            part = {path: records[path] for path in paths[start : start + len(ids) * 32]}
            noisy = (
                np.tile(real, (32, 1))
                + 0.01 * rng.standard_normal((len(real) * 32, real.shape[1]), np.float32)
            ).astype(np.float16)
            rows = zip(part.values(), noisy, ids * 32, strict=False)
            store.save(
                part,
                model,
                [Encoded(each.digest, row.tobytes(), details.get(n, b""), b"") for each, row, n in rows],
            )
        store.use_model(model)

    library, turn = Library(store.path, "cpu"), np.linspace(0, 6.3, 60)
    strokes = [np.c_[np.cos(turn), np.sin(turn)] * size + size for size in (100, 20, 10, 50, 5)]
    yield Result(f"Search {MANY:,} photos by strokes", timed(lambda: library.search(strokes, top=240)))
    yield command(f"inkdesk index, {MANY:,} unchanged photos", "index", root, "--library", store.path)
    yield command(
        f"inkdesk search, {MANY:,} photos, with words",
        "search",
        sketch,
        "--text",
        "at night",
        "--library",
        store.path,
    )
