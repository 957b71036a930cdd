"""Pictures with true alpha: cut-outs and drawn subjects, laid on scenes and on plain colour."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageFilter, ImageOps

from trainer.matte import synthetic
from trainer.matte.subject import graphics
from trainer.matte.subject.views import alpha_of

# How many pictures there are of each kind, and the share of them on a plain ground.
KINDS = {
    "object": (80, 0.25),
    "collection": (20, 0.7),
    "plant": (35, 0.25),
    "strands": (60, 0.15),
    "clip_art": (70, 0.55),
    "line_art": (120, 1.0),
    "lettering": (40, 0.95),
    "rings": (20, 0.7),
    "furniture": (70, 0.45),
    "recomposed": (30, 0.4),
    "nothing": (15, 0.6),
    "camouflaged": (130, 0.6),
    "group": (210, 0.15),
    "wheels": (40, 0.4),
    "holding": (130, 0.25),
    "outdoors": (70, 0),
}
SOLID = (
    "object",
    "collection",
    "rings",
    "furniture",
    "recomposed",
    "camouflaged",
)  # these come in threes, with shadows
PEOPLE = "group", "holding", "outdoors"
SHAPES = (512, 384), (512, 384), (384, 512), (448, 448), (600, 340)
LEAST_CONTRAST = 40  # levels between a plain ground and the subject's mean colour
DISTRACTED = 0.4  # the share of scenes with a small thing far behind the subject, out of focus


@dataclass(frozen=True)
class Sources:
    objects: list[Path]
    labelled: list[Path]  # photos in `image/`, with their masks in `alpha/`
    standing: list[Path]  # the same, but cut off by the bottom edge, as portraits are
    plants: list[Path]
    clip_art: list[Path]
    fonts: list[Path]
    scenes: list[Path]  # photos without a subject


def composite(kind: str, sources: Sources, rng: Generator) -> tuple[Image.Image, Image.Image]:
    """An RGB picture of one of `KINDS`, and its alpha."""
    size = SHAPES[rng.integers(len(SHAPES))]
    paper = (int(rng.choice([255, 255, int(rng.integers(215, 256))])),) * 3
    count = rng.choice([1, 1, 1, 2, 3]) if kind in SOLID else int(kind not in ("nothing", *PEOPLE))
    subjects = [_subject(kind, sources, paper, rng) for _ in range(count)]
    layer = Image.new("RGBA", size)
    if kind == "collection":
        columns, rows = rng.integers(2, 7), rng.integers(1, 5)
        for column, row in np.ndindex(columns, rows):
            cell = np.array(size) / (columns, rows)
            subject = subjects[rng.integers(len(subjects))].rotate(rng.normal(0, 30), expand=True)
            _place(layer, subject, cell * rng.uniform(0.65, 0.95), cell * (column + 0.5, row + 0.5))
    elif kind == "group":
        _place_people(layer, sources, rng)
    elif kind in PEOPLE:
        person = _cut_out(sources.standing, rng)
        person = ImageOps.contain(person, tuple((size * rng.uniform(0.6, 0.9, 2)).astype(int).tolist()))
        layer.alpha_composite(person, (int(rng.integers(size[0] - person.width)), size[1] - person.height))
        for _ in range(rng.integers(1, 3) if kind == "holding" else 0):
            _hold_out(layer, _pick(sources.objects, rng), rng)
    else:
        for number, subject in enumerate(subjects):
            room = np.array(size) * rng.uniform(0.5, 1.05) / (len(subjects) ** 0.7, 1)
            centre = np.array([(number + 0.5) / len(subjects), 0.52]) + rng.normal(0, 0.05, 2)
            _place(layer, subject, room, centre * size)
    alpha = layer.getchannel("A")
    if kind == "line_art":
        ground = Image.new("RGB", size, paper)
    elif rng.random() < KINDS[kind][1]:
        ground = _plain(layer, paper, rng)
    else:
        scene = _pick(sources.scenes, rng).convert("RGB")
        ground = ImageOps.fit(scene, size, bleed=rng.uniform(0, 0.3), centering=tuple(rng.random(2)))
        blur = rng.choice([0, 0, 1, 3])
        if kind == "outdoors":  # bushes behind the head and shoulders
            behind = Image.new("RGBA", size)
            for place in rng.uniform((0, 0.2), (1, 0.8), (rng.integers(2, 6), 2)) * size:
                _place(behind, _pick(sources.plants, rng), size * rng.uniform(0.3, 0.8, 2), place)
            ground.paste(behind, mask=behind)
        elif kind != "collection" and rng.random() < DISTRACTED:
            behind, blur = Image.new("RGBA", size), rng.uniform(1, 3)
            place = rng.uniform((0, 0), (1, 0.6)) * size
            _place(behind, _pick(sources.objects, rng), np.full(2, rng.uniform(60, 150)), place)
            ground.paste(behind, mask=behind)
        ground = ground.filter(ImageFilter.GaussianBlur(float(blur)))
    if kind == "camouflaged":  # a ground of nearly the subject's colour
        own = np.asarray(layer.resize((1, 1)))[0, 0, :3] + rng.normal(0, 14, 3) + rng.normal(0, 14)
        ground = Image.blend(
            ground, Image.new("RGB", size, tuple(own.clip(0, 255).astype(int).tolist())), 0.8
        )
    if kind in SOLID and rng.random() < 0.5:
        shadow = alpha.filter(ImageFilter.GaussianBlur(rng.uniform(3, 14)))
        strength = rng.uniform(0.15, 0.5)
        ground.paste(0, tuple(rng.integers((-14, 2), 16).tolist()), shadow.point(lambda v: v * strength))
    ground.paste(layer, mask=layer)
    return ground, alpha


def _place_people(layer: Image.Image, sources: Sources, rng: Generator) -> None:
    """A row of people along the bottom edge. Many hold something up, or in front of them."""
    count, bottom = rng.integers(1, 6), layer.height
    for number in range(count):
        person, x = _cut_out(sources.standing, rng), (number + 0.5) / count * layer.width
        height = min(
            bottom * rng.uniform(0.55, 0.9), 1.4 * layer.width / count * person.height / person.width
        )
        _place(layer, person, np.array([layer.width, height]), np.array([x, bottom - height / 2 + 2]))
        if rng.random() < 0.6:
            held = graphics.placard(rng) if rng.random() < 0.6 else _pick(sources.objects, rng)
            side = rng.uniform(0.35, 0.65) * height
            above, beside = (0, -height - 0.25 * side), (rng.normal(0, 0.2) * height, -0.45 * height)
            _place(
                layer, held, np.full(2, side), np.add((x, bottom), above if rng.random() < 0.6 else beside)
            )


def _hold_out(layer: Image.Image, thing: Image.Image, rng: Generator) -> None:
    """Joins `thing` by one of its ends to the figure's furthest point in some direction, not downwards."""
    thing = thing.rotate(rng.uniform(0, 360), Image.Resampling.BICUBIC, expand=True)
    thing = ImageOps.contain(thing.crop(thing.getbbox()), (int(layer.height * rng.uniform(0.15, 0.35)),) * 2)
    angle = rng.uniform(0.1, np.pi - 0.1)
    outward = np.array([np.cos(angle), -np.sin(angle)])
    figure, own = (np.argwhere(np.asarray(each)[..., 3] > 127)[:, ::-1] for each in (layer, thing))
    if len(own):
        corner = figure[(figure @ outward).argmax()] - own[(own @ outward).argmin()] - 8 * outward
        layer.alpha_composite(thing, tuple(corner.astype(int).tolist()))


