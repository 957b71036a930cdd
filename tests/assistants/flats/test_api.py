import subprocess
import sys

import cv2
import numpy as np
import pytest
from PIL import Image
from skimage import data

import studio
from studio.files.drawings import open_drawing
from tests.assistants.flats.drawings import (
    BLUE,
    GREEN,
    LEFT,
    OUTSIDE,
    RED,
    RIGHT,
    at,
    hints_for,
    on_clear,
    two_rings,
)
from trainer.flats import examples
from trainer.flats.synthetic.panels import Cast, panel

DABS = {LEFT: RED, RIGHT: GREEN, OUTSIDE: BLUE}


def colours_in(picture):
    return set(map(tuple, np.unique(picture.reshape(-1, 3), axis=0).tolist()))


@pytest.mark.parametrize("saved_as", [np.copy, on_clear, lambda page: (page * 0.8).astype(np.uint8)])
def test_each_region_has_its_own_colour_and_they_meet_under_the_line(saved_as):
    flats = studio.flat(saved_as(two_rings()))
    assert flats.shape == (300, 460, 3)
    assert colours_in(flats) == {at(flats, place) for place in DABS} and len(colours_in(flats)) == 3
    assert (flats == at(flats, LEFT)).all(2).sum() == pytest.approx(np.pi * 80**2, rel=0.02)


def test_hints_colour_everything_and_a_picture_keeps_its_dpi():
    lines = Image.fromarray(two_rings())
    lines.info["dpi"] = (600, 600)
    flats = studio.flat(lines, Image.fromarray(hints_for(two_rings(), DABS)))
    assert flats.mode == "RGB" and flats.info["dpi"] == (600, 600)
    assert {place: at(np.asarray(flats), place) for place in DABS} == DABS
    assert colours_in(np.asarray(flats)) == {RED, GREEN, BLUE}


def test_soft_dabs_and_a_scribble_that_slips_over_the_line_add_no_colour():
    hints = hints_for(two_rings(), {RIGHT: GREEN, OUTSIDE: BLUE})
    cv2.line(hints, LEFT, (LEFT[0], 62), (*RED, 255), 5)
    small = Image.fromarray(hints).resize((230, 150), Image.Resampling.BOX)
    soft = np.asarray(small.resize((460, 300), Image.Resampling.BILINEAR))
    assert np.array_equal(
        studio.flat(two_rings(), soft), studio.flat(two_rings(), hints_for(two_rings(), DABS))
    )


def test_two_colours_in_one_region_part_where_it_is_narrowest():
    page = np.full((300, 460), 255, np.uint8)
    for centre in ((150, 150), (290, 150)):
        cv2.circle(page, centre, 93, 0, -1)
    for centre in ((150, 150), (290, 150)):
        cv2.circle(page, centre, 90, 255, -1)
    flats = studio.flat(page, hints_for(page, {(80, 150): RED, (280, 150): GREEN, OUTSIDE: BLUE}))
    assert [at(flats, (x, 150)) for x in (50, 65, 205, 235, 375, 390)] == [BLUE, RED, RED, GREEN, GREEN, BLUE]


def test_a_dab_takes_the_whole_part_across_its_strands_and_folds():
    wrong = []
    for seed in range(6):
        pair = panel(np.random.default_rng([7, seed]), Cast([], []), 900)
        hints = np.zeros((*pair.ink.shape, 4), np.uint8)
        for dab in examples.dab_each(pair, examples.flat_areas(pair)):
            hints.reshape(-1, 4)[dab.pixels] = dab.colour
        wrong.append((studio.flat(255 - pair.ink, hints)[..., 0] != pair.colours)[pair.ink < 55].mean())
    assert np.mean(wrong) < 0.05


