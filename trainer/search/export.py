"""Writes the shape encoder and SigLIP's tables: `python -m trainer.search.export FOLDER WEIGHTS OUT`."""

from pathlib import Path

import numpy as np
import torch
import typer
from safetensors.torch import save_file
from torch import Tensor
from torch.nn import functional as F

from studio.assistants.search.encoders import resize_square
from studio.assistants.search.layout import DEPTH, centre_cells
from studio.assistants.search.models import MEANING_TABLES, SIGLIP
from studio.assistants.search.network import CompactEncoder
from studio.assistants.search.quantize import quantize
from studio.assistants.search.siglip import ALL_TOKENS, PHOTO_TOKENS, ImageTower
from studio.assistants.search.sketch import Sketch
from studio.runtime.device import pick_device
from studio.runtime.networks import read_network
from studio.runtime.weights import SUFFIX, metadata
from trainer.search import synthesis
from trainer.search.data import read_folder
from trainer.search.words import WORDS_FILE, WordVectors

DOODLES, OUTLINES, PHOTOS, SCENES = 240, 160, 280, 120  # pictures that the means and axes come from
SIX_BIT_LAYERS = ("colour.head", "classify", "subject_words", "imagenet_words")
WHITENING = 0.4  # the power of the variances that the axes are divided by; 0.5 would whiten fully


def main(folder: Path, weights: Path, out: Path) -> None:
    words = WordVectors.read(folder / WORDS_FILE)
    write_encoder(weights, words, out / f"search{SUFFIX}")
    save_file(picture_tables(folder), out / f"{MEANING_TABLES}{SUFFIX}", metadata(MEANING_TABLES, {}))


def write_encoder(weights: Path, words: WordVectors, file: Path) -> None:
    network = read_network("search", CompactEncoder, weights)
    words.copy_into(network)
    tensors: dict[str, Tensor] = {}
    for name, value in network.state_dict().items():
        if value.ndim > 1 and value[0].numel() > 32:
            tensors |= quantize(name, value, 6 if name.startswith(SIX_BIT_LAYERS) else 8)
        else:  # depthwise kernels are small, and sensitive; variances can leave half precision's range
            tensors[name] = value.half() if value.is_floating_point() and "running_var" not in name else value
    save_file(tensors, file, metadata("search", {"subjects": network.subjects}))


def picture_tables(folder: Path) -> dict[str, Tensor]:
    """Each kind's mean vector and mean patches, and the whitened axes on which patches differ most."""
    drawings, photos = read_folder(folder)
    rng, tower = np.random.default_rng(0), ImageTower(SIGLIP.fetch(), pick_device())
    plain, figures = ([each.pixels for each in photos if each.is_cut_out == kind] for kind in (False, True))
    scenes = [
        synthesis.cut_out_scene(
            figures[number], synthesis.background(plain[number % len(plain)], rng), None, rng
        )
        for number in rng.permutation(len(figures))[:OUTLINES]
    ]
    sketches = [drawings[number].sketch for number in rng.permutation(len(drawings))[:DOODLES]]
    sketches += [Sketch(scene.strokes) for scene in scenes]
    photo_pixels = [resize_square(plain[number]) for number in rng.permutation(len(plain))[:PHOTOS]]
    photo_pixels += [scene.pixels for scene in scenes[:SCENES]]

    tables, means, covariance = {}, {}, torch.zeros(1)
    kinds = [
        ("sketch", [each.picture() for each in sketches], ALL_TOKENS, 2),
        ("photo", photo_pixels, PHOTO_TOKENS, 1),
    ]
    for kind, pictures, keep, weight in kinds:
        batches = [tower(np.stack(pictures[at : at + 8]), keep) for at in range(0, len(pictures), 8)]
        vectors, patches = (torch.cat(parts) for parts in zip(*batches, strict=True))
        tables[f"{kind}_mean"], means[kind] = vectors.mean(0), patches.mean(0)
        cells = F.avg_pool2d((patches - means[kind]).permute(0, 3, 1, 2), 2).permute(0, 2, 3, 1)
        cells = centre_cells(cells).flatten(0, 2)
        covariance = covariance + weight * cells.T @ cells / len(cells)
    variances, axes = torch.linalg.eigh(covariance)
    axes = axes[:, -DEPTH:] * (variances[-DEPTH:] / variances[-DEPTH]) ** -WHITENING
    tables |= {f"{kind}_patches": (mean @ axes).half() for kind, mean in means.items()}
    return tables | quantize("axes", axes.contiguous(), 8)


if __name__ == "__main__":
    typer.run(main)
