"""The guided filter of He, Sun and Tang (ECCV 2010)."""

import cv2
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


def guided_filter(guide: Floats, source: Floats, radius: int, eps: float) -> Floats:
    """Smooth `source` while following the edges of `guide`; time does not depend on `radius`.

    Both are H x W or H x W x C. A one-channel guide steers every channel of the source; otherwise
    each channel steers its own. Edges whose local variance is well under `eps` are smoothed away.
    """

    def mean(values: np.ndarray) -> Floats:
        return np.asarray(cv2.blur(values, (2 * radius + 1,) * 2), np.float32).reshape(values.shape)

    steering, values = np.atleast_3d(guide), np.atleast_3d(source)
    guide_mean, source_mean = mean(steering), mean(values)
    covariance = mean(steering * values) - guide_mean * source_mean
    variance = mean(steering * steering) - guide_mean * guide_mean
    slope = covariance / (variance + np.float32(eps))
    offset = source_mean - slope * guide_mean
    return (mean(slope) * steering + mean(offset)).reshape(source.shape)
