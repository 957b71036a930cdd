"""Fits the ranking's weights on the validation subjects: `python -m trainer.search.fit DATA CACHE OUT`.

The sketches search four times: with the whole vocabulary, with all of those subjects struck out of it, as
unfinished doodles, and in a sparse library. The loss ranks a subject's photos above the others, and the drawn
one first of them.
"""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import torch
import typer
from torch import Tensor
from torch.nn import functional as F

from studio.assistants.search.models import DEFAULT_BALANCE
from studio.assistants.search.ranking import rough_terms, shortlist_terms, subject_score
from studio.assistants.search.terms import WEIGHTS_FILE, Gallery, Query, Terms
from studio.assistants.search.vocabulary import Vocabulary, load_vocabulary
from trainer.search import sets
from trainer.search.encodings import Encoded, Encodings, marked, struck_out
from trainer.search.metrics import instance_accuracy, mean_average_precision, same_subject

SPARSE_STEP = 12  # leaves two or three photos of each subject
FUSION = "concatenation"
COMPARED = 150  # photos for each sketch
CLASS_SCALE = 0.5  # "class" is about as large as "meaning" at this weight, in a half-indexed library
POSE_SHARE, POSE_SHARPNESS = 0.3, 4  # the weight of the drawn photo's loss, and its scale on the scores
POSE_SHARE_ALONE = 0.1  # without SigLIP the subject is harder to find, and pose gets in its way
FALSE_NOTICES = 0.03  # the share of right photos that are said not to fit


class Searches(NamedTuple):
    terms: Terms  # each Q x 150
    relevant: Tensor  # Q x 150
    drawn: Tensor  # Q places in the shortlist, or -1
    clarity: Tensor  # Q

    def scores(self, weights: dict[str, float] | dict[str, Tensor]) -> Tensor:
        return torch.stack([weights[name] * it for name, it in self.terms.items() if name in weights]).sum(0)


def shortlists(queries: Iterator[Query], sketches: Encoded, gallery: Gallery, photos: Encoded) -> Searches:
    """Each sketch's terms for its subject's photos and the nearest others.

    Marks are a user's: the first right photo liked, and the first wrong one or just the next one unliked.
    """
    rows, relevant, drawn, clarity = [], [], [], []
    is_whole = set(sketches.names) <= set(photos.names)
    right_photos = same_subject(sketches.subjects, photos.subjects)
    for number, (query, is_right, name) in enumerate(zip(queries, right_photos, sketches.names, strict=True)):
        rough = subject_score(
            rough_terms(query, gallery, DEFAULT_BALANCE, FUSION), {"meaning": 1, "class": 1}
        )
        best = (rough + is_right).topk(min(COMPARED, len(rough))).indices
        best = best[rough[best].argsort(descending=True)]
        right, wrong = best[is_right[best]], best[~is_right[best]]
        marks = (right[:1], wrong[:1]), (right[:0], wrong[:1]), (right[:1], best[best != right[0]][:1])
        query = marked(query, gallery, *marks[number % len(marks)])
        rows.append({"like": torch.zeros(len(best))} | shortlist_terms(query, gallery, best, FUSION)[0])
        clarity.append(query.clarity)
        relevant.append(is_right[best])
        drawn.append(best.tolist().index(photos.names.index(name)) if is_whole and name else -1)
    terms = {term: torch.stack([row[term] for row in rows]) for term in rows[0]}
    return Searches(terms, torch.stack(relevant), torch.tensor(drawn), torch.tensor(clarity))


def fit(
    searches: list[Searches],
    names: list[str],
    given: dict[str, float] | None = None,
    pose_share: float = POSE_SHARE,
) -> dict[str, float]:
    """The weights of `names`, as logits, beside those that are `given`."""
    values = torch.ones(len(names), requires_grad=True)
    optimiser = torch.optim.LBFGS([values], max_iter=40, line_search_fn="strong_wolfe")
    fixed = {name: torch.tensor(value) for name, value in (given or {}).items()}

    def loss() -> Tensor:
        optimiser.zero_grad()
        total = torch.zeros(())
        for each in searches:
            scores = each.scores(fixed | dict(zip(names, values, strict=True)))
            wrong = scores.masked_fill(each.relevant, -torch.inf).logsumexp(1, keepdim=True)
            total = total + F.softplus((wrong - scores)[each.relevant]).mean()
            if each.drawn[0] >= 0:
                among_right = (POSE_SHARPNESS * scores).masked_fill(~each.relevant, -torch.inf)
                total = total + pose_share * F.cross_entropy(among_right, each.drawn)
        total.backward()
        return total.detach()

    optimiser.step(loss)
    return (given or {}) | dict(zip(names, values.tolist(), strict=True))


