import pytest
import torch
from torch.nn import functional as F

from studio.assistants.search.fusion import FUSIONS, similarity


@pytest.mark.parametrize("fusion", FUSIONS)
def test_each_fusion_finds_a_photo_by_itself(fusion):
    photos = F.normalize(torch.randn(40, 3, 200, generator=torch.manual_seed(0)), dim=2)
    best, found = similarity(photos, photos, fusion).max(1)
    assert found.tolist() == list(range(40))
    assert best.numpy() == pytest.approx(1, abs=1e-4)
