"""Installing the plug-in, and using it in a real Krita under Xvfb."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw
from skimage import data

from studio.assistants.matte.models import DINO
from studio.integration import krita
from studio.paths import RESOURCES

RED = (220, 40, 40)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_it_installs_where_krita_looks_and_changes_one_setting(inkdesk, tmp_path, monkeypatch, ending):
    resources, kritarc = tmp_path / "猫 brushes", tmp_path / "kritarc"
    lines = [f"ResourceDirectory={resources.as_posix()}", "a[$e]=100%", "", "[python]", "enable_x=true", ""]
    kritarc.write_bytes(before := ending.join(lines).encode())
    monkeypatch.setattr(krita, "_kritarc", lambda: kritarc)
    for _ in range(2):
        assert inkdesk("krita")[0] == 0
    assert kritarc.read_bytes() == before.replace(b"enable_x", b"enable_inkdesk=true\nenable_x")
    assert json.loads((resources / "pykrita/inkdesk/launch.json").read_text())["python"] == sys.executable
    assert inkdesk("krita", "--remove")[0] == 0
    assert kritarc.read_bytes() == before and not list((resources / "pykrita").iterdir())


def make_pictures(folder):
    Image.open(RESOURCES / "sample.png").resize((320, 240)).save(folder / "rough.png")
    Image.fromarray(data.astronaut()).resize((160, 160)).save(folder / "photo.png")
    lines, hints = Image.new("RGBA", (320, 240)), Image.new("RGBA", (320, 240))
    lines.save(folder / "empty.png")
    ImageDraw.Draw(lines).ellipse((60, 40, 260, 200), outline="black", width=4)
    ImageDraw.Draw(hints).ellipse((150, 110, 170, 130), RED)
    lines.save(folder / "lines.png")
    hints.save(folder / "hints.png")


@pytest.fixture(scope="module")
def used(tmp_path_factory):
    """The report of `krita_driver.py`, with the drawing as it looked after each command."""
    if not (shutil.which("krita") and shutil.which("xvfb-run")):
        pytest.skip("needs Krita with its Python plug-ins, and xvfb-run")
    make_pictures(folder := tmp_path_factory.mktemp("krita"))
    places = {"XDG_DATA_HOME": "data", "XDG_CONFIG_HOME": "config", "DRIVER_FOLDER": ".", "TMPDIR": "."}
    environment = os.environ | {name: str(folder / place) for name, place in places.items()}
    environment |= {"QT_QPA_PLATFORM": "xcb", "HF_HUB_OFFLINE": "1"}
    subprocess.run([sys.executable, "-m", "studio", "krita"], env=environment, check=True)
    plugins = folder / "data/krita/pykrita"
    shutil.copy(Path(__file__).with_name("krita_driver.py"), plugins / "driver.py")
    entry = (plugins / "inkdesk.desktop").read_text()
    (plugins / "driver.desktop").write_text(entry.replace("=inkdesk", "=driver"))
    with (folder / "config/kritarc").open("a") as file:
        file.write("enable_driver=true\n")
    (folder / "config/kritadisplayrc").write_text("[General]\nOpenGLRenderer=none\n")
    # Debian's Krita looks for its Python's library beside the first python3 on the PATH.
    environment["PATH"] = os.defpath
    command = ["xvfb-run", "-a", "timeout", "600", shutil.which("krita"), "--nosplash"]
    subprocess.run(command, env=environment, check=True)
    report = json.loads((folder / "report.json").read_text())
    assert "error" not in report, report["error"]
    for file in folder.glob("*.out.png"):
        report[file.name.split(".")[0]]["pixels"] = np.asarray(Image.open(file).convert("RGB")).astype(int)
    return report | {"folder": folder}


def test_the_menu_has_the_four_commands(used):
    assert used["menu"] == ["Clean", "Flats", "Cut Out", "Cartoon"]


def test_clean_adds_ink_above_the_rough_and_undo_takes_it_away(used):
    assert used["clean"]["progress"] and not used["clean"]["messages"]
    assert used["clean"]["layers"] == [["Rough", True, "normal"], ["Ink", True, "normal"]]
    black = [(used[case]["pixels"].max(2) < 30).sum() for case in ("stop", "clean")]
    assert black[1] > black[0] + 200
    assert used["undone"] == ["Rough"]


def test_stop_ends_the_process_and_leaves_nothing(used):
    assert len(used["stop"]["layers"]) == 1 and not used["stop"]["messages"]
    assert not Path(f"/proc/{used['stop']['stopped']}").exists()
    assert not list(used["folder"].glob("inkdesk-*"))


def test_flats_go_under_the_lines_in_the_colours_of_the_hints_layer(used):
    assert [name for name, *_ in used["flat"]["layers"]] == ["Hints", "Flats", "Lines"]
    pixels = used["flat"]["pixels"]
    assert tuple(pixels[120, 80]) == RED and tuple(pixels[120, 61]) == (0, 0, 0)


def test_a_cartoon_keeps_its_place_and_colours_in_a_16_bit_linear_drawing(used):
    import studio

    assert [name for name, *_ in used["cartoon"]["layers"]] == ["Photo", "Cartoon"]
    expected = np.asarray(studio.cartoonize(Image.open(used["folder"] / "photo.png")))
    assert np.abs(used["cartoon"]["pixels"][40:200, 100:260] - expected).mean() < 2


def test_cut_out_hides_its_photo_or_says_what_it_could_not_download(used):
    if DINO.folder():
        assert used["matte"]["layers"] == [["Photo", False, "normal"], ["Cut-out", True, "normal"]]
    else:
        assert "Could not download" in used["matte"]["messages"][0]
        assert used["matte"]["layers"] == [["Photo", True, "normal"]]


def test_nothing_to_work_on_is_explained(used):
    assert used["no drawing"]["messages"] == ["Open a drawing, and choose a layer."]
    assert used["empty"]["messages"] == ["“<b>猫” has nothing on the canvas."]
