import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional as F

from studio.assistants.search.ranking import SHORTLIST, Gallery, Query, rank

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
    order, scores = rank(Query(pose[0], subject[0], semantic[1], torch.randn(4, 8)), gallery, balance)
    assert sorted(order.tolist()) == list(range(count))
    assert (scores.diff() <= 1e-6).all()
