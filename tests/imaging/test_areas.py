import cv2
import numpy as np
import pytest
from skimage.measure import label

from studio.imaging.areas import ink_of, split_areas


def page(side=600):
    return np.zeros((side, side), np.uint8)


def ring(gap_degrees, start=0, width=3):
    return cv2.ellipse(page(), (300, 300), (150, 150), start, gap_degrees, 360, 255, width, cv2.LINE_AA)


@pytest.mark.parametrize("width", [1, 3, 9])
@pytest.mark.parametrize("start", [0, 37, 200])
@pytest.mark.parametrize("gap_degrees", [0, 3, 20])
def test_a_broken_ring_is_closed_along_its_line(gap_degrees, start, width):
    labels = split_areas(ring(gap_degrees, start, width)).labels
    radius = np.hypot(*np.mgrid[-300:300, -300:300])
    assert labels.max() == 1
    assert (labels[radius < 145] == labels[300, 300]).all()
    assert (labels[radius > 153] == labels[0, 0]).all()


def test_a_line_that_stops_short_is_carried_on_and_a_short_fold_is_not():
    ink = cv2.rectangle(page(), (100, 100), (500, 500), 255, 3)
    cv2.line(ink, (300, 100), (300, 470), 255, 3)
    cv2.line(ink, (100, 300), (140, 300), 255, 3)
    labels = split_areas(ink).labels
    assert labels.max() == 2
    assert labels[485, 290] == labels[200, 200] != labels[485, 310] == labels[200, 400]


def test_areas_meet_under_the_middle_of_a_line():
    ink = page()
    ink[:, 290:310] = 255
    labels = split_areas(ink).labels
    assert (labels[:, :300] == 0).all() and (labels[:, 300:] == 1).all()


def test_hatching_joins_its_area():
    ink = cv2.rectangle(page(), (100, 100), (500, 500), 255, 5)
    for at in range(106, 200, 6):
        ink[at : at + 2, 100:200] = ink[100:200, at : at + 2] = 255
    areas = split_areas(ink)
    assert areas.cell_of.max() > 200 and areas.labels.max() == 1
    assert (areas.labels[103:498, 103:498] == areas.labels[300, 300]).all()


def test_further_borders_split_an_area():
    borders = page().astype(bool)
    borders[300, 160:440] = True
    labels = split_areas(ring(0), borders).labels
    assert len({labels[250, 300], labels[350, 300], labels[0, 0]}) == 3


@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (40, 1), (50, 70)])
@pytest.mark.parametrize("level", [0, 255])
def test_a_blank_or_black_page_is_one_area(shape, level):
    assert not split_areas(np.full(shape, level, np.uint8)).labels.any()


@pytest.mark.parametrize("seed", range(8))
def test_every_area_of_a_scribble_is_in_one_piece(seed):
    random, ink = np.random.default_rng(seed), page(300)
    for points in random.integers(0, 300, (20, 3, 2), np.int32):
        cv2.polylines(ink, [points], False, 255, int(random.integers(1, 4)), cv2.LINE_AA)
    labels = split_areas(ink).labels
    assert len(np.unique(label(labels + 1, connectivity=1)[ink < 55])) == labels.max() + 1


def test_an_unevenly_lit_scan_splits_like_the_ink_layer():
    ink = ring(10)
    light = np.linspace(150, 220, 600) + np.random.default_rng(0).normal(0, 3, ink.shape)
    scan = (light * (1 - 0.8 * ink / 255)).astype(np.uint8)
    layer = np.dstack([page(), page(), page(), ink])
    from_scan, from_layer = (split_areas(ink_of(it)).labels for it in (scan, layer))
    assert (from_scan == from_layer).mean() > 0.995 and from_scan.max() == 1


def test_a_huge_page_is_split_at_a_smaller_size(monkeypatch):
    ink = ring(10, width=1)[:599]
    full = split_areas(ink).labels
    monkeypatch.setattr("studio.imaging.areas.MAX_PIXELS", 50_000)
    reduced = split_areas(ink).labels
    assert reduced.max() == 1 and (reduced == full).mean() > 0.995


@pytest.mark.parametrize("level", [120, 200, 255])
def test_a_solid_black_is_an_area_that_its_neighbours_just_reach_under(level):
    ink = cv2.ellipse(ring(0), (300, 300), (150, 150), 0, 180, 360, level, -1)
    areas = split_areas(ink)
    labels, hair = areas.labels, areas.labels[220, 300]
    assert labels.max() == 2 and len({hair, labels[380, 300], labels[0, 0]}) == 3
    assert (labels[160:292, 300] == hair).all() and ink[labels == hair].all()
    assert areas.is_solid.sum() == 1 and areas.is_solid[areas.pieces[220, 300]]


@pytest.mark.parametrize(
    ("ground", "chalk"), [((0, 0, 0), (255, 255, 255)), ((20, 60, 140), (230, 240, 255))]
)
def test_light_lines_on_a_dark_ground_are_lines(ground, chalk):
    cover = ring(10)[..., None] / 255
    labels = split_areas(ink_of((cover * chalk + (1 - cover) * ground).astype(np.uint8))).labels
    assert labels.max() == 1 and (labels == split_areas(ring(10)).labels).mean() > 0.995


def test_a_figure_on_a_black_night_is_still_paper():
    picture = cv2.circle(page(), (300, 300), 120, 255, -1)
    picture[298:301] = 0
    ink = ink_of(picture)
    assert (ink[250, 300], ink[299, 300], ink[20, 20]) == (0, 255, 255)
