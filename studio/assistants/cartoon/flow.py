"""Sampling, smoothing along edges and sharpening across them, on H x W or H x W x 3 float32.

Tangents and shocks are tuned for levels of 255.
"""

import cv2
import numpy as np


def smoothstep(low: float, high: float, values: np.ndarray) -> np.ndarray:
    """Rises from 0 at `low` to 1 at `high`; falls, if `low` is the greater."""
    ramp = ((values - low) / (high - low)).clip(0, 1)
    return ramp * ramp * (3 - 2 * ramp)


def blur(values: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(values, (0, 0), sigma)


def mix(under: np.ndarray, over: np.ndarray | float, share: np.ndarray) -> np.ndarray:
    return (under + (share[..., None] if under.ndim == 3 else share) * (over - under)).astype(np.float32)


def at(field: np.ndarray, points: np.ndarray) -> np.ndarray:
    """A field's values at complex points, interpolated."""
    padded = np.resize(points, (len(points) // 1024 + 1, 1024)).astype(np.complex64)
    values = remap(field, padded.view(np.float32).reshape(*padded.shape, 2))
    return values.reshape(-1, *field.shape[2:])[: len(points)]


def edge_tangent(values: np.ndarray, sigma: float) -> np.ndarray:
    """H x W x 2, from the structure tensor: along the nearest edge, and short at corners."""
    dx, dy = gradients(values)
    xx, xy, yy = (cv2.GaussianBlur(channel_mean(p), (0, 0), sigma) for p in (dx * dx, dx * dy, dy * dy))
    contrast, angle = cv2.cartToPolar(xx - yy, 2 * xy)
    x, y = cv2.polarToCart((contrast / (xx + yy + 0.02)) ** 2, angle / 2)
    return cv2.merge([-y, x])


def smooth_along(
    values: np.ndarray, tangent: np.ndarray, steps: tuple[float, ...], method: int = cv2.INTER_LINEAR
) -> np.ndarray:
    grid = pixel_grid(*map(np.arange, values.shape[:2]))
    for step in steps:
        ahead, behind = (remap(values, cv2.scaleAdd(tangent, side, grid), method) for side in (step, -step))
        values = cv2.addWeighted(ahead, 0.5, behind, 0.5, 0)
    return values


def shock_offsets(colour: np.ndarray, sigma: float) -> np.ndarray:
    """H x W x 2 vectors that point away from the nearest border, and are zero on it."""
    smooth = cv2.GaussianBlur(colour, (0, 0), sigma)
    dx, dy = gradients(smooth)
    energy = channel_mean(dx * dx + dy * dy)
    (ex, ey), laplacian = gradients(energy), cv2.Laplacian(smooth, -1, ksize=3, scale=-1 / 4)
    # Two measures of a border's side: energy alone closes a highlight, the Laplacian alone widens a streak.
    scale = 0.5 / (cv2.GaussianBlur(energy, (5, 5), 1) + 0.05)
    return cv2.merge(
        [(channel_mean(gradient * laplacian) - fall / 2) * scale for gradient, fall in ((dx, ex), (dy, ey))]
    )


def soft_clamp(offsets: np.ndarray, limit: float) -> np.ndarray:
    x, y = cv2.split(offsets)
    scale = limit / np.sqrt(1 + x * x + y * y)
    return cv2.merge([x * scale, y * scale])


def warp(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    return remap(values, offsets + pixel_grid(*map(np.arange, values.shape[:2])))


def pixel_grid(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return cv2.merge(np.meshgrid(columns.astype(np.float32), rows.astype(np.float32)))


def remap(values: np.ndarray, grid: np.ndarray, method: int = cv2.INTER_LINEAR) -> np.ndarray:
    return cv2.remap(values, grid, None, method, borderMode=cv2.BORDER_REPLICATE)


def gradients(values: np.ndarray) -> list[np.ndarray]:
    return [cv2.Scharr(values, -1, *order, scale=1 / 32) for order in ((1, 0), (0, 1))]


def channel_mean(values: np.ndarray) -> np.ndarray:
    return cv2.transform(values, np.full((1, 3), 1 / 3)) if values.ndim == 3 else values
