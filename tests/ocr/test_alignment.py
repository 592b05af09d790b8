"""Alignment with the real detector and recogniser, on typeset pages."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from churro_ds.curation.page import Line, Page, Region, bounding_box
from churro_ds.ocr.alignment.model import _emissions
from churro_ds.ocr.alignment.page import align_page
from churro_ds.ocr.alignment.profiles import arabic_forms, letter_model
from churro_ds.ocr.alignment.reflow import IndexedText, locate_readings
from churro_ds.ocr.files import locate_models
from churro_ds.ocr.scan_reader import Measurements, ScanReader
from churro_ds.similarity.shingles import fold
from support.typeset import SIZE, make_lines, typeset, typeset_joined, typeset_vertical

CORNER = (90, 100)
LINES = make_lines("first")


@pytest.fixture(scope="module")
def align(ocr_models):
    models, known = locate_models(ocr_models, offline=True), {}

    def run(texts, scan, document_type="print"):
        regions = (Region("r", tuple(Line(f"l{number}", text) for number, text in enumerate(texts))),)
        page = Page(source_path="p.txt", regions=regions, document_type=document_type)
        reader = ScanReader(models, known.setdefault(scan.tobytes(), Measurements(scan.size)), scan.copy)
        aligned = align_page(page, reader)
        assert aligned.text == page.text
        return aligned

    return run


def assert_placed(lines, boxes):
    for line, box in zip(lines, boxes, strict=True):
        assert line.polygon, line.text
        assert max(abs(found - true) for found, true in zip(bounding_box(line.polygon), box, strict=True)) < 19
        assert line.baseline and 0.8 <= line.confidence <= 1


@pytest.mark.parametrize("script", ["Latn", "Cyrl", "Grek", "Armn", "Geor"])
def test_each_line_gets_its_polygon(align, script):
    lines = make_lines(script, script=script)
    scan, boxes = typeset((lines, CORNER))
    assert_placed(align(lines, scan).lines(), boxes)


def test_indic_letters_have_their_own_widths_and_stand_as_they_are_drawn():
    def widths(text):
        return letter_model(text).spell_out(text)[:, 0].tolist()

    assert widths("ண")[0] > 2 * widths("ர")[0]
    assert widths("ரை") == widths("ை") + widths("ர")
    assert widths("क्षि")[0] == widths("ि")[0]
    assert widths("क्") < widths("क") and widths("க்") == widths("க")


def test_right_to_left_lines_are_placed(align):
    lines = make_lines("rtl", script="Hebr")
    scan, boxes = typeset((lines, (800, 100)), is_rtl=True)
    assert_placed(align(lines, scan).lines(), boxes)


@pytest.mark.parametrize("turn", [0, 180])
def test_arabic_is_placed_by_its_shapes(align, turn):
    lines = make_lines("joined", 8, 40, "Arab")
    scan, boxes = typeset_joined(lines)
    page = align(lines, scan.rotate(turn), "handwriting")
    assert (page.alignment.is_match, page.alignment.is_read, page.alignment.rotation) == (True, False, turn)
    if not turn:
        assert_placed(page.lines(), boxes)


def test_another_pages_arabic_is_no_match(align):
    scan, _ = typeset_joined(make_lines("joined", 8, 40, "Arab"))
    assert not align(make_lines("other", 8, 40, "Arab"), scan, "handwriting").alignment.is_match


def test_arabic_letters_count_by_their_shape_and_place_in_the_word():
    assert arabic_forms("كِتَـاب") == arabic_forms("گٹاپ") == arabic_forms("ﻛﺘﺎﺏ")
    first, last = arabic_forms("بب")
    assert first != last and len(arabic_forms("لا")) == 1


def test_two_very_likely_places_do_not_tie():
    [[better, worse]] = _emissions(np.array([[70.0, 65.0]]))
    assert better > 100 * worse


def test_vertical_lines_are_placed_and_the_scan_is_upright(align):
    lines, scan, boxes = typeset_vertical(0)
    page = align(lines, scan)
    assert_placed(page.lines(), boxes)
    assert (page.alignment.rotation, page.direction) == (0, "ttb")


@pytest.mark.parametrize("missing", range(1, 8, 2))
def test_vertical_lines_are_placed_whichever_the_text_lacks(align, missing):
    lines, scan, boxes = typeset_vertical(0)
    del lines[missing], boxes[missing]
    assert_placed(align(lines, scan).lines(), boxes)


def test_two_close_columns_and_a_note_are_kept_apart_in_any_order(align):
    left, right = (make_lines(side, 12, 28, "Cyrl") for side in "lr")
    note = make_lines("note", 2, 40, "Cyrl")
    scan, boxes = typeset((note, (60, 700)), (left, (40, 100)), (right, (470, 100)))
    assert_placed(align([*note, *left, *right], scan).lines(), boxes)


def test_another_page_with_the_same_column_and_notes_is_no_match(align):
    def write(seed):
        return make_lines(seed, 20, 38, "Cyrl"), [line[:8] for line in make_lines(f"{seed} notes", 16, 40, "Cyrl")]

    column, notes = write("one")
    scan, _ = typeset((column, (260, 60)), (notes, (40, 100)))
    assert align([*column, *notes], scan).alignment.is_match
    assert not align([line for part in write("other") for line in part], scan).alignment.is_match


def test_a_line_with_a_wide_gap_is_one_line(align):
    scan, boxes = typeset((LINES[:9], CORNER), (["chapter eleven"], (90, 50)), (["page 214"], (620, 50)))
    page = align(["chapter eleven page 214", *LINES[:9]], scan)
    assert_placed(page.lines(), [(*boxes[9][:2], *boxes[10][2:]), *boxes[:9]])


def test_a_title_in_spaced_capitals_is_placed(align):
    scan, boxes = typeset((["T H E   H A R B O U R   B O O K", *LINES], CORNER))
    assert_placed(align(["THE HARBOUR BOOK", *LINES], scan).lines(), boxes)


def test_a_line_that_is_not_on_the_scan_gets_no_polygon(align):
    scan, boxes = typeset((LINES, CORNER))
    lines = list(align([*LINES[:5], make_lines("other")[0], *LINES[5:]], scan).lines())
    assert (lines[5].polygon, lines[5].confidence) == ((), None)
    assert_placed(lines[:5] + lines[6:], boxes)


def test_a_paragraph_is_cut_where_the_scan_breaks_it(align):
    """Its hyphens are joined and its spelling is regularised."""
    shown = [*LINES[:3], LINES[3] + " bridge-", "keeper " + LINES[4], *LINES[5:]]
    scan, boxes = typeset((shown, CORNER))
    page = align([" ".join(shown).replace("- ", "").replace("k", "c")], scan)
    assert [line.text for line in page.lines()] == [line.replace("-", "").replace("k", "c") for line in shown]
    assert_placed(page.lines(), boxes)


def test_two_lines_that_were_joined_at_a_hyphen_are_cut_in_a_text_that_keeps_the_others(align):
    shown = [*LINES[:3], LINES[3] + " bridge-", "keeper " + LINES[4], *LINES[5:]]
    scan, boxes = typeset((shown, CORNER))
    page = align("\n".join(shown).replace("-\n", "").split("\n"), scan)
    assert [line.text for line in page.lines()] == [line.replace("-", "") for line in shown]
    assert_placed(page.lines(), boxes)


def test_a_paragraphs_last_word_is_a_line_of_its_own(align):
    lines = [*LINES[:4], "fecit", *LINES[4:9], "amen", *LINES[9:]]
    scan, boxes = typeset((lines, CORNER))
    assert_placed(align([" ".join(lines)], scan).lines(), boxes)


def test_short_notes_are_cut_wherever_the_text_puts_them(align):
    lines, notes = make_lines("body", 14, 32), ["Luc 2", "Mat 7", "Rom 5"]
    scan, boxes = typeset((lines, (40, 100)), *(([note], (720, 500 - 160 * n)) for n, note in enumerate(notes)))
    assert_placed(align([" ".join(lines + notes)], scan).lines(), boxes)


def test_a_sign_between_two_lines_goes_to_the_one_that_shows_it(align):
    lines = list(LINES)
    lines[1], lines[3], lines[8] = f"—¿{lines[1]}", f"**) {lines[3]}", f"& {lines[8]}"
    lines[5], lines[9] = f"{lines[5]} &", f"{lines[9]} —"
    scan, _ = typeset((lines, CORNER))
    assert [line.text for line in align([" ".join(lines)], scan).lines()] == lines


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("end. ", "–¿Is"),
        ("end ! ", "— « Is"),
        ("end. » ", "†) Is"),
        ("end, ", ".xii."),
        ("終。", "「始"),
        ("end-", "is"),
    ],
)
def test_an_unread_sign_goes_where_it_usually_stands(one, other):
    assert IndexedText(one + other).offset(len(fold(one))) == len(one)


def test_an_unread_initial_stays_with_its_verse():
    text = IndexedText("the day is done A nd night has come O ur work is at an end")
    spans = locate_readings(["the day is done", "nd night has come", "ur work is at an end"], text)
    assert [text.text[text.offset(start)] for start, _ in spans] == ["t", "A", "O"]


def test_a_paragraph_over_two_columns_is_cut(align):
    left, right = (make_lines(side, 10, 28) for side in "lr")
    scan, boxes = typeset((left, (40, 100)), (right, (470, 100)))
    assert_placed(align([" ".join(left + right)], scan).lines(), boxes)


@pytest.mark.parametrize(("script", "joint"), [("Latn", "\n"), ("Latn", " "), ("Cyrl", "\n")])
def test_another_pages_text_gets_no_polygon(align, script, joint):
    scan, _ = typeset((make_lines(script, script=script), CORNER))
    page = align(joint.join(make_lines("other", script=script)).split("\n"), scan)
    assert page.lacks_polygons and not page.alignment.is_match


@pytest.mark.parametrize("script", ["Latn", "Cyrl"])
def test_the_next_page_does_not_match_by_its_running_title(align, script):
    title = make_lines("title", 1, 44, script)
    scan, _ = typeset(([*title, *make_lines("this", script=script)], CORNER))
    assert not align([*title, *make_lines("next", script=script)], scan).alignment.is_match


@pytest.mark.parametrize("rotation", [90, 180, 270])
def test_a_rotated_scan_is_recognised_without_reading(align, rotation):
    lines = make_lines("Cyrl", script="Cyrl")
    scan, _ = typeset((lines, CORNER))
    alignment = align(lines, scan.rotate(-rotation, expand=True)).alignment
    assert (alignment.rotation, alignment.is_read) == (rotation, False)


def test_a_text_a_hundred_times_too_long_is_not_aligned(align):
    page = align(make_lines("long", 1400), typeset((LINES, CORNER))[0])
    assert page.lacks_polygons and page.alignment.is_too_long


def test_a_blank_scan_places_nothing(align):
    assert align(LINES, Image.new("L", SIZE, 235)).lacks_polygons


@settings(max_examples=12)
@given(st.data())
def test_the_text_survives_any_line_breaks_and_insertions(align, data):
    """The fixture compares the text before and after."""
    whole = " ".join(LINES)
    at = data.draw(st.integers(1, len(whole) - 1))
    whole = whole[:at] + data.draw(st.text("aé (»“ﬁ́.-", max_size=12)) + whole[at:]
    cuts = sorted(data.draw(st.sets(st.integers(1, len(whole) - 1), max_size=4)))
    texts = [whole[start:stop] for start, stop in zip([0, *cuts], [*cuts, None], strict=True)]
    assert all(line.text for line in align(texts, typeset((LINES, CORNER))[0]).lines())


def test_a_speck_after_a_line_does_not_take_a_letter_of_the_next():
    text = IndexedText("he does not write *). The end")
    spans = locate_readings(["he does n", "xot write", "The end"], text)
    assert [text.text[text.offset(start) : text.offset(stop)] for start, stop in spans] == [
        "he does ",
        "not write *). ",
        "The end",
    ]


def test_a_hyphen_after_two_letters_keeps_a_misread_third_on_the_next_line():
    text = IndexedText("and so I deſire that you write")
    spans = locate_readings(["and so I de-", "fire that you write"], text)
    assert text.text[text.offset(spans[1].start) :] == "ſire that you write"


@given(st.permutations(range(6)), st.integers(0, 5))
def test_readings_are_located_in_any_order_and_a_stranger_is_left_out(order, stranger):
    readings = [LINES[number] for number in order]
    readings.insert(stranger, "0123456789 9876543210")
    spans = locate_readings(readings, IndexedText(" ".join(LINES[:6])))
    assert spans.pop(stranger) is None
    letters = fold("".join(LINES[:6]))
    assert [letters[start:stop] for start, stop in spans] == [fold(LINES[number]) for number in order]
