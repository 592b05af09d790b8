"""Plain text through whole builds, with the defaults that users get."""

import io
import re
from pathlib import Path

import pytest
from PIL import Image

from support.builds import build, churro, dropped, manifest, rows
from support.typeset import make_lines, save_text, typeset

BOOK = "book", "--offline", "--type", "print"


@pytest.fixture(autouse=True)
def _in_a_folder_with_the_models(tmp_path, monkeypatch, ocr_models):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CHURRO_DS_AUDIT", raising=False)
    monkeypatch.setenv("CHURRO_DS_WORKERS", "1")
    monkeypatch.setenv("CHURRO_DS_OCR_MODELS", str(ocr_models))
    monkeypatch.setenv("PATH", str(tmp_path))  # with no Tesseract, Greek is not read


def write(name, change=list, script="Latn", text_of=None, rotation=0):
    scan, boxes = typeset((make_lines(name, script=script), (90, 100)))
    save_text(Path("book"), name, change(make_lines(text_of or name, script=script)), scan.rotate(rotation))
    return boxes


def by_name():
    return {Path(row["source_path"]).stem: row for row in rows()}


def findings(row):
    return [flag for flag in row["flags"] if not flag.startswith(("language", "script"))]


def test_a_scan_is_decoded_once_and_a_rebuild_does_nothing():
    write("a")
    write("b", lambda lines: [" ".join(lines)])
    assert build(*BOOK)["decoding"] == 2
    assert build(*BOOK) == {}


def test_a_paragraph_stays_whole_in_the_text_and_is_cut_in_lines():
    write("a", lambda lines: [" ".join(lines)])
    build(*BOOK)
    [row] = rows()
    assert row["cleaned_transcription"] == " ".join(make_lines("a"))
    assert [line["text"] for line in row["lines"]] == make_lines("a")
    assert all(line["polygon"] and line["confidence"] >= 0.8 for line in row["lines"])
    assert (row["checked"], findings(row)) == ("words", [])


def test_an_inverted_scan_is_turned_with_its_new_polygons():
    boxes = write("a", script="Grek", rotation=180)
    build(*BOOK)
    [row] = rows()
    assert findings(row) == ["scan-turned"]
    for line, (left, top, _, bottom) in zip(row["lines"], boxes, strict=True):
        assert abs(line["baseline"][0] - left) < 15 and top < line["baseline"][1] < bottom + 3


@pytest.mark.parametrize(
    ("change", "flag"),
    [
        (lambda lines: lines[:4] + lines[7:], "writing-untranscribed"),
        (lambda lines: lines + make_lines("more", 60, script="Grek"), "text-not-on-scan"),
        (lambda lines: make_lines("more", 1400, script="Grek"), "text-not-on-scan"),
        (lambda lines: make_lines("other", script="Grek"), "text-mismatch"),
    ],
    ids=["lines cut", "lines added", "a whole book", "another page"],
)
def test_a_fault_is_flagged_in_a_script_that_is_not_read(change, flag):
    write("a", change, "Grek")
    build(*BOOK)
    assert [findings(row) for row in rows()] == [[flag]]


def test_a_corpus_that_is_off_by_one_page_is_said_to_be():
    for number in range(8, 13):
        write(f"p{number}", script="Grek", text_of=f"p{number + (number > 8)}")
    assert "off by one page in book (3 pages dropped)" in churro("build", *BOOK)
    drops = {row["source_path"]: row for row in dropped()}
    assert {path: row["reason"] for path, row in drops.items()} == dict.fromkeys(
        ["p10.txt", "p11.txt", "p12.txt"], "off-by-one-page"
    )
    assert "p10.png shows the text of p9.txt" in drops["p10.txt"]["detail"]
    assert {name: findings(row) for name, row in by_name().items()} == {"p8": [], "p9": ["text-mismatch"]}


@pytest.mark.parametrize("has_read_another", [True, False])
def test_words_drop_a_page_only_once_the_recogniser_has_read_this_corpus(has_read_another):
    write("a", text_of="other")
    if has_read_another:
        write("b")
    build(*BOOK)
    assert [row["reason"] for row in dropped()] == ["wrong-image"] * has_read_another
    assert has_read_another or findings(by_name()["a"]) == ["text-mismatch"]


@pytest.mark.parametrize(
    ("options", "is_placed", "checked"),
    [
        (["--align", "off"], False, "words"),
        (["--audit", "off"], False, "nothing"),
        (["--audit", "off", "--align", "on"], True, "nothing"),
    ],
)
def test_alignment_follows_the_audit_unless_it_is_set(options, is_placed, checked):
    write("a")
    build(*BOOK, *options)
    [row] = rows()
    assert ({bool(line["polygon"]) for line in row["lines"]}, row["checked"]) == ({is_placed}, checked)


