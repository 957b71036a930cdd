"""SigLIP 2's byte-pair encoding.

The `tokenizers` library takes ten times as long to load it, nearly all for its table of 580,000 merges.
Pieces are numbered in the order in which they were merged, so the vocabulary alone gives the same tokens.
"""

import json
import math
from itertools import pairwise
from pathlib import Path

CHARACTERS_A_TOKEN = 12  # at most, in any real text


class Tokenizer:
    def __init__(self, file: Path, length: int) -> None:
        data = file.read_bytes()
        start, end = data.index(b'"vocab":') + len(b'"vocab":'), data.rindex(b'"merges":')
        self._ids: dict[str, int] = json.loads(data[start:end].rstrip(b", \n"))
        self._length = length

    def __call__(self, text: str) -> list[int]:
        """`length` numbers: the text in lower case, cut short if need be, an end mark and padding."""
        pieces = list("▁".join(text.lower().split())[: CHARACTERS_A_TOKEN * self._length])
        while len(pieces) > 1:
            ranks = [self._ids.get(left + right, math.inf) for left, right in pairwise(pieces)]
            if (first := min(ranks)) == math.inf:
                break
            at = ranks.index(first)
            pieces[at : at + 2] = [pieces[at] + pieces[at + 1]]
        known = [each for piece in pieces for each in ([piece] if piece in self._ids else _bytes_of(piece))]
        known = [*known[: self._length - 1], "<eos>"]
        return [self._ids[piece] for piece in known + ["<pad>"] * (self._length - len(known))]


def _bytes_of(character: str) -> list[str]:
    return [f"<0x{byte:02X}>" for byte in character.encode(errors="replace")]
