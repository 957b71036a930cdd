import json

import cv2
import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import save_file
from skimage import data as samples

import studio
from studio.assistants.cartoon import representations
from studio.assistants.cartoon.light import TONE_STEPS, from_log
from studio.assistants.cartoon.network import Generator, WhiteBoxGenerator
from studio.assistants.matte.models import DINO
from studio.errors import InkdeskError
from studio.runtime.weights import finetuned_folder, metadata
from trainer import loop
from trainer.cartoon import data, losses, metrics
from trainer.cartoon.targets import styles
from trainer.cartoon.task import CartoonTask
from trainer.task import Setup
from trainer.vgg import VGG16

SMALL = {"tiles": 4, "batch": 2, "crop": 64}
JOINT = {"surface", "texture", "structure", "content", "variation", "discriminators"}


@pytest.fixture
def pretrained(monkeypatch):
    monkeypatch.setattr(loop, "MEASUREMENTS", 1)
    try:
        VGG16.fetch(), DINO.fetch()
    except InkdeskError as error:
        pytest.skip(str(error))


@pytest.fixture
def folder(tmp_path):
    """Art in grey washes, with photos."""
    root = tmp_path / "wash"
    (root / "photos").mkdir(parents=True)
    for name in "astronaut", "chelsea", "coffee":
        photo = cv2.resize(getattr(samples, name)(), (160, 128), interpolation=cv2.INTER_AREA)
        Image.fromarray(photo).save(root / "photos" / f"{name}.jpg")
        Image.fromarray(representations.structure(photo)).convert("L").save(root / f"{name}.png")
    return root


def task(mode, folder, recipe="default", **settings):
    torch.manual_seed(0)
    return CartoonTask(Setup(mode, folder, torch.device("cpu"), recipe, settings=SMALL | settings))


def total(trained, fraction):
    """Over enough batches to meet every tile."""
    with torch.no_grad():
        each = [trained.train()(trained.sample(np.random.default_rng(seed)), fraction) for seed in range(4)]
    return {name: sum(terms[name] for terms in each) for name in each[0]}


def as_batch(pixels):
    return torch.tensor(pixels)[None].permute(0, 3, 1, 2) / 255


def test_the_paper_generator_has_the_published_size():
    assert round(sum(each.numel() for each in WhiteBoxGenerator().parameters()), -4) == 1_470_000


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_a_recipe_learns_and_its_weights_draw(pretrained, folder, tmp_path, recipe):
    trained = task("train", folder, recipe, rate=5e-4, tiles=2)
    before = sum(total(trained, 0).values())
    assert loop.Run(trained, loop.Plan(tmp_path / "new.safetensors", 1, steps=14)).train()
    assert sum(total(trained, 0).values()) < before
    assert total(trained, 0.99).keys() >= JOINT
    last = tmp_path / "new.run" / "last.safetensors"
    assert studio.cartoonize(samples.coffee()[:45, :71], weights=last).shape == (45, 71, 3)


def test_a_folder_of_art_becomes_a_named_style_in_its_palette(pretrained, folder):
    output = finetuned_folder("cartoon") / "wash.safetensors"
    assert loop.Run(task("finetune", folder, palette=1), loop.Plan(output, 1, steps=3)).train()
    log = [json.loads(line) for line in (output.with_suffix(".run") / "log.jsonl").read_text().splitlines()]
    assert "before" in log[-1]["summary"]
    (output.with_suffix(".run") / "last.safetensors").replace(output)
    comic, wash = (studio.cartoonize(samples.astronaut()[::3, ::3], style) for style in ("comic", "wash"))
    assert np.ptp(wash, axis=2).max() <= 2 < np.ptp(comic, axis=2).mean()
    assert np.corrcoef(wash[..., 1].ravel(), comic[..., 1].ravel())[0, 1] > 0.8


def test_a_resumed_finetune_ends_as_an_unbroken_one(pretrained, folder, tmp_path):
    def run(name, stop_after=None):
        running = loop.Run(task("finetune", folder, shape_size=1), loop.Plan(tmp_path / name, 1, steps=3))
        running.task.register_forward_hook(
            lambda *_: setattr(running, "interrupted", running.state.step == stop_after)
        )
        return running.train(), running.task.network.state_dict()

    assert not run("broken.safetensors", stop_after=0)[0]
    torch.testing.assert_close(run("broken.safetensors"), run("whole.safetensors"), rtol=0, atol=0)


