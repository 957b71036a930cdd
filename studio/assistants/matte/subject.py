"""Finding a photo's subject, and the trimap around a mask."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch

from studio.assistants.matte.dino import dino_features
from studio.assistants.matte.subject_network import SIDE, TASK, SubjectNet, border_contact, colour_evidence
from studio.assistants.matte.tensors import as_tensor
from studio.assistants.matte.trimap import BACKGROUND, FOREGROUND, UNKNOWN, resized
from studio.imaging.masks import distance_inside
from studio.imaging.sizes import resize_channels, size_within
from studio.runtime.gate import device_gate
from studio.runtime.networks import load_network
from studio.runtime.weights import shipped

SECOND_PASS = 0.06  # mean doubt per subject pixel, above which the mirrored photo is consulted too
PRESENT = 0.2  # least probability that there is a subject
UNSURE = 0.4  # probability above which a pixel goes to the matting network
MARGIN = 0.003  # of the long side: the band on each side of every edge that goes there too
CORE = 0.7  # of a thin part's half-width: the widest that this band gets there
TRIMAP_PIXELS = 600_000  # a larger trimap is drawn at this size and enlarged


@dataclass(frozen=True)
class Subject:
    """The subject network's answer. Both maps are SIDE x SIDE float32, stretched over the photo."""

    logits: np.ndarray  # positive on the subject
    unsure: np.ndarray  # the probability that a pixel is soft, or on the wrong side of `logits`
    presence: float  # the probability that the photo has a clear subject


@torch.inference_mode()
def find_subject(picture: np.ndarray, device: str | None = None) -> Subject:
    """The subject of `picture` (H x W x 3 uint8)."""
    network = load_network(TASK, SubjectNet, shipped(TASK), device)
    square = resize_channels(picture, (SIDE, SIDE))
    with device_gate(network) as place:
        image = as_tensor(square, place).contiguous()
        contact = torch.from_numpy(border_contact(square))[None].to(place)
        context, presence = network.locate(dino_features(image), contact)
        probability = context[:, 0].float().sigmoid()
        if probability.minimum(1 - probability).sum() > SECOND_PASS * probability.sum():
            mirrored, mirrored_presence = network.locate(dino_features(image.flip(3)), contact.flip(3))
            context[:, :1] = (context[:, :1] + mirrored[:, :1].flip(3)) / 2
            presence = (presence + mirrored_presence) / 2
        logits, unsure = network.refine(context, colour_evidence(image, contact, context[:, :1]))[0].cpu()
        return Subject(logits.numpy(), unsure.sigmoid().numpy(), float(presence.sigmoid()))


def trimap_around(
    logits: np.ndarray, unsure: np.ndarray, shape: tuple[int, ...], margin: float = MARGIN
) -> np.ndarray:
    """A trimap of `shape` that is unknown where `unsure` is high, and within `margin` of the mask's edge."""
    size = size_within(shape, TRIMAP_PIXELS)
    inside, sure = cv2.resize(logits, size) > 0, cv2.resize(unsure, size) < UNSURE
    reach = margin * max(size)
    window = np.ones((2 * int(reach) + 3,) * 2, np.uint8)
    trimap = np.full(inside.shape, UNKNOWN, np.uint8)
    for side, label in (inside, FOREGROUND), (~inside, BACKGROUND):
        depth = np.minimum(distance_inside(side), 2 * reach)
        trimap[sure & (depth > np.minimum(reach, CORE * cv2.dilate(depth, window)))] = label
    return resized(trimap, (shape[1], shape[0]))


def subject_trimap(subject: Subject, shape: tuple[int, ...]) -> np.ndarray | None:
    """The subject's trimap for a photo of `shape`, or None if it has no clear subject."""
    trimap = trimap_around(subject.logits, subject.unsure, shape)
    return (
        trimap
        if subject.presence >= PRESENT and {BACKGROUND, FOREGROUND} <= set(cv2.minMaxLoc(trimap)[:2])
        else None
    )
