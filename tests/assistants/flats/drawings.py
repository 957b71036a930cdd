"""Line art that the tests draw."""

import cv2
import numpy as np

RED, GREEN, BLUE = (200, 40, 40), (40, 160, 70), (50, 80, 220)
LEFT, RIGHT, OUTSIDE = (130, 150), (330, 150), (12, 12)  # x, y


def two_rings():
    """300 x 460 grey. The right ring has a gap."""
    page = np.full((300, 460), 255, np.uint8)
    cv2.circle(page, LEFT, 80, 0, 3, cv2.LINE_AA)
    cv2.ellipse(page, RIGHT, (80, 80), 0, 6, 354, 0, 3, cv2.LINE_AA)
    return page


def on_clear(page):
    return np.dstack([np.zeros((*page.shape, 3), np.uint8), 255 - page])


def hints_for(page, dabs):
    """`dabs` maps x, y to a colour."""
    hints = np.zeros((*page.shape[:2], 4), np.uint8)
    for place, colour in dabs.items():
        cv2.circle(hints, place, 3, (*colour, 255), -1)
    return hints


def at(picture, place):
    return tuple(picture[place[1], place[0]].tolist())
