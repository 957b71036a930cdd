"""Colour adjustments. Each takes H x W x 3 uint8 sRGB and gives new pixels."""

from collections.abc import Callable

import cv2
import numpy as np

Adjustment = Callable[[np.ndarray], np.ndarray]

LEVELS = np.arange(256) / 255
LUMA = np.array([0.299, 0.587, 0.114])
SHADOWS, LIT, HIGHLIGHTS = 0.02, 0.5, 0.9  # quantiles of brightness
# The shares of each difference that a match takes. The rest is taken to be the things' own colour.
EXPOSURE_SHARE, CAST_SHARE, OWN_CAST_SHARE, SHADOW_SHARE = 0.6, 0.5, 0.3, 0.4
MAX_CAST = 0.35  # log of a channel over the brightness; beyond it, a colour is paint and not light
MAX_LIFT = 0.25  # of the shadows
FLOOR = 0.02  # keeps the logarithm of black finite


def hue_saturation(hue: float, saturation: float, lightness: float) -> Adjustment:
    """`hue` is a turn in degrees. The others run from -1, which gives grey or black, to 1."""

    def adjust(rgb: np.ndarray) -> np.ndarray:
        hls = cv2.cvtColor(rgb * np.float32(1 / 255), cv2.COLOR_RGB2HLS)
        hls[..., 0] += hue % 360
        hls[..., 0] -= (hls[..., 0] >= 360) * np.float32(360)
        np.minimum(hls[..., 2] * (1 + saturation), 1, out=hls[..., 2])
        turned = cv2.cvtColor(hls, cv2.COLOR_HLS2RGB)
        return cv2.convertScaleAbs(turned, alpha=255 * (1 - abs(lightness)), beta=255 * max(lightness, 0))

    return adjust


def _looked_up(curves: np.ndarray) -> Adjustment:
    """From 256 x 1 or 256 x 3 values between 0 and 1."""
    table = np.rint(curves.clip(0, 1) * 255).astype(np.uint8)[None]
    return lambda rgb: cv2.LUT(rgb, table)


def levels(black: int, white: int, gamma: float, darkest: int = 0, lightest: int = 255) -> Adjustment:
    """Stretches `black` to `white` over `darkest` to `lightest`. A `gamma` above 1 lightens the midtones."""
    stretched = ((np.arange(256) - black) / max(white - black, 1)).clip(0, 1) ** (1 / gamma)
    return _looked_up((darkest + stretched[:, None] * (lightest - darkest)) / 255)


def _light(colors: np.ndarray) -> tuple[np.ndarray, float, np.ndarray]:
    """Of N x 3 pixels: the shadows' colour, the highlights' log brightness, and the lit half's log cast."""
    colors = colors / 255
    luma = (colors * LUMA).sum(axis=1)
    low, middle, high = np.quantile(luma, [SHADOWS, LIT, HIGHLIGHTS])
    cast = np.log((colors[luma >= middle].mean(axis=0) + FLOOR) / (luma[luma >= middle].mean() + FLOOR))
    brightness = float(np.log(luma[luma >= high].mean() + FLOOR))
    return colors[luma <= low].mean(axis=0), brightness, cast.clip(-MAX_CAST, MAX_CAST)


def light_match(subject: np.ndarray, scene: np.ndarray) -> Adjustment:
    """Brings a subject's exposure, colour cast and shadows towards a scene's. Both are N x 3 samples."""
    own_shadow, own_brightness, own_cast = _light(subject)
    shadow, brightness, cast = _light(scene)
    exposure = EXPOSURE_SHARE * (brightness - own_brightness)
    gain = np.exp(exposure + CAST_SHARE * cast - OWN_CAST_SHARE * own_cast)
    lift = SHADOW_SHARE * (shadow - own_shadow * gain).clip(-MAX_LIFT, MAX_LIFT)
    values = LEVELS[:, None]
    # A gain above 1 rolls off towards white, so that highlights keep their detail.
    exposed = np.where(gain > 1, 1 - (1 - values) ** gain, values * gain)
    return _looked_up(exposed + lift * (1 - values))
