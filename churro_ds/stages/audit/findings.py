"""From an examination to a verdict: the page's findings, its repairs, and whether it is dropped."""

from collections.abc import Callable, Iterator
from dataclasses import astuple
from itertools import islice

import numpy as np
from msgspec.structs import replace
from rapidfuzz.fuzz import ratio

from churro_ds.curation.page import Coords, Finding, Line, Page, Region, has_same_shape, rectangle
from churro_ds.ocr.alignment.page import UNPROVEN, align_page
from churro_ds.ocr.centrelines import Reals, Size, as_points, rotate_points
from churro_ds.ocr.scan_reader import ScanReader
from churro_ds.stages.audit.corpus import Conclusion
from churro_ds.stages.audit.examination import Examination, Fault, examine
from churro_ds.stages.audit.omissions import Omission
from churro_ds.stages.audit.outline_fit import Placement, declared_placement, scan_size
from churro_ds.stages.audit.spot_check import spread_strips
from churro_ds.stages.audit.typeface import measure_blackletter
from churro_ds.stages.audit.verdicts import (
    OFF_BY_ONE,
    OUTLINES_OFF,
    TEXT_MISMATCH,
    TEXT_NOT_ON_SCAN,
    WRITING_UNTRANSCRIBED,
    WRONG_IMAGE,
    Mismatch,
    Verdict,
)

_LEAST_COVERAGE = 0.7
_TYPEFACE_STRIPS = 5
_ALIKE = 75  # percent. Two such texts, as of one printed form, match each other's scans

_FINDINGS = {
    Fault.BLANK_SCAN: (TEXT_MISMATCH, "The scan is blank."),
    Fault.WRONG_IMAGE: (
        TEXT_MISMATCH,
        "The words on the scan are not in the text, so it shows another page, or the text is a translation.",
    ),
    Fault.OTHER_WORDS: (TEXT_MISMATCH, "The words that were read on the scan are not in the text."),
    Fault.OTHER_LAYOUT: (TEXT_MISMATCH, "The lines of the text do not have the shapes of those on the scan."),
    Fault.UNREAD: (TEXT_MISMATCH, "No line that was read on the scan is in the text."),
    Fault.FEWER_LINES: (TEXT_MISMATCH, "The text does not align with the scan, which has more lines."),
    Fault.SURPLUS_TEXT: (TEXT_NOT_ON_SCAN, "The text is much longer than the writing on the scan."),
    Fault.SHIFTED_TEXT: (TEXT_MISMATCH, "Lines of the text have other lines' outlines, so the outlines are left out."),
    Fault.OUTLINES_OFF: (
        OUTLINES_OFF,
        "The outlines do not lie on the writing at any scale, so they are left out. The scan may show another page.",
    ),
}
_MISMATCHES: dict[Fault | None, Mismatch] = {
    Fault.WRONG_IMAGE: "words",
    Fault.OTHER_WORDS: "words",
    Fault.OTHER_LAYOUT: "layout",
    Fault.UNREAD: "unread",
    Fault.UNDECIDED: "undecided",
    Fault.FEWER_LINES: "amount",
    Fault.SURPLUS_TEXT: "amount",
    Fault.OUTLINES_OFF: "outlines",
}


def audit_page(page: Page, reader: ScanReader) -> Verdict:
    if page.level == "line":  # it has no layout, and one reading is too little to judge by
        return Verdict()
    verdict = _judge(page, reader)
    if reader.is_stock or not (verdict.findings or verdict.drop):
        return verdict
    with reader.with_stock():
        return replace(verdict, by_stock=_judge(page, reader))


