"""The ImageNet weights that the encoders start from."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from studio.assistants.search.mobilenet import InvertedResidual, MobileNet, SqueezeExcite
from studio.assistants.search.network import CompactEncoder
from studio.assistants.search.vgg import VggEncoder
from studio.assistants.terminal import terminal_progress
from studio.runtime.hub import HubModel
from trainer.vgg import Vgg16, read_tensors

MOBILENET = HubModel("MobileNetV3", "timm/mobilenetv3_large_100.ra_in1k", 22)


def read_mobilenet(file: Path | None = None) -> dict[str, Tensor]:
    return load_file(file or MOBILENET.fetch(terminal_progress()) / "model.safetensors")


def initial_compact_encoder(subjects: list[str], file: Path | None = None) -> CompactEncoder:
    network, source = CompactEncoder(subjects), read_mobilenet(file)
    load_trunk(network.trunk, source)
    load_trunk(network.colour.trunk, source)
    load_layer(network.colour.head[0], source, "conv_head")
    load_layer(network.colour.head[2], source, "classifier")
    return network


def initial_vgg_encoder() -> VggEncoder:
    """FC7 starts as the first 512 of VGG16's 4096 units."""
    network, convolutions = VggEncoder(), Vgg16().features.state_dict()
    dense = read_tensors(
        [f"pre_logits.fc{number}.{part}" for number in (1, 2) for part in ("weight", "bias")]
    )
    load_layer(network.fc6, dense, "pre_logits.fc1")
    for trunk, fc7 in zip(network.trunks, network.fc7, strict=True):
        trunk.load_state_dict(convolutions)
        load_layer(fc7, {name: value[:512] for name, value in dense.items()}, "pre_logits.fc2")
    return network


def add_subjects(network: CompactEncoder, subjects: list[str]) -> CompactEncoder:
    """A copy that can also learn `subjects`. Until it has, it gives the same results."""
    new = [subject for subject in subjects if subject not in network.subjects]
    wider, state = CompactEncoder(network.subjects + new), network.state_dict()
    for name, start in {"classify.weight": 0, "classify.bias": -3, "subject_words": 0}.items():
        state[name] = torch.cat(
            [state[name], state[name].new_full((len(new), *state[name].shape[1:]), start)]
        )
    wider.load_state_dict(state)
    return wider


def load_layer(layer: nn.Module, source: dict[str, Tensor], name: str) -> None:
    for part, value in layer.state_dict().items():
        given = source[f"{name}.{part}"]
        if value.ndim == 4 and value.shape[1] != given.shape[1]:  # a stem for grey pictures
            given = given.sum(1, keepdim=True)
        value.copy_(given.view(value.shape))


def load_trunk(trunk: MobileNet, source: dict[str, Tensor]) -> None:
    """Copy timm's weights, whose layers have other names but the same order."""
    parts: list[tuple[nn.Module, str, list[str]]] = [
        (trunk.stem, "", ["conv_stem", "bn1"]),
        (trunk.last, "blocks.6.0.", ["conv", "bn1"]),
    ]
    for stage, blocks in enumerate(trunk.stages):
        for number, block in enumerate(
            part for part in blocks.children() if isinstance(part, InvertedResidual)
        ):
            excite = ["se.conv_reduce", "se.conv_expand"] * any(
                isinstance(part, SqueezeExcite) for part in block
            )
            names = ["conv_pw", "bn1", "conv_dw", "bn2", *excite, "conv_pwl", "bn3"]
            parts.append(
                (block, f"blocks.{stage}.{number}.", names if stage else ["conv_dw", "bn1", "conv_pw", "bn2"])
            )
    for module, prefix, names in parts:
        layers = [
            part for part in module.modules() if isinstance(part, nn.Conv2d | nn.BatchNorm2d | nn.Linear)
        ]
        for layer, name in zip(layers, names, strict=True):
            load_layer(layer, source, prefix + name)
