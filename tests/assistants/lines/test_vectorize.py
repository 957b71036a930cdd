import re
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage

import studio
from benchmarks.vector_quality import rendered
from studio.assistants.lines.vectorize import trace_coverage, trace_line_art
from studio.assistants.tracer import core
from studio.document import Rect
from studio.document.ink import coverage
from trainer.lines.metrics import soft_iou as overlap


def drawn(lines, width=3, more="", size=120):
    return rendered(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{size}" height="{size}" viewBox="0 0 120 120">{more}'
        f'<path d="{lines}" fill="none" stroke="#000" stroke-width="{width}" stroke-linecap="round" '
        'stroke-linejoin="round"/></svg>'
    )


def redrawn(ink):
    return coverage(trace_coverage(np.ascontiguousarray(ink)), Rect(0, 0, *ink.shape[::-1]))


def vectors(ink):
    return trace_coverage(np.ascontiguousarray(ink))


def scribble(seed, size=120):
    curves = np.random.default_rng(seed).uniform(-5, 125, (5, 8))
    return drawn(
        "".join("M{} {}C{} {} {} {} {} {}".format(*curve) for curve in curves), 2 + seed % 3, size=size
    )


@pytest.mark.parametrize("width", [1.5, 3, 6, 8])
def test_a_line_is_one_line_of_its_width(width):
    [line] = vectors(drawn("M15 20L100 70", width)).items
    assert np.median(line.samples[:, 2]) == pytest.approx(width, abs=0.15)
    assert np.abs(np.sort(line.samples[[0, -1], :2], 0) - [(15, 20), (100, 70)]).max() < max(1.2, width / 4)


@pytest.mark.parametrize("width", [2, 3, 5])
@pytest.mark.parametrize(
    ("lines", "count"),
    [
        ("M10 10L110 90M10 100L100 10", 2),
        ("M10 48L110 72M10 72L110 48", 2),
        ("M10 20H110M60 20V100", 2),
        ("M20 20H100V90H20Z", 1),
        ("M20 110L40 15L60 110", 2),
        ("M20 60A40 40 0 0 1 100 60A40 40 0 0 1 20 60", 1),
        ("M10 40H110M10 60H110M10 80H110M40 10V110M60 10V110M80 10V110", 6),
    ],
    ids=["cross", "shallow cross", "T", "box", "narrow V", "circle", "grid"],
)
def test_strokes_pass_through_junctions_and_keep_corners(lines, count, width):
    ink = drawn(lines, width)
    assert len(vectors(ink)) <= count
    assert overlap(redrawn(ink), ink) > 0.88


def test_the_rung_between_two_close_lines_is_kept():
    assert redrawn(drawn("M10 55H110M10 62H110M60 55V62"))[58, 60] > 200


def test_solid_blacks_are_shapes_with_their_holes():
    solid = '<path fill-rule="evenodd" d="M50 30h55v55h-55zM70 50h12v12h-12z"/>'
    ink = drawn("M5 100L60 70M5 10H110M10 112H110", more=solid)
    found = vectors(ink)
    assert (len(found.lines), [len(shape.rings) for shape in found.shapes]) == (3, [2])
    assert overlap(redrawn(ink), ink) > 0.96
    assert ndimage.label(redrawn(ink) > 127)[1] == 3


def test_a_tapering_line_is_one_line_with_its_weight():
    ink = drawn("", 0, more='<path d="M8 59L112 56V64L8 61z"/>')
    assert len(vectors(ink)) == 1
    assert overlap(redrawn(ink), ink) > 0.9


def test_a_large_picture_gives_the_same_lines():
    ink = drawn("M10 10L110 90M10 100L100 10", 2, size=1203)
    assert len(vectors(ink)) == 2
    assert overlap(redrawn(ink), ink) > 0.95


@pytest.mark.parametrize(("width", "size"), [(2.5, 240), (3.5, 240), (6, 240), (3.5, 960)])
def test_bold_lines_keep_their_shape_where_they_run_together(width, size):
    ring = "M{0} {1}a{2} {3} 0 0 1 {4} 0a{2} {3} 0 0 1 -{4} 0"
    ovals = [(32, 45, 12, 22), (36, 54, 8, 12), (66, 48, 12, 20), (68, 57, 8, 11), (54, 98, 6, 6)]
    face = "".join(ring.format(x, y, a, b, 2 * a) for x, y, a, b in ovals) + (
        "M44 78C46 64 20 62 22 82S50 108 60 106S100 100 98 80S72 66 76 80M5 112C40 112 80 110 115 92"
        "M70 16Q90 10 94 28M70 16Q93 6 94 28"
    )
    ink = drawn(face, width, size=size)
    assert overlap(redrawn(ink), ink) > 0.9


