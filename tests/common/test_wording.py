import pytest

from churro_ds.common.wording import conjugated, counted


@pytest.mark.parametrize(
    ("noun", "verb", "one", "many"),
    [
        ("page", "is", "1 page is", "1,200 pages are"),
        ("corpus", "has", "1 corpus has", "1,200 corpora have"),
        ("row", "breaks", "1 row breaks", "1,200 rows break"),
    ],
)
def test_a_noun_and_its_verb_agree_with_their_count(noun, verb, one, many):
    assert (counted(1, noun, verb), counted(1200, noun, verb)) == (one, many)


def test_only_the_first_word_of_a_phrase_is_conjugated():
    assert conjugated(0, "shares passages") == "share passages"
