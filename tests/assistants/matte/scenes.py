"""Pictures whose true alpha and colour are known."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
import pytest
from skimage import data

from studio.assistants.matte.models import DINO, SAM
from studio.assistants.matte.trimap import banded
from studio.errors import InkdeskError
from studio.paths import data_folder
from studio.runtime.hub import HubModel
from trainer.matte.synthetic import draw


class Scene(NamedTuple):
    picture: np.ndarray
    trimap: np.ndarray
    alpha: np.ndarray
    colour: np.ndarray


@cache
def scene(kind="fur", seed=1000):
    """384 x 512. The seeds are not those of the training set."""
    front = draw(kind, data.chelsea(), np.random.default_rng(seed))[64:448]
    behind, cover = cv2.resize(data.rocket(), (512, 384)), front[..., 3:] / 255
    picture = (front[..., :3] * cover + behind * (1 - cover)).round().astype(np.uint8)
    alpha = front[..., 3].copy()
    return Scene(picture, banded(alpha >= 250, alpha <= 5, 8), alpha, front[..., :3])


def difference(a, b):
    """Mean absolute difference of two uint8 mattes, in 0..1."""
    return np.abs(np.asarray(a, float) - np.asarray(b)).mean() / 255


def need_models():
    try:
        SAM.fetch(), DINO.fetch()
    except InkdeskError as error:
        pytest.skip(str(error))


def go_offline(monkeypatch):
    monkeypatch.setattr(HubModel, "folder", lambda _: None)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(data_folder()))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
