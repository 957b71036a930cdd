import csv
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from skimage import data

from studio.assistants.matte.dino import GRID
from studio.assistants.matte.subject_network import TASK, SubjectNet
from studio.runtime.networks import read_network
from tests.assistants.matte.scenes import need_models, scene
from trainer import loop
from trainer.matte.subject import composites, labels
from trainer.matte.subject.task import SubjectTask, _mirror
from trainer.matte.subject.views import is_held_out
from trainer.task import Setup


def save_pair(group, name, kind):
    for part, pixels, suffix in ("image", scene(kind).picture, "jpg"), ("alpha", scene(kind).alpha, "png"):
        (group / part).mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(group / part / f"{name}.{suffix}")
    return group / "image" / f"{name}.jpg"


@pytest.mark.parametrize("kind", composites.KINDS)
def test_a_composite_has_its_subjects_alpha(tmp_path, kind):
    import qtawesome

    Image.fromarray(np.dstack([scene("solid").colour, scene("solid").alpha])).save(tmp_path / "cut.png")
    Image.fromarray(data.rocket()).save(tmp_path / "scene.jpg")
    cut_outs, fonts = [tmp_path / "cut.png"], sorted(Path(qtawesome.__file__).parent.rglob("font*solid*.ttf"))
    labelled = [save_pair(tmp_path, "photo", "solid")]
    sources = composites.Sources(
        cut_outs, labelled, labelled, cut_outs, cut_outs, fonts, [tmp_path / "scene.jpg"]
    )
    picture, alpha = composites.composite(kind, sources, np.random.default_rng(0))
    assert picture.size == alpha.size and alpha.getextrema() == (0, 0 if kind == "nothing" else 255)


def test_mirroring_moves_pixels_contact_and_tokens_together():
    columns = torch.arange(GRID).expand(2, GRID, GRID)
    batch = {
        "pixels": columns[..., None].clone(),
        "contact": columns[:, None].clone(),
        "tokens": torch.cat([torch.full((2, 1), -1), columns.flatten(1)], 1)[..., None],
    }
    _mirror(batch, torch.tensor([True, False]))
    for maps in batch["pixels"], batch["contact"], batch["tokens"][:, 1:]:
        assert torch.equal(maps.reshape(columns.shape), torch.stack([columns[0].flip(1), columns[1]]))


def test_every_labelled_box_lies_in_its_photo():
    with Path(labels.__file__).with_suffix(".csv").open() as file:
        boxes = " ".join(row["boxes"] for row in csv.DictReader(file)).replace(";", " ").split()
    boxes = np.array(boxes, int).reshape(-1, 4)
    assert boxes.min() >= 0 and boxes.max() <= 100 and (boxes[:, 2:] > boxes[:, :2]).all()


def test_training_lowers_the_held_out_error_and_saves_usable_weights(tmp_path):
    need_models()
    names = {is_held_out(Path(str(number))): number for number in range(60)}
    for number in names.values():
        save_pair(tmp_path / "data" / "everyday", number, "solid")
    settings = {"groups": {"everyday": (1, 1)}, "batch": 1, "width": 32, "depth": 1, "rate": 5e-3}
    torch.manual_seed(0)
    task = SubjectTask(Setup("train", tmp_path / "data", torch.device("cpu"), settings=settings))
    before = loop.measure(task)["mae"]
    loop.Run(task, loop.Plan(tmp_path / "subject.safetensors", 1, steps=30)).train()
    task.network = read_network(TASK, SubjectNet, tmp_path / "subject.safetensors")
    assert loop.measure(task)["mae"] < 0.5 * before