def test_evaluate_reports_the_distances(pretrained, folder):
    assert loop.measure(task("evaluate", folder)).keys() == {
        "distance",
        "frechet_to_art",
        "frechet_to_photos",
    }


def test_every_bad_file_is_named_before_training(folder):
    (folder / "torn.png").write_bytes(b"\x89PNG")
    Image.new("RGB", (300, 20)).save(folder / "photos" / "sliver.png")
    with pytest.raises(InkdeskError, match=r"(?s)sliver\.png.*torn\.png"):
        task("finetune", folder)
    with pytest.raises(InkdeskError, match="no art"):
        task("finetune", folder / "photos", photos=str(folder / "photos"))


def test_art_alone_is_enough(folder):
    (folder / "photos").rename(folder / ".photos")
    art, photos = data.read_data(folder, "", 100)
    assert (len(art), len(photos)) == (3, len(data.SAMPLE_PHOTOS))


def test_comic_targets_flatten_texture_and_ink_outlines(pretrained):
    photo = cv2.circle(np.full((96, 96, 3), (70, 120, 200), np.uint8), (48, 48), 28, (230, 240, 235), -1)
    noisy = (photo + np.random.default_rng(0).normal(0, 5, photo.shape)).clip(0, 255).astype(np.uint8)
    target = styles.comic(noisy, np.zeros((96, 96), np.float32), [], None)
    assert from_log(target.flat[36:60, 36:60]).std((0, 1)).max() < 1 / 255
    assert target.ink[48, 16:24].max() > 0.8
    assert target.ink[30:66, 30:66].max() == 0


def test_a_shaded_ball_has_its_dark_side_in_shadow(pretrained):
    shading = np.linspace(1, 0.55, 128)[None, :, None] * np.float32((240, 170, 130))
    ball = cv2.circle(np.zeros((128, 128), np.uint8), (64, 64), 44, 1, -1)[..., None]
    photo = np.where(ball, shading, (40, 90, 160)).astype(np.uint8)
    target = styles.comic(photo, np.zeros((128, 128), np.float32), [], None)
    assert target.tone[64, 30] < TONE_STEPS[0] < target.tone[64, 98]


def test_training_can_start_from_a_style_of_version_1_and_keeps_its_targets(pretrained, folder, tmp_path):
    earlier = Generator().state_dict()
    save_file(earlier, start := tmp_path / "old.safetensors", metadata("cartoon", {"fills": True}))
    settings = SMALL | {"tiles": 1, "style": "painted", "cache": str(tmp_path / "cache")}
    first, second = (
        CartoonTask(Setup("train", folder, torch.device("cpu"), "default", start, settings)) for _ in "12"
    )
    assert torch.equal(first.network.head.weight[:20], earlier["head.weight"]) and first.config["layered"]
    assert np.array_equal(first.tiles[0].maps, second.tiles[0].maps)
    assert len(list((tmp_path / "cache" / "painted").iterdir())) == 3


def test_training_sees_the_representations_that_the_panel_shows():
    photo, shift = samples.astronaut()[::8, ::8].copy(), (0.5, -1.0, 0.2)
    surface = losses.surface(as_batch(photo), ignore_cast=False) - as_batch(representations.surface(photo))
    texture = losses.texture(as_batch(photo), torch.tensor(shift)) - as_batch(
        representations.texture(photo, shift)
    )
    assert max(surface[..., 10:-10, 10:-10].abs().max(), texture.abs().max()) < 1 / 255


def test_frechet_distance_of_moved_and_scaled_sets():
    vectors = torch.randn(6, 20, generator=torch.Generator().manual_seed(0))
    vectors -= vectors.mean(0)
    assert metrics.frechet_distance(vectors, vectors + 2) == pytest.approx(80, rel=1e-4)
    assert metrics.frechet_distance(vectors, 2 * vectors) == pytest.approx(
        float(vectors.var(0).sum()), rel=1e-4
    )
