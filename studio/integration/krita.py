"""`inkdesk krita`: copies the plug-in in `resources/krita` to where Krita looks, and turns it on."""

import json
import re
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer
from platformdirs import user_config_path, user_data_path

import studio
from studio.assistants.terminal import say
from studio.paths import RESOURCES

_SWITCH = b"enable_inkdesk="


def krita(remove: Annotated[bool, typer.Option("--remove", help="Take it out again.")] = False) -> None:
    """Add Clean, Flats, Cut Out and Cartoon to Krita's Tools > Scripts menu."""
    from studio.files.atomic import write_atomically

    kritarc = _kritarc()
    settings = kritarc.read_bytes() if kritarc.exists() else b""
    plugins = _resource_folder(settings) / "pykrita"
    if (plugins / "inkdesk").exists():
        shutil.rmtree(plugins / "inkdesk")
    if remove:
        (plugins / "inkdesk.desktop").unlink(missing_ok=True)
    else:
        source = RESOURCES / "krita"
        for file in [source / "inkdesk.desktop", *source.glob("inkdesk/*.py")]:
            write_atomically(plugins / file.relative_to(source), file.read_bytes())
        launch = {"python": sys.executable, "folder": str(Path(studio.__file__).parents[1])}
        write_atomically(plugins / "inkdesk" / "launch.json", json.dumps(launch))
    if (switched := _switched(settings, not remove)) != settings:
        write_atomically(kritarc, switched)
    if remove:
        say(f"Removed the plug-in from {plugins}")
    else:
        say(f"Added the plug-in to {plugins}\nStart Krita again, and look under Tools > Scripts > Inkdesk.")


def _kritarc() -> Path:
    folder = Path.home() / "Library/Preferences" if sys.platform == "darwin" else user_config_path()
    return folder / "kritarc"


def _resource_folder(settings: bytes) -> Path:
    """The user can move it, in Krita's settings."""
    chosen = re.search(rb"^ResourceDirectory=([^\r\n]+)", settings, re.MULTILINE)
    return Path(chosen[1].decode()) if chosen else user_data_path("krita", appauthor=False, roaming=True)


def _switched(settings: bytes, on: bool) -> bytes:
    """Changes one line: configparser would neither read all of KDE's format nor write it back the same."""
    lines = [line for line in settings.splitlines(keepends=True) if not line.startswith(_SWITCH)]
    if on:
        if b"[python]" not in map(bytes.strip, lines):
            lines += [b"\n", b"[python]\n"]
        group = [line.strip() for line in lines].index(b"[python]")
        lines.insert(group + 1, _SWITCH + b"true\n")
    return b"".join(lines)
