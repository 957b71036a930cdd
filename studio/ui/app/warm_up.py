"""Loads the slow libraries behind the window without stopping the pen."""

import ctypes
import os
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from studio.ui.catalogue import ASSISTANTS


def warm_up() -> str:
    """Returns the name of the processor that torch will use. For a worker thread."""
    if sys.platform != "win32" and (spec := find_spec("torch")) and spec.origin:
        # Python holds the GIL while it links an extension, a fifth of a second for this one; a call
        # through ctypes does not. On Windows torch loads its libraries that way itself.
        for library in Path(spec.origin).parent.glob("lib/libtorch.*"):
            ctypes.CDLL(None).dlopen(os.fsencode(library), os.RTLD_NOW)
    from studio.runtime.device import describe, pick_device

    for assistant in ASSISTANTS:
        import_module(assistant.module)
    return describe(pick_device())
