"""The model that Search downloads. Importing this loads no torch."""

from studio.runtime.hub import HubModel

SIGLIP = HubModel(
    "SigLIP 2", "google/siglip2-base-patch16-224", 1535, ("model.safetensors", "tokenizer.json")
)
