"""Finding the lines of one scan in the text of a whole book, by their readings or else by their shapes."""

import copy
import dataclasses
import math
from bisect import bisect_left, bisect_right
from itertools import accumulate, compress, islice
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from rapidfuzz.distance import Indel
from rapidfuzz.fuzz import partial_ratio_alignment

from churro_ds.ocr.alignment.layout import Candidate, Layout
from churro_ds.ocr.alignment.lines import usual
from churro_ds.ocr.alignment.model import score_profiles, standardise
from churro_ds.ocr.alignment.page import views_of
from churro_ds.ocr.alignment.profiles import correlate, is_right_to_left, letter_model
from churro_ds.ocr.alignment.reflow import UNSPACED, IndexedText, Span, chain_lines, locate_readings
from churro_ds.ocr.centrelines import Centrelines, Reals, quantile
from churro_ds.ocr.scan_reader import CLOSER, Detection, ScanReader
from churro_ds.similarity.shingles import fold

_END_LINES = 3  # long ones are read at the head and at the foot, which passes a running title
_CLEAR = 0.85  # the detector's mean score for a line
_FEWEST_LETTERS = 3  # fewer are read in a speck
_COLUMN = 0.55  # of a row, at most
_LEAST_SIMILARITY, _PROOF_SIMILARITY, _PROOF_LETTERS = 0.5, 0.68, 12
_NEAR = 15  # letters
_SEPARATION = 2.5
_NOT_IN_TEXT, _NOT_ON_SCAN = -1.5, -3  # log odds, for a whole line
_LEAST_EVIDENCE = 14  # log odds, beyond those that trying many places gives
_SURE_SHAPE = 2
_MOST_SHAPES = 4000  # lines of the text that one scan is compared with, which takes half a second


class ScanLines(Struct, frozen=True):
    """A scan's lines, in the order in which they are likely to be read."""

    lengths: list[float] = []  # in line heights
    readings: list[str] = []  # folded, and empty for a line that was not read
    profiles: bytes = b""
    notes: int = 0  # of the lines, at the end, are in the margins
    fault: str = ""  # why the scan cannot be opened

    @property
    def body(self) -> int:
        return len(self.lengths) - self.notes


class Match(NamedTuple):
    start: int  # in folded letters
    stop: int
    line: int  # of the scan
    score: float


def survey_lines(reader: ScanReader, sample: str, *, is_whole: bool, is_inverted: bool = False) -> ScanLines:
    """`sample` is a page's worth of the book. The lines are mostly those that `align_page` will ask the reader for."""
    detection, is_rtl = reader.detect_text(sample, may_be_sparse=True), is_right_to_left(sample)
    writing = _with_figures_across(detection.centrelines if detection.is_found else _clear_lines(detection))
    if is_whole and not is_inverted and detection.pixels < math.prod(reader.size):
        writing = _with_missed_lines(writing, reader.detect(int(detection.pixels * CLOSER[1]), is_horizontal=False))
    view = next(islice(views_of(reader, writing, sample) if len(writing) else (), is_inverted, None), None)
    if view is None:
        return ScanLines()
    layout = view.layout
    lines = _rows(layout)
    if usual(layout.lengths[layout.lines]) < _COLUMN * usual(np.array([row.length for row in lines])):
        lines = [layout.candidates[number] for number in chain_lines(layout, is_rtl)]
    aside = _in_margins(layout)
    texts = view.read([layout.segments[each] for each in aside]) if reader.can_read(sample) else [""] * len(aside)
    # A number beside a line, as in a table of contents, is part of it.
    aside = [each for each, text in zip(aside, texts, strict=True) if not fold(text).isdigit()]
    by_segments = {each.segments: each for each in layout.candidates}
    parts = ((line, [each for each in line.segments if each not in aside]) for line in lines)
    lines = [by_segments.get(range(kept[0], kept[-1] + 1), line) for line, kept in parts if kept]
    lines += [layout.segments[each] for each in aside]
    lengths = np.array([line.length for line in lines]) / layout.line_height
    long = np.cumsum(lengths > 0.5 * usual(lengths))
    is_read = (is_whole | (long <= _END_LINES) | (long > long[-1] - _END_LINES)) & reader.can_read(sample)
    wanted = [each for line in compress(lines, is_read) for each in line.segments]
    read = dict(zip(wanted, view.read([layout.segments[each] for each in wanted]), strict=True))
    readings = [fold("".join(read.get(each, "") for each in line.segments[:: -1 if is_rtl else 1])) for line in lines]
    if not detection.is_found and max(map(len, readings)) < _FEWEST_LETTERS:
        return ScanLines()
    return ScanLines(
        lengths.tolist(), readings, letter_model(sample).observe(lines).astype("<f2").tobytes(), len(aside)
    )


