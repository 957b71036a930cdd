"""`inkdesk shortcut`: a desktop entry, as freedesktop.org specifies it."""

import re
import sys
from typing import Annotated

import typer
from platformdirs import user_data_path

from studio.assistants.terminal import say
from studio.errors import InkdeskError
from studio.paths import RESOURCES

_ENTRY = """\
[Desktop Entry]
Type=Application
Name=Inkdesk
GenericName=Drawing assistant
Comment=Ink roughs, find references, cut out subjects and cartoonize photos
Exec={python} -P -m studio %F
Icon={icon}
Categories=Graphics;2DGraphics;RasterGraphics;
MimeType=image/openraster;image/vnd.adobe.photoshop;application/x-krita;image/png;image/jpeg;image/tiff;
StartupWMClass=Inkdesk
"""


def shortcut(remove: Annotated[bool, typer.Option("--remove", help="Take it out again.")] = False) -> None:
    """Add Inkdesk to the applications menu (Linux)."""
    from studio.files.atomic import write_atomically

    if sys.platform in ("win32", "darwin"):
        raise InkdeskError("Menu entries are made on Linux only; here, make a shortcut to `inkdesk` yourself")
    entry = user_data_path() / "applications" / "inkdesk.desktop"
    if remove:
        entry.unlink(missing_ok=True)
        say(f"Removed {entry}")
        return
    python = '"' + re.sub(r'["`$\\]', r"\\\g<0>", sys.executable).replace("%", "%%") + '"'
    write_atomically(entry, _ENTRY.format(python=_value(python), icon=_value(str(RESOURCES / "inkdesk.svg"))))
    say(f"Added {entry}")


def _value(text: str) -> str:
    return text.replace("\\", "\\\\").replace("\n", "\\n")
