"""Masks for stock photos: SAM's, for the boxes of `labels.csv`, with edges from the matting network.

A row has a photo, an optional crop and one box for each object, as left, top, right and bottom in percent of
the photo. A row with no box is a photo without a clear subject. The rows are model-labelled.
"""

import csv
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from studio.assistants.matte.alpha import estimate_alpha
from studio.assistants.matte.network import load_matting_network
from studio.assistants.matte.sam import Segmenter
from studio.assistants.matte.trimap import banded
from studio.files.pictures import open_image
from studio.runtime.device import pick_device

BAND = 4  # pixels on each side of SAM's outline, where the matting network decides
SURE = 1.0  # SAM's logit


def labelled_photos(photos: Path) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """The name, RGB pixels and alpha of each row. `photos` has `<collection>/images/<number>.jpg`."""
    with Path(__file__).with_suffix(".csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            collection, number = row["photo"].split("/")
            photo = open_image(photos / collection / "images" / f"{number}.jpg").convert("RGB")
            crop = np.array((row["crop"] or "0 0 100 100").split(), float) / 100
            picture = np.array(photo.crop(tuple(crop * (photo.size * 2))))
            boxes = np.array(row["boxes"].replace(";", " ").split(), float).reshape(-1, 4) / 100
            boxes = (boxes - np.tile(crop[:2], 2)) / np.tile(crop[2:] - crop[:2], 2)
            yield f"{collection}-{number}", picture, _alpha(picture, boxes.clip(0, 1))


def _alpha(picture: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    if not len(boxes):
        return np.zeros_like(picture[..., 0])
    segmenter = Segmenter(picture, pick_device())
    logits = np.max([segmenter.object_in(box) for box in boxes], 0)
    if len(boxes) > 1:  # close the seams between neighbours
        logits = cv2.morphologyEx(logits, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    logits = cv2.resize(logits, picture.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    return estimate_alpha(load_matting_network(), picture, banded(logits > 0, logits < -SURE, BAND))
