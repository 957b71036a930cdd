"""Semantic embeddings of photos, sketches and words, by SigLIP 2. The user's name for these is "meaning".

Each modality has its mean subtracted, to close the gap between them. A picture's vector is then moved towards
the softmax-weighted mean of the vocabulary's word vectors, which sketches and photos have in common.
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
from studio.assistants.search.layout import photo_layout, sketch_layouts
from studio.assistants.search.models import MEANING_TABLES
from studio.assistants.search.phrases import TextQuery, split_subject
from studio.assistants.search.quantize import dequantize
from studio.assistants.search.siglip import ALL_TOKENS, PHOTO_TOKENS, ImageTower, TextTower
from studio.runtime.weights import read_config, shipped

PHOTO_LOGIT_SCALE, SKETCH_LOGIT_SCALE = 40, 25  # from cosines with words to logits
SKETCH_WORD_WEIGHT = 0.5
MIN_LOG_PRIOR = -7.0  # log probability: the shape encoder can't rule out a word, or one that it never learnt


class SemanticEncoder:
    def __init__(self, folder: Path, device: torch.device) -> None:
        self._folder, self._device = folder, device
        file = shipped(MEANING_TABLES)
        self._rows = {word: row for row, word in enumerate(read_config(file, MEANING_TABLES)["subjects"])}
        self.tables = {name: value.float() for name, value in dequantize(load_file(file)).items()}
        self._text_vector = lru_cache(64)(self._encode_text)  # the same words go with every stroke

    @cached_property
    def tower(self) -> ImageTower:
        return ImageTower(self._folder, self._device)

    def photos(self, photos: Sequence[np.ndarray]) -> tuple[Tensor, Tensor]:
        """N x 768 unit vectors and N x 7 x 7 x 128 int8 layouts, of H x W x 3 uint8 photos."""
        vectors, patches = self.tower(np.stack([resize_square(photo) for photo in photos]), PHOTO_TOKENS)
        vectors = F.normalize(vectors - self.tables["photo_mean"])
        aspect = torch.tensor([photo.shape[1] / photo.shape[0] for photo in photos])
        layouts = photo_layout(patches @ self.tables["axes"] - self.tables["photo_patches"], aspect)
        return F.normalize(vectors + self._word_mixture(vectors, PHOTO_LOGIT_SCALE)), layouts

    def sketch(self, picture: np.ndarray, log_priors: dict[str, float]) -> tuple[Tensor, Tensor]:
        """A unit vector and V x 7 x 7 x 128 layouts of a 224 x 224 x 3 uint8 sketch.

        `log_priors` are the shape encoder's log probabilities of words.
        """
        vector, patches = self.tower(picture[None], ALL_TOKENS)
        ink = 1 - torch.from_numpy(picture[..., 0] / np.float32(255))
        layouts = sketch_layouts(patches[0] @ self.tables["axes"] - self.tables["sketch_patches"], ink)
        vector = F.normalize(vector[0] - self.tables["sketch_mean"], dim=0)
        prior = torch.full([len(self.tables["words"])], -torch.inf)
        prior[: len(self._rows)] = torch.tensor([log_priors.get(word, -torch.inf) for word in self._rows])
        mixture = self._word_mixture(vector, SKETCH_LOGIT_SCALE, prior.logaddexp(torch.tensor(MIN_LOG_PRIOR)))
        return F.normalize(vector + SKETCH_WORD_WEIGHT * mixture, dim=0), layouts

    def phrase(self, words: str) -> TextQuery:
        subject, rest = split_subject(words, self._rows)
        if not subject:
            return TextQuery(self._centred_text(words))
        named = self.tables["words"][self._rows[subject]]
        return TextQuery(self._centred_text(words), named, self._centred_text(rest) if rest else None)

    def _centred_text(self, words: str) -> Tensor:
        # Against the vocabulary's mean alone, an adjective would favour plain photos over particular ones.
        neutral = (self.tables["text_mean"] + self._text_vector("something")) / 2
        return F.normalize(self._text_vector(words) - neutral, dim=0)

    def _encode_text(self, words: str) -> Tensor:
        return TextTower(self._folder, self._device)([f"a photo of {words}."])[0]

    def _word_mixture(self, vectors: Tensor, logit_scale: float, prior: Tensor | float = 0.0) -> Tensor:
        words = self.tables["words"]
        return F.normalize((logit_scale * vectors @ words.T + prior).softmax(-1) @ words, dim=-1)


@lru_cache(maxsize=1)
def load_semantic_encoder(folder: Path, device: torch.device) -> SemanticEncoder:
    return SemanticEncoder(folder, device)