@pytest.mark.parametrize("outline", [False, True])
def test_the_svg_keeps_the_print_size(outline):
    def page(svg):
        root = ElementTree.fromstring(svg)
        return [root.get(name) for name in ("width", "height", "viewBox", "preserveAspectRatio")]

    image = Image.fromarray(255 - scribble(1)[:60]).convert("RGBA")
    assert page(studio.trace(image, outline)) == ["120", "60", "0 0 120 60", None]
    image.info["dpi"] = 300, 300
    assert page(studio.trace(image, outline)) == ["10.16mm", "5.08mm", "0 0 120 60", None]
    image.info["dpi"] = 300, 150
    assert page(studio.trace(image, outline)) == ["10.16mm", "10.16mm", "0 0 120 60", "none"]


@given(st.integers(0, 10_000))
def test_lines_that_meet_still_meet(seed):
    ink = scribble(seed, 300)
    back = redrawn(ink)
    assert ndimage.label(back > 100, np.ones((3, 3)))[1] <= ndimage.label(ink > 127, np.ones((3, 3)))[1]
    assert overlap(back, ink) > 0.8


@settings(max_examples=150)
@given(st.integers(0, 10_000), st.integers(1, 40), st.integers(1, 40), st.floats(0.1, 3), st.floats(0.3, 0.7))
def test_any_blots_give_sound_curves(seed, height, width, blur, level):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).random((height, width)), (0, 0), blur)
    for item in vectors((noise > level) * np.uint8(255)).items:
        samples = np.concatenate(item.paths)
        assert np.abs(samples[:, :2] - (width / 2, height / 2)).max() < 26
        assert 0 <= samples[:, 2].min() <= samples[:, 2].max() < 60


@pytest.mark.parametrize("outline", [False, True])
@pytest.mark.parametrize("name", ["kitten", "sheriff", "penguin"])
def test_real_drawings_render_back_from_svg(shared, name, outline):
    image = studio.open_image(shared / f"lines/clean-raster/{name}.png").convert("L")
    assert overlap(rendered(studio.trace(image, outline)), 255 - np.asarray(image)) > 0.8


def test_lines_may_come_on_white_or_clear_in_any_kind_of_picture():
    ink = scribble(4)
    expected, clear = studio.trace(255 - ink), np.dstack([0 * ink] * 3 + [ink])
    for picture in (1 - ink / 255, Image.fromarray(255 - ink), Image.fromarray(clear)):
        assert studio.trace(picture) == expected
    pale_on_grey = (230 - ink * 0.35).astype(np.uint8)
    assert overlap(rendered(studio.trace(pale_on_grey)), ink) > 0.75


@pytest.mark.parametrize("colour", [(200, 20, 30), (255, 255, 255), (255, 230, 0), (40, 40, 46)])
@pytest.mark.parametrize("width", [2, 14])
def test_lines_on_a_clear_layer_keep_their_colour(colour, width):
    ink = drawn("M10 20H110M10 50H110M10 80H110", width)
    found = trace_line_art(np.dstack([np.full((120, 120, 3), colour, np.uint8), ink]))
    assert {item.color for item in found.items} == {colour}
    assert overlap(coverage(found, Rect(0, 0, 120, 120)), ink) > 0.9


def test_yellow_and_black_lines_on_paper_keep_their_colours():
    black, yellow = drawn("M10 20H110"), drawn("M10 80H110")
    page = 255 - np.dstack([black, black, np.maximum(black, yellow)])
    assert sorted(re.findall("#[0-9a-f]+", studio.trace(page))) == ["#000000", "#ffff00"]


@pytest.mark.parametrize("outline", [False, True])
def test_blank_and_black_pages(outline):
    blank = ElementTree.fromstring(studio.trace(np.full((30, 40), 255, np.uint8), outline))
    assert (blank.get("viewBox"), len(blank)) == ("0 0 40 30", 0)
    assert rendered(studio.trace(np.zeros((30, 40), np.uint8), outline)).mean() > 245


def test_broad_lines_are_traced_at_a_reduced_size(monkeypatch):
    ink, shapes, skeletonize = drawn("M15 20C60 0 110 40 100 100", 3, size=1000), [], core.skeletonize
    monkeypatch.setattr(core, "skeletonize", lambda mask: shapes.append(mask.shape) or skeletonize(mask))
    assert overlap(redrawn(ink), ink) > 0.96
    assert max(shapes[0]) <= 500
