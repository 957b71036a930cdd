"""Finding and checking a folder's examples: RGBA cut-outs, and photos in `image/` with mattes in `alpha/`."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from studio.assistants.batch import pictures_in
from studio.assistants.matte.trimap_file import read_trimap
from studio.errors import InkdeskError
from studio.files.pictures import open_image

PAIRED_FOLDERS = ("image", "alpha", "trimap")
BACKGROUNDS = "backgrounds"
STOCK_PHOTOS = ("coffee", "rocket", "chelsea", "astronaut", "grass", "gravel", "brick")


@dataclass(frozen=True)
class Example:
    picture: Path
    alpha: Path | None = None  # None for a cut-out, which carries its own
    trimap: Path | None = None

    @property
    def group(self) -> str:
        return self.picture.parent.name

    def read(self) -> np.ndarray:
        """RGBA. For a pair, the colour is the whole photo's."""
        picture = open_image(self.picture)
        if self.alpha:
            matte = open_image(self.alpha)
            if matte.size != picture.size:
                raise InkdeskError(
                    f"{self.alpha} is {matte.width} x {matte.height}, "
                    f"but its photo is {picture.width} x {picture.height}"
                )
            picture.putalpha(matte.getchannel("A") if matte.mode == "RGBA" else matte.convert("L"))
        elif picture.mode != "RGBA":
            raise InkdeskError(
                f"{self.picture} has no transparency. "
                f"Photos go in image/ with their mattes in alpha/, or in {BACKGROUNDS}/"
            )
        pixels = np.asarray(picture)
        if np.ptp(pixels[..., 3]) < 16:
            raise InkdeskError(f"{self.alpha or self.picture} is the same everywhere: it shows no subject")
        return pixels

    def read_trimap(self, shape: tuple[int, ...]) -> np.ndarray | None:
        return read_trimap(np.asarray(open_image(self.trimap)), shape) if self.trimap else None


def find_examples(folder: Path) -> tuple[list[Example], list[str]]:
    """The examples in a folder and its subfolders, and a sentence for each file that lacks its partner."""
    photos, mattes, trimaps = (
        pictures_in(folder / name) if (folder / name).is_dir() else [] for name in PAIRED_FOLDERS
    )
    matte_of, trimap_of = ({path.stem: path for path in paths} for paths in (mattes, trimaps))
    stems = Counter(path.stem for path in photos)
    problems = [f"{path} has no matte in alpha/" for path in photos if path.stem not in matte_of]
    problems += [f"{path} has no photo in image/" for path in mattes if path.stem not in stems]
    problems += [f"{path} shares its name with another photo" for path in photos if stems[path.stem] > 1]
    examples = [
        Example(path, matte_of[path.stem], trimap_of.get(path.stem))
        for path in photos
        if path.stem in matte_of
    ]
    for inner in sorted(path for path in folder.iterdir() if path.is_dir()):
        if (
            inner.name not in (*PAIRED_FOLDERS, BACKGROUNDS)
            and inner.suffix != ".run"
            and not inner.name.startswith((".", "trimap"))
        ):
            found, faults = find_examples(inner)
            examples, problems = examples + found, problems + faults
    return examples + [Example(path) for path in pictures_in(folder)], problems


def find_backgrounds(folder: Path) -> list[Path]:
    return pictures_in(folder / BACKGROUNDS) if (folder / BACKGROUNDS).is_dir() else []


def stock_backgrounds() -> list[np.ndarray]:
    """The photos that scikit-image carries, for folders that bring none."""
    from skimage import data

    photos = [getattr(data, name)() for name in STOCK_PHOTOS]
    return [photo if photo.ndim == 3 else cv2.cvtColor(photo, cv2.COLOR_GRAY2RGB) for photo in photos]
