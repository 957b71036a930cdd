"""What a run can take from an earlier style: its weights, and its colour as a target."""

from pathlib import Path

import torch
from safetensors.torch import load_file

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
        shared = tuple(map(slice, map(min, values.shape, ours[name].shape)))
        ours[name][shared] = values[shared]


@torch.inference_mode()
def teach_flats(tiles: list[Tile], teacher: BaseGenerator) -> None:
    """Replaces the tiles' flats with a generator's, which took far longer to learn than a short run has.

    On eyes, brows and lips they stay.
    """
    device = next(teacher.parameters()).device
    for tile in terminal_progress().over(tiles, "Drawing flats"):
        parts = unpack(stacked([tile]))
        flat = teacher(parts["photo"].to(device), parts["grain"].to(device)).flat
        flat = flat.cpu().lerp(parts["flat"], parts["features"])
        tile.maps[..., 4:7] = to_uint8(flat[0].permute(1, 2, 0).numpy())
