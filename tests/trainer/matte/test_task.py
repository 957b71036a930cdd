import numpy as np
import pytest
import torch
from PIL import Image
from scipy import ndimage
from torch import nn

import studio
from studio.assistants.matte.deformable import DeformableConv
from studio.assistants.matte.network import build
from studio.errors import InkdeskError
from tests.assistants.matte.scenes import difference, scene
from trainer import loop
from trainer.matte import camera, trimaps
from trainer.matte.metrics import errors
from trainer.matte.task import MatteTask
from trainer.task import Setup

SMALL = {"batch": 2, "crop": 64, "tile": 128, "checks": 4, "tiles": 12, "pretrained": False}


@pytest.fixture
def folder(tmp_path):
    """Two photos with mattes and two cut-outs."""
    root = tmp_path / "data"
    for part in ("image", "alpha"):
        (root / part).mkdir(parents=True)
    for kind in ("fur", "hair"):
        Image.fromarray(scene(kind).picture).save(root / "image" / f"{kind}.jpg")
        Image.fromarray(scene(kind).alpha).save(root / "alpha" / f"{kind}.png")
    for kind in ("net", "foliage"):
        Image.fromarray(np.dstack([scene(kind).colour, scene(kind).alpha])).save(root / f"{kind}.png")
    return root


def task(mode, folder, recipe="default", **settings):
    torch.manual_seed(0)
    return MatteTask(Setup(mode, folder, torch.device("cpu"), recipe, settings=settings))


@pytest.mark.parametrize("extras", [True, False])
def test_the_network_learns_with_and_without_batch_norm_and_deformable_taps(folder, extras):
    learner = task("train", folder, **SMALL, norm=extras, deform=extras, rate=3e-4)
    (optimiser,), batch, history = learner.optimisers(), learner.sample(np.random.default_rng(0)), []
    for _ in range(15):
        torch.manual_seed(0)
        loss = sum(learner(batch, 0.0).values())
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        history.append(loss.item())
    assert history[-1] < 0.9 * history[0]


def test_finetuned_weights_work_in_the_product(folder, tmp_path):
    output = tmp_path / "mine.safetensors"
    assert loop.Run(task("finetune", folder, **SMALL), loop.Plan(output, 1, steps=2)).train()
    assert (
        difference(studio.matte(scene().picture, scene().trimap, mask=True, weights=output), scene().alpha)
        < 0.05
    )


def test_finetuning_starts_from_the_shipped_model_and_keeps_its_statistics(folder):
    tuned = task("finetune", folder, **SMALL).train()
    before = tuned.network.state_dict()["stem.1.running_mean"].clone()
    losses = tuned(tuned.sample(np.random.default_rng(0)), 0.0)
    assert set(losses) == {"alpha", "detail", "rough"}
    assert loop.measure(tuned)["sad"] < 0.7 * loop.measure(task("train", folder, **SMALL))["sad"]
    assert torch.equal(tuned.network.state_dict()["stem.1.running_mean"], before)


def test_every_bad_file_is_named(folder):
    Image.new("RGB", (50, 50)).save(folder / "image" / "lonely.png")
    Image.new("L", (50, 50)).save(folder / "alpha" / "orphan.png")
    Image.new("L", (50, 50)).save(folder / "alpha" / "fur.png")
    Image.new("RGB", (50, 50)).save(folder / "opaque.png")
    (folder / "broken.png").write_bytes(b"not a picture")
    with pytest.raises(InkdeskError) as refusal:
        task("finetune", folder)
    for words in (
        "lonely.png has no matte",
        "orphan.png has no photo",
        "fur.png is 50 x 50",
        "opaque.png has no",
        "broken.png",
    ):
        assert words in str(refusal.value)


def test_evaluation_gives_the_papers_metrics(folder):
    scores = loop.measure(task("evaluate", folder))
    assert list(scores) == ["sad", "mse", "grad", "conn"]
    assert min(scores.values()) > 0 and scores["mse"] < 0.05


def test_metrics_of_a_known_error():
    truth = np.zeros((40, 40))
    truth[:, :20] = 1
    alpha = truth.copy()
    alpha[10:20, 28:38] = 0.5  # an island
    assert set(errors(truth, truth, truth >= 0).values()) == {0}
    found = errors(alpha, truth, truth >= 0)
    assert (found["sad"], found["mse"], found["conn"]) == pytest.approx((0.05, 25 / 1600, 0.05))
    assert found["grad"] > 0


def test_the_paper_network_has_the_published_layers():
    with torch.device("meta"):
        network = build(paper=True)
        (alpha,) = network(torch.empty(2, 4, 320, 320))
    convolutions = [
        layer
        for layer in network.encoder.modules()
        if isinstance(layer, nn.Conv2d) and layer.out_channels != 18
    ]
    deformable = [number for number, layer in enumerate(convolutions) if isinstance(layer, DeformableConv)]
    assert len(convolutions) == 13 and deformable == [5, 6, 8, 9, 11, 12]
    assert sum(isinstance(layer, nn.BatchNorm2d) for layer in network.modules()) == 20
    assert alpha.shape == (2, 1, 320, 320)


@pytest.mark.parametrize("make", [trimaps.varied_trimaps, trimaps.eroded_trimaps])
def test_random_trimaps_never_contradict_the_matte(make):
    torch.manual_seed(0)
    alpha = torch.from_numpy(scene().alpha[::2, :384:2] / np.float32(255)).expand(12, 1, -1, -1)
    trimap = make(alpha)
    assert (alpha - trimap)[trimap != 0.5].abs().max() <= 0.04
    assert len({int(each.sum()) for each in trimap}) > 6


def test_trimap_margins_are_euclidean():
    inside = scene().alpha > 128
    exact = np.minimum(ndimage.distance_transform_edt(inside), trimaps.REACH) ** 2
    assert np.allclose(trimaps._squared_distance(torch.from_numpy(inside)[None, None])[0, 0], exact)


def test_each_picture_is_blurred_by_its_own_gaussian():
    planes, sigmas = torch.rand(2, 3, 120, 120), [0.6, 5.0]
    blurred = camera.blur(planes, torch.tensor(sigmas).view(2, 1, 1, 1))
    for picture, result, sigma in zip(planes, blurred, sigmas, strict=True):
        wanted = ndimage.gaussian_filter(picture, (0, sigma, sigma), truncate=5)
        assert np.allclose(result[:, 25:-25, 25:-25], wanted[:, 25:-25, 25:-25], atol=1e-4)
