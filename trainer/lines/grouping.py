"""Train the perceptron that groups canvas strokes, or score the ink of replayed drawings.

python -m trainer.lines.grouping train FOLDER OUT.safetensors
python -m trainer.lines.grouping score FOLDER

FOLDER has `<id>.rough.svg`, whose polylines name their group in `data-cluster`, and `<id>.clean.png`.
"""

import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import torch
from safetensors.torch import save_file
from scipy.ndimage import gaussian_filter1d
from torch import nn

from studio.assistants.lines.live_ink import LiveInk
from studio.assistants.lines.strokes.affinity import find_pairs
from studio.assistants.lines.strokes.paths import SPACING
from studio.assistants.lines.style import LineStyle
from studio.assistants.tracer.skeleton import xy
from studio.document import Brush, Document, PaintLayer, Rect, Stroke, Tiles
from studio.document.brush import paint_stroke
from studio.document.ink import coverage
from studio.document.ink.curves import resampled
from studio.imaging.chains import as_complex, unit
from studio.runtime.progress import Progress
from studio.runtime.weights import metadata
from trainer.lines import metrics
from trainer.lines.pairs import read_rgb
from trainer.lines.strokes import hatching

ZOOMS = 0.8, 1.0, 1.3, 1.7  # at which each drawing is learnt
HATCHINGS, HATCH_SPACING = 16, (5, 16)  # pages of hatching, which the people's drawings lack; px
DOUBLED, DOUBLE_SPACING = 8, (8, 19)  # double lines on a page, which they lack too; px
FILL_SPACING = 2, 4  # px
DASHES, DASH_GAPS = (4, 45), (6, 19)  # px
HIDDEN, STEPS, BATCH, LEARNING_RATE = 32, 4000, 512, 0.02


def read_strokes(path: Path, rng: np.random.Generator) -> tuple[list[np.ndarray], np.ndarray]:
    """Strokes of N x 2 points and their groups, shuffled, since the files list them by group."""
    elements = ElementTree.parse(path).findall(".//{*}polyline")
    elements = [elements[index] for index in rng.permutation(len(elements))]
    strokes = [
        np.array(each.attrib["points"].replace(",", " ").split(), float).reshape(-1, 2) for each in elements
    ]
    return strokes, np.array([each.attrib["data-cluster"] for each in elements])


