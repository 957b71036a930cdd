"""The matting errors of Rhemann et al. 2009, over a trimap's unknown pixels."""

import cv2
import numpy as np

GRADIENT_SIGMA = 1.4


def errors(alpha: np.ndarray, truth: np.ndarray, unknown: np.ndarray) -> dict[str, float]:
    """SAD, Grad and Conn in thousands, and MSE, of float mattes in 0..1."""
    difference = (alpha - truth)[unknown]
    inside = _last_connected_level(alpha, truth)
    return {
        "sad": float(np.abs(difference).sum()) / 1000,
        "mse": float(np.square(difference).sum()) / max(len(difference), 1),
        "grad": float(np.square(_gradient_magnitude(alpha) - _gradient_magnitude(truth))[unknown].sum())
        / 1000,
        "conn": float(np.abs(_connectedness(alpha, inside) - _connectedness(truth, inside))[unknown].sum())
        / 1000,
    }


def _gradient_magnitude(alpha: np.ndarray) -> np.ndarray:
    alpha = (alpha - alpha.min()) / max(np.ptp(alpha), 1e-9)
    steps = np.arange(-4, 5)
    gaussian = np.exp(-(steps**2) / (2 * GRADIENT_SIGMA**2))
    kernel = np.outer(gaussian, -steps * gaussian)
    kernel = kernel / np.linalg.norm(kernel)
    return np.hypot(
        *(cv2.filter2D(alpha, -1, k, borderType=cv2.BORDER_REPLICATE) for k in (kernel, kernel.T))
    )


def _last_connected_level(alpha: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The highest threshold up to which each pixel stays in the largest region that both mattes share."""
    level, staying, both = np.zeros_like(alpha), np.ones(alpha.shape, bool), np.minimum(alpha, truth)
    for threshold in np.arange(1, 11) / 10:
        count, labels, stats, _ = cv2.connectedComponentsWithStats(
            (both >= threshold).view(np.uint8), connectivity=4
        )
        if count == 1:
            break
        staying &= labels == 1 + stats[1:, cv2.CC_STAT_AREA].argmax()
        level[staying] = threshold
    return level


def _connectedness(alpha: np.ndarray, level: np.ndarray) -> np.ndarray:
    above = alpha - level
    return 1 - above * (above >= 0.15)
