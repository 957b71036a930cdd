"""Art and photos: finding and checking them."""

import os
from importlib.resources import files
from pathlib import Path

from PIL import Image

from studio.assistants.cartoon.network import WORKING_SIDE
from studio.assistants.search.api import default_library
from studio.assistants.search.library.scan import pictures_under
from studio.assistants.search.library.store import Store
from studio.assistants.terminal import say
from studio.errors import InkdeskError
from studio.files.pictures import on_white, open_image
from studio.imaging.sizes import size_within
from trainer.data_errors import DatasetError
from trainer.reading import read_all
from trainer.task import raise_if_problems

MIN_SIDE = 128
WORKING_AREA = 640_000  # pixels that are kept of a picture
SAMPLE_PHOTOS = (
    "astronaut.png",
    "camera.png",
    "chelsea.png",
    "coffee.png",
    "motorcycle_left.png",
    "rocket.jpg",
)


def read_data(folder: Path, photos: str, most: int) -> tuple[list[Image.Image], list[Image.Image]]:
    """The art, which is all of `folder` but its photos, and the photos; `most` of each, spread evenly."""
    source = Path(photos).expanduser() if photos else folder / "photos"
    photo_files = pictures_under(source)
    if photos and not photo_files:
        raise InkdeskError(f"No photos in {source}")
    apart = {path.resolve() for path in photo_files + pictures_under(folder / "photos")}
    art_files = [path for path in pictures_under(folder) if path.resolve() not in apart]
    if not art_files:
        raise DatasetError("There is no art")
    problems: list[str] = []
    art, inputs = _read(art_files, most, problems), _read(photo_files, most, problems)
    raise_if_problems(sorted(problems))
    return art, inputs or _fallback_photos(most, apart | {path.resolve() for path in art_files})


def _fallback_photos(most: int, taken: set[Path]) -> list[Image.Image]:
    """The user did not choose these for training, so those that won't do are passed over."""
    library = default_library()
    known = [Path(os.fsdecode(path)) for path, _ in Store(library).present()] if library.exists() else []
    found = _read([path for path in known if path not in taken], most, [])
    if len(found) >= len(SAMPLE_PHOTOS):
        say(f"Practising on {len(found)} photos from your library")
        return found
    say("Practising on a few sample photos. For a better style, put your own in a folder named photos.")
    return _read([Path(str(files("skimage.data") / name)) for name in SAMPLE_PHOTOS], most, [])


def _read(paths: list[Path], most: int, problems: list[str]) -> list[Image.Image]:
    """At the generator's working size or less. Each file that won't do is added to `problems`."""

    def read(path: Path) -> Image.Image:
        image = on_white(open_image(path, at_least=WORKING_SIDE))
        if min(image.size) < MIN_SIDE:
            raise InkdeskError(f"{path}: under {MIN_SIDE} pixels on a side")
        return image.resize(size_within(image.size[::-1], WORKING_AREA), Image.Resampling.LANCZOS)

    count = min(max(most, 2), len(paths))
    return read_all(read, [paths[i * len(paths) // count] for i in range(count)], problems)
