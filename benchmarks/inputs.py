"""Pictures at a small size, a usual one, and ten times that."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

SIZES = {"0.5 MP": (800, 600), "4.8 MP": (2528, 1896), "48 MP": (8000, 6000)}
LARGEST = "48 MP"  # the baselines would take many minutes here, and more memory than a laptop has
_SCAN_SIDE = 2000


def camera_sized(photo: Path, size: tuple[int, int]) -> Image.Image:
    """With sensor noise, or it would be much quicker to decode than a camera's file."""
    pixels = np.asarray(Image.open(photo).convert("RGB").resize(size))
    noise = np.random.default_rng(0).integers(0, 9, (size[1], size[0], 1), np.uint8)
    return Image.fromarray(np.minimum(pixels, 247) + noise)


def photos(photo: Path, folder: Path) -> Iterator[tuple[str, Path]]:
    for title, size in SIZES.items():
        camera_sized(photo, size).save(folder / "photo.jpg", quality=92)
        yield title, folder / "photo.jpg"


def roughs(data: Path, folder: Path) -> Iterator[tuple[str, Path]]:
    """A pencil scan. The largest is a sheet of twelve, since a mere enlargement would be reduced again."""
    scan = Image.open(data / "lines" / "pencil-scans" / "puppy.png").convert("RGB")
    for title, (width, height) in SIZES.items():
        across, down = max(width // _SCAN_SIDE, 1), max(height // _SCAN_SIDE, 1)
        one = np.asarray(scan.resize((width // across, height // down)))
        Image.fromarray(np.tile(one, (down, across, 1))).save(folder / "rough.jpg", quality=92)
        yield title, folder / "rough.jpg"
