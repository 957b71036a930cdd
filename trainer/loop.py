"""The one training loop: from scratch, resumed or finetuning, on one process or many."""

import signal
import time
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import distributed
from torch.nn.parallel import DistributedDataParallel

from studio.assistants.terminal import say
from studio.runtime.device import autocast_fast
from trainer.batches import Batches
from trainer.run_folder import RunFolder
from trainer.run_identity import check_resumable, run_identity
from trainer.task import Batch, Task

CHECKPOINT_SECONDS = 30
LOG_SECONDS = 2
MEASUREMENTS = 8  # in a run, besides the one before it
MAX_GRADIENT_NORM = 1.0


@dataclass(frozen=True)
class Plan:
    """A run lasts `steps` if given, else `minutes` of training, measuring included."""

    output: Path
    minutes: float
    steps: int | None = None
    seed: int = 0


@dataclass
class State:
    """The loop's part of a checkpoint. `measured` counts evaluations; `before` and `best` are scores."""

    step: int = 0
    seconds: float = 0.0
    waiting: float = 0.0  # seconds spent waiting for data
    measured: int = 0
    before: float | None = None
    best: float | None = None


def measure(task: Task) -> dict[str, float]:
    """The task's metrics, in eval mode and without gradients."""
    with torch.no_grad():
        return {name: float(value) for name, value in task.eval().measure().items()}


class Run:
    def __init__(self, task: Task, plan: Plan) -> None:
        self.task, self.plan, self.device = task, plan, task.setup.device
        self.rank = distributed.get_rank() if distributed.is_initialized() else 0
        self.folder = RunFolder(plan.output)
        self.optimisers = task.optimisers()
        self.rates = [[group["lr"] for group in each.param_groups] for each in self.optimisers]
        self.state = State()
        self.identity = run_identity(task)
        self.fraction = 0.0
        self.interrupted = False

    def train(self) -> bool:
        """Train to the plan's end, or until stopped. Returns whether it reached the end."""
        with nullcontext() if self.rank else self.folder.locked(self.task.name):
            self._resume_or_reset()
            return self._train()

    def _train(self) -> bool:
        task, state = self.task, self.state
        model: torch.nn.Module = task
        if distributed.is_initialized():
            model = DistributedDataParallel(task, find_unused_parameters=True, broadcast_buffers=False)
        batches = Batches(task, self.plan.seed, self.rank).starting_at(state.step)
        previous_handler = signal.signal(signal.SIGINT, lambda *_: setattr(self, "interrupted", True))
        began = time.monotonic() - state.seconds
        saved = logged = state.seconds
        try:
            while True:
                state.seconds = time.monotonic() - began
                stop = self._sync_progress()
                if int(self.fraction * MEASUREMENTS) >= state.measured:
                    self._evaluate_and_keep_best()
                if self.fraction >= 1:
                    self._finish()
                    return True
                # The first checkpoint marks the run as unfinished, should it be killed soon after.
                if stop or state.step == 1 or state.seconds - saved > CHECKPOINT_SECONDS:
                    self._save()
                    saved = time.monotonic() - began  # a large model can take longer than the interval
                if stop:
                    return False
                asked = time.monotonic()
                batch = next(batches)
                state.waiting += time.monotonic() - asked
                losses = self._step(model, batch)
                if state.seconds - logged > LOG_SECONDS or state.step == 1:
                    logged = state.seconds
                    self._log(losses={name: value.item() for name, value in losses.items()})
        finally:
            signal.signal(signal.SIGINT, previous_handler)

    def _step(self, model: torch.nn.Module, batch: Batch) -> dict[str, torch.Tensor]:
        seed = np.random.SeedSequence([self.plan.seed, self.rank, self.state.step]).generate_state(1)
        torch.manual_seed(int(seed[0]))
        with autocast_fast(self.device):
            losses = model(batch, self.fraction)
        torch.stack([value.float() for value in losses.values()]).sum().backward()
        for optimiser, rates in zip(self.optimisers, self.rates, strict=True):
            for group, rate in zip(optimiser.param_groups, rates, strict=True):
                group["lr"] = rate * self.task.rate(self.fraction)
                torch.nn.utils.clip_grad_norm_(group["params"], MAX_GRADIENT_NORM)
            optimiser.step()
        self.task.zero_grad()
        self.state.step += 1
        return losses

    def _sync_progress(self) -> bool:
        """Set the fraction done, and return whether to stop. The first process decides for all."""
        plan, state = self.plan, self.state
        fraction = state.step / plan.steps if plan.steps else state.seconds / (60 * plan.minutes)
        stop = self.interrupted or self.folder.stop_file.exists()
        if distributed.is_initialized():
            decision = torch.tensor([fraction, stop], device=self.device)
            distributed.broadcast(decision, 0)
            fraction, stop = decision.tolist()
        self.fraction = min(fraction, 1.0)
        return bool(stop)

    def _resume_or_reset(self) -> None:
        saved = self.folder.saved_state()
        if saved:
            check_resumable(self.identity, saved, self.folder.path)
            self.folder.restore(self.task, self.optimisers)
            self.state = State(**saved["state"])
            say(f"Resuming at step {self.state.step}")
        self.task.train()
        if self.rank == 0:
            self.folder.stop_file.unlink(missing_ok=True)
            if not saved:
                self.folder.log_file.unlink(missing_ok=True)

    def _save(self) -> None:
        if self.rank == 0:
            self.folder.save_checkpoint(
                self.task, self.optimisers, self.identity | {"state": asdict(self.state)}
            )

    def _evaluate_and_keep_best(self) -> None:
        task, state = self.task, self.state
        state.measured = int(self.fraction * MEASUREMENTS) + 1
        if self.rank:
            return
        metrics = measure(task)
        with torch.no_grad():
            self.folder.save_preview(task.preview())
        task.train()
        self._log(metrics=metrics, score=task.score)
        score = metrics[task.score]
        if state.best is None:
            state.before = state.best = score
            self.folder.save_start(task)
        elif score < state.best if task.lower_is_better else score > state.best:
            state.best = score
            self.folder.save_weights(task)
            self._save()  # so that a resumed run never takes worse weights for its best

    def _finish(self) -> None:
        state, output = self.state, self.plan.output
        if self.rank:
            return
        change = f"{self.task.score} on held-out files: {state.before:.4g} before"
        if state.best != state.before:
            summary = f"{change}, {state.best:.4g} after. Saved {output}"
        else:
            summary = f"Nothing improved ({change}), so "
            summary += (
                f"nothing from this training is in {output}" if output.exists() else "no model was saved"
            )
        self._log(summary=summary, waiting_for_data=state.waiting / max(state.seconds, 1e-9))
        self.folder.save_weights(self.task, self.folder.last)
        self.folder.checkpoint.unlink(missing_ok=True)

    def _log(self, **entry: Any) -> None:
        if self.rank:
            return
        state = self.state
        self.folder.log(step=state.step, seconds=round(state.seconds, 2), fraction=self.fraction, **entry)
        values = entry.get("losses") or entry.get("metrics") or {}
        text = entry.get("summary") or "  ".join(f"{name} {value:.4g}" for name, value in values.items())
        say(f"[{self.fraction:4.0%}] step {state.step}  {text}")
