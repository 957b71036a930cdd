"""A whole assistant in one module: it darkens a photo."""

from pathlib import Path

import numpy as np
from PIL import Image

from studio.assistants.parameters import Number
from studio.assistants.photo_session import PhotoSession
from studio.assistants.registry import Assistant
from studio.assistants.session import Draft
from studio.document import Document, PaintLayer


def darken(pixels, amount):
    return (pixels * np.array([1 - amount] * 3 + [1])).round().astype(np.uint8)


def shade(source: Path, target: Path, amount: float = 0.5):
    """Darken a picture."""
    Image.fromarray(darken(np.asarray(Image.open(source).convert("RGBA")), amount)).save(target)


class ToySession(PhotoSession):
    title = "Shade"

    def prepare(self, pixels):
        return Document.from_array("Photo", pixels)

    def draft(self, request, last, progress):
        (photo, stage), layer = self.photo(request), PaintLayer.from_array("", self.render(request, progress))
        return Draft(request, (layer,), stage.layers, stage=stage, photo=photo)

    def render(self, request, progress):
        return darken(self.photo(request)[0].pixels, request.parameters["amount"])

    def convert(self, source, target, parameters):
        shade(source, target, parameters["amount"])


TOY = Assistant(
    "toy",
    "Shade",
    "brightness-6",
    "Darken a photo",
    session=f"{__name__}:ToySession",
    parameters={"amount": Number(0.5, "Amount")},
    commands=(f"{__name__}:shade",),
    api=(f"{__name__}:darken",),
)
