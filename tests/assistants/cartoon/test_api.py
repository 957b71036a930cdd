import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage import color, data

import studio
from studio.assistants.cartoon.layers import editable
from studio.assistants.cartoon.session import CartoonSession
from studio.assistants.picture import Picture
from studio.assistants.registry import ASSISTANTS
from studio.assistants.session import Request, Source
from studio.document import Document, PaintLayer, Rect, flatten, flatten_layers
from studio.errors import Cancelled, InkdeskError
from studio.imaging.sizes import resize_channels
from studio.runtime.progress import Progress

PHOTO = np.ascontiguousarray(data.astronaut()[:300, 60:400])


def difference(a, b):
    return np.abs(a.astype(int) - b).mean()


def even_share(pixels):
    return (np.abs(np.diff(pixels.astype(int), axis=1)).max(2) == 0).mean()


def opaque(pixels):
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA)


def opened(pixels, style="comic"):
    """A session, and a request for the layers of a dropped photo."""
    session, source = CartoonSession("cartoon"), Source.of_picture(Picture("Photo", opaque(pixels)))
    chosen = {"style": f"cartoon-{style}", "separate": True}
    known = ASSISTANTS["cartoon"].parameters
    parameters = {name: it.resolve(chosen.get(name, it.default)) for name, it in known.items()}
    return session, Request(session.begin(Document.blank(10, 10), source), source, parameters)


@pytest.fixture(scope="module")
def comic():
    return studio.cartoonize(PHOTO)


def test_comic_is_flat_and_inked_and_painted_is_neither(comic):
    painted = studio.cartoonize(PHOTO, "painted")
    assert even_share(comic) > 0.35 > max(even_share(painted), 2 * even_share(PHOTO))
    inks = {}
    for style in "comic", "painted":
        session, request = opened(PHOTO, style)
        inks[style] = session.render_layers(request, Progress())["Ink"][..., 3]
    assert (inks["comic"] > 128).mean() > 0.04
    assert (inks["painted"] > 128).mean() < 0.005


@pytest.mark.parametrize("style", ["comic", "painted"])
@pytest.mark.parametrize("exposure", [1, 0.35])
def test_light_and_dark_skin_keep_their_tone(style, exposure):
    photo = (PHOTO * exposure).astype(np.uint8)
    forehead = np.s_[75:90, 145:185]
    before, after = (
        color.rgb2lab(x[forehead]).mean((0, 1)) for x in (photo, studio.cartoonize(photo, style))
    )
    assert np.linalg.norm(before - after) < 4


def test_a_blurred_edge_becomes_a_border():
    photo = np.full((200, 300, 3), (60, 110, 70), np.uint8)
    cv2.circle(photo, (150, 100), 60, (210, 220, 240), -1)
    photo = cv2.GaussianBlur(photo, (0, 0), 3)
    before, after = (
        np.abs(np.diff(x[100, :, 2].astype(int))).max() for x in (photo, studio.cartoonize(photo, ink=0))
    )
    assert after > 2.5 * before


def test_a_small_face_in_a_large_photo_keeps_its_features():
    photo = np.full((1600, 2400, 3), (110, 130, 150), np.uint8)
    photo[700:900, 1000:1200] = cv2.resize(PHOTO[:280, 30:310], (200, 200), interpolation=cv2.INTER_AREA)
    eyes_to_mouth = np.s_[760:815, 1072:1122, 1]
    likeness = np.corrcoef(photo[eyes_to_mouth].ravel(), studio.cartoonize(photo)[eyes_to_mouth].ravel())
    assert likeness[0, 1] > 0.75


def test_each_control_does_its_job(comic):
    assert np.array_equal(studio.cartoonize(PHOTO, strength=0), PHOTO)
    assert difference(studio.cartoonize(PHOTO, strength=0.5), PHOTO) < 0.6 * difference(comic, PHOTO)
    assert studio.cartoonize(PHOTO, ink=0).mean() > comic.mean() > studio.cartoonize(PHOTO, ink=2).mean()
    assert difference(studio.cartoonize(PHOTO, shape_size=2), PHOTO) > difference(comic, PHOTO)
    assert difference(studio.cartoonize(PHOTO, sharpness=1), PHOTO) < difference(comic, PHOTO)


@settings(max_examples=12)
@given(st.integers(1, 90), st.integers(1, 90), st.sampled_from([1, 3, 4]), st.floats(0.5, 3))
def test_any_size_comes_back_with_its_alpha(height, width, channels, shape_size):
    pixels = np.random.default_rng(width).integers(0, 256, (height, width, channels), np.uint8)
    result = studio.cartoonize(pixels, shape_size=shape_size, sharpness=0.5, strength=0.9)
    assert result.shape == (height, width, max(channels, 3))
    assert np.array_equal(result[..., 3:], pixels[..., 3:])


@pytest.mark.parametrize("shape", [(1, 20_000, 3), (9_001, 2, 3), (40, 40, 4)])
def test_strips_and_empty_layers(shape):
    result = studio.cartoonize(np.zeros(shape, np.uint8))
    assert result.shape == shape
    assert result.max() < 24


def test_what_a_cutout_hides_does_not_show():
    alpha = cv2.circle(np.zeros(PHOTO.shape[:2], np.uint8), (165, 130), 110, 255, -1)
    painted_over = np.where(alpha[..., None] > 0, PHOTO, np.uint8([0, 255, 0]))
    first, second = (studio.cartoonize(np.dstack([each, alpha])) for each in (PHOTO, painted_over))
    assert np.array_equal(first[alpha > 0], second[alpha > 0])


def test_the_export_has_the_previews_look_and_the_layers_add_up_to_it():
    session, request = opened(cv2.resize(PHOTO, (2720, 2400), interpolation=cv2.INTER_CUBIC))
    export, draft = session.render(request, Progress()), session.draft(request, None, Progress())
    preview, small = draft.layers[0].tiles.read(draft.stage.rect), flatten(draft.stage)
    assert difference(resize_channels(export, preview.shape[1::-1]), preview) < 0.4 * difference(
        small, preview
    )
    parts = session.render_layers(request, Progress())
    assert 0.03 < (parts["Shadows"][..., 3] > 0).mean() < 0.6
    frame = Rect(0, 0, 2720, 2400)
    layers = editable((PaintLayer.from_array(*part) for part in parts.items()), frame, False, Progress())
    assert np.abs(export - flatten_layers(layers, frame).astype(int)).max() <= 2


def test_a_cancelled_job_stops():
    progress = Progress()
    progress.cancel()
    with pytest.raises(Cancelled):
        studio.cartoonize(PHOTO, shape_size=3, progress=progress)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"style": "manga"}, "comic, lineart, painted"),
        ({"ink": 3}, "Ink"),
        ({"shape_size": float("nan")}, "Shape size"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(InkdeskError, match=message):
        studio.cartoonize(PHOTO, **options)


def test_the_measuring_photos_keep_their_colours(shared):
    shifts = []
    for path in sorted((shared / "photos" / "test").glob("*.jpg"))[::4]:
        photo = studio.open_image(path)
        photo.thumbnail((768, 768))
        before, after = (color.rgb2lab(x.resize((32, 32))) for x in (photo, studio.cartoonize(photo)))
        shifts.append(np.linalg.norm(before - after, axis=2).mean())
    assert np.mean(shifts) < 4
