from studio.ui.panels.lines.panel import LinesPanel

__all__ = ["LinesPanel"]
