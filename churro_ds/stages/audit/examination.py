"""Comparing one page with its scan. A clean page needs little of the networks, and any doubt brings a closer look."""

import math
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import islice

import numpy as np

from churro_ds.curation.page import Alignment, Checked, Page
from churro_ds.ocr.alignment.page import align_page
from churro_ds.ocr.centrelines import Centrelines
from churro_ds.ocr.scan_reader import CLOSER, Detection, ScanReader, round_pixels
from churro_ds.stages.audit.ink import has_matching_shapes, has_stray_ink
from churro_ds.stages.audit.omissions import Omission, find_uncovered
from churro_ds.stages.audit.outline_fit import (
    FAIR_FIT,
    GOOD_FIT,
    POOR_FIT,
    Fit,
    Shift,
    choose_by_layout,
    declared_placement,
    measure_shift,
    trace_outlines,
    try_placements,
)
from churro_ds.stages.audit.spot_check import CERTAIN, SURE, SpotCheck, Strip, Transcription, spot_check, spread_strips

_LINE_PIXELS = 12.2  # the detector finds nothing once lines are under 10 px high
_EXACT_FIT = 0.95  # the next page of a printed book often fits nearly as well
_FEWEST_LETTERS = 40  # a blank scan may well have a folio number or a remark as its text
_MOST_ACROSS = 0.1  # of the writing on a scan that lies on its side: a credit line or a shelf mark
_MOSTLY_ACROSS = 0.3  # a page with less than this running down
_STRIPS_AGAINST_A_TURN = 6
_SURPLUS_LINES, _SURPLUS_SHARE = 3, 0.18  # less text than this may be writing that the detector missed


class Fault(Enum):
    BLANK_SCAN = auto()
    WRONG_IMAGE = auto()
    OTHER_WORDS = auto()  # as for a wrong image, but the evidence is less or the outlines do fit
    OTHER_LAYOUT = auto()  # nothing was read, and the text does not align. A hard hand may be the cause
    UNREAD = auto()  # the same for paragraphs, where a recogniser that cannot read the page may be the cause
    UNDECIDED = auto()  # no finding, but it shows that this hand is hard to align
    FEWER_LINES = auto()
    SURPLUS_TEXT = auto()
    SHIFTED_TEXT = auto()
    OUTLINES_OFF = auto()


@dataclass(frozen=True)
class Examination:
    """What was found, in pixels of the image as it was decoded."""

    writing: Detection
    checked: Checked = "nothing"
    sample: SpotCheck | None = None
    turn: int = 0  # anticlockwise, in degrees, to make the scan upright
    fit: Fit | None = None  # of the corpus's own outlines
    fault: Fault | None = None
    omission: Omission | None = None
    is_aligned: bool = False
    is_reading_spared: bool = False


def examine(page: Page, reader: ScanReader) -> Examination:
    outlines = None if page.alignment else trace_outlines([line for line in page.lines() if line.text])
    if outlines:
        return _examine_quickly(page, reader, outlines) or _examine_outlined(page, reader, outlines)
    return _examine_aligned(page if page.alignment else align_page(page, reader), reader)


def _transcription(page: Page, reader: ScanReader) -> Transcription:
    return Transcription([line.text for line in page.lines() if line.text], is_readable=reader.can_read(page.text))


def _spares_reading(page: Page, reader: ScanReader) -> bool:
    """Where shapes match. PP-OCRv6 cannot read half of all Latin hands, and it takes three strips to learn that."""
    return reader.is_stock and page.document_type != "print" and page.script in ("Latn", "Latf")


def _without_writing(writing: Detection, reader: ScanReader, text: Transcription) -> Examination:
    is_blank = len(text.whole) > _FEWEST_LETTERS and reader.is_blank()
    return Examination(writing, "layout", fault=Fault.BLANK_SCAN) if is_blank else Examination(writing)


