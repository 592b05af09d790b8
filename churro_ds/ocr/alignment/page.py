"""Aligning one page: which way up its scan is, whether its text keeps the lines, and the polygons that follow."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np
import regex
from msgspec.structs import replace

from churro_ds.curation.page import Alignment, Coords, Line, Page, has_same_shape
from churro_ds.ocr.alignment.layout import Candidate, Layout
from churro_ds.ocr.alignment.lines import SCALES, LineAligner, Placement, usual
from churro_ds.ocr.alignment.profiles import LetterModel, is_mostly, is_right_to_left, letter_model
from churro_ds.ocr.alignment.reflow import find_breaks
from churro_ds.ocr.centrelines import Centrelines, Mask, Reals, Size, rotate_points, rotated_size
from churro_ds.ocr.scan_reader import Detection, ScanReader, is_han
from churro_ds.similarity.shingles import fold

LEAST_CONFIDENCE = 0.8
"""A line below it gets no polygon, since a wrong crop does a training set more harm than a missing one."""

MOST_LINES = 3000  # the fullest newspaper page has about half as many
_MOST_PAIRS = 6_000_000  # of lines and candidates
_MOST_ACROSS = 0.1  # of the writing on a scan that lies on its side: a credit line or a shelf mark
_BEST_HEIGHT = 15  # of a line, in the detector's pixels
_PARAGRAPH = 1.5  # times the longest line of the scan
_JOINED = 1.15  # times the usual line of the scan: a full line and a word of the next
_TESTABLE_LINES, _TESTABLE_LETTERS = 5, 12
UNPROVEN = 0.85  # the most confidence on a page whose text fits the scan, but is not shown to be its own
_PLAIN_EVIDENCE = 2.5  # for each line. With less, the scan is also tried upside down

_VERTICAL = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Mongolian}]")


def _is_vertical(text: str, writing: Centrelines) -> bool:
    return is_mostly(_VERTICAL, text) and bool(writing.is_vertical.mean() > 0.5)


@dataclass
class _View:
    """The scan, rotated anticlockwise so that some of its lines run across."""

    reader: ScanReader
    rotation: int
    layout: Layout

    def to_image(self, points: Reals) -> Reals:
        return rotate_points(points, -self.rotation, rotated_size(self.reader.size, self.rotation))

    def read(self, candidates: Sequence[Candidate]) -> list[str]:
        return self.reader.read_lines([_as_coords(self.to_image(each.quad())) for each in candidates])


@dataclass
class _Attempt:
    view: _View
    pieces: list[list[str]]  # of each line of the text, with the white space after them
    aligner: LineAligner
    is_reflowed: bool = False


def _as_coords(points: Reals) -> Coords:
    return tuple(points.round().astype(int).ravel().tolist())


def align_page(page: Page, reader: ScanReader, sized_for: str = "") -> Page:
    """The page with its `alignment`, and with the polygons that were found in place of any that its lines had.

    `sized_for` is another text for which the scan's lines have been detected already.
    """
    detection = reader.detect_text(sized_for or page.text)
    aligned = _align_on(page, reader, detection)
    if detection.is_found and not (sized_for or (aligned.alignment and aligned.alignment.is_match)):
        # The detector breaks large writing into words and strokes, and sees its lines from further away.
        height = detection.centrelines.line_height * math.sqrt(detection.pixels / math.prod(reader.size))
        if height > 1.4 * _BEST_HEIGHT:
            smaller = reader.detect(int(detection.pixels * (_BEST_HEIGHT / height) ** 2), is_horizontal=False)
            again = _align_on(page, reader, smaller)
            return again if again.alignment and again.alignment.is_match else aligned
    return aligned


def _align_on(page: Page, reader: ScanReader, detection: Detection) -> Page:
    if not detection.is_found:
        return replace(page, alignment=Alignment())
    texts, text, writing = [line.text for line in page.lines() if line.text], page.text, detection.centrelines
    if len(text) * SCALES[0] * writing.line_height > 2 * writing.length:
        return replace(page, alignment=Alignment(is_too_long=True))
    is_vertical = _is_vertical(text, writing)
    aligner = _PageAligner(texts, reader.can_read(text), letter_model(text), page.document_type == "print")
    attempts: list[_Attempt] = []
    for view in views_of(reader, writing, text):
        attempts += aligner.attempt(view)
        if attempts and _is_plain(attempts[-1].aligner):
            break
    if not attempts:
        return replace(page, alignment=Alignment())
    best = max(attempts, key=lambda each: (each.aligner.is_match, each.aligner.is_read, each.aligner.evidence))
    if best.aligner.is_match and aligner.can_read:
        is_weak = reader.is_stock and not aligner.is_print
        best.aligner.settle(best.view.read, is_weak=is_weak)
        if best.aligner.is_match and not (is_weak or best.is_reflowed):
            best = aligner.cut_joined_lines(best)
    if not best.aligner.is_match:
        return _without_a_match(page, attempts[0], best, is_vertical)
    rotation = (best.view.rotation - 90 * is_vertical) % 360
    alignment = Alignment(is_match=True, is_testable=True, is_read=best.aligner.is_read, rotation=rotation)
    page = replace(page, alignment=alignment, direction="ttb" if is_vertical else page.direction)
    return _with_polygons(page, best, is_vertical)


def _without_a_match(page: Page, first: _Attempt, best: _Attempt, is_vertical: bool) -> Page:
    """A hand whose shapes say nothing is still placed if the text fits the upright scan line for line."""
    long = sum(len(fold(line.text)) >= _TESTABLE_LETTERS for line in page.lines())
    is_testable, upright = long >= _TESTABLE_LINES and not first.is_reflowed, first.aligner
    alignment = Alignment(is_testable=is_testable, is_undecided=upright.is_undecided, full_lines=upright.full_lines)
    if first.is_reflowed and upright.accuracy is not None and len(first.view.layout.lines) >= _TESTABLE_LINES:
        alignment = Alignment(is_unread=True)
    page = replace(page, alignment=alignment)
    is_upright = first.view.rotation == 90 * is_vertical and best.aligner.evidence < upright.evidence + 5
    if is_testable and is_upright and upright.is_line_for_line and page.document_type != "print":
        return _with_polygons(page, first, is_vertical, UNPROVEN)
    return page


def _placed(attempt: _Attempt) -> Mask:
    return np.array([each.confidence >= LEAST_CONFIDENCE for each in attempt.aligner.placements()])


def _is_plain(aligner: LineAligner) -> bool:
    return aligner.is_match and (aligner.is_read or aligner.evidence > _PLAIN_EVIDENCE * aligner.line_count)


def views_of(reader: ScanReader, writing: Centrelines, text: str) -> Iterator[_View]:
    """The upright scan first. A register's sideways column heads may outweigh its entries, and do not rotate it."""
    across = writing[~writing.is_vertical].length / writing.length
    sideways = _is_vertical(text, writing) or across <= _MOST_ACROSS
    lines = writing[writing.is_vertical == sideways]
    for rotation in (90, 270) if sideways else (0, 180):
        rotated = Centrelines(
            rotate_points(lines.xy, rotation, reader.size), lines.line, lines.height, lines.step, lines.is_vertical
        )
        layout = Layout(
            reader.grey.rotate(rotation, expand=True) if rotation else reader.grey, rotated, is_grid=is_han(text)
        )
        if layout.candidates:
            yield _View(reader, rotation, layout)


