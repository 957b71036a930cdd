import json
import shutil
from itertools import islice

import numpy as np
import pytest
from PIL import Image, ImageOps

import studio
from studio.errors import InkdeskError
from studio.runtime.hub import HubModel
from tests.assistants.search.pictures import CAT, CUP, PHOTOS, arc, drawn, need_siglip, photo, photo_folder
from trainer.search import evaluate


@pytest.fixture(scope="module", params=["shape", "meaning"])
def library(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    if request.param == "meaning":
        need_siglip()
    made = studio.Library(folder / "library.sqlite")
    made.index(photo_folder(folder / "photos"), shape_only=request.param == "shape")
    made.has_meaning = request.param == "meaning"
    return made


def best(library, query, **options):
    return library.search(query, top=1, **options)[0].path.stem


@pytest.mark.parametrize(
    "query",
    [
        CAT,
        drawn(CAT),
        np.asarray(drawn(CAT).convert("1")),
        drawn(CAT, 3, (700, 100), (2200, 1500), "navy", (0, 0, 0, 0), "RGBA"),
        drawn(CAT, ink="white", paper=(0, 0, 0, 0), mode="RGBA"),
        ImageOps.mirror(photo("cat")),
    ],
    ids=["strokes", "picture", "bits", "transparent", "white lines", "photo"],
)
def test_every_kind_of_query_finds_the_cat(library, query):
    assert best(library, query) == "cat"


def test_another_drawing_finds_another_photo(library):
    assert best(library, CUP) == "cup"


def test_words(library):
    if library.has_meaning:
        assert best(library, None, text="A launch pad at dusk") == "rocket"
    else:
        with pytest.raises(InkdeskError, match="indexed by meaning"):
            library.search(CAT, text="red")


@pytest.mark.parametrize("query", [Image.new("L", (50, 50), 255), [], [[(0, np.nan)]], [1, 2], None])
def test_a_blank_or_senseless_query_is_refused(library, query):
    with pytest.raises(InkdeskError):
        library.search(query)


def test_words_choose_among_photos_of_the_subject(tmp_path):
    need_siglip()
    folder = photo_folder(tmp_path / "photos")
    photo("cat").convert("L").save(folder / "grey cat.jpg")
    library = studio.Library()
    library.index(folder)
    assert best(library, CAT, text="black and white") == "grey cat"
    assert best(library, CAT, text="ginger") == "cat"


def test_a_name_settles_what_an_unclear_drawing_shows(library):
    if not library.has_meaning:
        pytest.skip("words need meaning")
    assert [best(library, [arc(0, 0, 9, 9)], text=name) for name in ("a cat", "cups")] == ["cat", "cup"]


def test_shape_tells_which_way_the_subject_faces(tmp_path):
    for name, image in {"right": drawn(CUP), "left": ImageOps.mirror(drawn(CUP))}.items():
        image.save(tmp_path / f"{name}.png")
    library = studio.Library()
    library.index(tmp_path, shape_only=True)
    assert best(library, CUP, balance=0) == "right"
    assert best(library, [stroke * [-1, 1] for stroke in CUP], balance=0) == "left"


def test_naming_the_subject_leaves_the_pose_to_the_drawing(tmp_path):
    need_siglip()
    folder = photo_folder(tmp_path / "photos")
    ImageOps.mirror(photo("motorbike")).save(folder / "mirrored.jpg")
    library = studio.Library()
    library.index(folder)
    for name in "motorbike", "mirrored":
        assert best(library, folder / f"{name}.jpg", text="motorcycle") == name


def test_the_commands_work_offline_and_go_on_past_a_bad_query(inkdesk, tmp_path, monkeypatch):
    monkeypatch.setattr(HubModel, "folder", lambda _: None)
    monkeypatch.setattr(HubModel, "fetch", lambda *_: pytest.fail("a download"))
    folder, file, sketch = photo_folder(tmp_path / "photos"), tmp_path / "mine.db", tmp_path / "cat.png"
    drawn(CAT).save(sketch)
    status, _, errors = inkdesk("search", sketch, "--library", file)
    assert status == 1 and "inkdesk index" in errors and not file.exists()
    assert inkdesk("index", folder, "--library", file, "--shape-only")[0] == 0
    status, output, errors = inkdesk(
        "search", tmp_path / "lost.png", sketch, "--library", file, "--json", "--top", 99
    )
    assert status == 1 and "lost.png" in errors
    answer = json.loads(output)
    assert answer["query"] == str(sketch)
    assert answer["results"][0]["path"] == str(folder / "cat.jpg")
    assert len(answer["results"]) == len(PHOTOS)


def test_quality_on_a_part_of_sketchy(shared, tmp_path):
    """Floors a little under what the shipped models reach, on 12 subjects with 6 photos each."""
    need_siglip()
    data = shared / "search"
    subjects = sorted(folder.name for folder in (data / "sketchy-test/photos").iterdir())[::8][:12]
    for subject in subjects:
        (tmp_path / subject).mkdir()
        for file in sorted((data / "sketchy-test/photos" / subject).iterdir())[:6]:
            shutil.copy(file, tmp_path / subject)
    library = studio.Library()
    library.index(tmp_path)
    engine = library.engine()
    gallery = engine.gallery()[0]
    cases = islice((case for case in evaluate.doodles(data, 2) if case[0] in subjects), 0, None, 4)
    found = evaluate.report(
        library, ((name, engine.query(sketch, "", gallery), None) for name, sketch, _ in cases)
    )
    assert found["mAP, default"] > 0.85
    assert found["mAP, shape only"] > 0.72
