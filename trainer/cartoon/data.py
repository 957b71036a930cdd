"""Art and photos: finding them, checking them, and keeping pieces of them on the device."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from studio.cartoon.network import WORKING_AREA, make_grain
from studio.commands.options import terminal_progress
from studio.errors import InkdeskError
from studio.files.pictures import PICTURE_SUFFIXES, on_white, open_image
from trainer.cartoon.targets import STYLES
from trainer.task import refuse

TILE = 320
SMALLEST_SIDE = 128
MOST_PICTURES = 1000  # of art, and of photos; larger folders are sampled evenly
GRAIN_RANGE = 8  # grain is stored as a byte that spans this many deviations


def find_pictures(folder: Path) -> list[Path]:
    """At any depth, hidden files and folders aside."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in PICTURE_SUFFIXES
        and path.is_file()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )


def find_data(folder: Path, photos: str) -> tuple[list[Path], list[Path]]:
    """The art, which is all of `folder` but its photos, and the photos."""
    source = Path(photos).expanduser() if photos else folder / "photos"
    inputs = find_pictures(source)
    if photos and not inputs:
        raise InkdeskError(f"No photos in {source}")
    apart = {path.resolve() for path in inputs + find_pictures(folder / "photos")}
    art = [path for path in find_pictures(folder) if path.resolve() not in apart]
    if not art:
        raise InkdeskError(f"No art in {folder}: put the pictures whose style is to be learned there")
    return art, inputs


def spread(paths: list[Path], most: int) -> list[Path]:
    return [paths[i] for i in np.linspace(0, len(paths) - 1, min(most, len(paths))).astype(int)]


def read_all(*groups: list[Path]) -> list[list[Image.Image]]:
    """Each group's pictures at the generator's working size or less. Names every file that won't do."""
    problems: list[str] = []

    def read(path: Path) -> Image.Image | None:
        try:
            image = on_white(open_image(path, at_least=round(WORKING_AREA**0.5)))
        except InkdeskError as error:
            problems.append(str(error))
            return None
        if min(image.size) < SMALLEST_SIDE:
            problems.append(f"{path}: under {SMALLEST_SIDE} pixels on a side")
        scale = min((WORKING_AREA / (image.width * image.height)) ** 0.5, 1)
        return image.resize([max(round(side * scale), 1) for side in image.size], Image.Resampling.LANCZOS)

    with ThreadPoolExecutor(4) as pool:
        pictures = [[image for image in pool.map(read, group) if image] for group in groups]
    refuse(sorted(problems))
    return pictures


def cut_tiles(pictures: list[Image.Image], count: int, vary: bool = False) -> Tensor:
    """`count` x TILE x TILE x 4 bytes, RGB and grain, at the scales that the generator meets."""

    def cut(number: int) -> np.ndarray:
        rng, image = np.random.default_rng(number), pictures[number * 7919 % len(pictures)]
        largest = min((WORKING_AREA / (image.width * image.height)) ** 0.5, 1.5)
        side = min(TILE / (largest * rng.uniform(0.56, 1)), *image.size)
        x, y = (rng.uniform(0, extent - side) for extent in image.size)
        box = x, y, x + side, y + side
        pixels = np.asarray(image.resize((TILE, TILE), Image.Resampling.LANCZOS, box), np.float32) / 255
        if vary and rng.random() < 0.5:
            pixels = pixels ** rng.uniform(0.7, 1.4) * rng.uniform(0.92, 1.08, 3).astype(np.float32)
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
        target = torch.cat(STYLES[style](parts["photo"].contiguous(), parts["grain"].contiguous()), 1)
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
