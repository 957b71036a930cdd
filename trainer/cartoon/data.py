"""Art and photos: finding them, checking them, and keeping pieces of them on the device."""

import os
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from studio.assistants.cartoon.network import WORKING_AREA, make_grain
from studio.assistants.search.api import default_library
from studio.assistants.search.library.scan import pictures_under
from studio.assistants.search.library.store import Store
from studio.assistants.terminal import say, terminal_progress
from studio.errors import InkdeskError
from studio.files.pictures import on_white, open_image
from studio.imaging.sizes import size_within
from trainer.cartoon.targets import TARGETS
from trainer.data_errors import DatasetError
from trainer.reading import read_all
from trainer.task import raise_if_problems

TILE = 320  # pixels
MAX_UPSCALE, MIN_SCALE = 1.5, 0.56  # of a picture, and a tile's smallest fraction of the working scale
GAMMA_RANGE, CHANNEL_GAIN_RANGE = (0.7, 1.4), (0.92, 1.08)  # colour augmentation
MIN_SIDE = 128
SAMPLE_PHOTOS = (
    "astronaut.png",
    "camera.png",
    "chelsea.png",
    "coffee.png",
    "motorcycle_left.png",
    "rocket.jpg",
)
GRAIN_RANGE = 8  # grain is stored as a byte that spans this many deviations


def read_data(folder: Path, photos: str, most: int) -> tuple[list[Image.Image], list[Image.Image]]:
    """The art, which is all of `folder` but its photos, and the photos; `most` of each, spread evenly."""
    source = Path(photos).expanduser() if photos else folder / "photos"
    photo_files = pictures_under(source)
    if photos and not photo_files:
        raise InkdeskError(f"No photos in {source}")
    apart = {path.resolve() for path in photo_files + pictures_under(folder / "photos")}
    art_files = [path for path in pictures_under(folder) if path.resolve() not in apart]
    if not art_files:
        raise DatasetError("There is no art")
    problems: list[str] = []
    art, inputs = _read(art_files, most, problems), _read(photo_files, most, problems)
    raise_if_problems(sorted(problems))
    return art, inputs or _fallback_photos(most, apart | {path.resolve() for path in art_files})


def _fallback_photos(most: int, taken: set[Path]) -> list[Image.Image]:
    """The user did not choose these for training, so those that won't do are passed over."""
    library = default_library()
    known = [Path(os.fsdecode(path)) for path, _ in Store(library).present()] if library.exists() else []
    found = _read([path for path in known if path not in taken], most, [])
    if len(found) >= len(SAMPLE_PHOTOS):
        say(f"Practising on {len(found)} photos from your library")
        return found
    say("Practising on a few sample photos. For a better style, put your own in a folder named photos.")
    return _read([Path(str(files("skimage.data") / name)) for name in SAMPLE_PHOTOS], most, [])


def _read(paths: list[Path], most: int, problems: list[str]) -> list[Image.Image]:
    """At the generator's working size or less. Each file that won't do is added to `problems`."""

    def read(path: Path) -> Image.Image:
        image = on_white(open_image(path, at_least=round(WORKING_AREA**0.5)))
        if min(image.size) < MIN_SIDE:
            raise InkdeskError(f"{path}: under {MIN_SIDE} pixels on a side")
        return image.resize(size_within(image.size[::-1], WORKING_AREA), Image.Resampling.LANCZOS)

    count = min(max(most, 2), len(paths))
    return read_all(read, [paths[i * len(paths) // count] for i in range(count)], problems)


def cut_tiles(pictures: list[Image.Image], count: int, augment: bool = False) -> Tensor:
    """`count` x TILE x TILE x 4 bytes, RGB and grain, at the scales that the generator meets."""

    def cut(number: int) -> np.ndarray:
        rng, image = np.random.default_rng(number), pictures[number * 7919 % len(pictures)]
        largest = min((WORKING_AREA / (image.width * image.height)) ** 0.5, MAX_UPSCALE)
        side = min(TILE / (largest * rng.uniform(MIN_SCALE, 1)), *image.size)
        x, y = (rng.uniform(0, extent - side) for extent in image.size)
        box = x, y, x + side, y + side
        pixels = np.asarray(image.resize((TILE, TILE), Image.Resampling.LANCZOS, box), np.float32) / 255
        if augment and rng.random() < 0.5:
            pixels = pixels ** rng.uniform(*GAMMA_RANGE) * rng.uniform(*CHANNEL_GAIN_RANGE, 3).astype(
                np.float32
            )
        grain = make_grain(rng, TILE, TILE) / GRAIN_RANGE + 0.5
        return (np.dstack([pixels, grain]) * 255).round().clip(0, 255).astype(np.uint8)

    with ThreadPoolExecutor() as pool:
        return torch.from_numpy(np.stack(list(pool.map(cut, range(count)))))


def unpack(tiles: Tensor) -> dict[str, Tensor]:
    """Tiles as N x C x H x W floats: `photo` and `grain`, and `flat` and `ink` if they have targets."""
    values = tiles.permute(0, 3, 1, 2) / 255
    parts = {"photo": values[:, :3], "grain": (values[:, 3:4] - 0.5) * GRAIN_RANGE}
    return parts | {"flat": values[:, 4:7], "ink": values[:, 7:]} if values.shape[1] > 4 else parts


def with_targets(tiles: Tensor, style: str) -> Tensor:
    """The tiles with four more channels: the style's flat colour and ink."""

    def compose(chunk: Tensor) -> Tensor:
        parts = unpack(chunk)
        target = torch.cat(TARGETS[style](parts["photo"].contiguous(), parts["grain"].contiguous()), 1)
        return torch.cat([chunk, (target * 255).round().byte().permute(0, 2, 3, 1)], 3)

    chunks = tiles.split(128 if tiles.is_cuda else 1)
    return torch.cat([compose(chunk) for chunk in terminal_progress().over(chunks, "Composing targets")])


def random_crops(tiles: Tensor, count: int, side: int, rng: np.random.Generator) -> Tensor:
    """Randomly flipped crops, chosen on the tiles' device so that a GPU never waits for the CPU."""
    device = tiles.device
    generator = torch.Generator(device).manual_seed(int(rng.integers(2**62)))

    def draw(limit: int) -> Tensor:
        return torch.randint(limit, (count, 1), generator=generator, device=device)

    steps = torch.arange(side, device=device)
    rows, columns = (draw(TILE - side + 1) + (steps - draw(2) * (side - 1)).abs() for _ in range(2))
    return tiles[draw(len(tiles))[:, :, None], rows[:, :, None], columns[:, None, :]]
