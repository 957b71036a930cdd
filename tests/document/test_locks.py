"""A lock covers all that is inside its group."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from studio.document import Document, Group, PaintLayer, Rect, Selection, arrange, mask_edits, transform
from studio.document.merge import merged_down
from studio.errors import InkdeskError

EDITS = {
    "clear": transform.cleared,
    "move": partial(transform.transformed, matrix=np.array([[1.0, 0, 5], [0, 1, 5]])),
    "flip": partial(transform.flipped, horizontal=True),
    "fill": partial(transform.color_filled, color=(9, 9, 9)),
    "delete": arrange.without_active,
    "merge": merged_down,
    "new": arrange.with_new_layer,
    "duplicate": arrange.duplicated,
    "group": arrange.grouped,
    "ungroup": arrange.ungrouped,
    "raise": partial(arrange.moved_one_row, up=True),
    "lower": partial(arrange.moved_one_row, up=False),
    "paste": lambda document: document.with_added(PaintLayer("Pasted")),
    "drag in": lambda it: arrange.moved(it, it.active.id, it.leaves()[1].id, "above"),
    "drag out": lambda it: arrange.moved(it, it.active.id, it.layers[-1].id, "above"),
}


@pytest.mark.parametrize("name", [*EDITS, "mask"])
def test_no_edit_of_any_layer_changes_a_locked_group(name):
    def patch(x):
        return PaintLayer.from_array("", np.full((9, 9, 3), 99, np.uint8), x, x)

    locked = Group("Locked", (patch(1), Group("", (patch(2),)), patch(3)), locked=True)
    start = Document(40, 40, (Group("Outer", (patch(0), locked, patch(4))), patch(5)))
    for layer in start.walk():
        for selection in (None, Selection.of_rect(Rect(0, 0, 6, 6))):
            document = replace(start, active_id=layer.id, selection=selection)
            with suppress(InkdeskError):
                document = EDITS.get(name, mask_edits.with_new_mask)(document)
            assert document.find(locked.id) == locked
