import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import ImageOps
from torch.nn import functional as F

from studio.assistants.search.edges import edge_layers, soft_edges
from studio.assistants.search.encoders import resize_square
from studio.assistants.search.fusion import FUSIONS, similarity
from studio.assistants.search.layout import CELLS, layout_similarity, photo_layout, sketch_layouts
from studio.assistants.search.phrases import split_subject
from studio.assistants.search.quantize import dequantize, quantize
from studio.assistants.search.ranking import SHORTLIST, Gallery, Query, rank
from studio.assistants.search.siglip import ALL_TOKENS, PHOTO_TOKENS, ImageTower, TextTower
from studio.assistants.search.sketch import Sketch
from studio.assistants.search.tokenizer import start_tokenizer, tokenize
from studio.assistants.search.tracing import is_sketch, trace
from studio.errors import InkdeskError
from tests.assistants.search.pictures import CAT, CUP, PHOTOS, arc, drawn, line, need_siglip, photo

seeds = st.integers(0, 10_000)


@given(seeds, st.integers(1, 12), st.integers(1, 6))
def test_layers_grow_and_ignore_size_and_place(seed, strokes, points):
    paths = list(np.random.default_rng(seed).uniform(0, 100, (strokes, points, 2)))
    layers = Sketch(paths).layers().astype(int)
    assert layers[0].any()
    assert (layers[1:] >= layers[:-1] - 110).all()  # a stroke that is cut short ends a little differently
    assert np.abs(Sketch([40 * path - 999 for path in paths]).layers() - layers).mean() < 0.2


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


def test_edge_layers_go_from_strong_to_faint():
    rgb = torch.full((1, 3, 128, 128), 0.5)
    for column, step in (32, 0.5), (64, -0.15), (96, 0.03):
        rgb[..., column:] += step
    layers = edge_layers(soft_edges(rgb))[0, :, 64]
    seen = [[bool(layer[column - 1 : column + 1].any()) for column in (32, 64, 96)] for layer in layers]
    assert seen == [[True, False, False], [True, True, False], [True, True, True]]


@given(seeds, st.integers(3, 8))
def test_packing_is_right_to_half_a_step(seed, bits):
    matrix = torch.randn(5, 3, 3, generator=torch.manual_seed(seed))
    error = (dequantize(quantize("m", matrix, bits))["m"] - matrix).abs().amax((1, 2))
    assert (error <= matrix.abs().amax((1, 2)) / (2**bits - 2) + 1e-6).all()


@pytest.mark.parametrize("fusion", FUSIONS)
def test_each_fusion_finds_a_photo_by_itself(fusion):
    photos = F.normalize(torch.randn(40, 3, 200, generator=torch.manual_seed(0)), dim=2)
    best, found = similarity(photos, photos, fusion).max(1)
    assert found.tolist() == list(range(40))
    assert best == pytest.approx(1, abs=1e-4)


def test_a_layout_is_found_small_and_off_centre_but_not_mirrored():
    subject = torch.randn(1, 128, 3, 3, generator=torch.manual_seed(0))
    scene = F.pad(F.interpolate(subject, 8), (1, 5, 5, 1))
    photos = photo_layout(torch.cat([scene, scene.flip(3)]).permute(0, 2, 3, 1), torch.ones(2))
    layouts_ = sketch_layouts(F.interpolate(subject, 2 * CELLS)[0].permute(1, 2, 0), torch.ones(224, 224))
    same, mirrored = layout_similarity(layouts_, photos)
    assert same > mirrored + 0.15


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


def test_the_towers_agree_with_transformers(monkeypatch):
    folder, cpu = need_siglip(), torch.device("cpu")
    from transformers import SiglipConfig, SiglipModel

    config = SiglipConfig(text_config={"vocab_size": 256_000})
    model = SiglipModel.from_pretrained(folder, config=config)
    pixels = np.stack([resize_square(np.asarray(photo("cat"))), Sketch(CUP).picture()])
    pictures, texts = ImageTower(folder, cpu), TextTower(folder, cpu)
    with torch.no_grad():
        ids = torch.tensor(tokenize(folder, ["a red cup."]))
        expected = model(ids, torch.tensor(pixels).permute(0, 3, 1, 2) / 127.5 - 1)
    assert F.cosine_similarity(texts(["A red cup."]), expected.text_embeds) > 0.999
    assert F.cosine_similarity(pictures(pixels, ALL_TOKENS)[0], expected.image_embeds).min() > 0.999
    assert F.cosine_similarity(pictures(pixels[:1], PHOTO_TOKENS)[0], expected.image_embeds[:1]) > 0.97
    monkeypatch.setattr("studio.assistants.search.siglip.fast_dtype", lambda _: torch.float32)
    exact = ImageTower(folder, cpu)(pixels[1:], ALL_TOKENS)[0]
    assert F.cosine_similarity(exact, expected.image_embeds[1:]) > 0.9999


def test_any_words_become_64_tokens():
    rows = tokenize(need_siglip(), ["", "two\nlines", "猫 \udce9", "dog " * 50_000])
    assert [len(row) for row in rows] == [64] * 4


def test_a_damaged_tokenizer_is_named_and_tried_again(tmp_path):
    (tmp_path / "tokenizer.json").write_text('{"version"')
    first = start_tokenizer(tmp_path)
    with pytest.raises(InkdeskError, match=r"tokenizer\.json is damaged"):
        tokenize(tmp_path, ["dog"])
    assert start_tokenizer(tmp_path) is not first


@pytest.mark.parametrize(
    ("text", "subject", "rest"),
    [
        ("A black Dog", "dog", "black"),
        ("hot dogs, on a tree", "hot dog", "on tree"),
        ("on a tree", "", "on a tree"),
        ("orange", "", "orange"),
    ],
)
def test_words_are_split_into_subject_and_description(text, subject, rest):
    assert split_subject(text, {"dog", "hot dog", "tree", "orange"}) == (subject, rest)
