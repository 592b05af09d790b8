"""`export synthetic`, and the lexicon."""

import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont, features

from churro_ds.curation.page import rectangle
from churro_ds.dataset.reader import Dataset
from churro_ds.engines.postcorrection import list_words
from churro_ds.exports.rendering import Style, draw_line
from churro_ds.exports.synthetic import SyntheticText
from churro_ds.exports.words import read_lexicon
from churro_ds.ocr.ctc import Word
from churro_ds.project.settings import SyntheticSettings
from support.datasets import page, read_rows, run, write_dataset

SANS = Path("/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf")
SERIF = SANS.with_name("DejaVuSerif.ttf")  # it has no Hebrew
HAN = Path("/usr/share/fonts/truetype/wqy/wqy-microhei.ttc")
DEVANAGARI = Path("/usr/share/fonts/truetype/noto/NotoSerifDevanagari-Regular.ttf")
FOLDER = Path("churro-ds-exports/synthetic")

pytestmark = pytest.mark.skipif(not (SANS.exists() and HAN.exists()), reason="needs DejaVu and WenQuanYi")


@pytest.fixture(autouse=True)
def _fonts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("fonts").mkdir()
    for font in (SANS, SERIF):
        shutil.copy(font, "fonts")


def export(*options, lines=60, status=0):
    result = run("export", "synthetic", "--fonts", "fonts", "--workers", 1, "--lines", lines, *options, status=status)
    return result.stderr if status else read_rows(FOLDER / "metadata.jsonl")


def test_lines_are_laid_out_as_crops_and_are_the_same_each_time():
    write_dataset(train=[page("a")])
    rows = export(lines=5)
    images = [(FOLDER / row["file_name"]).read_bytes() for row in rows]
    assert len(set(images)) == 5
    for row in rows:
        assert (FOLDER / row["file_name"]).with_suffix(".gt.txt").read_text() == f"{row['text']}\n"
        assert (row["example_id"], row["licence"], Path(row["file_name"]).parent.name) == ("a", "CC0-1.0", "eng")
        assert np.ptp(np.asarray(Image.open(FOLDER / row["file_name"]))) > 60
    assert [(FOLDER / row["file_name"]).read_bytes() for row in export(lines=5)] == images
    assert export("--seed", 1, lines=5) != rows


def test_no_dev_or_test_text_is_rendered():
    write_dataset(train=[page("a", "running head\nown")], dev=[page("d", "dev")], test=[page("t", "Running head.")])
    assert {row["text"].strip("0123456789 ") for row in export()} == {"own"}
    assert "Only train text" in export("--split", "dev", status=2)


def test_a_font_draws_only_the_letters_that_it_has():
    write_dataset(train=[page("a", "שלום עולם\nplain words here 漢")])
    rows = export()
    assert {row["font"] for row in rows if "ש" in row["text"]} == {SANS.name}
    assert {row["font"] for row in rows if "plain" in row["text"]} == {SANS.name, SERIF.name}
    assert not any("漢" in row["text"] for row in rows)


def test_rare_letters_capitals_digits_and_the_lexicon_are_favoured():
    write_dataset(train=[page("a", "\n".join(["The same ٣"] * 30 + ["The æsame"]))])
    Path("words.txt").write_text("zebra")
    texts = [row["text"] for row in export("--lexicon", "words.txt", lines=200)]
    counts = Counter(sign for text in texts for sign in ("æ", "SAME", "٧", "zebra") if sign in text)
    assert counts["æ"] > 2 * 200 / 31
    assert len(counts) == 4


def test_the_words_of_a_lexicon_take_the_capitals_and_punctuation_of_train_text():
    write_dataset(train=[page("a", "«Ես» եմ։")])
    Path("words.txt").write_text("տուն", encoding="utf-8")
    assert any("«Տուն» տուն։" in row["text"] for row in export("--lexicon", "words.txt"))


@pytest.mark.skipif(not features.check("raqm"), reason="Pillow needs FriBiDi to be the reference")
@pytest.mark.parametrize(
    ("text", "font"),
    [
        ("قال (سنة ١٩٢٣) لا 45.6 بِسْمِ", SANS),
        ("می\u200cخواهم in (New York) ه\u200d", SANS),
        ("see [שָׁלוֹם 12 עולם] ok", SANS),
        ("(किं) धर्म क्षेत्रे क्\u200dष", DEVANAGARI),
    ],
)
def test_lines_are_shaped_and_ordered_as_raqm_does_it(text, font):
    if not font.exists():
        pytest.skip(f"needs {font.name}")
    expected = Image.new("L", (4000, 500))
    ImageDraw.Draw(expected).text((50, 50), text, 255, ImageFont.truetype(font, 200))
    images = expected, Image.fromarray(draw_line(text, font, Style(200)))
    theirs, ours = (np.asarray(each.crop(each.getbbox()).resize((300, 24), Image.Resampling.BOX)) for each in images)
    assert np.abs(theirs.astype(int) - ours).max() < 128  # FreeType hints the outlines


def test_vertical_pages_give_vertical_lines_that_start_at_the_left():
    column = [{"text": "一一一国", "polygon": rectangle(20, 10, 50, 110)}]
    write_dataset(train=[page("a", "一一一国", "zho", script="Hani", lines=column)])
    dataset = Dataset(Path("churro-ds"))
    line = next(SyntheticText(dataset, list(dataset.examples("train")), SyntheticSettings(fonts=HAN), print).choose(0))
    assert line.is_vertical
    ink = np.asarray(draw_line("一一一国", HAN, Style(40), is_vertical=True)) > 128
    assert ink[:, :40].any(axis=0).sum() < 8 < 30 < ink[:, -40:].any(axis=0).sum()


@pytest.mark.parametrize(
    ("text", "files", "options", "message"),
    [
        ("some words", {"fonts/cut.ttf": SANS.read_bytes()[:900] if SANS.exists() else b""}, (), "cut.ttf is damaged"),
        ("some words", {"empty/notes.txt": b""}, ("--fonts", "empty"), "empty has no font"),
        ("स स स", {}, (), "text: स (U+0938). Give"),
        ("some words", {"words.txt": b"\n12\n"}, ("--lexicon", "words.txt"), "words.txt has no words"),
        ("some words", {"words.txt": b"caf\xe9s\n"}, ("--lexicon", "words.txt"), "in UTF-8"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(text, files, options, message):
    write_dataset(train=[page("a", text)])
    for name, data in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(data)
    assert message in export(*options, status=1)
    assert not FOLDER.exists()


def test_a_mark_without_a_letter_gets_no_dotted_circle():
    assert draw_line("\u0301", SANS, Style(40)).shape[0] < 12


@pytest.mark.parametrize("text", ["տուն\r\ncafe\u0301\r\n", "word\tcount\nտուն\t3\ncafé\t1", "2\nտուն/AB\ncafé,7"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_lexicon_is_read_as_people_save_it(text, encoding):
    Path("words").write_bytes(text.encode(encoding))
    assert read_lexicon(Path("words")) == ["տուն", "café"]


def test_the_lexicon_joins_the_word_list():
    write_dataset(train=[page("a")])
    listed = list_words(Dataset(Path("churro-ds")).examples("train"), ["Zebra"])["eng"]
    assert [each.after for each in listed.find_replacements([[Word("zcbra", (("zebra", 1),))]])] == ["zebra"]
