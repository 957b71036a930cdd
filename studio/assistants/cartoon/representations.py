"""The three white-box representations of Wang and Yu (CVPR 2020), on H x W x 3 uint8 pictures."""

from collections.abc import Callable

import numpy as np

from studio.assistants.cartoon.light import LUMA
from studio.imaging.guided import guided_filter

# The paper's pictures run from -1 to 1, so its eps of 0.2 is a quarter of that on 0..1.
SURFACE_RADIUS, SURFACE_EPS = 5, 0.05
COLOUR_SHIFT = 0.2  # the weight of the random channel mix, against luma
EVEN_DEVIATION, VARIED_DEVIATION = 20, 40  # levels of 255, within a region
MAX_COLOUR_DISTANCE = 60.0  # the distance in 8-bit RGB at which two regions have nothing in common


def surface(pixels: np.ndarray) -> np.ndarray:
    """Smooth surfaces: a guided filter with the picture as its own guide."""
    values = np.divide(pixels, 255, dtype=np.float32)
    return to_uint8(guided_filter(values, values, SURFACE_RADIUS, SURFACE_EPS))


def texture(pixels: np.ndarray, shift: tuple[float, float, float] = (0.6, -0.8, 0.4)) -> np.ndarray:
    """Lines and grain without colour. Training draws `shift` from -1..1 anew at every step."""
    mix = COLOUR_SHIFT * np.array(shift) + (1 - COLOUR_SHIFT) * np.array(LUMA)
    return np.repeat(to_uint8(pixels @ mix.astype(np.float32) / 255)[..., None], 3, axis=2)


def structure(pixels: np.ndarray, scale: float = 60, smallest: int = 30, keep: float = 0.6) -> np.ndarray:
    """Flat regions: Felzenszwalb segments, merged until the share `keep` is left, each in one colour."""
    from skimage.segmentation import felzenszwalb  # slow to import, and drawing does not need it

    labels = felzenszwalb(pixels, scale=scale, sigma=0, min_size=smallest)
    labels = merge_regions(pixels, labels, max(round((labels.max() + 1) * keep), 1))
    return adaptive_colours(pixels, labels)[labels]


BY_NAME: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "surface": surface,
    "structure": structure,
    "texture": texture,
}


def merge_regions(pixels: np.ndarray, labels: np.ndarray, wanted: int) -> np.ndarray:
    """Selective search's grouping: join the neighbours most alike in colour, small ones first.

    Each round joins many pairs at once: those of the best that are also each other's first choice.
    """
    count = int(labels.max()) + 1
    areas = np.bincount(labels.ravel()).astype(float)
    sums = region_sums(labels, pixels)
    first, second = _adjacent_pairs(labels, count)
    owner = np.arange(count)
    while count > wanted:
        distance = np.linalg.norm(
            sums[first] / areas[first, None] - sums[second] / areas[second, None], axis=1
        )
        order = np.argsort(distance / MAX_COLOUR_DISTANCE + (areas[first] + areas[second]) / labels.size)
        a, b = first[order[: count - wanted]], second[order[: count - wanted]]
        rank, choice = np.arange(len(a)), np.full(len(owner), len(a))
        np.minimum.at(choice, np.concatenate([a, b]), np.concatenate([rank, rank]))
        mutual = (choice[a] == rank) & (choice[b] == rank)
        a, b = a[mutual], b[mutual]
        areas[a] += areas[b]
        sums[a] += sums[b]
        joined = np.arange(len(owner))
        joined[b] = a
        owner, first, second = joined[owner], joined[first], joined[second]
        first, second = first[first != second], second[first != second]
        count -= len(a)
    return np.unique(owner, return_inverse=True)[1][labels]


def adaptive_colours(pixels: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each region's colour: its median if it is even, its mean if it is varied, else half of each."""
    count, levels = int(labels.max()) + 1, np.arange(256)
    bins = [(labels * 256 + pixels[..., channel]).ravel() for channel in range(3)]
    histograms = np.stack([np.bincount(each, minlength=count * 256).reshape(count, 256) for each in bins], 1)
    shares = histograms / histograms.sum(2, keepdims=True)
    mean, median = shares @ levels, (shares.cumsum(2) < 0.5).sum(2)
    deviation = np.sqrt(np.maximum(shares @ levels**2 - mean**2, 0).mean(1, keepdims=True))
    weight = np.select([deviation < EVEN_DEVIATION, deviation > VARIED_DEVIATION], [0.0, 1.0], 0.5)
    return (weight * mean + (1 - weight) * median).round().astype(np.uint8)


def to_uint8(values: np.ndarray) -> np.ndarray:
    """0..1 as 0..255."""
    return (values * 255 + 0.5).clip(0, 255).astype(np.uint8)


def region_sums(labels: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """Regions x C sums of H x W x C pixels, by H x W labels."""
    return np.stack([np.bincount(labels.ravel(), plane.ravel()) for plane in np.moveaxis(pixels, 2, 0)], 1)


def _adjacent_pairs(labels: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    codes = []
    for a, b in (labels[:, 1:], labels[:, :-1]), (labels[1:], labels[:-1]):
        a, b = a[a != b], b[a != b]
        codes.append(np.minimum(a, b) * count + np.maximum(a, b))
    return np.divmod(np.unique(np.concatenate(codes)), count)
