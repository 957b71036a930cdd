import re
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from studio.document import Rect, flatten
from studio.document.ink import Ink, Line, coverage
from studio.errors import InkdeskError
from studio.files.drawings import open_drawing
from studio.files.pictures import open_image
from studio.files.svg import svg_text
from tests.document.ink.drawn import line, scribbles, soft_iou

PAGE = Rect(0, 0, 300, 300)
STROKE = '<path d="M10 10H90" stroke="red" fill="none"/>'


def page(body, attributes='width="100" height="100"'):
    namespaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
    return f"<svg {namespaces} {attributes}>{body}</svg>"


@pytest.fixture
def opened(tmp_path):
    def open_text(text, encoding="utf-8"):
        (tmp_path / "art.svg").write_text(text, encoding)
        return open_drawing(tmp_path / "art.svg")

    return open_text


def drawn_by_qt(text, side=300):
    image = QImage(side, side, QImage.Format.Format_RGBA8888)
    image.fill(0)
    with QPainter(image) as painter:
        QSvgRenderer(text.encode()).render(painter)
    return np.frombuffer(image.constBits(), np.uint8).reshape(side, side, 4)[..., 3].copy()


@pytest.mark.parametrize("outline", [False, True])
@pytest.mark.parametrize("dpi", [None, (25.4, 25.4), (600, 600)])
def test_our_svg_has_a_path_for_each_line_and_opens_whole(opened, outline, dpi):
    ink = scribbles(3, colors=[(0, 0, 0), (200, 10, 10)]) + Ink([Line([(9, 9, 5)], opacity=0.5)])
    text = svg_text(ink, (300, 300), dpi, outline)
    result = opened(text)
    document, again = result.document, result.document.active.ink
    assert text.count("<path") == len(ink) and not result.losses
    assert [(type(it), it.color, it.opacity) for it in again.items] == [
        (type(it), it.color, it.opacity) for it in ink.items
    ]
    assert (document.rect, document.dpi) == (PAGE, dpi[0] if dpi else 72)
    assert soft_iou(coverage(again, PAGE), coverage(ink, PAGE)) > 0.97


def test_the_outline_looks_like_the_raster_in_another_program(qapp):
    ink = scribbles(4)
    assert soft_iou(drawn_by_qt(svg_text(ink, (300, 300), outline=True)), coverage(ink, PAGE)) > 0.97


