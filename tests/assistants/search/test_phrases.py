import pytest

from studio.assistants.search.phrases import split_subject


@pytest.mark.parametrize(
    ("text", "subject", "rest"),
    [
        ("A black Dog", "dog", "black"),
        ("hot dogs, on a tree", "hot dog", "on tree"),
        ("on a tree", "", "on a tree"),
        ("orange", "", "orange"),
    ],
)
def test_words_are_split_into_subject_and_description(text, subject, rest):
    assert split_subject(text, {"dog", "hot dog", "tree", "orange"}) == (subject, rest)
