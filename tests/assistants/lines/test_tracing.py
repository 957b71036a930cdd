import re
import subprocess
import sys
from xml.etree import ElementTree

import cv2
import numpy as np
import potrace
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage

import studio
from benchmarks.vector_quality import node_count, rendered
from studio.assistants.lines.api import save_lines
from studio.assistants.lines.tracing import trace_ink
from studio.assistants.lines.vector.centreline import trace_centre_lines
from studio.assistants.lines.vector.outline import trace_outlines
from studio.assistants.lines.vector.potrace_worker import as_curve
from studio.errors import Cancelled, InkdeskError
from studio.runtime.progress import Progress
from trainer.lines.metrics import f1, matched


def drawn(lines, width=3, more="", size=120):
    return rendered(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{size}" height="{size}" viewBox="0 0 120 120">{more}'
        f'<path d="{lines}" fill="none" stroke="#000" stroke-width="{width}" stroke-linecap="round" '
        'stroke-linejoin="round"/></svg>'
    )


def vectors(ink):
    return trace_centre_lines(np.ascontiguousarray(ink), Progress())


def overlap(a, b):
    return np.minimum(a, b).sum() / np.maximum(a, b).sum()


def scribble(seed, size=120):
    curves = np.random.default_rng(seed).uniform(-5, 125, (5, 8))
    return drawn(
        "".join("M{} {}C{} {} {} {} {} {}".format(*curve) for curve in curves), 2 + seed % 3, size=size
    )


@pytest.mark.parametrize("width", [1.5, 3, 6, 8])
def test_a_line_is_one_segment_of_its_width(width):
    [(curve, found)], fills = vectors(drawn("M15 20L100 70", width))
    assert (len(curve), fills) == (4, [])
    assert found == pytest.approx(width, abs=0.25)
    assert np.abs(np.sort(curve[[0, -1]]) - [15 + 20j, 100 + 70j]).max() < max(1, width / 4)


@pytest.mark.parametrize("width", [2, 3, 5])
@pytest.mark.parametrize(
    ("lines", "strokes", "nodes"),
    [
        ("M10 10L110 90M10 100L100 10", 2, 4),
        ("M10 48L110 72M10 72L110 48", 2, 4),
        ("M10 20H110M60 20V100", 2, 4),
        ("M20 20H100V90H20Z", 1, 5),
        ("M20 110L40 15L60 110", 1, 3),
        ("M20 60A40 40 0 0 1 100 60A40 40 0 0 1 20 60", 1, 5),
        ("M10 100C30 10 80 10 110 80", 1, 3),
    ],
    ids=["cross", "shallow cross", "T", "box", "narrow V", "circle", "arc"],
)
def test_strokes_pass_through_junctions_and_keep_corners(lines, strokes, nodes, width):
    ink = drawn(lines, width)
    svg = trace_ink(ink)
    assert svg.count("<path") == strokes
    assert node_count(svg) <= nodes
    assert overlap(rendered(svg), ink) > 0.82


def test_the_rung_between_two_close_lines_is_kept():
    ink = drawn("M10 55H110M10 62H110M60 55V62")
    assert rendered(trace_ink(ink))[58, 60] > 200


def test_curves_are_smooth_at_their_nodes():
    [(curve, _)], _ = vectors(drawn("M10 60C20 0 50 0 60 60S100 120 110 60"))
    arriving, leaving = curve[3:-1:3] - curve[2:-2:3], curve[4::3] - curve[3:-1:3]
    assert len(leaving) >= 1
    assert np.abs(np.angle(leaving / arriving)).max() < 1e-3


def test_solid_blacks_are_fills_with_their_holes():
    solid = '<path fill-rule="evenodd" d="M50 30h55v55h-55zM70 50h12v12h-12z"/>'
    ink = drawn("M5 100L60 70M5 10H110M10 112H110", more=solid)
    strokes, [fill] = vectors(ink)
    assert (len(strokes), len(fill)) == (3, 2)
    back = rendered(trace_ink(ink))
    assert overlap(back, ink) > 0.95
    assert ndimage.label(back > 127)[1] == 3


def test_a_tapering_line_keeps_its_weight():
    ink = drawn("", more='<path d="M8 59L112 56V64L8 61z"/>')
    assert overlap(rendered(trace_ink(ink)), ink) > 0.8


def test_a_large_picture_gives_the_same_strokes():
    ink = drawn("M10 10L110 90M10 100L100 10", 2, size=1203)
    svg = trace_ink(ink)
    assert (svg.count("<path"), node_count(svg)) == (2, 4)
    assert overlap(rendered(svg), ink) > 0.93


def strays(ink, pixels):
    """The share of the ink that the vectors miss, or overrun, by more than `pixels`."""
    a, b = ink > 127, rendered(trace_ink(ink)) > 127
    return sum((ndimage.distance_transform_edt(~x)[y] > pixels).sum() for x, y in [(a, b), (b, a)]) / a.sum()


@pytest.mark.parametrize(("width", "size"), [(2.5, 240), (3.5, 240), (6, 240), (3.5, 960)])
def test_bold_lines_keep_their_shape_where_they_run_together(width, size):
    ring = "M{0} {1}a{2} {3} 0 0 1 {4} 0a{2} {3} 0 0 1 -{4} 0"
    ovals = [(32, 45, 12, 22), (36, 54, 8, 12), (66, 48, 12, 20), (68, 57, 8, 11), (54, 98, 6, 6)]
    face = "".join(ring.format(x, y, a, b, 2 * a) for x, y, a, b in ovals) + (
        "M44 78C46 64 20 62 22 82S50 108 60 106S100 100 98 80S72 66 76 80M5 112C40 112 80 110 115 92"
        "M70 16Q90 10 94 28M70 16Q93 6 94 28"
    )
    assert strays(drawn(face, width, size=size), size / 160) < 0.003


