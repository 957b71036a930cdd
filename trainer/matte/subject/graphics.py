"""Drawn subjects with exact alpha, of kinds that labelled photos lack: logos, wheels, furniture, line art."""

import string
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont
from scipy.spatial.transform import Rotation

from studio.imaging.masks import distance_inside
from trainer.matte.synthetic.shapes import random_body, scatter_roots, walk

CANVAS = 768  # pixels; twice the size that they are used at, which anti-aliases them
MATERIALS = (205, 165, 115), (120, 75, 45), (230, 228, 222), (45, 45, 48), (200, 160, 60), (165, 168, 175)


def random_colour(rng: Generator) -> tuple[int, ...]:
    return tuple(rng.integers(0, 256, 3).tolist())


def lettering(rng: Generator, fonts: list[Path], emblem: Image.Image) -> Image.Image:
    """One to three lines of letters, often beside or under `emblem` or a geometric badge."""
    picture = Image.new("RGBA", (3 * CANVAS, 2 * CANVAS))
    draw, side = ImageDraw.Draw(picture), int(rng.integers(200, 480))
    if (kind := rng.random()) < 0.3:
        picture.alpha_composite(emblem.resize((side, side)))
    elif kind < 0.75:
        for radius in side / 2 * np.array([1, rng.uniform(0.4, 0.8)]):
            fill = (0, 0, 0, 0) if radius < side / 2 and rng.random() < 0.4 else random_colour(rng)
            corners = int(rng.choice([3, 4, 5, 6, 60, 60]))
            draw.regular_polygon((side / 2, side / 2, radius), corners, rng.uniform(0, 90), fill)
    x, y = (side + 30, int(rng.integers(side // 2))) if rng.random() < 0.6 else (0, side + 20)
    size = int(rng.integers(110, 260))
    for _ in range(rng.integers(1, 4)):
        letters = list(string.ascii_uppercase if rng.random() < 0.5 else string.ascii_lowercase + "aeo  ")
        text = "".join(rng.choice(letters, 1 + int(rng.uniform(450, 1100) / size)))
        font = ImageFont.truetype(fonts[rng.integers(len(fonts))], size)
        draw.text((x, y), text, random_colour(rng), font, stroke_width=int(rng.integers(size // 40 + 1)))
        y, size = y + int(1.1 * size), int(size * rng.uniform(0.5, 1))
    return picture


def rings(rng: Generator) -> Image.Image:
    """Shaded tubes around holes: rings, links, frames and spoked wheels."""
    mask, width = np.zeros((CANVAS, CANVAS), np.uint8), int(rng.integers(14, 110))
    for _ in range(rng.choice([1, 1, 2, 3])):
        centre, axes = rng.integers(330, 440, 2), rng.integers(110, 270, 2)
        step = int(rng.choice([3, 3, 3, 60, 90]))
        outline = cv2.ellipse2Poly(centre.tolist(), axes.tolist(), int(rng.integers(180)), 0, 360, step)
        cv2.polylines(mask, [outline], True, 255, width)
        for end in outline[:: max(len(outline) // 6, 1)] if rng.random() < 0.25 else ():
            cv2.line(mask, centre.tolist(), end.tolist(), 255, max(width // 3, 5))
    depth = np.minimum(distance_inside(mask) / (width / 2), 1)
    height = cv2.GaussianBlur(np.sqrt(1 - (1 - depth) ** 2), (0, 0), 2)
    light = 0.45 + 0.55 * height + np.gradient(height)[0].clip(-0.05, 0.05) * rng.uniform(0, 6)
    colour = light[..., None] * _material(rng) + height[..., None] ** 40 * rng.uniform(0, 90)
    return Image.fromarray(np.dstack([colour.clip(0, 255).astype(np.uint8), mask]))


def wheels(rng: Generator) -> Image.Image:
    """A wheel with wire spokes, or two joined by a frame."""
    picture = Image.new("RGBA", (2 * CANVAS, CANVAS))
    draw, radius, count = ImageDraw.Draw(picture), rng.uniform(230, 320), rng.integers(1, 3)
    tyre, wire, paint = (tuple(_material(rng).tolist()) for _ in range(3))
    hubs = np.array([(340, 430), (2 * CANVAS - 340, 430)])[:count]
    for hub in hubs:
        thickness = int(rng.integers(2, 7) * count)
        for number, angle in enumerate(np.linspace(0, 2 * np.pi, rng.integers(10, 37))):
            turns = np.array([angle + (-1) ** number, angle])
            ends = hub + np.stack([np.cos(turns), np.sin(turns)], 1) * np.array([[20], [radius - 8]])
            draw.line(ends.ravel().tolist(), wire, thickness)
        draw.circle(hub.tolist(), 26, wire)
        draw.circle(hub.tolist(), radius, None, wire, int(rng.integers(30, 50)))
        draw.circle(hub.tolist(), radius, None, tyre, int(rng.integers(14, 30)))
    if count == 2:
        seat, crank, head = rng.normal([(560, 60), (720, 450), (1080, 50)], 15)
        tubes = np.array([hubs[0], seat, crank, hubs[0], crank, head, seat, head, hubs[1]])
        draw.line(tubes.ravel().tolist(), paint, int(rng.integers(18, 36)))
    return picture


def placard(rng: Generator) -> Image.Image:
    """A blank card or speech bubble, as people hold them up."""
    width, height = rng.integers(200, 400, 2).tolist()
    picture, colour = Image.new("RGBA", (width, height + 60)), random_colour(rng)
    draw, corner = ImageDraw.Draw(picture), rng.choice([0, 0.15, 0.5]) * min(width, height)
    draw.rounded_rectangle((0, 0, width, height), corner, colour)
    if rng.random() < 0.5:
        draw.polygon((width / 2, height - 60, width / 2 + 60, height - 60, width / 2, height + 60), colour)
    shade = Image.fromarray(rng.uniform(0, 60, (2, 2)).astype(np.uint8)).resize(picture.size)
    shaded = Image.composite(Image.new("RGBA", picture.size), picture, shade)
    shaded.putalpha(picture.getchannel("A"))
    return shaded.rotate(rng.normal(0, 6), Image.Resampling.BILINEAR, expand=True)


def limbed_shape(rng: Generator) -> Image.Image:
    """A body with curling limbs in flat greys. Only its outline tells the bays between them from itself."""
    body = random_body(rng)
    roots, outward = scatter_roots(body, rng, count := rng.integers(3, 10), depth=60)
    shapes = np.pad(body // 4, 250)
    for limb in walk(roots + 250, outward, rng.uniform(200, 450, count), 24, 0.09, rng):
        tone, width = int(rng.choice([63, 160, 255])), int(rng.integers(30, 130))
        cv2.polylines(shapes, [limb.astype(np.int32)], False, tone, width)
    return Image.fromarray(np.dstack([shapes] * 3 + [cv2.inRange(shapes, 1, 255)]))


def furniture(rng: Generator) -> Image.Image:
    """A chair, bench, stool or table of shaded boxes, seen from a random side."""
    width, depth, leg = rng.choice([1, 1, 2.4]) * rng.uniform(0.4, 0.55), 0.45, rng.uniform(0.025, 0.06)
    seat, back = rng.uniform(0.42, 0.7), rng.choice([0, 0.5, 0.5]) * rng.uniform(0.8, 1.2)
    # Each box is x, y, z, then the size along each.
    boxes: list[tuple[float, ...]] = [(0, seat, 0, width, rng.uniform(0.03, 0.1), depth)]
    for x in 0, width - leg:
        boxes += [(x, 0, z, leg, seat, leg) for z in (0, depth - leg)]
        boxes += [(x, seat, 0, leg, back, leg)] * bool(back) + [(x, 0.2, 0, leg, leg, depth)] * (seat > 0.55)
    if back:
        boxes += [
            (0, seat + back * at, 0, width, 0.08, leg / 2) for at in (0.85, 0.5, 0.2)[: rng.integers(1, 4)]
        ]
        boxes += [
            (x, seat, 0, leg / 2, 0.9 * back, leg / 2)
            for x in np.linspace(0, width, rng.choice([0, 6]))[1:-1]
        ]
    view = Rotation.from_euler("yx", [rng.uniform(-70, 70), rng.uniform(5, 28)], degrees=True)
    square, faces, material = np.array([(0, 0), (0, 1), (1, 1), (1, 0)]), [], _material(rng)
    for number, box in enumerate(np.array(boxes)):
        colour = _material(rng) if number == 0 and rng.random() < 0.5 else material
        for axis, end in np.ndindex(3, 2):
            corners = view.apply(box[:3] + np.insert(square, axis, end, 1) * box[3:] - (width / 2, 0.6, 0.2))
            faces.append((corners[:, 2].mean(), corners, colour * (0.7, 1.05, 0.88)[axis]))
    pixels = np.zeros((CANVAS, CANVAS, 4), np.uint8)
    for _, corners, colour in sorted(faces, key=lambda face: face[0]):
        points = corners[:, :2] * (1, -1) / (3 - corners[:, 2:]) * 1.3 * CANVAS + CANVAS / 2
        cv2.fillConvexPoly(pixels, points.astype(np.int32), (*colour.clip(0, 255).tolist(), 255))
    return Image.fromarray(pixels)


def line_art(rng: Generator, clip_art: Image.Image, paper: tuple[int, ...]) -> Image.Image:
    """The outlines of `clip_art` in ink, with the `paper` colour inside them."""
    pixels = np.pad(np.asarray(clip_art), ((8, 8), (8, 8), (0, 0)))
    solid = cv2.inRange(pixels[..., 3], 128, 255)
    inside = cv2.fillPoly(
        solid.copy(), cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0], 255
    )
    edges = cv2.Canny(pixels[..., :3] & solid[..., None], 150, 300) | cv2.Canny(solid, 150, 300)
    ink = cv2.dilate(edges, np.ones((rng.integers(2, 5),) * 2, np.uint8))
    colour = np.where(ink[..., None], rng.integers(0, 70), paper).astype(np.uint8)
    return Image.fromarray(np.dstack([colour, inside | ink]))


def _material(rng: Generator) -> np.ndarray:
    return np.array(random_colour(rng) if rng.random() < 0.25 else MATERIALS[rng.integers(len(MATERIALS))])
