"""Placing the cut between two pages, by aligning the last lines of one and the first of the next with the text.

Scores are log odds. A line may be missing from the text, as a running title or a catchword is, and the text may have
words that were not detected. The cut is sure if every other place scores clearly less.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from churro_ds.ocr.alignment.book_search import BookText
from churro_ds.ocr.alignment.reflow import Span
from churro_ds.ocr.centrelines import Reals

UNREAD = "?"  # stands for any letter in a line that was not read
MOST_LETTERS = 6000  # of the lines at one cut, and of the text beside each of its pages

_CHANCE = 0.12  # that two letters are the same
_INDEL, _UNREAD_INDEL = -0.7, -0.27  # besides a mismatch
_NOT_IN_TEXT, _NOT_IN_TEXT_LETTER = -0.5, -0.15  # for a line, when the text has others of its block
_UNDETECTED, _UNDETECTED_LETTER = -3.0, -0.3
_ON_NO_SCAN, _ON_NO_SCAN_LETTER = -25.0, -0.07
_AT_AN_END = -4.0  # of the book, where an edition has words of its own
_UNFOUND = -3.0  # for text on a scan that was not found
_WITHIN_WORD, _WITHIN_LINE = -1.5, -2.0
_AT_HEAD = -1.0  # more goes undetected at the foot
_NUMBER = 1.5
_INITIAL = -1.5  # that a page begins with a large one, which the detector missed
_SURE = 2.5


class Block(NamedTuple):
    """Lines that the text has here together, or not at all."""

    lines: Sequence[Sequence[str]]  # the alternative readings of each
    prior: float


class Edge(NamedTuple):
    """The lines at one end of a page, or all those of a scan that was not found."""

    blocks: list[Block]
    accuracy: float = 0.45  # the share of the letters that are read rightly


class Numbering(NamedTuple):
    """Where the book's folio numbers stand."""

    is_at_foot: bool
    is_known: bool


class Division(NamedTuple):
    places: list[int]  # where the first page ends, and then each scan between. One more leaves text on no scan
    is_foot_sure: bool
    is_head_sure: bool


class Gap:
    """The text from the last long line of one page to the first of the next."""

    def __init__(self, text: BookText, span: Span, line_letters: float, numbering: Numbering) -> None:
        near = range(span.start, min(span.start + MOST_LETTERS, span.stop))
        self._places = np.array([*near, *range(max(near.stop, span.stop - MOST_LETTERS), span.stop + 1)])
        self._letters = np.array([ord(text.folded[place]) for place in self._places[:-1]])
        is_edge = np.array([text.is_between_words(place) for place in self._places])
        self._words = np.cumsum(is_edge) - is_edge  # a cut within a word moves to its end
        is_in_line = np.array([0 < text.line_around(place) < 1.3 * line_letters for place in self._places])
        self._breaks = _WITHIN_WORD * ~is_edge + _WITHIN_LINE * is_in_line
        # The detector often misses a lone folio number, which stands where the book's others do.
        is_digit = np.array([text.folded[each : each + 1].isdigit() for each in self._places - numbering.is_at_foot])
        self._cuts = 2 * self._breaks + (is_digit & is_edge) * (_SURE * numbering.is_known + _NUMBER)
        self._initials = np.array([_INITIAL if text.is_initial(place) else -np.inf for place in self._places[:-1]])

    def divide(self, foot: Edge | None, between: Sequence[Edge], head: Edge | None) -> Division:
        """At the start or the end of the book there is only one page."""
        size = len(self._places)
        before = self._align(_only(0, size), foot) + self._cuts
        after = self._align(_only(0, size), head, step=-1, prior=_AT_HEAD)[::-1]
        if head:
            after[:-1] = np.maximum(after[:-1], after[1:] + self._initials)
        # Either the scans share the text, or those that were not found have none and some is on no scan.
        rests = [after]
        for edge in reversed(between):
            with_it = self._align((rests[0] + self._cuts)[::-1], edge, step=-1)[::-1]
            rests.insert(0, np.maximum(with_it + _UNFOUND, rests[0]))
        ramp = _ON_NO_SCAN_LETTER * np.arange(size)
        rest = np.maximum.accumulate((after + self._cuts + ramp)[::-1])[::-1] - ramp
        rest = np.append(rest[1:], -np.inf) + (_ON_NO_SCAN if foot and head else _AT_AN_END)
        first, is_foot_sure = self._best(before + np.maximum(rest, rests[0]))
        if rest[first] > rests[0][first]:
            last, is_head_sure = self._best(np.where(np.arange(size) > first, after + self._cuts + ramp, -np.inf))
            is_clear = last - first > 3 * _ON_NO_SCAN / _UNDETECTED_LETTER  # a line or two may have been missed
            chosen, is_foot_sure, is_head_sure = [first, last], is_foot_sure and is_clear, is_head_sure and is_clear
            return Division(self._places[[first] * len(between) + chosen].tolist(), is_foot_sure, is_head_sure)
        chosen, is_head_sure = [first], is_foot_sure
        for edge, with_it, without in zip(between, rests, rests[1:], strict=False):
            if with_it[first] > without[first]:
                first, is_head_sure = self._best(self._align(_only(first, size), edge) + self._cuts + without)
            chosen.append(first)
        return Division(self._places[chosen].tolist(), is_foot_sure, is_head_sure)

    def _best(self, scores: Reals) -> tuple[int, bool]:
        best = int(scores.argmax())
        return best, bool(scores[best] - scores[self._words != self._words[best]].max(initial=-np.inf) >= _SURE)

    def _align(self, scores: Reals, edge: Edge | None, step: int = 1, prior: float = 0) -> Reals:
        """From the score of starting at each place, that of ending at each.

        With a step of -1 all runs backwards. `prior` is added for any words that were not detected.
        """
        if edge is None:
            return scores
        letters, breaks, ramp = self._letters[::step], self._breaks[::step], np.arange(len(scores))
        right, wrong = math.log(edge.accuracy / _CHANCE), math.log((1 - edge.accuracy) / (1 - _CHANCE))

        def skip_text(cells: Reals, cost: float) -> Reals:
            return np.asarray(np.maximum.accumulate(cells - cost * ramp) + cost * ramp)

        def with_undetected(cells: Reals) -> Reals:
            return np.asarray(np.maximum(cells, skip_text(cells, _UNDETECTED_LETTER) + _UNDETECTED + prior))

        def match(cells: Reals, reading: str) -> Reals:
            for letter in reading[::step]:
                gains = 0 if letter == UNREAD else np.where(letters == ord(letter), right, wrong)
                indel = _UNREAD_INDEL if letter == UNREAD else _INDEL + wrong
                diagonal, cells = np.add(cells[:-1], gains), cells + indel
                np.maximum(cells[1:], diagonal, out=cells[1:])
                cells = skip_text(cells, indel)
            return np.asarray(cells + breaks)

        for block in edge.blocks[::step]:
            cells = scores
            for readings in block.lines[::step]:
                absent = cells + _NOT_IN_TEXT + _NOT_IN_TEXT_LETTER * len(readings[0])
                cells = np.max([absent, *(match(with_undetected(cells), reading) for reading in readings)], axis=0)
            scores = np.maximum(scores, cells + block.prior)
        return with_undetected(scores)


def _only(place: int, size: int) -> Reals:
    return np.where(np.arange(size) == place, 0, -np.inf)
