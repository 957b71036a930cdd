from dataclasses import replace

import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional as F

from studio.assistants.search.ranking import SHORTLIST, rank
from studio.assistants.search.terms import Gallery, Mark, Query

seeds = st.integers(0, 10_000)


@given(seeds, st.sampled_from([1, 2, 30, SHORTLIST + 50]), st.floats(0, 1))
def test_ranking_lists_every_photo_once_with_falling_scores(seed, count, balance):
    torch.manual_seed(seed)
    pose, subject, semantic = (
        F.normalize(torch.randn(count + 1, *shape), dim=-1) for shape in [(3, 8), (3, 8), (8,)]
    )
    semantic[0], rows = 0, torch.arange(1, count + 1)
    half_indexed = rows * (torch.rand(count) < 0.5)
    gallery = Gallery(pose, subject, rows, semantic, half_indexed, lambda some: semantic[some])
    query = Query(pose[0], subject[0], semantic[1], torch.randn(4, 2, 2, 2), mirror=True)
    order, scores, *_ = rank(query, gallery, balance)
    assert sorted(order.tolist()) == list(range(count))
    assert (scores.diff() <= 1e-6).all()

    if count > 1:
        liked, unliked = (Mark(subject[row, -1], semantic[row], row) for row in rows[order[[-1, 0]]].tolist())
        marked = rank(replace(query, liked=(liked,), unliked=(unliked,)), gallery, balance)
        assert marked.order[[0, -1]].tolist() == order[[-1, 0]].tolist()
        assert (marked.scores.diff() <= 1e-6).all()
