import numpy as np
import torch
from torch.nn import functional as F

from studio.assistants.search.encoders import resize_square
from studio.assistants.search.siglip import ALL_TOKENS, PHOTO_TOKENS, ImageTower, TextTower
from studio.assistants.search.sketch import Sketch
from studio.assistants.search.tokenizer import tokenize
from tests.assistants.search.pictures import CUP, need_siglip, photo


def test_the_towers_agree_with_transformers(monkeypatch):
    folder, cpu = need_siglip(), torch.device("cpu")
    from transformers import SiglipConfig, SiglipModel

    config = SiglipConfig(text_config={"vocab_size": 256_000})
    model = SiglipModel.from_pretrained(folder, config=config)
    pixels = np.stack([resize_square(np.asarray(photo("cat"))), Sketch(CUP).picture()])
    pictures, texts = ImageTower(folder, cpu), TextTower(folder, cpu)
    with torch.no_grad():
        ids = torch.tensor(tokenize(folder, ["a red cup."]))
        expected = model(ids, torch.tensor(pixels).permute(0, 3, 1, 2) / 127.5 - 1)
    assert F.cosine_similarity(texts(["A red cup."]), expected.text_embeds) > 0.999
    assert F.cosine_similarity(pictures(pixels, ALL_TOKENS)[0], expected.image_embeds).min() > 0.999
    assert F.cosine_similarity(pictures(pixels[:1], PHOTO_TOKENS)[0], expected.image_embeds[:1]) > 0.97
    monkeypatch.setattr("studio.assistants.search.siglip.fast_dtype", lambda _: torch.float32)
    exact = ImageTower(folder, cpu)(pixels[1:], ALL_TOKENS)[0]
    assert F.cosine_similarity(exact, expected.image_embeds[1:]) > 0.9999
