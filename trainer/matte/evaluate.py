"""Scoring a network on whole pictures, the way the product runs it."""

from copy import deepcopy

import cv2
import numpy as np

from studio.assistants.matte.alpha import estimate_alpha
from studio.assistants.matte.network import Network
from studio.assistants.matte.trimap import UNKNOWN, banded
from studio.runtime.networks import for_inference
from trainer.matte.examples import Example
from trainer.matte.metrics import errors

MARGIN = 10  # pixels of unknown band on each side, where an example brings no trimap


def evaluate(network: Network, examples: list[Example], backgrounds: list[np.ndarray]) -> dict[str, float]:
    """Mean errors per picture. Cut-outs are laid on the backgrounds in turn."""
    network = for_inference(deepcopy(network), next(network.parameters()).device)
    scores = []
    for number, example in enumerate(examples):
        pixels = example.read()
        picture, truth = pixels[..., :3], pixels[..., 3] / 255
        if not example.alpha:
            background = cv2.resize(backgrounds[number % len(backgrounds)], truth.shape[::-1])
            picture = (
                (background + truth[..., None] * (picture.astype(np.float32) - background))
                .round()
                .astype(np.uint8)
            )
        trimap = example.read_trimap(truth.shape)
        if trimap is None:
            trimap = banded(pixels[..., 3] >= 250, pixels[..., 3] <= 5, MARGIN)
        scores.append(errors(estimate_alpha(network, picture, trimap) / 255, truth, trimap == UNKNOWN))
    return {name: float(np.mean([score[name] for score in scores])) for name in scores[0]}