def _clear_lines(detection: Detection) -> Centrelines:
    """Without the blots that the detector sees in a picture."""
    line = detection.centrelines.line
    return detection.centrelines[np.bincount(line, detection.score)[line] > _CLEAR * np.bincount(line)[line]]


def _with_figures_across(writing: Centrelines) -> Centrelines:
    """A folio number of one figure is taller than wide, and would be left out as a line that runs downwards."""
    line, is_vertical = writing.line, writing.is_vertical
    if not len(writing) or is_vertical.mean() > 0.5:
        return writing
    is_figure = is_vertical & (np.bincount(line, writing.step)[line] < 1.5 * writing.line_height)
    middles = np.column_stack([np.bincount(line, each)[line] / np.bincount(line)[line] for each in writing.xy.T])
    xy, height = (
        np.where(is_figure[:, None], middles, writing.xy),
        np.where(is_figure, writing.line_height, writing.height),
    )
    return Centrelines(xy, line, height, writing.step, is_vertical & ~is_figure)


def _with_missed_lines(writing: Centrelines, closer: Detection) -> Centrelines:
    """A folio number, a signature or small type may show only at a larger size."""
    more = _with_figures_across(_clear_lines(closer))
    if not (len(writing) and len(more)):
        return writing or more
    is_known = writing.tree.query(more.xy)[0] < 0.7 * writing.line_height
    more = more[~np.isin(more.line, more.line[is_known])]
    more = dataclasses.replace(more, line=more.line + writing.line.max() + 1)
    return Centrelines(*map(np.concatenate, zip(dataclasses.astuple(writing), dataclasses.astuple(more), strict=True)))


def _rows(layout: Layout) -> list[Candidate]:
    """The whole of each row, from the top down."""
    whole = {id(each.row): each for each in sorted(layout.candidates, key=lambda each: len(each.segments))}
    return sorted(whole.values(), key=lambda each: each.row.y.mean())


def _in_margins(layout: Layout) -> list[int]:
    """The segments beside the body, down the left and then down the right. A text has them elsewhere, if at all."""
    parts = [layout.candidates[number] for number in layout.lines]
    least = 0.5 * usual(layout.lengths[layout.lines])
    long = np.array([(each.left, each.right, each.row.y.mean()) for each in parts if each.length > least])
    if len(long) < 2 * _END_LINES:
        return []
    left, right = quantile(long[:, 0], 0.1), quantile(long[:, 1], 0.9)
    x, y = np.array([((each.left + each.right) / 2, each.row.y.mean()) for each in layout.segments]).T
    is_aside = ((x < left) | (x > right)) & (y >= long[:, 2].min()) & (y <= long[:, 2].max())
    return [int(number) for number in np.lexsort((y, x > left)) if is_aside[number]]


