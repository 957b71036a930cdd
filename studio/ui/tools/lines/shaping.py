"""Modes that change where lines run: pull, redraw, join, and ink a missed line."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QWidget

from studio.document import Rect, Selection
from studio.document.ink import Ink
from studio.document.ink.curves import at, distances
from studio.document.ink.joining import End, Gaps, end_at, gap_path, gaps_in, joined, joined_along
from studio.document.ink.picking import hits
from studio.document.ink.reshaping import Pull, redrawn
from studio.errors import InkdeskError
from studio.ui.tools.lines.mode import Gesture, Mode, Runner
from studio.ui.widgets.basics import button

END_REACH = 1.6  # times the usual reach, since an end is a small thing to hit
CLICK_GAP = 4  # reaches across the widest gap that a click closes, if the slider says less


class PullMode(Mode):
    title, label, icon = "Pull", "Pull line", "gesture-swipe-vertical"
    hint = "Drag a line to bend the stretch that lights up. [ and ] change how much of it moves."
    size = 140

    def hover(self, gesture: Gesture) -> None:
        found = hits(gesture.ink, gesture.points, gesture.reach)
        self._pull = pull = Pull(gesture.ink, found[0], self.radius(gesture)) if found else None
        self.marked = []
        if pull:
            edges = np.flatnonzero(np.diff(pull.moves, prepend=False, append=False)).reshape(-1, 2)
            self.marked = [pull.samples[start:stop] for start, stop in edges]

    def move(self, gesture: Gesture) -> Ink | None:
        if not (self._pull and gesture.dragged):
            return None
        self.marked = ()
        return self._pull.to(*np.subtract(gesture.points[-1], gesture.points[0]))

    def release(self, gesture: Gesture) -> Ink:
        return self.move(gesture) or gesture.ink


class RedrawMode(Mode):
    title, label, icon = "Redraw", "Redraw line", "draw"
    hint = "Start on a line and draw it as it should go. End on the line again, or run on past its end."
    has_trail = True

    def hover(self, gesture: Gesture) -> None:
        self.marked = [
            hit.samples(gesture.ink) for hit in hits(gesture.ink, gesture.points, gesture.reach)[:1]
        ]

    def release(self, gesture: Gesture) -> Ink:
        ink = redrawn(gesture.ink, np.array(gesture.points), gesture.reach)
        if gesture.dragged and ink is gesture.ink:
            raise InkdeskError("Start or end the stroke on the line that it should replace.")
        return ink


class JoinMode(Mode):
    title, label, icon = "Join", "Join lines", "link-variant"
    hint = "Click a gap to close it as shown, or drag from an end to another end or to a line."
    has_trail = True
    gap = 5  # canvas pixels

    def __init__(self) -> None:
        super().__init__()
        self._proposed: tuple[Ink, End, End | np.ndarray | None] | None = None

    def options(self, run: Runner) -> list[QWidget]:
        slider = self.slider(
            "gap", "Gaps up to", 1, 200, " px", "Click or drag to see what Close all would close"
        )
        slider.settled.connect(lambda size: run(partial(self._show_all, size)))
        return [
            slider,
            button("Close all", lambda: run(self._close_all), tip="In the selection, or else everywhere"),
        ]

    def hover(self, gesture: Gesture) -> None:
        ink = gesture.ink
        self._end = end = end_at(ink, gesture.points[0], END_REACH * gesture.reach)
        self._to = None
        if end and not (self._proposed and self._proposed[0] is ink and self._proposed[1] == end):
            size = max(self.gap, CLICK_GAP * gesture.reach)
            gaps = gaps_in(ink, size, only=end)
            self._proposed = ink, end, gaps.get(end)
        if end and self._proposed:
            self._to = self._proposed[2]
        self._mark(gesture)

    def move(self, gesture: Gesture) -> None:
        if not gesture.dragged:
            return
        ink, point = gesture.ink, gesture.points[-1]
        if not self._end:  # a stroke along the line finds its end on the way
            self._end = end_at(ink, point, gesture.reach)
            return
        if (other := end_at(ink, point, END_REACH * gesture.reach, self._end)) is not None:
            self._to = other
        elif found := [hit for hit in hits(ink, [point], gesture.reach) if hit.item != self._end.item]:
            # Going on along the line whose end was just passed still means that end.
            if not (isinstance(self._to, End) and self._to.item == found[0].item):
                self._to = at(found[0].samples(ink), found[0].place)[:2]
        else:
            self._to = None
        self._mark(gesture)

    def release(self, gesture: Gesture) -> Ink:
        if self._end is None or self._to is None:
            raise InkdeskError("Drag from the end of a line to another end, or to a line.")
        return joined_along(gesture.ink, self._end, self._to, np.array(gesture.points), gesture.reach / 2)

    def _mark(self, gesture: Gesture) -> None:
        ends = [end for end in (self._end, self._to) if isinstance(end, End)]
        tips = [end.inward(gesture.ink) for end in ends]
        self.marked = [tip[distances(tip) <= gesture.reach] for tip in tips]
        if self._end and self._to is not None:
            self.marked.append(gap_path(gesture.ink, self._end, self._to))

    def _all_gaps(self, ink: Ink, selection: Selection | None) -> Gaps:
        gaps = gaps_in(ink, self.gap, selection.rect if selection else None).items()
        return {
            end: to for end, to in gaps if not selection or selection.contains(end.inward(ink)[:1, :2])[0]
        }

    def _show_all(self, size: int, gesture: Gesture) -> None:
        self.gap = size
        gaps = self._all_gaps(gesture.ink, gesture.target.selection)
        self.marked = [gap_path(gesture.ink, end, to) for end, to in gaps.items()]
        gesture.target.say(f"Gaps of up to {self.gap} pixels: {len(gaps)}")

    def _close_all(self, gesture: Gesture) -> None:
        def close(ink: Ink) -> tuple[Ink, str]:
            gaps = self._all_gaps(ink, gesture.target.selection)
            return joined(ink, gaps), f"Gaps of up to {self.gap} pixels closed: {len(gaps)}"

        gesture.target.queue("Close gaps", close)


class AddMode(Mode):
    title, label, icon = "Add", "Ink a missed line", "pen-plus"
    hint = "Brush along a line of the rough that was missed, and it is inked."
    has_trail = True
    size = 24

    def release(self, gesture: Gesture) -> Ink:
        from studio.document.ink.snapping import snapped, with_path_inked

        points, ink, radius = np.array(gesture.points), gesture.ink, self.radius(gesture)
        if not gesture.dragged:
            return ink
        color = ink.color_near(Rect.around_points(points)) or gesture.color
        inked = with_path_inked(ink, snapped(points, radius, gesture.target.rough), radius, color)
        if inked is ink:
            raise InkdeskError("That line is inked already. To change it, use Redraw.")
        return inked
