"""SigLIP 2's two towers, read straight from the published file.

Unlike the transformers classes, the image tower merges similar tokens as it goes (Bolya et al. 2023,
Token Merging), and the text tower is never loaded: it runs from the file, a block at a time.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from torch import Tensor
from torch.nn import functional as F

from studio.assistants.search.tokenizer import tokenize
from studio.runtime.device import fast_dtype
from studio.runtime.gate import device_gate

GRID, WIDTH, HEADS, DEPTH = 14, 768, 12, 12
# Tokens left after each block, of 196. Merging in the first blocks costs far more accuracy than later.
ALL_TOKENS = (GRID**2,) * DEPTH
PHOTO_TOKENS = (196, 196, 196, 196, 160, 130, 110, 96, 84, 72, 64, 56)
POSE_BLOCK = 7  # later blocks forget where things are, and earlier ones what they are


def map_tensors(folder: Path, tower: str, prefixes: tuple[str, ...] = ("",)) -> dict[str, Tensor]:
    """A tower's tensors as views of the file. The pages that are read take memory until all are dropped."""
    with safe_open(folder / "model.safetensors", "pt") as file:
        names = (name.partition(f"{tower}.")[2] for name in file.offset_keys() if name.startswith(tower))
        return {name: file.get_tensor(f"{tower}.{name}") for name in names if name.startswith(prefixes)}


