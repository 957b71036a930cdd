"""The Cut-out panel."""

from studio.ui.panels.matte.panel import CutoutPanel

__all__ = ["CutoutPanel"]
