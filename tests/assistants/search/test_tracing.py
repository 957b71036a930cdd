import numpy as np
import pytest
import torch
from PIL import ImageOps
from torch.nn import functional as F

from studio.assistants.search.tracing import is_sketch, trace
from tests.assistants.search.pictures import CAT, PHOTOS, arc, drawn, line, photo


def test_a_picture_is_ordered_from_its_outline_inwards():
    details = [line(150 + 20 * n, 180, 150 + 20 * n, 220) for n in range(5)]
    first, _, whole = trace(np.asarray(drawn([*details, arc(200, 200, 150, 150)]))).layers() > 128
    middle = np.s_[70:154, 70:154]
    assert first.sum() - first[middle].sum() == whole.sum() - whole[middle].sum()
    assert first[middle].sum() < 0.3 * whole[middle].sum()


@pytest.mark.parametrize(
    "picture",
    [
        drawn(CAT, 4, (900, 300), (3000, 2200)),
        drawn(CAT, ink=(150, 170, 235), paper=(244, 238, 220)),
        ImageOps.invert(drawn(CAT)),
    ],
    ids=["corner of a page", "blue pencil", "chalk"],
)
def test_the_paper_does_not_matter(picture):
    assert is_sketch(np.asarray(picture))
    plain, other = (
        torch.tensor(trace(np.asarray(each)).layers()[2:] / 255) for each in (drawn(CAT), picture)
    )
    assert F.cosine_similarity(*(F.avg_pool2d(each, 8).flatten(1) for each in (plain, other))) > 0.9


def test_photos_are_not_taken_for_drawings():
    assert not any(is_sketch(np.asarray(photo(name))) for name in PHOTOS)