class TransformerBlocks:
    """The layers of a tower as functions of its weights, by their names in the published file."""

    def __init__(self, weights: dict[str, Tensor], device: torch.device, dtype: torch.dtype) -> None:
        self.weights, self.device, self.dtype = weights, device, dtype
        # In float32 torch would use MKL, which runs at half speed on AMD's processors.
        self._through_onednn = (
            device.type == "cpu" and dtype == torch.float32 and torch.backends.mkldnn.is_available()
        )

    def linear(self, name: str, values: Tensor) -> Tensor:
        weight, offset = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        if self._through_onednn:
            rows = F.linear(values.flatten(0, -2).to_mkldnn(), weight, offset).to_dense()
            return rows.unflatten(0, values.shape[:-1])
        return F.linear(values, weight, offset)

    def norm(self, name: str, values: Tensor) -> Tensor:
        weight, offset = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return F.layer_norm(values.float(), [WIDTH], weight, offset, 1e-6).to(self.dtype)

    def mlp(self, name: str, values: Tensor) -> Tensor:
        # The two forms differ by less than bfloat16 can tell, and a CPU computes the exact one far faster.
        form = "none" if self.dtype == torch.bfloat16 else "tanh"
        return self.linear(f"{name}.fc2", F.gelu(self.linear(f"{name}.fc1", values), approximate=form))

    def attend(self, block: int, tokens: Tensor, bias: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The tokens after a block's attention, and their keys."""
        name = f"encoder.layers.{block}"
        normed = self.norm(f"{name}.layer_norm1", tokens)
        query, key, value = (
            _split_heads(self.linear(f"{name}.self_attn.{part}_proj", normed)) for part in "qkv"
        )
        mixed = _attention(query, key, value, bias).transpose(1, 2).flatten(2)
        return tokens + self.linear(f"{name}.self_attn.out_proj", mixed), key

    def feed_forward(self, block: int, tokens: Tensor) -> Tensor:
        name = f"encoder.layers.{block}"
        return tokens + self.mlp(f"{name}.mlp", self.norm(f"{name}.layer_norm2", tokens))


class ImageTower(TransformerBlocks):
    def __init__(self, folder: Path, device: torch.device) -> None:
        super().__init__({}, device, fast_dtype(device))
        blocks = [f"encoder.layers.{block}." for block in range(DEPTH)]
        for part in ["embeddings", *blocks, "post_layernorm", "head"]:
            for name, value in map_tensors(folder, "vision_model", (part,)).items():
                # Tokens and their norms stay float32: on blank paper, rounding would drown the position.
                dtype = torch.float32 if "norm" in name or "embeddings" in name else self.dtype
                with device_gate(device):
                    self.weights[name] = value.to(device, dtype, copy=True)

    @torch.inference_mode()
    def __call__(self, pixels: np.ndarray, keep: Sequence[int]) -> tuple[Tensor, Tensor]:
        """Of N x 224 x 224 x 3 uint8: N x 768 unit vectors, and N x 14 x 14 x 768 patch features."""
        with device_gate(self.device):
            return self._encode(pixels, keep)

    def _encode(self, pixels: np.ndarray, keep: Sequence[int]) -> tuple[Tensor, Tensor]:
        values = torch.tensor(pixels, device=self.device) / 127.5 - 1
        patches = values.view(-1, GRID, 16, GRID, 16, 3).permute(0, 1, 3, 5, 2, 4).reshape(-1, GRID**2, WIDTH)
        weight, offset = (self.weights[f"embeddings.patch_embedding.{part}"] for part in ("weight", "bias"))
        positions = self.weights["embeddings.position_embedding.weight"]
        tokens = F.linear(patches, weight.flatten(1), offset) + positions
        sizes = torch.ones(*tokens.shape[:2], 1, device=self.device)
        token_of_patch = torch.arange(GRID**2, device=self.device).expand(len(tokens), -1)
        for block, count in enumerate(keep):
            tokens, keys = self.attend(block, tokens, self._size_bias(sizes))
            if count < tokens.shape[1]:
                tokens, sizes, new_index = _merge_tokens(tokens, sizes, keys.mean(1), count)
                token_of_patch = new_index.gather(1, token_of_patch)
            tokens = self.feed_forward(block, tokens)
            if block == POSE_BLOCK:
                patches = F.layer_norm(tokens, [WIDTH]).gather(
                    1, token_of_patch[..., None].expand(-1, -1, WIDTH)
                )
        vectors = self._pool(self.norm("post_layernorm", tokens), sizes)
        return vectors, patches.unflatten(1, (GRID, GRID)).float().cpu()

    def _size_bias(self, sizes: Tensor) -> Tensor:
        """Proportional attention: a merged token draws as much as its patches would have."""
        return sizes.log().mT[:, None].to(self.dtype)

    def _pool(self, tokens: Tensor, sizes: Tensor) -> Tensor:
        weights, biases = (
            self.weights[f"head.attention.in_proj_{part}"].chunk(3) for part in ("weight", "bias")
        )
        query, key, value = (
            _split_heads(F.linear(source, weight, offset))
            for source, weight, offset in zip(
                [self.weights["head.probe"], tokens, tokens], weights, biases, strict=True
            )
        )
        mixed = _attention(query, key, value, self._size_bias(sizes))
        pooled = self.linear("head.attention.out_proj", mixed.flatten(1))
        pooled = pooled + self.mlp("head.mlp", self.norm("head.layernorm", pooled))
        return F.normalize(pooled.float()).cpu()


class TextTower:
    def __init__(self, folder: Path, device: torch.device, dtype: torch.dtype = torch.float32) -> None:
        self._folder, self._device, self._dtype = folder, device, dtype

    @torch.inference_mode()
    def __call__(self, texts: Sequence[str]) -> Tensor:
        """N x 768 unit vectors."""
        ids = torch.tensor(tokenize(self._folder, texts))
        tables = map_tensors(self._folder, "text_model", ("embeddings",))
        tokens = (
            tables["embeddings.token_embedding.weight"][ids] + tables["embeddings.position_embedding.weight"]
        )
        with device_gate(self._device):
            tokens = tokens.to(self._device)
            for block in range(DEPTH):
                layers = self._load_blocks(f"encoder.layers.{block}.")
                tokens = layers.feed_forward(block, layers.attend(block, tokens)[0])
            layers = self._load_blocks("final_layer_norm", "head")
            vectors = layers.linear("head", layers.norm("final_layer_norm", tokens[:, -1]))
            return F.normalize(vectors.float()).cpu()

    def _load_blocks(self, *prefixes: str) -> TransformerBlocks:
        weights = {
            name: each.to(self._device, torch.float32 if "norm" in name else self._dtype)
            for name, each in map_tensors(self._folder, "text_model", prefixes).items()
        }
        return TransformerBlocks(weights, self._device, self._dtype)


def _attention(query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None) -> Tensor:
    """Written out: for so few tokens, torch's fused kernel takes twice as long on a CPU."""
    logits = query / key.shape[-1] ** 0.5 @ key.mT
    return (logits if bias is None else logits.add_(bias)).softmax(-1) @ value


def _split_heads(values: Tensor) -> Tensor:
    return values.unflatten(2, (HEADS, -1)).transpose(1, 2)


def _merge_tokens(tokens: Tensor, sizes: Tensor, keys: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
    """Bipartite soft matching: N x T x 768 tokens as N x count x 768, their sizes, and N x T new indices."""
    keys = F.normalize(keys.float(), dim=2)
    similarity, partner = (keys[:, ::2] @ keys[:, 1::2].mT).max(2)
    odd = tokens.shape[1] // 2
    rank = similarity.argsort(dim=1, stable=True).argsort(dim=1)
    new_index = torch.empty(tokens.shape[:2], dtype=torch.long, device=tokens.device)
    new_index[:, 1::2] = torch.arange(odd, device=tokens.device)
    new_index[:, ::2] = torch.where(rank < count - odd, odd + rank, partner)
    assignment = F.one_hot(new_index, count).mT * sizes.mT
    sizes = assignment.sum(2, keepdim=True)
    return (assignment / sizes) @ tokens, sizes, new_index
