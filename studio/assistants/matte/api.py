"""Cut-outs, for the API, the command and the window."""

import os
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from studio.assistants.arrays import Picture, as_pixels, like
from studio.assistants.matte import subject
from studio.assistants.matte import trimap as trimaps
from studio.assistants.matte.alpha import estimate_alpha
from studio.assistants.matte.backbones import load_dino, load_sam
from studio.assistants.matte.foreground import cut
from studio.assistants.matte.models import DINO, SAM
from studio.assistants.matte.network import Network, build
from studio.assistants.matte.outline import trimap_around
from studio.assistants.matte.painted import read_trimap
from studio.assistants.matte.saliency import patch_features, saliency
from studio.assistants.matte.segment import Segmenter
from studio.errors import InkdeskError
from studio.files.pictures import open_image, save_image
from studio.runtime.device import pick_device
from studio.runtime.networks import load_network
from studio.runtime.progress import Progress
from studio.runtime.weights import shipped

Weights = str | os.PathLike[str] | None
NO_SUBJECT = "No subject was found. Mark it with a trimap, or with a click in the window."


def matte(
    image: Picture,
    trimap: Image.Image | np.ndarray | None = None,
    *,
    mask: bool = False,
    weights: Weights = None,
    device: str | None = None,
    progress: Progress | None = None,
) -> Picture:
    """The subject of `image` as straight-alpha RGBA, or with `mask` its alpha alone, as grey.

    `trimap` is white on the subject, black on the background, and grey where the matte is to be worked
    out. Without one the subject is found by two models that are downloaded on first use.
    """
    pixels, net, progress = as_pixels(image), network(weights, device), progress or Progress()
    if pixels.ndim == 2:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)
    if trimap is None:
        marks = find_trimap(net, pixels, look_at(pixels, device, progress), device, progress)
    else:
        marks = read_trimap(as_pixels(trimap), pixels.shape)
    if fault := trimaps.fault(marks):
        raise InkdeskError(fault)
    alpha = estimate_alpha(net, opaque(pixels), trimaps.completed(marks), progress)
    return like(image, within_own_alpha(pixels, alpha) if mask else cut_out(pixels, alpha, progress))


def network(weights: Weights = None, device: str | None = None) -> Network:
    return load_network("matte", build, Path(weights) if weights else shipped("matte"), device)


def opaque(pixels: np.ndarray) -> np.ndarray:
    """RGB as the models should see it: what is fully transparent is blank, whatever colour it hides."""
    if pixels.shape[2] == 3:
        return pixels
    colour, clear = cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB), cv2.inRange(cv2.extractChannel(pixels, 3), 0, 0)
    return cv2.bitwise_or(colour, (255, 255, 255), colour, clear)


def within_own_alpha(pixels: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    return (
        cv2.multiply(alpha, cv2.extractChannel(pixels, 3), scale=1 / 255) if pixels.shape[2] == 4 else alpha
    )


def cut_out(pixels: np.ndarray, alpha: np.ndarray, progress: Progress | None = None) -> np.ndarray:
    """RGBA that is nowhere more opaque than `pixels` were."""
    result = cut(pixels, alpha, progress)
    if pixels.shape[2] == 4:
        cv2.insertChannel(within_own_alpha(pixels, alpha), result, 3)
    return result


def look_at(pixels: np.ndarray, device: str | None, progress: Progress) -> Segmenter:
    picture = opaque(pixels)
    if np.ptp(cv2.resize(picture, (64, 64), interpolation=cv2.INTER_AREA), (0, 1)).max() < 3:
        raise InkdeskError(NO_SUBJECT)
    SAM.fetch(progress)
    progress.report(0, "Looking at the photo")
    return Segmenter(picture, load_sam(pick_device(device)))


def find_trimap(
    net: Network, pixels: np.ndarray, segmenter: Segmenter, device: str | None, progress: Progress
) -> np.ndarray:
    DINO.fetch(progress)
    progress.report(0.6, "Finding the subject")
    picture = opaque(pixels)
    rough = saliency(patch_features(picture, load_dino(pick_device(device))))
    marks = trimap_around(net, picture, subject.find_subject(segmenter, rough))
    if trimaps.fault(marks):
        raise InkdeskError(NO_SUBJECT)
    return marks


def matte_file(
    source: Path,
    target: Path,
    trimap: Path | None = None,
    mask: bool = False,
    weights: Weights = None,
    device: str | None = None,
    progress: Progress | None = None,
) -> None:
    image, marks = open_image(source), None
    if trimap:
        marks = read_trimap(as_pixels(open_image(trimap)), image.size[::-1])
    save_image(matte(image, marks, mask=mask, weights=weights, device=device, progress=progress), target)


def trimap_for(photo: Path, candidates: Sequence[Path]) -> Path:
    """The one file among `candidates` that has the photo's stem."""
    found = [path for path in candidates if path.stem == photo.stem]
    found = found or [path for path in candidates if path.stem.casefold() == photo.stem.casefold()]
    if len(found) != 1:
        raise InkdeskError(f"{photo}: the trimap folder has {len(found) or 'no'} pictures named {photo.stem}")
    return found[0]
