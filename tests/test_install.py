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
    monkeypatch.setattr(start, "nvidia_card", lambda: (0, 0))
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


@pytest.mark.parametrize(
    ("answer", "build"),
    [
        (b"8.9, 581.29\r\n", "cu130"),
        (b"8.6, 560.35.03\n6.1, 560.35.03\n", "cu126"),  # the driver is too old for CUDA 13
        (b"6.1, 581.29\n", "cu126"),  # and here the card is
        (b"12.0, 575.64\n", "cu130"),  # the only build for it, once the driver is updated
        (b"3.5, 474.30\n", "cpu"),
        (b"[N/A], 581.29\n", "cpu"),
        (b"", "cpu"),
    ],
)
def test_the_build_of_torch_fits_the_card_and_its_driver(monkeypatch, answer, build):
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: subprocess.CompletedProcess([], 0, answer))
    assert start.torch_build() == build


@pytest.mark.parametrize(
    ("system", "build", "other_index"),
    [
        ("win32", "cu130", True),
        ("win32", "cpu", False),
        ("linux", "cpu", True),
        ("linux", "cu126", True),
        ("linux", "cu130", False),
        ("darwin", "cpu", False),
    ],
)
def test_the_default_index_is_the_last_resort_or_the_only_one(monkeypatch, system, build, other_index):
    tried = []
    monkeypatch.setattr(sys, "platform", system)
    monkeypatch.setattr(start, "succeeds", lambda *command: tried.append(command))  # each fails
    start.install_torch(build)
    exact = f"{start.TESTED_TORCH}+{build}"
    assert [command[-1] for command in tried] == [exact] * 2 * other_index + [start.TESTED_TORCH]
    assert [start.TORCH_INDEX + build in command for command in tried] == [False, True] * other_index + [
        False
    ]


@pytest.mark.parametrize(
    ("system", "machine", "named"), [("darwin", "x86_64", "Intel Macs"), ("win32", "arm64", "Windows on ARM")]
)
def test_a_computer_with_no_torch_is_told_so_at_once(commands, monkeypatch, system, machine, named):
    monkeypatch.setattr(sys, "platform", system)
    monkeypatch.setattr(start.platform, "machine", lambda: machine)
    monkeypatch.setattr(start.sysconfig, "get_platform", lambda: f"win-{machine}")
    with pytest.raises(SystemExit, match=f"no build for {named}"):
        start.set_up("")
    assert commands == []


CTRL_C_WHILE_WAITING = """
import signal, sys, threading, start
threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
sys.exit(start.wait_for([sys.executable, "-c", "import time; time.sleep(1); exit(7)"]))
"""


def test_ctrl_c_leaves_the_child_time_to_save():
    assert subprocess.call([sys.executable, "-c", CTRL_C_WHILE_WAITING], cwd=ROOT) == 7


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