def _judge(page: Page, reader: ScanReader) -> Verdict:
    seen = examine(page, reader)
    has_false_outlines = bool(seen.fit and seen.fault and seen.fault != Fault.OTHER_WORDS)
    placement = None if has_false_outlines else _new_placement(page, seen, reader.size)
    keeps_units = page.width and page.height and not (placement or has_false_outlines)
    units = (page.width, page.height) if keeps_units else scan_size(page, reader.size)

    def place(points: Reals) -> Coords:
        turned = rotate_points(points * np.divide(units, reader.size), seen.turn, units)
        return rectangle(*turned.min(axis=0).clip(0).tolist(), *turned.max(axis=0).tolist())

    # Our own dataset or export has the polygons that alignment found. That they fit the scan proves nothing new.
    found = [round(line.confidence, 3) for line in page.lines() if line.confidence] if seen.fit else []
    is_proven = max(found, default=0) > UNPROVEN
    is_unproven = bool(found) and not (is_proven or seen.fault or seen.checked == "words")
    return Verdict(
        checked="nothing" if is_unproven else seen.checked,
        coverage=round(float(seen.omission.coverage), 3) if seen.omission else None,
        findings=tuple(_findings(seen, place)),
        drop=_drop(page, seen),
        turn=seen.turn,
        placement=astuple(placement) if placement else None,
        has_false_outlines=has_false_outlines,
        blackletter=_score_typeface(page, seen, reader),
        is_aligned=seen.is_aligned or (is_proven and not seen.fault),
        is_reading_spared=seen.is_reading_spared,
        mismatch="" if seen.is_aligned else _MISMATCHES.get(seen.fault, ""),
    )


def try_neighbours(page: Page, conclusion: Conclusion, reader: ScanReader) -> Verdict:
    """A scan that matches the text before or after its own is firm evidence, in any script."""
    for path, text in conclusion.neighbours:
        lines = tuple(Line("", line) for line in text.split("\n"))
        alignment = align_page(replace(page, regions=(Region("", lines),)), reader, sized_for=page.text).alignment
        if alignment and alignment.is_match and ratio(text, page.text) < _ALIKE:
            detail = f"{page.scan.path if page.scan else 'Its scan'} shows the text of {path}."
            advice = " The texts and scans are off by one page here: look for a missing or extra file."
            reason, advice = (OFF_BY_ONE, advice) if conclusion.is_in_run else (WRONG_IMAGE, "")
            return replace(
                conclusion.verdict,
                checked="words" if alignment.is_read else "layout",
                findings=(Finding(TEXT_MISMATCH, detail),),
                drop=(reason, f"{page.source_path}: {detail}{advice}"),
            )
    return conclusion.verdict


def _new_placement(page: Page, seen: Examination, size: Size) -> Placement | None:
    """None where the page's coordinates can stay as they are."""
    if not seen.fit:
        is_placed = page.alignment and not page.lacks_polygons  # on the scan as it lies
        return declared_placement(page, size, 0 if is_placed else seen.turn) if seen.turn else None
    is_as_declared = seen.fit.placement == declared_placement(page, size) and has_same_shape(page, size)
    return None if is_as_declared and not seen.turn else seen.fit.placement


def _findings(seen: Examination, place: Callable[[Reals], Coords]) -> Iterator[Finding]:
    if seen.fault and seen.fault != Fault.UNDECIDED:
        strips = (
            seen.sample.doubted(seen.fit.outlines if seen.fit else None)
            if seen.sample and seen.fault != Fault.SURPLUS_TEXT
            else []
        )
        yield Finding(*_FINDINGS[seen.fault], tuple(place(as_points(strip.quad())) for strip in strips))
    if seen.omission and seen.omission.is_major:
        places = tuple(place(row.box) for row in seen.omission.rows)
        yield Finding(WRITING_UNTRANSCRIBED, _describe(seen.omission), places)


def _drop(page: Page, seen: Examination) -> tuple[str, str] | None:
    if seen.fault in (Fault.BLANK_SCAN, Fault.WRONG_IMAGE):
        scan = page.scan.path if page.scan else "its scan"
        return WRONG_IMAGE, f"{page.source_path} does not belong to {scan}. {_FINDINGS[seen.fault][1]}"
    if (omission := seen.omission) and omission.is_major and omission.coverage <= _LEAST_COVERAGE:
        return WRITING_UNTRANSCRIBED, f"{page.source_path}: {_describe(omission)}"
    return None


def _describe(omission: Omission) -> str:
    share, places = f"{1 - omission.coverage:.0%} of the writing", len(omission.rows)
    return f"The text lacks {share} on the scan, in {places} {'place' if places == 1 else 'places'}."


def _score_typeface(page: Page, seen: Examination, reader: ScanReader) -> float | None:
    if page.document_type != "print" or page.script not in ("Latn", "Latf") or not seen.writing.is_found:
        return None
    centrelines = seen.writing.centrelines
    strips = islice(spread_strips(centrelines[centrelines.is_vertical == bool(seen.turn % 180)]), _TYPEFACE_STRIPS)
    quads = [strip.quad(is_flipped=seen.turn >= 180) for strip in strips]
    return measure_blackletter(reader, quads) if quads else None