def _examine_aligned(page: Page, reader: ScanReader) -> Examination:
    assert page.alignment is not None
    alignment, text, writing = page.alignment, _transcription(page, reader), reader.detect_text(page.text)
    if not writing.is_found:
        return _without_writing(writing, reader, text)
    if alignment.is_too_long:
        return Examination(writing, "layout", fault=Fault.SURPLUS_TEXT)
    runs_down = bool(writing.centrelines.is_vertical.mean() > 0.6)
    lines = writing.centrelines[writing.centrelines.is_vertical == runs_down]
    if not alignment.is_match:
        sample = _sample(page, reader, text, lines, None, Shift())
        if sample.on_page() >= SURE:  # its lines may break elsewhere than the scan's
            return Examination(writing, "words", sample, _find_turn(sample, writing.centrelines, None, runs_down))
        if fault := _find_fault(sample, None, Shift()):
            return Examination(writing, "words", sample, fault=fault)
        if alignment.is_unread:
            return Examination(writing, "words", fault=Fault.UNREAD)
        return (
            Examination(writing, "layout", fault=_count_lines(alignment))
            if alignment.is_testable
            else Examination(writing)
        )

    sample = SpotCheck(reader, text, spread_strips(lines), is_flipped=alignment.rotation >= 180)
    is_spared = _spares_reading(page, reader) and not (alignment.is_read or alignment.rotation)
    for count in (1, 2, 3) if text.is_readable and not (alignment.is_read or is_spared) else ():
        if not sample.extend(count) or sample.on_page() >= SURE / 2:
            break
    checked: Checked = "words" if alignment.is_read or sample.on_page() >= SURE / 2 else "layout"
    is_refused = alignment.rotation and _has_upright_writing(sample, writing.centrelines, runs_down and not text.is_han)
    turn = 0 if is_refused else alignment.rotation
    seen = Examination(writing, checked, sample, turn, is_aligned=True, is_reading_spared=is_spared)
    if not (outlines := trace_outlines([line for line in page.lines() if line.text], least_share=0)):
        return seen
    placed = declared_placement(page, reader.size).place(outlines, reader.size)
    if _has_surplus(text, placed, writing.centrelines):
        return replace(seen, fault=Fault.SURPLUS_TEXT)
    return replace(seen, omission=find_uncovered(writing, placed, sample))


def _count_lines(alignment: Alignment) -> Fault:
    """The detector joins two lines of a crowded hand more often than it finds one too many."""
    in_text, on_scan = alignment.full_lines
    if on_scan - in_text >= max(2, 0.15 * on_scan):
        return Fault.FEWER_LINES
    if in_text - on_scan >= max(4, 0.35 * in_text):
        return Fault.SURPLUS_TEXT
    return Fault.UNDECIDED if alignment.is_undecided else Fault.OTHER_LAYOUT


def _has_surplus(text: Transcription, placed: Centrelines, writing: Centrelines) -> bool:
    """Whether the lines that found no place are far more than the writing that is left could hold."""
    letters = sum(len(text.lines[number]) for number in np.unique(placed.line))
    expected = placed.length * len(text.whole) / max(letters, 1)
    surplus = expected - max(writing.length, placed.length)
    return surplus > max(_SURPLUS_LINES * placed.line_length, _SURPLUS_SHARE * expected)


def _examine_quickly(page: Page, reader: ScanReader, outlines: Centrelines) -> Examination | None:
    """For a page whose outlines plainly hold their texts. It gives None at any sign of a fault."""
    placement, texts = declared_placement(page, reader.size), [line.text for line in page.lines() if line.text]
    fit = Fit(placement, placement.place(outlines, reader.size), 1)
    if not reader.is_stock or fit.outlines.is_vertical.mean() >= _MOSTLY_ACROSS:
        return None
    if measure_shift(fit.outlines, texts).is_suspected or not has_matching_shapes(reader, fit.outlines, texts):
        return None
    text, omission = _transcription(page, reader), Omission(1)
    if has_stray_ink(reader, fit.outlines, _least_pixels(fit.outlines, reader)):
        writing, fits = _detect_and_fit(page, reader, text, outlines)
        if choose_by_layout(fits) is not fits[0] or fits[0].score < FAIR_FIT:
            return None
        found = find_uncovered(writing, fit.outlines, SpotCheck(reader, text, iter(())), may_read=False)
        if not found or _may_be_small_print(found, fit, writing.centrelines):
            return None
        omission = found
    else:
        ones = np.ones(len(fit.outlines))
        writing = Detection(0, fit.outlines, ones, ones, ones)
    if _spares_reading(page, reader):
        return Examination(writing, "layout", fit=fit, omission=omission, is_reading_spared=True)
    sample = _sample(page, reader, text, writing.centrelines[~writing.centrelines.is_vertical], fit, Shift())
    if sample.is_flipped or sample.doubted(fit.outlines):
        return None
    return Examination(writing, "words" if sample.on_page() >= SURE / 2 else "layout", sample, 0, fit, None, omission)


