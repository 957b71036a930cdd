"""The baselines, each written plainly: `python -m benchmarks.peers NAME INPUT...`.

It does the job once, from the files to a saved result, and again with everything loaded. It prints the
seconds of the second run, and all the seconds that it spent after the first.
"""

import contextlib
import io
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.harness import timed

Work = Callable[[], np.ndarray | None]  # gives pixels from 0 to 1, if its result is a picture
_BATCH = 16
_SLOW_SECONDS = 5.0  # a first run this long is not slowed noticeably by being the first


def _values(path: Path, mode: str) -> np.ndarray:
    return np.asarray(Image.open(path).convert(mode)) / 255


def lines(rough: Path) -> Work:
    """One float32 pass of the paper's generator. Its time does not depend on its weights."""
    import torch

    from studio.assistants.lines.network import Published

    network, values = Published().eval(), torch.from_numpy(_values(rough, "L")).float()[None, None]
    return torch.inference_mode()(lambda: network.layers(values)[0, 0].numpy())


def vectors(ink: Path) -> Work:
    import potrace

    page = Image.fromarray(255 - np.asarray(Image.open(ink))[..., 3])

    def trace() -> None:
        potrace.Bitmap(page).trace()

    return trace


def matte(photo: Path, trimap: Path) -> Work:
    """pymatting's closed form and foreground estimate."""
    import pymatting

    colours, marks = _values(photo, "RGB"), _values(trimap, "L")

    def cut_out() -> np.ndarray:
        with contextlib.redirect_stdout(io.StringIO()):
            alpha = pymatting.estimate_alpha_cf(colours, marks)
            return np.dstack([pymatting.estimate_foreground_ml(colours, alpha), alpha])

    return cut_out


def cartoon(photo: Path) -> Work:
    """One float32 pass of the paper's generator."""
    import torch

    from studio.assistants.cartoon.network import WhiteBoxGenerator

    values = torch.from_numpy(_values(photo, "RGB")).float().permute(2, 0, 1)[None].contiguous()
    network = WhiteBoxGenerator()
    return torch.inference_mode()(lambda: network(values, values[:, :1])[0][0].permute(1, 2, 0).numpy())


def _siglip() -> Callable[[list[Path]], np.ndarray]:
    import torch
    from transformers import SiglipImageProcessorPil, SiglipVisionModel

    from studio.assistants.search.models import SIGLIP

    model = SiglipVisionModel.from_pretrained(SIGLIP.fetch(), dtype=torch.float32).eval()
    processor = SiglipImageProcessorPil()

    @torch.inference_mode()
    def embed(files: list[Path]) -> np.ndarray:
        images = [Image.open(file).convert("RGB") for file in files]
        return model(**processor(images, return_tensors="pt")).pooler_output.numpy()

    return embed


def index(photos: Path) -> Work:
    """Plain float32 SigLIP 2 through transformers."""
    embed, files = _siglip(), sorted(photos.iterdir())

    def embed_all() -> None:
        for start in range(0, len(files), _BATCH):
            embed(files[start : start + _BATCH])

    return embed_all


def search(sketch: Path, gallery: Path) -> Work:
    """The same, and a product with a saved matrix."""
    embed, vectors = _siglip(), np.load(gallery)

    def rank() -> None:
        (vectors @ embed([sketch])[0]).argsort()

    return rank


if __name__ == "__main__":
    name, *inputs = sys.argv[1:]
    work = globals()[name](*map(Path, inputs))
    began = time.perf_counter()
    pixels = work()
    seconds = time.perf_counter() - began
    if pixels is not None:
        Image.fromarray((pixels.clip(0, 1) * 255).astype(np.uint8)).save(io.BytesIO(), "PNG")
    began = time.perf_counter()
    print(seconds if seconds > _SLOW_SECONDS else timed(work, warm_up=False), time.perf_counter() - began)
