"""What the rest of Inkdesk needs to know of Search's models. Importing this loads no torch."""

from studio.runtime.hub import HubModel

SIGLIP = HubModel(
    "SigLIP 2",
    "google/siglip2-base-patch16-224",
    1535,
    ("model.safetensors", "tokenizer.json"),
    "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
)
MEANING_TABLES = "search-meaning"  # the name of the shipped file
DEFAULT_BALANCE = 0.7
# Raise one when the code makes other vectors from the same weights: libraries then re-index.
SHAPE_VERSION = MEANING_VERSION = 1
