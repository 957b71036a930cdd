import torch
from torch.nn import functional as F

from studio.assistants.search.layout import CELLS, layout_similarity, photo_layout, placed, sketch_cells


def test_a_layout_is_found_small_and_off_centre_but_not_mirrored():
    subject = torch.randn(1, 128, 3, 3, generator=torch.manual_seed(0))
    scene = F.pad(F.interpolate(subject, 8), (1, 5, 5, 1))
    photos = photo_layout(torch.cat([scene, scene.flip(3)]).permute(0, 2, 3, 1), torch.ones(2))
    cells = sketch_cells(F.interpolate(subject, 2 * CELLS)[0].permute(1, 2, 0), torch.ones(224, 224))
    (same, mirrored), flipped = layout_similarity(torch.stack([placed(cells), placed(cells).flip(2)]), photos)
    assert same > mirrored + 0.15
    assert torch.allclose(flipped, torch.stack([mirrored, same]), atol=0.01)
