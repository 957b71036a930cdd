"""Cut-outs, for the API, the command and the window."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from studio.assistants.arrays import ImageOrArray, as_pixels, as_same_type
from studio.assistants.matte import trimap as trimaps
from studio.assistants.matte.alpha import estimate_alpha
from studio.assistants.matte.foreground import estimate_foreground
from studio.assistants.matte.models import DINO
from studio.assistants.matte.network import Weights, load_matting_network
from studio.assistants.matte.subject import find_subject, subject_trimap
from studio.assistants.matte.trimap_file import read_trimap
from studio.document import Document, PaintLayer
from studio.errors import InkdeskError
from studio.files.pictures import open_image, save_image
from studio.runtime.progress import Progress

PALE, DARK_GROUND = 170, 64  # grey levels: the models see a picture paler than the first on the second
NO_SUBJECT = "There is no clear subject. Mark one with a trimap, or with a click or a box in the window."


def matte(
    image: ImageOrArray,
    trimap: Image.Image | np.ndarray | None = None,
    *,
    mask: bool = False,
    weights: Weights = None,
    device: str | None = None,
    progress: Progress | None = None,
) -> ImageOrArray:
    """The subject of `image` as straight-alpha RGBA, or with `mask` its alpha alone, as grey.

    `trimap` is white on the subject, black on the background, and grey where the matte is to be worked
    out. Without one the subject is found with DINOv2, which is downloaded on first use; a picture with no
    clear subject raises `InkdeskError`.
    """
    pixels, progress = as_pixels(image), progress or Progress()
    network = load_matting_network(weights, device)
    if pixels.ndim == 2:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)
    picture = visible_rgb(pixels)
    if trimap is None:
        DINO.fetch(progress)
        labels = subject_trimap(find_subject(picture, device), pixels.shape)
        if labels is None:
            raise InkdeskError(NO_SUBJECT)
    else:
        labels = read_trimap(as_pixels(trimap), pixels.shape)
        if fault := trimaps.fault(labels):
            raise InkdeskError(fault)
    alpha = estimate_alpha(network, picture, trimaps.completed(labels), progress)
    return as_same_type(image, times_own_alpha(pixels, alpha) if mask else cut_out(pixels, alpha, progress))


def visible_rgb(pixels: np.ndarray) -> np.ndarray:
    """H x W x 3 from RGB or RGBA `pixels`. What is fully clear becomes a ground that contrasts."""
    if pixels.shape[2] == 3:
        return pixels
    colour, clear = cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB), cv2.inRange(cv2.extractChannel(pixels, 3), 0, 0)
    if not clear.any():
        return colour
    is_pale = np.mean(cv2.mean(colour, ~clear)[:3]) > PALE
    return cv2.copyTo(np.full_like(colour, DARK_GROUND if is_pale else 255), clear, colour)


def times_own_alpha(pixels: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """`alpha` (H x W uint8) multiplied by the alpha channel of `pixels`, if they have one."""
    return (
        cv2.multiply(alpha, cv2.extractChannel(pixels, 3), scale=1 / 255) if pixels.shape[2] == 4 else alpha
    )


def cut_out(pixels: np.ndarray, alpha: np.ndarray, progress: Progress | None = None) -> np.ndarray:
    """Straight-alpha RGBA that is nowhere more opaque than `pixels` were.

    Clear pixels are black, so that no background hides in a file.
    """
    result = estimate_foreground(pixels, alpha, progress)
    alpha = times_own_alpha(pixels, alpha)
    result[..., 3] = alpha
    np.copyto(result.view(np.uint32)[..., 0], 0, where=alpha == 0)
    return result


def matte_file(
    source: Path,
    target: Path,
    trimap: Path | None = None,
    mask: bool = False,
    weights: Weights = None,
    device: str | None = None,
    progress: Progress | None = None,
) -> None:
    """`matte`, from file to file. An OpenRaster or PSD target gets the result as its one layer."""
    image, labels = open_image(source), open_image(trimap) if trimap else None
    result = matte(image, labels, mask=mask, weights=weights, device=device, progress=progress)
    if target.suffix.lower() not in (".ora", ".psd"):
        return save_image(result, target, keep_alpha=True)
    from studio.files.drawings import save_drawing

    layer = PaintLayer.from_array("Cut-out", np.asarray(result.convert("RGBA")))
    save_drawing(Document(*image.size, (layer,), *image.info.get("dpi", ())[:1]), target)
