"""Polylines as N x K arrays whose first columns are x and y. Any others, such as width, are carried along."""

import numpy as np

from studio.imaging.chains import as_complex, ragged

SPACING = 2.0  # pixels between samples of a new or edited line
CORNER = np.radians(40)  # a sharper turn at one sample is a corner, and stays one
FLATNESS = 0.06  # pixels that a chord may stray from its curve


def distances(samples: np.ndarray) -> np.ndarray:
    """The arc length from the first sample to each."""
    return np.append(0, np.hypot(*np.diff(samples[:, :2].astype(np.float64), axis=0).T).cumsum())


def interpolated(samples: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Samples at fractional indices."""
    index = np.arange(len(samples))
    return np.stack([np.interp(positions, index, column) for column in samples.T], -1)


def subdivided(samples: np.ndarray, spacing: float = SPACING) -> np.ndarray:
    """The same polyline, with samples added so that no step is much over `spacing`."""
    counts = np.rint(np.diff(distances(samples)) / spacing).astype(int).clip(1)
    step, part = ragged(counts)
    return interpolated(samples, np.append(step + part / counts[step], len(samples) - 1))


def resampled(samples: np.ndarray, spacing: float = SPACING) -> np.ndarray:
    """Evenly spaced samples, from end to end."""
    length = distances(samples)[-1]
    return at(samples, np.linspace(0, length, max(round(length / spacing), 1) + 1))


def refined(samples: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Packed polylines and their sizes, with samples added on a Hermite spline where chords would show.

    The tangent at a sample is that of the circle through it and its neighbours. Corners stay sharp.
    """
    last = np.cumsum(sizes) - 1
    chords = np.diff(as_complex(samples[:, :2]), append=0)
    chords[last] = 0
    lengths, before = np.abs(chords), np.roll(chords, 1)
    turns = np.angle(chords * before.conj())
    turns[(np.abs(turns) > CORNER) | (chords * before == 0)] = 0
    bend = turns / (lengths + np.abs(before) + 1e-9)
    leaving, arriving = -bend * lengths, np.roll(bend, -1) * lengths
    bulge = lengths * (np.abs(leaving) + np.abs(arriving)) / 8
    counts = np.ceil(np.sqrt(bulge / FLATNESS)).astype(int).clip(1)
    if counts.max() == 1:
        return samples, sizes
    step, part = ragged(counts)
    t = part / counts[step]
    result = samples[step] + t[:, None] * np.diff(samples, axis=0, append=samples[-1:])[step]
    aside = 1j * chords[step] * t * (1 - t) * ((1 - t) * leaving[step] - t * arriving[step])
    result[:, 0] += aside.real
    result[:, 1] += aside.imag
    return result, np.add.reduceat(counts, last - sizes + 1)


def spline(samples: np.ndarray) -> np.ndarray:
    """`refined` for one polyline."""
    return refined(samples, np.array([len(samples)]))[0]


def unpacked(samples: np.ndarray, sizes: np.ndarray) -> list[np.ndarray]:
    """Views of each polyline in a packed array."""
    stops = np.cumsum(sizes).tolist()
    return [samples[start:stop] for start, stop in zip([0, *stops], stops, strict=False)]


def packed(polylines: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """One or more polylines end to end, and the number of samples in each."""
    return np.concatenate(polylines), np.fromiter(map(len, polylines), int, len(polylines))


def at(samples: np.ndarray, lengths: np.ndarray | float) -> np.ndarray:
    """Samples at these arc lengths."""
    along = distances(samples)
    return np.stack([np.interp(lengths, along, column) for column in samples.T], -1)


def stretch(samples: np.ndarray, start: float, stop: float) -> np.ndarray:
    """The part between two arc lengths."""
    along = distances(samples)
    ends = at(samples, np.array([start, stop]))
    margin = min(0.05, (stop - start) / 4)  # a tiny chord would have no sound direction
    return np.vstack([ends[0], samples[(along > start + margin) & (along < stop - margin)], ends[1]])


def direction(samples: np.ndarray, length: float, reach: float = 4.0) -> np.ndarray:
    """The unit tangent at an arc length, sighted over `reach` pixels each way."""
    behind, ahead = at(samples, np.array([length - reach, length + reach]))[:, :2]
    return (ahead - behind) / (np.hypot(*(ahead - behind)) + 1e-9)


def smoothed(samples: np.ndarray, sigma: float) -> np.ndarray:
    """Evenly spaced samples blurred over `sigma` of them, without shrinking curves (Tukey's twicing).

    The ends of an open polyline stay where they are.
    """
    if len(samples) < 3:
        return samples
    reach = int(3 * sigma) + 1
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    closed = np.array_equal(samples[0, :2], samples[-1, :2])

    def blurred(values: np.ndarray) -> np.ndarray:
        if closed:
            padded = values[np.arange(-reach, len(values) + reach) % (len(values) - 1)]
        else:
            padded = np.pad(values, ((reach, reach), (0, 0)), "reflect", reflect_type="odd")
        return np.stack([np.convolve(column, kernel / kernel.sum(), "valid") for column in padded.T], 1)

    once = blurred(samples)
    result = once + blurred(samples - once)
    result[:, 2:] = once[:, 2:].clip(0)
    result[[0, -1]] = result[0] if closed else samples[[0, -1]]
    return result


def ease(t: np.ndarray) -> np.ndarray:
    """Smoothstep: 0 up to t = 0 and 1 from t = 1, level at both."""
    t = np.clip(t, 0, 1)
    return t * t * (3 - 2 * t)
