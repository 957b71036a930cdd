import plistlib
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from studio.integration import shortcut


@pytest.mark.skipif(sys.platform == "win32", reason="the bundle's launcher needs a POSIX shell")
def test_the_macos_bundle_starts_this_python_and_takes_drawings(tmp_path, monkeypatch):
    python = tmp_path / "猫's $art" / "python"
    python.parent.mkdir()
    python.write_text('#!/bin/sh\nprintf "%s|" "$@"')
    python.chmod(0o755)
    contents = tmp_path / "Applications/Inkdesk.app/Contents"
    Image.init()
    with monkeypatch.context() as mac:
        mac.setenv("HOME", str(tmp_path))
        mac.setattr(shortcut, "sys", type("sys", (), {"platform": "darwin", "executable": str(python)}))
        shortcut.shortcut()
        described = plistlib.loads((contents / "Info.plist").read_bytes())
        launcher = contents / "MacOS" / described["CFBundleExecutable"]
        assert subprocess.check_output([launcher, "a b.ora"]) == b"-P|-m|studio|a b.ora|"
        assert Image.open(contents / "Resources" / described["CFBundleIconFile"]).format == "ICNS"
        assert {"ora", "psd", "png"} <= set(described["CFBundleDocumentTypes"][0]["CFBundleTypeExtensions"])
        shortcut.shortcut(remove=True)
    assert not list((tmp_path / "Applications").iterdir())


@pytest.mark.skipif(sys.platform != "win32", reason="links are for Windows")
def test_the_windows_link_opens_no_console(inkdesk, tmp_path, monkeypatch):
    import pythoncom
    from win32com.shell import shell

    assert shortcut._start_menu().is_dir()
    (menu := tmp_path / "猫 menu").mkdir()
    monkeypatch.setattr(shortcut, "_start_menu", lambda: menu)
    assert inkdesk("shortcut")[0] == 0
    link = pythoncom.CoCreateInstance(
        shell.CLSID_ShellLink, None, pythoncom.CLSCTX_INPROC_SERVER, shell.IID_IShellLink
    )
    link.QueryInterface(pythoncom.IID_IPersistFile).Load(str(menu / "Inkdesk.lnk"))
    target = Path(link.GetPath(shell.SLGP_RAWPATH)[0])
    assert target.name == "pythonw.exe" and target.exists() and link.GetArguments() == "-P -m studio"
    with Image.open(link.GetIconLocation()[0]) as icon:
        assert icon.format == "ICO"
    inkdesk("shortcut", "--remove")
    assert not list(menu.iterdir())