def _least_pixels(placed: Centrelines, reader: ScanReader) -> int:
    """At which the detector finds lines as high as the outlines."""
    return round_pixels(math.prod(reader.size) * min(1, _LINE_PIXELS / placed.line_height) ** 2)


def _examine_outlined(page: Page, reader: ScanReader, outlines: Centrelines) -> Examination:
    text = _transcription(page, reader)
    writing, fits = _detect_and_fit(page, reader, text, outlines)
    if not writing.is_found:
        return _without_writing(writing, reader, text)

    fit = choose_by_layout(fits)
    texts = [line.text for line in page.lines() if line.text]
    shift = measure_shift(fit.outlines, texts) if fit.score >= POOR_FIT else Shift()
    runs_down = bool(writing.centrelines.is_vertical.mean() > 0.6)
    sample = _sample(page, reader, text, writing.centrelines[writing.centrelines.is_vertical == runs_down], fit, shift)
    if sample.is_flipped or fit.score < GOOD_FIT or sample.misplaced(fit.outlines):
        fit = _choose_by_words(fits, fit, sample)
    turn = _find_turn(sample, writing.centrelines, fit, runs_down)
    sample.is_flipped |= turn >= 180

    fault, omission = _find_fault(sample, fit, shift), None
    checked: Checked = "words" if (abs(sample.on_page()) if fault else sample.on_page()) >= SURE / 2 else "layout"
    if fault and (aligned := align_page(page, reader)).alignment and aligned.alignment.is_match:
        omission = _examine_aligned(aligned, reader).omission
        if fault in (Fault.WRONG_IMAGE, Fault.OTHER_WORDS):  # the recogniser was sure, and wrong
            fault, checked = None if fit.score >= FAIR_FIT else Fault.OUTLINES_OFF, "layout"
    elif not fault:
        omission = find_uncovered(writing, fit.outlines, sample)
        if omission and _may_be_small_print(omission, fit, writing.centrelines):
            closer = reader.detect(2 * writing.pixels, is_horizontal=not runs_down)
            omission = find_uncovered(closer, fit.outlines, sample)
    return Examination(writing, checked, sample, turn, fit, fault, omission)


def _detect_and_fit(
    page: Page, reader: ScanReader, text: Transcription, outlines: Centrelines
) -> tuple[Detection, list[Fit]]:
    """The writing, at the least size that shows lines as high as the outlines, and how those might lie on it."""
    area, placed = math.prod(reader.size), declared_placement(page, reader.size).place(outlines, reader.size)
    for closer in CLOSER:
        pixels = int(_least_pixels(placed, reader) * closer)
        writing = reader.detect(pixels, is_horizontal=bool(placed.is_vertical.mean() < _MOSTLY_ACROSS and closer == 1))
        fits = try_placements(page, outlines, writing.centrelines, reader.size)
        if choose_by_layout(fits).score >= GOOD_FIT or writing.is_resolved(len(text.whole)) or pixels >= area * 2:
            break
        if not writing.is_found and reader.is_blank():
            break
    return writing, fits


