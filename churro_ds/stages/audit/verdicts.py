"""What the audit concludes about a page, and what is left of that once a reviewer has decided."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from churro_ds.curation.page import Checked, Coords, Finding, Page, bounding_box

WRITING_UNTRANSCRIBED = "writing-untranscribed"
TEXT_MISMATCH = "text-mismatch"
TEXT_NOT_ON_SCAN = "text-not-on-scan"
OFF_BY_ONE = "off-by-one-page"
OUTLINES_OFF = "outlines-off"
NOT_AUDITED = "not-audited"
SCAN_TURNED = "scan-turned"
OUTLINES_REFITTED = "outlines-refitted"
WRONG_IMAGE = "wrong-image"

Mismatch = Literal["", "words", "layout", "unread", "undecided", "amount", "outlines"]
"""What suggests that the scan shows another page."""

# The boxes of two slanted lines can share a third of their area.
_SAME_PLACE_FROM = 0.6


class Verdict(Struct, frozen=True, array_like=True, gc=False):
    checked: Checked = "nothing"
    coverage: float | None = None
    findings: tuple[Finding, ...] = ()  # with their places in the units that the page will have
    drop: tuple[str, str] | None = None  # reason and detail
    turn: int = 0  # anticlockwise, in degrees
    placement: tuple[float, float, int] | None = None  # where the outlines must be redrawn
    has_false_outlines: bool = False
    blackletter: float | None = None  # the log of the odds, for print in Latin letters
    is_aligned: bool = False  # it came without polygons, and its text matches the scan
    is_reading_spared: bool = False  # the shapes of its lines left no doubt
    mismatch: Mismatch = ""
    by_stock: "Verdict | None" = None  # without the recogniser that found a fault, where that is not PP-OCRv6


def overlap(place: Coords, other: Coords) -> float:
    """The area that two places' boxes share, over the area that they cover."""
    one, two = bounding_box(place), bounding_box(other)
    if not (one and two):
        return 0.0
    width, height = (max(min(one[axis + 2], two[axis + 2]) - max(one[axis], two[axis]), 0) for axis in (0, 1))
    areas = sum((right - left) * (bottom - top) for left, top, right, bottom in (one, two))
    return width * height / max(areas - width * height, 1)


def is_same_place(place: Coords, other: Coords) -> bool:
    """Loosely, since a place moves a little when the lines beside it are transcribed."""
    return overlap(place, other) >= _SAME_PLACE_FROM


def _remainder(finding: Finding, page: Page) -> Finding | None:
    settled = [place for flag, place in page.review.dismissed if flag == finding.flag]
    places = tuple(place for place in finding.places if not any(is_same_place(place, each) for each in settled))
    return None if () in settled or (finding.places and not places) else replace(finding, places=places)


def overruled(verdict: Verdict, page: Page) -> Verdict:
    if page.review.is_checked:
        return replace(verdict, drop=None, findings=())
    findings = tuple(filter(None, (_remainder(finding, page) for finding in verdict.findings)))
    settled = {finding.flag for finding in verdict.findings} - {finding.flag for finding in findings}
    cause = verdict.drop and (TEXT_MISMATCH if verdict.drop[0] in (WRONG_IMAGE, OFF_BY_ONE) else verdict.drop[0])
    is_kept = page.review.is_kept or cause in settled
    # The measure counted writing that the reviewer has since accounted for.
    coverage = None if settled else verdict.coverage
    return replace(verdict, drop=None if is_kept else verdict.drop, findings=findings, coverage=coverage)
