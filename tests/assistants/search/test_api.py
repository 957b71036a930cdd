import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

import studio
from studio.errors import InkdeskError
from studio.runtime.hub import HubModel
from tests.assistants.search.pictures import (
    CAT,
    CUP,
    PHOTOS,
    UMBRELLA,
    arc,
    drawn,
    need_siglip,
    photo,
    photo_folder,
)
from trainer.search import evaluate, sets
from trainer.search.metrics import mean_average_precision, same_subject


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


def test_typed_words_win_over_the_drawing(library):
    if not library.has_meaning:
        pytest.skip("words need meaning")
    for words, name in {
        "red motorcycle": "motorbike",
        "a rocket": "rocket",
        "motocicleta": "motorbike",
    }.items():
        assert best(library, CAT, text=words) == name


def test_a_search_says_when_nothing_fits(library):
    assert not library.search(CAT).notice
    if library.has_meaning:
        assert "No photo fits" in library.search(UMBRELLA).notice
        assert library.search(CAT, text="giraffe").notice and not library.search(None, text="cat").notice
        assert not any(library.search(None, text=words).notice for words in ("woman", "person", "people"))


def test_likes_come_first_and_unlikes_last(library, tmp_path):
    cat, *_, last = (match.path for match in library.search(CAT))
    found = [path for path, _ in library.search(CAT, like=[last], unlike=cat)]
    assert (found[0], found[-1], len(found)) == (last, cat, len(PHOTOS))

    ImageOps.mirror(photo("rocket")).save(outside := tmp_path / "not indexed.png")
    assert best(library, None, like=outside) == "rocket"
    assert best(library, [arc(0, 0, 9, 9)], like=[outside]) == "rocket"
    for marks, cause in ({"like": tmp_path / "lost.jpg"}, "lost.jpg"), ({"like": cat, "unlike": cat}, "both"):
        with pytest.raises(InkdeskError, match=cause):
            library.search(CAT, **marks)


@pytest.mark.parametrize("shape_only", [True, False])
def test_a_photo_that_faces_the_other_way_matches_mirrored(tmp_path, shape_only):
    if not shape_only:
        need_siglip()
    drawn(CUP).save(tmp_path / "right.png")
    library = studio.Library()
    library.index(tmp_path, shape_only)
    left = [stroke * [-1, 1] for stroke in CUP]
    found = library.search(CUP) + library.search(left) + library.search(left, mirror=False)
    assert [match.mirrored for match in found] == [False, True, False]


def test_the_command_takes_likes_and_unlikes(inkdesk, tmp_path):
    folder, sketch = photo_folder(tmp_path / "photos"), tmp_path / "cat.png"
    drawn(CAT).save(sketch)
    inkdesk("index", folder, "--shape-only")
    marks = "--like", folder / "cup.jpg", "--like", folder / "rocket.jpg", "--unlike", folder / "cat.jpg"
    names = [
        Path(it["path"]).stem for it in json.loads(inkdesk("search", sketch, "--json", *marks)[1])["results"]
    ]
    assert (sorted(names[:2]), names[-1]) == (["cup", "rocket"], "cat")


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
    cases = [case for split in ("validation", "test") for case in sets.doodles(shared, split, 2)]
    cases = [case for case in cases if case.subject in subjects][::4]
    engine = library.engine()
    gallery, paths = engine.gallery()
    queries = [engine.query(case.sketch, "", gallery) for case in cases]
    relevant = same_subject([case.subject for case in cases], [Path(it.decode()).parent.name for it in paths])
    assert mean_average_precision(evaluate.scores(queries, gallery), relevant) > 0.85
    assert mean_average_precision(evaluate.scores(evaluate.by_shape(queries), gallery), relevant) > 0.72
