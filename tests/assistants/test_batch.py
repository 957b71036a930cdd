import pytest
from hypothesis import given
from hypothesis import strategies as st

from studio.assistants.batch import Batch
from studio.errors import Cancelled, InkdeskError
from studio.files.atomic import write_atomically

NAMES = st.builds(
    "{}{}".format, st.sampled_from(["a", "A", "a-2", "b", "猫"]), st.sampled_from([".png", ".JPG"])
)


def convert(source, target):
    write_atomically(target, f"from {source.name}")


def folder_of(folder, *names):
    folder.mkdir(exist_ok=True)
    for name in names:
        (folder / name).write_bytes(b"old")
    return folder


def contents(folder):
    return {path.name: path.read_bytes().decode() for path in folder.iterdir()}


@given(st.sets(NAMES, min_size=1), st.sets(NAMES), st.booleans(), st.booleans())
def test_every_input_gets_its_own_output_and_no_file_is_lost(
    tmp_path_factory, names, others, in_place, overwrite
):
    folder = folder_of(tmp_path_factory.mktemp("in"), *names)
    out = folder if in_place else folder_of(tmp_path_factory.mktemp("out"), *others)
    before = contents(out)
    batch = Batch([folder], out, overwrite=overwrite)
    written = {batch.convert_one(source, convert).name: f"from {source.name}" for source in batch.sources}
    assert len({name.casefold() for name in written}) == len(batch.sources)
    # On Windows and macOS, a.png and A.png are one file.
    kept = {old: before[old] for old in before if not any((out / old).samefile(out / new) for new in written)}
    expected = kept | written
    assert len(contents(out)) == len(expected)
    assert {name: (out / name).read_bytes().decode() for name in expected} == expected
    if in_place or not overwrite:
        assert kept == before


def test_a_file_that_appears_during_the_conversion_is_kept(tmp_path):
    source, out = folder_of(tmp_path / "in", "cat.jpg") / "cat.jpg", tmp_path / "out"

    def slow(source, target):
        folder_of(out, "cat.png")
        convert(source, target)

    batch = Batch([source], out)
    assert batch.convert_one(source, slow) == out / "cat-2.png"
    assert contents(out) == {"cat.png": "old", "cat-2.png": "from cat.jpg"}
    assert batch.notes == [f"cat.png is taken, so the result for cat.jpg is {out / 'cat-2.png'}"]


def test_a_folder_or_a_dangling_link_takes_a_name_too(tmp_path, symlinks):
    source = folder_of(tmp_path, "cat.jpg") / "cat.jpg"
    (tmp_path / "cat.png").mkdir()
    (tmp_path / "cat-2.png").symlink_to(tmp_path / "nowhere")
    assert Batch([source], tmp_path).convert_one(source, convert) == tmp_path / "cat-3.png"


def test_a_typed_name_is_replaced_unless_it_is_an_input(tmp_path):
    a, b = (folder_of(tmp_path, name) / name for name in ("a.png", "b.png"))
    assert Batch([a], b).convert_one(a, convert) == b and b.read_text() == "from a.png"
    with pytest.raises(InkdeskError, match="need a folder"):
        Batch([a, b], tmp_path / "c.png")
    with pytest.raises(InkdeskError, match="is a file"):
        Batch([a], f"{b}/")
    (link := tmp_path / "link.png").hardlink_to(a)
    with pytest.raises(InkdeskError, match="overwrite an input"):
        Batch([a], link, overwrite=True)


def test_what_is_skipped_is_named(tmp_path):
    folder_of(tmp_path, "._a.png", "notes.txt")
    folder_of(tmp_path / "more", "b.png")
    with pytest.raises(InkdeskError, match=r"No pictures in .*\(subfolders\): more"):
        Batch([tmp_path], "out/")
    assert Batch([tmp_path, tmp_path / "more"], "out/").notes == [
        f"Skipped in {tmp_path} (not pictures): notes.txt"
    ]


def test_a_failure_is_recorded_under_the_users_names_and_leaves_no_file(tmp_path):
    folder, out = folder_of(tmp_path / "in", "full.png", "huge.png", "stop.png"), folder_of(tmp_path / "out")

    def fail(source, target):
        convert(source, target)
        raise {
            "full": InkdeskError(f"Cannot save {target}: no space"),
            "huge": RuntimeError("DefaultCPUAllocator: can't allocate memory: you tried to allocate 9 bytes"),
            "stop": Cancelled(),
        }[source.stem]

    batch = Batch([folder], out)
    with pytest.raises(Cancelled):
        for source in batch.sources:
            assert batch.convert_one(source, fail) is None
    assert batch.failures == [
        f"Cannot save {out / 'full.png'}: no space",
        f"{folder / 'huge.png'}: not enough memory",
    ]
    assert not contents(out)
