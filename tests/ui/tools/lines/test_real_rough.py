"""An inker's first five corrections of a real rough. The lines are looked for, so other weights will do."""

from itertools import pairwise

import numpy as np

from studio.document import Rect, flatten
from studio.document.ink import Line
from studio.document.ink.curves import at, direction, distances
from studio.document.ink.joining import End, gaps_in
from studio.document.ink.picking import crossings, hits, line_hits
from studio.document.transform import rescaled

CHIN = 183, 256
JAW = [(161, 224), (170, 246), (186, 263), (205, 256), (220, 237)]  # a little lower than the rough's


def clear_spots(ink, wanted):
    """For each line, a place on it that `wanted(length, crossings)` names, if no other ink is near that."""
    for index, item in enumerate(ink.items):
        if isinstance(item, Line) and not item.closed:
            place = wanted(distances(item.samples)[-1], [it[0] for it in crossings(ink, index)])
            if place and len(hits(ink, [at(item.samples, place)[:2]], 3)) == 1:
                yield item, place


def strike(line, place):
    across = direction(line.samples, place)[::-1] * (2.5, -2.5)
    return np.linspace(-1, 1, 5)[:, None] * across + at(line.samples, place)[:2]


def test_correct_save_reopen_and_enlarge(shared, window, pen, settle, answers, tmp_path):
    controller = window.controller
    window.file_controller.open(shared / "lines/revoy-roughs/fig06_pepper.png")
    settle()
    panel = window.panel("lines")
    panel.clean_button.click()
    settle()
    panel.apply_button.click()
    settle()
    window.canvas.view.set_zoom(3)

    def gesture(mode, points):
        """The lines that one gesture took away and added, which one undo step holds."""
        before = controller.document.active.ink
        panel.tool_buttons[mode].click()
        pen.stroke(np.asarray(points, float).tolist())
        after = controller.document.active.ink
        controller.undo()
        assert controller.document.active.ink is before
        controller.redo()
        return after, before.take(before.missing_from(after)), after.take(after.missing_from(before))

    ink = controller.document.active.ink
    stray, place = next(clear_spots(ink, lambda length, met: not met and 6 < length < 40 and length / 2))
    ink, gone, new = gesture("erase", strike(stray, place))
    assert gone.items == (stray,) and not new

    overshoot, place = next(
        clear_spots(ink, lambda length, met: met and 6 < met[0] < length / 2 and met[0] / 3)
    )
    ink, gone, new = gesture("erase", strike(overshoot, place))
    [trimmed] = new.items
    assert np.array_equal(trimmed.samples[-1], overshoot.samples[-1])
    assert not hits(ink, [at(overshoot.samples, place)[:2]], 0)
    assert len(hits(ink, [trimmed.samples[0, :2]], 1.5)) > 1

    pairs = [
        (a.inward(ink)[0, :2], b.inward(ink)[0, :2])
        for a, b in gaps_in(ink, 12).items()
        if isinstance(b, End)
    ]
    start, stop = max(pairs, key=lambda pair: np.hypot(*(pair[0] - pair[1])))
    ink, gone, new = gesture("join", np.linspace(start, stop, 8))
    assert len(new) == 1 and hits(new, [(start + stop) / 2], 4)

    ends = [line_hits(ink, [point], 8)[0] for point in (JAW[0], JAW[-1])]
    first, last = (at(hit.samples(ink), hit.place)[:2] for hit in ends)
    ink, gone, new = gesture(
        "redraw", np.vstack([np.linspace(a, b, 8) for a, b in pairwise([first, *JAW[1:-1], last])])
    )
    assert hits(new, [JAW[2]], 1) and len(new) <= len(gone)
    assert hits(gone, [CHIN], 1) and not hits(new, [CHIN], 0)

    outline, _ = max(clear_spots(ink, lambda length, _: 1e-3), key=lambda it: len(it[0].samples))
    ink, gone, new = gesture("thicken", outline.samples[:, :2])
    assert (
        gone.items == (outline,) and new.lines[0].samples[:, 2].mean() > 1.35 * outline.samples[:, 2].mean()
    )

    answers.path = tmp_path / "pepper.ora"
    window.commands["save_as"].trigger()
    settle()
    window.file_controller.open(answers.path)
    settle()
    small = controller.document
    assert small.active.ink == ink
    controller.commit("Scale", rescaled(small, 6 * small.width, 6 * small.height))
    alpha = controller.document.active.tiles.read(controller.document.rect)[..., 3]
    assert np.count_nonzero((alpha > 0) & (alpha < 255)) < 0.25 * np.count_nonzero(alpha)
    window.canvas.view.set_zoom(0.5)
    spot = 6 * new.lines[0].samples[0, :2]
    ink, gone, new = gesture("pull", [spot, spot + 20, spot + 40])
    assert flatten(controller.document, Rect(*(spot + 40).astype(int).tolist(), 1, 1))[0, 0, 0] < 99
