"""The shape encoder's losses. The paper names none; its recipe uses `pair_losses`."""

import torch
from torch import Tensor
from torch.nn import functional as F

from studio.assistants.search.cropping import crop
from studio.assistants.search.encoders import Encoder
from studio.assistants.search.network import CompactEncoder, pose_grid
from trainer.search.sampling import UNKNOWN
from trainer.task import Batch

TEMPERATURE = 0.1
LABEL_SMOOTHING = 0.1
PAIR_SUBJECT_WEIGHT, SCENE_SUBJECT_WEIGHT, CROP_MASK_WEIGHT = 0.3, 0.4, 0.5


def as_rgb(pixels: Tensor) -> Tensor:
    return pixels.permute(0, 3, 1, 2) / 255


def pair_losses(network: Encoder, batch: Batch) -> dict[str, Tensor]:
    """A supervised contrastive loss between sketches and photos for each layer, and classification."""
    sketches = network.sketches(batch["pair_sketches"] / 255)
    photos = network.photos(as_rgb(batch["pair_photos"]), batch["pair_aspects"])
    labels = batch["pair_labels"]
    similarity = _similarity(F.normalize(sketches.subject, dim=2), photos.subject)
    losses = {"match": _contrastive_loss(similarity, labels[:, None] == labels)}
    if sketches.logits is not None:
        losses["pair_subject"] = PAIR_SUBJECT_WEIGHT * _classification_loss(
            sketches.logits.flatten(0, 1), labels.repeat_interleave(3)
        )
    return losses


def scene_losses(network: CompactEncoder, batch: Batch) -> dict[str, Tensor]:
    """Classification of doodles and edge maps, subject masks, and a contrastive loss on pose features."""
    rgb, masks = as_rgb(batch["scenes"]), batch["masks"][:, None] / 255
    count, device = len(rgb), rgb.device
    with torch.autocast(device.type, enabled=False):
        crops = crop(
            torch.cat([rgb, masks], 1), batch["boxes"], torch.ones(count, device=device), network.side
        )
    # Mirrored copies are hard negatives: they differ in pose alone.
    crops, inks = (
        torch.cat([each, each[: count // 3].flip(3)]) for each in (crops, batch["scene_sketches"] / 255)
    )
    # Masks of real photos are less sure than those of pasted figures.
    mask_scale = (1.5 * torch.rand(len(crops), 1, 1, 1, device=device)).clamp(max=1).square()
    cropped = network.encode_crop(crops, mask_scale)

    # One pass, so that batch norm learns one set of statistics for sketches and edges.
    layers = torch.cat([inks, cropped.layers]).flatten(0, 1)
    numbers = torch.cat([torch.arange(len(layers), device=device) % 3, batch["doodle_layers"]])
    maps, logits = network.encode_layers(torch.cat([layers, batch["doodles"] / 255]), numbers)
    sketch_maps, photo_maps = maps[: len(layers)].unflatten(0, (2, -1, 3))
    # Colour is left out half of the time, or the edge layers would learn little.
    with_colour = torch.rand(len(photo_maps), 1, 1, 1, 1, device=device) < 0.5
    similarity = _similarity(pose_grid(sketch_maps), pose_grid(photo_maps + cropped.pose * with_colour))
    same = torch.eye(len(sketch_maps), dtype=torch.bool, device=device)
    scene_logits = logits[: len(layers)].unflatten(0, (2, -1, 3))[:, :count]
    scene_labels = batch["scene_labels"][:, None].expand(2, count, 3)
    whole_mask = network.finder(*network.colour(rgb)).float()
    return {
        "subject": _classification_loss(logits[len(layers) :], batch["doodle_labels"]),
        "scene_subject": SCENE_SUBJECT_WEIGHT
        * _classification_loss(scene_logits.flatten(0, 2), scene_labels.flatten()),
        "pose": 0.5 * _contrastive_loss(similarity, same)
        + 0.5 * _contrastive_loss(similarity.mean(0, keepdim=True), same),
        "mask": _mask_loss(whole_mask, masks, batch["has_mask"])
        + CROP_MASK_WEIGHT * _mask_loss(cropped.mask[:count], crops[:count, 3:4], batch["has_mask"]),
    }


def _similarity(sketches: Tensor, photos: Tensor) -> Tensor:
    """Layers x sketches x photos."""
    return torch.einsum("sld,pld->lsp", sketches, photos).float() / TEMPERATURE


def _contrastive_loss(similarity: Tensor, positives: Tensor) -> Tensor:
    """Symmetric InfoNCE of layers x N x N logits, with an N x N mask of the positive pairs."""
    both_ways = similarity.log_softmax(1) + similarity.log_softmax(2)
    return -(both_ways * positives).sum() / (2 * len(similarity) * positives.sum())


def _classification_loss(logits: Tensor, labels: Tensor) -> Tensor:
    total = F.cross_entropy(
        logits, labels, ignore_index=UNKNOWN, reduction="sum", label_smoothing=LABEL_SMOOTHING
    )
    return total / (labels != UNKNOWN).sum().clamp(min=1)


def _mask_loss(logits: Tensor, masks: Tensor, known: Tensor) -> Tensor:
    truth = F.adaptive_avg_pool2d(masks, logits.shape[-1])
    errors = F.binary_cross_entropy_with_logits(logits, truth, reduction="none").mean((1, 2, 3))
    return (errors * known).sum() / known.sum().clamp(min=1)
