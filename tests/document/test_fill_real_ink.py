"""The bucket on ink as people make it: pale strokes, solid blacks, scans and coloured lines."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from studio.document import Document, PaintLayer, Rect, Selection, flatten
from studio.document.fill import filled
from studio.document.selecting import color_selection, wand_selection
from studio.imaging.areas import ink_of, split_areas
from tests.document.test_fill import cover, pick

RED, NAVY = (214, 54, 47), (20, 30, 110)
FACE, HAIR, INSIDE = (150, 200), (150, 70), np.s_[125:245, 55:245]


def head():
    """Cover: a box with solid hair, a break in its chin, and folds that fade out through every level."""
    ink = cv2.rectangle(np.zeros((300, 300), np.uint8), (50, 40), (250, 250), 255, 3)
    ink[40:120, 50:250], ink[245:255, 140:152] = 200, 0
    for y in (150, 170, 220):
        ink[y : y + 2, 90:210] = np.arange(120)
    return cv2.GaussianBlur(ink, (0, 0), 0.6)


def on_clear(color=(0, 0, 0)):
    return np.dstack([np.full((300, 300, 3), color, np.uint8), head()])


def scanned(paper=255):
    return np.dstack([(paper * (1 - head() / 255)).astype(np.uint8)] * 3)


def under(pixels, **options):
    ink = Document.blank(300, 300).with_added(PaintLayer.from_array("Ink", pixels, **options))
    return ink.with_added(PaintLayer("Colour"), below=True)


@pytest.mark.parametrize(
    ("pixels", "blend"),
    [
        *((on_clear(color), "normal") for color in [(0, 0, 0), (255, 255, 255)]),
        *((scanned(paper), "multiply") for paper in (255, 200)),
    ],
)
@pytest.mark.parametrize("place", [FACE, HAIR])
def test_under_the_ink_a_fill_is_the_region_that_flats_finds(pixels, blend, place):
    labels = split_areas(ink_of(pixels)).labels
    region = labels == labels[place[::-1]]
    done = filled(under(pixels, blend=blend), pick(place), RED)
    assert set(np.unique(cover(done))) == {0, 255} and ((cover(done) > 0) == region).mean() > 0.999
    assert (cover(done)[INSIDE] == 255 * (place == FACE)).all()
    again = filled(done, pick(place), NAVY).active.tiles
    assert again == filled(under(pixels, blend=blend), pick(place), NAVY).active.tiles


@pytest.mark.parametrize("colors", [[NAVY], [RED, NAVY]])
@pytest.mark.parametrize("pixels", [scanned(), on_clear()], ids=["scan", "clear"])
def test_pale_lines_on_the_same_layer_keep_neither_paper_nor_an_earlier_colour(pixels, colors):
    document = Document.blank(300, 300).with_added(PaintLayer.from_array("Ink", pixels))
    for color in colors:
        document = filled(document, pick(FACE), color)
    assert flatten(document)[INSIDE][..., 0].max() < NAVY[0] + 25


def test_a_lasso_fills_under_the_blacks_too_and_a_drag_passes_over_them():
    around = pick((20, 10), (280, 10), (280, 280), (20, 280), lasso=True)
    assert cover(filled(under(on_clear()), around, RED))[45:245, 55:245].all()
    assert not cover(filled(under(on_clear()), pick(FACE, HAIR), RED))[45:110].any()


def test_a_colour_is_selected_under_the_ink_too():
    flat = filled(under(on_clear()), pick(FACE), RED)
    assert np.array_equal(color_selection(flat, pick(FACE)).read(flat.rect), cover(flat))
    for document in (flat, replace(flat, active_id=flat.layers[-1].id)):
        hair = color_selection(document, pick(HAIR)).read(flat.rect)
        assert hair[HAIR[::-1]] == 255 and not hair[FACE[::-1]] and not hair[5, 5]


@pytest.mark.parametrize("blend", ["normal", "multiply"])
def test_paint_on_a_higher_layer_is_not_taken_for_ink(blend):
    flat = filled(under(on_clear()), pick(FACE), RED)
    patches = np.full((40, 80, 3), (90, 200, 250), np.uint8)
    patches[:, 40:] = 250, 200, 60
    document = replace(
        flat.with_added(PaintLayer.from_array("", patches, 110, 176, blend=blend)), active_id=flat.active.id
    )
    found = wand_selection(document, pick((130, 195))).read(flat.rect)
    assert found[195, 130] == 255 and not found[195, 170] and not found[195, 80]


def test_yellow_lines_hold_a_fill_and_their_gap_is_closed():
    pixels = on_clear((255, 240, 60))
    pixels[45:125, 55:245] = 0
    done = cover(filled(under(pixels), pick(FACE), RED))
    assert done[45:245, 55:245].all() and not done[260:].any()


def test_a_fold_takes_the_colour_in_an_area_that_is_mostly_painted():
    pixels = np.full((200, 300, 3), 255, np.uint8)
    pixels[:, 100:] = 250, 200, 60
    pixels[90:92, 30:70] = 150
    pixels[20:180:20, 130:170] = 0
    done = flatten(filled(Document.from_array("", pixels), pick((20, 20)), NAVY))
    assert done[:, :98, 0].max() < NAVY[0] + 25 and np.array_equal(done[:, 102:, :3], pixels[:, 102:])


@pytest.mark.parametrize("source", ["all", "ink", "layer"])
@pytest.mark.parametrize("box", [Rect(150, 70, 1, 1), Rect(120, 50, 60, 50), Rect(20, 70, 260, 2)])
def test_a_selection_on_a_black_is_filled_and_no_more(box, source):
    document = replace(under(on_clear()), selection=Selection.of_rect(box))
    done = filled(document, pick(HAIR, source=source), RED)
    assert cover(done)[HAIR[::-1]] == 255 and done.active.tiles.bounds & box == done.active.tiles.bounds


@pytest.mark.parametrize(("tolerance", "crosses"), [(10, False), (38, True)])
def test_a_faint_line_holds_a_fill_only_at_a_low_tolerance(tolerance, crosses):
    pixels = np.full((100, 200, 3), 255, np.uint8)
    pixels[:, 100:102] = 230
    done = flatten(filled(Document.from_array("", pixels), pick((20, 20), tolerance=tolerance), NAVY))
    assert (done[50, 150, 0] == NAVY[0]) == crosses
