import zipfile

import numpy as np
import pytest

from studio.document import (
    PASS_THROUGH,
    Attachment,
    Brush,
    Document,
    Group,
    Mask,
    PaintLayer,
    Rect,
    Selection,
    Stroke,
)


@pytest.fixture
def drawing():
    """A small drawing that uses every property of a layer."""
    random = np.random.default_rng(0)

    def layer(name, x=0, y=0, **rest):
        return PaintLayer.from_array(name, random.integers(0, 256, (140, 150, 4), np.uint8), x, y, **rest)

    strokes = tuple(Stroke(Brush("ink", 3.5, (1, 2, 3)), random.random((9, 6)) * 99) for _ in range(200))
    data = Attachment(
        {"rect": [1, 2]}, {"trimap": np.eye(3, dtype=np.uint8)}, strokes[:2], random.random((2, 3))
    )
    soft = Selection(Rect(20, 30, 160, 40), random.integers(0, 256, (40, 160), np.uint8))
    hard = Mask(background=0).painted(Selection.of_rect(Rect(9, 5, 130, 120)), True)
    inner = (
        layer("base", opacity=0.6, blend="screen", mask=Mask().painted(soft, False)),
        layer("shade", 20, 9, clipped=True, blend="multiply"),
    )
    layers = (
        *Document.blank(200, 300).layers,
        layer('<b>&"猫', -30, 170, strokes=strokes, alpha_lock=True),
        layer("tint", 0, 120, clipped=True, reference=True, data={"toy": data}),
        Group("group", children=inner, blend=PASS_THROUGH, opacity=0.8, mask=hard),
        layer("hidden", 100, 0, visible=False, locked=True, blend="add", mask=Mask(enabled=False)),
    )
    return Document(200, 300, layers, 350.5, active_id=layers[2].id)


@pytest.fixture
def rewrite():
    """Change entries of a zip file, each through a function of its bytes; None removes it."""

    def change(path, edits):
        with zipfile.ZipFile(path) as archive:
            entries = {name: archive.read(name) for name in archive.namelist()}
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name in entries | edits:
                if edit := edits.get(name, bytes):
                    archive.writestr(name, edit(entries.get(name, b"")))

    return change
