"""Builds the subject network's training folder: in each subfolder, `image/` and `alpha/`."""

import shutil
from pathlib import Path

import numpy as np
from PIL import Image

from trainer.matte.subject.composites import KINDS, Sources, composite
from trainer.matte.subject.labels import labelled_photos
from trainer.matte.subject.views import alpha_of, is_held_out

CLIP_ART = "animals", "buildings", "food", "people", "plants", "tools", "transportation", "office", "logos"
SIDES = 130, 1500  # pixels: the shortest and the longest side of a usable cut-out
# Drawn scenery with no figure in it, within `art/`.
SCENERY = "anime/scenery/[clm]*.jpg", "painted/scenery/4[4578]-*.jpg", "painted/scenery/5[0-6]-*.jpg"


def copy_photos(data: Path, folder: Path) -> None:
    """The sets that come with masks, the stock photos of `labels.csv`, and drawn scenery."""
    for group, name, masks in (
        ("everyday", "everyday-train", "mask"),
        ("hair", "photos-predicted-alpha", "alpha_predicted"),
    ):
        for theirs, ours in ("image", "image"), (masks, "alpha"):
            shutil.copytree(data / "matting" / name / theirs, folder / group / ours, dirs_exist_ok=True)
    for name, picture, alpha in labelled_photos(data / "photos"):
        group = "stock" if alpha.any() else "empty"
        _save(folder / group, name, Image.fromarray(picture), Image.fromarray(alpha), 95)
    for path in (path for pattern in SCENERY for path in (data / "art").glob(pattern)):
        scene = Image.open(path)
        _save(folder / "empty", path.stem, scene, Image.new("L", scene.size), 95)


def draw_composites(share: Path, plants: Path, folder: Path) -> None:
    """`share` is where Debian installs Tux Paint's stamps, Open Clip Art and the fonts."""
    stamps = sorted((share / "tuxpaint" / "stamps").rglob("*.png"))
    clip_art = [
        path for name in CLIP_ART for path in sorted((share / "openclipart/png" / name).rglob("*.png"))
    ]
    stock = [photo for photo in sorted((folder / "stock" / "image").iterdir()) if not is_held_out(photo)]
    sources = Sources(
        objects=_cut_outs([path for path in stamps if not {"symbols", "cartoon"} & set(path.parts)]),
        labelled=[photo for photo in stock if not any(_edges_touched(photo))],
        standing=[photo for photo in stock if _edges_touched(photo) == [False, False, False, True]],
        plants=_cut_outs(sorted(plants.glob("*.png"))),
        clip_art=_cut_outs(clip_art[::3] + [path for path in stamps if "cartoon" in path.parts]),
        fonts=sorted((share / "fonts").rglob("*.[ot]tf")),
        scenes=sorted((folder / "empty" / "image").iterdir()),
    )
    for seed, (kind, (count, _)) in enumerate(KINDS.items()):
        for number in range(count):
            rng = np.random.default_rng([seed, number])
            picture, alpha = composite(kind, sources, rng)
            _save(folder / "composites", f"{kind}-{number}", picture, alpha, int(rng.choice([75, 90, 100])))


def _cut_outs(paths: list[Path]) -> list[Path]:
    """Those of a usable size that are neither nearly clear nor nearly opaque."""

    def usable(path: Path) -> bool:
        try:
            picture = Image.open(path)
        except Image.DecompressionBombError:
            return False
        fits = SIDES[0] <= min(picture.size) and max(picture.size) <= SIDES[1]
        return fits and 0.08 < float(np.mean(np.asarray(picture.convert("RGBA"))[::4, ::4, 3] > 200)) < 0.9

    return [path for path in paths if usable(path)]


def _edges_touched(photo: Path) -> list[bool]:
    """Whether the subject reaches the photo's left, top, right and bottom edges."""
    alpha = np.asarray(Image.open(alpha_of(photo)))
    return [bool(edge.any()) for edge in (alpha[:, 0], alpha[0], alpha[:, -1], alpha[-1])]


def _save(group: Path, name: str, picture: Image.Image, alpha: Image.Image, quality: int) -> None:
    for part in "image", "alpha":
        (group / part).mkdir(parents=True, exist_ok=True)
    picture.save(group / "image" / f"{name}.jpg", quality=quality)
    alpha.save(group / "alpha" / f"{name}.png", compress_level=1)
