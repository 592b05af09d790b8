"""What the real models and the rules together make of drawn pages with known faults."""

from types import SimpleNamespace

import numpy as np
import pytest
from msgspec.structs import replace
from PIL import Image, ImageDraw

from churro_ds.curation.page import Line, bounding_box
from churro_ds.ocr.files import locate_models
from churro_ds.ocr.scan_reader import Measurements, ScanReader
from churro_ds.stages.audit.findings import audit_page
from churro_ds.stages.audit.outline_fit import Placement, redraw
from support.drawn_pages import SIZE, draw_page, with_lines, without

PAGE, PICTURE = draw_page("first")
LINES = list(PAGE.lines())
TO_CYRILLIC = str.maketrans("abcdefghijklmnopqrstuvwxyz", "абцдефгхийклмнопярстувшжыз")


@pytest.fixture(scope="module")
def audit(ocr_models):
    models, known = locate_models(ocr_models, offline=True), {}

    def run(page, image=PICTURE):
        measurements = known.setdefault(image.tobytes(), Measurements(image.size))
        return audit_page(page, ScanReader(models, measurements, lambda: image))

    return run


def flags_of(verdict):
    return [finding.flag for finding in verdict.findings]


def bare(page):
    return with_lines(replace(page, width=0, height=0), (replace(line, polygon=()) for line in page.lines()))


def as_it_is(page):
    return page


def unreadable(page):
    """In a script that the recogniser lacks, so that only the layout can speak."""
    return page.map_lines(lambda text: text.translate(TO_CYRILLIC))


def scaled(page, scale):
    return with_lines(
        page, (replace(line, polygon=tuple(round(n * scale) for n in line.polygon)) for line in page.lines())
    )


def assert_outlines_are_true(page):
    assert (page.width, page.height) == SIZE
    assert np.abs(np.subtract([line.polygon for line in page.lines()], [line.polygon for line in LINES])).max() < 9


@pytest.mark.parametrize(
    ("form", "checked"),
    [(as_it_is, "words"), (bare, "words"), (unreadable, "layout"), (lambda page: bare(unreadable(page)), "layout")],
)
def test_a_clean_page_is_left_alone(audit, form, checked):
    verdict = audit(form(PAGE))
    assert verdict.checked == checked and verdict.coverage > 0.95
    assert (verdict.findings, verdict.drop, verdict.turn, verdict.placement) == ((), None, 0, None)


def by_hand(page):
    return replace(page, document_type="handwriting", script="Latn")


def test_a_hand_whose_outlines_plainly_hold_its_text_needs_neither_network():
    reader = ScanReader(None, Measurements(SIZE), lambda: PICTURE, SimpleNamespace(kind="stock", can_read=bool))
    verdict = audit_page(by_hand(PAGE), reader)
    assert (verdict.checked, verdict.coverage, verdict.findings) == ("layout", 1, ())


@pytest.mark.parametrize("cut", [(1, 2), (3, 9), (13, 14)])
def test_two_missing_lines_of_a_hand_bring_a_closer_look(audit, cut):
    assert flags_of(audit(by_hand(without(PAGE, cut)))) == ["writing-untranscribed"]


def test_a_hand_in_the_outlines_of_other_words_brings_a_closer_look(audit):
    other = (replace(line, text=line.text[::-1]) for line in LINES)
    assert audit(by_hand(with_lines(PAGE, other))).mismatch == "words"


@pytest.mark.parametrize("form", [as_it_is, bare, unreadable])
def test_missing_lines_are_flagged_where_they_are(audit, form):
    cut = [number for number, line in enumerate(LINES) if len(line.text) > 40][2:9:3]
    verdict = audit(form(without(PAGE, cut)))
    assert flags_of(verdict) == ["writing-untranscribed"] and not verdict.drop
    assert 0.72 < verdict.coverage < 0.85
    places = sorted(bounding_box(place)[1] for place in verdict.findings[0].places)
    found = [number for number in cut if any(abs(LINES[number].polygon[1] - top) < 12 for top in places)]
    assert len(found) == len(places) == 3


@pytest.mark.parametrize("form", [as_it_is, bare, lambda page: bare(unreadable(page))])
def test_a_page_that_lacks_half_its_writing_is_dropped(audit, form):
    assert audit(form(without(PAGE, range(7)))).drop[0] == "writing-untranscribed"


def test_text_in_paragraphs_is_sound(audit):
    assert not audit(with_lines(bare(PAGE), [Line("all", PAGE.text.replace("\n", " "))])).findings


def test_lines_that_were_added_without_outlines_count_as_transcribed(audit):
    added = (replace(line, polygon=()) if number in (4, 5) else line for number, line in enumerate(LINES))
    assert audit(without(PAGE, (4, 5))).findings and not audit(with_lines(PAGE, added)).findings


def test_show_through_a_credit_line_and_a_sliver_do_not_count(audit):
    image = PICTURE.copy()
    draw = ImageDraw.Draw(image)
    for top in (800, 840, 880):
        draw.text((100, top), "faint words from the other side of this leaf", (218, 210, 192), font_size=26)
    for top in range(100, 700, 44):
        draw.text((-6, top), "ent,", (40, 30, 20), font_size=26)
    draw.text((200, 970), "Source: the town's archive, department of manuscripts", "black", font_size=20)
    verdict = audit(PAGE, image)
    assert not verdict.findings and verdict.coverage > 0.97


@pytest.mark.parametrize("form", [as_it_is, bare])
def test_another_pages_scan_drops_the_page(audit, form):
    assert audit(form(PAGE), draw_page("second")[1]).drop[0] == "wrong-image"