def report(title: str, searches: list[Searches], weights: dict[str, float]) -> None:
    precisions = [f"{mean_average_precision(it.scores(weights), it.relevant):.3f}" for it in searches]
    first = instance_accuracy(searches[0].scores(weights), searches[0].relevant, searches[0].drawn)
    print(f"{title}: mAP {', '.join(precisions)}; drawn photo first {first:.3f}", flush=True)


def least_fit(title: str, present: Tensor, scores: Tensor, relevant: Tensor) -> float:
    """The score under which a search says that nothing fits, from the scores of photos that do."""
    least = float(present.quantile(FALSE_NOTICES))
    noticed = (scores.masked_fill(relevant, -torch.inf).amax(1) < least).float().mean()
    print(f"{title}: a notice for {noticed:.0%} of the searches whose subject the library lacks")
    return least


def fit_all(photos: Encoded, sketches: Encoded, doodles: Encoded, words: dict[str, str]) -> dict[str, float]:
    def search(queries: Encoded, vocabulary: Vocabulary, by_shape: bool = False, step: int = 1) -> Searches:
        asked = (replace(it, semantic=None) if by_shape else it for it in queries.queries(vocabulary))
        return shortlists(asked, queries, photos[::step].gallery(vocabulary), photos[::step])

    whole = load_vocabulary()
    meaning = [
        search(sketches, whole),
        search(sketches, struck_out(whole, words.values())),
        search(doodles, whole),
        search(sketches, whole, step=SPARSE_STEP),
    ]
    names = [name for name in meaning[0].terms if name not in ("like", "unlike")]
    for left_out in names:
        report(f"Without {left_out}", meaning, fit(meaning, [name for name in names if name != left_out]))
    report("All terms", meaning, logits := fit(meaning, names))
    report("With marks", meaning, logits := fit(meaning, ["like", "unlike"], logits))
    weights = {name: DEFAULT_BALANCE * value / logits["meaning"] for name, value in logits.items()}

    shape = [search(sketches[::2], whole, by_shape=True), search(doodles, whole, by_shape=True)]
    report("Shape alone", shape, logits := fit(shape, ["class", "pose alone"], pose_share=POSE_SHARE_ALONE))
    weights |= {name: CLASS_SCALE * value / logits["class"] for name, value in logits.items()}

    dense = meaning[:-1]
    scores = torch.cat([subject_score(each.terms, weights) / each.clarity[:, None] for each in dense])
    relevant = torch.cat([each.relevant for each in dense])
    found = scores.amax(1)[relevant.gather(1, scores.argmax(1, keepdim=True))[:, 0]]
    weights["fit to a sketch"] = least_fit("Sketches", found, scores, relevant)
    named = whole.words[[whole.rows[word] for word in words.values()]] @ photos.gallery(whole).semantic[1:].T
    relevant = same_subject(list(words), photos.subjects)
    weights["fit to words"] = least_fit("Words", named[relevant], named, relevant)
    return weights


def main(data: Path, cache: Path, out: Path) -> None:
    """CACHE is a folder for the encoded pictures; a second run reuses it."""
    encodings = Encodings(cache)
    weights = fit_all(
        encodings.photos("validation photos", sets.photos(data, "validation")),
        encodings.sketches("validation sketches", sets.sketches(data, "validation")),
        encodings.sketches("validation two thirds", sets.doodles(data, "validation", 1)),
        sets.subjects(data, "validation"),
    )
    rounded = {name: round(value, 4) for name, value in weights.items()}
    (out / WEIGHTS_FILE.name).write_text(json.dumps(rounded, indent=2) + "\n")


if __name__ == "__main__":
    typer.run(main)
