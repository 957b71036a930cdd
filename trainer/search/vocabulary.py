"""Embeds the vocabulary: `python -m trainer.search.vocabulary WORDNET CACHE OUT`.

It is WordNet's commoner concrete nouns, the shape encoder's subjects, and people in poses.
"""

import json
from collections.abc import Sequence
from pathlib import Path

import torch
import typer
from safetensors import safe_open
from safetensors.torch import save_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional as F

from studio.assistants.search.models import SIGLIP, VOCABULARY
from studio.assistants.search.quantize import quantize
from studio.assistants.search.siglip import TextTower
from studio.assistants.search.vocabulary import WIDTH
from studio.runtime.device import fast_dtype, pick_device
from studio.runtime.weights import SUFFIX, metadata, read_config, shipped

# WordNet's lexicographer files, each with the most tokens that a name of that kind may have.
ANIMAL, ARTIFACT, BODY, FOOD, OBJECT, PERSON, PLANT = 5, 6, 8, 13, 17, 18, 20
MAX_TOKENS = {ANIMAL: 2, ARTIFACT: 2, FOOD: 2, PLANT: 2, OBJECT: 2, BODY: 1, PERSON: 1}
NOUNS = 7000
POSES = (
    "standing", "walking", "running", "jumping", "sitting", "sitting on a chair", "sitting on the ground",
    "kneeling", "crouching", "lying down", "bending over", "reaching up", "with raised arms",
    "with outstretched arms", "pointing", "dancing", "kicking", "throwing", "waving", "stretching",
)  # fmt: skip
BATCH = 32
WHITENING = 0.25  # the power of the variances that the axes are divided by; 0.5 would whiten fully


def concrete_nouns(wordnet: Path) -> list[str]:
    """The commonest names of things. SigLIP's tokenizer spells common words in few tokens, of low numbers."""
    tokenizer = Tokenizer.from_file(str(SIGLIP.fetch() / "tokenizer.json"))
    tokenizer.no_padding()
    synsets = {row[0]: (int(row[1]), row[4], row.count("~")) for row in _rows(wordnet / "data.noun")}
    rarity = {}
    for row in _rows(wordnet / "index.noun"):
        name, senses = row[0].replace("_", " "), [synsets[each] for each in row[-int(row[2]) :]]
        # Its first sense, or any that is an animal: a seal is wax first, and a crane a writer.
        kind, title, hyponyms = next((each for each in senses if each[:2] == (ANIMAL, row[0])), senses[0])
        if len(name) < 3 or not title.islower() or any(map(str.isdigit, name)):
            continue
        tokens = tokenizer.encode(f" {name}", add_special_tokens=False).ids
        if len(tokens) <= min(MAX_TOKENS.get(kind, 0), 2 if title == row[0] else 1):
            rarity[name] = (
                len(tokens),
                not hyponyms and not int(row[-len(senses) - 1]),
                kind != ANIMAL,
                sum(tokens),
            )
    return sorted(rarity, key=rarity.__getitem__)[:NOUNS]


def word_vectors(words: Sequence[str]) -> Tensor:
    """N x 768 unit vectors."""
    tower = TextTower(SIGLIP.fetch(), pick_device(), fast_dtype(pick_device()))
    prompts = [f"a photo of a {word}." for word in words]
    return torch.cat([tower(prompts[at : at + BATCH]) for at in range(0, len(words), BATCH)])


def read_vocabulary(file: Path) -> tuple[list[str], Tensor]:
    with safe_open(file, "pt") as saved:
        return json.loads(saved.metadata()["words"]), saved.get_tensor("vectors").float()


def _rows(file: Path) -> list[list[str]]:
    return [line.split() for line in file.read_text("utf-8").splitlines() if not line.startswith(" ")]


def write_vocabulary(words: list[str], vectors: Tensor, file: Path) -> None:
    """The words on the partly whitened axes along which they differ most."""
    centred = F.normalize(vectors - vectors.mean(0))
    variances, axes = torch.linalg.eigh(centred.T @ centred / len(centred))
    axes = axes[:, -WIDTH:] * variances[-WIDTH:] ** -WHITENING
    tensors = quantize("words", F.normalize(centred @ axes), 6) | quantize("axes", axes.contiguous(), 8)
    save_file(tensors | {"text_mean": vectors.mean(0)}, file, metadata(VOCABULARY, {"words": words}))


def main(wordnet: Path, cache: Path, out: Path) -> None:
    """WORDNET has data.noun and index.noun. CACHE is a file that keeps the embedded words for later runs."""
    if not cache.exists():
        subjects = read_config(shipped("search"), "search")["subjects"]
        words = sorted({*concrete_nouns(wordnet), *subjects, *(f"person {pose}" for pose in POSES)})
        save_file({"vectors": word_vectors(words).half()}, cache, {"words": json.dumps(words)})
    write_vocabulary(*read_vocabulary(cache), out / f"{VOCABULARY}{SUFFIX}")


if __name__ == "__main__":
    typer.run(main)
