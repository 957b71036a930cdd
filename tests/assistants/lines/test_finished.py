import cv2
import numpy as np
import pytest

from studio.assistants.lines.finished import trace_finished
from studio.document import Rect
from studio.document.ink import coverage
from tests.assistants.lines.sketches import SIDE, drawn, outline
from trainer.lines.metrics import soft_iou


def through(ink):
    return coverage(trace_finished(ink), Rect(0, 0, SIDE, SIDE))


@pytest.mark.parametrize("seed", range(3))
def test_fine_soft_lines_keep_their_weight_and_tone(seed):
    lines = 255 - drawn([outline(seed), outline(seed + 9) * 0.6], width=1)
    soft = cv2.GaussianBlur(lines, (0, 0), 0.5)
    assert soft_iou(through(soft), soft) > 0.85


def test_a_ragged_brush_line_keeps_both_of_its_edges():
    x = np.arange(40, 340.0)
    edges = np.r_[np.c_[x, 100 + np.sin(x / 2.5)], np.c_[x, 106 + np.sin(x / 4)][::-1]]
    large = cv2.fillPoly(np.zeros((4 * SIDE, 4 * SIDE), np.uint8), [(4 * edges).astype(np.int32)], 255)
    brush = cv2.resize(large, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    assert len(trace_finished(brush).lines) == 1
    assert soft_iou(through(brush), brush) > 0.95


def test_a_closed_line_stays_closed_and_blank_paper_blank():
    [ring] = trace_finished(255 - drawn([outline()], width=3)).items
    assert ring.closed
    assert not trace_finished(np.zeros((SIDE, SIDE), np.uint8))


def worst_miss(ink):
    """The thickness in pixels of the largest difference between `ink` and its tracing."""
    differs = (through(ink) > 127) != (ink > 127)
    return 2 * cv2.distanceTransform(differs.view(np.uint8), cv2.DIST_L2, 5).max() - 1


@pytest.mark.parametrize("width", [8, 12, 16])
def test_a_heavy_line_runs_into_a_solid_without_a_pinch(width):
    ink = cv2.circle(
        255 - drawn([outline()], width=width), outline()[0].astype(int), 45, 255, -1, cv2.LINE_AA
    )
    assert worst_miss(ink) < 2.5


@pytest.mark.parametrize("drop", [7, 10, 13])
def test_a_pupil_that_touches_a_heavy_brow_keeps_its_shape(drop):
    ink = cv2.line(255 - drawn([outline()], width=14), (160, 170), (215, 150), 255, 14, cv2.LINE_AA)
    assert worst_miss(cv2.circle(ink, (172, 168 + drop), 9, 255, -1, cv2.LINE_AA)) < 2.5
