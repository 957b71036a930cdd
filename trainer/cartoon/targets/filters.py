"""Edge-aware filters on H x W or H x W x 3 float32 pictures on the log scale."""

import cv2
import numpy as np
from scipy.linalg.lapack import sptsv

from studio.assistants.cartoon import flow
from studio.assistants.cartoon.flow import blur

SWEEP_SHARES = 0.76, 0.19, 0.05  # of the smoothing, for each round of rows and columns


def magnitude(values: np.ndarray) -> np.ndarray:
    """The root mean square over the channels."""
    return np.sqrt(flow.channel_mean(values * values))


def steepness(values: np.ndarray) -> np.ndarray:
    return np.hypot(*map(magnitude, flow.gradients(values)))


def vivid(colours: np.ndarray, gain: float = 2.0) -> np.ndarray:
    """With its chroma raised, so that a change of hue counts as an edge."""
    return cv2.transform(colours, gain * np.eye(3) + (1 - gain) / 3)


def differences(values: np.ndarray) -> list[np.ndarray]:
    """To the next pixel on the right, and to the one below."""
    return [
        cv2.filter2D(values, -1, kernel, anchor=(0, 0), borderType=cv2.BORDER_REPLICATE)
        for kernel in (np.array([[-1.0, 1]]), np.array([[-1.0], [1]]))
    ]


def diffuse(values: np.ndarray, ties: list[np.ndarray]) -> np.ndarray:
    """Weighted least squares by the fast global smoother (Min and others 2014).

    `ties` bind each pixel to the next on the right and below; a tie of t spreads values about its root.
    """
    planes = np.atleast_3d(values).transpose(2, 0, 1)
    for share in SWEEP_SHARES:
        for along_rows in ties[0], ties[1].T:
            weights = np.array(share * along_rows, np.float32, order="C")
            weights[:, -1] = 0
            weights = weights.ravel()
            rows = planes.reshape(len(planes), -1).T
            solved = sptsv(1 + weights + np.roll(weights, 1), -weights[:-1], rows)[2]
            planes = solved.T.reshape(planes.shape).transpose(0, 2, 1)
    return np.ascontiguousarray(planes.transpose(1, 2, 0)).reshape(values.shape)


def remove_texture(values: np.ndarray, strength: float | np.ndarray) -> np.ndarray:
    """Relative total variation (Xu, Yan, Xia and Jia 2012): fur and grass go, outlines stay."""
    result = values
    for sigma in 2.0, 1.2, 0.7:
        changes = differences(vivid(result, 1.5))
        ease = strength / np.hypot(*map(magnitude, changes)).clip(0.02)
        result = diffuse(values, [ease / magnitude(blur(change, sigma)).clip(1e-3) for change in changes])
    return result


def along_edges(values: np.ndarray, sigma: float, steps: tuple[float, ...]) -> np.ndarray:
    return flow.smooth_along(values, flow.edge_tangent(255 * values, sigma), steps)


def shock(values: np.ndarray, sigma: float, reach: float | np.ndarray) -> np.ndarray:
    """Turns ramps about `sigma` wide into steps: each side takes the colour from `reach` further off."""
    offsets = flow.soft_clamp(12 * sigma * flow.shock_offsets(255 * values, sigma), 1)
    return flow.warp(values, offsets * np.atleast_3d(np.float32(reach)))


def crisp(values: np.ndarray, size: float) -> np.ndarray:
    """One round of coherence-enhancing filtering (Kyprianidis and Kang 2011): flowing, sharp borders."""
    return shock(along_edges(values, 2 * size, (0.7 * size, 1.4 * size, 2.4 * size)), size, 0.6 * size)
