"""Drawing training batches. Each of the three kinds of example feeds its own losses."""

from collections import defaultdict

import cv2
import numpy as np
import torch

from studio.assistants.search.encoders import squared
from studio.assistants.search.sketch import LINE_WIDTH, Sketch
from studio.document.order import order_layers
from trainer.search import synthesis
from trainer.search.data import Drawing, Photo
from trainer.search.synthesis import Rng, Scene
from trainer.task import Batch, T

UNKNOWN = -100  # cross_entropy's ignored label
LAYER_SHARES = (0.15, 0.25, 0.6)
SCENE_SHARES = {"cut-out": 0.35, "art": 0.25, "doodle": 0.2, "photo": 0.2}


class Sampler:
    def __init__(self, drawings: list[Drawing], photos: list[Photo], subjects: list[str], side: int) -> None:
        self.drawings, self.side = drawings, side
        self.labels = {subject: number for number, subject in enumerate(subjects)}
        self.sources: dict[str, list[Photo]] = defaultdict(list)
        self.drawn: dict[str, list[Drawing]] = defaultdict(list)
        self.shot: dict[str, list[Photo]] = defaultdict(list)
        for photo in photos:
            self.sources["photo" if not photo.is_cut_out else "art" if _is_flat(photo) else "cut-out"].append(
                photo
            )
            self.shot[photo.subject].append(photo)
        for drawing in drawings:
            self.drawn[drawing.subject].append(drawing)
        self.paired = sorted(self.drawn.keys() & self.shot.keys())

    def doodles(self, count: int, rng: Rng) -> Batch:
        """Single layers of sketches, with their subjects."""
        chosen = [self.drawings[number] for number in rng.integers(len(self.drawings), size=count)]
        layers, inks = rng.choice(3, count, p=LAYER_SHARES), []
        for drawing, layer in zip(chosen, layers, strict=True):
            strokes = list(drawing.sketch.strokes)
            if rng.random() < 0.15:  # as it was before it was finished
                strokes = order_layers(strokes)[1]
            if layer < 2 and rng.random() < 0.5:
                strokes = synthesis.reordered(strokes, rng)
            sketch = synthesis.redrawn(strokes, rng, rng.uniform(0.3, 1.5), rng.random() < 0.5)
            inks.append(sketch.draw(order_layers(sketch.strokes)[layer], self.side, _width(rng)))
        return _tensors(
            doodles=inks, doodle_layers=layers, doodle_labels=[self._label(each) for each in chosen]
        )

    def scenes(self, count: int, rng: Rng) -> Batch:
        """Scenes, their subjects' boxes and masks, and the layers of a sketch of each."""
        kinds = [kind for kind in SCENE_SHARES if kind == "doodle" or self.sources.get(kind)]
        shares = np.array([SCENE_SHARES[kind] for kind in kinds])
        made = [
            self._scene(kinds[number], rng)
            for number in rng.choice(len(kinds), count, p=shares / shares.sum())
        ]
        boxes, sketches = [], []
        for scene, _ in made:
            points = np.concatenate(scene.strokes) / len(scene.pixels)
            box = np.concatenate([points.min(0), points.max(0)])
            boxes.append(box + rng.normal(0, 0.09, 4) * np.tile(box[2:] - box[:2] + 0.05, 2))
            strokes = synthesis.reordered(scene.strokes, rng) if rng.random() < 0.5 else scene.strokes
            sketches.append(
                synthesis.redrawn(strokes, rng, rng.uniform(0.5, 1.4)).layers(self.side, _width(rng))
            )
        return _tensors(
            scenes=[scene.pixels for scene, _ in made],
            masks=[scene.pixels[..., 0] if scene.mask is None else scene.mask for scene, _ in made],
            has_mask=[scene.mask is not None for scene, _ in made],
            boxes=np.array(boxes, np.float32),
            scene_sketches=sketches,
            scene_labels=[label for _, label in made],
        )

    def pairs(self, count: int, rng: Rng) -> Batch:
        """A sketch and a photo each of several subjects."""
        subjects = [self.paired[number] for number in np.resize(rng.permutation(len(self.paired)), count)]
        sketches: list[Sketch] = []
        photos, aspects = [], []
        for subject in subjects:
            strokes = list(_pick(self.drawn[subject], rng).sketch.strokes)
            sketches.append(synthesis.redrawn(strokes, rng, 0.6, rng.random() < 0.5))
            pixels = _pick(self.shot[subject], rng).rgb()
            top, left = (rng.random(2) * 0.15 * pixels.shape[:2]).astype(int)
            pixels = pixels[top:, left:][:, :: rng.choice([-1, 1])]
            photos.append(squared(pixels))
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
        behind = synthesis.backdrop(_pick(plain, rng).pixels, rng)
        texture = synthesis.part_of(_pick(plain, rng).pixels, rng)
        if kind == "doodle":
            drawing = _pick(self.drawings, rng)
            return synthesis.doodle_scene(drawing.sketch, behind, texture, rng), self._label(drawing)
        figure = _pick(self.sources[kind], rng)
        scene = synthesis.cut_out_scene(figure.pixels, behind, texture if kind == "art" else None, rng)
        return scene, self._label(figure)

    def _label(self, item: Drawing | Photo) -> int:
        return self.labels.get(item.subject, UNKNOWN)


def _is_flat(photo: Photo) -> bool:
    steps = np.abs(cv2.Laplacian(photo.pixels[..., 1], cv2.CV_16S))
    return bool(((steps < 3) & (photo.pixels[..., 3] > 200)).sum() > 0.4 * (photo.pixels[..., 3] > 200).sum())


def _pick(items: list[T], rng: Rng) -> T:
    return items[rng.integers(len(items))]


def _width(rng: Rng) -> float:
    return LINE_WIDTH * rng.uniform(0.7, 1.4)


def _tensors(**columns: object) -> Batch:
    return {name: torch.from_numpy(np.array(values)) for name, values in columns.items()}
