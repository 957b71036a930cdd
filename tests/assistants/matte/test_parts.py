import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional as F

from studio.assistants.matte import alpha as matting
from studio.assistants.matte import trimap_edits
from studio.assistants.matte.api import cut_out
from studio.assistants.matte.closed_form import closed_form
from studio.assistants.matte.deformable import DeformableConv
from studio.assistants.matte.live import LiveMatte
from studio.assistants.matte.network import build, load_matting_network
from studio.assistants.matte.push_pull import push_pull_fill
from studio.assistants.matte.tiling import LARGEST, tiles_covering
from studio.assistants.matte.trimap import BACKGROUND, FOREGROUND, UNKNOWN, banded, completed
from studio.assistants.matte.trimap_file import read_trimap
from studio.runtime.networks import read_network
from studio.runtime.progress import Progress
from studio.runtime.weights import shipped
from tests.assistants.matte.scenes import difference, scene

seeds = st.integers(0, 10_000)


def disc(x, y, radius, margin=4):
    inside = np.hypot(*(np.indices((200, 300)) - np.array([y, x])[:, None, None])) < radius
    return banded(inside, ~inside, margin)


def test_a_deformable_convolution_is_a_plain_one_moved_by_its_offsets():
    conv, x = DeformableConv(3, 5), torch.randn(2, 3, 9, 12)
    plain = F.conv2d(x, conv.weight, conv.bias, padding=1)
    assert torch.allclose(conv(x), plain, atol=1e-4)
    conv.offsets.bias.data[:9] = 2
    assert torch.allclose(conv(x)[..., :-2], plain[..., 2:], atol=1e-4)


@given(st.integers(1, 40), st.integers(1, 40), seeds)
def test_push_pull_keeps_known_values_and_invents_no_new_extremes(height, width, seed):
    torch.manual_seed(seed)
    values, known = torch.rand(1, 1, height, width), torch.rand(1, 1, height, width) < 0.1
    known[0, 0, -1, -1] = True
    filled = push_pull_fill(values, known.float())
    assert torch.allclose(filled[known], values[known])
    assert values[known].min() - 1e-5 <= filled.min() <= filled.max() <= values[known].max() + 1e-5


def test_closed_form_recovers_a_blend_of_two_colours():
    alpha = torch.rand(1, 1, 24, 24, generator=torch.Generator().manual_seed(0))
    alpha[..., :8], alpha[..., 16:] = 0, 1
    alpha[..., :4, :], alpha[..., -4:, :] = 0, 0
    image = torch.lerp(
        torch.tensor([0.1, 0.2, 0.8]).view(3, 1, 1), torch.tensor([0.9, 0.6, 0.1]).view(3, 1, 1), alpha
    )
    unknown = (alpha > 0) & (alpha < 1)
    solved = closed_form(image, torch.where(unknown, 0.5, alpha), unknown, 60)
    assert (solved - alpha).abs().max() < 0.05


@pytest.mark.parametrize("kind", ["threads", "foliage"])
def test_refinement_lowers_the_networks_error(monkeypatch, kind):
    picture, trimap, truth, _ = scene(kind)
    refined = matting.estimate_alpha(load_matting_network(), picture, trimap)
    monkeypatch.setattr(matting, "MOST_REFINED", 0)
    plain = matting.estimate_alpha(load_matting_network(), picture, trimap)
    assert difference(refined, truth) < 0.95 * difference(plain, truth)


@given(st.integers(1, 2500), st.integers(1, 2500), seeds)
def test_tiles_cover_each_unknown_pixel_once(height, width, seed):
    rng, unknown = np.random.default_rng(seed), np.zeros((height, width), bool)
    for _ in range(rng.integers(5)):
        y, x = rng.integers(height), rng.integers(width)
        unknown[y : y + rng.integers(1, 1500), x : x + rng.integers(1, 1500)] = True
    covered = np.zeros(unknown.shape, np.uint8)
    for tile in tiles_covering(unknown):
        covered[tile.core] += 1
        assert covered[tile.outer].size <= LARGEST
    assert covered.max() <= 1 and covered[unknown].all()


