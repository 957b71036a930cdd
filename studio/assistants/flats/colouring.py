"""Running both networks: from line art and dabs to a colour for each region."""

import copy
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch

from studio.assistants.flats.dabs import Dab
from studio.assistants.flats.grouper import Grouper, group
from studio.assistants.flats.network import FlatsNetwork
from studio.assistants.flats.page import Seeded
from studio.runtime.gate import device_gate
from studio.runtime.networks import load_network
from studio.runtime.weights import shipped

UNDABBED = 0.5  # the probability above which a region is in no part that has a dab


def network(weights: str | Path | None = None, device: str | None = None) -> FlatsNetwork:
    return load_network("flats", FlatsNetwork, Path(weights) if weights else shipped("flats"), device)


@lru_cache(maxsize=2)
def _grouper(of: FlatsNetwork) -> Grouper:
    with device_gate(next(of.parameters()).device):
        return copy.deepcopy(of.grouper).to("cpu", torch.float32)


def coloured(
    model: FlatsNetwork, seeded: Seeded, dabs: Sequence[Dab], otherwise: np.ndarray | None
) -> np.ndarray:
    """Each node's packed colour. One in no dabbed part has its colour in `otherwise`, if that is given."""
    colours = np.array([dab.colour for dab in dabs], np.uint8).view("<u4").ravel()
    found = group(_grouper(model), seeded.graph, seeded.dab_of, colours, 1 if otherwise is None else UNDABBED)
    return colours[found] if otherwise is None else np.where(found < 0, otherwise, colours[found])
