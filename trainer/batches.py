"""A task's batches, in an order that a resumed run can take up."""

from collections.abc import Iterator
from itertools import count

import numpy as np
from torch.utils.data import DataLoader, Dataset

from trainer.task import Batch, Task


class Batches(Dataset[Batch]):
    """Batch n depends on the seed, the process and n alone."""

    def __init__(self, task: Task, seed: int, rank: int) -> None:
        self.task, self.seed, self.rank = task, seed, rank

    def __getitem__(self, step: int) -> Batch:
        return self.task.sample(np.random.default_rng([self.seed, self.rank, step]))

    def starting_at(self, step: int) -> Iterator[Batch]:
        device, workers = self.task.setup.device, self.task.workers
        pin = workers > 0 and device.type == "cuda"
        for batch in DataLoader(self, None, sampler=count(step), num_workers=workers, pin_memory=pin):
            yield {name: value.to(device, non_blocking=pin) for name, value in batch.items()}
