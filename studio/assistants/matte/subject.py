"""Finding a photo's subject, and the trimap around a mask."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor

from studio.assistants.matte.dino import dino_features
from studio.assistants.matte.subject_network import SIDE, TASK, SubjectNet, border_contact, colour_evidence
from studio.assistants.matte.tensors import as_tensor
from studio.assistants.matte.trimap import BACKGROUND, FOREGROUND, UNKNOWN, resized
from studio.imaging.masks import distance_inside
from studio.imaging.sizes import resize_channels, size_within
from studio.runtime.gate import device_gate
from studio.runtime.networks import load_network
from studio.runtime.weights import shipped

# Doubt is the mask's expected error, as a share of its area.
SECOND_PASS = 0.05  # doubt above which the mirrored photo is consulted too
MOST_DOUBT, LEAST_PRESENCE = 0.2, 0.4  # past either there is no clear subject
SURE_ISLAND, SURE_HOLE = 4.5, 3.0  # logits: a separate part, or a hole, that nowhere reaches this is noise
UNSURE = 0.4  # probability above which a pixel goes to the matting network
MARGIN = 0.003  # of the long side: the band on each side of every edge that goes there too
# The middle of a thin part stays known, or the matting network would cut through it.
CORE = 0.6  # of its half-width: where that middle begins
CORE_REACH = 0.025  # of the long side: the greatest half-width that counts
SURE_CORE = 3.0  # the least logit there, where the network is unsure
TRIMAP_PIXELS = 600_000  # a larger trimap is drawn at this size and enlarged


@dataclass(frozen=True)
class Subject:
    """The subject network's answer. Both maps are SIDE x SIDE float32, stretched over the photo."""

    logits: np.ndarray  # positive on the subject
    unsure: np.ndarray  # the probability that a pixel is soft, or on the wrong side of `logits`
    is_clear: bool  # otherwise the maps are only a guess


def find_subject(picture: np.ndarray, device: str | None = None) -> Subject:
    """The subject of `picture` (H x W x 3 uint8). A doubtful one is averaged with its mirror image's."""
    network = load_network(TASK, SubjectNet, shipped(TASK), device)
    square = resize_channels(picture, (SIDE, SIDE))
    maps, presence = _predict(network, square)
    if _doubt(maps[0]) > SECOND_PASS:
        mirrored, mirrored_presence = _predict(network, cv2.flip(square, 1))
        maps, presence = (maps + mirrored.flip(2)) / 2, (presence + mirrored_presence) / 2
    is_clear = presence >= LEAST_PRESENCE and _doubt(maps[0]) <= MOST_DOUBT
    logits = -_hysteresis(-_hysteresis(maps[0].numpy(), SURE_ISLAND), SURE_HOLE)
    return Subject(logits, maps[1].sigmoid().numpy(), is_clear)


def _doubt(logits: Tensor) -> float:
    return float((-logits.abs()).sigmoid().sum() / logits.sigmoid().sum())


def _hysteresis(logits: np.ndarray, sure: float) -> np.ndarray:
    """Without the positive regions that nowhere reach `sure`."""
    count, regions = cv2.connectedComponents((logits > 0).view(np.uint8))
    is_noise = np.bincount(regions[logits > sure], minlength=count) == 0
    return np.where(is_noise[regions] & (logits > 0), np.float32(-sure), logits)


@torch.inference_mode()
def _predict(network: SubjectNet, square: np.ndarray) -> tuple[Tensor, float]:
    """The logits (2, SIDE, SIDE) of subject and of unsure, and the probability that there is a subject."""
    contact = torch.from_numpy(border_contact(square))[None]
    with device_gate(network) as device:
        image, contact = as_tensor(square, device).contiguous(), contact.to(device)
        context, presence = network.locate(dino_features(image), contact)
        maps = network.refine(context, colour_evidence(image, contact, context[:, :1]))
        return maps[0].cpu(), float(presence.sigmoid())


def trimap_around(
    logits: np.ndarray, unsure: np.ndarray, shape: tuple[int, ...], margin: float = MARGIN
) -> np.ndarray:
    """A trimap of `shape` that is unknown where `unsure` is high, and within `margin` of the mask's edge."""
    size = size_within(shape, TRIMAP_PIXELS)
    logits, sure = cv2.resize(logits, size), cv2.resize(unsure, size) < UNSURE
    inside, reach = logits > 0, max(CORE_REACH * max(size), 2)
    window = np.ones((2 * int(reach) + 1,) * 2, np.uint8)
    known = np.zeros_like(inside)
    for side in inside, ~inside:
        depth = np.minimum(distance_inside(side), reach)
        is_core = depth > np.maximum(CORE * cv2.dilate(depth, window), 1)
        known |= (sure & (depth > max(margin * max(size), 1))) | (is_core & (sure | (logits > SURE_CORE)))
    # An unknown patch that no edge runs through would only give a speck or a pinhole.
    count, patches = cv2.connectedComponents((~known).view(np.uint8))
    within, without = (np.bincount(patches[side], minlength=count) > 0 for side in (inside, ~inside))
    known |= ~(within & without)[patches]
    trimap = np.where(known, inside * np.uint8(FOREGROUND), np.uint8(UNKNOWN))
    return resized(trimap, (shape[1], shape[0]))


def subject_trimap(subject: Subject, shape: tuple[int, ...]) -> np.ndarray | None:
    """The subject's trimap for a photo of `shape`, or None if it has no clear subject."""
    if not subject.is_clear:
        return None
    trimap = trimap_around(subject.logits, subject.unsure, shape)
    return trimap if cv2.minMaxLoc(trimap)[:2] == (BACKGROUND, FOREGROUND) else None
