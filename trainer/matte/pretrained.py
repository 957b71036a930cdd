"""Starting the encoders from ImageNet weights."""

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.fusion import fuse_conv_bn_weights

from studio.assistants.matte.dim_network import DeepImageMatting
from studio.assistants.matte.network import MatteNet
from studio.assistants.terminal import terminal_progress
from studio.runtime.hub import HubModel
from trainer.vgg import Vgg16, read_tensors

RESNET = HubModel("ResNet-18", "timm/resnet18.tv_in1k", 47, files=("model.safetensors",))
RESNET_BLOCKS = ("layer1.0", "layer1.1", "layer2.0", "layer2.1", "layer3.0")
RESNET_UNITS = {
    "first": ("conv1", "bn1"),
    "second": ("conv2", "bn2"),
    "shortcut": ("downsample.0", "downsample.1"),
}


@torch.no_grad()
def load_resnet(network: MatteNet) -> None:
    tensors = {
        name: value.float()
        for name, value in load_file(RESNET.fetch(terminal_progress()) / RESNET.files[0]).items()
    }

    def fill(unit: nn.Sequential, weight: Tensor, norm: str) -> None:
        values = {
            name: tensors[f"{norm}.{name}"] for name in ("running_mean", "running_var", "weight", "bias")
        }
        if len(unit) == 2:
            unit.load_state_dict(
                {"0.weight": weight} | {f"1.{name}": value for name, value in values.items()}, strict=False
            )
        else:
            mean, variance, gain, shift = values.values()
            folded = fuse_conv_bn_weights(weight, None, mean, variance, 1e-5, gain, shift)
            unit[0].load_state_dict(dict(zip(("weight", "bias"), folded, strict=True)))

    fill(network.stem, F.pixel_unshuffle(F.pad(tensors["conv1.weight"], (1, 0, 1, 0)), 2), "bn1")
    for block in RESNET_BLOCKS:
        for name, (conv, norm) in RESNET_UNITS.items():
            if isinstance(unit := network.get_submodule(f"{block}.{name}"), nn.Sequential):
                fill(unit, tensors[f"{block}.{conv}.weight"], f"{block}.{norm}")
    if len(network.inject) == 2:  # the input features start weak, so as not to swamp the pretrained features
        network.inject.get_parameter("1.weight").fill_(0.2)


@torch.no_grad()
def load_vgg(network: DeepImageMatting) -> None:
    """Biases are dropped: the batch norm after each convolution would cancel them."""
    ours = [block.get_parameter("0.weight") for stage in network.encoder for block in stage.children()]
    for weight, theirs in zip(ours, Vgg16().convolutions(), strict=True):
        weight.zero_()[:, : theirs.in_channels] = theirs.weight
    (dense,) = read_tensors(["pre_logits.fc1.weight"]).values()
    network.dense.get_parameter("0.weight").copy_(dense)
