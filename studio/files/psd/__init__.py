"""Photoshop files, through psd-tools. That is slow to import, so import this package only when needed."""

import logging

from psd_tools.constants import BlendMode

from studio.document import BLEND_MODES, PASS_THROUGH

PHOTOSHOP_BLENDS = {
    mode: BlendMode["LINEAR_DODGE" if mode == "add" else mode.upper().replace("-", "_")]
    for mode in (*BLEND_MODES, PASS_THROUGH)
}

FIXED_POINT = 65536  # a resolution is stored in 16.16

# It warns of every private block that a newer Photoshop has added.
logging.getLogger("psd_tools").addHandler(logging.NullHandler())
