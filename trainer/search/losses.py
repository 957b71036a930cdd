"""The shape encoder's losses. The paper names none; its recipe uses `pair_losses`."""

import torch
from torch import Tensor
from torch.nn import functional as F

from studio.assistants.search.encoders import Encoder
from studio.assistants.search.framing import crop
from studio.assistants.search.network import CompactEncoder, pose_grid
from trainer.search.batches import UNKNOWN
from trainer.task import Batch

TEMPERATURE = 0.1


def as_rgb(pixels: Tensor) -> Tensor:
    return pixels.permute(0, 3, 1, 2) / 255


def pair_losses(network: Encoder, batch: Batch) -> dict[str, Tensor]:
    """Layer by layer, a sketch should be nearest to the photos of its own subject."""
    sketches = network.sketches(batch["pair_sketches"] / 255)
    photos = network.photos(as_rgb(batch["pair_photos"]), batch["pair_aspects"])
    labels = batch["pair_labels"]
    likeness = _likeness(F.normalize(sketches.subject, dim=2), photos.subject)
    losses = {"match": _contrast(likeness, labels[:, None] == labels)}
    if sketches.logits is not None:
        losses["pair_subject"] = 0.3 * _naming(sketches.logits.flatten(0, 1), labels.repeat_interleave(3))
    return losses


def scene_losses(network: CompactEncoder, batch: Batch) -> dict[str, Tensor]:
    """Name doodles and edge maps, find each scene's subject, and match its pose to its sketch."""
    rgb, masks = as_rgb(batch["scenes"]), batch["masks"][:, None] / 255
    count, device = len(rgb), rgb.device
    with torch.autocast(device.type, enabled=False):
        framed = crop(
            torch.cat([rgb, masks], 1), batch["boxes"], torch.ones(count, device=device), network.side
        )
    # Mirrored copies are the hardest wrong answers: they differ in pose alone.
    framed, inks = (
        torch.cat([each, each[: count // 3].flip(3)]) for each in (framed, batch["scene_sketches"] / 255)
    )
    # Masks of real photos are less sure than those of pasted figures.
    trust = (1.5 * torch.rand(len(framed), 1, 1, 1, device=device)).clamp(max=1).square()
    close = network.close_up(framed, trust)

    # One pass, so that batch norm learns one set of statistics for sketches and edges.
    layers = torch.cat([inks, close.layers]).flatten(0, 1)
    numbers = torch.cat([torch.arange(len(layers), device=device) % 3, batch["doodle_layers"]])
    maps, logits = network.read(torch.cat([layers, batch["doodles"] / 255]), numbers)
    drawn, seen = maps[: len(layers)].unflatten(0, (2, -1, 3))
    # Colour is left out half of the time, or the edge layers would learn little.
    with_colour = torch.rand(len(seen), 1, 1, 1, 1, device=device) < 0.5
    likeness = _likeness(pose_grid(drawn), pose_grid(seen + close.pose * with_colour))
    same = torch.eye(len(drawn), dtype=torch.bool, device=device)
    scene_logits = logits[: len(layers)].unflatten(0, (2, -1, 3))[:, :count]
    scene_labels = batch["scene_labels"][:, None].expand(2, count, 3)
    whole_mask = network.finder(*network.colour(rgb)).float()
    return {
        "subject": _naming(logits[len(layers) :], batch["doodle_labels"]),
        "scene_subject": 0.4 * _naming(scene_logits.flatten(0, 2), scene_labels.flatten()),
        "pose": 0.5 * _contrast(likeness, same) + 0.5 * _contrast(likeness.mean(0, keepdim=True), same),
        "mask": _masking(whole_mask, masks, batch["has_mask"])
        + 0.5 * _masking(close.mask[:count], framed[:count, 3:4], batch["has_mask"]),
    }


def _likeness(sketches: Tensor, photos: Tensor) -> Tensor:
    """Layers x sketches x photos."""
    return torch.einsum("sld,pld->lsp", sketches, photos).float() / TEMPERATURE


def _contrast(likeness: Tensor, alike: Tensor) -> Tensor:
    both_ways = likeness.log_softmax(1) + likeness.log_softmax(2)
    return -(both_ways * alike).sum() / (2 * len(likeness) * alike.sum())


def _naming(logits: Tensor, labels: Tensor) -> Tensor:
    total = F.cross_entropy(logits, labels, ignore_index=UNKNOWN, reduction="sum", label_smoothing=0.1)
    return total / (labels != UNKNOWN).sum().clamp(min=1)


def _masking(logits: Tensor, masks: Tensor, known: Tensor) -> Tensor:
    truth = F.adaptive_avg_pool2d(masks, logits.shape[-1])
    errors = F.binary_cross_entropy_with_logits(logits, truth, reduction="none").mean((1, 2, 3))
    return (errors * known).sum() / known.sum().clamp(min=1)