class BookText:
    def __init__(self, text: str, sample: str) -> None:
        self._indexed, self._letters = IndexedText(text), letter_model(sample)
        self.folded = self._indexed.folded
        counted = [(line, len(fold(line))) for line in text.split("\n")]
        self._lines = [line for line, letters in counted if letters]
        self.breaks = list(accumulate((letters for _, letters in counted if letters), initial=0))
        """Where each line starts, and where the last ends."""
        self._shapes: dict[int, tuple[float, Reals]] = {}

    def line_around(self, place: int) -> int:
        """The letters of the line that the place is within, and 0 between two lines."""
        after = bisect_left(self.breaks, place)
        return 0 if self.breaks[after] == place else self.breaks[after] - self.breaks[after - 1]

    def is_between_words(self, place: int) -> bool:
        text, offset = self._indexed.text, self._indexed.offset(place)
        if offset in (0, len(text)) or text[offset - 1].isspace():
            return True
        return bool(self._indexed.costs[place] >= 0 and UNSPACED.search(text, offset - 1, offset + 2))

    def is_initial(self, place: int) -> bool:
        """Whether the next word is one letter, and no small one."""
        if not (self.folded[place : place + 1].isalpha() and all(map(self.is_between_words, (place, place + 1)))):
            return False
        return not self._indexed.text[self._indexed.offset(place) : self._indexed.offset(place + 1)].islower()

    def cut_at(self, place: int) -> int:
        """The offset in the text. A word that runs over two pages stays whole, on the first."""
        while not self.is_between_words(place):
            place += 1
        return self._indexed.offset(place)

    def locate(self, scan: ScanLines, window: Span | None, progress: float = 0) -> list[Match]:
        """In the text's order. There are none unless they show that the scan's text is in the window.

        With no window, `progress` is the share of the scans that come before this one.
        """
        if not scan.lengths:
            return []
        windows = [window] if window else self._likely_windows(scan)
        by_words = next(filter(None, (self._by_readings(scan, each) for each in windows)), None)
        return by_words or self._by_shapes(scan, window or self._lines_around(progress))

    def _lines_around(self, progress: float) -> Span:
        first = round(progress * max(len(self._lines) - _MOST_SHAPES, 0))
        return Span(self.breaks[first], self.breaks[min(first + _MOST_SHAPES, len(self._lines))])

    def _likely_windows(self, scan: ScanLines) -> list[Span]:
        size = round(4 * sum(scan.lengths))
        longest = sorted(filter(None, scan.readings), key=len)[-4:]
        found = filter(None, (partial_ratio_alignment(each[:64], self.folded, score_cutoff=55) for each in longest))
        ranked = sorted(found, key=lambda each: -each.score)
        return [Span(each.dest_start - size, each.dest_end + size) for each in ranked]

    def _by_readings(self, scan: ScanLines, window: Span) -> list[Match]:
        read = {line: reading for line, reading in enumerate(scan.readings[: scan.body]) if reading}
        first, part = max(window.start, 0), copy.copy(self._indexed)
        part.letters, part.costs = part.letters[first : window.stop], part.costs[first : window.stop + 1]
        # In a short text, a short line is not matched by chance.
        matches, proven, least = [], 0, min(math.log2(len(part.letters) + 8), _PROOF_LETTERS)
        for (line, reading), span in zip(read.items(), locate_readings(list(read.values()), part), strict=True):
            start, stop = (first + span.start, first + span.stop) if span else (0, 0)
            if (similarity := Indel.normalized_similarity(reading, self.folded[start:stop])) >= _LEAST_SIMILARITY:
                matches.append(Match(start, stop, line, (similarity - 0.4) * len(reading)))
                proven += len(reading) * (similarity >= _PROOF_SIMILARITY and len(reading) >= least)
        if proven <= 0.3 * min(sum(map(len, read.values())), len(part.letters)):
            return []
        rate = sum(map(len, read.values())) / sum(scan.lengths[line] for line in read)
        return _largest_cluster(sorted(matches), rate * np.cumsum([0, *scan.lengths]))

    def _shape_of(self, line: int) -> tuple[float, Reals]:
        if line not in self._shapes:
            shape = self._letters.spell_out(" ".join(self._lines[line].split()))
            self._shapes[line] = shape[:, 0].sum(), self._letters.expect([shape])[0]
        return self._shapes[line]

    def _by_shapes(self, scan: ScanLines, window: Span) -> list[Match]:
        first = max(bisect_right(self.breaks, window.start) - 1, 0)
        numbers = range(first, min(bisect_left(self.breaks, window.stop), len(self._lines)))
        lengths, letters = np.array(scan.lengths), np.diff(self.breaks[first : numbers.stop + 1]).astype(np.float64)
        if len(numbers) < 3 or usual(letters) > 6 * usual(lengths):
            return []  # they are paragraphs
        widths, expected = map(np.array, zip(*map(self._shape_of, numbers), strict=True))
        observed = np.frombuffer(scan.profiles, "<f2").reshape(len(lengths), *expected.shape[1:]).astype(np.float64)
        lengths, observed = lengths[: scan.body], observed[: scan.body]
        scaled = lengths * usual(widths) / usual(lengths)
        weights = np.sqrt(np.minimum(1, scaled / 25))
        errors = np.log(scaled[:, None] / widths) / (0.14 + 1.5 / widths)
        scores = score_profiles(standardise(correlate(expected, observed).T), _SEPARATION * weights)
        scores += (0.5 - 0.5 * errors**2).clip(-4)
        evidence, pairs = _align_in_order(scores, _NOT_IN_TEXT * weights**2, _NOT_ON_SCAN * np.minimum(1, widths / 25))
        if evidence < _LEAST_EVIDENCE + np.log(len(numbers)):
            return []
        # At either end, a line that is in doubt is left for the two pages to share out.
        sure = [place for place, pair in enumerate(pairs) if scores[pair] > _SURE_SHAPE]
        pairs = pairs[sure[0] : sure[-1] + 1] if sure else []
        return [Match(self.breaks[first + n], self.breaks[first + n + 1], line, scores[line, n]) for line, n in pairs]


