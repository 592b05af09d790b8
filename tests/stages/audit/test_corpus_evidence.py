"""What the rest of a corpus decides about a fault that a recogniser other than PP-OCRv6 found."""

import pytest
from msgspec.structs import replace

from churro_ds.curation.page import Finding
from churro_ds.stages.audit.corpus import AuditSurvey, weigh_mismatches
from churro_ds.stages.audit.verdicts import TEXT_MISMATCH, WRONG_IMAGE, Verdict

BY_LAYOUT = Verdict(checked="layout")
ACCUSED = Verdict(
    "words", findings=(Finding(TEXT_MISMATCH, ""),), drop=(WRONG_IMAGE, ""), mismatch="words", by_stock=BY_LAYOUT
)


@pytest.mark.parametrize(("matched", "expected"), [(1, BY_LAYOUT), (8, ACCUSED)])
def test_a_recogniser_speaks_against_a_page_only_where_it_has_read_the_corpus(matched, expected):
    verdicts = [ACCUSED, *[Verdict(checked="words")] * matched, *[BY_LAYOUT] * (9 - matched)]
    surveys = {str(at): AuditSurvey("book", "handwriting", "Arab", "", each) for at, each in enumerate(verdicts)}
    assert weigh_mismatches(surveys)["0"] == expected


@pytest.mark.parametrize("is_spared", [False, True])
def test_pages_that_were_too_plain_to_read_still_let_words_drop_another(is_spared):
    verdicts = [replace(ACCUSED, by_stock=None), *[Verdict("layout", is_reading_spared=is_spared)] * 9]
    surveys = {str(at): AuditSurvey("book", "handwriting", "Latn", "", each) for at, each in enumerate(verdicts)}
    assert bool(weigh_mismatches(surveys)["0"].drop) == is_spared