@dataclass
class _PageAligner:
    texts: list[str]
    can_read: bool
    letters: LetterModel
    is_print: bool

    def attempt(self, view: _View) -> list[_Attempt]:
        """As the text stands if it has the scan's lines, and otherwise with the breaks that reading finds."""
        has_paragraphs = self._has_paragraphs(view.layout)
        if self.can_read and has_paragraphs:
            return self._reflow(view, np.ones(len(self.texts), np.bool_))
        attempts = self._align(view, [[text] for text in self.texts])
        for attempt in attempts:
            attempt.is_reflowed = has_paragraphs
            if self.can_read and not attempt.aligner.is_match:
                attempt.aligner.try_recogniser(view.read)
        return attempts

    def cut_joined_lines(self, attempt: _Attempt) -> _Attempt:
        """A text that mostly keeps the scan's lines may still join some, as where it mends a hyphenated word."""
        layout, placed = attempt.view.layout, _placed(attempt)
        is_long = self._widths() * attempt.aligner.scale > _JOINED * usual(layout.lengths[layout.lines])
        is_joined = is_long & ~placed
        for cut in self._reflow(attempt.view, is_joined) if is_joined.any() else ():
            if cut.aligner.is_read and _placed(cut).sum() > placed.sum():
                return cut
        return attempt

    def _widths(self) -> Reals:
        return np.array([self.letters.spell_out(text)[:, 0].sum() for text in self.texts])

    def _has_paragraphs(self, layout: Layout) -> bool:
        widths = self._widths()
        scale = min(layout.length / widths.sum(), 0.55 * layout.line_height)
        lengths = layout.lengths[layout.lines]
        is_paragraph = widths * scale > _PARAGRAPH * min(lengths.max(), 2 * usual(lengths))
        return bool(widths[is_paragraph].sum() > 0.2 * widths.sum())

    def _align(self, view: _View, pieces: list[list[str]]) -> list[_Attempt]:
        texts = [piece.strip() or piece for line in pieces for piece in line]
        if len(texts) > MOST_LINES or len(texts) * len(view.layout.candidates) > _MOST_PAIRS:
            return []
        return [_Attempt(view, pieces, LineAligner(texts, view.layout, self.letters, is_print=self.is_print))]

    def _reflow(self, view: _View, may_cut: Mask) -> list[_Attempt]:
        readings, whole = view.read(view.layout.segments), "\n".join(self.texts)
        breaks = find_breaks(whole, view.layout, readings, self.letters.is_rtl)
        pieces = []
        starts = accumulate((len(text) + 1 for text in self.texts), initial=0)
        for start, text, is_cut in zip(starts, self.texts, may_cut, strict=False):
            inner = (each - start for each in breaks if is_cut and start < each < start + len(text))
            pieces.append([text[one:other] for one, other in pairwise([0, *inner, len(text)])])
        attempts = self._align(view, pieces)
        for attempt in attempts:
            attempt.is_reflowed = True
            attempt.aligner.take_readings(readings)
        return attempts


