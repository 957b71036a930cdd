import pytest

from studio.assistants.search.tokenizer import start_tokenizer, tokenize
from studio.errors import InkdeskError
from tests.assistants.search.pictures import need_siglip


def test_any_words_become_64_tokens():
    rows = tokenize(need_siglip(), ["", "two\nlines", "猫 \udce9", "dog " * 50_000])
    assert [len(row) for row in rows] == [64] * 4


def test_a_damaged_tokenizer_is_named_and_tried_again(tmp_path):
    (tmp_path / "tokenizer.json").write_text('{"version"')
    first = start_tokenizer(tmp_path)
    with pytest.raises(InkdeskError, match=r"tokenizer\.json is damaged"):
        tokenize(tmp_path, ["dog"])
    assert start_tokenizer(tmp_path) is not first
