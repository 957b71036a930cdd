import cv2
import numpy as np
import pytest
from PIL import Image
from skimage import color, data

import studio
from studio.assistants.cartoon.session import CartoonSession
from studio.assistants.picture import Picture
from studio.assistants.registry import ASSISTANTS
from studio.assistants.session import Request, Source
from studio.document import Document, flatten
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
    assert difference(resize_channels(export, preview.shape[1::-1]), preview) < 0.4 * difference(
        small, preview
    )
    stacked = Image.alpha_composite(
        *map(Image.fromarray, session.render_layers(request, Progress()).values())
    )
    assert np.abs(export - np.asarray(stacked, int)).max() <= 2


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


def test_the_measuring_photos_keep_their_colours(shared):
    shifts = []
    for path in sorted((shared / "photos" / "test").glob("*.jpg"))[::4]:
        photo = studio.open_image(path)
        photo.thumbnail((768, 768))
        before, after = (color.rgb2lab(x.resize((32, 32))) for x in (photo, studio.cartoonize(photo)))
        shifts.append(np.linalg.norm(before - after, axis=2).mean())
    assert np.mean(shifts) < 4
