"""Splitting typed words into a subject and a description."""

from collections.abc import Container
from itertools import takewhile
from typing import NamedTuple

from torch import Tensor

# What follows one of these is a setting: in "on a tree", the tree is not the subject.
PREPOSITIONS = frozenset(
    """above against among at behind below beside between by from in inside into near on outside over
    through under with without""".split()  # noqa: SIM905
)
# Words of the vocabulary that, typed beside a drawing, mostly describe its look or its setting.
ADJECTIVES = frozenset(
    """adult antique baby back bay beach blond blonde blue calico chestnut chocolate classic closeup denim
    face female giant ginger grass grey head landing male mini miniature modern orange photo picture silk sky
    small sunset velvet vintage wood wool young""".split()  # noqa: SIM905
)
MAX_NAME_WORDS = 3  # words


class TextQuery(NamedTuple):
    """Unit vectors of "black dog", "dog" and "black"."""

    whole: Tensor
    subject: Tensor | None = None
    rest: Tensor | None = None
    may_name: bool = False  # a subject that the vocabulary lacks
    of_people: bool = False

    @property
    def description(self) -> Tensor | None:
        """Without the subject's name, which would order its photos by how typical they are, not by pose."""
        return self.whole if self.subject is None else self.rest


def may_name_subject(text: str) -> bool:
    """Whether words that the vocabulary lacks could still be a name: "axolotl", but not "on ice"."""
    head = takewhile(lambda word: word not in PREPOSITIONS, text.lower().split())
    return any(word not in ADJECTIVES for word in head)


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
