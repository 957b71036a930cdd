"""Any sequence of edits, undos, saves and loads gives back the same document."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from studio.document import (
    BLEND_MODES,
    Attachment,
    Document,
    History,
    InkLayer,
    PaintLayer,
    Selection,
    arrange,
    changed_tiles,
    flatten,
    mask_edits,
    tile_rect,
)
from studio.document import transform as change
from studio.document.fill import bucket_filled
from studio.document.geometry import Rect
from studio.document.merge import merged_down
from studio.errors import InkdeskError
from studio.files.drawings import open_drawing, save_drawing
from tests.document.ink.drawn import random_ink_edit, scribbles


def random_edit(document, random, draw):
    def pick(options):
        return options[random.integers(len(options))]

    def stroke():
        arrange.paintable(document)
        return draw(
            document, corners, kind=pick(["pencil", "ink", "eraser"]), size=pick([2, 9, 40]), color=color
        )

    def ink_edit():
        layer = arrange.editable(document)
        if not isinstance(layer, InkLayer):
            return document.with_added(InkLayer("Ink", scribbles(x, 5, 200, [color, (0, 0, 0)])))
        return document.with_layer(layer.id, ink=random_ink_edit(layer.ink, random, 200))

    corners = random.uniform(0, document.rect[2:], (3, 2))
    color, other = tuple(random.integers(0, 256, 3).tolist()), pick(list(document.walk()))
    x, y = corners[0].astype(int).tolist()
    flag = pick(
        ["visible", "locked", "clipped", "reference", *["alpha_lock"] * isinstance(other, PaintLayer)]
    )
    matrix = np.column_stack([np.eye(2) + random.normal(0, 0.2, (2, 2)), random.normal(0, 20, 2)])
    noise = random.integers(0, 256, (40, 150, 4), np.uint8)
    edits = [
        *[stroke] * 5,
        *[ink_edit] * 3,
        lambda: bucket_filled(document, x, y, color),
        lambda: document.with_added(PaintLayer.from_array('<b>&"猫', noise, x - 60, y - 20)),
        lambda: document.with_layer(other.id, **{flag: not getattr(other, flag)}),
        lambda: document.with_layer(other.id, opacity=random.integers(101) / 100, blend=pick(BLEND_MODES)),
        lambda: document.with_data(other.id, pick("ab"), pick([None, Attachment({"x": x}, {"n": noise})])),
        lambda: replace(document, active_id=other.id),
        lambda: replace(document, selection=pick([None, Selection.of_polygon(corners, document.rect)])),
        lambda: arrange.moved(document, document.active.id, other.id, pick(["above", "below"])),
        lambda: arrange.moved_one_row(document, pick([True, False])),
        lambda: pick([arrange.with_new_layer, arrange.duplicated, arrange.grouped])(document),
        lambda: pick([arrange.ungrouped, arrange.without_active, merged_down, change.cleared])(document),
        lambda: pick([mask_edits.with_new_mask, mask_edits.mask_toggled, mask_edits.mask_inverted])(document),
        lambda: pick([mask_edits.mask_applied, partial(mask_edits.mask_filled, shows=False), change.trimmed])(
            document
        ),
        lambda: change.transformed(document, matrix),
        lambda: change.reframed(
            document, Rect(*random.integers(-20, 20, 2).tolist(), 200 + x // 3, 150 + y // 3)
        ),
    ]
    with suppress(InkdeskError):
        return pick(edits)()
    return document


@pytest.mark.parametrize("seed", range(12))
def test_any_sequence(seed, draw, tmp_path):
    random, path = np.random.default_rng(seed), tmp_path / "drawing.ora"
    history = History(Document.blank(280, 200))
    looks, position = [flatten(history.document)], 0
    for _ in range(70):
        old, roll = history.document, random.random()
        if roll < 0.7:
            history.commit("Edit", random_edit(old, random, draw))
            position += 1
            looks[position:] = [flatten(history.document)]
        elif roll < 0.85:
            history.undo()
            position = max(position - 1, 0)
        elif roll < 0.93:
            history.redo()
            position = min(position + 1, len(looks) - 1)
        else:
            save_drawing(old, path)
            opened = open_drawing(path)
            assert opened.document == old
            assert not opened.losses
            history.document = opened.document
        new = history.document
        unexplained = flatten(new, on_white=True) != flatten(old, new.rect, on_white=True)
        for key in changed_tiles(old, new):
            unexplained[tile_rect(key).slices] = False
        assert not unexplained.any()
        seen = looks[position][..., 3] > 0
        assert np.array_equal(flatten(new)[..., 3], looks[position][..., 3])
        assert np.array_equal(flatten(new)[seen], looks[position][seen])
