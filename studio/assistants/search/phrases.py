"""Splitting typed words into a subject and a description."""

from collections.abc import Container
from typing import NamedTuple

from torch import Tensor

# What follows one of these is a setting: in "on a tree", the tree is not the subject.
PREPOSITIONS = frozenset(
    """above against among at behind below beside between by from in inside into near on outside over
    through under with without""".split()  # noqa: SIM905
)
ADJECTIVES = frozenset(["orange"])  # among the vocabulary's subjects
MAX_NAME_WORDS = 3  # words


class TextQuery(NamedTuple):
    """Unit vectors of "black dog", "dog" and "black"."""

    whole: Tensor
    subject: Tensor | None = None
    rest: Tensor | None = None


def split_subject(text: str, subjects: Container[str]) -> tuple[str, str]:
    """The last of `subjects` that is named before any preposition, or "", and the other words."""
    words = [word for word in text.lower().replace(",", " ").split() if word not in ("a", "an", "the")]
    head = next((at for at, word in enumerate(words) if word in PREPOSITIONS), len(words))
    for end in range(head, 0, -1):
        for start in range(max(end - MAX_NAME_WORDS, 0), end):
            name = " ".join(words[start:end])
            for form in name, name.removesuffix("s"), name.removesuffix("es"):
                if form in subjects and form not in ADJECTIVES:
                    return form, " ".join(words[:start] + words[end:])
    return "", text
