"""What every command that takes `IN... -o OUT` shares."""

import io
import re
import signal
import sys

import pytest
from PIL import Image

from studio.__main__ import main


@pytest.fixture
def photo(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "art/older").mkdir(parents=True)
    Image.linear_gradient("L").resize((48, 48)).save("art/cat.jpg")
    Image.linear_gradient("L").resize((48, 48)).point(lambda v: v // 86 * 127.5).save("trimap.png")
    return tmp_path / "art/cat.jpg"


@pytest.mark.parametrize("command", [["clean"], ["cartoon"], ["matte", "--trimap", "trimap.png"]])
def test_a_file_that_was_not_typed_is_replaced_only_with_overwrite(inkdesk, photo, command):
    (other := photo.with_suffix(".png")).write_text("mine")
    status, _, said = inkdesk(*command, photo, "-o", "art/")
    assert status == 0 and "cat-2.png" in said and other.read_text() == "mine"
    assert inkdesk(*command, photo, "-o", "art/", "--overwrite")[0] == 0
    assert other.read_bytes() == photo.with_name("cat-2.png").read_bytes()


def test_a_skipped_subfolder_is_named(inkdesk, photo):
    status, _, said = inkdesk("cartoon", "art", "-o", "out/")
    assert status == 0 and "Skipped in art (subfolders): older" in said


def test_a_dash_is_standard_input_or_output(photo, monkeypatch, capsysbinary, tmp_path):
    monkeypatch.setattr(sys, "argv", ["inkdesk", "cartoon", "-", "-o", "-"])
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(photo.read_bytes())))
    with pytest.raises(SystemExit) as stop:
        main()
    assert not stop.value.code and not (tmp_path / "-").exists()
    assert Image.open(io.BytesIO(capsysbinary.readouterr().out)).size == (48, 48)


def test_standard_output_takes_one_picture(inkdesk, photo):
    status, _, said = inkdesk("cartoon", photo, "trimap.png", "-o", "-")
    assert status == 1 and "one picture" in said


def test_ctrl_c_while_the_command_loads_is_quiet(monkeypatch):
    monkeypatch.setattr("studio.cli.new_app", lambda _: signal.default_int_handler(signal.SIGINT, None))
    with pytest.raises(SystemExit, match="130"):
        main()


def test_version(inkdesk):
    status, printed, _ = inkdesk("--version")
    assert status == 0 and re.fullmatch(r"inkdesk \d+\.\d+\.\d+(\.dev\d+)?\n", printed)


def test_wildcards_that_the_shell_left_are_expanded(inkdesk, photo, tmp_path):
    for name in ("scan [1]a.png", "scan [1]b.png", "scan 1c.png"):
        Image.open(photo).save(tmp_path / "art" / name)
    status, _, said = inkdesk("cartoon", "art/scan [1]?.png", tmp_path / "art/*.jpg", "*.tif", "-o", "out/")
    assert sorted(path.stem for path in (tmp_path / "out").iterdir()) == ["cat", "scan [1]a", "scan [1]b"]
    assert status == 1 and "*.tif" in said


def test_a_mistyped_command_says_so_and_a_file_opens_the_window(inkdesk, photo, monkeypatch):
    opened = []
    monkeypatch.setattr("studio.ui.app.startup.run", lambda files: opened.append(files) or 0)
    status, _, said = inkdesk("claen", photo, "-o", "out/")
    assert status == 2 and "No such command 'claen'" in said and "'clean'" in said
    assert inkdesk("claen")[0] == 2 and not opened
    for typed, meant in (("cutout", "matte"), ("Cut-out", "matte"), ("lines", "clean")):
        status, _, said = inkdesk(typed, photo, "-o", "out/")
        assert status == 2 and f"'{meant}'" in said
    photo.with_name("scan").touch()
    monkeypatch.chdir(photo.parent)
    for arguments in ([], ["scan"], ["new.ora"], ["*.jpg"]):
        assert inkdesk(*arguments)[0] == 0
    assert [[path.name for path in files] for files in opened] == [[], ["scan"], ["new.ora"], ["cat.jpg"]]


def test_it_runs_without_a_console(photo, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "argv", ["inkdesk", "cartoon", str(photo), "-o", "out.png"])
    monkeypatch.setattr(sys, "stdout", None)
    monkeypatch.setattr(sys, "stderr", None)
    with pytest.raises(SystemExit):
        main()
    with sys.stderr:
        assert sys.stderr.write("a library's progress bar: ▏") and (tmp_path / "out.png").exists()
