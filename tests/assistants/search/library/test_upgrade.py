"""A library of the first release has SigLIP's own 768 values for each photo."""

import pytest

import studio
from studio.assistants.search.engine import Engine
from studio.assistants.search.library import indexing
from studio.assistants.search.library.store import Store
from studio.assistants.search.models import FIRST_MEANING_MODEL
from studio.errors import Cancelled
from studio.runtime.progress import Progress
from tests.assistants.search.pictures import CAT, CUP, PHOTOS, need_siglip, photo_folder


def first_release_vectors(engine, photos):
    vectors, layouts = engine.semantic.photos(photos)
    return [
        (it.numpy().tobytes(), grid.numpy().tobytes())
        for it, grid in zip(vectors.half(), layouts, strict=True)
    ]


def test_it_is_searchable_before_while_and_after_it_is_indexed_again(tmp_path, home, monkeypatch):
    need_siglip()
    with monkeypatch.context() as patch:
        patch.setattr(Engine, "encode_semantics", first_release_vectors)
        old = studio.Library()
        old._semantic_model = FIRST_MEANING_MODEL
        old.index(photo_folder(tmp_path / "photos"))
    library, store = studio.Library(), Store(home / "library.sqlite")

    def check():
        for each in library, studio.Library():
            assert [each.search(query)[0].path.stem for query in (CAT, CUP)] == ["cat", "cup"]
            assert each.engine().gallery()[0].semantic_rows.all()

    check()
    assert store.models("meaning") == [FIRST_MEANING_MODEL]  # searching waited for no indexing

    class Pausing(Progress):
        def check(self):
            if len(store.models("meaning")) > 1:
                raise Cancelled

    monkeypatch.setattr(indexing, "BATCH", 2)
    with pytest.raises(Cancelled):
        library.index(progress=Pausing())
    check()
    assert library.index().encoded == len(PHOTOS) - 2
    check()
    assert len((fresh := studio.Library().engine().gallery()[0]).semantic) == len(fresh.shape_rows) + 1
