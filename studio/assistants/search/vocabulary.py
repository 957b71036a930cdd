"""The space in which photos, sketches and words are compared, and the words that span it.

SigLIP's vectors also tell how a picture was made. Projected on the axes along which names of things differ,
they keep what it shows.
"""

from dataclasses import dataclass
from functools import cache, cached_property

from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional as F

from studio.assistants.search.models import VOCABULARY
from studio.assistants.search.quantize import dequantize
from studio.runtime.weights import read_config, shipped

WIDTH = 320
LOGIT_SCALE = 20  # from cosines with words to logits
NEAREST_WORDS = 32
POSE_WORDS_WEIGHT = 3


@dataclass(frozen=True)
class Vocabulary:
    rows: dict[str, int]  # each word's, in `words`
    words: Tensor  # N x 320 unit vectors
    axes: Tensor  # 768 x 320
    text_mean: Tensor  # 768

    def project(self, vectors: Tensor) -> Tensor:
        """SigLIP's centred vectors as unit vectors in this space."""
        return F.normalize(vectors.float() @ self.axes, dim=-1)

    def sketch(self, vector: Tensor) -> tuple[Tensor, float]:
        """A sketch's centred vector in this space, and its cosine with the nearest word.

        A stick figure looks little like a photo of anyone, so it is drawn towards the poses that it suggests.
        """
        projected = self.project(vector)
        cosines = self.words @ projected
        poses = (LOGIT_SCALE * cosines).softmax(0)[self._pose_rows] @ self.words[self._pose_rows]
        return F.normalize(projected + POSE_WORDS_WEIGHT * poses, dim=0), float(cosines.max())

    @cached_property
    def _pose_rows(self) -> list[int]:
        return [row for word, row in self.rows.items() if word.partition(" ")[0] == "person"]

    def photos(self, vectors: Tensor) -> Tensor:
        """N photos' centred vectors, projected and drawn towards their nearest words.

        Where no word stands out, the mean of the many that come near is short, and so moves the photo little.
        """
        projected = self.project(vectors)
        cosines, nearest = (projected @ self.words.T).topk(NEAREST_WORDS)
        mixture = (LOGIT_SCALE * cosines).softmax(1)[:, None] @ self.words[nearest]
        return F.normalize(projected + mixture[:, 0])


@cache
def load_vocabulary() -> Vocabulary:
    file = shipped(VOCABULARY)
    rows = {word: row for row, word in enumerate(read_config(file, VOCABULARY)["words"])}
    return Vocabulary(rows, **{name: value.float() for name, value in dequantize(load_file(file)).items()})
