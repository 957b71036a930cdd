import io

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageFilter, ImageOps
from skimage import data

import studio
from studio.assistants.matte.trimap_file import read_trimap
from studio.errors import Cancelled, InkdeskError
from studio.files.drawings import open_drawing
from studio.runtime.progress import Progress
from tests.assistants.matte.scenes import difference, go_offline, scene


def as_jpeg(trimap):
    file = io.BytesIO()
    trimap.save(file, "JPEG", quality=70)
    return Image.open(file)


def on_clear(trimap):
    marks = np.asarray(trimap)
    return np.dstack([np.where(marks == 128, 0, marks), np.where(marks == 128, 0, 255)]).astype(np.uint8)


def marked_with(back, unknown, front):
    return lambda trimap: np.array([back, unknown, front], np.uint8)[np.asarray(trimap) // 127]


RED, GREEN, BLUE, CLEAR = (237, 28, 36, 255), (34, 177, 76, 255), (63, 72, 204, 255), (9, 200, 9, 0)
in_colours = marked_with(RED[:3], BLUE[:3], GREEN[:3])
SPOILT = {
    "labels 0, 1, 2": marked_with(0, 1, 2),
    "labels with 2 for unknown": marked_with(0, 2, 1),
    "red, blue, green": in_colours,
    "blue, green, red": marked_with((0, 0, 255), (0, 255, 0), (255, 0, 0)),
    "the brushes' colours": marked_with((40, 70, 200), (255, 210, 0), (40, 180, 90)),
    "colours in a jpeg": lambda trimap: as_jpeg(Image.fromarray(in_colours(trimap))),
    "soft colours": lambda trimap: Image.fromarray(in_colours(trimap)).filter(ImageFilter.GaussianBlur(2)),
    "red and green on clear": marked_with(RED, CLEAR, GREEN),
    "blue and green on clear": marked_with(CLEAR, BLUE, GREEN),
    "black, red, green": marked_with((0, 0, 0), (128, 0, 0), (0, 128, 0)),
    "soft edges": lambda trimap: trimap.filter(ImageFilter.GaussianBlur(2.5)),
    "jpeg": as_jpeg,
    "grey 150": lambda trimap: trimap.point(lambda value: 150 if value == 128 else value),
    "grey 225": lambda trimap: trimap.point(lambda value: 225 if value == 128 else value),
    "unknown in yellow": lambda trimap: ImageOps.colorize(trimap, "black", "white", "yellow", midpoint=128),
    "unknown in blue": lambda trimap: ImageOps.colorize(trimap, "black", "white", "blue", midpoint=128),
    "rgba": lambda trimap: trimap.convert("RGBA"),
    "half size": lambda trimap: trimap.reduce(2),
    "unknown left unpainted": on_clear,
    "in the alpha channel": lambda trimap: Image.merge("LA", [Image.new("L", trimap.size), trimap]),
    "floats": lambda trimap: np.asarray(trimap) / 255,
}


@pytest.fixture(scope="module")
def clean():
    return studio.matte(scene().picture, scene().trimap, mask=True)


@pytest.mark.parametrize("kind", ["fur", "hair", "foliage", "net"])
def test_soft_edges_are_recovered(kind):
    picture, trimap, truth, _ = scene(kind)
    alpha, unknown = studio.matte(picture, trimap)[..., 3], trimap == 128
    assert difference(alpha[unknown], truth[unknown]) < 0.09
    assert np.array_equal(alpha[~unknown], trimap[~unknown])


@pytest.mark.parametrize(("name", "ceiling"), [("studio-test", 3.2), ("portraits-test", 1.6)])
def test_sad_on_real_photos(shared, name, ceiling):
    sads = []
    for path in sorted((shared / "matting" / name / "image").iterdir()):
        trimap, truth = (
            np.asarray(Image.open(path.parents[1] / part / f"{path.stem}.png"))
            for part in ("trimap", "alpha")
        )
        alpha = np.asarray(studio.matte(studio.open_image(path), trimap, mask=True))
        sads.append(np.abs(alpha - truth.astype(float))[trimap == 128].sum() / 255_000)
    assert np.mean(sads) < ceiling


@pytest.mark.parametrize("spoil", SPOILT.values(), ids=SPOILT)
def test_a_trimap_as_people_save_it_gives_the_clean_result(spoil, clean):
    alpha = studio.matte(scene().picture, spoil(Image.fromarray(scene().trimap)), mask=True)
    assert difference(alpha, clean) < 0.004


@pytest.mark.parametrize(
    ("low", "high", "words"),
    [
        (0, 128, "no foreground"),
        (128, 255, "no background"),
        (128, 128, "and no background"),
        (0, 0, "no foreground"),
    ],
)
def test_a_one_sided_trimap_is_named(low, high, words):
    with pytest.raises(InkdeskError, match=words):
        studio.matte(scene().picture, scene().trimap.clip(low, high))


@pytest.mark.parametrize(("black", "white"), [(0, 255), (0, 230), (20, 255), (16, 235)])
def test_a_trimap_without_unknown_is_the_matte(black, white):
    inside = scene().alpha > 128
    hard = np.where(inside, white, black).astype(np.uint8)
    assert np.array_equal(studio.matte(scene().picture, hard, mask=True), inside * 255)


@pytest.mark.parametrize(
    ("marks", "words"),
    [
        ((1, 0, 2), "labels 0, 1 and 2"),
        ((2, 3, 1), "labels 1, 2 and 3"),
        ((GREEN, BLUE, RED), "is in blue, green and red, .* not clear which"),
    ],
)
def test_marks_that_could_mean_two_things_are_named(marks, words):
    with pytest.raises(InkdeskError, match=words):
        studio.matte(scene().picture, marked_with(*marks)(scene().trimap))


def test_scribbles_in_three_colours_keep_green_and_drop_red():
    paper = np.full((300, 400, 3), 255, np.uint8)
    for x, colour in (60, RED), (200, BLUE), (340, GREEN):
        cv2.line(paper, (x, 40), (x, 260), colour[:3], 12, cv2.LINE_AA)
    assert read_trimap(paper, paper.shape)[150, [60, 130, 200, 340]].tolist() == [0, 128, 128, 255]


def test_a_trimap_of_another_shape_is_refused():
    with pytest.raises(InkdeskError, match="384 × 512"):
        studio.matte(scene().picture, scene().trimap.T)


@pytest.mark.parametrize("colour", [0, 255, (30, 160, 90)])
def test_a_flat_picture_passes_from_background_to_foreground(colour):
    trimap = np.repeat(np.array([0, 128, 255], np.uint8), 40)[None].repeat(100, 0)
    result = studio.matte(np.full((100, 120, 3), colour, np.uint8), trimap)
    assert result[:, 40:43, 3].mean() < 50 and result[:, 77:80, 3].mean() > 205
    assert (result[result[..., 3] > 0][:, :3] == colour).all()


def test_two_scribbles_are_enough_for_a_plain_subject():
    truth = cv2.circle(np.zeros((600, 800), np.uint8), (400, 300), 200, 255, -1)
    picture = np.where(
        truth[..., None], cv2.resize(data.chelsea(), (800, 600)), cv2.resize(data.rocket(), (800, 600))
    )
    trimap = np.full_like(truth, 128)
    cv2.polylines(trimap, [np.array([(280, 200), (520, 200), (280, 400), (520, 400)])], False, 255, 15)
    cv2.rectangle(trimap, (60, 30), (740, 570), 0, 15)
    assert difference(studio.matte(picture, trimap, mask=True), truth) < 0.02


@settings(max_examples=12)
@given(st.integers(1, 90), st.integers(2, 90), st.sampled_from([(), (3,), (4,)]), st.integers(0, 999))
def test_any_size_and_kind_of_array(height, width, channels, seed):
    rng = np.random.default_rng(seed)
    picture = rng.integers(0, 256, (height, width, *channels), np.uint8)
    trimap = rng.choice(np.array([0, 128, 255], np.uint8), (height, width))
    trimap[0, :2] = 0, 255
    result = studio.matte(picture[::-1], trimap)
    own = picture[::-1, :, 3] if channels == (4,) else np.full_like(trimap, 255)
    assert result.shape == (height, width, 4) and (result[..., 3] <= own).all()
    assert np.array_equal(result[..., 3][trimap == 255], own[trimap == 255])
    assert not result[trimap == 0].any()


def test_a_rotated_phone_portrait_comes_out_upright(inkdesk, tmp_path, clean):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(scene().picture)).save(
        tmp_path / "phone.jpg", exif=exif, quality=98, dpi=(300, 300)
    )
    Image.fromarray(scene().trimap).save(tmp_path / "trimap.png")
    assert (
        inkdesk(
            "matte", tmp_path / "phone.jpg", "--trimap", tmp_path / "trimap.png", "-o", tmp_path / "out.png"
        )[0]
        == 0
    )
    result = Image.open(tmp_path / "out.png")
    assert difference(result.getchannel("A"), clean) < 0.02
    assert round(result.info["dpi"][0]) == 300


