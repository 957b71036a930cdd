import numpy as np
import pytest
import torch
from PIL import Image

import studio
from studio.assistants.search.vgg import VggEncoder
from studio.errors import InkdeskError
from tests.assistants.search.pictures import CAT, CUP, arc, drawn, photo
from trainer import loop
from trainer.search.metrics import instance_accuracy, mean_average_precision
from trainer.search.synthesis import distort
from trainer.search.task import SearchTask
from trainer.task import Setup

# The user's own signs, which mean nothing like what they look like.
SIGNS = {"bricks": CAT, "rocket": CUP, "astronaut": [arc(200, 200, 150, 60), arc(200, 200, 40, 140)]}


@pytest.fixture
def folder(tmp_path):
    root, rng = tmp_path / "data", np.random.default_rng(0)
    for name, strokes in SIGNS.items():
        for kind in "sketches", "photos":
            (root / kind / f"my {name}").mkdir(parents=True)
        for number in range(4):
            sketch = [300 * stroke + 200 for stroke in distort(strokes, rng).strokes]
            drawn(sketch).save(root / "sketches" / f"my {name}" / f"{number}.png")
            photo(name).rotate(4 * number).save(root / "photos" / f"my {name}" / f"{number}.jpg")
    return root


def task(mode, folder, weights=None, **settings):
    torch.manual_seed(0)
    return SearchTask(Setup(mode, folder, torch.device("cpu"), weights=weights, settings=settings))


def test_metrics_by_hand():
    scores, relevant = torch.tensor([[0.9, 0.8, 0.7, 0.1]]), torch.tensor([[False, True, False, True]])
    assert mean_average_precision(scores, relevant) == pytest.approx((1 / 2 + 2 / 4) / 2)
    assert instance_accuracy(scores, relevant, torch.tensor([1])) == 1


def test_every_bad_file_is_named(folder):
    (folder / "photos/my rocket/torn.jpg").write_text("no picture")
    Image.new("L", (64, 64), 255).save(folder / "sketches/my rocket/blank.png")
    photo("cat").save(folder / "stray.jpg")
    with pytest.raises(InkdeskError, match=r"(?s)torn\.jpg.*blank\.png.*stray\.jpg"):
        task("finetune", folder)


def test_a_subject_without_photos_is_named(folder):
    (folder / "photos/my rocket").rename(folder / "photos/rockets")
    with pytest.raises(InkdeskError, match="my rocket: has sketches but no photos"):
        task("finetune", folder)


def test_finetuning_teaches_new_subjects_to_the_library(folder, tmp_path):
    output = tmp_path / "mine.safetensors"
    run = loop.Run(task("finetune", folder, pairs=3), loop.Plan(output, 1, steps=24))
    assert run.train()
    assert run.state.best > run.state.before + 0.02
    library = studio.Library(weights=output)
    library.index(folder / "photos", shape_only=True)
    assert library.search(CAT, top=1)[0].path.parent.name == "my bricks"
    assert {"mAP_layer_1", "mAP_weighted"} < loop.measure(task("evaluate", folder, output)).keys()


def test_every_loss_of_the_default_recipe_reaches_the_weights(folder):
    figure = photo("cat").convert("RGBA").rotate(30, expand=True)
    for number in range(2):
        figure.save(folder / f"photos/my rocket/figure {number}.png")
    training = task("finetune", folder, doodles=2, scenes=6, pairs=2).train()
    losses = training(training.sample(np.random.default_rng(0)), 0.5)
    sum(losses.values()).backward()
    assert losses.keys() == {"match", "pair_subject", "subject", "scene_subject", "pose", "mask"}
    learning = [each for each in training.parameters() if each.requires_grad]
    assert all(each.grad is not None and each.grad.isfinite().all() for each in learning)


def test_the_paper_has_three_vggs_with_512_values_each():
    with torch.device("meta"):
        network = VggEncoder()
        assert network.sketches(torch.empty(2, 3, 224, 224)).subject.shape == (2, 3, 512)
    assert [sum(each.numel() for each in trunk.parameters()) for trunk in network.trunks] == [14_714_688] * 3
