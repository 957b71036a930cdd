import pytest
from hypothesis import given
from hypothesis import strategies as st

from studio.assistants import batch
from studio.errors import InkdeskError
from studio.runtime.progress import Progress

NAMES = st.builds(
    "{}{}".format, st.sampled_from(["a", "A", "a-2", "b", "猫"]), st.sampled_from([".png", ".JPG"])
)


@given(st.sets(NAMES, min_size=1), st.booleans())
def test_outputs_never_meet_each_other_or_an_input(tmp_path_factory, names, in_place):
    folder = tmp_path_factory.mktemp("in")
    for name in names:
        (folder / name).touch()
    sources, targets = zip(*batch.plan([folder], folder if in_place else f"{folder}/out/"), strict=True)
    assert set(sources) == set(folder.iterdir())
    assert len({target.name.casefold() for target in targets}) == len(sources)
    assert not set(targets) & set(sources)


def test_one_output_file(tmp_path):
    a, b = tmp_path / "a.png", tmp_path / "b.png"
    a.touch()
    assert batch.plan([a], b) == [(a, b)]
    with pytest.raises(InkdeskError, match="need a folder"):
        batch.plan([a, b], tmp_path / "c.png")
    b.hardlink_to(a)
    with pytest.raises(InkdeskError, match="overwrite an input"):
        batch.plan([a], b)


def test_an_empty_folder_is_named(tmp_path):
    (tmp_path / "._a.png").touch()
    with pytest.raises(InkdeskError, match="No pictures in"):
        batch.plan([tmp_path], "out/")


def test_a_picture_that_exhausts_torch_does_not_stop_the_batch(tmp_path):
    done, causes = [], []

    def convert(source, target):
        if source.stem == "huge":
            raise RuntimeError("DefaultCPUAllocator: can't allocate memory: you tried to allocate 9 bytes")
        done.append(source.stem)

    pairs = [(tmp_path / f"{stem}.png", tmp_path / "out.png") for stem in ("huge", "small")]
    assert batch.run(pairs, convert, causes.append, Progress()) == 1
    assert done == ["small"] and causes == [f"{pairs[0][0]}: not enough memory"]
