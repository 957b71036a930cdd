"""Loads torch behind the window without stopping the pen."""

import ctypes
import gc
import os
import sys
from importlib.util import find_spec
from pathlib import Path


def load_torch() -> str:
    """Returns the name of the processor that it will use. For a worker thread."""
    if sys.platform != "win32" and (spec := find_spec("torch")) and spec.origin:
        # Python holds the GIL while it links an extension, a fifth of a second for this one; a call
        # through ctypes does not. On Windows torch loads its libraries that way itself.
        for library in Path(spec.origin).parent.glob("lib/libtorch.*"):
            ctypes.CDLL(None).dlopen(os.fsencode(library), os.RTLD_NOW)
    # A full collection stops every thread while it walks all loaded modules, now and ever after.
    gc.disable()
    try:
        from studio.runtime.device import describe, pick_device
    finally:
        gc.freeze()
        gc.enable()
    return describe(pick_device())