def _doubled(rng: np.random.Generator, strokes: list[np.ndarray]) -> list[np.ndarray]:
    """A few strokes, far apart, each with a second line that is meant to run beside it."""
    lines = []
    for number, stroke in enumerate(strokes[:DOUBLED]):
        points = as_complex(resampled(stroke * rng.uniform(1, 3), SPACING)) + 5000 * number
        gap = rng.uniform(*DOUBLE_SPACING) * np.interp(
            range(len(points)), np.linspace(0, len(points), 3), rng.normal(1, 0.1, 3)
        )
        beside = points + 1j * unit(gaussian_filter1d(np.gradient(points), 6)) * gap
        lines += [xy(points), xy(beside[rng.integers(len(points) // 8 + 1) :])]
    return lines


def _dashed(rng: np.random.Generator, strokes: list[np.ndarray]) -> list[np.ndarray]:
    """One of the strokes as a row of dashes."""
    points = resampled(max(strokes[:DOUBLED], key=len) * 2, 1)
    dash, gap = rng.integers(*DASHES), rng.integers(*DASH_GAPS)
    starts = range(0, min(len(points) - dash, 12 * (dash + gap)), dash + gap)
    return [points[start : start + dash] + rng.normal(0, 0.6, 2) for start in starts] or [points]


def _filled(rng: np.random.Generator, strokes: list[np.ndarray]) -> list[np.ndarray]:
    """One of the strokes, repeated so closely that it blacks an area in."""
    points = as_complex(resampled(max(strokes[:DOUBLED], key=len), SPACING))[: rng.integers(15, 80)]
    step, count = 1j * unit(points[-1] - points[0]) * rng.uniform(*FILL_SPACING), rng.integers(8, 20)
    return [xy(points + step * (number + rng.normal(0, 0.15))) for number in range(count)]


def train(drawings: list[Path]) -> dict[str, torch.Tensor]:
    rng, rows = np.random.default_rng(0), []
    pages = [(*read_strokes(path, rng), zoom) for path in drawings for zoom in ZOOMS]
    for spacing in np.linspace(*HATCH_SPACING, HATCHINGS):
        lines = hatching(rng, 4000, spacing, 3)
        strokes = np.split(lines.points, lines.spans()[0][1:])
        pages.append((strokes, np.arange(len(strokes)), 1))
    for strokes, _, _ in pages[: len(drawings) * len(ZOOMS) : 2]:
        pages += [
            (apart, np.arange(len(apart)), 1) for apart in (_doubled(rng, strokes), _dashed(rng, strokes))
        ]
    for strokes, _, _ in pages[: len(drawings) * len(ZOOMS) : 8]:
        pages.append((area := _filled(rng, strokes), np.zeros(len(area)), 1))
    for strokes, groups, zoom in pages:
        pairs = find_pairs([as_complex(resampled(stroke * zoom, SPACING)) for stroke in strokes])
        weights = pairs.weights / max(len(pairs.weights), 1) ** 0.5  # crowded pages would drown the others
        rows.append(np.column_stack([groups[pairs.later] == groups[pairs.earlier], weights, pairs.features]))
    table = torch.tensor(np.concatenate(rows), dtype=torch.float32)
    same, weights, features = table[:, 0], table[:, 1] / table[:, 1].mean(), table[:, 2:]
    torch.manual_seed(0)
    first, mean = nn.Linear(features.shape[1], HIDDEN), features.mean(0)
    network = nn.Sequential(first, nn.ReLU(), nn.Linear(HIDDEN, 1))
    optimiser = torch.optim.AdamW(network.parameters(), LEARNING_RATE, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.01, STEPS)
    for batch in torch.randint(len(table), (STEPS, BATCH)):
        logits = network(features[batch] - mean)[:, 0]
        optimiser.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(logits, same[batch], weights[batch]).backward()
        optimiser.step()
        schedule.step()
    first.bias.data -= first.weight.data @ mean
    return network.state_dict()


def replayed(strokes: list[np.ndarray], rect: Rect, brush: Brush, pressure: float = 0.7) -> Document:
    """A drawing in which strokes of N x 2 points were drawn one a second."""
    tiles, recorded = Tiles(), []
    for number, points in enumerate(strokes):
        recorded.append(
            Stroke(brush, np.hstack([points, np.tile([pressure, 0, 0, number], (len(points), 1))]))
        )
        tiles = paint_stroke(tiles, recorded[-1], rect)
    return Document(rect.width, rect.height, (PaintLayer("Rough", tiles, strokes=tuple(recorded)),))


def score(drawings: list[Path]) -> float:
    """matched_f1 of the ink, when the strokes are drawn on a canvas in a random order."""
    rng, scores = np.random.default_rng(0), []
    for path in drawings:
        clean = read_rgb(path.with_name(path.name.replace(".rough.svg", ".clean.png")))[..., 0] < 128
        rough = replayed(read_strokes(path, rng)[0], Rect(0, 0, *clean.shape[::-1]), Brush(size=3))
        ink = LiveInk(rough, 0.5, None, LineStyle(), (0, 0, 0), Progress()).ink
        scores.append(metrics.matched(coverage(ink, rough.rect) > 127, clean))
    return metrics.f1(scores)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["train", folder, out]:
            save_file(train(sorted(Path(folder).glob("*.rough.svg"))), out, metadata("lines-strokes", {}))
        case ["score", folder]:
            print(f"matched_f1 {score(sorted(Path(folder).glob('*.rough.svg'))):.3f}")
        case _:
            sys.exit(__doc__)