@pytest.mark.parametrize("seed", range(12))
def test_any_lines_and_dabs_give_only_the_dabs_colours_each_in_its_place(seed):
    rng = np.random.default_rng(seed)
    height, width = rng.integers(2, rng.choice([12, 300]), 2)
    page = np.full((height, width), 255, np.uint8)
    page[0, 0] = 0
    for start, end in rng.integers(0, (width, height), (min(height, width) // 12, 2, 2)).tolist():
        cv2.line(page, start, end, 0, 2)
    hints, paper = np.zeros((height, width, 4), np.uint8), np.flatnonzero(page)
    places = rng.choice(paper, min(5, len(paper) // 2), replace=False)
    hints.reshape(-1, 4)[places] = [(40 * number, 9, 9, 255) for number in range(len(places))]
    flats = studio.flat(page, hints).reshape(-1, 3)
    assert np.array_equal(flats[places], hints.reshape(-1, 4)[places, :3])
    assert len(colours_in(flats)) == len(places)


@pytest.mark.parametrize(
    ("lines", "hints", "message"),
    [
        (np.full((90, 90), 255, np.uint8), None, "blank"),
        (np.zeros((90, 90, 4), np.uint8), None, "blank"),
        (data.astronaut(), None, "looks like a photo"),
        (data.camera(), None, "looks like a photo"),
        (two_rings(), np.zeros((30, 46, 4), np.uint8), "46 x 30 pixels, but the line art is 460 x 300"),
        (two_rings(), np.zeros((300, 460, 4), np.uint8), "empty"),
        (two_rings(), two_rings(), "no transparency"),
    ],
)
def test_what_cannot_be_flatted_is_refused_with_the_cause(lines, hints, message):
    with pytest.raises(studio.InkdeskError, match=message):
        studio.flat(lines, hints)


def test_the_command_matches_hints_by_name_and_writes_layers(inkdesk, tmp_path):
    for folder, picture in (("inks", two_rings()), ("dabs", hints_for(two_rings(), DABS))):
        (tmp_path / folder).mkdir()
        Image.fromarray(picture).save(tmp_path / folder / "one.png")
    Image.fromarray(two_rings()).save(tmp_path / "inks/two.png")
    status, _, said = inkdesk("flat", tmp_path / "inks", "--hints", tmp_path / "dabs", "-o", tmp_path / "out")
    assert status == 1 and "the hints folder has no pictures named two" in said
    assert at(np.asarray(Image.open(tmp_path / "out/one.png")), LEFT) == RED

    target = tmp_path / "one.psd"
    assert (
        inkdesk("flat", tmp_path / "inks/one.png", "--hints", tmp_path / "dabs", "--separate", "-o", target)[
            0
        ]
        == 0
    )
    flats, lines = open_drawing(target).document.layers
    assert (flats.name, lines.blend) == ("Flats", "multiply")
    assert {layer.name for layer in flats.children} == {"#c82828", "#28a046", "#3250dc"}


def test_flats_without_hints_load_no_torch():
    script = "import sys, numpy, studio; studio.flat(1 - numpy.eye(64)); assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("fault", ["resized", "lossy", "with the lines"])
def test_hints_as_people_save_them_give_one_colour_for_each_dab(fault, tmp_path):
    dabs = DABS | {(440, 280): BLUE}
    hints = hints_for(two_rings(), dabs)
    for place, colour in dabs.items():
        cv2.circle(hints, place, 9, (*colour, 255), -1)
    picture = Image.fromarray(hints)
    if fault == "resized":
        picture = picture.resize((300, 200), Image.Resampling.LANCZOS).resize(
            picture.size, Image.Resampling.LANCZOS
        )
    elif fault == "lossy":
        picture.save(tmp_path / "hints.webp", quality=80)
        picture = Image.open(tmp_path / "hints.webp")
    else:
        picture = Image.alpha_composite(picture, Image.fromarray(on_clear(two_rings())))
    flats = studio.flat(two_rings(), picture)
    assert len(colours_in(flats)) == 3
    assert np.abs(flats.astype(int) - studio.flat(two_rings(), hints)).max() < 12


@pytest.mark.parametrize("suffix", [".ora", ".psd"])
def test_a_layered_file_is_flatted_from_its_ink_alone(inkdesk, tmp_path, suffix):
    Image.fromarray(two_rings()).save(tmp_path / "ink.png")
    Image.fromarray(hints_for(two_rings(), DABS)).save(tmp_path / "dabs.png")
    inkdesk(
        "flat",
        tmp_path / "ink.png",
        "--hints",
        tmp_path / "dabs.png",
        "--separate",
        "-o",
        tmp_path / f"a{suffix}",
    )
    assert inkdesk("flat", tmp_path / f"a{suffix}", "-o", tmp_path / "again.png")[0] == 0
    assert np.array_equal(Image.open(tmp_path / "again.png"), studio.flat(two_rings()))


def test_a_dab_on_a_detail_with_no_outline_does_not_take_the_open_space():
    flats = studio.flat(two_rings(), hints_for(two_rings(), DABS | {(130, 78): GREEN}))
    assert at(flats, (130, 78)) == GREEN and at(flats, (130, 105)) == RED
