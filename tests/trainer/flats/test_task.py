import json

import cv2
import numpy as np
import pytest
import torch
from PIL import Image

import studio
from studio.assistants.flats.grouper import _Walk
from studio.errors import InkdeskError
from tests.assistants.flats.drawings import LEFT, OUTSIDE, RED, at, hints_for, two_rings
from trainer.flats.artwork import from_clip_art
from trainer.flats.pairs import read_pair, write_pair
from trainer.flats.synthetic.panels import Cast, panel
from trainer.flats.task import FlatsTask
from trainer.task import Setup


@pytest.fixture
def folder(tmp_path):
    for seed in range(3):
        write_pair(panel(np.random.default_rng(seed), Cast([], []), 400), tmp_path / str(seed))
    return tmp_path


def test_finetuning_teaches_both_networks(folder):
    task = FlatsTask(Setup("finetune", folder, torch.device("cpu"), settings={"crop": 64})).train()
    batch, losses = task.sample(np.random.default_rng(0)), []
    optimisers = task.optimisers()
    for _ in range(6):
        torch.manual_seed(0)
        losses.append(task(batch, 0.5))
        sum(losses[-1].values()).backward()
        for optimiser in optimisers:
            optimiser.step()
        task.zero_grad()
    assert all(losses[-1][name] < losses[0][name] for name in ("border", "embedding", "grouping"))


def test_the_command_scores_a_folder_and_its_model_colours_a_page(folder, tmp_path_factory, capsys):
    from trainer.cli import app

    weights = tmp_path_factory.mktemp("models") / "mine.safetensors"
    app(["finetune", "flats", str(folder), "-o", str(weights), "--steps", "1"], standalone_mode=False)
    app(["evaluate", "flats", str(folder), "--weights", str(weights)], standalone_mode=False)
    assert 0 < json.loads(capsys.readouterr().out)["wrong"] < 0.3
    hints = hints_for(two_rings(), {LEFT: RED, OUTSIDE: (0, 0, 0)})
    assert at(studio.flat(two_rings(), hints, weights=weights), LEFT) == RED


def test_unpaired_and_shaded_files_are_named(folder):
    (folder / "0.flat.png").unlink()
    noise = np.random.default_rng(0).integers(
        0, 256, (*read_pair(folder / "1.line.png").ink.shape, 3), np.uint8
    )
    Image.fromarray(noise).save(folder / "1.flat.png")
    with pytest.raises(InkdeskError) as raised:
        FlatsTask(Setup("finetune", folder, torch.device("cpu")))
    assert "no 0.flat.png" in str(raised.value) and "shaded" in str(raised.value)


def test_the_walkers_gradient_is_right():
    ends, targets = torch.tensor([[1, 1, 2, 2], [0, 2, 1, 3]]), torch.eye(4).double()[:, [0, 3]]
    steps = torch.tensor([0.3, 0.6, 0.2, 0.7], dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(lambda steps: _Walk.apply(steps, ends, targets), steps)


def test_a_shadow_in_clip_art_is_part_of_its_flat_and_a_fold_stays_a_line():
    art = np.zeros((300, 300, 4), np.uint8)
    art[50:250, 50:250], art[50:250, 150:250], art[200:250, 50:150] = (
        (230, 60, 60, 255),
        (60, 60, 230, 255),
        (200, 45, 45, 255),
    )
    for start, end in (((50, 50), (150, 250)), ((150, 50), (250, 250)), ((50, 100), (150, 100))):
        cv2.rectangle(art, start, end, (0, 0, 0, 255), 5)
    *areas, lines = from_clip_art(art, needs_outlines=True)
    assert len(areas) == 2
    assert sum(np.abs(np.diff(line)).sum() for line in lines.lines) * 316 == pytest.approx(1100, rel=0.05)
