import numpy as np
import pytest
import torch
from hypothesis import assume, given
from hypothesis import strategies as st
from PIL import Image

from studio.assistants.lines.network import build
from studio.document import Document, PaintLayer
from studio.errors import InkdeskError
from studio.files.drawings import save_drawing
from tests.assistants.lines.sketches import SIDE, clean, rough
from trainer.lines import losses, metrics
from trainer.lines.figures import figure
from trainer.lines.pairs import find_pairs
from trainer.lines.synthesis import synthesise
from trainer.lines.task import LinesTask
from trainer.task import Setup

FIGURES = [figure(np.random.default_rng(seed), "figure") for seed in range(4)]


def put(path, pixels):
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(pixels).save(path)


def layered(folder, n):
    sketch, ink = (
        np.dstack([np.zeros((SIDE, SIDE, 3), np.uint8), 255 - page]) for page in (rough(n), clean(n))
    )
    layers = (
        PaintLayer.from_array("Sketch", sketch, visible=False, opacity=0.3),
        PaintLayer.from_array("Line art", ink),
    )
    save_drawing(Document(SIDE, SIDE, layers), folder / f"{n}.ora")


LAYOUTS = {
    "suffixes": lambda at, n: (put(at / f"{n}.rough.jpg", rough(n)), put(at / f"{n}.clean.png", clean(n))),
    "folders": lambda at, n: (
        put(at / "Sketches" / f"{n}.png", rough(n)),
        put(at / "inks" / f"{n}.png", clean(n)),
    ),
    "layers": layered,
    "clean alone": lambda at, n: put(at / f"{n}.png", clean(n)),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_batches_and_a_score(tmp_path, layout):
    for n in range(3):
        LAYOUTS[layout](tmp_path, n)
    task = LinesTask(Setup("finetune", tmp_path, torch.device("cpu")))
    assert len(task.data.pairs) == (0 if layout == "clean alone" else 2)
    assert task.measure()["matched_f1"] > 0.8
    assert task.train()(task.sample(np.random.default_rng(0)), 0)["mse"] < 0.02  # roughs and truths line up


def test_unpaired_roughs_teach_what_is_not_finished_ink(tmp_path):
    for n in range(3):
        LAYOUTS["suffixes"](tmp_path, n)
    put(tmp_path / "unpaired" / "tidy.png", clean())
    task = LinesTask(Setup("finetune", tmp_path, torch.device("cpu"))).train()
    batch = task.sample(np.random.default_rng(0))
    assert len(batch["planes"]) == len(batch["truth"]) + 1
    seen = []
    task.network.register_forward_hook(lambda _network, _planes, found: seen.append(found.finished))
    terms, without = task(batch, 0), task(batch | {"planes": batch["planes"][:-1]}, 0)
    slope = torch.autograd.grad(terms["finished"], seen[0])[0][-1]
    assert slope.min() >= 0 and slope.sum() > 0  # training lowers its vote
    assert terms["mse"].item() == pytest.approx(without["mse"].item(), rel=0.01)


def test_every_bad_file_is_named(tmp_path):
    for name, pixels in {
        "alone.rough.png": rough(),
        "moved.rough.png": rough(),
        "moved.clean.png": np.roll(clean(), 40, 1),
        "cropped.rough.png": rough(),
        "cropped.clean.png": clean()[:200],
        "broken.rough.png": rough(),
    }.items():
        put(tmp_path / name, pixels)
    (tmp_path / "broken.clean.png").write_bytes(b"?")
    with pytest.raises(InkdeskError) as refusal:
        find_pairs(tmp_path)
    for words in (
        "alone.rough.png: unpaired",
        "moved.clean.png: misaligned",
        "cropped.clean.png: misaligned",
        "broken.clean.png",
    ):
        assert words in str(refusal.value)


@given(st.integers(0, 10_000), st.sampled_from(FIGURES))
def test_a_synthetic_rough_lies_on_its_lines(seed, drawing):
    planes, truth, _, breadth, *_ = synthesise(np.random.default_rng(seed), drawing, 128)
    assume((truth[..., 0] > 200).sum() > 30)  # some crops are of the margin
    assert planes[..., 0][truth[..., 0] > 200].mean() > np.percentile(planes[..., 0], 20)
    assert truth[..., 2][truth[..., 0] > 200].mean() > 60  # the ink lies on the centre lines
    assert breadth >= 1


def test_the_published_generator_has_its_size():
    with torch.device("meta"):
        assert sum(each.numel() for each in build("published").parameters()) == pytest.approx(
            63.7e6, rel=0.001
        )


def test_the_crf_loss_prefers_sharp_true_lines():
    truth = torch.zeros(1, 1, 16, 16)
    truth[..., 7:9] = 1
    assert losses.crf(truth, truth).item() == pytest.approx(np.exp(-0.5))
    assert losses.crf(truth, truth) < losses.crf(truth / 2, truth) < losses.crf(truth.roll(4, -1), truth)


def test_only_the_matched_score_sees_a_doubled_line():
    truth, doubled = np.zeros((2, 40, 100), bool)
    truth[20] = doubled[18] = doubled[22] = True
    assert metrics.window(doubled, truth) == (1, 1)
    assert metrics.matched(doubled, truth) == (0.5, 1)


def test_the_continuity_loss_wants_a_whole_line_near_the_true_one():
    truth = torch.zeros(1, 1, 32, 32)
    truth[..., 15:18] = torch.tensor([0.4, 1, 0.4])
    dots = truth * (torch.arange(32) % 2)[:, None]
    beside, dotted, faded, far = (
        losses.continuity(lines.logit(1e-3), truth).sum()
        for lines in (truth.roll(1, -1), dots, truth / 3, truth.roll(8, -1))
    )
    assert 2 * beside < dotted < faded < far