def test_another_pages_scan_in_an_unreadable_script_is_only_flagged(audit):
    verdict = audit(unreadable(PAGE), draw_page("second")[1])
    assert flags_of(verdict) == ["outlines-off"] and verdict.has_false_outlines and not verdict.drop


def test_a_blank_scan_is_a_wrong_image_and_a_picture_without_writing_is_no_evidence(audit):
    assert audit(PAGE, Image.new("RGB", SIZE, "linen")).drop[0] == "wrong-image"
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 256, (200, 160), np.uint8))
    verdict = audit(PAGE, noise)
    assert (verdict.checked, verdict.drop, verdict.findings) == ("nothing", None, ())


@pytest.mark.parametrize("form", [as_it_is, unreadable])
def test_text_that_slipped_by_a_line_loses_its_outlines(audit, form):
    verdict = audit(form(with_lines(PAGE, (replace(line, text=LINES[n - 1].text) for n, line in enumerate(LINES)))))
    assert flags_of(verdict) == ["text-mismatch"] and verdict.has_false_outlines and not verdict.drop


@pytest.mark.parametrize(
    ("form", "turn"), [(as_it_is, 90), (as_it_is, 180), (as_it_is, 270), (bare, 90), (bare, 180), (unreadable, 180)]
)
def test_a_scan_is_turned_upright(audit, form, turn):
    image = PICTURE.rotate(-turn, expand=True)
    verdict = audit(form(PAGE), image)
    assert (verdict.turn, verdict.findings) == (turn, ())
    if form is not bare:
        assert_outlines_are_true(redraw(PAGE, Placement(*verdict.placement), image.size, turn))


def test_outlines_that_were_drawn_on_the_inverted_scan_turn_with_it(audit):
    inverted = redraw(PAGE, Placement(1, 1), SIZE, 180)
    verdict = audit(inverted, PICTURE.rotate(180))
    assert (verdict.turn, verdict.findings) == (180, ())
    assert_outlines_are_true(redraw(inverted, Placement(*verdict.placement), SIZE, 180))


@pytest.mark.parametrize(
    "page", [scaled(PAGE, 0.8), unreadable(scaled(PAGE, 1.3)), replace(PAGE, width=1500, height=1100)]
)
def test_outlines_are_put_at_the_scale_that_fits(audit, page):
    verdict = audit(page)
    assert not verdict.findings
    assert_outlines_are_true(redraw(page, Placement(*verdict.placement), SIZE, 0))


def test_outlines_that_fit_at_no_scale_are_left_out(audit):
    moved = (replace(line, polygon=tuple(np.add(line.polygon, (260, 200) * 4).tolist())) for line in LINES)
    verdict = audit(with_lines(PAGE, moved))
    assert flags_of(verdict) == ["outlines-off"] and verdict.has_false_outlines and not verdict.drop


def test_stored_measurements_need_no_picture(ocr_models):
    models, known = locate_models(ocr_models, offline=True), Measurements(SIZE)
    first = audit_page(PAGE, ScanReader(models, known, lambda: PICTURE))
    assert audit_page(PAGE, ScanReader(models, known, lambda: pytest.fail("the image was asked for"))) == first


def paper(size, grain):
    return Image.fromarray(np.random.default_rng(0).normal(225, grain, size[::-1]).clip(0, 255).astype(np.uint8))


@pytest.mark.parametrize("grain", [0, 3])
@pytest.mark.parametrize(
    ("size", "lines", "corner", "ink"),
    [
        ((2000, 2800), 2, (100, 40), 20),
        ((2000, 2800), 1, (1300, 2740), 20),
        (SIZE, 14, (60, 90), 219),
        (SIZE, 3, (60, 20), 215),
    ],
    ids=["head", "foot", "faint", "faint head"],
)
def test_a_scan_with_a_few_lines_or_faint_ones_is_not_blank(size, lines, corner, ink, grain):
    image = paper(size, grain)
    ImageDraw.Draw(image).text(corner, "\n".join(line.text for line in LINES[:lines]), ink, font_size=22)
    assert not ScanReader(None, Measurements(size), lambda: image).is_blank()


@pytest.mark.parametrize("grain", [0, 3])
def test_a_grainy_sheet_on_a_dark_ground_is_blank(grain):
    image = Image.new("L", (900, 1100), 30)
    image.paste(paper(SIZE, grain), (50, 50))
    assert ScanReader(None, Measurements(image.size), lambda: image).is_blank()


@pytest.mark.parametrize(("has_title", "rows"), [(True, 0), (False, 4), (True, 4)])
def test_a_register_with_sideways_column_heads_stays_upright(audit, has_title, rows):
    image, texts = Image.new("L", (900, 700), 235), [line.text[:26] for line in LINES]
    draw = ImageDraw.Draw(image)
    draw.text((250, 20), texts[14] * has_title, 20, font_size=21)
    for column, text in enumerate(texts[:14]):
        head = Image.new("L", (330, 30), 235)
        ImageDraw.Draw(head).text((0, 0), text, 20, font_size=20)
        image.paste(head.rotate(90, expand=True), (45 + 60 * column, 70))
        for row in range(rows):
            texts.append(str(100 + 37 * column + 91 * row))
            draw.text((42 + 60 * column, 420 + 40 * row), texts[-1], 20, font_size=20)
    verdict = audit(with_lines(bare(PAGE), (Line("", text) for text in texts)), image)
    assert (verdict.turn, verdict.drop) == (0, None)


def test_a_letter_that_goes_on_upside_down_is_not_turned(audit):
    image = PICTURE.copy()
    top = LINES[6].polygon[1] - 3
    image.paste(PICTURE.crop((0, top, *SIZE)).rotate(180), (0, top))
    assert audit(bare(PAGE), image).turn == 0
