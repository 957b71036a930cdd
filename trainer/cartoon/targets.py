"""Pretraining targets: cartoons composed from photos by slow filters, for the generator to match.

Each style takes N x 3 x H x W photos in 0..1 and their grain, and gives flat colour and ink coverage.
Sizes are in pixels at the generator's working size.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from studio.assistants.cartoon.representations import LUMA, structure
from trainer.cartoon.filters import (
    antialias,
    bilateral,
    blur,
    coherence_filter,
    gradient_magnitude,
    magnitude,
    orientation,
    remove_texture,
    shock_filter,
    smooth_along_edges,
    smoothstep,
)

# Luma, and chroma raised by half so that a change of hue counts as an edge.
OPPONENT = torch.tensor([LUMA, (-0.253, -0.497, 0.75), (0.75, -0.628, -0.122)])
TEXTURE_REMOVAL = 0.0007  # the weight of relative total variation
COMIC_REGIONS = {"scale": 35, "smallest": 30, "keep": 0.8}  # for `structure`
BRUSH_TINT = 0.016, -0.006, 0.003  # what a brush stroke adds, in opponent colours
PAINTED_INK = 0.3  # of comic's
SHADOW_GAMMA = 0.7
# Each pair is where a `smoothstep` rises from 0 to 1.
SKIN_HUE = (0.55, 0.75), (1.45, 1.7)  # radians: into skin, and out of it
SKIN_SATURATION = (0.07, 0.13), (0.5, 0.7)  # chroma over luma, likewise
DEFOCUS = 0.4, 0.7  # edge energy after a blur, over that before it
LOST_FEATURE = 0.035, 0.09  # colour distance at which a face's detail is put back
BOLD_RIDGE, FAINT_RIDGE, CREASE_DEPTH = (0.055, 0.14), (0.06, 0.16), (0.007, 0.024)  # where ink starts
MIN_STROKE_SPAN = 18  # pixels


def comic(photos: Tensor, grain: Tensor) -> tuple[Tensor, Tensor]:
    """Flat regions with crisp borders, under tapered ink."""
    source = _colour_transform(OPPONENT, photos)
    skin, fine = _skin_mask(source), _detail(source)
    shapes = _sharpen_defocus(remove_texture(source, TEXTURE_REMOVAL), source)
    for _ in range(3):
        shapes = bilateral(coherence_filter(shapes, 1.3, 2.5), 4, 0.028)
    regions = _colour_transform(OPPONENT, flat_regions(_to_rgb(shapes), **COMIC_REGIONS))
    flat = antialias(coherence_filter(regions, 1.0, 2))
    return _to_rgb(_keep_features(flat, fine, skin)), _ink(source, fine, shapes, skin)


def painted(photos: Tensor, grain: Tensor) -> tuple[Tensor, Tensor]:
    """Brushed shapes that follow the forms, with a trace of ink."""
    source = _colour_transform(OPPONENT, photos)
    skin, fine = _skin_mask(source), _detail(source)
    shapes = _sharpen_defocus(source + 0.4 * (source - blur(source, 4)) * (1 - skin), source)
    for _ in range(2):
        shapes = bilateral(coherence_filter(shapes, 1.7, 4.5), 3, 0.022)
    streaks = 1.8 * smooth_along_edges(grain, orientation(blur(source, 1), 5, level=6e-6)[0], 9)
    strokes = torch.tanh(8 * (streaks - 0.6)) + torch.tanh(8 * (streaks + 0.6))
    warm_light = source.new_tensor(BRUSH_TINT).view(3, 1, 1)
    brushed = shapes + strokes * warm_light * (1 - 0.55 * skin) * (0.5 + 0.6 * source[:, :1])
    flat = antialias(coherence_filter(brushed, 1.3, 3))
    return _to_rgb(_keep_features(flat, fine, skin)), PAINTED_INK * _ink(source, fine, shapes, skin) ** 2


TARGETS = {"comic": comic, "painted": painted}
STYLE_SETTINGS: dict[str, dict[str, Any]] = {"comic": {"fills": True}, "painted": {"shape_size": 1.6}}


def flat_regions(pictures: Tensor, **options: float) -> Tensor:
    """The structure representation of each picture."""
    pixels = (pictures.detach().clamp(0, 1) * 255).round().byte()
    return _map_arrays(partial(structure, **options), pixels) / 255  # type: ignore[arg-type]


def _map_arrays(work: Callable[[np.ndarray], np.ndarray], pictures: Tensor) -> Tensor:
    """Run an H x W x C array function over a batch, on all cores."""
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(work, pictures.permute(0, 2, 3, 1).contiguous().cpu().numpy()))
    return torch.from_numpy(np.stack(results)).to(pictures.device).permute(0, 3, 1, 2).contiguous()


def _colour_transform(matrix: Tensor, pictures: Tensor) -> Tensor:
    return torch.einsum("ij,njhw->nihw", matrix.to(pictures.device), pictures).contiguous()


def _to_rgb(opponent: Tensor) -> Tensor:
    return _colour_transform(OPPONENT.inverse(), opponent).clamp(0, 1)


def _lift_shadows(opponent: Tensor) -> Tensor:
    """With the shadows opened, so that dark faces and clothes get as much line as light ones."""
    return torch.cat([(opponent[:, :1].clamp(min=0) + 0.03) ** SHADOW_GAMMA, opponent[:, 1:]], 1)


def _skin_mask(source: Tensor) -> Tensor:
    """Where a face may be, from hue and saturation alone, which all skin tones share. Wood passes too."""
    luma, blue, red = blur(source, 1.5).split(1, 1)
    hue, saturation = torch.atan2(red, -blue), torch.hypot(red, blue) / (luma + 0.15)
    warm = smoothstep(*SKIN_HUE[0], hue) - smoothstep(*SKIN_HUE[1], hue)
    muted = smoothstep(*SKIN_SATURATION[0], saturation) - smoothstep(*SKIN_SATURATION[1], saturation)
    return smoothstep(0.25, 0.6, blur(warm * muted, 5))


def _detail(source: Tensor) -> Tensor:
    """The photo barely simplified: clean, with its eyes and mouths whole."""
    return bilateral(coherence_filter(bilateral(source, 2, 0.028), 0.7, 1.3), 2.5, 0.028)


def _sharpen_defocus(shapes: Tensor, source: Tensor) -> Tensor:
    """Give borders to what is out of focus, where edges are as steep after a blur as before it."""
    coarse, sharp = (blur(gradient_magnitude(blur(source, sigma)) ** 2, 4) for sigma in (3, 0.8))
    reach = 3 * smoothstep(*DEFOCUS, coarse / (sharp + 1e-6))
    for _ in range(3):
        shapes = shock_filter(shapes, 4, reach, floor=6e-4)
    return shapes


def _keep_features(flat: Tensor, fine: Tensor, skin: Tensor) -> Tensor:
    lost = blur(magnitude(_lift_shadows(fine) - _lift_shadows(flat)), 1)
    return flat.lerp(fine, skin * smoothstep(*LOST_FEATURE, lost))


def _ink(source: Tensor, fine: Tensor, shapes: Tensor, skin: Tensor) -> Tensor:
    """Contours where shapes meet, and creases where the photo has a dark line.

    Both are averaged along their own direction before the threshold, so strokes swell and taper.
    """
    face = smoothstep(0.6, 0.95, blur(skin, 3))
    colourful = source.new_tensor([1, 1.5, 1.5]).view(3, 1, 1)
    drawn, seen = (blur(_lift_shadows(each) * colourful, 0.6) for each in (shapes, source))
    contrast = torch.minimum(gradient_magnitude(drawn), 1.5 * gradient_magnitude(seen))
    edges = torch.cat([contrast / (contrast + 0.06), contrast / (contrast + 0.015)], 1)
    ridges, normal = edges - 0.95 * blur(edges, 1.5), orientation(drawn, 2)[0]
    crowding = blur(edges[:, :1], 6)
    bold = smoothstep(
        *BOLD_RIDGE, smooth_along_edges(ridges[:, :1], normal, 5) - 0.07 * face - 0.1 * crowding
    )
    long_and_faint = smoothstep(*FAINT_RIDGE, smooth_along_edges(ridges[:, 1:], normal, 10) - 0.3 * crowding)

    luma = _lift_shadows(fine)[:, :1]
    valleys = smooth_along_edges(
        blur(luma, 1.3) - blur(luma, 0.6), orientation(fine, 2)[0], 3, 1 - 0.55 * skin
    )
    valleys = valleys - 0.7 * blur(valleys.abs(), 6) * (1 - skin)  # foliage would fill with ink
    creases = smoothstep(*CREASE_DEPTH, valleys - 0.005 * face)

    ink = torch.maximum(torch.maximum(bold, creases), (0.8 - 0.3 * face) * long_and_faint) * (1 - 0.2 * face)
    spans = functional.max_pool2d(_map_arrays(_stroke_spans, (ink > 0.25).byte()), 3, 1, 1)
    return ink * (spans > MIN_STROKE_SPAN * (1 - 0.8 * skin))


def _stroke_spans(mask: np.ndarray) -> np.ndarray:
    """At each inked pixel, the diagonal of its stroke's bounding box."""
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(mask[..., 0])
    return np.hypot(boxes[:, 2], boxes[:, 3]).astype(np.float32)[labels][..., None] * mask
