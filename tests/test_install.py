"""Setting up from a checkout, and running from a built wheel."""

import configparser
import os
import shlex
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import start

ROOT = Path(__file__).parents[1]


@pytest.fixture
def commands(tmp_path, monkeypatch):
    """`start.py` in an empty checkout, with its commands recorded instead of run."""
    seen = []

    def record(*command):
        seen.append(" ".join(map(str, command[1:])))
        start.PYTHON.parent.mkdir(exist_ok=True)
        start.PYTHON.touch()
        return "find_spec('torch')" not in seen[-1] and not (tmp_path / "offline").exists()

    (tmp_path / "pyproject.toml").write_text("one")
    monkeypatch.setattr(start, "ROOT", tmp_path)
    monkeypatch.setattr(start, "VENV", tmp_path / ".venv")
    monkeypatch.setattr(start, "PYTHON", tmp_path / ".venv" / "python")
    monkeypatch.setattr(start, "succeeds", record)
    return seen


def test_it_installs_once_and_again_when_the_dependencies_change(commands, tmp_path):
    start.set_up("")
    assert commands[0].startswith("-m venv")
    assert commands[-1].endswith("-e .")
    commands.clear()
    start.set_up("")
    assert commands == []
    (tmp_path / "pyproject.toml").write_text("two")
    start.set_up("")
    assert commands[-1].endswith("-e .")
    assert not any(command.startswith("-m venv") for command in commands)


def test_a_failed_set_up_is_tried_again(commands, tmp_path):
    (tmp_path / "offline").touch()
    with pytest.raises(SystemExit):
        start.set_up("")
    (tmp_path / "offline").unlink()
    start.set_up("")
    assert commands[-1].endswith("-e .")


@pytest.mark.skipif(sys.platform != "linux", reason="desktop entries are for Linux")
def test_the_desktop_entry(inkdesk, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setattr(sys, "executable", '/home/猫 "art"/bin/python')
    assert inkdesk("shortcut")[0] == 0
    file = configparser.ConfigParser(interpolation=None)
    file.read(tmp_path / "applications/inkdesk.desktop", encoding="utf-8")
    entry = file["Desktop Entry"]
    assert shlex.split(entry["Exec"].replace("\\\\", "\\"))[0] == sys.executable
    assert Path(entry["Icon"]).is_file()
    inkdesk("shortcut", "--remove")
    assert not list(tmp_path.rglob("*.desktop"))


FROM_THE_WHEEL = """
import sys, studio, trainer.cli
from studio.ui.app.startup import make_application
from studio.ui.app.window import Window
from studio.cli import main
assert studio.__file__.startswith(sys.argv[1]) and trainer.cli.__file__.startswith(sys.argv[1])
assert not make_application().windowIcon().pixmap(32).isNull()
window = Window()
window.show()
assert not window.grab().isNull() and window.close()
sys.argv[1:] = ["clean", sys.argv[1] + "/studio/resources/sample.png", "-o", "ink.svg", "--outline"]
main()
"""


def test_a_wheel_works_outside_the_checkout(tmp_path):
    pytest.importorskip("hatchling")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site := tmp_path / "site")
    for folder in ("weights", "resources"):
        shipped = {path.name for path in (ROOT / folder).iterdir() if path.is_file()}
        assert shipped <= {path.name for path in (site / "studio" / folder).iterdir()}
    environment = os.environ | {"PYTHONPATH": str(site), "HF_HUB_OFFLINE": "1"}
    subprocess.run([sys.executable, "-c", FROM_THE_WHEEL, site], cwd=tmp_path, env=environment, check=True)
    assert "<path" in (tmp_path / "ink.svg").read_text()
