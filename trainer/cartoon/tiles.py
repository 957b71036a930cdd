"""Pieces of photos and art, with their face guides and targets, kept as bytes and cropped for each step."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from studio.assistants.cartoon.faces import Face, face_guides, find_faces
from studio.assistants.cartoon.light import from_log, luma
from studio.assistants.cartoon.network import WORKING_SIDE, make_grain
from studio.assistants.cartoon.representations import to_uint8
from studio.assistants.terminal import terminal_progress
from trainer.cartoon.targets.styles import TONE_RANGE, Target
from trainer.task import Batch

TILE = 320  # pixels
MAX_UPSCALE, MIN_SCALE = 1.5, 0.6  # of a picture, and a tile's smallest fraction of the working scale
FACE_SHARE = 0.45  # of tiles, which are cut around a face
FACE_SIZES, MAX_FACE_UPSCALE = (75, 270), 2.6  # pixels in a tile; a smaller face is passed over
FACE_SPREAD = 0.14  # of a tile: the deviation of a crop's centre from the face's
# Colour augmentation: the share of tiles that get each, and its range.
GREY_SHARE, GRADED_SHARE, DIMMED_FACE_SHARE = 0.1, 0.4, 0.3
GAMMA_RANGE, CHANNEL_GAIN_RANGE, DIM_RANGE = (0.7, 1.5), (0.92, 1.08), (0.45, 1.0)
SHADE_RANGE, TERMINATOR_WIDTHS = (0.2, 0.8), (12, 50)  # of the lit side's light, and pixels
GRAIN_RANGE = 8  # grain is stored as a byte that spans this many deviations
GUIDE_ZERO, GUIDE_LEVELS = 128, np.array([127] * 4 + [63] * 3, np.float32)  # likewise, for each guide
TARGET_MAPS = {"flat": 3, "tone": 1, "depth": 1, "ink": 1, "lines": 1, "skin": 1, "features": 1}

Composer = Callable[[np.ndarray, np.ndarray, list[Face]], Target]  # from a tile, its grain and its faces


class Tile(NamedTuple):
    maps: np.ndarray  # TILE x TILE x C uint8: RGB, grain, and any TARGET_MAPS
    guides: np.ndarray  # uint8, at half the size
    on_face: bool


def cut_tiles(
    pictures: list[Image.Image],
    count: int,
    augment: bool = False,
    compose: Composer | None = None,
    cache: Path | None = None,
) -> list[Tile]:
    """Faces and scenery at the scales that the generator meets. `cache` keeps targets for the next run."""
    found = [find_faces(np.asarray(each)) for each in terminal_progress().over(pictures, "Finding faces")]
    faces = [
        (index, face)
        for index, own in enumerate(found)
        for face in own
        if face.size * MAX_FACE_UPSCALE > FACE_SIZES[0] * 1.3
    ]
    # Pictures without faces come twice, since the others also give face tiles.
    scenes = [*range(len(pictures)), *(index for index, own in enumerate(found) if not own)]

    def cut(number: int) -> Tile:
        rng = np.random.default_rng(number)
        on_face = bool(faces) and rng.random() < FACE_SHARE
        index, face = (
            faces[number * 7919 % len(faces)] if on_face else (scenes[number * 7919 % len(scenes)], None)
        )
        pixels, zoom, corner = _cut(pictures[index], face, rng)
        pixels = _graded(pixels, on_face, rng) if augment else pixels
        own, grain = [each.moved(zoom, -zoom * corner) for each in found[index]], make_grain(rng, TILE, TILE)
        own = [each for each in own if (np.abs(each.centre - TILE / 2) < TILE / 2).all()]
        maps = np.dstack([pixels, to_uint8(grain / GRAIN_RANGE + 0.5)])
        if compose:
            maps = np.dstack([maps, _cached(lambda: _packed(compose(pixels, grain, own)), maps, cache)])
        guides = face_guides(pixels, own) * GUIDE_LEVELS + GUIDE_ZERO
        return Tile(maps, guides.round().clip(0, 255).astype(np.uint8), on_face)

    return [cut(number) for number in terminal_progress().over(range(count), "Cutting tiles")]


def _cut(
    image: Image.Image, face: Face | None, rng: np.random.Generator
) -> tuple[np.ndarray, float, np.ndarray]:
    """A tile, its zoom, and its corner in the picture."""
    if face:
        zoom = rng.uniform(FACE_SIZES[0], min(FACE_SIZES[1], face.size * MAX_FACE_UPSCALE)) / face.size
    else:
        zoom = min(WORKING_SIDE / min(image.size), MAX_UPSCALE) * rng.uniform(MIN_SCALE, 1)
    side = min(TILE / zoom, *image.size)
    room = np.subtract(image.size, side)
    corner = (face.centre - side / 2).clip(0, room) if face else rng.uniform(0, room)
    box = (*corner, *np.minimum(corner + side, image.size))
    return np.asarray(image.resize((TILE, TILE), Image.Resampling.LANCZOS, box)), TILE / side, corner


def _graded(pixels: np.ndarray, on_face: bool, rng: np.random.Generator) -> np.ndarray:
    """Also dim faces, lit from one side, and black-and-white photos, which photo sets have few of."""
    values = pixels / np.float32(255)
    if rng.random() < GRADED_SHARE:
        values = values ** rng.uniform(*GAMMA_RANGE) * rng.uniform(*CHANNEL_GAIN_RANGE, 3)
    if on_face and rng.random() < DIMMED_FACE_SHARE:
        values = values * _side_light(rng)
    pixels = to_uint8(values)
    return np.dstack([luma(pixels)] * 3) if rng.random() < GREY_SHARE else pixels


def _side_light(rng: np.random.Generator) -> np.ndarray:
    """TILE x 1 gains that fall off across the middle, where the face is."""
    lit, width = rng.uniform(*DIM_RANGE), rng.uniform(*TERMINATOR_WIDTHS)
    return np.interp(np.arange(TILE) - TILE / 2, (-width, width), (lit, lit * rng.uniform(*SHADE_RANGE)))[
        :, None
    ]


def _packed(target: Target) -> np.ndarray:
    tone = (target.tone - TONE_RANGE[0]) / np.ptp(TONE_RANGE)
    return to_uint8(np.dstack(target._replace(flat=from_log(target.flat), tone=tone)))


def _cached(make: Callable[[], np.ndarray], source: np.ndarray, folder: Path | None) -> np.ndarray:
    if folder is None:
        return make()
    path = folder / f"{zlib.crc32(source.tobytes()):08x}.npy"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        np.save(part := path.with_suffix(".part.npy"), make())
        part.replace(path)
    return np.load(path)


def stacked(tiles: list[Tile]) -> Batch:
    """As bytes, to be sent to the device and given to `unpack`."""
    return {
        name: torch.from_numpy(np.stack([getattr(it, name) for it in tiles])) for name in ("maps", "guides")
    }


def unpack(batch: Batch) -> Batch:
    """N x C x H x W floats: `photo`, `grain` and `guides`, and TARGET_MAPS if the tiles have targets."""
    values: Tensor = batch["maps"].permute(0, 3, 1, 2).contiguous() / 255
    guides = (batch["guides"].float() - GUIDE_ZERO) / values.new_tensor(GUIDE_LEVELS)
    parts = {"photo": values[:, :3], "grain": (values[:, 3:4] - 0.5) * GRAIN_RANGE}
    if values.shape[1] > 4:
        parts |= zip(TARGET_MAPS, values[:, 4:].split(list(TARGET_MAPS.values()), 1), strict=True)
        parts["tone"] = parts["tone"] * np.ptp(TONE_RANGE) + TONE_RANGE[0]
    return parts | {"guides": guides.permute(0, 3, 1, 2)}


def random_crops(tiles: list[Tile], count: int, side: int, rng: np.random.Generator) -> Batch:
    """Stacked crops. Faces are only mirrored; scenery with targets is also turned upside down."""

    def crop(tile: Tile) -> Tile:
        room = (TILE - side) // 2
        middle = (
            rng.normal(room / 2, FACE_SPREAD * TILE / 2, 2) if tile.on_face else rng.uniform(0, room + 1, 2)
        )
        (y, x), mirror = middle.clip(0, room).astype(int), rng.choice([1, -1])
        upright = tile.guides[..., 3].max() > GUIDE_ZERO or tile.maps.shape[2] == 4
        flips = np.s_[:: 1 if upright else rng.choice([1, -1]), ::mirror]
        maps, guides = (
            each[n * y : n * y + n * side // 2, n * x : n * x + n * side // 2][flips]
            for each, n in ((tile.maps, 2), (tile.guides, 1))
        )
        return Tile(maps, guides, tile.on_face)

    return stacked([crop(tiles[index]) for index in rng.integers(len(tiles), size=count)])
