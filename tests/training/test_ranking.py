import math
import shutil
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from churro_ds.common.workspace import Workspace
from churro_ds.curation.decisions import load_proposals
from churro_ds.curation.page import rectangle
from churro_ds.ocr.ctc import Word
from churro_ds.training.line_images import match_quad
from churro_ds.training.proofreading import ErrorModel, compare_words
from churro_ds.training.ranking import measure_disagreement
from support.builds import build
from support.ctc import ALPHABET, frames
from support.datasets import page, run, write_dataset
from support.drawn_pages import draw_page, save_page, with_lines


def test_a_detected_line_stands_for_a_transcribed_one_only_if_it_holds_the_same_writing():
    whole, half, below = rectangle(98, 48, 505, 92), rectangle(100, 50, 300, 90), rectangle(100, 85, 500, 125)
    assert match_quad((100, 50, 500, 90), [half, below, whole]) == whole
    assert match_quad((100, 50, 450, 90), [half, below]) == half
    assert match_quad((100, 50, 450, 90), [half, rectangle(330, 55, 440, 85)]) is None
    assert match_quad((100, 50, 300, 90), [whole]) is None


def test_a_part_of_a_vertical_line_does_not_stand_for_it():
    whole, part = (140, 50, 140, 450, 100, 450, 100, 50), (140, 50, 140, 330, 100, 330, 100, 50)
    rest = 140, 340, 140, 450, 100, 450, 100, 340
    assert match_quad((100, 50, 140, 450), [whole]) == whole
    assert match_quad((100, 50, 140, 450), [part, rest]) is None


def test_a_firm_disagreement_outranks_a_doubtful_one():
    firm, doubtful = frames("the cat"), frames("the ", {"c": 0.6, "b": 0.4}, "at")
    assert measure_disagreement(firm, ALPHABET, "the  cat") == 0
    assert 0 < measure_disagreement(doubtful, ALPHABET, "the bat") < 1 < measure_disagreement(firm, ALPHABET, "the bat")
    illegible = frames(*[{"m": 0.4, "n": 0.3, "u": 0.3}] * 7)
    assert measure_disagreement(illegible, ALPHABET, "the bat") < measure_disagreement(firm, ALPHABET, "the bat")
    assert math.isfinite(measure_disagreement(firm, ALPHABET, "far too long a text for so short a line"))


WORDS = st.lists(st.text("abc", min_size=1, max_size=3), max_size=6)


@settings(derandomize=True)
@given(WORDS, WORDS)
def test_applying_every_difference_gives_the_letters_that_were_read(written, read):
    for difference in reversed(compare_words(" ".join(written), list(map(Word, read)))):
        written[difference.start : difference.stop] = difference.read
    assert "".join(written) == "".join(read)


def test_a_habit_of_the_recogniser_ranks_below_a_lone_error():
    model, found = ErrorModel(), []
    lines = [
        (f"they {word} the old mill", f"they {word.replace('ſ', 'f')} the old mill")
        for word in ("ſaw", "ſold", "ſeek", "miſt")
    ]
    for text, reading in [*lines, ("they kept the olt mill", "they kept the old mill")]:
        found += (differences := compare_words(text, list(map(Word, reading.split()))))
        model.add(text, differences)
    assert max(found, key=model.score).written == ("olt",)


def falsify(lines):
    """A wrong word, a missing one and an extra one."""
    words = [line.split() for line in lines]
    words[1][2] = "wrong"
    del words[4][1]
    words[6].insert(2, "extra")
    return [" ".join(each) for each in words]


def suggestions(corpus):
    return {(each.change.before, each.change.after) for each in load_proposals(Workspace(".churro-ds"), corpus)}


def test_rank_with_no_model_offers_wrong_missing_and_extra_words(audit_on):
    drawn, picture = draw_page("rank", lines=8)
    true = drawn.text.split("\n")
    lines = [replace(line, text=text) for line, text in zip(drawn.lines(), falsify(true), strict=True)]
    save_page(Path("book"), with_lines(drawn, lines), picture)
    build("book", "--type", "print", "--min-tokens", 0, "--audit", "off", "--workers", 1)
    run("rank", "--top", 3, "--workers", 1)
    assert suggestions("book") == {(falsify(true)[number], true[number]) for number in (1, 4, 6)}


def test_errors_on_two_lines_of_one_paragraph_make_one_suggestion(audit_on):
    drawn, picture = draw_page("rank", lines=8)
    words = drawn.text.split()
    true, words[9], words[30] = " ".join(words), f"x{words[9][1:]}", f"{words[30][:2]}q{words[30][3:]}"
    Path("book").mkdir()
    picture.save("book/p.png")
    Path("book/p.txt").write_text(" ".join(words))
    build("book", "--type", "print", "--min-tokens", 0, "--workers", 1)
    run("rank", "--top", 2, "--workers", 1)
    assert suggestions("book") == {(" ".join(words), true)}


def test_rank_reads_a_source_with_its_own_recogniser(audit_on, ocr_models):
    own = shutil.copytree(ocr_models / "rec", Path("own"))
    save_page(Path("book"), *draw_page("rank", lines=3))
    Path("churro-ds.yaml").write_text("sources:\n- {path: book, type: print, recogniser: own}\n")
    build("--min-tokens", 0, "--audit", "off", "--workers", 1)
    shutil.rmtree(own)
    assert "own holds no finished line recogniser" in run("rank", "--workers", 1, status=1).stderr


def test_rank_says_which_pages_it_has_no_recogniser_for(ocr_models):
    write_dataset(train=[page("a", script="Newa")])
    said = run("rank", "--ocr-models", ocr_models, "--workers", 1).stderr
    assert "1 of 1 page was not read. No recogniser here reads print in Newa script." in said


def test_a_repeated_word_does_not_make_its_neighbours_seem_missing():
    found = compare_words("Istia 1 Littus 1 and", list(map(Word, ["Istia1", "Lillus", "1", "and"])))
    found += compare_words("a serche ilz a court", list(map(Word, ["aferche", "ifz", "a", "court"])))
    found += compare_words("serche ilz a la court", list(map(Word, ["a", "ferche", "ifza", "fa", "court"])))
    assert all(each.written and each.read for each in found)
