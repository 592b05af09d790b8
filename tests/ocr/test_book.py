"""Cutting a text by what was seen on its scans."""

import random
from itertools import pairwise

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


@pytest.mark.parametrize("separator", " \n")
def test_a_plate_takes_its_caption_and_the_catchword_before_it_is_left_out(separator):
    pages = [make_lines(0, 8), ["Iesus fuyt"], make_lines(2, 8)]
    texts = list(map(separator.join, pages))

    found = cut(separator.join(texts), [as_seen([*pages[0], "Iesus"]), as_seen(["Ielus fuyt"]), as_seen(pages[2])])

    assert found == dict(enumerate(texts))


def test_a_plate_whose_caption_is_not_in_the_text_gets_none():
    texts = [" ".join(make_lines(number, 8)) for number in range(2)]
    scans = [as_seen(make_lines(0, 8)), as_seen(make_lines(1, 8)[3:4]), as_seen(make_lines(1, 8))]

    assert cut(" ".join(texts), scans) == {0: texts[0], 2: texts[1]}


def test_two_title_leaves_that_cannot_be_read_share_their_text_by_its_lines_and_are_flagged():
    pages = [make_lines(0, 8), ["The Works", "of an Author"], ["Printed in the year of the flood"], make_lines(3, 8)]
    scans = [as_seen(lines) for lines in pages]
    scans[1:3] = [
        replace(scan, readings=["q" * len(each) for each in scan.readings], profiles=bytes(len(scan.profiles)))
        for scan in scans[1:3]
    ]

    assert cut("\n".join(map("\n".join, pages)), scans) == dict(enumerate(map("\n".join, pages)))
    assert not {1, 2} & set(sure_scans(pages, scans))


def test_words_that_neither_scan_shows_put_the_cut_in_doubt():
    pages = [make_lines(number, 8) for number in range(4)]

    assert sure_scans([pages[0], [*pages[1], "Finis"], *pages[2:]], list(map(as_seen, pages))) == [0, 3]


def test_a_large_initial_that_the_detector_missed_goes_with_its_word():
    pages = [make_lines(0, 8), ["L", *make_lines(1, 8)]]
    texts = list(map("\n".join, pages))

    assert cut("\n".join(texts), [as_seen(pages[0]), as_seen(pages[1][1:])]) == dict(enumerate(texts))


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.sampled_from(" \n"))
def test_misread_letters_running_titles_and_catchwords_move_no_cut(seed, separator):
    pages, chance = [make_lines((seed, number), 8) for number in range(5)], random.Random(seed)
    printed = [["The Running Title", *lines, following[0].split()[0]] for lines, following in pairwise(pages)]
    scans = [
        as_seen(["".join("c" if each != " " and chance.random() < 0.05 else each for each in line) for line in lines])
        for lines in printed
    ]
    texts = list(map(separator.join, pages[:-1]))

    assert cut(separator.join(texts), scans) == dict(enumerate(texts))


def test_a_few_scans_are_found_in_a_text_a_hundred_times_as_long():
    pages = [make_lines(number, 8) for number in range(300)]
    texts = list(map(" ".join, pages))

    assert cut(" ".join(texts), list(map(as_seen, pages[200:203]))) == dict(enumerate(texts[200:203]))


def test_notes_in_the_margin_go_with_their_page_when_the_text_has_them_after_its_body(ocr_models):
    pages = [(make_lines(number, 8, letters=40), make_lines(("notes", number), 6, letters=10)) for number in range(2)]
    scans = []
    for body, notes in pages:
        scan = typeset((body, (260, 100)), (notes, (30, 140)))[0]
        reader = ScanReader(locate_models(ocr_models, offline=True), Measurements(scan.size), scan.copy)
        scans.append(survey_lines(reader, "\n".join(body), is_whole=False))
    pages = [[*body, *notes] for body, notes in pages]

    assert cut("\n".join(map("\n".join, pages)), scans) == dict(enumerate(map("\n".join, pages)))
    assert sure_scans(pages, scans) == [0, 1]


def test_a_signature_and_catchword_that_the_detector_missed_are_not_taken_for_an_initial():
    pages = [[*make_lines(0, 8), "C Tout"], make_lines(1, 8)]
    texts = list(map("\n".join, pages))

    assert cut("\n".join(texts), [as_seen(pages[0][:-1]), as_seen(pages[1])]) == dict(enumerate(texts))


def test_a_folio_number_of_one_figure_is_read(ocr_models):
    lines = make_lines(0, 6)
    scan = typeset((lines, (90, 100)), (["1"], (440, 420)))[0]
    reader = ScanReader(locate_models(ocr_models, offline=True), Measurements(scan.size), scan.copy)

    assert survey_lines(reader, "\n".join(lines), is_whole=True).readings[6:] == ["1"]
