"""The compact shape encoder.

A feature has two parts. `pose` is a 4 x 4 grid that says how the lines run. `subject` says what they may
show, as a blend of word vectors; for a photo, an ImageNet classifier on its pixels supplies that part.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from studio.assistants.search.cropping import crop, mask_box
from studio.assistants.search.edges import edge_layers, soft_edges
from studio.assistants.search.features import Features
from studio.assistants.search.mobilenet import DEEP, FINE, MIDDLE, MobileNet
from studio.assistants.search.quantize import dequantize
from studio.runtime.blocks import ConvBlock, imagenet_normalise
from studio.runtime.networks import as_network_input

POSE_CHANNELS, POSE_GRID = 16, 4
SUBJECT_WIDTH, CODE_WIDTH = 160, 192
IMAGENET_CLASSES = 1000
LAYER_GAINS = (0.3, 0.8, 1.0)  # a sketch's first strokes say the least
WHOLE_WEIGHT, CROP_WEIGHT = 0.7, 0.3  # in the features that a photo is classified by
CLASS_LOGIT_SCALE = 0.7
DROPOUT = 0.3


class CropFeatures(NamedTuple):
    layers: Tensor  # N x 3 x side x side edges
    pose: Tensor  # to add to the layers' pose maps
    mask: Tensor  # N x 1 x side/8 x side/8 logits
    pooled: Tensor  # N x 960 classifier features


class SubjectSegmenter(nn.Module):
    """From MobileNet's three maps to N x 1 x H/8 x W/8 logits of a photo's main subject."""

    def __init__(self, width: int = 32) -> None:
        super().__init__()
        self.deep = nn.Sequential(*ConvBlock(DEEP + 1, width, 1), *ConvBlock(width, width))
        self.middle = nn.Sequential(*ConvBlock(MIDDLE + width, width, 1), *ConvBlock(width, width))
        self.fine = nn.Sequential(
            *ConvBlock(FINE + width, width, 1), *ConvBlock(width, width), nn.Conv2d(width, 1, 1)
        )

    def forward(self, fine: Tensor, middle: Tensor, deep: Tensor) -> Tensor:
        energy = deep.norm(dim=1, keepdim=True)
        energy = 8 * energy / energy.mean((2, 3), keepdim=True)
        features = self.deep(torch.cat([F.dropout2d(deep, DROPOUT, self.training), energy.to(deep.dtype)], 1))
        features = self.middle(torch.cat([middle, _resized(features, middle)], 1))
        return self.fine(torch.cat([fine, _resized(features, fine)], 1))


class Neck(nn.Module):
    """A trunk's two deepest maps as one, at a sixteenth of the picture's size."""

    def __init__(self, width: int = 64) -> None:
        super().__init__()
        self.deep, self.both = ConvBlock(DEEP, 32, 1), ConvBlock(MIDDLE + 32, width, 1)

    def forward(self, middle: Tensor, deep: Tensor) -> Tensor:
        return self.both(torch.cat([middle, _resized(self.deep(deep), middle)], 1))


class ImageNetClassifier(nn.Module):
    """MobileNetV3 as trained on ImageNet. It stays frozen."""

    def __init__(self) -> None:
        super().__init__()
        self.trunk = MobileNet()
        self.head = nn.Sequential(nn.Linear(DEEP, 1280), nn.Hardswish(), nn.Linear(1280, IMAGENET_CLASSES))
        self.requires_grad_(False)

    def train(self, mode: bool = True) -> "ImageNetClassifier":
        return super().train(False)

    def forward(self, rgb: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        return self.trunk(as_network_input(self, imagenet_normalise(rgb)))


class CompactEncoder(nn.Module):
    """One trunk encodes all layers, each with its own head. Attribute names are keys in the weight files."""

    side = 128  # of a layer
    widths = POSE_CHANNELS * POSE_GRID**2, SUBJECT_WIDTH

    def __init__(self, subjects: list[str]) -> None:
        super().__init__()
        self.subjects = subjects
        self.trunk, self.neck = MobileNet(1, short=True), Neck()
        self.colour, self.finder, self.colour_neck = ImageNetClassifier(), SubjectSegmenter(), Neck()
        self.pose_heads = nn.Conv2d(64, 3 * POSE_CHANNELS, 3, padding=1)
        self.colour_heads = nn.Conv2d(64, 3 * POSE_CHANNELS, 3, padding=1)
        self.code = nn.Sequential(nn.Dropout(DROPOUT), nn.Linear(DEEP, CODE_WIDTH))
        self.layer_gains = nn.Parameter(torch.ones(3, CODE_WIDTH))
        self.classify = nn.Linear(CODE_WIDTH, len(subjects))
        self.subject_words = nn.Parameter(torch.randn(len(subjects), SUBJECT_WIDTH) / SUBJECT_WIDTH**0.5)
        self.imagenet_words = nn.Parameter(torch.randn(IMAGENET_CLASSES, SUBJECT_WIDTH) / SUBJECT_WIDTH**0.5)

    def load_state_dict(
        self, state_dict: Mapping[str, Any], strict: bool = True, assign: bool = False
    ) -> Any:
        return super().load_state_dict(dequantize(state_dict), strict, assign)

    def encode_layers(self, ink: Tensor, layer: Tensor) -> tuple[Tensor, Tensor]:
        """Pose maps and subject logits of N x H x W ink in 0..1; `layer` numbers each from 0 to 2."""
        _, middle, deep = self.trunk(as_network_input(self, 2 - 4 * ink[:, None]))
        maps = self.pose_heads(self.neck(middle, deep)).unflatten(1, (3, -1))
        logits = self.classify(self.code(deep.mean((2, 3))) * self.layer_gains[layer])
        return maps[torch.arange(len(ink), device=ink.device), layer], logits.float()

    def sketches(self, layers: Tensor) -> Features:
        """Of N x 3 x side x side ink in 0..1."""
        maps, logits = self._encode_stacks(layers)
        gains = logits.new_tensor(LAYER_GAINS)[:, None]
        # An unsure classification averages many words into a short vector, and so counts for less.
        return Features(
            gains * pose_grid(maps), gains * (logits.softmax(2) @ self.subject_words.float()), logits
        )

    def photos(self, rgb: Tensor, aspect: Tensor) -> Features:
        """Of N x 3 x 224 x 224 pictures in 0..1, which were `aspect` times as wide as high."""
        fine, middle, deep = self.colour(rgb)
        cropped = self.encode_crop(crop(rgb, self.boxes(fine, middle, deep), aspect, self.side))
        maps, logits = self._encode_stacks(cropped.layers)
        classes = self.colour.head(WHOLE_WEIGHT * deep.mean((2, 3)) + CROP_WEIGHT * cropped.pooled).float()
        subject = F.normalize((CLASS_LOGIT_SCALE * classes).softmax(1) @ self.imagenet_words.float())
        return Features(pose_grid(maps + cropped.pose), subject[:, None].expand(-1, 3, -1), logits)

    def boxes(self, *colour_maps: Tensor) -> Tensor:
        """N x 4 boxes around the photos' main subjects, from the classifier's three maps."""
        return mask_box(self.finder(*colour_maps).float().sigmoid())

    def encode_crop(self, crops: Tensor, mask_scale: Tensor | float = 1.0) -> CropFeatures:
        """Of N x C x side x side crops. `mask_scale` scales the logits of the mask that weights edges."""
        rgb, inside = crops[:, :3].float(), crops[:, -1:]
        fine, middle, deep = self.colour(rgb)
        mask = self.finder(fine, middle, deep).float()
        with torch.no_grad(), torch.autocast(rgb.device.type, enabled=False):
            layers = edge_layers(soft_edges(rgb, (mask * mask_scale).sigmoid()) * inside)
        pose = self.colour_heads(self.colour_neck(middle, deep)).unflatten(1, (3, -1))
        return CropFeatures(layers, pose, mask, deep.mean((2, 3)))

    def _encode_stacks(self, layers: Tensor) -> tuple[Tensor, Tensor]:
        maps, logits = self.encode_layers(
            layers.flatten(0, 1), torch.arange(3, device=layers.device).repeat(len(layers))
        )
        return maps.unflatten(0, (-1, 3)), logits.unflatten(0, (-1, 3))


def pose_grid(maps: Tensor) -> Tensor:
    """N x 3 x C x H x W maps as N x 3 x 16C unit vectors. Cells overlap, to tolerate small shifts."""
    cells = F.avg_pool2d(maps.flatten(1, 2).float(), 4, maps.shape[-1] // POSE_GRID, 1)
    return F.normalize(cells.reshape(len(maps), 3, -1), dim=2)


def _resized(values: Tensor, like: Tensor) -> Tensor:
    return F.interpolate(values, like.shape[2:], mode="bilinear").to(like.dtype)
