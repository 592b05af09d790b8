"""The `lines` engine: the order of its words and lines, and a run on the real OCR models."""

import shutil
import unicodedata
from pathlib import Path

import pytest
from PIL import Image, ImageDraw

from churro_ds.curation.page import rectangle
from churro_ds.engines.lines import Fragment, arrange_lines, is_text, split_at_gutters, without_facing_page
from churro_ds.ocr.ctc import Word
from churro_ds.ocr.recognisers import Recognisers
from churro_ds.ocr.recognition import to_display_order, to_logical_order
from support.datasets import page, read_rows, run, write_dataset


def readings(folder=".churro-ds"):
    [journal] = Path(folder).rglob("*.jsonl")
    return {row["example_id"]: row for row in read_rows(journal)}


def test_the_engine_fixes_words_from_train_alone_and_corrects_digits(ocr_models):
    def misread(name, text):
        """The scan shows an f, which is what the recogniser makes of a long s."""
        return page(name, text, image=page(name, text.replace("ſ", "f").replace("1789", "17B9"))["image"])

    write_dataset(
        train=[page("a", "the houſe ſhall ſtand")],
        dev=[misread("d", "ſhall the houſe ſtand\nbeſide the river")],
        test=[misread("t", "the houſe ſhall ſtand\nbeſide us in 1789"), page("bad", image={"bytes": b"?", "path": ""})],
    )
    said = run("transcribe", "--engine", "lines", "--ocr-models", ocr_models).stderr
    assert "fixes 3 dev words and breaks 0" in said
    assert readings()["t"]["text"] == "the houſe ſhall ſtand\nbefide us in 1789"
    assert readings()["bad"]["outcome"] == "failed"
    run("transcribe", "--engine", "lines", "--ocr-models", ocr_models, "--no-word-list", "--readings", "plain")
    assert readings("plain")["t"]["text"].startswith("the houfe fhall ftand")


def test_a_damaged_model_stops_the_run_before_its_first_page(ocr_models):
    write_dataset(test=[page("a")])
    shutil.copytree(ocr_models, "models")
    Path("models/det/inference.onnx").write_bytes(b"?")
    said = run("transcribe", "--engine", "lines", "--ocr-models", "models", "--workers", 1, status=1).stderr
    assert "det/inference.onnx is damaged" in said


def test_a_line_from_right_to_left_comes_out_as_it_is_typed():
    on_the_page = ["1492", "New", "York", "םלוע", "םולש", "רפסה"]
    words = to_logical_order([Word(text) for text in on_the_page])
    assert [word.text for word in words] == ["הספר", "שלום", "עולם", "New", "York", "1492"]
    assert to_logical_order([Word("e\u0301te\u0301")]) == [Word("été")]


@pytest.mark.parametrize(
    ("typed", "learnt"),  # as kraken 7.1 orders a line for training
    [
        ("سأل أبو", "وب\u0654ا ل\u0654اس"),
        ("בָּרָא", "א\u05b8ר\u05bc\u05b8ב"),
        ("صفحات 3-4", "4-3 تاحفص"),
        ("עמודים 3-4", "3-4 םידומע"),
        ("בעיר הגדולה (New York) היום", "םויה (New York) הלודגה ריעב"),
        ("קראנו בספר Acts 2 and הלאה", "האלה Acts 2 and רפסב ונארק"),
        ("he said שלום, עולם! to them", "he said םלוע ,םולש! to them"),
    ],
)
def test_marks_numbers_and_brackets_keep_their_places_from_right_to_left(typed, learnt):
    assert to_display_order(typed) == learnt
    words = to_logical_order(list(map(Word, learnt.split())))
    assert " ".join(word.text for word in words) == unicodedata.normalize("NFC", typed)


def test_a_word_from_right_to_left_keeps_its_own_alternatives():
    words = to_logical_order([Word("בא", (("בג", 1),), 0.5), Word("בא", (("דא", 2),), 0.7)])
    assert words == [Word("אב", (("אד", 2),), 0.7), Word("אב", (("גב", 1),), 0.5)]


def test_columns_are_read_in_turn_with_rows_joined_and_specks_left_out():
    def found(text, left, top, width=400, confidence=0.99):
        return Fragment(rectangle(left, top, left + width, top + 36), list(map(Word, text.split())), confidence)

    columns = [
        found(f"{side} column of text line {row}", left, 100 + 40 * row)
        for row in range(8)
        for side, left in (("left", 50), ("right", 520))
    ]
    last_row = [found("and an", 520, 420, 150), found("ending", 690, 421, 230)]
    specks = [found("i", 5, 200, 20, 0.7), found("", 0, 0, confidence=0)]
    lines = arrange_lines(list(filter(is_text, [*columns, *last_row, *specks])), (1000, 600))
    expected = [f"{side} column of text line {row}" for side in ("left", "right") for row in range(8)]
    assert [" ".join(each.text for each in row) for row in lines] == [*expected, "and an ending"]
    assert arrange_lines([], (10, 10)) == []


def test_a_line_joined_across_a_gutter_is_cut_and_a_heading_is_not():
    image = Image.new("L", (1000, 500), "white")
    columns = [(left, 100 + 40 * row, left + 430, 136 + 40 * row) for row in range(6) for left in (50, 500)]
    heading, joined = (50, 60, 930, 96), (50, 180, 930, 216)
    for left, top, right, bottom in (heading, *columns):
        for x in range(left + 4, right - 4, 8):
            ImageDraw.Draw(image).rectangle((x, top + 8, x + 2, bottom - 8), "black")
    whole = [rectangle(*box) for box in (heading, *columns[:4], *columns[6:])]
    *kept, left, right = split_at_gutters([*whole, rectangle(*joined)], image)
    assert kept == whole
    assert left + right == pytest.approx(rectangle(50, 180, 490, 216) + rectangle(490, 180, 930, 216))
    assert split_at_gutters([], image) == []


def test_the_facing_pages_edge_is_not_read_but_notes_and_short_lines_are():
    def column(left, right):
        return [rectangle(left, top, right, top + 30) for top in range(100, 400, 50)]

    page_itself = [*column(200, 800), *column(830, 960)]
    assert without_facing_page([*column(0, 70), *page_itself], 1000) == page_itself
    cropped_close = [*column(0, 1000), *column(0, 70)]
    assert without_facing_page(cropped_close, 1000) == cropped_close
    assert without_facing_page([], 1000) == []


def test_a_page_in_two_scripts_gets_a_recogniser_with_both(ocr_models):
    text = "the word λόγος is ἄνθρωπος"
    both = Recognisers(ocr_models, offline=True).choose("Latn", "eng", text=text)
    if both.kind != "tesseract":
        pytest.skip("needs Tesseract with English and Greek")
    write_dataset(test=[page("mixed", text)])
    run("transcribe", "--engine", "lines", "--ocr-models", ocr_models, "--workers", 1)
    assert readings()["mixed"]["variant"] == both.version[:8]
