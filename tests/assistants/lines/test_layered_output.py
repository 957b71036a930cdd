"""`inkdesk clean` to files that keep the curves, and training on SVG."""

import numpy as np
import pytest
from PIL import Image

from studio.document import InkLayer, flatten
from studio.document.ink import Ink, Line
from studio.files.drawings import open_drawing
from studio.files.svg import svg_text
from tests.assistants.lines.sketches import SIDE, outline, rough
from tests.document.ink.drawn import soft_iou
from trainer.lines.pairs import find_pairs


@pytest.mark.parametrize(
    ("suffix", "options"), [(".ora", ["--scale", "2"]), (".psd", []), (".svg", []), (".svg", ["--outline"])]
)
def test_each_output_opens_as_the_png_looks(tmp_path, inkdesk, suffix, options):
    Image.fromarray(rough()).save(tmp_path / "rough.png", dpi=(300, 300))
    inkdesk("clean", tmp_path / "rough.png", "-o", tmp_path / f"ink{suffix}", *options)
    inkdesk("clean", tmp_path / "rough.png", "-o", tmp_path / "ink.png", *options * (suffix == ".ora"))
    document, png = open_drawing(tmp_path / f"ink{suffix}").document, Image.open(tmp_path / "ink.png")
    assert soft_iou(flatten(document)[..., 3], np.asarray(png)[..., 3]) > 0.95
    assert document.dpi == pytest.approx(png.info["dpi"][0], abs=0.1)
    assert isinstance(document.active, InkLayer) == (suffix != ".psd")
    assert suffix == ".svg" or [(it.name, it.visible) for it in document.layers] == [
        ("Rough", False),
        ("Ink", True),
    ]


def test_an_svg_is_drawn_at_the_size_of_its_rough_for_training(tmp_path):
    Image.fromarray(rough()).save(tmp_path / "cat.rough.png")
    small = Ink([Line(np.pad(outline(), ((0, 0), (0, 1)), constant_values=3))]).scaled(0.25)
    (tmp_path / "cat.clean.svg").write_text(svg_text(small, (SIDE // 4, SIDE // 4)))
    [pair] = find_pairs(tmp_path)
    x, y = outline().astype(int).T
    assert pair.clean.shape == (SIDE, SIDE) and pair.clean[y, x].min() > 200
