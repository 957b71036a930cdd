"""The binding that Krita has loaded: PyQt5 in Krita 5, and PyQt6 in Krita 6."""

import sys
from importlib import import_module

_BINDING = "PyQt6" if "PyQt6" in sys.modules else "PyQt5"
QtCore, QtGui, QtWidgets = (import_module(f"{_BINDING}.{name}") for name in ("QtCore", "QtGui", "QtWidgets"))
