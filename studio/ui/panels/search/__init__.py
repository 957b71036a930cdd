"""The Search panel."""

from studio.ui.panels.search.panel import SearchPanel

__all__ = ["SearchPanel"]
