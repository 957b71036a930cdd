"""The Cut-out panel."""

from studio.ui.panels.cutout.panel import CutoutPanel

__all__ = ["CutoutPanel"]
