import cv2
import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw, ImageFont
from skimage import data

import studio
from studio.assistants.matte import dino
from studio.assistants.matte.models import DINO
from studio.assistants.matte.picker import ObjectPicker
from studio.assistants.matte.trimap import BACKGROUND, FOREGROUND, UNKNOWN
from studio.errors import InkdeskError
from studio.runtime.blocks import imagenet_normalise
from studio.runtime.device import fast_dtype
from tests.assistants.matte.scenes import need_models, scene


@pytest.fixture(autouse=True)
def models():
    need_models()


def alpha_of(picture):
    return np.asarray(studio.matte(picture, mask=True)) / 255


def soft_iou(a, b):
    return np.minimum(a, b).sum() / np.maximum(a, b).sum()


def test_dino_gives_what_transformers_does():
    from transformers import Dinov2Model

    image = torch.tensor(data.astronaut()[:336, :336])[None].permute(0, 3, 1, 2) / 255
    with torch.no_grad():
        states = Dinov2Model.from_pretrained(DINO.fetch())(
            imagenet_normalise(image), output_hidden_states=True
        )
    taps = [torch.layer_norm(states.hidden_states[tap + 1], (dino.WIDTH,)) for tap in dino.TAPS]
    tolerance = 1e-3 if fast_dtype(image.device) == torch.float32 else 0.05
    assert (dino.dino_features(image) - torch.cat(taps, 2)).abs().mean() < tolerance


def test_a_person_is_kept_whole_and_the_same_in_a_mirror():
    alpha = alpha_of(data.astronaut())
    assert alpha[80:150, 195:255].min() == 1  # no pinholes in the face
    assert alpha[[330, 30, 60], [150, 330, 30]].tolist() == [1, 0, 0]
    assert soft_iou(alpha, alpha_of(data.astronaut()[:, ::-1])[:, ::-1]) > 0.95


def test_holes_and_lettering_come_clear_on_plain_colour():
    truth = Image.new("L", (700, 420))
    ImageDraw.Draw(truth).ellipse((40, 90, 270, 320), outline=255, width=45)
    ImageDraw.Draw(truth).text((300, 130), "Opal", 255, ImageFont.load_default(150), stroke_width=4)
    picture = Image.new("RGB", truth.size, (250, 240, 215))
    picture.paste((20, 90, 70), mask=truth)
    assert soft_iou(alpha_of(picture), np.asarray(truth) / 255) > 0.9


def test_a_white_thing_on_a_clear_ground_keeps_its_body():
    sticker = cv2.circle(np.zeros((300, 300, 4), np.uint8), (150, 150), 110, (255,) * 4, -1)
    cv2.putText(sticker, "OK", (85, 180), cv2.FONT_HERSHEY_DUPLEX, 3, (200, 30, 30, 255), 8)
    assert soft_iou(alpha_of(sticker), sticker[..., 3] / 255) > 0.97


def test_a_line_drawing_keeps_no_paper_in_its_bays():
    body = np.pad(~data.horse(), 60).astype(np.uint8)
    ink = cv2.morphologyEx(body, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    alpha = alpha_of(255 - 255 * ink)
    assert alpha[(body | ink) == 0].mean() < 0.01 and alpha[body > 0].mean() > 0.95


def test_the_gaps_between_spokes_come_clear():
    wheel = cv2.circle(np.zeros((480, 640), np.uint8), (320, 240), 190, 255, 22)
    for end in cv2.ellipse2Poly((320, 240), (190, 190), 0, 0, 360, 24):
        cv2.line(wheel, (320, 240), end.tolist(), 255, 3)
    ground = cv2.GaussianBlur(cv2.resize(data.coffee(), (640, 480)), (0, 0), 25) // 2 + 120
    alpha = alpha_of(np.where(wheel[..., None], np.uint8((40, 45, 50)), ground))
    assert soft_iou(alpha, wheel / 255) > 0.8


def test_many_small_objects_are_all_subject():
    alpha = alpha_of(data.coins())
    assert alpha.mean() < 0.6 and alpha[[55, 125, 195, 265], [45, 205, 100, 245]].min() > 0.9


@pytest.mark.parametrize(
    ("name", "least", "boxes"),
    [
        ("head-1", 0.95, [(165, 60, 210, 120)]),
        ("four-people", 0.9, [(125, 230, 170, 290), (436, 220, 480, 290), (30, 128, 45, 150)]),
        ("four-people", 0.95, [(35, 65, 130, 100), (390, 100, 460, 140)]),  # the signs that they hold
        ("chair", 0.8, [(420, 91, 450, 99)]),
        ("neck", 0.9, [(64, 190, 82, 197)]),
        ("held-tool", 0.8, [(350, 60, 400, 70)]),
    ],
)
def test_no_part_of_the_subject_is_lost(shared, name, least, boxes):
    alpha = alpha_of(studio.open_image(shared.parent / "cases" / f"matte-{name}.jpg"))
    assert min(alpha[top:bottom, left:right].mean() for left, top, right, bottom in boxes) > least


def test_a_white_sleeve_on_a_pale_ground_is_kept(shared):
    alpha = alpha_of(studio.open_image(shared / "photos" / "test" / "portrait-woman-blonde.jpg").reduce(2))
    assert alpha[620:660, 170:220].min() > 0.94 and not alpha[:560, :130].any()


def test_the_unknown_band_is_wider_at_fur_than_at_a_hard_edge():
    def width(kind):
        picture, _, alpha, _ = scene(kind)
        inside = cv2.resize(alpha, None, fx=1 / 8, fy=1 / 8, interpolation=cv2.INTER_AREA) > 127
        outline = np.diff(inside, axis=0).sum() + np.diff(inside, axis=1).sum()
        return (ObjectPicker(picture).subject_trimap() == UNKNOWN).sum() / outline

    assert width("fur") > 1.5 * width("solid")


@pytest.mark.parametrize(
    "picture",
    [np.full((90, 90, 3), 200, np.uint8), np.zeros((1, 1, 4), np.uint8), data.gravel(), data.grass()],
    ids=["blank", "one pixel", "gravel", "grass"],
)
def test_a_picture_without_a_subject_is_named(picture):
    with pytest.raises(InkdeskError, match="no clear subject"):
        studio.matte(picture)


def test_the_command_says_so_and_writes_nothing(inkdesk, tmp_path):
    Image.fromarray(data.brick()).save(tmp_path / "wall.jpg")
    status, _, errors = inkdesk("matte", tmp_path / "wall.jpg", "-o", tmp_path / "out.png")
    assert status == 1 and "no clear subject" in errors and not (tmp_path / "out.png").exists()


def test_a_click_on_clothes_takes_the_person():
    trimap = ObjectPicker(data.astronaut()).object_trimap((170, 300))
    assert trimap[[120, 330, 30], [225, 150, 330]].tolist() == [FOREGROUND, FOREGROUND, BACKGROUND]


def test_a_small_object_in_a_large_picture_is_outlined_closely():
    truth = cv2.circle(np.zeros((1200, 1800), np.uint8), (1400, 300), 50, 255, -1)
    picture = np.where(
        truth[..., None], np.uint8((230, 40, 30)), cv2.resize(data.grass(), (1800, 1200))[..., None]
    )
    trimap = ObjectPicker(picture).object_trimap((1400, 300))
    assert (trimap == truth)[trimap != UNKNOWN].all()
    assert (trimap[truth > 0] == FOREGROUND).mean() > 0.8


def test_the_device_is_used_only_inside_its_gate(stand_in_mps):
    assert studio.matte(data.astronaut(), mask=True, device="mps")[120, 225] == 255