def _subject(kind: str, sources: Sources, paper: tuple[int, ...], rng: Generator) -> Image.Image:
    match kind:
        case "strands":
            texture = np.asarray(_pick(sources.objects + sources.scenes, rng).convert("RGB"))
            strands = str(rng.choice(["fur", "fur", "hair", "hair", "foliage", "threads", "net"]))
            subject = Image.fromarray(synthetic.draw(strands, texture, rng))
        case "line_art":
            shape = _pick(sources.clip_art, rng) if rng.random() < 0.5 else graphics.limbed_shape(rng)
            subject = graphics.line_art(rng, ImageOps.contain(shape, (700, 700)), paper)
        case "wheels":
            subject = graphics.wheels(rng)
        case "lettering":
            subject = graphics.lettering(rng, sources.fonts, _pick(sources.clip_art, rng))
        case "rings":
            subject = graphics.rings(rng)
        case "furniture":
            subject = graphics.furniture(rng)
        case "recomposed":
            subject = _cut_out(sources.labelled, rng)
        case "camouflaged":
            subject = _subject(str(rng.choice(["furniture", "furniture", "object"])), sources, paper, rng)
        case _:
            subject = _pick(
                {"plant": sources.plants, "clip_art": sources.clip_art}.get(kind, sources.objects), rng
            )
    return subject.crop(subject.getbbox())


def _pick(paths: list[Path], rng: Generator) -> Image.Image:
    return Image.open(paths[rng.integers(len(paths))]).convert("RGBA")


def _cut_out(photos: list[Path], rng: Generator) -> Image.Image:
    subject = Image.open(photo := photos[rng.integers(len(photos))])
    subject.putalpha(Image.open(alpha_of(photo)))
    return subject.crop(subject.getbbox())


def _place(layer: Image.Image, subject: Image.Image, room: np.ndarray, centre: np.ndarray) -> None:
    subject = ImageOps.contain(subject, tuple(room.astype(int).tolist()))
    layer.alpha_composite(subject, tuple((centre - np.array(subject.size) / 2).astype(int).tolist()))


def _plain(layer: Image.Image, paper: tuple[int, ...], rng: Generator) -> Image.Image:
    """White, grey or a colour that the subject shows against; often unevenly lit and grainy."""
    subject = np.asarray(layer.resize((1, 1)))[0, 0, :3]
    colour = np.array(paper if rng.random() < 0.5 else graphics.random_colour(rng))
    colour = np.full(3, colour[0]) if rng.random() < 0.3 else colour
    while np.abs(colour - subject).max() < LEAST_CONTRAST:
        colour = np.array(graphics.random_colour(rng))
    light = Image.fromarray(rng.normal(0, 18, (3, 3)).astype(np.float32)).resize(layer.size)
    texture = (np.asarray(light) + rng.normal(0, 2, layer.size[::-1])) * (rng.random() < 0.45)
    return Image.fromarray((colour + texture[..., None]).clip(0, 255).astype(np.uint8))
