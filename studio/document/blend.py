"""Puts one block of straight-alpha RGBA on another, as W3C Compositing and Blending defines it."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from studio.document.tiles import MIN_VISIBLE, Pixels

Color = tuple[int, int, int]
_Unit = NDArray[np.float64]


def _hard_light(back: _Unit, top: _Unit) -> _Unit:
    return np.where(top <= 0.5, 2 * back * top, 1 - 2 * (1 - back) * (1 - top))


def _soft_light(back: _Unit, top: _Unit) -> _Unit:
    lifted = np.where(back <= 0.25, ((16 * back - 12) * back + 4) * back, np.sqrt(back))
    return back + (2 * top - 1) * np.where(top <= 0.5, back * (1 - back), lifted - back)


_FORMULAS: dict[str, Callable[[_Unit, _Unit], _Unit]] = {
    "multiply": lambda back, top: back * top,
    "screen": lambda back, top: back + top - back * top,
    "overlay": lambda back, top: _hard_light(top, back),
    "darken": np.minimum,
    "lighten": np.maximum,
    "color-dodge": lambda back, top: back / np.maximum(1 - top, 1e-9),
    "color-burn": lambda back, top: 1 - (1 - back) / np.maximum(top, 1e-9),
    "hard-light": _hard_light,
    "soft-light": _soft_light,
    "difference": lambda back, top: np.abs(back - top),
    "add": lambda back, top: back + top,
}
BLEND_MODES = ("normal", *_FORMULAS)
_SPARSE_SHARE = 0.3  # of a block's pixels; fewer than these are picked out and blended alone
PASS_THROUGH = "pass-through"  # groups only: the children blend with what is under the group


@cache
def _table(mode: str) -> Pixels:
    """The mode's result for every pair of bytes, at `back * 256 + top`."""
    back, top = np.mgrid[:256, :256] / 255
    return np.rint(_FORMULAS[mode](back, top).clip(0, 1) * 255).astype(np.uint8).ravel()


def _image(pixels: Pixels) -> Image.Image:
    size = pixels.shape[1], pixels.shape[0]
    return Image.frombuffer("RGBA", size, np.ascontiguousarray(pixels), "raw", "RGBA", 0, 1)


def scaled(values: Pixels, by: Pixels | int) -> Pixels:
    """`values * by / 255`, rounded."""
    return ((values.astype(np.uint16) * by + 127) // 255).astype(np.uint8)


def with_alpha(pixels: Pixels, alpha: Pixels | int) -> Pixels:
    """A copy with another alpha. Pixels that become clear lose their colour too."""
    out = pixels.copy()
    out[..., 3] = alpha
    packed = out.view("<u4")
    packed *= packed >= MIN_VISIBLE
    return out


def masked(pixels: Pixels, mask: Pixels | int) -> Pixels:
    """H x W x 4 pixels with their alpha scaled by H x W levels, or by one level."""
    return with_alpha(pixels, scaled(pixels[..., 3], mask))


def over(back: Pixels | None, top: Pixels, mode: str = "normal", opacity: float = 1.0) -> Pixels:
    """Source-over of two H x W x 4 blocks; None is clear. The result may be read-only, or `top` itself."""
    if back is not None and (laid := _over_sparse(back, top, mode, opacity)) is not None:
        return laid
    if opacity < 1:
        top = masked(top, round(opacity * 255))
    if back is None:
        return top
    if mode in _FORMULAS:
        mixed = _table(mode).take(back.astype(np.uint16) << 8 | top)
        if back[..., 3].min() < 255:
            mixed = np.array(Image.composite(_image(mixed), _image(top), _image(back)))
        mixed[..., 3] = top[..., 3]
        top = mixed
    return np.asarray(Image.alpha_composite(_image(back), _image(top)))


def _over_sparse(back: Pixels, top: Pixels, mode: str, opacity: float) -> Pixels | None:
    """`over` to the same levels, for a few lines on an opaque ground, or else None. Twice as fast."""
    packed = np.ascontiguousarray(top).view("<u4").ravel()
    is_marked = packed >= MIN_VISIBLE
    if np.count_nonzero(is_marked) > _SPARSE_SHARE * len(packed):
        return None
    marked, out = is_marked.nonzero()[0], back.copy()
    target = out.view("<u4").ravel()
    under, above = target[marked].view(np.uint8), packed[marked].view(np.uint8)
    if under[3::4].min(initial=255) < 255:
        return None
    alpha = (scaled(above[3::4], round(opacity * 255)) if opacity < 1 else above[3::4]).repeat(4)
    if mode in _FORMULAS:
        above = _table(mode).take(under.astype(np.uint16) << 8 | above)
    mixed = ((above.astype(np.uint16) * alpha + under.astype(np.uint16) * ~alpha + 127) // 255).astype(
        np.uint8
    )
    mixed[3::4] = 255
    target[marked] = mixed.view("<u4")
    return out


def atop(back: Pixels, top: Pixels, mode: str = "normal", opacity: float = 1.0) -> Pixels:
    """Source-atop: like `over`, but `back` keeps its alpha, for clipping and alpha lock."""
    return with_alpha(over(with_alpha(back, 255), top, mode, opacity), back[..., 3])


def faded(start: Pixels, end: Pixels, amount: Pixels) -> Pixels:
    """A cross-fade from one picture to another, by H x W levels of which 255 gives `end`."""
    mixed = Image.composite(
        _image(end).convert("RGBa"), _image(start).convert("RGBa"), Image.fromarray(amount)
    )
    return np.asarray(mixed.convert("RGBA"))


def painted_through(back: Pixels, cover: Pixels, color: Color | None, alpha_lock: bool = False) -> Pixels:
    """`back` with a colour laid on through the H x W mask `cover`; no colour erases."""
    if color is None:
        return back if alpha_lock else masked(back, 255 - cover)
    packed = cover.astype("<u4") << 24 | int.from_bytes(bytes(color), "little")
    ink = packed[..., None].view(np.uint8)
    return atop(back, ink) if alpha_lock else over(back, ink)
