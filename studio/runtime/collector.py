"""Keeps Python's garbage collector away from loaded modules, which are never garbage.

Walking torch's is a quarter of a short command's time, and stops the window for a tenth of a second.
"""

import gc
import sys

_MANY_MODULES = 50
_frozen_modules = 0


def spare_modules() -> None:
    """From now on, whatever is alive after a large import is left out of collections."""
    if _freeze_imports not in gc.callbacks:
        gc.callbacks.append(_freeze_imports)


def _freeze_imports(phase: str, _: object) -> None:
    global _frozen_modules
    if phase == "start" and len(sys.modules) > _frozen_modules + _MANY_MODULES:
        _frozen_modules = len(sys.modules)
        gc.freeze()
