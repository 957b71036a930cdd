"""Gathers the shipped model's training folder; weights/search.md has the command. Needs rsvg-convert."""

import gzip
import io
import json
import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import torch
import typer
from PIL import Image
from safetensors.torch import save_file

from studio.assistants.search.models import SIGLIP
from studio.assistants.search.siglip import TextTower
from studio.assistants.search.tracing import trace
from studio.assistants.terminal import say
from studio.files.pictures import on_white, open_image
from studio.runtime.device import pick_device
from studio.runtime.hub import HubModel
from trainer.search.words import WORDS_FILE

IMAGENET_NAMES = HubModel("ImageNet's class names", "microsoft/resnet-50", 1, ("config.json",))
FIGURE_SIDE, PHOTO_SIDE = 192, 320
TEST_DOODLES = 8  # the last doodles of each category
EMOJI_GROUPS = {"animals-nature", "food-drink", "travel-places", "activities", "objects"}
EMOJI_PEOPLE = (
    "person-sport",
    "person-activity",
    "person-resting",
    "person",
    "body-parts",
    "hand-fingers-open",
)
CLIP_ART = ("animals", "buildings", "containers", "electronics", "food", "plants", "tools", "transportation")
CLIP_ART_PARTS = ("people/clothing", "recreation/music", "recreation/sports", "recreation/toys")

Folder = Annotated[Path, typer.Option(exists=True, file_okay=False)]
Figure = tuple[str, Path]  # what it shows, and its file


def main(data: Folder, openmoji: Folder, clip_art: Folder, stamps: Folder, output: Path) -> None:
    """DATA holds search/quickdraw and photos/; the others are the unpacked packages named in the card."""
    doodles = training_doodles(data / "search/quickdraw")
    known = {doodle["label"] for doodle in doodles}
    emoji = [(subject_of(name, known), file) for name, file in emoji_figures(openmoji)]
    cut_outs = [(subject_of(name, known), file) for name, file in stamp_figures(stamps)]
    subjects = known | {name for name, _ in emoji + cut_outs}
    (output / "photos").mkdir(parents=True)

    for name, file in emoji:
        outline = render(openmoji / "black/svg" / file.name, 320)
        if outline and (sketch := trace(np.asarray(on_white(outline)))):
            doodles.append(
                {"label": name, "strokes": [each.T.astype(int).tolist() for each in sketch.strokes]}
            )
    (output / "doodles.ndjson.gz").write_bytes(gzip.compress("\n".join(map(json.dumps, doodles)).encode()))
    for number, (name, file) in enumerate([*emoji, *cut_outs, *clip_art_figures(clip_art, subjects)]):
        figure = render(file, FIGURE_SIDE) if file.suffix == ".svg" else open_image(file)
        if figure and figure.mode == "RGBA" and (box := figure.getchannel("A").getbbox()):
            kind = "stamp" if file.suffix == ".png" and "cartoon" not in file.parts else "art"
            _save(figure.crop(box), FIGURE_SIDE, output / "photos" / name / f"{kind}-{number}.webp")
    for source in ("stock", "cid22", "food"):
        for file in sorted((data / "photos" / source / "images").iterdir()):
            _save(open_image(file), PHOTO_SIDE, output / "photos" / f"{source}-{file.stem}.webp")
    embed_words(sorted(subjects), output / WORDS_FILE)


def training_doodles(folder: Path) -> list[dict[str, Any]]:
    lines = gzip.decompress((folder / "simplified.ndjson.gz").read_bytes()).splitlines()
    simplified = [json.loads(line) for line in lines]
    left, kept = Counter(doodle["label"] for doodle in simplified), []
    for doodle in simplified:
        left[doodle["label"]] -= 1
        if left[doodle["label"]] >= TEST_DOODLES:
            kept.append(doodle)
    return [{"label": doodle["label"].lower(), "strokes": doodle["strokes"]} for doodle in kept]


def subject_of(name: str, known: set[str]) -> str:
    """A known subject if the name ends in one, as "tropical fish" does, else the name."""
    words = re.findall(r"[a-z]+(?:[-'][a-z]+)*", re.sub(r"^(an?|the|some) |(?<=\w) face$", "", name.lower()))
    endings = (" ".join(words[start:]) for start in range(len(words)))
    return next((ending for ending in endings if ending in known), " ".join(words))


def emoji_figures(folder: Path) -> Iterator[Figure]:
    for entry in json.loads((folder / "data/openmoji.json").read_text("utf-8")):
        name = entry["annotation"]
        person = entry["subgroups"] in EMOJI_PEOPLE and not re.search(r"^(wo)?m[ae]n |:", name)
        if (entry["group"] in EMOJI_GROUPS or person) and not re.search(
            "clock$|thirty", name.replace("alarm c", "")
        ):
            yield name, folder / "color/svg" / f"{entry['hexcode']}.svg"


def stamp_figures(folder: Path) -> Iterator[Figure]:
    for caption in sorted(folder.rglob("*.txt")):
        file = next((path for end in (".png", ".svg") if (path := caption.with_suffix(end)).exists()), None)
        name = re.split(r"[.!,(]", caption.read_text("utf-8").partition("\n")[0])[0].strip()
        if file and 0 < len(name.split()) <= 4 and not {"symbols", "roadsigns", "flags"} & set(file.parts):
            yield name, file


def clip_art_figures(folder: Path, subjects: set[str]) -> Iterator[Figure]:
    """Named by the first known subject in the file's name; without one, a figure teaches shape alone."""
    for part in CLIP_ART + CLIP_ART_PARTS:
        for file in sorted((folder / part).rglob("*.svg")):
            if not file.is_symlink() and "roadsigns" not in file.parts and file.stat().st_size < 300_000:
                words = re.findall("[a-z]+", file.stem.lower())[:3]
                phrases = [" ".join(words[at : at + size]) for size in (2, 1) for at in range(len(words))]
                yield next((phrase for phrase in phrases if phrase in subjects), ""), file


def render(file: Path, side: int) -> Image.Image | None:
    result = subprocess.run(
        ["rsvg-convert", "-a", "-w", str(side), "-h", str(side), file], capture_output=True
    )
    return None if result.returncode else Image.open(io.BytesIO(result.stdout))


def embed_words(subjects: list[str], file: Path) -> None:
    """SigLIP's text vectors for the subjects and for ImageNet's classes, which MobileNet knows."""
    names = json.loads((IMAGENET_NAMES.fetch() / "config.json").read_text("utf-8"))["id2label"]
    classes = [", ".join(names[str(number)].lower().split(", ")[:2]) for number in range(1000)]
    tower, vectors = TextTower(SIGLIP.fetch(), pick_device()), {}
    for kind, words in {"subjects": subjects, "imagenet": classes}.items():
        say(f"Embedding {len(words)} {kind} words")
        prompts = [f"a photo of a {word}." for word in words]
        vectors[kind] = torch.cat([tower(prompts[at : at + 32]) for at in range(0, len(words), 32)]).half()
    save_file(vectors, file, {"subjects": json.dumps(subjects), "imagenet": json.dumps(classes)})


def _save(image: Image.Image, side: int, file: Path) -> None:
    image.thumbnail((side, side), Image.Resampling.LANCZOS)
    file.parent.mkdir(exist_ok=True)
    image.save(file, quality=70, alpha_quality=50, method=2)


if __name__ == "__main__":
    typer.run(main)
