"""Everything in a Lines folder, split into what is trained on and what is measured."""

from pathlib import Path

import cv2
import numpy as np
from torch import nn

from studio.assistants.batch import pictures_in
from studio.assistants.lines.network import DARKNESS
from studio.assistants.lines.prediction import BLANK
from studio.assistants.lines.rough import calibrate
from trainer.data_errors import DatasetError
from trainer.lines.drawings import PACK_SUFFIX, Drawing, read_pack, traced
from trainer.lines.figures import figure
from trainer.lines.pairs import Croppable, Pair, find_pairs, read_rgb
from trainer.lines.synthesis import synthesise
from trainer.lines.targets import Example
from trainer.task import hold_out

# How much more often than a pack of curves these are sampled: people's over-drawing, and pictures of ink.
OVERDRAWN_SHARE, TRACED_SHARE = 5.2, 3.6
SYNTHETIC_TRIES = 8  # roughs made of each clean drawing that is measured
LEGIBLE = 0.8  # the share of such a rough's firm marks that lie by its lines
PAGE = 384  # side of the synthetic pages that are measured


def _is_legible(example: Example) -> bool:
    """Whether most of its firm marks are wanted lines. Else levelling makes its clutter look like them."""
    darkness, is_line = example.planes[..., 0], example.truth[..., 0] > 127
    if not is_line.any():
        return False
    near = cv2.dilate(example.truth[..., 2], None, iterations=4) > 0
    return bool(near[darkness >= 0.6 * np.median(darkness[is_line])].mean() > LEGIBLE)


def synthetic_pair(drawing: Drawing, seed: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng([seed, 1])
    while not _is_legible(example := synthesise(rng, drawing, PAGE)):
        pass
    rough = (255 - example.planes[..., :2] @ [[1, 1, 1], [0.5, 0, -0.5]]).clip(0, 255).astype(np.uint8)
    return rough, example.truth[..., 2].copy()


def _without_roughs(pairs: list[Pair]) -> list[Drawing]:
    return [traced(pair.name, pair.clean) for pair in pairs if pair.rough is None]


def _share(drawing: Drawing) -> float:
    return OVERDRAWN_SHARE if drawing.rough else 1 if drawing.ink is None else TRACED_SHARE


class LinesData:
    def __init__(self, folder: Path, network: nn.Module, evaluating: bool) -> None:
        """`network` chooses the scale of each pair."""
        pairs = find_pairs(folder)
        self.packs = [read_pack(path) for path in sorted(folder.glob(f"*{PACK_SUFFIX}"))]
        if not pairs and (evaluating or not self.packs):
            raise DatasetError("There are no drawings")
        if evaluating:
            pairs, held_out = [], pairs
        elif (folder / "held-out").is_dir():
            held_out = find_pairs(folder / "held-out")
        else:
            pairs, held_out = hold_out(pairs, most=8) if pairs else ([], [])
        self.held_out = [(pair.rough, pair.clean) for pair in held_out if pair.rough is not None]
        self.pairs = [Croppable(network, pair.rough, pair.clean) for pair in pairs if pair.rough is not None]
        unseen = _without_roughs(held_out) * SYNTHETIC_TRIES
        if not evaluating:
            rng = np.random.default_rng(1)
            unseen += [figure(rng, "figure") for _ in range(6 if self.packs else 0)]
            # Figures keep a few of the user's files from making the network forget everything else.
            self.packs = self.packs or [[figure(rng, "figure") for _ in range(24)]]
            if own := _without_roughs(pairs):
                self.packs.append(own)
        self.held_out += [synthetic_pair(drawing, seed) for seed, drawing in enumerate(unseen)]
        self.pack_shares = np.array([_share(pack[0]) for pack in self.packs])
        unpaired = folder / "unpaired"
        roughs = pictures_in(unpaired) if unpaired.is_dir() else []
        self.unpaired = [calibrate(network, read_rgb(path))[1] for path in roughs]

    def example(self, rng: np.random.Generator, size: int, pair_share: float) -> Example:
        """A crop of a pair, or a synthetic one."""
        if self.pairs and rng.random() < pair_share:
            return self.pairs[rng.integers(len(self.pairs))].crop(rng, size)
        pack = self.packs[rng.choice(len(self.packs), p=self.pack_shares / self.pack_shares.sum())]
        return synthesise(rng, pack[rng.integers(len(pack))], size)

    def unpaired_crop(self, rng: np.random.Generator, size: int) -> np.ndarray:
        planes = self.unpaired[rng.integers(len(self.unpaired))]
        places = rng.integers(planes.shape[:2], size=(64, 2))
        y, x = places[planes[*places.T, DARKNESS].argmax()]
        warp = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), rng.uniform(0.7, 1.2))
        warp[:, 2] = size / 2 - warp[:, :2] @ (x, y)
        crop = cv2.warpAffine(planes, warp, (size, size))
        return crop * (crop[..., DARKNESS, None] > BLANK)  # else JPEG's ringing would give them away
