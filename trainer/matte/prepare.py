"""Builds the matting network's training folder.

python -m trainer.matte.prepare collect DATA STAMPS PLANTS FOLDER
python -m trainer.matte.prepare draw FOLDER
"""

import json
import multiprocessing
import shutil
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import typer
from PIL import Image, ImageOps

from trainer.matte.synthetic import draw as draw_foreground

DRAWN = {"fur": 380, "hair": 340, "foliage": 240, "threads": 140, "net": 140, "veil": 60, "solid": 300}
# How often each subfolder is drawn: "image" is the photos as they are, "alpha" their subjects cut out.
SHARES = {"image": 13, "alpha": 14, "things": 9, "plants": 5, "particles": 1, "brows": 1} | {
    "fur": 14, "hair": 14, "foliage": 10, "threads": 5, "net": 4, "veil": 1, "solid": 9,
}  # fmt: skip

app = typer.Typer(add_completion=False)


@app.command()
def collect(data: Path, stamps: Path, plants: Path, folder: Path) -> None:
    """Gather the real pictures. STAMPS is Tux Paint's stamps folder, PLANTS Trigger Rally's veg."""
    matting = data / "matting"
    shutil.copytree(matting / "photos-predicted-alpha" / "image", folder / "image", dirs_exist_ok=True)
    shutil.copytree(
        matting / "photos-predicted-alpha" / "alpha_predicted", folder / "alpha", dirs_exist_ok=True
    )
    sources = {
        "things": (
            path
            for path in stamps.rglob("*.png")
            if not {"symbols", "cartoon"} & set(path.parts) and "_mirror" not in path.stem
        ),
        "plants": plants.glob("*.png"),
        "particles": (matting / "kenney-particles" / "rgba").glob("*.png"),
        "brows": (matting / "makehuman-brows-lashes" / "rgba").glob("*.png"),
    }
    for group, paths in sources.items():
        (folder / group).mkdir(exist_ok=True)
        for number, path in enumerate(sorted(paths)):
            picture = Image.open(path).convert("RGBA")
            clear = np.mean(np.asarray(picture)[..., 3] < 128)
            if min(picture.size) >= 110 and 0.05 < clear < 0.99:
                picture.thumbnail((640, 640) if group == "plants" else (512, 512))
                picture.save(folder / group / f"{number}.webp", quality=90, method=2)
    (folder / "backgrounds").mkdir(exist_ok=True)
    photos = [
        path
        for name in ("stock", "cid22", "food")
        for path in sorted((data / "photos" / name / "images").glob("*.jpg"))
    ]
    for number, path in enumerate(photos):
        ImageOps.fit(Image.open(path).convert("RGB"), (384, 384)).save(
            folder / "backgrounds" / f"{number}.webp", quality=80, method=4
        )
    (folder / "shares.json").write_text(json.dumps(SHARES), encoding="utf-8")


@app.command()
def draw(folder: Path, amount: float = 1.0) -> None:
    """Add the drawn foregrounds, coloured from the folder's backgrounds."""
    textures = sorted((folder / "backgrounds").iterdir())
    jobs = [(kind, number) for kind, count in DRAWN.items() for number in range(round(count * amount))]
    with multiprocessing.Pool(initializer=cv2.setNumThreads, initargs=(0,)) as pool:
        pool.starmap(partial(_draw_one, folder, textures), jobs, chunksize=8)


def _draw_one(folder: Path, textures: list[Path], kind: str, number: int) -> None:
    rng = np.random.default_rng([list(DRAWN).index(kind), number])
    texture = np.asarray(Image.open(textures[rng.integers(len(textures))]).convert("RGB"))
    (folder / kind).mkdir(exist_ok=True)
    Image.fromarray(draw_foreground(kind, texture, rng)).save(folder / kind / f"{number}.tif")


if __name__ == "__main__":
    app()
