"""`inkdesk shortcut`: a Start menu link, an application bundle or a desktop entry that opens the window."""

import re
import shlex
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer
from platformdirs import user_data_path

from studio.assistants.terminal import say
from studio.paths import APPLICATION_ID, RESOURCES, data_folder

_ARGUMENTS = "-P -m studio"
_PURPOSE = "Ink roughs, find references, cut out subjects and cartoonize photos"
_ENTRY = f"""\
[Desktop Entry]
Type=Application
Name=Inkdesk
GenericName=Drawing assistant
Comment={_PURPOSE}
Exec={{python}} {_ARGUMENTS} %F
Icon={{icon}}
Categories=Graphics;2DGraphics;RasterGraphics;
MimeType=image/openraster;image/vnd.adobe.photoshop;application/x-krita;image/png;image/jpeg;image/tiff;
StartupWMClass=Inkdesk
"""


def shortcut(remove: Annotated[bool, typer.Option("--remove", help="Take it out again.")] = False) -> None:
    """Add Inkdesk to the Start menu, to Applications, or to Linux's applications menu."""
    if sys.platform == "win32":
        path, write = _start_menu() / "Inkdesk.lnk", _write_link
    elif sys.platform == "darwin":
        path, write = Path.home() / "Applications" / "Inkdesk.app", _write_bundle
    else:
        path, write = user_data_path() / "applications" / "inkdesk.desktop", _write_desktop_entry
    if not remove:
        write(path)
    elif not path.exists():
        return say(f"There is no shortcut at {path}")
    else:
        (shutil.rmtree if path.is_dir() else Path.unlink)(path)
    say(f"{'Removed' if remove else 'Added'} {path}")


def _start_menu() -> Path:
    from win32com.shell import shell, shellcon

    return Path(shell.SHGetFolderPath(0, shellcon.CSIDL_PROGRAMS, None, 0))


def _write_link(path: Path) -> None:
    import pythoncom
    from win32com.propsys import propsys, pscon
    from win32com.shell import shell

    _write_icon(icon := data_folder().absolute() / "inkdesk.ico")
    link = pythoncom.CoCreateInstance(
        shell.CLSID_ShellLink, None, pythoncom.CLSCTX_INPROC_SERVER, shell.IID_IShellLink
    )
    link.SetPath(str(Path(sys.executable).with_name("pythonw.exe")))  # which opens no console
    link.SetArguments(_ARGUMENTS)
    link.SetDescription(_PURPOSE)
    link.SetIconLocation(str(icon), 0)
    # The window has the same id, so that pinning it to the taskbar pins this link.
    properties = link.QueryInterface(propsys.IID_IPropertyStore)
    properties.SetValue(pscon.PKEY_AppUserModel_ID, propsys.PROPVARIANTType(APPLICATION_ID))
    properties.Commit()
    link.QueryInterface(pythoncom.IID_IPersistFile).Save(str(path), True)


def _write_bundle(path: Path) -> None:
    import plistlib

    from studio.files.atomic import write_atomically
    from studio.files.formats import FORMATS

    documents = {
        "CFBundleTypeName": "Drawing or picture",
        "CFBundleTypeExtensions": [suffix[1:] for it in FORMATS if it.signature for suffix in it.suffixes],
        "CFBundleTypeRole": "Editor",
        "LSHandlerRank": "Alternate",  # under Open With, and taking no file type from another program
    }
    description = {
        "CFBundleName": "Inkdesk",
        "CFBundleIdentifier": APPLICATION_ID,
        "CFBundlePackageType": "APPL",
        "CFBundleExecutable": "inkdesk",
        "CFBundleIconFile": "inkdesk.icns",
        "CFBundleDocumentTypes": [documents],
        "LSArchitecturePriority": ["arm64"],  # a script would start under Rosetta, where torch does not load
        "NSHighResolutionCapable": True,
    }
    write_atomically(path / "Contents/Info.plist", plistlib.dumps(description))
    _write_icon(path / "Contents/Resources/inkdesk.icns")
    launcher = path / "Contents/MacOS/inkdesk"
    write_atomically(launcher, f'#!/bin/sh\nexec {shlex.quote(sys.executable)} {_ARGUMENTS} "$@"\n')
    launcher.chmod(0o755)


def _write_icon(path: Path) -> None:
    from PIL import Image

    from studio.files.atomic import atomic_write

    with Image.open(RESOURCES / "inkdesk.png") as icon, atomic_write(path) as file:
        icon.save(file, path.suffix[1:])


def _write_desktop_entry(path: Path) -> None:
    """As freedesktop.org specifies it."""
    from studio.files.atomic import write_atomically

    python = '"' + re.sub(r'["`$\\]', r"\\\g<0>", sys.executable).replace("%", "%%") + '"'
    write_atomically(path, _ENTRY.format(python=_value(python), icon=_value(str(RESOURCES / "inkdesk.svg"))))


def _value(text: str) -> str:
    return text.replace("\\", "\\\\").replace("\n", "\\n")
