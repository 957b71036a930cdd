from studio.ui.panels.cartoon.panel import CartoonPanel

__all__ = ["CartoonPanel"]
