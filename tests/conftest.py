import os
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """A fresh data folder, so that no test meets the user's autosaves, library or models."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("INKDESK_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def qapp_cls():
    from studio.ui.canvas.proximity import Application

    return Application


@pytest.fixture(scope="session")
def shared():
    """The folder of measuring data, which is not part of the repository."""
    if not (SHARED / "data").is_dir():
        pytest.skip("../shared/data is not here")
    return SHARED / "data"


@pytest.fixture(scope="session")
def with_real():
    """Lists the input that a test made and, where the measuring data is here, its real counterpart."""
    return lambda made, real: [made, SHARED / real] if (SHARED / "data").is_dir() else [made]


@pytest.fixture(scope="session")
def symlinks(tmp_path_factory):
    """Windows makes symbolic links only in developer mode, and Wine only pretends to."""
    link = tmp_path_factory.mktemp("links") / "link"
    with suppress(OSError):
        link.symlink_to("target")
    if not link.is_symlink():
        pytest.skip("symbolic links can't be made here")


@pytest.fixture
def stand_in_mps():
    """Makes `device="mps"` work on this thread, and fails at any use of it outside `device_gate`."""
    from tests.runtime.stand_in import StandInMps

    with StandInMps() as device:
        yield device
    assert device.operations, "nothing ran on the device"


@pytest.fixture
def inkdesk(monkeypatch, capsys):
    """Run the `inkdesk` command in this process; returns its exit status, stdout and stderr."""
    from studio.cli import main

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["inkdesk", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or 0, *capsys.readouterr()

    return run


@pytest.fixture
def toy():
    """Registers one more assistant. Ask for it before `window`."""
    from studio.assistants.registry import ASSISTANTS, register
    from tests.assistants.toy import TOY

    register(TOY)
    yield TOY
    del ASSISTANTS[TOY.name]
