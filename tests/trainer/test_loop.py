import json
import shutil
import subprocess
import sys

import pytest
import torch
from PIL import Image
from safetensors.torch import load_file

import studio
from studio.errors import InkdeskError
from studio.runtime.weights import finetuned, finetuned_folder, shipped
from tests.assistants.lines.sketches import agreement, clean, rough
from trainer import cli
from trainer.lines.task import LinesTask
from trainer.loop import Plan, Run
from trainer.task import Setup

SMALL = {"batch": 2, "crop": 64}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pairs")
    for n in range(3):
        Image.fromarray(rough(n, 192)).save(folder / f"{n}.rough.png")
        Image.fromarray(clean(n, 192)).save(folder / f"{n}.clean.png")
    return folder


def start(folder, output, mode="train", steps=6, **settings):
    torch.manual_seed(0)
    task = LinesTask(Setup(mode, folder, torch.device("cpu"), settings=SMALL | settings))
    return Run(task.to(memory_format=torch.channels_last), Plan(output, 1, steps))


def stop_after(run, steps):
    run.task.register_forward_hook(
        lambda *_: run.folder.stop_file.touch() if run.state.step + 1 == steps else None
    )
    assert not run.train()


def test_a_resumed_run_ends_with_the_same_weights(folder, tmp_path):
    straight = start(folder, tmp_path / "a.safetensors")
    assert straight.train()
    stop_after(start(folder, tmp_path / "b.safetensors"), 3)
    resumed = start(folder, tmp_path / "b.safetensors")
    assert resumed.train()
    torch.testing.assert_close(resumed.task.state_dict(), straight.task.state_dict(), rtol=0, atol=0)


def test_an_unfinished_run_is_not_taken_over_by_another(folder, tmp_path):
    stop_after(start(folder, tmp_path / "a.safetensors"), 1)
    with pytest.raises(InkdeskError, match="unfinished run"):
        start(folder, tmp_path / "a.safetensors", batch=3).train()


def test_a_run_is_not_resumed_on_other_pictures(folder, tmp_path):
    data = shutil.copytree(folder, tmp_path / "data")
    stop_after(start(data, data / "a.safetensors"), 1)
    stop_after(start(data, data / "a.safetensors"), 2)  # its own sample picture is no change
    for file in data.glob("0.*"):
        file.unlink()
    with pytest.raises(InkdeskError, match=r"pictures in .* have changed"):
        start(data, data / "a.safetensors").train()


def test_a_run_killed_early_can_be_resumed(folder, tmp_path):
    run = start(folder, tmp_path / "a.safetensors")
    run.task.register_forward_hook(lambda *_: sys.exit() if run.state.step else None)
    with pytest.raises(SystemExit):
        run.train()
    assert run.folder.saved_state()["state"]["step"] == 1


def test_two_runs_do_not_share_an_output(folder, tmp_path):
    first, second = (start(folder, tmp_path / "a.safetensors", steps=1) for _ in range(2))
    first.task.register_forward_hook(lambda *_: second.train())
    with pytest.raises(InkdeskError, match="being trained already"):
        first.train()


@pytest.mark.parametrize("source", ["picture", "weights"])
def test_a_file_of_another_kind_is_never_the_output(folder, tmp_path, source):
    original = folder / "0.clean.png" if source == "picture" else shipped("matte")
    output = shutil.copy(original, tmp_path / original.name)
    with pytest.raises(InkdeskError, match="not replaced"):
        start(folder, output).train()
    assert output.read_bytes() == original.read_bytes()


def test_a_setting_that_is_no_number_is_named(folder, tmp_path):
    with pytest.raises(InkdeskError, match="batch must be a number"):
        start(folder, tmp_path / "a.safetensors", batch="many")


def test_a_run_that_improves_nothing_says_so_and_a_named_output_is_the_starting_model(folder, tmp_path):
    run = start(folder, tmp_path / "a.safetensors", "finetune", learning_rate=0.0)
    run.train()
    assert "Nothing improved" in json.loads(run.folder.log_file.read_text().splitlines()[-1])["summary"]
    saved, original = load_file(run.plan.output), load_file(shipped("lines"))
    torch.testing.assert_close(saved, {name: value.to(saved[name].dtype) for name, value in original.items()})
    assert agreement(studio.clean(rough(), weights=run.plan.output), clean()) > 0.93


def test_only_a_model_that_improved_joins_the_windows_list(folder):
    run = start(folder, finetuned_folder("lines") / "same.safetensors", "finetune", 2, learning_rate=0.0)
    assert run.train()
    assert "no model was saved" in run.folder.log_file.read_text()
    run = start(folder, finetuned_folder("lines") / "better.safetensors", "finetune", 2)
    run.task.measure = lambda: {run.task.score: run.state.step}
    assert run.train()
    assert finetuned("lines") == [run.plan.output]


@pytest.mark.parametrize("task", ["lines", "search", "matte"])
def test_a_folder_of_plain_photos_gets_a_short_answer(task, tmp_path, monkeypatch, capsys):
    for number in range(30):
        (inner := tmp_path / (f"trip {number}" if number < 4 else "")).mkdir(exist_ok=True)
        Image.new("RGB", (200, 200), "navy").save(inner / f"{number}.jpg")
    monkeypatch.setattr(sys, "argv", ["inkdesk-train", "finetune", task, str(tmp_path)])
    with pytest.raises(SystemExit, match="1"):
        cli.main()
    said = capsys.readouterr().err
    assert "Expected: " in said
    assert (
        "Found: 26 pictures in no subfolder and 4 pictures in 4 folders (trip 0, trip 1, trip 2, …)" in said
    )
    assert len(said.splitlines()) == 4


def test_the_shipped_weights_are_never_the_output(folder, monkeypatch, capsys):
    monkeypatch.setattr(
        sys, "argv", ["inkdesk-train", "finetune", "lines", str(folder), "-o", str(shipped("lines"))]
    )
    with pytest.raises(SystemExit, match="1"):
        cli.main()
    assert "never overwritten" in capsys.readouterr().err


# The real command, with each process saving its own parameters at the end.
WORKER = """
import os, torch
from trainer import cli, loop

def train(run, train=loop.Run.train):
    finished = train(run)
    torch.save([each.data for each in run.task.parameters()], f"{run.plan.output}.{os.environ['RANK']}")
    return finished

loop.Run.train = train
cli.main()
"""


def test_two_processes_keep_identical_weights(folder, tmp_path):
    (tmp_path / "worker.py").write_text(WORKER)
    launch = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr=127.0.0.1",
        "--nproc-per-node=2",
    ]
    options = ["--steps=4", "--set=batch=2", "--set=crop=64", "--device=cpu", "-o", tmp_path / "w"]
    subprocess.run(
        [*launch, tmp_path / "worker.py", "train", "lines", folder, *options], check=True, timeout=240
    )
    first, second = (torch.load(tmp_path / f"w.{rank}", weights_only=True) for rank in (0, 1))
    torch.testing.assert_close(first, second, rtol=0, atol=0)
    assert not torch.equal(first[0], next(start(folder, tmp_path / "fresh").task.parameters()))
