"""SigLIP's word vectors, cut down to the compact encoder's two tables."""

import json
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors import safe_open
from torch import Tensor
from torch.nn import functional as F

from studio.assistants.search.network import SUBJECT_WIDTH, CompactEncoder

WORDS_FILE = "words.safetensors"
LOGIT_SCALE = 20  # how strictly an ImageNet class is tied to its nearest subjects


@dataclass(frozen=True)
class WordVectors:
    subjects: list[str]
    subject_vectors: Tensor
    imagenet_vectors: Tensor

    @classmethod
    def read(cls, file: Path) -> "WordVectors":
        with safe_open(file, "pt") as saved:
            subjects, imagenet = (saved.get_tensor(kind).float() for kind in ("subjects", "imagenet"))
            return cls(json.loads(saved.metadata()["subjects"]), subjects, imagenet)

    @torch.no_grad()
    def copy_into(self, network: CompactEncoder) -> None:
        """Like words get like rows, so a sketch of a dog finds a photo that is classed as a beagle."""
        subjects, imagenet = (
            F.normalize(each - each.mean(0)) for each in (self.subject_vectors, self.imagenet_vectors)
        )
        axes = torch.linalg.svd(torch.cat([subjects, imagenet]), full_matrices=False).Vh[:SUBJECT_WIDTH].T
        nearest = F.normalize((LOGIT_SCALE * imagenet @ subjects.T).softmax(1) @ subjects)
        network.imagenet_words.copy_(F.normalize((imagenet + nearest) @ axes))
        rows = dict(zip(self.subjects, F.normalize(subjects @ axes), strict=True))
        for row, subject in zip(network.subject_words, network.subjects, strict=True):
            row.copy_(rows.get(subject, row))
