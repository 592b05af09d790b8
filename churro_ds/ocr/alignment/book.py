"""Cutting one text into the pages of a run of scans.

A few scans are sought in the whole text, and each of the others beside a neighbour that has been found, so the work is
linear in the length of the book. The scans beside a cut that is in doubt are read again, whole and larger. Places in
the text count its folded letters.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel

from churro_ds.ocr.alignment.book_cuts import MOST_LETTERS, UNREAD, Block, Division, Edge, Gap, Numbering
from churro_ds.ocr.alignment.book_search import BookText, Match, ScanLines
from churro_ds.ocr.alignment.lines import usual
from churro_ds.ocr.alignment.reflow import Span

Survey = Callable[[Sequence[int], bool, bool], Mapping[int, ScanLines]]
"""The lines of the scans with these numbers, given whether to read them all, and whether upside down."""

_PROBES, _MOST_ROUNDS = 6, 10  # of scans that are sought in the whole text
_REACH = 4.5  # pages from a neighbour, which passes a missing leaf
_SPARSE = 60  # line heights of writing: two or three full lines
_FIRM = 6  # the score of about two words that were read well
_SLACK = 80  # letters: a line that the detector missed
_TRIFLE = 3  # letters: a folio number
_LINE, _SPECK, _NOTES_FIRST = 1.5, -0.5, -5  # log odds that the text has a line, a tiny one, and notes before the body
_NUMBERED = 0.15  # of the pages, at least, are seen to have a number where the book's numbers stand
_USUALLY = 3  # times as many pages have a number at one end as at the other


class Piece(NamedTuple):
    start: int  # offsets in the text
    stop: int
    scan: int | None  # none for text that is on no scan
    is_sure: bool = True


@dataclass
class _Located:
    number: int
    scan: ScanLines
    matches: list[Match]  # in the text's order

    @property
    def start(self) -> int:
        return self.matches[0].start

    @property
    def stop(self) -> int:
        return self.matches[-1].stop

    @property
    def anchors(self) -> list[Match]:
        """A word or two may be a catchword, or a title that the text has only on the next page."""
        return [each for each in self.matches if each.score > _FIRM] or self.matches

    @property
    def firm(self) -> Span:
        return Span(self.anchors[0].start, self.anchors[-1].stop)

    @property
    def rate(self) -> float:
        """Letters to a unit of a line's length."""
        lengths = sum(self.scan.lengths[each.line] for each in self.matches)
        return sum(each.stop - each.start for each in self.matches) / lengths

    @property
    def line_letters(self) -> float:
        return self.rate * usual(np.array(self.scan.lengths))

    def edge(self, letters: str, step: int) -> Edge:
        """The last anchor and the lines that may follow it, or with a step of -1 the first and those before it."""
        anchors, readings = self.anchors[::step], _readings(self.scan, self.rate)
        starts = {each.line: step * each.start for each in self.matches}
        outermost = step * max(step * each.line for each in anchors)
        place = first = starts[anchors[-1].line]
        for line in range(outermost + step, self.scan.body if step > 0 else -1, step):
            place = max(place, starts.setdefault(line, place))
        pairs = [(self.scan.readings[each.line], letters[each.start : each.stop]) for each in anchors]
        similarities = [Indel.normalized_similarity(*pair) for pair in pairs]
        is_by_shape = similarities[-1] < 0.5
        if is_by_shape:
            readings[anchors[-1].line] = (pairs[-1][1],)
        is_plain = [len(each[0]) > _TRIFLE and (is_by_shape or UNREAD not in each[0]) for each in readings]
        order = sorted((line for line in starts if starts[line] >= first), key=starts.__getitem__)
        blocks = [Block([readings[line][:1]], _LINE if is_plain[line] else _SPECK) for line in order]
        if notes := [note[:1] for note in readings[self.scan.body :]]:  # on either side of a catchword
            blocks += [Block(notes, 0 if step > 0 else _NOTES_FIRST), *blocks[1:]]
        return Edge(blocks[::step], float(np.clip(np.mean(similarities) - 0.15, 0.3, 0.75)))


