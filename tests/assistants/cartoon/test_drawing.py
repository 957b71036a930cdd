"""What gets ink and shadows, line art, long pictures, and the styles of version 1."""

import cv2
import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import save_file
from skimage import data, measure

import studio
from studio.assistants.cartoon.network import Generator
from studio.document import InkLayer, PaintLayer, flatten
from studio.document.ink.raster import coverage
from studio.errors import InkdeskError
from studio.files.drawings import open_drawing
from studio.runtime.weights import finetuned_folder, metadata


def ink_of(photo):
    """Where comic has ink."""
    return (studio.cartoonize(photo, ink=0).astype(int) - studio.cartoonize(photo)).mean(2) > 40


def street():
    """A pale wall, with a window and a black door."""
    photo = np.full((300, 400, 3), (215, 205, 190), np.uint8)
    cv2.fillPoly(
        photo, [np.array([(40, 60), (200, 75), (200, 190), (40, 180)])], (110, 140, 170), cv2.LINE_AA
    )
    return cv2.rectangle(photo, (270, 100), (340, 260), (12, 10, 10), -1)


def test_a_sharp_edge_is_inked_and_blur_and_grass_are_not():
    sharp = cv2.circle(np.full((240, 240, 3), (110, 150, 120), np.uint8), (120, 120), 70, (220, 220, 240), -1)
    grass = (data.grass()[:240, :240, None] * (0.5, 0.8, 0.3) + 30).astype(np.uint8)
    assert measure.label(~ink_of(sharp), connectivity=1).max() == 2
    assert not ink_of(cv2.GaussianBlur(sharp, (0, 0), 6)).any()
    assert ink_of(grass).mean() < 0.05


def test_a_clear_sky_stays_a_gradient():
    sky = np.linspace((70, 130, 220), (200, 220, 245), 400)[:, None].repeat(500, 1)
    sky = (sky + np.random.default_rng(0).normal(0, 1, sky.shape)).astype(np.uint8)
    column = studio.cartoonize(sky)[20:-20, 250, 0].astype(int)
    assert np.abs(column[3:] - column[:-3]).max() <= 4 and np.ptp(column) > 100


def test_line_art_has_closed_straight_lines_and_spot_blacks_on_a_clear_ground():
    drawn = studio.cartoonize(street(), "lineart")
    alpha = drawn[..., 3]
    assert not drawn[..., :3].any() and alpha[180, 305] == 255 and alpha[125, 120] == alpha[30, 300] == 0
    areas = measure.label(alpha < 100, connectivity=1)
    assert areas[125, 120] != areas[30, 300]
    band, x = alpha[50:90, 55:185].astype(float), np.arange(130)
    middle = np.arange(40) @ band / band.sum(0)
    assert np.abs(middle - np.polyval(np.polyfit(x, middle, 1), x)).max() < 0.5


def test_screentone_is_as_dark_as_grey_and_only_black_or_clear():
    grey, dots = (studio.cartoonize(street(), "lineart", tone=it)[..., 3] for it in ("grey", "screentone"))
    window = np.s_[100:160, 70:166]
    assert 30 < grey[window].mean() < 160 and np.ptp(grey[window]) < 20 and not grey[10:40].any()
    assert set(np.unique(dots[window])) == {0, 255} and abs(dots[window].mean() - grey[window].mean()) < 15
    with pytest.raises(InkdeskError, match="lineart"):
        studio.cartoonize(street(), tone="grey")


@pytest.mark.parametrize("turns", [0, 1])
def test_a_long_strip_is_drawn_like_its_panels_and_has_no_seams(turns):
    panel = np.rot90(data.coffee()[::4, ::4], turns)
    strip = np.concatenate([panel] * 30, axis=turns)
    panels = np.array(np.split(studio.cartoonize(strip), 30, axis=turns), int)
    alone = studio.cartoonize(np.concatenate([panel] * 3, axis=turns))
    assert np.abs(panels[1:-1] - np.split(alone, 3, axis=turns)[1]).mean((1, 2, 3)).max() < 7


@pytest.mark.parametrize("style", ["comic", "lineart"])
def test_the_ink_layers_curves_are_what_it_shows(inkdesk, tmp_path, style):
    Image.fromarray(street()).save(tmp_path / "street.png")
    assert inkdesk("cartoon", tmp_path / "street.png", "-o", tmp_path / "out.ora", "--style", style)[0] == 0
    document = open_drawing(tmp_path / "out.ora").document
    ink = document.layers[0].children[-1]
    assert isinstance(ink, InkLayer) and ink.ink.lines and bool(ink.ink.shapes) == (style == "lineart")
    shown, traced = ink.tiles.read(document.rect)[..., 3], coverage(ink.ink, document.rect)
    assert np.minimum(shown, traced).sum() > 0.8 * np.maximum(shown, traced).sum()


@pytest.mark.parametrize("name", ["wash", "lineart"])
def test_a_style_of_version_1_draws_in_its_palette(inkdesk, tmp_path, name):
    torch.manual_seed(0)
    tensors = Generator().state_dict()
    assert len(tensors) == 110 and tensors["head.weight"].shape == (20, 32, 3, 3)
    config = {"fills": True, "shape_size": 1.2, "palette": [[0.3, 0.6, 0.1, 0]] * 3}
    finetuned_folder("cartoon").mkdir(parents=True)
    save_file(tensors, finetuned_folder("cartoon") / f"{name}.safetensors", metadata("cartoon", config))
    photo = data.astronaut()[::2, ::2]
    drawn = studio.cartoonize(photo, name)
    assert not np.ptp(drawn, axis=2).any() and np.corrcoef(drawn.ravel(), photo.ravel())[0, 1] > 0.8
    Image.fromarray(photo).save(tmp_path / "photo.png")
    assert inkdesk("cartoon", tmp_path / "photo.png", "-o", tmp_path / "out.ora", "--style", name)[0] == 0
    document = open_drawing(tmp_path / "out.ora").document
    assert [type(layer) for layer in document.layers[0].children] == [PaintLayer, PaintLayer]
    assert np.abs(flatten(document)[..., :3].astype(int) - drawn).max() <= 2