def write_tei(note, rotation=0):
    """A page with a footnote on its scan, and with this note in its TEI. Gives the boxes of the lines."""
    scan, boxes = typeset((make_lines("a"), (90, 100)), (make_lines("note", 2), (90, 800)))
    Path("book").mkdir()
    scan.rotate(rotation).save("book/a.png")
    body = f'<pb facs="a.png"/><p>{" ".join(make_lines("a"))}</p><note place="foot">{" ".join(note)}</note>'
    Path("book/a.xml").write_text(f'<TEI xmlns="http://www.tei-c.org/ns/1.0"><text><body>{body}</body></text></TEI>')
    return boxes


@pytest.mark.parametrize("rotation", [0, 180])
def test_a_skipped_note_is_found_and_painted_out(rotation):
    boxes = write_tei(make_lines("note", 2), rotation)
    build(*BOOK, "--skip-regions", "footnote")
    [row] = rows()
    assert row["cleaned_transcription"] == " ".join(make_lines("a"))
    assert findings(row) == ["regions-skipped", *["scan-turned"] * bool(rotation)]
    image = Image.open(io.BytesIO(row["image"]["bytes"])).convert("L")
    assert [image.crop(box).getextrema()[0] < 150 for box in boxes] == [True] * 14 + [False] * 2


@pytest.mark.parametrize(("note", "options"), [("other", []), ("note", ["--align", "off"])])
def test_a_page_whose_skipped_note_is_not_found_is_dropped(note, options):
    write_tei(make_lines(note, 2))
    write("b")
    build(*BOOK, "--skip-regions", "footnote", *options)
    assert [(row["source_path"][:5], row["reason"]) for row in dropped()] == [("a.xml", "cannot-mask")]


@pytest.mark.parametrize("is_swapped", [True, False])
def test_columns_in_the_wrong_order_are_flagged_and_stay_so(is_swapped):
    left, right = make_lines("left", letters=28), make_lines("right", letters=28)
    lines = [*right, "", *left] if is_swapped else [*left, "", *right]
    save_text(Path("book"), "a", lines, typeset((left, (40, 100)), (right, (490, 100)))[0])
    build(*BOOK)
    [row] = rows()
    assert (row["cleaned_transcription"].split("\n"), row["reading_order"]) == (list(filter(None, lines)), "file")
    assert findings(row) == ["order-doubtful"] * is_swapped


def test_an_inverted_right_to_left_page_is_in_order():
    lines = make_lines("h2", script="Hebr")
    save_text(Path("book"), "a", lines, typeset((lines, (800, 100)), is_rtl=True)[0].rotate(180))
    build(*BOOK)
    assert [findings(row) for row in rows()] == [["scan-turned"]]


def test_the_summary_manifest_and_card_say_what_was_placed_and_compared():
    write("a")
    write("b", script="Grek")
    said = churro("build", *BOOK)
    [corpus] = manifest()["corpora"]
    assert corpus["checked"] == {"words": 1, "layout": 1, "nothing": 0}
    assert (corpus["aligned_pages"], corpus["placed_lines"], corpus["unplaced_lines"]) == (2, 28, 0)
    assert "Placed 28 lines on the scans of 2 pages" in said and "1 had words compared, 1 only their layout" in said
    assert "| words: 1, layout: 1 | 100% of 2 | 28 |" in Path("churro-ds/README.md").read_text()
    assert "No recogniser read" not in said


def test_the_summary_says_what_would_place_paragraphs_that_nothing_reads():
    lines = make_lines("a", script="Geor")
    save_text(Path("book"), "a", [" ".join(lines)], typeset((lines, (90, 100)))[0])
    assert "No recogniser read book, and one would place more" in churro("build", "book", "--offline")


def test_a_page_with_another_text_is_still_flagged_in_a_build_from_the_export():
    write("a", script="Grek")
    write("b", script="Grek")
    write("c", script="Grek", text_of="other")
    build("book", "--offline")
    churro("export", "page-xml", "--to", "pages")
    assert sorted(map(findings, rows())) == [[], [], ["text-mismatch"]]
    build("pages", "--offline", "--workspace", "second", "--out", "again")
    assert sorted(map(findings, rows("again"))) == [[], [], ["text-mismatch"]]


def test_polygons_that_were_never_shown_to_be_right_prove_nothing_in_a_later_build():
    write("a", script="Grek")
    build("book", "--offline")
    churro("export", "page-xml", "--to", "pages")
    [file] = Path("pages").glob("*.xml")
    file.write_text(re.sub(r"confidence:[\d.]+", "confidence:0.85", file.read_text(encoding="utf-8")), encoding="utf-8")
    build("pages", "--offline", "--workspace", "second", "--out", "again")
    assert [row["checked"] for row in rows("again")] == ["nothing"]


def test_the_report_names_the_files_that_were_flagged_or_not_checked():
    write("a", lambda lines: lines[:-3])
    write("b", script="Grek", text_of="other")
    build("book", "--offline")
    report = Path("churro-ds/report.html").read_text(encoding="utf-8")
    assert 'data-label="book a.txt"' in report
    assert "<b>book</b> 1: <code>b.txt</code>" in report
