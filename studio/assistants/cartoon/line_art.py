"""What line art has besides its lines: spot blacks, and grey or screentone."""

import cv2
import numpy as np

from studio.assistants.cartoon.fields import distance_field
from studio.assistants.cartoon.forward import GeneratorOutput
from studio.assistants.cartoon.light import luma

BLACK, MAX_BLACK_SHARE = 40, 22  # the lightest grey that is filled, and the per cent of a dim picture
BLACK_SIGMA = 2.2  # working pixels; it rounds specks away
FACE_RADII = 0.45, 0.6  # face sizes: a dark face gets lines like any other, and no black
WHITE_PERCENTILE, MIN_WHITE = 75, 190  # of grey: what is lighter stays paper
TONE_CURVE = (0, 0.35, 0.85, 0.95), (0.45, 0.3, 0.08, 0)  # from grey over that white, to coverage
DOTS_ACROSS, MIN_PITCH = 180, 4  # along the shorter side, and pixels between dots


def spot_blacks(output: GeneratorOutput, amount: float) -> np.ndarray:
    """A distance field of the darkest shapes."""
    grey = luma(output.flat).astype(np.float32)
    for face in output.faces:
        oval = face.centre.tolist(), (2 * face.size * np.array(FACE_RADII)).tolist(), 0
        grey[cv2.ellipse(np.zeros(grey.shape, np.uint8), oval, 1, -1).view(bool)] += BLACK / 2
    black = min(BLACK, float(np.percentile(luma(output.flat)[::4, ::4], MAX_BLACK_SHARE))) * amount
    grown = cv2.erode(grey.clip(max=2 * BLACK), None)  # to reach the lines around them
    threshold = round(black) - 0.5  # at a flat's own level, that flat would come out grey
    return distance_field(-cv2.GaussianBlur(grown, (0, 0), BLACK_SIGMA), -threshold)[0]


def tone_coverage(colour: np.ndarray, screened: bool) -> np.ndarray:
    """H x W uint8 black that shades line art as H x W x 3 `colour` is shaded, evenly or in dots."""
    grey = luma(colour)
    white = max(float(np.percentile(grey[::8, ::8], WHITE_PERCENTILE)), MIN_WHITE)
    tone = cv2.LUT(grey, (255 * np.interp(np.arange(256) / white, *TONE_CURVE)).round().astype(np.uint8))
    return _screened(tone) if screened else tone


def _screened(tone: np.ndarray) -> np.ndarray:
    """Round dots at 45 degrees, in whole pixels of black or none, as print needs them."""
    period = 2 * round(max(min(tone.shape) / DOTS_ACROSS, MIN_PITCH) / 2**0.5)
    x = (np.arange(period) + 0.03) / period
    y = x[:, None] + 0.01 / period  # off the middle, so that a dot grows a pixel at a time
    spot = np.hypot((x + y + 0.5) % 1 - 0.5, (x - y + 0.5) % 1 - 0.5).round(6)
    thresholds = 255 * (np.searchsorted(np.sort(spot, None), spot) + 1) / spot.size
    screen = np.tile(thresholds.astype(np.uint8), np.array(tone.shape) // period + 1)
    return cv2.compare(tone, screen[: tone.shape[0], : tone.shape[1]], cv2.CMP_GT)
