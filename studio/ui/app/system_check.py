"""Names the Linux system libraries that Qt needs and can't find. Qt itself would only abort."""

import ctypes
import os
import sys
from collections.abc import Iterable

from studio.errors import InkdeskError

# Each library, and its package on Debian and Ubuntu.
_ALWAYS = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libxkbcommon.so.0": "libxkbcommon0",
}
_X11 = {
    "libX11-xcb.so.1": "libx11-xcb1",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-shm.so.0": "libxcb-shm0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-util.so.1": "libxcb-util1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}
_WAYLAND = {"libwayland-client.so.0": "libwayland-client0", "libwayland-cursor.so.0": "libwayland-cursor0"}


def _missing(names: Iterable[str]) -> list[str]:
    missing = []
    for name in names:
        try:
            ctypes.CDLL(name)
        except OSError:
            missing.append(name)
    return missing


def check_system() -> None:
    """Raises an error that says what to install, if the window can't open on this Linux."""
    if sys.platform != "linux":
        return
    guess = "wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb"
    platform = (os.environ.get("QT_QPA_PLATFORM") or guess).split(";")[0]
    packages = _ALWAYS | {"xcb": _X11, "wayland": _WAYLAND}.get(platform, {})
    if missing := _missing(packages):
        provides = " ".join(f"'{name}()(64bit)'" for name in missing)
        raise InkdeskError(
            f"The window needs system libraries that are not installed: {', '.join(missing)}\n"
            f"  Debian, Ubuntu:  sudo apt install {' '.join(packages[name] for name in missing)}\n"
            f"  Fedora:          sudo dnf install {provides}"
        )
    if platform == "xcb" and not os.environ.get("DISPLAY"):
        raise InkdeskError(
            "There is no display to open the window on. `inkdesk --help` lists the commands that need none."
        )
