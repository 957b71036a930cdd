"""Keeps a window that is open all day from growing."""

import ctypes
import os
import platform
import threading

REST_MS = 3000  # with no job, after which freed memory is given back


def limit_caches() -> None:
    """Before torch is loaded."""
    # torch keeps kernels for each size of picture that it meets: by default 1,024 on each thread.
    os.environ.setdefault("LRU_CACHE_CAPACITY", "128")
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "512")


def give_back() -> None:
    """glibc keeps what each thread has freed for that thread alone, so the jobs' peaks would add up."""
    if platform.libc_ver()[0] == "glibc":
        threading.Thread(target=ctypes.CDLL(None).malloc_trim, args=(0,)).start()
