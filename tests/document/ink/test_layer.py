from dataclasses import replace

import numpy as np
import pytest

from studio.document import Brush, Document, InkLayer, PaintLayer, Rect, Selection, Stroke, flatten, transform
from studio.document.arrange import duplicated
from studio.document.ink import Ink, render
from studio.document.ink.painting import with_ink_stroke
from studio.document.mask_edits import with_new_mask
from studio.document.merge import merged_down
from studio.document.replay import replay_frames
from studio.files.drawings import open_drawing, save_drawing
from studio.files.formats import by_name
from tests.document.ink.drawn import line, random_ink_edit, scribbles, soft_iou


def drawing(ink):
    return Document(300, 300, (InkLayer("Ink", ink),))


@pytest.mark.parametrize("seed", range(10))
def test_tiles_show_the_ink_after_any_edits(seed):
    random, around = np.random.default_rng(seed), Rect(-200, -200, 700, 700)
    layer = InkLayer("Ink", scribbles(seed, 25, 200, [(0, 0, 0), (200, 0, 0)]))
    for _ in range(30):
        layer = replace(layer, ink=random_ink_edit(layer.ink, random, 200))
    assert np.isfinite(layer.ink.boxes).all()
    cached, fresh = (it.astype(int) for it in (layer.tiles.read(around), render(layer.ink, around)))
    # A line that is cut where it crosses itself may differ there by a part of a pixel.
    assert np.count_nonzero(cached[..., 3] != fresh[..., 3]) < 12
    assert np.count_nonzero(np.abs(cached - fresh).max(2)[fresh[..., 3] > 0] > 1) < 12


def test_an_edit_keeps_only_what_it_changed_for_undo():
    layer = InkLayer("Ink", scribbles(0, 300, 2000))
    edited = replace(layer, ink=layer.ink.without([5]))
    assert 0 < len(layer.tiles.differing(edited.tiles)) <= 6
    assert layer.unshared_bytes(edited) < layer.unshared_bytes(None) / 25


def test_scaling_the_drawing_keeps_edges_sharp():
    big = transform.rescaled(drawing(Ink([line((10, 100), (200, 100))])), 1800, 1800)
    assert flatten(big)[585:615, 600, 3].tolist() == [0] * 3 + [255] * 24 + [0] * 3


def test_a_selection_moves_and_clears_parts_of_lines():
    document = replace(
        drawing(Ink([line((10, 100), (200, 100))])), selection=Selection.of_rect(Rect(150, 0, 99, 200))
    )
    assert transform.cleared(document).active.ink.bounds.right == 152
    moved = transform.transformed(document, np.array([[1.0, 0, 0], [0, 1, 50]])).active.ink
    assert [it.samples[-1, :2].round().tolist() for it in moved.lines] == [[150, 100], [200, 150]]


def test_ink_merged_with_ink_stays_ink():
    document = drawing(scribbles(1))
    merged = merged_down(duplicated(document)).active
    assert len(merged.ink) == 2 * len(document.active.ink)
    assert len(replace(merged, ink=merged.ink.without([1])).ink.missing_from(merged.ink)) == 0
    assert isinstance(merged_down(document.with_added(PaintLayer("Paint"))).active, PaintLayer)


def test_what_a_mask_hides_stays_out_of_an_svg(tmp_path):
    document = replace(
        drawing(Ink([line((10, 100), (200, 100))])), selection=Selection.of_rect(Rect(0, 0, 90, 200))
    )
    save_drawing(with_new_mask(document), tmp_path / "ink.svg")
    assert open_drawing(tmp_path / "ink.svg").document.active.ink.bounds.right in (92, 93)


def test_an_erased_line_takes_its_stroke_out_of_the_replay():
    stroke = Stroke(Brush("ink"), [(x, 50, 1, 0, 0, x) for x in range(10, 90)])
    layer = with_ink_stroke(InkLayer("Ink"), stroke, None)
    assert len(list(replay_frames(Document(100, 100, (layer,)), 100, 5, 10))) > 2
    assert not replace(layer, ink=Ink()).strokes


@pytest.mark.parametrize("suffix", [".ora", ".svg", ".psd"])
def test_saved_ink_opens_again(suffix, tmp_path):
    document, path = drawing(scribbles(2, colors=[(0, 0, 0), (9, 99, 200)])), tmp_path / f"ink{suffix}"
    save_drawing(document, path)
    opened = open_drawing(path).document
    assert soft_iou(flatten(opened)[..., 3], flatten(document)[..., 3]) > 0.97
    assert (
        isinstance(opened.active, InkLayer)
        == (suffix != ".psd")
        == (not by_name(path).export_notes(document))
    )
    assert suffix != ".ora" or opened == document
