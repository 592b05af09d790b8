"""Cutting a text by what was seen on its scans."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from churro_ds.ocr.alignment.book import cut_text
from churro_ds.ocr.alignment.book_search import ScanLines, survey_lines
from churro_ds.ocr.alignment.profiles import letter_model
from churro_ds.ocr.files import locate_models
from churro_ds.ocr.scan_reader import Measurements, ScanReader
from churro_ds.similarity.shingles import fold
from support.typeset import make_lines, typeset


def as_seen(lines):
    letters = letter_model("")
    profiles = letters.expect([letters.spell_out(line) for line in lines]).astype("<f2").tobytes()
    return ScanLines([len(line) / 2.5 for line in lines], list(map(fold, lines)), profiles)


def survey_of(scans, asked=None, inverted=()):
    """The wrong way up, a scan shows other words and shapes."""

    def survey(numbers, is_whole, is_inverted):
        (set() if asked is None else asked).update(numbers)
        return {n: scans[n] if is_inverted == (n in inverted) else as_seen(make_lines(-n - 1, 8)) for n in numbers}

    return survey


def cut(text, scans, asked=None, inverted=()):
    pieces = cut_text(text, len(scans), survey_of(scans, asked, inverted))
    assert "".join(text[piece.start : piece.stop] for piece in pieces) == text
    return {piece.scan: text[piece.start : piece.stop].strip() for piece in pieces if piece.scan is not None}


@settings(max_examples=15, deadline=None)
@given(st.integers(0, 999), st.lists(st.integers(0, 11), min_size=1, max_size=14), st.sampled_from(" \n"))
def test_scans_that_are_missing_repeated_or_out_of_order_lose_no_text(seed, shown, separator):
    pages = [make_lines((seed, number), 8) for number in range(12)]
    texts = [separator.join(lines) for lines in pages]

    found = cut(separator.join(texts), [as_seen(pages[number]) for number in shown])

    assert sorted(shown[scan] for scan in found) == sorted(set(shown))
    assert all(text == texts[shown[scan]] for scan, text in found.items())


def test_shapes_alone_cut_a_text_that_has_the_scans_lines(ocr_models):
    pages, scans = [make_lines(number, script="Cyrl") for number in range(3)], []
    for lines in pages:
        scan = typeset((lines, (90, 100)))[0]
        reader = ScanReader(locate_models(ocr_models, offline=True), Measurements(scan.size), scan.copy)
        seen = survey_lines(reader, "\n".join(lines), is_whole=False)
        scans.append(replace(seen, readings=[""] * len(seen.lengths)))
    texts = list(map("\n".join, pages))

    assert cut("\n".join([*make_lines("preface", 40, script="Cyrl"), *texts]), scans) == dict(enumerate(texts))


def test_another_books_text_is_given_up_after_a_few_scans():
    scans, asked = [as_seen(make_lines(number)) for number in range(200)], set()

    assert cut("\n".join(make_lines(random.Random(0).random(), 300)), scans, asked) == {}
    assert len(asked) <= 12


def sure_scans(pages, scans):
    pieces = cut_text("\n".join(map("\n".join, pages)), len(scans), survey_of(scans))
    return [piece.scan for piece in pieces if piece.is_sure]


def test_a_lone_number_that_either_page_could_have_puts_both_in_doubt():
    pages = [make_lines(number, 8) for number in range(4)]

    assert sure_scans([pages[0], [*pages[1], "12"], *pages[2:]], list(map(as_seen, pages))) == [0, 3]


def test_a_folio_number_that_the_detector_missed_is_sure_where_the_others_stand():
    pages = [[*make_lines(number, 8), f"{number + 10}"] for number in range(4)]
    scans = [as_seen(lines[:-1] if number == 1 else lines) for number, lines in enumerate(pages)]

    assert sure_scans(pages, scans) == [0, 1, 2, 3]
    assert cut("\n".join(map("\n".join, pages)), scans) == dict(enumerate(map("\n".join, pages)))


@pytest.mark.parametrize("inverted", [{0}, {3, 4}, {19}, set(range(1, 20, 2)), set(range(20))])
@pytest.mark.parametrize("count", [5, 20])
def test_scans_that_are_upside_down_get_their_text(count, inverted):
    pages = [make_lines(number, 8) for number in range(count)]
    texts = list(map(" ".join, pages))

    assert cut(" ".join(texts), list(map(as_seen, pages)), inverted=inverted) == dict(enumerate(texts))
