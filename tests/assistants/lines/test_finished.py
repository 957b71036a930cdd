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
