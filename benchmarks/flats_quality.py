"""`python -m benchmarks.flats_quality PAIRS [WEIGHTS]` scores Flats on name.line.png beside name.flat.png."""

import sys
from pathlib import Path

import cv2
import numpy as np
from scipy import sparse
from skimage.segmentation import watershed

from studio.assistants.flats.colouring import coloured, network
from studio.assistants.flats.dabs import Dab
from studio.assistants.flats.network import FlatsNetwork
from studio.assistants.flats.page import Page, Seeded
from studio.imaging.areas import split_areas
from studio.imaging.masks import distance_inside
from trainer.flats.examples import PAPER, dab_at, dab_each, deepest, flat_areas
from trainer.flats.pairs import Pair, line_files, read_pair

GOAL = 0.01  # of the paper wrong
MOST_DABS = 100
COARSE = 4  # the step at which wrong areas are looked for


def painted(model: FlatsNetwork, seeded: Seeded, dabs: list[Dab], step: int = 1) -> np.ndarray:
    """The number of each pixel's colour."""
    return (coloured(model, seeded, dabs) & 255)[seeded.node_of][seeded.pieces[::step, ::step]]


def dabs_needed(model: FlatsNetwork, pair: Pair, page: Page) -> int:
    """To reach the goal, with each put deep inside the largest area that is still wrong."""
    small = Pair(*(plane[::COARSE, ::COARSE] for plane in pair))
    areas, paper = flat_areas(small), small.ink < PAPER
    dabs, wrong = list[Dab](), paper
    while wrong.sum() > GOAL * paper.sum() and len(dabs) < MOST_DABS:
        worst = wrong & (areas == np.bincount(areas[wrong]).argmax())
        dabs.append(dab_at(pair, *(COARSE * at for at in deepest(worst))))
        wrong = paper & (painted(model, page.seeded_at_once(dabs), dabs, COARSE) != small.colours)
    return len(dabs)


def scores(model: FlatsNetwork, pair: Pair) -> dict[str, float]:
    areas, paper, dabs = split_areas(pair.ink), pair.ink < PAPER, dab_each(pair, flat_areas(pair))
    page, truth = Page(pair.ink, areas, model.borders), pair.colours[paper]
    votes = sparse.coo_array((np.ones(len(truth)), (areas.labels[paper], truth))).toarray()
    markers = np.zeros(pair.ink.shape, np.int32)
    markers.flat[[dab.pixels[0] for dab in dabs]] = [dab.colour[0] + 1 for dab in dabs]
    half = cv2.dilate(markers.astype(np.uint16), np.ones((2, 2)), anchor=(0, 0))[::2, ::2]
    flooded = watershed(-distance_inside(paper)[::2, ::2], half) - 1
    return {
        "leaked": 1 - votes.max(1).sum() / len(truth),
        "regions": votes.any(1).sum(),
        "dabs": len(dabs),
        "wrong": (painted(model, page.seeded_at_once(dabs), dabs)[paper] != truth).mean(),
        "watershed wrong": (flooded != pair.colours[::2, ::2])[paper[::2, ::2]].mean(),
        "dabs to 99%": dabs_needed(model, pair, page),
    }


def main(folder: str, weights: str | None = None) -> None:
    rows = [scores(network(weights), read_pair(file)) for file in line_files(Path(folder))]
    print(f"{len(rows)} pairs\n\n| | Mean | Median |\n|---|---|---|")
    for name in rows[0]:
        values = [row[name] for row in rows]
        print(f"| {name} | {np.mean(values):.3g} | {np.median(values):.3g} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
