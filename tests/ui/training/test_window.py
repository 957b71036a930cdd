"""The Train window, with the real trainer behind it."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter

from studio.assistants.registry import ASSISTANTS
from studio.runtime.weights import read_config
from studio.ui.training.run import FinetunedModel
from studio.ui.training.window import TrainWindow

PATIENCE = 240_000


@pytest.fixture
def train(qtbot, answers):
    windows = []

    def make():
        windows.append(TrainWindow())
        qtbot.addWidget(windows[-1])
        windows[-1].show()
        return windows[-1]

    yield make
    for window in windows:
        window.shut_down()


@pytest.fixture
def cutouts(tmp_path):
    folder = tmp_path / "My cats 猫"
    folder.mkdir()
    for seed in range(4):
        image = Image.fromarray(np.random.default_rng(seed).integers(0, 256, (6, 6, 3), np.uint8)).resize(
            (200, 200)
        )
        alpha = Image.new("L", image.size)
        ImageDraw.Draw(alpha).ellipse((30, 40, 150 + 5 * seed, 170), 255)
        image.putalpha(alpha.filter(ImageFilter.GaussianBlur(5)))
        image.save(folder / f"{seed}.png")
    return folder


def choose(window, answers, folder):
    window.form.tasks.buttons["matte"].click()
    answers.path = folder
    window.form.browse.click()


def test_start_stop_resume_and_find_the_model(train, qtbot, answers, cutouts):
    window = train()
    assert not window.start_button.isEnabled()
    choose(window, answers, cutouts)
    window.form.minutes.setValue(5)
    window.start_button.click()
    qtbot.waitUntil(lambda: bool(window.loss.points) or not window.run, timeout=PATIENCE)
    assert "left" in window.status.text(), window.problems.toPlainText()
    assert not window.sample.view.image.isNull()
    with qtbot.waitSignal(window.ended, timeout=PATIENCE):
        window.stop_button.click()
    first_score = window.score.points[0]

    later = train()
    assert (later.start_button.text(), later.score.points[0]) == ("Resume", first_score)
    later.form.minutes.setValue(0.1)
    with qtbot.waitSignal(later.ended, timeout=PATIENCE):
        later.start_button.click()
    assert later.score.points[0] == first_score
    assert later.start_button.text() == "Start"
    model = ASSISTANTS["matte"].parameters["model"]
    listed = model.options()
    if later.status.text().startswith("Nothing improved"):
        assert listed == model.shipped
        shutil.copy(later.form.model.last, later.form.model.output)
    else:
        assert later.status.text().startswith("“My cats 猫” is ready")
        assert listed["My cats 猫.safetensors"] == "My cats 猫"
        assert read_config(model.resolve("My cats 猫.safetensors"), "matte")

    later.start_button.click()
    assert "already" in answers.asked[-1]
    assert later.run is None


def test_bad_files_are_named(train, qtbot, answers, cutouts):
    (cutouts / "broken.png").write_bytes(b"not a picture")
    window = train()
    choose(window, answers, cutouts)
    with qtbot.waitSignal(window.ended, timeout=PATIENCE):
        window.start_button.click()
    assert window.problems.isVisible()
    assert "broken.png" in window.problems.toPlainText()
    assert window.start_button.isVisible()


def test_a_wrong_folder_is_described_and_not_listed(train, qtbot, cutouts):
    window = train()
    window.form.tasks.buttons["search"].click()
    window.form.folder.setText(str(cutouts))
    with qtbot.waitSignal(window.ended, timeout=PATIENCE):
        window.start_button.click()
    printed = window.problems.toPlainText()
    assert "Expected: A folder for each subject" in printed and "Found: 4 pictures in no subfolder" in printed
    assert printed.count(".png") == 1


def test_it_asks_before_a_download(train, qtbot, answers, cutouts, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "no models"))
    shutil.copytree(cutouts, cutouts / "photos")
    window = train()
    window.form.tasks.buttons["cartoon"].click()
    window.form.folder.setText(str(cutouts))
    window.start_button.click()
    qtbot.waitUntil(lambda: not window.run, timeout=PATIENCE)
    assert " MB)" in "".join(answers.asked), window.problems.toPlainText()
    assert not list(tmp_path.glob("no models/**/*.safetensors"))


def test_stopping_before_the_first_step(train, qtbot, answers, cutouts):
    window = train()
    choose(window, answers, cutouts)
    window.start_button.click()
    with qtbot.waitSignal(window.ended, timeout=PATIENCE):
        window.stop_button.click()
    assert not window.problems.isVisible()
    assert not window.form.model.output.exists()


def test_a_killed_runs_log_is_read_up_to_its_checkpoint(train, answers):
    model = FinetunedModel("lines", "My style")
    model.checkpoint.parent.mkdir(parents=True)
    model.checkpoint.touch()
    lines = [
        json.dumps({"seconds": 60 * m, "fraction": m / 5, "losses": {"a": m, "b": 1}}) for m in (1, 2, 3, 2.5)
    ]
    model.log_file.write_text("\n".join([*lines, '{"seco', '{"step"']))
    window = train()
    assert window.loss.points == [(1, 2), (2, 3), (2.5, 3.5)]
    assert window.status.text() == "Stopped at 50%."
    answers.choice = "Discard"
    window.restart_button.click()
    assert (window.start_button.text(), window.loss.points) == ("Start", [])


def test_the_sample_has_more_room_than_the_curves(train, qtbot):
    window = train()
    qtbot.waitExposed(window)
    assert window.sample.height() > window.score.height()