def test_an_8k_photo():
    truth = cv2.circle(np.zeros((4320, 7680), np.uint8), (7300, 4000), 700, 255, -1, cv2.LINE_AA)
    picture = cv2.resize(data.rocket(), (7680, 4320))
    cv2.copyTo(cv2.resize(data.chelsea(), (7680, 4320)), truth, picture)
    trimap = cv2.circle(truth.copy(), (7300, 4000), 700, 128, 200)
    alpha = studio.matte(picture, trimap)[..., 3]
    assert difference(alpha[trimap == 128], truth[trimap == 128]) < 0.01


def test_a_cancelled_job_stops():
    progress = Progress()
    progress.cancel()
    with pytest.raises(Cancelled):
        studio.matte(scene().picture, scene().trimap, progress=progress)


def test_a_batch_matches_trimaps_by_name_and_goes_on_past_a_missing_one(inkdesk, tmp_path, clean):
    photos, trimaps = tmp_path / "photos", tmp_path / "trimaps"
    photos.mkdir(), trimaps.mkdir()
    for name in ("alone", "cat"):
        Image.fromarray(scene().picture).save(photos / f"{name}.tif")
    Image.fromarray(scene().trimap).save(trimaps / "cat.png")
    status, _, errors = inkdesk("matte", photos, "--trimap", trimaps, "--mask", "-o", trimaps)
    assert status == 1 and "no pictures named alone" in errors
    assert np.array_equal(Image.open(trimaps / "cat.png"), scene().trimap)
    assert np.array_equal(Image.open(trimaps / "cat-2.png"), clean)


