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
    assert status == 0 and re.fullmatch(r"inkdesk \d+\.\d+\.\d+\n", printed)