def page_units(page: Page, size: Size) -> Size:
    """The size in which a page's coordinates are given: its own if that suits the image, or else the scan's."""
    if page.width and page.height and page.is_in_pixels and has_same_shape(page, size):
        return page.width, page.height
    return (page.scan.width, page.scan.height) if page.scan and page.scan.width else size


def _join_fragments(pieces: list[tuple[str, Placement]], is_rtl: bool) -> list[tuple[str, Placement]]:
    """Two pieces of a paragraph that were placed side by side are one line."""
    joined = pieces[:1]
    for text, placement in pieces[1:]:
        before, earlier = joined[-1]
        left, right = (placement, earlier) if is_rtl else (earlier, placement)
        confidences = earlier.confidence, placement.confidence
        if min(confidences) > 0.4 and (whole := left.candidate.joined(right.candidate)):
            joined[-1] = before + text, Placement(whole, min(confidences))
        else:
            joined.append((text, placement))
    return joined


def _with_polygons(page: Page, attempt: _Attempt, is_vertical: bool, trust: float = 1) -> Page:
    size, is_rtl = attempt.view.reader.size, is_right_to_left(page.text)
    units = page_units(page, size)
    pieces, placements = iter(attempt.pieces), iter(attempt.aligner.placements())

    def to_page(points: Reals) -> Coords:
        return _as_coords(attempt.view.to_image(points).clip(0, size) * np.divide(units, size))

    def place(line: Line, text: str, placement: Placement) -> Line:
        candidate, confidence = placement.candidate, placement.confidence * trust
        line = replace(line, text=text.rstrip(), separator=text[len(text.rstrip()) :], polygon=(), baseline=())
        if confidence < LEAST_CONFIDENCE:
            return line
        # Vertical lines have their baseline down the middle, as kraken and eScriptorium draw it.
        polygon, baseline = candidate.polygon(), candidate.spine() if is_vertical else candidate.baseline()
        return replace(line, polygon=to_page(polygon), baseline=to_page(baseline), confidence=round(confidence, 3))

    def split(line: Line) -> list[Line]:
        parts: list[Line] = []
        found = _join_fragments([(text, next(placements)) for text in next(pieces)], is_rtl)
        for part in (place(line, *each) for each in found):
            if parts and not (part.polygon or parts[-1].polygon):  # a break that places nothing is not made
                earlier = parts.pop()
                part = replace(part, text=earlier.text + earlier.separator + part.text)
            parts.append(part)
        return [*parts[:-1], replace(parts[-1], text=parts[-1].text + parts[-1].separator, separator=line.separator)]

    is_same = units == (page.width, page.height) or not (page.width and page.height)
    regions = tuple(
        replace(
            region,
            lines=tuple(part for line in region.lines for part in (split(line) if line.text else [line])),
            polygon=region.polygon if is_same else (),
        )
        for region in page.regions
    )
    return replace(page, regions=regions, width=units[0], height=units[1], is_in_pixels=True)
