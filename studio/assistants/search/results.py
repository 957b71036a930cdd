"""What a search returns."""

from __future__ import annotations

import os
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from studio.assistants.search.ranking import Ranking

POOR_FIT = "No photo fits this well. These come nearest."


class Match(NamedTuple):
    path: Path
    score: float  # higher is better; comparable within one search

    def __fspath__(self) -> str:
        return str(self.path)

    @property
    def mirrored(self) -> bool:
        """Whether the photo has the sketch's pose once it is flipped left to right."""
        return isinstance(self, MirroredMatch)


class MirroredMatch(Match):
    """A kind of its own, so that every match still unpacks as a path and a score."""


class Results(list[Match]):
    """The best first."""

    notice = ""  # for the user, if no photo seems to show what was asked for

    @classmethod
    def of(cls, ranking: Ranking, paths: list[bytes], top: int) -> Results:
        """The best `top` photos whose files are still there."""
        ranked = zip(ranking.order.numpy(), ranking.scores.numpy(), ranking.mirrored.numpy(), strict=True)
        matches = (
            (MirroredMatch if mirrored else Match)(Path(os.fsdecode(paths[number])), float(score))
            for number, score, mirrored in ranked
            if os.access(paths[number], os.F_OK)
        )
        found = cls(islice(matches, top))
        found.notice = POOR_FIT if found and not ranking.fits else ""
        return found
