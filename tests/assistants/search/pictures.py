"""A few open photos, and drawings made of simple curves."""

from importlib.resources import files

import numpy as np
import pytest
from PIL import Image, ImageDraw

from studio.assistants.search.models import SIGLIP
from studio.errors import InkdeskError

PHOTOS = {
    "cat": "chelsea.png",
    "cup": "coffee.png",
    "astronaut": "astronaut.png",
    "rocket": "rocket.jpg",
    "motorbike": "motorcycle_left.png",
    "bricks": "brick.png",
}


def photo(name):
    image = Image.open(str(files("skimage.data") / PHOTOS[name])).convert("RGB")
    image.thumbnail((384, 384))
    return image


def photo_folder(folder):
    folder.mkdir(parents=True)
    for name in PHOTOS:
        photo(name).save(folder / f"{name}.jpg", quality=90)
    return folder


def need_siglip():
    try:
        return SIGLIP.fetch()
    except InkdeskError as error:
        pytest.skip(str(error))


def arc(x, y, width, height, start=0, end=360):
    turn = np.radians(np.linspace(start, end, 40))
    return np.c_[x + width * np.cos(turn), y + height * np.sin(turn)]


def line(*coordinates):
    return np.array(coordinates, float).reshape(-1, 2)


CAT = [
    arc(200, 220, 120, 100),
    line(100, 165, 100, 60, 170, 123),
    line(230, 123, 300, 60, 300, 165),
    arc(155, 200, 13, 13),
    arc(245, 200, 13, 13),
    line(188, 232, 212, 232, 200, 248, 188, 232),
    arc(180, 250, 20, 20, 0, 150),
    arc(220, 250, 20, 20, 30, 180),
    *(
        line(200 + 55 * side, 245 + tilt / 3, 200 + 165 * side, 245 + tilt)
        for side in (-1, 1)
        for tilt in (-22, 0, 22)
    ),
]
CUP = [
    arc(180, 120, 100, 28),
    arc(180, 120, 100, 170, 0, 180),
    arc(275, 185, 55, 42, -90, 110),
    arc(275, 185, 35, 24, -90, 105),
    arc(180, 280, 160, 40, -60, 240),
]
UMBRELLA = [
    arc(200, 170, 150, 120, 180, 360),
    *(arc(x, 170, 37, 18, 180, 360) for x in (87, 162, 238, 313)),
    line(200, 160, 200, 330),
    arc(175, 330, 25, 25, 0, 180),
]


def drawn(strokes, scale=1.0, at=(0, 0), size=(400, 400), ink="black", paper="white", mode="RGB"):
    image = Image.new(mode, size, paper)
    for stroke in strokes:
        ImageDraw.Draw(image).line(
            (stroke * scale + at).ravel().tolist(), ink, max(round(3 * scale), 2), "curve"
        )
    return image