def test_edits_in_another_program_carry_over(opened):
    text = svg_text(Ink([Line([(10, 50, 2), (50, 50, 6), (90, 50, 2)])]), (100, 100))
    text = re.sub(
        ' d="[^"]*"', ' d="m 10,20 h 40" transform="scale(2)" style="stroke:#00f;stroke-width:8"', text
    )
    [edited] = opened(text).document.active.ink.items
    assert edited.color == (0, 0, 255)
    assert edited.samples[[0, len(edited.samples) // 2, -1]] == pytest.approx(
        np.array([(20, 40, 8), (60, 40, 24), (100, 40, 8)]), abs=1
    )
    outline = svg_text(Ink([line((10, 50), (90, 50))]), (100, 100), outline=True)
    moved = opened(outline.replace("<path", '<path transform="rotate(90 50 50)"')).document.active.ink
    assert len(moved.lines) == 1 and moved.bounds.height in (84, 85)
    assert len(opened(re.sub(' d="[^"]*"', ' d="M10 50L90 40V60Z"', outline)).document.active.ink.shapes) == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_other_svg_looks_as_it_does_elsewhere(opened, qapp, encoding):
    body = """<style>.a{fill:none;stroke:#000;stroke-width:2;
        stroke-linecap:round;stroke-linejoin:round}</style>
        <defs><circle id="c" r="9" class="a"/></defs><use xlink:href="#c" x="20" y="20"/>
        <g transform="rotate(10) scale(1.2)" opacity="0.5">
        <path class="a" d="M30 20q20-20 30 10t9 9a9 9 0 1 1-9 9"/></g>
        <rect x="5" y="60" width="30" height="20" rx="4"/><polyline class="a" points="40,90 60,70 90,90"/>
        <path d="M70 5h20v20h-20zM75 10h10v10h-10z"/><g display="none"><rect width="99" height="99"/></g>"""
    text = page(body, 'width="300" height="300" viewBox="0 0 100 100"')
    result = opened(text, encoding)
    assert not result.losses
    assert soft_iou(flatten(result.document)[..., 3], drawn_by_qt(text)) > 0.97


@pytest.mark.parametrize(
    ("attributes", "size"),
    [
        ('width="210mm" height="297mm" viewBox="0 0 210 297"', (794, 1123)),
        ('viewBox="5 5 40 30"', (40, 30)),
        ("", (91, 11)),
    ],
)
def test_the_page_size(opened, attributes, size):
    assert opened(page(STROKE, attributes)).document.rect[2:] == size


@pytest.mark.parametrize(
    ("body", "word"),
    [
        ("<text>Hi</text>", "Text"),
        ("<script>alert(1)</script>", "Scripts"),
        ('<image href="other.png" width="9" height="9"/>', "Pictures"),
        ('<use href="other.svg#a"/>', "other files"),
        ('<mask id="m"><rect width="99" height="99"/></mask><g mask="url(#m)"/>', "masks"),
        ('<g style="stroke-dasharray:2 2"/>', "Dashed"),
        ('<linearGradient id="g"><stop stop-color="blue"/></linearGradient><g fill="url(#g)"/>', "Gradients"),
    ],
)
def test_what_is_left_out_is_said(opened, tmp_path, body, word):
    (tmp_path / "other.svg").write_text(page('<rect id="a" width="9" height="9"/>'))
    result = opened(page(body + STROKE))
    assert len(result.document.active.ink) == 1 and word in " ".join(result.losses)


def test_a_gradient_becomes_the_mean_of_its_stops(opened):
    stops = '<stop stop-color="red"/><stop style="stop-color:#0000ff;stop-opacity:0"/>'
    gradients = f'<linearGradient id="a">{stops}</linearGradient><radialGradient id="b" xlink:href="#a"/>'
    [shape] = opened(
        page(gradients + '<circle r="9" style="fill:url(#b);fill-opacity:1"/>')
    ).document.active.ink.items
    assert (*shape.color, shape.opacity) == pytest.approx((128, 0, 128, 0.5), abs=0.01)


def test_an_entity_never_reads_another_file(opened, tmp_path):
    (tmp_path / "part.xml").write_text(STROKE)
    with pytest.raises(InkdeskError, match="damaged"):
        opened(f'<!DOCTYPE svg [<!ENTITY e SYSTEM "{(tmp_path / "part.xml").as_uri()}">]>' + page("&e;"))


COPIES = "".join(f'<g id="g{n + 1}">' + f'<use href="#g{n}"/>' * 10 + "</g>" for n in range(9))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (page(STROKE)[:-20], "damaged or incomplete"),
        ("<html/>", "not an SVG"),
        (page('<path d="M0 0C1" stroke="red"/>'), "damaged path"),
        (page(STROKE, 'width="1e6" height="1e6"'), "megapixels"),
        (page('<path d="M0 0H1e30" stroke="red"/>'), "limit"),
        (page('<path d="M0 0H9" stroke="red" stroke-width="1e7"/>'), "megapixels"),
        (page('<g id="g0"/>' + COPIES), "elements"),
        (page('<g id="a"><use href="#a"/></g>'), "contains itself"),
        (page("<g>" * 500 + "</g>" * 500), "nested"),
    ],
    ids=range(9),
)
def test_a_broken_or_huge_svg_gets_a_message(opened, text, cause):
    with pytest.raises(InkdeskError, match=f"art.svg: .*{cause}"):
        opened(text)


def test_an_svg_is_a_picture_too(tmp_path: Path):
    (tmp_path / "art.svg").write_text(page(STROKE))
    assert open_image(tmp_path / "art.svg").getpixel((50, 10)) == (255, 0, 0, 128)
