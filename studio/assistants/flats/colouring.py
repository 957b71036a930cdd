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


def network(weights: str | Path | None = None, device: str | None = None) -> FlatsNetwork:
    return load_network("flats", FlatsNetwork, Path(weights) if weights else shipped("flats"), device)


@lru_cache(maxsize=2)
def _grouper(of: FlatsNetwork) -> Grouper:
    with device_gate(next(of.parameters()).device):
        return copy.deepcopy(of.grouper).to("cpu", torch.float32)


def grouped(model: FlatsNetwork, seeded: Seeded, dabs: Sequence[Dab]) -> tuple[np.ndarray, np.ndarray]:
    """Each node's likeliest dab, and the probability that it belongs to none."""
    return group(_grouper(model), seeded.graph, seeded.dab_of, _packed(dabs))


def coloured(model: FlatsNetwork, seeded: Seeded, dabs: Sequence[Dab]) -> np.ndarray:
    """The packed colour of each node's likeliest dab."""
    return _packed(dabs)[grouped(model, seeded, dabs)[0]]


def _packed(dabs: Sequence[Dab]) -> np.ndarray:
    return np.array([dab.colour for dab in dabs], np.uint8).view("<u4").ravel()
