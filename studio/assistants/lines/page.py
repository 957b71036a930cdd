"""Taking the paper out of a picture: its colour, its lighting, and the desk around it."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from studio.assistants.lines.lighting import bare_paper, margin_of, without_marks
from studio.imaging.sizes import resize_channels
from studio.runtime.tiling import Region

# Darkness and brightness are out of 255.
THUMBNAIL = 256  # px, at least, on the longer side
LIGHT, WHITE, WHITE_SHARE = 215, 253, 0.7  # on a white page, this share of the light pixels is white
CHALK_GROUND, CHALK_CONTRAST, CHALK_WIDTH = 110, 60, 9  # brightest ground, and chalk's lead and widest mark
GROUND_SHARE, DARKEST_GROUND = 0.65, 45  # this share of the pixels is darker than the paper's usual tone
MARK = 20  # darkness, over the paper's, of a mark
WIDEST_LINE, SAME_PAPER = 21, 0.08  # by a sheet's edge: working px, and the share by which its colour varies
FIRM_DARKNESS, MOST_GAIN = 235, 5.0  # what levelling makes of the firm lines, and by no more than that factor


@dataclass(frozen=True)
class Page:
    """What the bare paper looks like, at thumbnail size."""

    shape: tuple[int, ...]  # of the picture
    thumbnail: np.ndarray
    is_negative: bool  # chalk on a dark ground
    paper: np.ndarray | None  # None if plain white; 0 where there is no paper
    margin: np.ndarray | None  # as `margin_of` gives it

    @classmethod
    def of(cls, rgb: np.ndarray) -> "Page":
        step = max(max(rgb.shape) // THUMBNAIL, 1)  # OpenCV is much faster at whole factors
        height, width = (max(side // step, 1) for side in rgb.shape[:2])
        small = resize_channels(rgb[: height * step, : width * step], (width, height))
        low, middle, high = np.percentile(small[::2, ::2, 1], (0.2, 50, 99.8))
        is_negative = bool(
            middle < CHALK_GROUND and high - middle > 3 * (middle - low) + MARK and _is_thin(small, middle)
        )
        paper = bare_paper(255 - small if is_negative else small)
        return cls(rgb.shape, small, is_negative, paper, margin_of(paper))

    @property
    def is_white(self) -> bool:
        """Whether its ground is pure white, as that of a scan or photo of paper is not."""
        brightness = np.minimum.reduce(cv2.split(self.thumbnail))
        return bool(
            np.count_nonzero(brightness >= WHITE) > WHITE_SHARE * np.count_nonzero(brightness > LIGHT)
        )

    def marks(self, rgb: np.ndarray, region: Region) -> np.ndarray:
        """H x W x 2 uint8, darkness and colourfulness, for `rgb`: the picture's `region` at any scale."""
        if self.is_negative:
            rgb = cv2.bitwise_not(rgb)
        if self.paper is not None:
            paper = self._under(self.paper, region, rgb.shape, cv2.INTER_LINEAR)
            if self.margin is not None:
                margin = self._under(self.margin, region, rgb.shape, cv2.INTER_NEAREST)
                cv2.copyTo(margin, _is_sheet(rgb, margin), paper)
            rgb = cv2.divide(np.maximum(rgb, 1), np.maximum(paper, 1), scale=255)
        red, green, blue = cv2.split(rgb)
        lightest, darkest = cv2.max(cv2.max(red, green), blue), cv2.min(cv2.min(red, green), blue)
        darkness = cv2.addWeighted(lightest, -0.5, darkest, -0.5, 255)
        return cv2.merge([darkness, cv2.subtract(lightest, darkest)])

    def _under(self, paper: np.ndarray, region: Region, shape: tuple[int, ...], filter_: int) -> np.ndarray:
        to_paper = np.zeros((2, 3))
        for row, axis in enumerate((1, 0)):
            span, shrink = region[axis], paper.shape[axis] / self.shape[axis]
            step = (span.stop - span.start) / shape[axis] * shrink
            to_paper[row, row], to_paper[row, 2] = step, span.start * shrink + (step - 1) / 2
        flags = filter_ | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(paper, to_paper, shape[1::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _is_sheet(rgb: np.ndarray, paper: np.ndarray) -> np.ndarray:
    """A uint8 mask of where `rgb`, but for its lines, has the colour of `paper`."""
    ratio = cv2.divide(without_marks(cv2.blur(rgb, (3, 3)), WIDEST_LINE), paper, scale=128)
    alike = cv2.inRange(ratio, (128 * (1 - SAME_PAPER),) * 3, (128 * (1 + SAME_PAPER),) * 3)
    return cv2.erode(alike, None, iterations=2)


def _is_thin(small: np.ndarray, ground: float) -> bool:
    """Whether the light parts are lines, and not a sheet of paper on a dark desk."""
    return bool(
        cv2.erode(small[..., 1], np.ones((CHALK_WIDTH,) * 2, np.uint8)).max() < ground + CHALK_CONTRAST
    )


class Levels(NamedTuple):
    """Makes the paper's usual tone white, and the firmer lines nearly black."""

    ground: float
    gain: float

    @classmethod
    def of(cls, darkness: np.ndarray) -> "Levels":
        counts = cv2.calcHist([np.ascontiguousarray(darkness)], [0], None, [256], [0, 256]).ravel()
        darker = np.cumsum(counts[::-1])[::-1]  # pixels at each level or above

        def level_of(count: float) -> int:
            return int(np.count_nonzero(darker > count)) - 1

        ground = min(level_of(GROUND_SHARE * darker[0]), DARKEST_GROUND)
        if darker[ground + MARK] < 8:
            return cls(ground, 1.0)
        # The darkest fiftieth of the marks, and then the darkest fifth of those over half as dark.
        top = level_of(darker[ground + MARK] / 50)
        firm = level_of(darker[(ground + top) // 2] / 5)
        return cls(ground, float(np.clip(FIRM_DARKNESS / (firm - ground), 1, MOST_GAIN)))

    def planes(self, marks: np.ndarray) -> np.ndarray:
        """The network's H x W x 3 input for H x W x 2 darkness and colourfulness."""
        darkness, colour = cv2.split(cv2.addWeighted(marks, self.gain, marks, 0, -self.gain * self.ground))
        return cv2.merge([darkness, colour, cv2.convertScaleAbs(darkness, alpha=1 - 1 / self.gain)])
