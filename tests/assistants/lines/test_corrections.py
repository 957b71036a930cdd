"""Corrections of live ink, against tracings that differ as they do when a slider moves."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from studio.assistants.lines.corrections import corrected, recorded
from studio.document import Brush, Document, Rect, Stroke
from studio.document.ink import Ink, Shape, coverage
from studio.document.transform import rescaled
from studio.files.drawings import open_drawing, save_drawing
from tests.document.ink.drawn import box, line, random_ink_edit, scribbles, soft_iou

BLACK, PAGE = (0, 0, 0), Rect(0, 0, 300, 300)
STRAY = line((20, 100), (280, 100), width=2)
OTHERS = Ink([line((20, 105), (280, 105), width=2), line((150, 20), (150, 280)), line((20, 70), (280, 130))])


def after(*inks, document=None):
    """The rough, once the live ink has been edited from each of these to the next."""
    document = document or Document.blank(300, 300)
    for old, new in pairwise(inks):
        document = recorded(document, [document.active.id], old, new, BLACK, 1.0)
    return document


def test_an_erased_line_stays_away_and_its_neighbours_stay_whole():
    rough = after(Ink([STRAY]) + OTHERS, OTHERS)
    in_two = Ink([line((15, 101), (140, 99)), line((144, 99), (284, 101))])
    assert corrected(in_two + OTHERS, rough, BLACK, 1.0) == OTHERS


def test_an_erased_line_comes_back_when_it_is_drawn_again_but_not_when_it_is_crossed():
    rough = after(Ink([STRAY]), Ink())
    for drawn, count in ((line((20, 102), (280, 99)), 1), (line((90, 20), (90, 200)), 0)):
        stroke = Stroke(Brush(), np.pad(drawn.samples, ((0, 0), (0, 3)), constant_values=5))
        assert (
            len(corrected(Ink([STRAY]), rough.with_layer(rough.active.id, strokes=(stroke,)), BLACK, 1))
            == count
        )


def test_a_pinned_line_follows_the_width_and_colour_unless_it_has_its_own():
    red = replace(OTHERS.items[1], color=(200, 0, 0))
    rough = after(Ink([STRAY, OTHERS.items[1]]), Ink([STRAY]).moved(0, 40) + Ink([red]))
    shown = corrected(Ink([STRAY]), rough, (0, 0, 90), 2.0).lines
    assert [(it.color, *it.samples[0, 1:]) for it in shown] == [((0, 0, 90), 140, 4), ((200, 0, 0), 20, 8)]


def test_an_emptied_black_stays_empty():
    kept = Shape((box(200, 200, 250, 250),))
    rough = after(Ink([Shape((box(20, 20, 90, 90),)), kept]), Ink([kept]))
    assert corrected(Ink([Shape((box(17, 21, 92, 93),)), kept]), rough, BLACK, 1.0) == Ink([kept])


def test_corrections_are_saved_and_scaled_with_the_rough(tmp_path):
    moved = Ink([STRAY]).moved(0, 40)
    save_drawing(rescaled(after(Ink([STRAY]), moved), 900, 900), tmp_path / "rough.ora")
    rough = open_drawing(tmp_path / "rough.ora").document
    assert corrected(Ink([STRAY]).scaled(3), rough, BLACK, 1.0) == moved.scaled(3)


@pytest.mark.parametrize("seed", range(8))
def test_the_next_draft_shows_what_the_user_made(seed):
    random, rough = np.random.default_rng(seed), Document.blank(300, 300)
    shown = traced = scribbles(seed, 20)
    for _ in range(12):
        edited = random_ink_edit(shown, random, 300)
        rough = after(shown, edited, document=rough)
        shown = corrected(traced, rough, BLACK, 1.0)
        assert len(shown) == len(edited)
        assert soft_iou(coverage(shown, PAGE), coverage(edited, PAGE)) > 0.999
