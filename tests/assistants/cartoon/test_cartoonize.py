import shutil

import cv2
import numpy as np
import pytest
from PIL import Image
from skimage import color, data

import studio
from studio.assistants.cartoon import upscale
from studio.assistants.cartoon.faces import find_small_faces
from studio.assistants.cartoon.look import STYLES
from studio.assistants.cartoon.session import CartoonSession
from studio.assistants.picture import Picture
from studio.assistants.registry import ASSISTANTS
from studio.assistants.session import Request, Source
from studio.document import Document, flatten
from studio.errors import Cancelled, InkdeskError
from studio.imaging.sizes import plain_resize
from studio.runtime.progress import Progress
from studio.runtime.weights import finetuned_folder

PHOTO = np.ascontiguousarray(data.astronaut()[:300, 60:400])


def difference(a, b):
    return np.abs(a.astype(int) - b).mean()


def even_share(pixels):
    return (np.abs(np.diff(pixels.astype(int), axis=1)).max(2) == 0).mean()


def opaque(pixels):
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA)


@pytest.fixture(scope="module")
def comic():
    return studio.cartoonize(PHOTO)


def test_comic_is_flat_and_inked_and_painted_is_neither(comic):
    painted = studio.cartoonize(PHOTO, "painted")
    assert even_share(comic) > 0.35 > max(even_share(painted), 2 * even_share(PHOTO))
    photo = Picture("Photo", opaque(cv2.resize(PHOTO, (2720, 2400), interpolation=cv2.INTER_CUBIC)))
    parameters = {name: it.resolve(it.default) for name, it in ASSISTANTS["cartoon"].parameters.items()}
    request = Request(Document.blank(10, 10), Source.of_picture(photo), parameters | {"separate": True})
    session = CartoonSession("cartoon")
    export, draft = session.render(request, Progress()), session.draft(request, None, Progress())
    preview, small = draft.layers[0].tiles.read(draft.stage.rect), flatten(draft.stage)
    assert difference(plain_resize(export, preview.shape[1::-1]), preview) < 0.4 * difference(small, preview)
    stacked = Image.alpha_composite(
        *map(Image.fromarray, session.render_layers(request, Progress()).values())
    )
    assert np.abs(export - np.asarray(stacked, int)).max() <= 2


def test_a_large_export_has_smooth_crisp_borders():
    photo = np.full((2400, 2400, 3), (150, 170, 190), np.uint8)
    cv2.circle(photo, (1200, 1200), 800, (170, 190, 210), -1, cv2.LINE_AA)
    result = studio.cartoonize(photo, ink=0)[..., 1].astype(np.float32)
    rays = cv2.warpPolar(result, (1000, 2000), (1200, 1200), 1000, cv2.INTER_LINEAR)[:, 770:830]
    inside = ((rays - rays[:, -1:]) / (rays[:, :1] - rays[:, -1:])).clip(0, 1)
    radius = inside.sum(1)
    wobble = (radius - cv2.blur(radius[:, None], (1, 31)).ravel()).std()
    assert wobble < 0.32 and (np.abs(inside - 0.5) < 0.3).sum(1).mean() < 2


def test_a_faint_line_is_enlarged_with_a_crisp_edge():
    logits = np.tile(60 + 60 * np.exp(-(((np.arange(40) - 20) / 2) ** 2)), (40, 1)).astype(np.uint8)
    coverage = np.interp(np.arange(256), (90, 150), (0, 255)).astype(np.uint8)
    across = upscale.upscale_ink(logits, coverage, (320, 320), Progress())[160]
    assert 60 < across.max() < 200
    assert (across > 0.8 * across.max()).sum() > 0.7 * (across > 0).sum()


def test_enlarging_has_no_seams(monkeypatch):
    whole = studio.cartoonize(PHOTO, shape_size=3)
    monkeypatch.setattr(upscale, "TILE", 70)
    assert np.abs(whole.astype(int) - studio.cartoonize(PHOTO, shape_size=3)).max() <= 3


def test_a_large_portraits_eyes_are_not_taken_for_small_faces(shared):
    photo = studio.open_image(shared / "photos" / "test" / "portrait-woman-dark-hair.jpg").resize((981, 652))
    assert not [
        face for face in find_small_faces(np.asarray(photo)) if 360 < face.x < 600 and 150 < face.y < 400
    ]


def test_a_cancelled_job_stops():
    progress = Progress()
    progress.cancel()
    with pytest.raises(Cancelled):
        studio.cartoonize(PHOTO, shape_size=3, progress=progress)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"style": "manga"}, "comic, painted"),
        ({"ink": 3}, "Ink"),
        ({"shape_size": float("nan")}, "Shape size"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(InkdeskError, match=message):
        studio.cartoonize(PHOTO, **options)


def test_the_command_knows_the_users_styles_and_carries_on_past_a_bad_file(inkdesk, tmp_path):
    finetuned_folder("cartoon").mkdir(parents=True)
    shutil.copy(STYLES["painted"], finetuned_folder("cartoon") / "mine.safetensors")
    Image.fromarray(PHOTO).save(tmp_path / "good.png", dpi=(300, 300))
    (tmp_path / "bad.jpg").write_text("not a picture")
    status, _, errors = inkdesk("cartoon", tmp_path, "-o", tmp_path / "out", "--style", "mine")
    assert status == 1
    assert "bad.jpg" in errors
    with Image.open(tmp_path / "out" / "good.png") as result:
        assert np.array_equal(result, studio.cartoonize(PHOTO, "painted"))
        assert round(result.info["dpi"][0]) == 300


def test_the_measuring_photos_keep_their_colours(shared):
    shifts = []
    for path in sorted((shared / "photos" / "test").glob("*.jpg"))[::4]:
        photo = studio.open_image(path)
        photo.thumbnail((768, 768))
        before, after = (color.rgb2lab(x.resize((32, 32))) for x in (photo, studio.cartoonize(photo)))
        shifts.append(np.linalg.norm(before - after, axis=2).mean())
    assert np.mean(shifts) < 4
