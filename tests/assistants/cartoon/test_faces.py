import cv2
import numpy as np
import pytest
from skimage import color, data

import studio
from studio.assistants.cartoon.faces import face_guides, find_faces, skin_of
from studio.assistants.cartoon.light import from_log

PORTRAIT = cv2.resize(data.astronaut()[:260, 100:360], None, fx=1.8, fy=1.8, interpolation=cv2.INTER_CUBIC)


def lightness_around(pixels, point, reach):
    x, y = point.round().astype(int)
    return color.rgb2lab(pixels[y - reach : y + reach + 1, x - reach : x + reach + 1])[..., 0]


def test_a_large_portraits_eyes_are_not_taken_for_small_faces(shared):
    photo = studio.open_image(shared / "photos" / "test" / "portrait-woman-dark-hair.jpg").resize((981, 652))
    [face] = find_faces(np.asarray(photo))
    assert face.size > 120


def test_a_rocket_has_no_face_and_a_grey_photo_has_its_own():
    assert not find_faces(data.rocket())
    [face] = find_faces(color.gray2rgb(cv2.cvtColor(data.astronaut(), cv2.COLOR_RGB2GRAY)))
    assert np.abs(face.marks[:2] - [(204, 101), (247, 104)]).max() < 6


def test_dark_skin_lit_from_one_side_keeps_its_saturation():
    [face] = find_faces(PORTRAIT)
    light = np.interp(np.arange(468), (face.centre[0], face.centre[0] + 30), (0.45, 1))[:, None]
    photo = (np.full(PORTRAIT.shape, (120, 80, 60)) * light).astype(np.uint8)
    lit = from_log(skin_of(photo, face).colour)
    assert lit[0] > 0.35 and np.ptp(lit) / lit.max() == pytest.approx(0.5, abs=0.06)


def test_guides_are_blank_away_from_faces_and_take_one_that_is_half_outside():
    [face] = find_faces(PORTRAIT)
    guides = face_guides(PORTRAIT, [face, face.moved(1, -face.centre), face.moved(1, (5000, 0))])
    x, y = (face.centre / 2).astype(int)
    assert guides[y, x, 3] == guides[0, 0, 3] == 1 and not guides[-1, -1].any()


@pytest.mark.parametrize("light", ["plain", "dim", "grey", "one side"])
def test_eyes_and_mouth_are_drawn_and_skin_has_few_tones(light):
    gain = {"dim": 0.3, "one side": np.interp(np.arange(468), (190, 260), (1, 0.3))[:, None]}.get(light, 1)
    photo = (PORTRAIT * gain).astype(np.uint8)
    if light == "grey":
        photo = color.gray2rgb(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY))
    [face], drawn = find_faces(PORTRAIT), studio.cartoonize(photo)
    for point in *face.marks[:2], face.marks[3:].mean(0):
        assert np.ptp(np.percentile(lightness_around(drawn, point, 15), (3, 97))) > 30
    cheeks = [lightness_around(drawn, eye + np.array([0, 38]), 12) for eye in face.marks[:2]]
    counts = np.sort(np.bincount((np.ravel(cheeks) / 3).astype(int)))
    assert counts[-4:].sum() > 0.8 * counts.sum()


@pytest.mark.parametrize("style", ["comic", "painted"])
def test_eyes_and_a_smile_keep_their_own_shapes(style):
    [face], drawn = find_faces(PORTRAIT), studio.cartoonize(PORTRAIT, style)
    for point in *face.marks[:2], face.marks[3:].mean(0):
        before, after = (lightness_around(each, point, 18).ravel() for each in (PORTRAIT, drawn))
        assert np.corrcoef(before, after)[0, 1] > 0.75


def test_line_art_stays_black_around_a_face_that_is_drawn_again():
    photo = cv2.resize(data.astronaut(), None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC)
    ink = studio.cartoonize(photo, "lineart")[..., 3]
    assert not cv2.erode(cv2.inRange(ink[:780, 300:1050], 30, 225), np.ones((9, 9), np.uint8)).any()
