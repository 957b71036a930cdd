"""The colour codes of HEIF and AVIF (ITU-T H.273), as an ICC profile."""

import re
import struct
from functools import lru_cache
from typing import IO

import numpy as np
from PIL import Image

_D65 = (0.3127, 0.3290)
_BT709, _P3 = (0.64, 0.33, 0.30, 0.60, 0.15, 0.06), (0.68, 0.32, 0.265, 0.69, 0.15, 0.06)
_PRIMARIES = {  # x and y of red, green and blue; any other code is read as BT.709, which sRGB shares
    5: (0.64, 0.33, 0.29, 0.60, 0.15, 0.06),
    6: (0.63, 0.34, 0.31, 0.595, 0.155, 0.07),
    9: (0.708, 0.292, 0.170, 0.797, 0.131, 0.046),
    11: _P3,
    12: _P3,
}
_GAMMAS = {4: 2.2, 5: 2.8, 8: 1.0}  # video's curves are shown as sRGB's, as browsers show them
_PQ, _HLG = 16, 18
_PQ_WHITE, _HLG_WHITE = 203 / 10_000, 0.265  # the light of paper white, by ITU-R BT.2408
_KNEE = 0.75  # of paper white; brighter light is squeezed into what is left
_CURVE_POINTS = 1024
_HEADER_BYTES = 1 << 16


def nclx_profile(image: Image.Image, file: IO[bytes]) -> bytes | None:
    """None unless the codes name other colours than sRGB's."""
    if image.format == "AVIF":  # Pillow doesn't pass its codes on
        file.seek(0)
        box = re.search(b"colrnclx(....)", file.read(_HEADER_BYTES), re.DOTALL)
        return box and _profile(*struct.unpack(">HH", box[1]))
    codes = image.info.get("nclx_profile")
    return codes and _profile(codes["color_primaries"], codes["transfer_characteristics"])


@lru_cache(maxsize=8)
def _profile(primaries: int, transfer: int) -> bytes | None:
    if primaries not in _PRIMARIES and transfer not in (*_GAMMAS, _PQ, _HLG):
        return None
    from imagecodecs import cms_profile

    corners = np.column_stack([np.reshape(_PRIMARIES.get(primaries, _BT709), (3, 2)), np.ones(3)])
    curve = _light(np.linspace(0, 1, _CURVE_POINTS), transfer).astype(np.float32)
    return cms_profile(
        "rgb", whitepoint=(*_D65, 1), primaries=corners.ravel().tolist(), transferfunction=curve
    )


def _light(signal: np.ndarray, transfer: int) -> np.ndarray:
    """Linear light from 0 to 1. The formulas are those of IEC 61966-2-1 and ITU-R BT.2100."""
    if transfer in _GAMMAS:
        return signal ** _GAMMAS[transfer]
    if transfer == _PQ:
        root = signal ** (1 / 78.84375)
        light = ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** (16384 / 2610) / _PQ_WHITE
    elif transfer == _HLG:
        upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        light = np.where(signal <= 0.5, signal**2 / 3, upper) / _HLG_WHITE
    else:
        return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)
    return np.where(light < _KNEE, light, _KNEE + (1 - _KNEE) * np.tanh((light - _KNEE) / (1 - _KNEE)))
