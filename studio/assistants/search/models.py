"""What the rest of Inkdesk needs to know of Search's models. Importing this loads no torch."""

from dataclasses import replace

from studio.runtime.hub import HubModel

SIGLIP = HubModel(
    "SigLIP 2",
    "google/siglip2-base-patch16-224",
    1535,
    ("model.safetensors", "tokenizer.json"),
    "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
)
# Its two towers, each a download of its own. The whole model, where it is on hand, serves for both.
SIGLIP_PICTURES = replace(
    SIGLIP, title="SigLIP 2 for pictures", megabytes=372, files=("model.safetensors",), part="vision_model"
)
SIGLIP_WORDS = replace(SIGLIP, title="SigLIP 2 for words", megabytes=1164, part="text_model")
# The shipped files that a photo's meaning is computed with.
MEANING_FILES = MEANING_TABLES, VOCABULARY, LOCATOR = "search-meaning", "search-words", "search-locator"
DEFAULT_BALANCE = 0.7
# Raise one when the code makes other vectors from the same weights: libraries then re-index.
SHAPE_VERSION, MEANING_VERSION = 1, 2
# Its vectors stand in until a photo is indexed again. Its layouts are on the same axes as today's.
FIRST_MEANING_MODEL = "meaning-1-7812cd43d18b0907"
