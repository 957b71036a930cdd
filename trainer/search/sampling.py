"""Sampling training batches. Each of the three kinds of example feeds its own losses."""

from collections import defaultdict

import cv2
import numpy as np
import torch

from studio.assistants.search.encoders import resize_square
from studio.assistants.search.sketch import LINE_WIDTH, Sketch
from studio.document.stroke_order import order_layers
from trainer.search import synthesis
from trainer.search.data import LabelledPhoto, LabelledSketch
from trainer.search.synthesis import Rng, Scene
from trainer.task import Batch, T

UNKNOWN = -100  # cross_entropy's ignored label
LAYER_PROBABILITIES = (0.15, 0.25, 0.6)
SCENE_PROBABILITIES = {"cut-out": 0.35, "art": 0.25, "doodle": 0.2, "photo": 0.2}
UNFINISHED_PROBABILITY = 0.15  # of a doodle cut to two thirds of its strokes
DOODLE_DISTORTION, SCENE_DISTORTION, PAIR_DISTORTION = (0.3, 1.5), (0.5, 1.4), 0.6  # strengths for `distort`
WIDTH_RANGE = 0.7, 1.4  # factors on the line width
BOX_JITTER = 0.09  # standard deviation, as a fraction of the box
MAX_CROP = 0.15  # of a paired photo's sides
CLIP_ART_FLATNESS = 0.4  # the fraction of opaque pixels without texture


class Sampler:
    def __init__(
        self, drawings: list[LabelledSketch], photos: list[LabelledPhoto], subjects: list[str], side: int
    ) -> None:
        self.drawings, self.side = drawings, side
        self.labels = {subject: number for number, subject in enumerate(subjects)}
        self.sources: dict[str, list[LabelledPhoto]] = defaultdict(list)
        self.sketches_of: dict[str, list[LabelledSketch]] = defaultdict(list)
        self.photos_of: dict[str, list[LabelledPhoto]] = defaultdict(list)
        for photo in photos:
            self.sources[
                "photo" if not photo.is_cut_out else "art" if _is_clip_art(photo) else "cut-out"
            ].append(photo)
            self.photos_of[photo.subject].append(photo)
        for drawing in drawings:
            self.sketches_of[drawing.subject].append(drawing)
        self.paired = sorted(self.sketches_of.keys() & self.photos_of.keys())

    def doodles(self, count: int, rng: Rng) -> Batch:
        """count x side x side uint8 single layers of sketches, with their layer numbers and labels."""
        chosen = [self.drawings[number] for number in rng.integers(len(self.drawings), size=count)]
        layers, inks = rng.choice(3, count, p=LAYER_PROBABILITIES), []
        for drawing, layer in zip(chosen, layers, strict=True):
            strokes = list(drawing.sketch.strokes)
            if rng.random() < UNFINISHED_PROBABILITY:
                strokes = order_layers(strokes)[1]
            if layer < 2 and rng.random() < 0.5:
                strokes = synthesis.reorder_by_length(strokes, rng)
            sketch = synthesis.distort(strokes, rng, rng.uniform(*DOODLE_DISTORTION), rng.random() < 0.5)
            inks.append(sketch.draw(order_layers(sketch.strokes)[layer], self.side, _width(rng)))
        return _tensors(
            doodles=inks, doodle_layers=layers, doodle_labels=[self._label(each) for each in chosen]
        )

    def scenes(self, count: int, rng: Rng) -> Batch:
        """count x 224 x 224 x 3 synthetic scenes, with masks, boxes, and a 3 x side x side sketch of each."""
        kinds = [kind for kind in SCENE_PROBABILITIES if kind == "doodle" or self.sources.get(kind)]
        probabilities = np.array([SCENE_PROBABILITIES[kind] for kind in kinds])
        samples = [
            self._scene(kinds[number], rng)
            for number in rng.choice(len(kinds), count, p=probabilities / probabilities.sum())
        ]
        boxes, sketches = [], []
        for scene, _ in samples:
            points = np.concatenate(scene.strokes) / len(scene.pixels)
            box = np.concatenate([points.min(0), points.max(0)])
            boxes.append(box + rng.normal(0, BOX_JITTER, 4) * np.tile(box[2:] - box[:2] + 0.05, 2))
            strokes = synthesis.reorder_by_length(scene.strokes, rng) if rng.random() < 0.5 else scene.strokes
            sketches.append(
                synthesis.distort(strokes, rng, rng.uniform(*SCENE_DISTORTION)).layers(self.side, _width(rng))
            )
        return _tensors(
            scenes=[scene.pixels for scene, _ in samples],
            masks=[scene.pixels[..., 0] if scene.mask is None else scene.mask for scene, _ in samples],
            has_mask=[scene.mask is not None for scene, _ in samples],
            boxes=np.array(boxes, np.float32),
            scene_sketches=sketches,
            scene_labels=[label for _, label in samples],
        )

    def pairs(self, count: int, rng: Rng) -> Batch:
        """A sketch and a photo each of several subjects."""
        subjects = [self.paired[number] for number in np.resize(rng.permutation(len(self.paired)), count)]
        sketches: list[Sketch] = []
        photos, aspects = [], []
        for subject in subjects:
            strokes = list(_pick(self.sketches_of[subject], rng).sketch.strokes)
            sketches.append(synthesis.distort(strokes, rng, PAIR_DISTORTION, rng.random() < 0.5))
            pixels = _pick(self.photos_of[subject], rng).rgb()
            top, left = (rng.random(2) * MAX_CROP * pixels.shape[:2]).astype(int)
            pixels = pixels[top:, left:][:, :: rng.choice([-1, 1])]
            photos.append(resize_square(pixels))
            aspects.append(pixels.shape[1] / pixels.shape[0])
        return _tensors(
            pair_sketches=[sketch.layers(self.side) for sketch in sketches],
            pair_photos=photos,
            pair_aspects=np.array(aspects, np.float32),
            pair_labels=[self.labels[subject] for subject in subjects],
        )

    def _scene(self, kind: str, rng: Rng) -> tuple[Scene, int]:
        if kind == "photo":
            return synthesis.photo_scene(_pick(self.sources[kind], rng).pixels, rng), UNKNOWN
        plain = self.sources.get("photo") or self.sources.get("cut-out") or self.sources["art"]
        backdrop = synthesis.background(_pick(plain, rng).pixels, rng)
        texture = synthesis.random_crop(_pick(plain, rng).pixels, rng)
        if kind == "doodle":
            drawing = _pick(self.drawings, rng)
            return synthesis.doodle_scene(drawing.sketch, backdrop, texture, rng), self._label(drawing)
        figure = _pick(self.sources[kind], rng)
        scene = synthesis.cut_out_scene(figure.pixels, backdrop, texture if kind == "art" else None, rng)
        return scene, self._label(figure)

    def _label(self, item: LabelledSketch | LabelledPhoto) -> int:
        return self.labels.get(item.subject, UNKNOWN)


def _is_clip_art(photo: LabelledPhoto) -> bool:
    steps = np.abs(cv2.Laplacian(photo.pixels[..., 1], cv2.CV_16S))
    opaque = photo.pixels[..., 3] > 200
    return bool(((steps < 3) & opaque).sum() > CLIP_ART_FLATNESS * opaque.sum())


def _pick(items: list[T], rng: Rng) -> T:
    return items[rng.integers(len(items))]


def _width(rng: Rng) -> float:
    return LINE_WIDTH * rng.uniform(*WIDTH_RANGE)


def _tensors(**columns: object) -> Batch:
    return {name: torch.from_numpy(np.array(values)) for name, values in columns.items()}
