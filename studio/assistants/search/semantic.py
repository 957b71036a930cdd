"""Semantic embeddings of photos, sketches and words, by SigLIP 2. The user's name for these is "meaning".

Each modality has its mean subtracted, to close the gap between them.
"""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional as F

from studio.assistants.search.encoders import resize_square
from studio.assistants.search.layout import photo_layout, sketch_cells
from studio.assistants.search.locator import Locator, close_up, figure_box
from studio.assistants.search.models import LOCATOR, MEANING_TABLES, SIGLIP_WORDS
from studio.assistants.search.phrases import TextQuery, may_name_subject, split_subject
from studio.assistants.search.quantize import dequantize
from studio.assistants.search.siglip import ALL_TOKENS, PHOTO_TOKENS, ImageTower, TextTower
from studio.assistants.search.vocabulary import load_vocabulary
from studio.runtime.networks import read_network
from studio.runtime.weights import shipped

PEOPLE_COSINE = 0.3  # with "person", from which words are about people


class SemanticEncoder:
    def __init__(self, folder: Path, device: torch.device) -> None:
        self._folder, self._device = folder, device
        tables = dequantize(load_file(shipped(MEANING_TABLES)))
        self.tables = {name: value.float() for name, value in tables.items()}
        self._text_vector = lru_cache(64)(self._encode_text)  # the same words go with every stroke

    @cached_property
    def tower(self) -> ImageTower:
        return ImageTower(self._folder, self._device)

    @cached_property
    def locator(self) -> Locator:
        return read_network(LOCATOR, Locator, shipped(LOCATOR)).eval()

    def photo_patches(self, photos: Sequence[np.ndarray]) -> tuple[Tensor, Tensor]:
        """Of H x W x 3 uint8 photos, both centred: N x 768 unit vectors, and N x 14 x 14 x 128 patches."""
        return self._encode("photo", np.stack([resize_square(photo) for photo in photos]), PHOTO_TOKENS)

    def photos(self, photos: Sequence[np.ndarray]) -> tuple[Tensor, Tensor]:
        """N x 768 centred unit vectors, and N x 7 x 7 x 128 int8 layouts.

        A small figure is encoded again, close up. That gives the photo's layout, and half of its vector.
        """
        (vectors, patches), views = self.photo_patches(photos), list(photos)
        for number, box in enumerate(self.figure_boxes(patches)):
            if (view := close_up(photos[number], box)) is not None:
                (vector,), (patches[number],) = self.photo_patches([view])
                vectors[number], views[number] = F.normalize(vectors[number] + vector, dim=0), view
        return vectors, photo_layout(patches, torch.tensor([it.shape[1] / it.shape[0] for it in views]))

    @torch.no_grad()
    def figure_boxes(self, patches: Tensor) -> list[np.ndarray | None]:
        return [figure_box(logits) for logits in self.locator(patches).numpy()]

    def sketch(self, picture: np.ndarray) -> tuple[Tensor, Tensor]:
        """A centred unit vector and 14 x 14 x 128 cells, of a 224 x 224 x 3 uint8 sketch."""
        (vector,), (patches,) = self._encode("sketch", picture[None], ALL_TOKENS)
        return vector, sketch_cells(patches, 1 - torch.from_numpy(picture[..., 0] / np.float32(255)))

    def phrase(self, words: str) -> TextQuery:
        vocabulary = load_vocabulary()
        subject, rest = split_subject(words, vocabulary.rows)
        whole = self._centred_text(words)
        named = vocabulary.words[vocabulary.rows[subject]] if subject else None
        person = vocabulary.words[vocabulary.rows["person"]]
        return TextQuery(
            whole,
            named,
            self._centred_text(rest) if subject and rest else None,
            may_name=not subject and may_name_subject(words),
            of_people=float(person @ (whole if named is None else named)) > PEOPLE_COSINE,
        )

    def _encode(self, kind: str, pixels: np.ndarray, keep: Sequence[int]) -> tuple[Tensor, Tensor]:
        vectors, patches = self.tower(pixels, keep)
        return (
            F.normalize(vectors - self.tables[f"{kind}_mean"]),
            patches @ self.tables["axes"] - self.tables[f"{kind}_patches"],
        )

    def _centred_text(self, words: str) -> Tensor:
        # Against the vocabulary's mean alone, an adjective would favour plain photos over particular ones.
        neutral = (load_vocabulary().text_mean + self._text_vector("something")) / 2
        return load_vocabulary().project(self._text_vector(words) - neutral)

    def _encode_text(self, words: str) -> Tensor:
        return TextTower(SIGLIP_WORDS.fetch(), self._device)([f"a photo of {words}."])[0]


@lru_cache(maxsize=1)
def load_semantic_encoder(folder: Path, device: torch.device) -> SemanticEncoder:
    return SemanticEncoder(folder, device)
