"""Line art with its flats: finding, reading and writing such pairs."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from studio.assistants.batch import pictures_in
from studio.errors import InkdeskError
from studio.files.pictures import open_image
from studio.imaging.line_art import darkness_of, on_paper

LINE, FLAT = ".line", ".flat"  # before the suffix
MOST_COLOURS = 4096


class Pair(NamedTuple):
    ink: np.ndarray  # H x W uint8 coverage
    colours: np.ndarray  # H x W uint16: the number of each pixel's flat colour


def borders(labels: np.ndarray) -> np.ndarray:
    """H x W bool: the pixels of a uint16 map that differ from the one above or to the left."""
    return cv2.morphologyEx(labels, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) > 0


def numbered(rgb: np.ndarray) -> tuple[np.ndarray, int]:
    """The number of each pixel's colour, and how many colours there are."""
    packed = cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA).view("<u4")[..., 0]
    palette = np.unique(np.append(packed[:, 0], packed[:, 1:][packed[:, 1:] != packed[:, :-1]]))
    return np.searchsorted(palette, packed).astype(np.uint16), len(palette)


def line_files(folder: Path) -> list[Path]:
    return [path for path in pictures_in(folder) if path.stem.endswith(LINE)]


def read_pair(line: Path) -> Pair:
    flat = line.with_name(f"{line.stem.removesuffix(LINE)}{FLAT}.png")
    if not flat.exists():
        raise InkdeskError(f"{line}: there is no {flat.name} beside it")
    lines, flats = (on_paper(np.asarray(open_image(path))) for path in (line, flat))
    if lines.shape != flats.shape:
        raise InkdeskError(f"{flat}: it is not the size of {line.name}")
    colours, count = numbered(flats)
    if count > MOST_COLOURS:
        raise InkdeskError(f"{flat}: it has {count:,} colours, so it is shaded and not flat")
    return Pair(darkness_of(lines), colours)


def palette(count: int) -> np.ndarray:
    """`count` x 3 uint8 colours, no two alike."""
    packed = (np.arange(count, dtype="<u4") + 1) * 0x9E3779
    return packed.view(np.uint8).reshape(-1, 4)[:, :3]


def write_pair(pair: Pair, stem: Path) -> None:
    Image.fromarray(255 - pair.ink).save(f"{stem}{LINE}.png", compress_level=1)
    flats = Image.fromarray(pair.colours.astype(np.uint8))
    flats.putpalette(palette(256).tobytes())
    flats.save(f"{stem}{FLAT}.png", compress_level=1)
