"""Examples cut into equal tiles and kept on the training device, so that a batch costs only an index."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor

from studio.assistants.matte.foreground import estimate_foreground
from studio.files.pictures import open_image
from studio.imaging.sizes import resize_channels, resize_rgba, scaled_size
from trainer.matte.examples import Example
from trainer.task import Batch

BACKGROUND_SIDE = 384  # pixels
MOST_TILES = 16  # of one example
LARGEST_SIDE = 2048  # the product also finds the matte of larger photos at about this size first


@dataclass(frozen=True)
class Tile:
    pixels: np.ndarray  # side x side x 4
    edges: np.ndarray  # N x 2: x and y, in -1..1, of points on the subject's edge
    is_photo: bool  # a real photo, background and all
    group: str


def read_background(path: Path) -> np.ndarray:
    return square(open_image(path, at_least=BACKGROUND_SIDE).convert("RGB"))


def square(photo: Image.Image) -> np.ndarray:
    return np.asarray(ImageOps.fit(photo, (BACKGROUND_SIDE, BACKGROUND_SIDE)))


def read_tiles(example: Example, side: int, most: int, recomposite: bool) -> list[Tile]:
    """Tiles along an example's edge, at full and at reduced sizes. `recomposite` also cuts photos out."""
    pixels, rng = example.read(), np.random.default_rng(0)
    longest = max(pixels.shape[:2])
    count = min(int(np.ceil((longest / side) ** 2 * (2 if longest > side else 1))), most)
    scales = [1, 1, 0.7, 0.5] if longest > side else [1]
    tiles = []
    for number, scale in enumerate(scales[:count]):
        scale *= min(LARGEST_SIDE / longest, 1)
        # A photo keeps the colour of what its matte leaves out.
        scaled = (resize_channels if example.alpha else resize_rgba)(pixels, scaled_size(pixels.shape, scale))
        versions = [(scaled, bool(example.alpha), example.group)]
        if example.alpha and recomposite:
            versions.append(
                (estimate_foreground(scaled, np.ascontiguousarray(scaled[..., 3])), False, "alpha")
            )
        for source, is_photo, group in versions:
            for x, y in _edge_points(source[..., 3], len(range(number, count, len(scales))), rng):
                window = _window(source, x, y, side, is_photo)
                tiles.append(
                    Tile(
                        window, (_edge_points(window[..., 3], 32, rng) + 0.5) * 2 / side - 1, is_photo, group
                    )
                )
    return tiles


def _edge_points(alpha: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    coarse = np.ascontiguousarray(alpha[::4, ::4])
    change = cv2.morphologyEx(coarse, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    points = np.argwhere(change >= change.max() // 6)[:, ::-1] * 4
    return points[rng.integers(len(points), size=count)]


def _window(pixels: np.ndarray, x: int, y: int, side: int, is_photo: bool) -> np.ndarray:
    top, left = (
        int(np.clip(at - side // 2, 0, max(length - side, 0)))
        for at, length in zip((y, x), pixels.shape, strict=False)
    )
    window = pixels[top : top + side, left : left + side]
    rows, columns = side - window.shape[0], side - window.shape[1]
    border = cv2.BORDER_REFLECT if is_photo else cv2.BORDER_CONSTANT
    return cv2.copyMakeBorder(
        window, rows // 2, rows - rows // 2, columns // 2, columns - columns // 2, border
    )


def on_device(pictures: Sequence[np.ndarray], device: torch.device) -> Tensor:
    """Equal uint8 pictures as N x C x H x W."""
    height, width, channels = pictures[0].shape
    stack = torch.empty(len(pictures), channels, height, width, dtype=torch.uint8, device=device)
    for start in range(0, len(pictures), 32):
        part = torch.from_numpy(np.stack(pictures[start : start + 32]))
        stack[start : start + 32] = part.to(device).permute(0, 3, 1, 2)
    return stack


class TileCache:
    """Tiles and backgroundsuint8 tensors, from which batches are drawn."""

    def __init__(self, tiles: list[Tile], backgrounds: Tensor, shares: dict[str, float]) -> None:
        """`shares` says how often each group is drawn; a group it leaves out counts by its tiles."""
        self.backgrounds = backgrounds
        self.pixels = on_device([tile.pixels for tile in tiles], backgrounds.device)
        self.edges = np.stack([tile.edges for tile in tiles])
        self.is_photo = np.array([tile.is_photo for tile in tiles])
        sizes = Counter(tile.group for tile in tiles)
        weights = np.array(
            [
                shares[tile.group] / sizes[tile.group] if tile.group in shares else 1 / len(tiles)
                for tile in tiles
            ]
        )
        self.probabilities = weights / weights.sum()

    def sample(self, rng: np.random.Generator, count: int, side: int, zoom: tuple[float, float]) -> Batch:
        """The parts of `count` training pictures, for `compose`."""
        first, second = rng.choice(len(self.probabilities), (2, count), p=self.probabilities)
        second = np.where(self.is_photo[second], first, second)
        backgrounds = rng.integers(len(self.backgrounds), size=count)
        span = side / self.pixels.shape[-1]

        def on_edge(tiles: np.ndarray) -> Tensor:
            centres = self.edges[tiles, rng.integers(self.edges.shape[1], size=count)]
            return _crop_transforms(rng, centres + rng.normal(0, span / 4, (count, 2)), span, zoom)

        return {
            "tile": _rows(self.pixels, first),
            "place": on_edge(first),
            "is_photo": torch.from_numpy(self.is_photo[first]),
            "other": _rows(self.pixels, second),
            "other_place": on_edge(second),
            "background": _rows(self.backgrounds, backgrounds),
            "background_place": _crop_transforms(
                rng, rng.uniform(-1, 1, (count, 2)), side / BACKGROUND_SIDE, (0.8, 2.6)
            ),
        }


def _rows(stack: Tensor, indices: np.ndarray) -> Tensor:
    return stack.index_select(0, torch.from_numpy(indices).to(stack.device))


def _crop_transforms(
    rng: np.random.Generator, centres: np.ndarray, span: float, zoom: tuple[float, float]
) -> Tensor:
    """Affine maps from crops to tiles: scaled, mirrored, turned, and kept inside the tile where they fit."""
    count = len(centres)
    reach = span / np.exp(rng.uniform(np.log(zoom[0]), np.log(zoom[1]), (count, 1)))
    angle = rng.uniform(-np.pi, np.pi, count) * rng.choice([0.1, 1], count)
    across = np.stack([np.cos(angle), np.sin(angle)], 1) * reach * rng.choice([-1, 1], (count, 1))
    down = np.stack([-np.sin(angle), np.cos(angle)], 1) * reach
    room = np.maximum(1 - reach, 0)
    return torch.from_numpy(np.stack([across, down, centres.clip(-room, room)], 2)).float()
