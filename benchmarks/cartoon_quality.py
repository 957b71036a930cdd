"""`python -m benchmarks.cartoon_quality PHOTOS` prints the proxies of each shipped style."""

import sys
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from skimage.color import rgb2lab

import studio
from studio.assistants.batch import pictures_in
from studio.assistants.cartoon.faces import find_faces
from studio.assistants.search.models import SIGLIP
from studio.assistants.search.siglip import ALL_TOKENS, ImageTower, TextTower

CPU = torch.device("cpu")
DRAWINGS, PHOTO = ("a cartoon drawing.", "an anime illustration.", "a comic book panel."), "a photograph."
STRONGEST = 95  # percentile of the edges
FRONTAL, EYE_REACH, NOSE_REACH = 0.4, 0.2, 0.5  # the eyes' distance in face sizes; then in that distance
EYE_CONTRAST = 30  # Lab lightness


def _squares(pictures: list[Image.Image], side: int) -> np.ndarray:
    return np.stack([np.asarray(each.resize((side, side))) for each in pictures])


def _edges(pictures: list[Image.Image]) -> np.ndarray:
    slopes = np.gradient(_squares(pictures, 640).mean(3), axis=(1, 2))
    return np.percentile(np.linalg.norm(slopes, axis=0), STRONGEST, (1, 2))


def _faces(photos: list[Image.Image], cartoons: list[Image.Image]) -> tuple[float, float]:
    """The share of eyes that are drawn, and the mean change of the skin's hue and chroma."""
    eyes, shifts = [], []
    for pair in zip(photos, cartoons, strict=True):
        for face in find_faces(np.asarray(pair[0])):
            left, right, nose = face.marks[:3]
            if (apart := float(np.hypot(*(left - right)))) < max(FRONTAL * face.size, 20):
                continue
            for eye in left, right:
                light = _around(pair[1], eye, EYE_REACH * apart)[..., 0]
                eyes.append(np.ptp(np.percentile(light, (3, 97))) >= EYE_CONTRAST)
            old, new = (np.median(_around(it, nose, NOSE_REACH * apart), (0, 1))[1:] for it in pair)
            shifts.append(np.linalg.norm(old - new))
    return float(np.mean(eyes)), float(np.mean(shifts))


def _around(picture: Image.Image, point: np.ndarray, reach: float) -> np.ndarray:
    return rgb2lab(picture.crop((*(point - reach), *(point + reach + 1))))


def main(folder: Path) -> None:
    photos = [studio.open_image(path).convert("RGB") for path in pictures_in(folder)]
    tower, words = ImageTower(SIGLIP.fetch(), CPU), TextTower(SIGLIP.fetch(), CPU)([*DRAWINGS, PHOTO])
    before, towards_drawn = tower(_squares(photos, 224), ALL_TOKENS)[0], words[:-1].mean(0) - words[-1]
    print("| | drawn | edges | likeness | colour shift | eyes | skin shift |\n" + "|---" * 7 + "|")
    for style in "comic", "painted":
        cartoons = [studio.cartoonize(photo, style) for photo in photos]
        after = tower(_squares(cartoons, 224), ALL_TOKENS)[0]
        figures = (
            100 * ((after - before) @ towards_drawn).mean(),
            (_edges(cartoons) / _edges(photos)).mean(),
            torch.cosine_similarity(before, after).mean(),
            np.linalg.norm(rgb2lab(_squares(cartoons, 32)) - rgb2lab(_squares(photos, 32)), axis=3).mean(),
            *_faces(photos, cartoons),
        )
        print("| `{}` | {:.2f} | {:.2f} | {:.3f} | {:.2f} | {:.0%} | {:.1f} |".format(style, *figures))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
