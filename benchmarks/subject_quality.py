"""`python -m benchmarks.subject_quality FOLDER...` scores cut-outs made with no trimap.

A folder has `image/`, and the true `mask/` or `alpha/` of each photo as a PNG of the same name.
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

import studio
from studio.assistants.batch import pictures_in
from studio.errors import InkdeskError
from trainer.lines.metrics import soft_iou

FAILED, ALIKE = 0.8, 0.95  # soft IoU: with the truth, and with the mirrored photo's result


def _alpha(photo: Image.Image) -> np.ndarray:
    try:
        return np.asarray(studio.matte(photo, mask=True))
    except InkdeskError:  # no clear subject
        return np.zeros(photo.size[::-1], np.uint8)


def score(folder: Path) -> str:
    """A table row."""
    scores = []
    for path in pictures_in(folder / "image"):
        [truth] = (each for name in ("mask", "alpha") for each in folder.glob(f"{name}/{path.stem}.png"))
        photo, wanted = studio.open_image(path), np.asarray(Image.open(truth).convert("L"))
        alpha, mirrored = _alpha(photo), _alpha(ImageOps.mirror(photo))[:, ::-1]
        iou, error = soft_iou(alpha, wanted), np.abs(alpha / 255 - wanted / 255).mean()
        scores.append([error, iou, iou < FAILED, soft_iou(alpha, mirrored) >= ALIKE])
    return "| {} | {:.3f} | {:.3f} | {:.1%} | {:.1%} |".format(folder.name, *np.mean(scores, 0))


if __name__ == "__main__":
    print("| | Mean error | Soft IoU | Failed | Same when mirrored |\n|---|---|---|---|---|")
    for argument in sys.argv[1:]:
        print(score(Path(argument)), flush=True)