@pytest.mark.parametrize("name", ["out.ora", "out.psd"])
def test_a_layered_file_holds_the_cut_out_alone(inkdesk, tmp_path, clean, name):
    Image.fromarray(scene().picture).save(tmp_path / "in.png")
    Image.fromarray(scene().trimap).save(tmp_path / "trimap.png")
    inkdesk("matte", tmp_path / "in.png", "--trimap", tmp_path / "trimap.png", "-o", tmp_path / name)
    document = open_drawing(tmp_path / name).document
    assert len(document.layers) == 1 and np.array_equal(
        document.active.tiles.read(document.rect)[..., 3], clean
    )


def test_a_format_without_transparency_is_refused(inkdesk, tmp_path):
    status, _, errors = inkdesk("matte", tmp_path / "in.png", "-o", tmp_path / "out.jpg")
    assert status == 1 and "transparency" in errors


def test_offline_the_command_says_what_still_works(inkdesk, tmp_path, monkeypatch):
    go_offline(monkeypatch)
    status, _, errors = inkdesk("matte", tmp_path / "in.png", "-o", tmp_path / "out.png")
    assert status == 1 and "Could not download" in errors and "--trimap" in errors


@pytest.mark.parametrize("suffix", [".png", ".webp", ".tif", ".avif"])
def test_no_format_holds_the_removed_background(inkdesk, tmp_path, suffix):
    photo, trimap = np.full((200, 200, 4), 255, np.uint8), np.zeros((200, 200), np.uint8)
    photo[..., :3], trimap[:, :100] = (0, 255, 0), 255
    photo[:, :100, :3], photo[:100, :100] = (255, 0, 0), (0, 255, 0, 0)  # one part was clear already
    for name, pixels in ("in", photo), ("trimap", trimap):
        Image.fromarray(pixels).save(tmp_path / f"{name}.png")
    inkdesk(
        "matte", tmp_path / "in.png", "--trimap", tmp_path / "trimap.png", "-o", tmp_path / f"out{suffix}"
    )
    result = np.asarray(Image.open(tmp_path / f"out{suffix}"))
    assert result[150, 50, 3] == 255 and result[..., 1].max() < 100
