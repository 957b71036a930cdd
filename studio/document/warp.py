"""Resamples pixels through an affine matrix."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from studio.document.geometry import Rect, check_size
from studio.document.tiles import TILE, Key, Pixels, Tiles

Matrix = NDArray[np.float64]  # 2 x 3, from old canvas positions to new ones
_BLOCK = 2 * TILE
_AVERAGING_SCALE = 0.7  # below this, sampling alone would skip pixels and break thin lines


def _is_whole(values: NDArray[np.float64]) -> bool:
    return bool(np.allclose(values, values.round(), 0, 1e-6))


def _corners(rect: Rect, matrix: Matrix) -> NDArray[np.float64]:
    return np.array([(x, y, 1) for x in (rect.x, rect.right) for y in (rect.y, rect.bottom)]) @ matrix.T


def _blocks(rect: Rect) -> Iterator[Rect]:
    for y in range(rect.y // _BLOCK * _BLOCK, rect.bottom, _BLOCK):
        for x in range(rect.x // _BLOCK * _BLOCK, rect.right, _BLOCK):
            yield Rect(x, y, _BLOCK, _BLOCK) & rect


def _resampled(pixels: Pixels, back: Matrix, block: Rect, exact: bool, border: int) -> Pixels:
    """The pixels of `block`, sampled from H x W x 4 `pixels` through `back`, from the canvas to those."""
    import cv2

    # OpenCV counts from the centres of pixels, and the canvas from their corners.
    local = np.column_stack([back[:, :2], back @ (block.x + 0.5, block.y + 0.5, 1) - 0.5])
    flags = cv2.WARP_INVERSE_MAP | (cv2.INTER_NEAREST if exact else cv2.INTER_CUBIC)
    if exact:
        return cv2.warpAffine(pixels, local, block[2:], flags=flags)
    # Premultiplied, or clear pixels would tint the edges; in floats, or the overshoot would.
    weights = cv2.cvtColor(pixels[..., 3], cv2.COLOR_GRAY2RGBA)
    out = cv2.warpAffine(
        cv2.multiply(pixels, weights, dtype=cv2.CV_32F), local, block[2:], None, flags, border
    )
    alpha = out[..., 3] / 255
    weights = cv2.merge([*[np.maximum(alpha, 0.5)] * 3, np.full_like(alpha, 255)])
    return cv2.divide(out, weights, dtype=cv2.CV_8U)


def warped(tiles: Tiles, matrix: Matrix) -> Tiles:
    """Tiles through a 2 x 3 matrix. Whole shifts, flips and quarter turns are exact; the rest is bicubic."""
    import cv2

    linear, source = matrix[:, :2], tiles.bounds
    exact = _is_whole(matrix) and np.allclose(linear @ linear.T, np.eye(2))
    if not tiles or (exact and np.allclose(linear, np.eye(2))):
        return tiles.moved(*matrix[:, 2].round().astype(int).tolist())
    corners = _corners(source, matrix)
    # Edges that land on whole pixels stay hard, as those of a scaled photo must.
    hard = _is_whole(corners) and np.count_nonzero(linear.round(9)) == 2
    target = Rect.around_points(corners.round()) if hard else Rect.around_points(corners).grown(1)
    check_size(max(target.width, 1), max(target.height, 1))
    stretch = np.hypot(*linear)
    if stretch.min() < _AVERAGING_SCALE:
        size = np.maximum(np.minimum(stretch, 1) * source[2:], 1).round().astype(int)
        pixels = cv2.cvtColor(tiles.read(source), cv2.COLOR_RGBA2mRGBA)
        pixels = cv2.resize(pixels, size.tolist(), interpolation=cv2.INTER_AREA)
        tiles = Tiles.from_array(cv2.cvtColor(pixels, cv2.COLOR_mRGBA2RGBA))
        matrix = np.column_stack([linear * (source[2:] / size), matrix @ (source.x, source.y, 1)])
        source = Rect(0, 0, *size.tolist())
    back = cv2.invertAffineTransform(matrix)
    grid: dict[Key, Pixels] = {}
    border = cv2.BORDER_REPLICATE if hard else cv2.BORDER_CONSTANT
    for block in _blocks(target):
        part = Rect.around_points(_corners(block, back)).grown(3) & source
        if (found := tiles.peek(part)) is not None:
            shifted = np.column_stack([back[:, :2], back[:, 2] - part[:2]])
            grid.update(
                Tiles.from_array(_resampled(found, shifted, block, exact, border), block.x, block.y).grid
            )
    return Tiles(grid)
