"""Make the folder of pairs from which the shipped Flats model is trained.

python -m trainer.flats.prepare SOURCES OUT

SOURCES holds the folders `heads` and `objects`, of clip art as PNG on a clear ground.
A fifth of each is kept for the larger panels in OUT/held-out.
"""

import sys
from pathlib import Path

import numpy as np

from studio.assistants.batch import pictures_in
from studio.files.pictures import open_image
from trainer.flats.artwork import from_clip_art
from trainer.flats.pairs import write_pair
from trainer.flats.synthetic.heads import Head
from trainer.flats.synthetic.panels import Cast, Drawing, panel
from trainer.flats.synthetic.parts import moved
from trainer.task import HELD_OUT_FRACTION

PANELS, SIDE = 1200, 1024
HELD_OUT_PANELS, HELD_OUT_SIDE = 60, 2000
HEAD_SCALE, HEAD_SHIFT, CHEEK = 1.55, 0.02j, 0.2j  # from an avatar's square to the units of a head


def _head(drawing: Drawing) -> Head:
    """Its skin is the colour of the frontmost large part whose box holds the cheek."""
    parts = moved(drawing, HEAD_SHIFT, HEAD_SCALE)
    rings = [(part.cover, part.colour) for part in parts if part.cover is not None]
    large = [(abs(ring.mean() - CHEEK), colour) for ring, colour in rings if np.ptp(ring.real) > 0.4]
    return Head([], parts, min(large, default=(0, rings[0][1]))[1])


def read_cast(sources: Path) -> Cast:
    def read(folder: str) -> list[np.ndarray]:
        return [np.asarray(open_image(path).convert("RGBA")) for path in pictures_in(sources / folder)]

    heads = filter(None, (from_clip_art(pixels, needs_outlines=False) for pixels in read("heads")))
    objects = filter(None, (from_clip_art(pixels, needs_outlines=True) for pixels in read("objects")))
    return Cast(list(map(_head, heads)), list(objects))


def write_panels(cast: Cast, out: Path) -> None:
    """The last drawings of each kind, by name, are those held out."""
    kinds = [(kind, round(len(kind) * (1 - HELD_OUT_FRACTION))) for kind in vars(cast).values()]
    for folder, part, count, side in (
        (out / "held-out", Cast(*(kind[cut:] for kind, cut in kinds)), HELD_OUT_PANELS, HELD_OUT_SIDE),
        (out, Cast(*(kind[:cut] for kind, cut in kinds)), PANELS, SIDE),
    ):
        folder.mkdir(parents=True, exist_ok=True)
        for number in range(count):
            write_pair(panel(np.random.default_rng([side, number]), part, side), folder / f"{number:04}")


if __name__ == "__main__":
    write_panels(read_cast(Path(sys.argv[1])), Path(sys.argv[2]))
