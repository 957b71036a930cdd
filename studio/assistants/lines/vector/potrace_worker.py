"""The two halves of a potracer call, for a `Worker` to run."""

import gc

import numpy as np
from potrace import potrace

from studio.runtime.worker import serve

_SPECK = 2  # Potrace's default "turdsize"

Boundary = tuple[np.ndarray, int, bool]  # N x 2 pixel corners, area, and whether ink is inside


def find_boundaries(packed: np.ndarray, width: int) -> list[Boundary]:
    """potracer's `bm_to_pathlist`, but going on from the last path instead of rescanning the bitmap."""
    bitmap = np.pad(np.unpackbits(packed, axis=1, count=width).view(bool), [(0, 1), (0, 1)])
    original, rows = bitmap.copy(), [row.data for row in bitmap]  # these index faster than numpy does
    boundaries = []
    for y in reversed(range(len(bitmap))):
        while rows[y][x := int(bitmap[y].argmax())]:
            path = potrace.findpath(rows, x, y + 1, original[y, x], potrace.POTRACE_TURNPOLICY_MINORITY)
            potrace.xor_path(bitmap, path)
            if path.area > _SPECK:
                corners = np.array([(point.x, point.y) for point in path.pt], np.int32)
                boundaries.append((corners, path.area, bool(path.sign)))
    return boundaries


def fit_curves(boundaries: list[Boundary]) -> list[np.ndarray]:
    curves = []
    for corners, area, sign in boundaries:
        path = potrace._Path([potrace._Point(x, y) for x, y in corners.tolist()], area, sign)
        potrace.process_path([path])
        curves.append(as_curve(potrace.Curve(path)))
    return curves


def as_curve(traced: potrace.Curve) -> np.ndarray:
    points = [complex(traced.start_point.x, traced.start_point.y)]
    for segment in traced:
        if segment.is_corner:
            for end in (complex(point.x, point.y) for point in (segment.c, segment.end_point)):
                points += [points[-1], end, end]
        else:
            points += [complex(point.x, point.y) for point in (segment.c1, segment.c2, segment.end_point)]
    return np.array(points)


if __name__ == "__main__":
    gc.disable()  # potracer makes millions of objects, and no cycles
    serve(lambda name, *arguments: (find_boundaries if name == "boundaries" else fit_curves)(*arguments))
