"""A filled spot is black only where the rough is. A grey one keeps its tone, inside an inked rim."""

from dataclasses import replace

import cv2
import numpy as np

from studio.assistants.lines.network import BOOST, DARKNESS
from studio.assistants.lines.solids import WIDEST_GLINT
from studio.assistants.lines.style import THINNEST_USUAL, usual_width
from studio.assistants.tracer.skeleton import values_at, xy
from studio.document.ink import Ink, Shape
from studio.document.ink.curves import packed
from studio.imaging.chains import Chains, as_complex
from studio.imaging.masks import disc
from studio.imaging.regions import aligned, bounding_region

# The opacity for a rough's darkness before levelling. It has no step, so that two eyes match.
DARKNESSES, OPACITIES = (0.2, 0.54, 0.62), (0.35, 0.48, 1)
RIM, RIM_SHARES = 3, (0.9, 1.5)  # its width in picture pixels, within those shares of the usual line
CORE = 0.8  # working px that a spot needs inside its rim to show a tone


def with_tones(ink: Ink, solid: np.ndarray, planes: np.ndarray, scale: float) -> Ink:
    """For `ink` whose shapes are the h x w bool mask `solid`. The network's `planes` are at `scale`."""
    if (region := bounding_region(solid)) is None:
        return ink
    region = aligned(region, 1, solid.shape, 2)
    rim = float(np.clip(RIM * scale, *np.multiply(RIM_SHARES, usual_width(ink) or THINNEST_USUAL)))
    mask, corner = solid[region].view(np.uint8), region[1].start + 1j * region[0].start
    count, spots = cv2.connectedComponents(cv2.dilate(mask, None))
    whole = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, disc(WIDEST_GLINT), borderValue=0)
    cores = np.nonzero(mask & cv2.erode(whole, disc(2 * round(rim + CORE) + 1)))
    darkness = (planes[region][cores].astype(float) / 255).T
    totals, areas = (
        np.bincount(spots[cores], each, count) for each in (darkness[DARKNESS] - darkness[BOOST], None)
    )
    opacities = np.interp(np.where(areas > 0, totals / areas.clip(1), 1), DARKNESSES, OPACITIES).round(2)
    places = as_complex(np.array([shape.paths[0][0, :2] - 0.5 for shape in ink.shapes])) - corner
    shapes = [
        replace(shape, opacity=opacity)
        for shape, opacity in zip(ink.shapes, opacities[values_at(spots, places)].tolist(), strict=True)
    ]
    return Ink(shapes) + _rims([shape for shape in shapes if shape.opacity < 1], rim) + Ink(ink.lines)


def _rims(shapes: list[Shape], width: float) -> Ink:
    """Closed lines just inside the shapes' edges."""
    if not shapes:
        return Ink()
    points, sizes = packed([ring[:, :2] for shape in shapes for ring in shape.paths])
    rings = Chains(as_complex(points), sizes, np.ones(len(sizes), bool))
    rings, _ = replace(rings, points=rings.points - 1j * rings.heading(2) * width / 2).opened()
    return Ink.from_chains(
        np.column_stack([xy(rings.points), np.full(len(rings.points), width)]), rings.sizes
    )
