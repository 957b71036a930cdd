"""VGG16 (Simonyan and Zisserman 2015) with ImageNet weights, for the papers' encoders and losses."""

from safetensors import safe_open
from torch import Tensor, nn

from studio.assistants.search.vgg import vgg16
from studio.assistants.terminal import terminal_progress
from studio.runtime.blocks import imagenet_normalise
from studio.runtime.hub import HubModel

VGG16 = HubModel("VGG16", "timm/vgg16.tv_in1k", 553, files=("model.safetensors",))


def read_tensors(names: list[str]) -> dict[str, Tensor]:
    """Tensors by their names in timm. FC6 and FC7 are `pre_logits.fc1`, `fc2`."""
    with safe_open(VGG16.fetch(terminal_progress()) / VGG16.files[0], "pt") as weights:
        return {name: weights.get_tensor(name) for name in names}


class Vgg16(nn.Module):
    """The first `stages` stages of convolutions; `features` is numbered as in timm and torchvision."""

    def __init__(self, stages: int = 5) -> None:
        super().__init__()
        self.features = nn.Sequential(*list(vgg16(stages))[:-1])
        self.load_state_dict(read_tensors(list(self.state_dict())))

    def convolutions(self) -> list[nn.Conv2d]:
        return [layer for layer in self.features if isinstance(layer, nn.Conv2d)]

    def forward(self, rgb: Tensor) -> list[Tensor]:
        """Each stage's last activation, before its pooling. `rgb` is N x 3 x H x W in 0..1."""
        values, stages = imagenet_normalise(rgb), []
        for layer in self.features:
            if isinstance(layer, nn.MaxPool2d):
                stages.append(values)
            values = layer(values)
        return [*stages, values]