def _largest_cluster(matches: list[Match], letters_before: Reals) -> list[Match]:
    """Matches belong together if the scan's lines between them could hold the text between them."""
    clusters: list[list[Match]] = []
    for match in matches:
        for cluster in reversed(clusters):
            last = cluster[-1]
            between = max(letters_before[match.line] - letters_before[last.line + 1], 0)
            is_long = min(match.stop - match.start, sum(each.stop - each.start for each in cluster)) > 2 * _NEAR
            if match.start - last.stop <= 1.5 * between + _NEAR * (8 if is_long else 1):
                cluster.append(match)
                break
        else:
            clusters.append([match])
    return max(clusters, key=lambda cluster: sum(each.score for each in cluster))


def _align_in_order(scores: Reals, row_skips: Reals, column_skips: Reals) -> tuple[float, list[tuple[int, int]]]:
    """The best semi-global alignment of all the rows with a run of the columns: its score, and its pairs."""
    ramp = np.cumsum([0, *column_skips])
    table = np.zeros((len(scores) + 1, len(ramp)))
    for row, skip in enumerate(row_skips):
        cells = table[row] + skip
        cells[1:] = np.maximum(cells[1:], table[row, :-1] + scores[row])
        table[row + 1] = np.maximum.accumulate(cells - ramp) + ramp
    row, column, pairs = len(scores), int(table[-1].argmax()), []
    while row and column:
        if abs(table[row, column] - table[row - 1, column - 1] - scores[row - 1, column - 1]) < 1e-6:
            row, column = row - 1, column - 1
            pairs.append((row, column))
        elif abs(table[row, column] - table[row - 1, column] - row_skips[row - 1]) < 1e-6:
            row -= 1
        else:
            column -= 1
    return float(table[-1].max()), pairs[::-1]
