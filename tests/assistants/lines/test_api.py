import subprocess
import sys
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from safetensors.numpy import load_file, save_file
from scipy import ndimage

import studio
from studio.assistants.lines import prediction
from studio.errors import Cancelled
from studio.runtime.progress import Progress
from studio.runtime.weights import metadata, shipped
from tests.assistants.lines.sketches import SIDE, agreement, clean, drawn, outline, rough
from trainer.lines import metrics


@settings(max_examples=8)
@given(st.integers(0, 1000))
def test_several_passes_become_one_sealed_line(seed):
    ink = studio.clean(rough(seed))
    assert agreement(ink, clean(seed)) > 0.93
    regions, _ = ndimage.label(ink[..., 3] < 128)
    assert regions[SIDE // 2, SIDE // 2] != regions[0, 0]


@settings(max_examples=12)
@given(st.integers(1, 70), st.integers(1, 70), st.sampled_from([(), (3,), (4,)]), st.floats(0, 1))
def test_any_size_comes_back_at_that_size(height, width, channels, strength):
    noise = np.random.default_rng(height).integers(0, 256, (height, width, *channels), np.uint8)
    assert studio.clean(noise, strength).shape == (height, width, 4)


def photographed(page):
    light = np.linspace(0.45, 0.8, SIDE)[:, None, None] * (1, 0.95, 0.85)
    return (page[..., None] * light + np.random.default_rng(0).normal(0, 2, (SIDE, SIDE, 1))).astype(np.uint8)


def ruled(page):
    paper = np.full((SIDE, SIDE, 3), 250, np.uint8)
    paper[10::28] = 160, 190, 230
    return np.minimum(paper, page[..., None])


def on_a_desk(page):
    photo = photographed(page)
    photo[:22], photo[:, :22] = (60, 35, 20), (60, 35, 20)
    return photo


def on_a_flatbed(page):
    scan = np.full((SIDE, SIDE, 3), 255, np.uint8)
    scan[20:-20, 20:] = page[20:-20, 20:, None] * (0.6, 0.45, 0.3)
    return scan


def by_a_light_desk(page):
    """Squared paper that runs out of the picture on three sides, and casts a thin shadow on the fourth."""
    paper = np.full((SIDE, SIDE, 3), 245, np.uint8)
    paper[5::14] = paper[:, 5::14] = 195
    paper[:, -22:], paper[:, -22:-20] = (232, 210, 175), 130
    return (paper * (page[..., None] / 255)).astype(np.uint8)


def half_in_shadow(page):
    """The shadow hides a corner of the sheet, and with it a part of the drawing."""
    photo = page.copy()
    photo[:, :20] = photo[:, -20:] = 170
    photo[170:, 150:] = photo[170:, 150:] * 0.6
    return photo


def on_wood(page):
    """The whole sheet is in view, askew, on a light desk with a strong grain."""
    sheet = cv2.fillConvexPoly(np.zeros_like(page), np.array([(30, 12), (372, 30), (358, 375), (10, 352)]), 1)
    grain = cv2.GaussianBlur(np.random.default_rng(1).normal(1, 0.6, page.shape), (0, 0), 12, sigmaY=0.8)
    return (
        np.where(sheet[..., None], page[..., None] * 0.88, grain[..., None] * (190, 165, 130))
        .clip(0, 255)
        .astype(np.uint8)
    )


def tilted(page):
    """The sheet nearly fills the picture, and leaves thin wedges of a dark desk."""
    sheet = cv2.fillConvexPoly(np.zeros_like(page), np.array([(0, 18), (366, 0), (383, 366), (18, 383)]), 1)
    return np.where(sheet, page * 0.7, 60).astype(np.uint8)


FORMS = {
    "tilted on a dark desk": tilted,
    "on wood": on_wood,
    "squared paper by a light desk": by_a_light_desk,
    "half in shadow": half_in_shadow,
    "a shadow right across": lambda page: (page * np.where(np.arange(SIDE) > 280, 0.6, 0.9)).astype(np.uint8),
    "kraft on a flatbed": on_a_flatbed,
    "black on clear": lambda page: np.dstack([np.zeros((SIDE, SIDE, 3), np.uint8), 255 - page]),
    "white on clear": lambda page: np.dstack([np.full((SIDE, SIDE, 3), 255, np.uint8), 255 - page]),
    "16-bit": lambda page: Image.fromarray(page.astype(np.uint16) * 257),
    "floats": lambda page: page / 255,
    "faint": lambda page: 255 - (255 - page) // 4,
    "blue pencil": lambda page: (255 - (255 - page[..., None]) * (0.7, 0.4, 0.1)).astype(np.uint8),
    "chalk": lambda page: 255 - page,
    "dim photo": photographed,
    "ruled paper": ruled,
    "on a desk": on_a_desk,
}


@pytest.mark.parametrize("form", FORMS)
def test_paper_and_medium_do_not_change_the_lines(form):
    assert agreement(studio.clean(FORMS[form](rough())), clean()) > 0.93


@pytest.mark.parametrize("desk", [(60, 35, 20), (150, 120, 90)])
@pytest.mark.parametrize("gap", [8, 14, 22])
def test_a_line_by_the_edge_of_the_sheet_stays(desk, gap):
    page = np.pad(rough(), ((400, 300), (300, 400)), constant_values=255)
    photo = (page[..., None] * np.linspace(0.7, 0.9, page.shape[1])[:, None].repeat(3, 1)).astype(np.uint8)
    photo[400 + int(outline()[:, 1].max()) + gap :] = photo[:60] = photo[:, :80] = desk
    ink = studio.clean(photo)
    assert agreement(ink, np.pad(clean(), ((400, 300), (300, 400)), constant_values=255)) > 0.96
    assert cv2.connectedComponents((ink[..., 3] < 128).view(np.uint8), connectivity=4)[0] - 1 == 2


@pytest.mark.parametrize("width", [10, 14, 20])
def test_at_strength_0_a_broad_stroke_is_still_one_line(width):
    page = 255 - (255 - drawn([outline(0, 900)], 900, width=width))[..., None] * (0.7, 0.4, 0.25)
    ink = studio.clean(page.astype(np.uint8), 0)
    assert agreement(ink, clean(0, 900)) > 0.9


def test_a_larger_scan_gives_the_same_lines():
    large = studio.clean(cv2.resize(rough(), None, fx=6, fy=6, interpolation=cv2.INTER_CUBIC))
    assert agreement(cv2.resize(large, (SIDE, SIDE), interpolation=cv2.INTER_AREA), clean()) > 0.93


@pytest.mark.parametrize("grey", [255, 170, 0])
def test_bare_paper_gives_no_ink(grey):
    paper = (grey + np.random.default_rng(0).normal(0, 3, (300, 300))).clip(0, 255).astype(np.uint8)
    assert not studio.clean(paper)[..., 3].any()


def test_a_pupil_and_a_freckle_stay_and_shading_goes():
    page = rough()
    cv2.circle(page, (160, 170), 11, 40, -1, cv2.LINE_AA)
    cv2.circle(page, (220, 150), 2, 30, -1, cv2.LINE_AA)
    hatching = drawn([np.array([(x, 240.0), (x + 25, 200)]) for x in range(170, 230, 4)], grey=215, width=1)
    ink = studio.clean(np.minimum(page, hatching))[..., 3]
    assert ink[165:175, 155:165].min() == 255
    assert ink[150, 220] > 200
    assert not ink[205:235, 185:235].any()


def test_a_wide_pencilled_pupil_is_no_shadow():
    page = rough()
    cv2.circle(page, (190, 180), 16, 85, -1, cv2.LINE_AA)
    assert studio.clean(photographed(page))[172:188, 182:198, 3].min() == 255


def test_corners_stay_sharp_and_a_junction_bends_no_line():
    box = np.array([(80.0, 80), (300, 80), (300, 300), (80, 300), (80, 80)])
    ink = studio.clean(drawn([box, np.array([(190.0, 300), (260, 200)])], width=1), width=2)[..., 3]
    assert ink[[80, 80, 300, 300], [80, 300, 80, 300]].min() > 127
    assert ink[300, 81:300].min() > 200


def test_finished_ink_comes_through_with_its_weight_dashes_and_blacks():
    page = np.minimum(drawn([outline()[:120]], width=6), drawn([outline(1)[110:]], width=2))
    dashes = [np.array([(x, 365.0), (x + 8, 365)]) for x in range(30, 350, 20)]
    page = np.minimum(page, drawn(dashes))
    cv2.circle(page, (170, 170), 20, 0, -1, cv2.LINE_AA)
    ink = studio.clean(page)[..., 3]
    assert metrics.soft_iou(ink, 255 - page) > 0.9
    assert ndimage.label(ink[355:] > 127)[1] == len(dashes)


@pytest.mark.parametrize(
    ("colour", "is_line"), [((215, 25, 25), True), ((20, 60, 200), True), ((175, 210, 245), False)]
)
def test_firm_coloured_lines_stay_beside_black_ones_and_pale_guides_go(colour, is_line):
    page = cv2.cvtColor(np.minimum(rough(), clean()), cv2.COLOR_GRAY2RGB)
    cv2.ellipse(page, (190, 190), (55, 35), 0, 0, 180, colour, 2, cv2.LINE_AA)
    inked = (studio.clean(page)[190:230, 140:240, 3] > 127).any(0).mean()
    assert inked > 0.95 if is_line else inked == 0


def test_screentone_and_a_fold_are_no_lines():
    y, x = np.mgrid[:SIDE, :SIDE]
    tone = np.where((np.cos((x + y) * 0.8) + np.cos((x - y) * 0.8) > 0.5) & (y > 200), 0, 255).astype(
        np.uint8
    )
    bold = drawn([outline()], width=3)
    assert agreement(studio.clean(np.minimum(bold, cv2.GaussianBlur(tone, (0, 0), 0.6))), clean()) > 0.93
    folded = rough() * (0.93 - 0.6 * np.exp(-np.abs(x - 190) / 6))
    assert agreement(studio.clean(folded.astype(np.uint8)), clean()) > 0.93


@pytest.mark.parametrize("turns", [0, 1])
@pytest.mark.parametrize(("shade", "crease"), [(50, 1.5), (20, 3)])
def test_a_sharp_fold_far_from_the_drawing_is_no_line_but_a_ruled_one_is(shade, crease, turns):
    page = np.pad(rough(), ((160, 160), (0, 2 * SIDE)), constant_values=255) * 0.94
    ruled, fold = SIDE + 40, 2 * SIDE
    page[:, ruled - 1 : ruled + 2] = 60
    distance = np.abs(np.arange(page.shape[1]) - fold)
    page *= (1 - 0.4 * np.exp(-distance / shade)) * (1 - 0.6 * np.exp(-distance / crease))
    ink = np.rot90(studio.clean(np.rot90(page.astype(np.uint8), turns)), -turns)[..., 3] > 127
    assert ink[:, fold - 20 : fold + 20].any(1).mean() < 0.05
    assert ink[:, ruled - 4 : ruled + 5].any(1).mean() > 0.9


def test_a_wide_grey_area_is_outlined_and_not_filled():
    page = 255 - (255 - rough()) // 2
    cv2.circle(page, (190, 180), 30, 175, -1, cv2.LINE_AA)
    assert studio.clean(page)[165:195, 175:205, 3].mean() < 30


def test_free_ends_of_a_rough_taper_unless_a_width_is_given():
    page = drawn([np.array([(60.0, 100), (320, 100)])], grey=110, width=4)
    for options, low, high in (({}, 0.2, 0.8), ({"even": True}, 0.2, 0.8), ({"width": 3}, 0.9, 1.1)):
        weights = studio.clean(page, **options)[..., 3].sum(0)
        assert low < weights[np.flatnonzero(weights)[3]] / weights[190] < high


def test_width_colour_and_weight():
    length = np.hypot(*np.diff(outline(), axis=0).T).sum()
    ink = studio.clean(rough(), width=5, colour=(10, 20, 200))
    assert ink[..., 3].sum() / 255 / length == pytest.approx(5, rel=0.1)
    assert (ink[..., :3] == (10, 20, 200)).all()

    page = np.minimum(drawn([outline()[:120]], width=4), drawn([outline()[119:]], width=1))
    for even, low, high in ((True, 0.8, 1.25), (False, 1.5, 5)):
        ink = studio.clean(page, even=even)[..., 3].astype(int)
        assert low < ink[SIDE // 2 :].sum() / ink[: SIDE // 2].sum() < high


def test_ink_is_drawn_at_any_scale_and_keeps_its_print_size():
    image = Image.fromarray(rough())
    image.info["dpi"] = 150, 150
    large = studio.clean(image, scale=3)
    assert (large.size, large.info["dpi"]) == ((3 * SIDE, 3 * SIDE), (450, 450))
    assert agreement(large.reduce(3), studio.clean(image)) > 0.99
    with pytest.raises(studio.InkdeskError, match="scale"):
        studio.clean(image, scale=0)


def test_version_1_weights_still_ink(tmp_path):
    """Such a file has four input planes and three maps."""
    weights = load_file(shipped("lines"))
    stem = weights["down.0.0.0.weight"]
    weights["down.0.0.0.weight"] = np.concatenate([stem[:, :2], stem[:, :2] + 1], 1)
    weights |= {name: weights[name][:12] for name in ("head.weight", "head.bias")}
    save_file(weights, tmp_path / "old.safetensors", metadata("lines", {"kind": "compact"}))
    assert agreement(studio.clean(rough(), weights=tmp_path / "old.safetensors"), clean()) > 0.93


def test_the_device_is_only_used_inside_its_gate(stand_in_mps):
    assert agreement(studio.clean(rough(), device="mps"), clean()) > 0.93


def test_tiles_leave_no_seams(monkeypatch):
    page = np.tile(rough(), (2, 2))
    whole = studio.clean(page)
    monkeypatch.setattr(prediction, "TILE", 256)
    assert np.abs(studio.clean(page).astype(int) - whole).mean() < 0.02


def test_cancelling_and_bad_arguments():
    progress = Progress()
    progress.cancel()
    with pytest.raises(Cancelled):
        studio.clean(rough(), progress=progress)
    with pytest.raises(studio.InkdeskError, match="between 0 and 1"):
        studio.clean(rough(), 50)
    with pytest.raises(studio.InkdeskError, match="open_image"):
        studio.clean("rough.png")


def test_the_command_carries_on_past_a_broken_file(tmp_path, inkdesk):
    Image.fromarray(rough()).save(tmp_path / "猫.JPG", "JPEG", dpi=(600, 600))
    (tmp_path / "broken.png").write_bytes(b"not a picture")
    status, _, errors = inkdesk("clean", tmp_path, "-o", f"{tmp_path}/out/")
    assert status == 1
    assert "broken.png" in errors
    result = studio.open_image(tmp_path / "out" / "猫.png")
    assert agreement(result, clean()) > 0.93
    assert result.info["dpi"] == (600, 600)


@pytest.mark.parametrize(("options", "mark"), [((), "stroke-width"), (("--outline",), "data-inkdesk-line")])
def test_the_command_writes_svg(tmp_path, inkdesk, options, mark):
    Image.fromarray(rough()).save(tmp_path / "a.png")
    assert inkdesk("clean", tmp_path / "a.png", "-o", tmp_path / "a.svg", *options)[0] == 0
    assert ElementTree.parse(tmp_path / "a.svg").find(".//{*}path") is not None
    assert mark in (tmp_path / "a.svg").read_text()


def test_importing_the_api_loads_neither_torch_nor_qt():
    check = "import sys, studio, studio.cli; assert not {'torch', 'PySide6'} & sys.modules.keys()"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


@pytest.mark.parametrize(("name", "floor"), [("overdrawn-test", 0.94), ("sketchbench-pair", 0.90)])
def test_real_roughs(shared, name, floor):
    from trainer.lines.pairs import find_pairs

    pairs = find_pairs(shared / "lines" / name)
    scores = [metrics.matched(studio.clean(pair.rough)[..., 3] > 127, pair.clean > 127) for pair in pairs]
    assert metrics.f1(scores) > floor


@pytest.mark.parametrize(("missing", "is_sealed"), [(3, True), (15, False)])
def test_a_small_gap_in_a_rough_is_closed_and_a_wide_one_is_meant(missing, is_sealed):
    regions, _ = ndimage.label(studio.clean(drawn([outline()[:-missing]], grey=110))[..., 3] < 128)
    assert (regions[SIDE // 2, SIDE // 2] != regions[0, 0]) == is_sealed


@pytest.mark.parametrize(("grey", "width"), [(0, 1), (0, 3), (110, 2)])
def test_a_ruled_panel_border_far_from_any_drawing_stays_whole(grey, width):
    page = cv2.rectangle(np.full((700, 700), 250, np.uint8), (40, 40), (660, 660), grey, width, cv2.LINE_AA)
    regions, _ = ndimage.label(studio.clean(page)[..., 3] < 128)
    assert regions[350, 350] != regions[0, 0]


def test_one_bit_ink_is_finished_ink():
    page = np.minimum(drawn([outline()[:120]], width=6), drawn([outline(1)[110:]], width=3))
    page = cv2.circle(page, (170, 170), 20, 0, -1) // 128 * 255
    assert metrics.soft_iou(studio.clean(page)[..., 3], 255 - page) > 0.9


def test_a_rough_in_a_heavy_border_is_still_redrawn():
    page = np.pad(255 - (rough() < 170) * np.uint8(255), 40, constant_values=255)
    inside = studio.clean(cv2.rectangle(page, (15, 15), (448, 448), 0, 14))[40:-40, 40:-40, 3]
    assert cv2.connectedComponents((inside < 128).view(np.uint8), connectivity=4)[0] - 1 == 2
