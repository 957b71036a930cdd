"""A folder's roughs with their clean drawings: finding, checking and cropping them."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from torch import nn

from studio.assistants.batch import pictures_in
from studio.assistants.lines.rough import calibrate
from studio.assistants.lines.vectorize import coverage_of
from studio.document import flatten_layers
from studio.errors import InkdeskError
from studio.files import LAYERED_SUFFIXES
from studio.files.drawings import open_drawing
from studio.files.pictures import open_image
from studio.files.svg import open_svg_picture
from studio.imaging.line_art import on_paper
from studio.imaging.sizes import resize_channels
from trainer.distributions import log_uniform
from trainer.lines.drawings import traced
from trainer.lines.targets import Example, centre_ridges, direction_moments, to_bytes
from trainer.task import raise_if_problems

ROUGH_WORDS = ("rough", "sketch", "pencil", "draft", "input")
CLEAN_WORDS = ("clean", "ink", "line", "final", "target")
SVG_WIDTH = 1024  # pixels, where no rough gives an SVG its size
OWN_FOLDERS = ("unpaired", "held-out")


@dataclass
class Pair:
    name: str
    rough: np.ndarray | None  # H x W x 3; None for a clean drawing alone
    clean: np.ndarray  # H x W uint8 coverage


def read_rgb(path: Path, width: int | None = None) -> np.ndarray:
    """H x W x 3 on white. An SVG is drawn `width` pixels wide."""
    is_svg = path.suffix.lower() == ".svg"
    return on_paper(np.asarray(open_svg_picture(path, width or SVG_WIDTH) if is_svg else open_image(path)))


def _role(name: str) -> str | None:
    for role, words in (("rough", ROUGH_WORDS), ("clean", CLEAN_WORDS)):
        if any(word in name.casefold() for word in words):
            return role
    return None


def _from_layers(path: Path) -> tuple[np.ndarray | None, np.ndarray]:
    """Roughs are usually hidden or faded once they are inked, so each layer counts in full."""
    document = open_drawing(path).document
    found: dict[str | None, list] = {"rough": [], "clean": [], None: []}
    for layer in document.walk():
        shown = document.with_layer(layer.id, visible=True, opacity=1.0, clipped=False).find(layer.id)
        found[_role(layer.name)].append(shown)
    if not found["clean"]:
        raise InkdeskError(f"{path}: no layer has any of {', '.join(CLEAN_WORDS)} in its name")
    rough, clean = (on_paper(flatten_layers(found[role], document.rect)) for role in ("rough", "clean"))
    return rough if found["rough"] else None, clean


def _checked(path: Path, rough: np.ndarray | None, clean: np.ndarray) -> Pair:
    if rough is not None and rough.shape != clean.shape:
        (a, b), (c, d) = rough.shape[:2], clean.shape[:2]
        if abs(a * d / (b * c) - 1) > 0.01:
            raise InkdeskError(f"{path}: misaligned; it is {d} x {c} and its rough is {b} x {a}")
        clean = resize_channels(clean, (b, a))
    coverage = coverage_of(clean)
    ink = coverage > 127
    if not 0 < ink.mean() < 0.6 or clean.min() > 200:
        raise InkdeskError(f"{path}: not a line drawing; it is blank or mostly dark")
    if rough is not None:
        reach = np.ones((max(rough.shape) // 200 * 2 + 3,) * 2, np.uint8)
        marks = cv2.morphologyEx(rough.min(2), cv2.MORPH_BLACKHAT, np.tile(reach, (2, 2)))
        beside = cv2.dilate(marks, reach)
        outline = ink & ~cv2.erode(ink.astype(np.uint8), reach).astype(bool)
        if np.mean(beside[outline] > max(np.percentile(marks, 99.9) / 6, 8)) < 0.6:
            raise InkdeskError(f"{path}: misaligned; its lines do not lie on those of its rough")
    return Pair(path.name, rough, coverage)


def find_pairs(folder: Path) -> list[Pair]:
    """Everything usable in a folder, or an error that names each file that is not."""
    named: dict[str, dict[str, Path]] = {}
    problems, pairs = [], []
    for place in [folder, *sorted(path for path in folder.iterdir() if path.is_dir())]:
        folder_role = None if place == folder or place.name in OWN_FOLDERS else _role(place.name)
        vectors = sorted(place.glob("[!.]*.[sS][vV][gG]"))  # first, so that a picture of the same name wins
        for path in vectors + pictures_in(place) if place == folder or folder_role else []:
            stem, _, tag = path.stem.rpartition(".")
            stem, role = (
                (stem, tag.lower()) if tag.lower() in ("rough", "clean") else (path.stem, folder_role)
            )
            named.setdefault(stem.casefold(), {})[role or "alone"] = path
    has_roughs = any("rough" in files for files in named.values())
    for files in named.values():
        rough, clean = files.get("rough"), files.get("clean") or files.get("alone")
        try:
            if clean is None:
                problems.append(f"{rough}: unpaired; there is no clean picture of that name")
            elif rough is None and clean.suffix.lower() in LAYERED_SUFFIXES - {".svg"}:
                pairs.append(_checked(clean, *_from_layers(clean)))
            elif rough is None and has_roughs and "clean" in files:
                problems.append(f"{clean}: unpaired; there is no rough of that name")
            elif rough or not has_roughs:
                pixels = read_rgb(rough) if rough else None
                pairs.append(
                    _checked(clean, pixels, read_rgb(clean, None if pixels is None else pixels.shape[1]))
                )
        except InkdeskError as error:
            problems.append(str(error))
    raise_if_problems(problems)
    return pairs


class Croppable:
    """A pair at the scale the network sees it, ready to give training crops."""

    def __init__(self, network: nn.Module, rough: np.ndarray, clean: np.ndarray) -> None:
        _, self.planes = calibrate(network, rough)
        ink = resize_channels(clean, self.planes.shape[1::-1])
        drawing = traced("", ink)
        self.lines = drawing.lines
        self.truth = np.dstack([drawing.filled(np.eye(2, 3), self.planes.shape[:2]), ink])

    def crop(self, rng: np.random.Generator, size: int) -> Example:
        warp = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), log_uniform(rng, 0.8, 1.25))
        warp *= [[rng.choice((-1, 1))], [1]]
        if len(points := self.lines.points):
            warp[:, 2] = rng.uniform(0.1, 0.9, 2) * size - warp[:, :2] @ points[rng.integers(len(points))]
        planes = cv2.warpAffine(self.planes, warp, (size, size), flags=cv2.INTER_CUBIC)
        planes = cv2.convertScaleAbs(planes, alpha=rng.uniform(0.85, 1.15))
        solid, ink = cv2.split(cv2.warpAffine(self.truth, warp, (size, size), flags=cv2.INTER_CUBIC))
        lines = self.lines.warped(warp).within(-2, size + 2).resampled()
        truth = to_bytes(centre_ridges(lines, size), solid / 255, ink / 255)
        return Example(planes, truth, direction_moments(lines, size), 0)