def _readings(scan: ScanLines, rate: float) -> list[tuple[str, ...]]:
    """Of each line: its reading if it has one, and as many unknown letters as its length suggests."""
    pairs = zip(scan.readings, scan.lengths, strict=True)
    return [(*filter(None, [reading]), UNREAD * max(round(rate * length), 1)) for reading, length in pairs]


def cut_text(text: str, count: int, survey: Survey, sample: str = "") -> list[Piece]:
    """The whole text in pieces, in order. A scan has one at most. `sample` stands for the text in `survey`."""
    cutter = _Cutter(BookText(text, sample or text), count, survey)
    if not cutter.search():
        return [Piece(0, len(text), None)]
    cutter.try_inverted(range(count))
    pieces = list(cutter.pieces())
    doubted = {each.scan for pair in pairwise(pieces) if None in (pair[0].scan, pair[1].scan) for each in pair}
    sure = {piece.scan for piece in pieces if piece.is_sure} - doubted
    cutter.read_whole([number for number in range(count) if number not in sure])
    return list(cutter.pieces())


class _Cutter:
    def __init__(self, text: BookText, count: int, survey: Survey) -> None:
        self._text, self._count, self._survey = text, count, survey
        self._scans: dict[int, ScanLines] = {}
        self._found: dict[int, _Located] = {}
        self._inverted: set[int] = set()

    def search(self) -> bool:
        """Another book's text is given up after two rounds, with only their scans looked at."""
        tried: set[int] = set()
        for round_number in range(_MOST_ROUNDS):
            left = [number for number in range(self._count) if number not in self._found and number not in tried]
            left = [number for number in left if number not in self._scans or self._scans[number].lengths]
            probes = sorted({left[(2 * n + 1) * len(left) // (2 * _PROBES)] for n in range(_PROBES)}) if left else []
            tried.update(probes)
            self._add_scans(probes)
            is_found = sum(self._locate(number, None) for number in probes)
            if is_found or (round_number and not self._found and self.try_inverted(sorted(tried))):
                self._add_scans(range(self._count))
                self._sweep()
            elif round_number or self._found:
                break
        return bool(self._found)

    def try_inverted(self, numbers: Sequence[int]) -> bool:
        """Seek those that were not found the other way up, and say whether any was."""
        upright = {n: self._scans[n] for n in numbers if n not in self._found and self._scans[n].lengths}
        self._scans.update(self._survey(list(upright), False, True))
        if self._found:
            self._sweep()
        else:
            for number in upright:
                self._locate(number, None)
        found = upright.keys() & self._found.keys()
        self._inverted |= found
        self._scans.update({number: scan for number, scan in upright.items() if number not in found})
        return bool(found)

    def read_whole(self, numbers: Sequence[int]) -> None:
        for is_inverted in (False, True):
            alike = [number for number in numbers if (number in self._inverted) == is_inverted]
            self._scans.update(self._survey(alike, True, is_inverted))
        for page in [self._found[number] for number in numbers if number in self._found]:
            size = self._size(page.number, page)
            self._locate(page.number, Span(page.start - size, page.stop + size))
        self._sweep()

    def _add_scans(self, numbers: Sequence[int]) -> None:
        self._scans.update(self._survey([number for number in numbers if number not in self._scans], False, False))

    def _locate(self, number: int, window: Span | None) -> bool:
        if matches := self._text.locate(self._scans[number], window, number / max(self._count - 1, 1)):
            self._found[number] = _Located(number, self._scans[number], matches)
        return bool(matches)

    def _size(self, number: int, beside: _Located) -> int:
        return _SLACK + round(beside.rate * max(sum(self._scans[number].lengths), sum(beside.scan.lengths)))

    def _sweep(self) -> None:
        """A few words may stand in many places, so a scan that has no more is sought only between its neighbours."""
        sparse = {number for number, scan in self._scans.items() if sum(scan.lengths) < _SPARSE}
        if self._found.keys() - sparse:
            self._found = {number: page for number, page in self._found.items() if number not in sparse}
        for step in (1, -1):
            last = None
            for number in range(self._count)[::step]:
                if last and number not in self._found and number not in sparse:
                    size, edge = self._size(number, last), last.stop if step > 0 else last.start
                    self._locate(number, Span(*sorted((edge - step * size // 3, edge + step * int(_REACH * size)))))
                last = self._found.get(number, last)
        self._found = {page.number: self._found[page.number] for page in self._without_overlaps()}
        for one, other in pairwise([-1, *sorted(self._found), self._count]):
            self._fill(range(one + 1, other), self._found.get(one), self._found.get(other))

    def _fill(self, numbers: range, before: _Located | None, after: _Located | None) -> None:
        start, stop = before.firm.stop if before else 0, after.firm.start if after else len(self._text.folded)
        for number in numbers:
            ends = {Span(start, min(stop, start + MOST_LETTERS)), Span(max(start, stop - MOST_LETTERS), stop)}
            if start < stop and any(self._locate(number, window) for window in sorted(ends)):
                start = self._found[number].firm.stop

    def _without_overlaps(self) -> list[_Located]:
        """A catchword or a running title matches a neighbour's words, and a page that was scanned twice all of them."""
        pages: list[_Located] = []
        for found in sorted(self._found.values(), key=lambda each: (each.start, each.number)):
            page = _Located(found.number, found.scan, list(found.matches))
            while pages and page.matches and page.start < pages[-1].stop - _TRIFLE:
                earlier = pages[-1]
                weaker = min(page, earlier, key=lambda each: sum(match.score for match in each.matches))
                shared = min(page.firm.stop, earlier.firm.stop) - max(page.firm.start, earlier.firm.start)
                if 2 * shared > weaker.firm.stop - weaker.firm.start:
                    weaker.matches.clear()
                elif earlier.matches[-1].score < page.matches[0].score:
                    earlier.matches.pop()
                else:
                    page.matches.pop(0)
                if not earlier.matches:
                    pages.pop()
            pages += [page] if page.matches else []
        return pages

    def pieces(self) -> Iterator[Piece]:
        start, is_sure = 0, True
        pages, letters = self._without_overlaps(), self._text.folded
        feet = sum(letters[page.stop - 1].isdigit() for page in pages)
        heads = sum(letters[page.start].isdigit() for page in pages)
        is_known = max(feet, heads) > max(_USUALLY * min(feet, heads), _NUMBERED * len(pages), 1)
        numbering = Numbering(feet - heads > 1, is_known)
        for before, after in pairwise([None, *pages, None]):
            between, division = self._divide(before, after, numbering)
            if between and any(sum(page.scan.lengths) < _SPARSE for page in (before, after) if page):
                division = division._replace(is_foot_sure=False, is_head_sure=False)  # title leaves are much alike
            owners = [before.number if before else None, *between, None]
            for number, place in zip(owners, division.places, strict=False):
                if (stop := self._text.cut_at(place)) > start:
                    yield Piece(start, stop, number, is_sure and division.is_foot_sure and number is not None)
                start, is_sure = max(start, stop), False
            is_sure = division.is_head_sure

    def _divide(
        self, before: _Located | None, after: _Located | None, numbering: Numbering
    ) -> tuple[list[int], Division]:
        """The scans between two pages that were not found but may have text, and the cuts."""
        letters, pages = self._text.folded, list(filter(None, (before, after)))
        start, stop = before.anchors[-1].start if before else 0, after.anchors[0].stop if after else len(letters)
        numbers = range(before.number + 1 if before else 0, after.number if after else self._count)
        rate = float(np.mean([page.rate for page in pages]))
        is_next = not any(number in self._found for number in numbers)
        between = {n: _readings(self._scans[n], rate) for n in numbers if is_next and self._scans[n].lengths}
        if sum(len(line[-1]) for lines in between.values() for line in lines) > MOST_LETTERS:
            between = {}
        gap = Gap(self._text, Span(start, max(start, stop)), max(page.line_letters for page in pages), numbering)
        foot, head = before.edge(letters, 1) if before else None, after.edge(letters, -1) if after else None
        return list(between), gap.divide(foot, [Edge([Block(lines, 0)]) for lines in between.values()], head)
