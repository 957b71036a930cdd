"""What a picture shows, by SigLIP 2.

Sketches, photos and words each lie in a region of their own in its space, so each has its kind's mean
taken away. Each picture is then drawn towards the words that describe it, which both kinds have in common.
"""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional as F

from studio.assistants.search.encoders import squared
from studio.assistants.search.layout import photo_layout, sketch_views
from studio.assistants.search.models import MEANING_TABLES
from studio.assistants.search.packing import unpacked
from studio.assistants.search.phrases import Phrase, split_subject
from studio.assistants.search.siglip import ALL_TOKENS, PHOTO_TOKENS, PictureTower, TextTower
from studio.runtime.weights import read_config, shipped

PHOTO_SHARPNESS, SKETCH_SHARPNESS = 40, 25  # from cosines with words to logits
SKETCH_WORD_SHARE = 0.5
LEAST_GUESS = -7.0  # log probability: the shape encoder can't rule out a word, or one that it never learnt


class Meaning:
    def __init__(self, folder: Path, device: torch.device) -> None:
        self._folder, self._device = folder, device
        file = shipped(MEANING_TABLES)
        self._rows = {word: row for row, word in enumerate(read_config(file, MEANING_TABLES)["subjects"])}
        self.tables = {name: value.float() for name, value in unpacked(load_file(file)).items()}
        self._text_vector = lru_cache(64)(self._encode_text)  # the same words go with every stroke

    @cached_property
    def tower(self) -> PictureTower:
        return PictureTower(self._folder, self._device)

    def photos(self, photos: Sequence[np.ndarray]) -> tuple[Tensor, Tensor]:
        """Unit vectors and layouts of H x W x 3 photos."""
        vectors, patches = self.tower(np.stack([squared(photo) for photo in photos]), PHOTO_TOKENS)
        vectors = F.normalize(vectors - self.tables["photo_mean"])
        aspect = torch.tensor([photo.shape[1] / photo.shape[0] for photo in photos])
        layouts = photo_layout(patches @ self.tables["axes"] - self.tables["photo_patches"], aspect)
        return F.normalize(vectors + self._described(vectors, PHOTO_SHARPNESS)), layouts

    def sketch(self, picture: np.ndarray, guesses: dict[str, float]) -> tuple[Tensor, Tensor]:
        """A unit vector and layout views. `guesses` are the shape encoder's log probabilities of words."""
        vector, patches = self.tower(picture[None], ALL_TOKENS)
        ink = 1 - torch.from_numpy(picture[..., 0] / np.float32(255))
        views = sketch_views(patches[0] @ self.tables["axes"] - self.tables["sketch_patches"], ink)
        vector = F.normalize(vector[0] - self.tables["sketch_mean"], dim=0)
        prior = torch.full([len(self.tables["words"])], -torch.inf)
        prior[: len(self._rows)] = torch.tensor([guesses.get(word, -torch.inf) for word in self._rows])
        described = self._described(vector, SKETCH_SHARPNESS, prior.logaddexp(torch.tensor(LEAST_GUESS)))
        return F.normalize(vector + SKETCH_WORD_SHARE * described, dim=0), views

    def phrase(self, words: str) -> Phrase:
        subject, rest = split_subject(words, self._rows)
        if not subject:
            return Phrase(self._said(words))
        named = self.tables["words"][self._rows[subject]]
        return Phrase(self._said(words), named, self._said(rest) if rest else None)

    def _said(self, words: str) -> Tensor:
        # Against the vocabulary's mean alone, an adjective would favour plain photos over particular ones.
        plain = (self.tables["text_mean"] + self._text_vector("something")) / 2
        return F.normalize(self._text_vector(words) - plain, dim=0)

    def _encode_text(self, words: str) -> Tensor:
        return TextTower(self._folder, self._device)([f"a photo of {words}."])[0]

    def _described(self, vectors: Tensor, sharpness: float, prior: Tensor | float = 0.0) -> Tensor:
        words = self.tables["words"]
        return F.normalize((sharpness * vectors @ words.T + prior).softmax(-1) @ words, dim=-1)


@lru_cache(maxsize=1)
def load_meaning(folder: Path, device: torch.device) -> Meaning:
    return Meaning(folder, device)
