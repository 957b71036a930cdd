"""What a run can take from an earlier style: its weights, and its colour as a target."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch.nn import functional

from studio.assistants.cartoon.network import BaseGenerator
from studio.assistants.cartoon.representations import to_uint8
from studio.assistants.terminal import terminal_progress
from studio.errors import InkdeskError
from studio.runtime.weights import read_config
from trainer.cartoon.tiles import Tile, stacked, unpack


@torch.no_grad()
def adopt_weights(network: BaseGenerator, earlier: Path) -> None:
    """Copies the weights that two generators share. One of version 1 has fewer outputs and no guides."""
    if read_config(earlier, "cartoon").get("paper"):
        raise InkdeskError("Weights of the paper's generator need --recipe paper")
    ours = network.state_dict()
    for name, values in load_file(earlier).items():
        ours[name][tuple(map(slice, values.shape))] = values


@torch.inference_mode()
def teach_flats(tiles: list[Tile], teacher: BaseGenerator) -> None:
    """Replaces the tiles' flats with a generator's, which took far longer to learn than a short run has.

    Around eyes, nose and mouth they stay.
    """
    device = next(teacher.parameters()).device
    for tile in terminal_progress().over(tiles, "Drawing flats"):
        parts = unpack(stacked([tile]))
        flat = teacher(parts["photo"].to(device), parts["grain"].to(device)).flat
        marks = functional.interpolate(parts["guides"][:, 5:7].abs().sum(1, keepdim=True), scale_factor=2)
        flat = flat.cpu().lerp(parts["flat"], (2 * marks).clamp(max=1))
        tile.maps[..., 4:7] = to_uint8(flat[0].permute(1, 2, 0).numpy())
