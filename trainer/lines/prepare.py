"""Gather the public sources into the folder from which the shipped Lines model is trained.

python -m trainer.lines.prepare LINES_DATA OPENMOJI_SVGS OUT
"""

import csv
import shutil
import sys
from pathlib import Path

import cv2
import numpy as np
import svgelements
from PIL import Image
from scipy.spatial import cKDTree

from trainer.lines.drawings import PACK_SUFFIX, Curves, Drawing, Polylines, fitted, write_pack
from trainer.lines.figures import crowd, figure
from trainer.task import hold_out

HELD_OUT_ARTIST = "Felicity Bell"  # none of her ink is trained or tuned on
INK_SIDE = 900  # px; larger pictures of ink are reduced
FIGURES, CROWDS = 500, 150
JUNCTION_REACH = 7  # computed centre lines stop short of each other by up to this much


def read_svg(path: Path) -> tuple[Curves, Curves]:
    """The stroked curves of an SVG, and the outlines of its filled shapes."""
    stroked: Curves = []
    filled: Curves = []
    steps = np.linspace(0, 1, 17)
    for element in svgelements.SVG.parse(path).elements():
        if not isinstance(element, svgelements.Shape):
            continue
        is_filled = element.fill is not None and element.fill.value is not None
        for part in abs(svgelements.Path(element)).as_subpaths():
            pieces = [
                [tuple(piece.start), tuple(piece.end)]
                if isinstance(piece, svgelements.Linear)
                else piece.npoint(steps)
                for piece in part
                if not isinstance(piece, svgelements.Move) and piece.start is not None
            ]
            if pieces:
                (filled if is_filled else stroked).append(np.concatenate(pieces))
    return stroked, filled


def emoji(path: Path) -> Drawing | None:
    """None for the many whose strokes were converted to filled outlines, and for the very plain."""
    stroked, filled = read_svg(path)
    for ring in (ring.astype(np.float32) for ring in filled):
        area = cv2.contourArea(ring)
        if area > 150 or area < 0.04 * cv2.arcLength(ring, True) ** 2:
            return None
    return fitted(path.stem, stroked + filled, filled) if len(stroked) >= 5 else None


def overdrawn(rough: Path) -> Drawing:
    """A person's strokes with their centre lines, whose open junctions are closed as an inker would."""
    curves, _ = read_svg(rough.with_name(rough.name.replace(".rough.", ".clean.")))
    lines = Polylines.of(curves).resampled()
    for number, curve in enumerate(curves):
        others = lines.points[lines.owner != number]
        if len(others):
            distance, nearest = cKDTree(others).query(curve[[0, -1]])
            head, tail = (others[[nearest[end]]][distance[[end]] < JUNCTION_REACH] for end in (0, 1))
            curves[number] = np.concatenate([head, curve, tail])
    return Drawing(rough.name.split(".")[0], curves, rough=read_svg(rough)[0])


def main(data: Path, openmoji: Path, out: Path) -> None:
    roughs, held_out = hold_out(sorted((data / "overdrawn-train").glob("*.rough.svg")), most=6)
    write_pack(out / f"overdrawn{PACK_SUFFIX}", [overdrawn(path) for path in roughs])
    (out / "held-out").mkdir(exist_ok=True)
    for path in held_out:
        for picture in path.parent.glob(f"{path.name.split('.')[0]}.*.png"):
            shutil.copyfile(picture, out / "held-out" / picture.name)

    rng = np.random.default_rng(0)
    by_hand = [
        fitted(path.stem, read_svg(path)[0]) for path in sorted((data / "jostc" / "clean").glob("*.svg"))
    ]
    figures = [figure(rng, f"figure-{n}") for n in range(FIGURES)]
    plain = [path for path in sorted(openmoji.glob("*.svg")) if "-" not in path.stem]  # no variants or flags
    emojis = [each for each in map(emoji, plain) if each]
    crowds = [
        crowd(
            rng,
            f"crowd-{n}",
            [pack[rng.integers(len(pack))] for pack in [by_hand, figures, *[emojis] * 4] * 6],
        )
        for n in range(CROWDS)
    ]
    for name, pack in {"traced": by_hand, "figures": figures, "openmoji": emojis, "crowds": crowds}.items():
        write_pack(out / f"{name}{PACK_SUFFIX}", pack)

    with (data / "storybook-ink" / "files.csv").open(encoding="utf-8") as table:
        pages = [row["id"] for row in csv.DictReader(table) if row["illustrator"] != HELD_OUT_ARTIST]
    del pages[3::8]  # left for choosing constants
    people = sorted((data / "open-peeps").glob("*.png"))[::4]  # their heads and faces repeat
    loose = sorted((data / "frogs").glob("*.line.png"))[1::2]  # the others are left for choosing constants
    for path in [data / "storybook-ink" / f"{page}.png" for page in pages] + people + loose:
        with Image.open(path) as ink:
            ink.thumbnail((INK_SIDE, INK_SIDE))
            ink.save(out / path.name)

    doodles = sorted((data / "open-roughs").glob("digital-*.jpg"))  # black on white, and yet not finished
    del doodles[::3]  # left for choosing constants
    (out / "unpaired").mkdir(exist_ok=True)
    for path in doodles:
        shutil.copyfile(path, out / "unpaired" / path.name)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