def _sample(
    page: Page, reader: ScanReader, text: Transcription, writing: Centrelines, fit: Fit | None, shift: Shift
) -> SpotCheck:
    """From the writing that the outlines cover, if they are at all in place: the rest may be untranscribed."""
    is_print = page.document_type == "print"
    if not fit or fit.score < POOR_FIT:
        return spot_check(reader, text, writing, None, layout=0, is_print=is_print)
    outlines = fit.outlines[np.isin(fit.outlines.line, shift.lines)] if shift.is_suspected else fit.outlines
    inside = writing[outlines.tree.query(writing.xy)[0] < 0.6 * outlines.line_height]
    layout = 0 if shift.is_suspected or fit.placement.turn else fit.score
    return spot_check(reader, text, inside, fit.outlines, layout=layout, is_print=is_print)


def _may_be_small_print(omission: Omission, fit: Fit, writing: Centrelines) -> bool:
    """Of two small lines the detector finds one, unless it looks closer."""
    return not omission.is_major and any(
        row.centrelines.length >= 0.6 * fit.outlines.line_length
        and row.centrelines.line_height < 0.85 * writing.line_height
        for row in omission.rows
    )


def _choose_by_words(fits: list[Fit], chosen: Fit, sample: SpotCheck) -> Fit:
    """A page of even lines fits in several ways, and a table with wide gaps in none. The words tell which is right."""
    if sample.in_place(chosen.outlines) >= SURE and not sample.misplaced(chosen.outlines):
        return chosen
    confirmed = [
        fit
        for fit in fits
        if fit.score >= 0.4 and sample.in_place(fit.outlines) >= CERTAIN and not sample.misplaced(fit.outlines)
    ]
    return max(confirmed, key=lambda fit: fit.score, default=chosen)


def _find_turn(sample: SpotCheck, writing: Centrelines, fit: Fit | None, runs_down: bool) -> int:
    """By the words where they can be read. Han is written both across and down, so there only outlines can tell."""
    if sample.on_page() >= SURE and not sample.text.is_han:
        turn = 90 * runs_down + 180 * sample.is_flipped
        if not turn or not (sample.extend(2) and sample.on_page() >= CERTAIN):
            return 0
        if not _has_upright_writing(sample, writing, runs_down):
            return turn
    return fit.placement.turn if fit else 0


def _has_upright_writing(sample: SpotCheck, writing: Centrelines, runs_down: bool) -> bool:
    """A register's column heads may outweigh its entries, and a letter's postscript its few upright lines."""
    across = writing[~writing.is_vertical]
    # Figures are too short to be matched with the text, so they count by their direction alone.
    if runs_down and across.length > _MOST_ACROSS * writing.length:
        return True

    def score(strip: Strip, *, is_flipped: bool) -> float:
        return sample.text.score(sample.reader.read(strip.quad(is_flipped=is_flipped)))

    strips = islice(spread_strips(across), _STRIPS_AGAINST_A_TURN)
    upright = sum(score(strip, is_flipped=False) >= SURE - 1 and score(strip, is_flipped=True) < 1 for strip in strips)
    return upright >= (1 if runs_down else 2)


def _find_fault(sample: SpotCheck, fit: Fit | None, shift: Shift) -> Fault | None:
    on_page = sample.on_page()
    if on_page <= -CERTAIN:
        # With outlines that were surely drawn on this scan, the text may be a transliteration or a translation.
        return Fault.OTHER_WORDS if fit and fit.score >= _EXACT_FIT else Fault.WRONG_IMAGE
    if not fit:
        return Fault.OTHER_WORDS if on_page <= -SURE else None
    in_place, misplaced = sample.in_place(fit.outlines), len(sample.misplaced(fit.outlines))
    if fit.score < POOR_FIT:
        if on_page <= -SURE:
            return Fault.WRONG_IMAGE
        return None if in_place >= CERTAIN and not misplaced else Fault.OUTLINES_OFF
    is_often_misplaced = misplaced >= max(2, len(sample.matches()) / 3)
    if is_often_misplaced or (in_place < 1 and shift.is_plain) or (in_place <= -SURE and shift.is_suspected):
        return Fault.SHIFTED_TEXT
    if in_place <= -SURE:
        return Fault.OTHER_WORDS if fit.score >= GOOD_FIT else Fault.OUTLINES_OFF
    return Fault.OUTLINES_OFF if fit.score < FAIR_FIT and in_place < -1 else None