@given(st.integers(45, 210), seeds)
def test_any_grey_stands_for_unknown(grey, seed):
    trimap = disc(150, 100, 60)
    noisy = np.where(trimap == UNKNOWN, grey, trimap) + np.random.default_rng(seed).integers(
        -2, 3, trimap.shape
    )
    assert np.array_equal(read_trimap(noisy.clip(0, 255).astype(np.uint8), trimap.shape), trimap)


def test_the_old_background_is_taken_out_of_soft_pixels():
    picture, _, alpha, colour = scene("hair")
    result = cut_out(picture, alpha)

    def halo(pixels):
        return (np.abs(pixels - colour.astype(float)).sum(2) * alpha).sum()

    assert halo(result[..., :3]) < 0.5 * halo(picture)
    assert np.array_equal(result[alpha == 255][:, :3], picture[alpha == 255])
    assert not result[alpha == 0].any()


def test_objects_are_added_and_removed_without_leaving_an_outline():
    left, right = disc(70, 100, 40), disc(220, 100, 40, margin=8)
    both = trimap_edits.with_object(trimap_edits.with_object(np.full_like(left, UNKNOWN), left), right)
    assert both[100, 70] == both[100, 220] == FOREGROUND and both[0, 0] == BACKGROUND
    assert np.array_equal(trimap_edits.without_object(both, disc(220, 100, 40)), left)


@pytest.mark.parametrize(
    "shape", [(1, 1), (1, 2), (2, 1), (3, 1), (1, 4), (4, 1), (2, 2), (1, 500), (500, 1)]
)
def test_tiny_and_thin_pictures_take_every_edit(shape):
    rng = np.random.default_rng(0)
    photo = rng.integers(0, 256, (*shape, 4), np.uint8)
    live, frame = LiveMatte(photo, shape), None
    for step in range(12):
        first, second = rng.choice(np.uint8([BACKGROUND, UNKNOWN, FOREGROUND]), (2, *shape))
        trimap = [
            read_trimap(np.dstack([first] * 3 + [second]), shape),
            trimap_edits.with_object(first, second),
            trimap_edits.without_object(first, second),
            trimap_edits.filled(trimap_edits.stroked(first, np.zeros((1, 2)), 1, UNKNOWN), 0, 0, FOREGROUND),
        ][step % 4]
        frame = live.follow(frame, trimap, None, as_alpha=step > 8)
        assert np.array_equal(frame.alpha[trimap != UNKNOWN], trimap[trimap != UNKNOWN])
        assert frame.overlay.read(live.stage.rect)[trimap == UNKNOWN, 3].all()
        assert np.array_equal(
            live.finished(trimap, None, Progress())[trimap == FOREGROUND, 3], photo[trimap == FOREGROUND, 3]
        )


def test_a_ring_of_scribble_encloses_its_kind_but_a_hole_in_a_full_trimap_stays_open():
    inner, outer = (disc(150, 100, radius, margin=2) == UNKNOWN for radius in (30, 80))
    scribbles = np.select([inner, outer], [FOREGROUND, BACKGROUND], UNKNOWN).astype(np.uint8)
    assert completed(scribbles)[100, [150, 205, 290]].tolist() == [FOREGROUND, UNKNOWN, BACKGROUND]
    full = trimap_edits.stroked(disc(150, 100, 80), np.array([[150.0, 100.0]]), 30, UNKNOWN)
    assert completed(full)[100, 150] == UNKNOWN


def test_the_network_gives_the_same_with_and_without_gradients():
    net = read_network("matte", build, shipped("matte")).eval()
    image, trimap = torch.rand(1, 3, 64, 96), torch.randint(3, (1, 1, 64, 96)) / 2
    planes = net.prepare(image, trimap)
    with torch.no_grad():
        quick = net(planes)[0]
    assert torch.allclose(net(planes)[0], quick, atol=1e-4)