@pytest.mark.parametrize("width", [5, 7, 12])
def test_a_scan_inked_boldly_keeps_its_shape(shared, width):
    lines = studio.clean(studio.open_image(shared / "lines/pencil-scans/kitten.png"), width=width)
    assert strays(np.asarray(lines)[..., 3], 1.5) < 0.003


@pytest.mark.parametrize("outline", [False, True])
def test_the_svg_keeps_the_print_size(outline, tmp_path):
    def page(svg):
        root = ElementTree.fromstring(svg)
        return [root.get(name) for name in ("width", "height", "viewBox", "preserveAspectRatio")]

    image = Image.fromarray(255 - scribble(1)[:60]).convert("RGBA")
    assert page(studio.trace(image, outline)) == ["120", "60", "0 0 120 60", None]
    image.info["dpi"] = 300, 300
    save_lines(image, tmp_path / "a.svg", (0, 0, 0), outline)
    for svg in studio.trace(image, outline), (tmp_path / "a.svg").read_text():
        assert page(svg) == ["10.16mm", "5.08mm", "0 0 120 60", None]
    image.info["dpi"] = 300, 150
    assert page(studio.trace(image, outline)) == ["10.16mm", "10.16mm", "0 0 120 60", "none"]


@given(st.integers(0, 10_000))
def test_lines_that_meet_still_meet(seed):
    ink = scribble(seed, 300)
    back = rendered(trace_ink(ink))
    assert ndimage.label(back > 100, np.ones((3, 3)))[1] <= ndimage.label(ink > 127, np.ones((3, 3)))[1]
    assert overlap(back, ink) > 0.8


@settings(max_examples=150)
@given(st.integers(0, 10_000), st.integers(1, 40), st.integers(1, 40), st.floats(0.1, 3), st.floats(0.3, 0.7))
def test_any_blots_give_sound_curves(seed, height, width, blur, level):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).random((height, width)), (0, 0), blur)
    strokes, fills = vectors((noise > level) * np.uint8(255))
    for curve in [curve for curve, _ in strokes] + [curve for fill in fills for curve in fill]:
        assert len(curve) % 3 == 1
        assert np.abs(curve[::3] - complex(width, height) / 2).max() < 40
    assert all(0 < pen < 60 for _, pen in strokes)


@pytest.mark.parametrize("name", ["kitten", "sheriff", "penguin"])
def test_real_drawings_render_back(shared, name):
    image = studio.open_image(shared / f"lines/clean-raster/{name}.png").convert("L")
    assert f1([matched(rendered(studio.trace(image)) > 127, np.asarray(image) < 128)]) > 0.98


def test_the_outline_is_potracers_own():
    ink = np.maximum(scribble(1), (np.random.default_rng(0).random((120, 120)) > 0.85) * np.uint8(255))
    plain = [as_curve(curve) for curve in potrace.Bitmap(255 - ink).trace()]
    ours = trace_outlines(ink, Progress())
    assert len(ours) == len(plain) > 20
    assert all(np.array_equal(a, b) for a, b in zip(ours, plain, strict=True))


def test_the_outline_works_from_a_script_without_a_main_guard(tmp_path):
    Image.fromarray(255 - scribble(2)).save(tmp_path / "lines.png")
    (tmp_path / "plain.py").write_text(
        "import studio\nprint(studio.trace(studio.open_image('lines.png'), True))"
    )
    svg = subprocess.run([sys.executable, "plain.py"], cwd=tmp_path, capture_output=True, text=True).stdout
    assert svg.count("<svg") == 1
    assert overlap(rendered(svg), scribble(2)) > 0.85


@pytest.fixture
def workers(monkeypatch):
    started, popen = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: started.append(popen(*a, **k)) or started[-1])
    return started


def test_cancelling_ends_the_workers(workers):
    progress = Progress(lambda *_: progress.cancel())
    with pytest.raises(Cancelled):
        trace_ink(np.tile(scribble(3), (9, 9)), outline=True, progress=progress)
    assert workers
    assert all(worker.returncode is not None for worker in workers)


def test_a_worker_that_dies_is_reported(workers):
    progress = Progress(lambda *_: [worker.kill() for worker in workers])
    with pytest.raises(InkdeskError, match="worker process"):
        trace_ink(scribble(3), outline=True, progress=progress)


def test_lines_may_come_on_white_or_clear_in_any_kind_of_picture():
    ink = scribble(4)
    expected, none = trace_ink(ink), np.zeros_like(ink)
    clear, white_on_clear = np.dstack([none, none, none, ink]), np.dstack([~none, ~none, ~none, ink])
    for picture in (
        255 - ink,
        1 - ink / 255,
        Image.fromarray(255 - ink),
        Image.fromarray(clear),
        white_on_clear,
    ):
        assert studio.trace(picture) == expected
    pale_on_grey = (230 - ink * 0.35).astype(np.uint8)
    assert overlap(rendered(studio.trace(pale_on_grey)), ink) > 0.75


@pytest.mark.parametrize("outline", [False, True])
def test_blank_and_black_pages_and_colour(outline):
    blank = ElementTree.fromstring(studio.trace(np.full((30, 40), 255, np.uint8), outline))
    assert (blank.get("viewBox"), len(blank)) == ("0 0 40 30", 0)
    black = trace_ink(np.full((30, 40), 255, np.uint8), outline, colour=(1, 2, 255))
    assert rendered(black).mean() > 245
    assert re.findall("#[0-9a-f]+", black) == ["#0102ff"]
