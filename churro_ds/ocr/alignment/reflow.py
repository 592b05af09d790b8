"""Finding where the scan's lines break in a text that runs on, by aligning their readings with it letter by letter."""

from collections.abc import Callable, Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
import regex
from rapidfuzz.distance import Indel, LCSseq
from rapidfuzz.fuzz import partial_ratio_alignment
from scipy.ndimage import maximum_filter1d

from churro_ds.ocr.alignment.layout import Candidate, Layout
from churro_ds.similarity.shingles import fold

# An edition spells out abbreviations, so a letter that only the text has costs least.
_MATCH, _MISMATCH, _ONLY_READ, _ONLY_IN_TEXT = 8, -6, -7, -4
_SKIP = -1  # for each letter of a line that is not in the text
_JUMP = -44  # to another place in the text
_WITHIN_WORD, _AFTER_HYPHEN = -13, -7  # for a break inside a word with no hyphen, and between words despite one
_NEAR_EDGE = -7
_BEFORE_CAPITAL = 2
_LEAST_LIKE, _LEAST_LIKE_ANYWHERE = 35, 60  # percent, of a reading and its place in the text
_BITS = 24  # a cell holds a score, and in its low bits where in the text its line began
_NEVER = -(1 << 60)

_HYPHEN = regex.compile(r"\w\s?[-‐‑¬⸗=~]\s*$")
UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Khmer}\p{Tibetan}\p{Lao}\p{Myanmar}]")
# Signs that touch a word after a space, or that stand alone and mostly begin a line. Without spaces, only brackets.
_ALONE = r"(?:[\p{Ps}\p{Pi}¶⁋§&⁊¿¡–—]\S*|[*†‡]+\)?)"
_OPENING = regex.compile(rf"(?:(?<=\s)(?:{_ALONE}\s+)*\S*|[\p{{Ps}}\p{{Pi}}]*)$", regex.REVERSE)
_EDGE = r"[^\p{L}\p{N}]*"
_FIRST_SIGNS, _LAST_SIGNS = regex.compile(_EDGE), regex.compile(_EDGE + "$", regex.REVERSE)


class Span(NamedTuple):
    start: int
    stop: int


class IndexedText:
    """A text's folded letters, and the way back from them."""

    def __init__(self, text: str) -> None:
        self.text = text
        codes, folds = _code_points(text), {ord(character): fold(character) for character in set(text)}
        self.folded = text.translate(folds)
        self.letters = _code_points(self.folded)

        def measure(function: Callable[[str], int]) -> np.ndarray:
            table = np.zeros(max(folds, default=0) + 1, np.int8)
            table[list(folds)] = [function(chr(code)) for code in folds]
            return np.asarray(table[codes])

        def matches(pattern: str) -> np.ndarray:
            return measure(lambda character: bool(regex.match(pattern, character))) > 0

        def find_next(pattern: str) -> np.ndarray:
            """After each letter but the last."""
            found = np.where(matches(pattern), offsets, len(text))
            return np.append(np.minimum.accumulate(found[::-1])[-2::-1], np.int32(len(text)))[before]

        offsets = np.arange(len(text), dtype=np.int32)
        self._places = offsets.repeat(measure(lambda character: len(folds[ord(character)])))
        before, after = self._places[:-1], self._places[1:]
        self.costs = np.zeros(len(before) + 2, np.int16)
        """Of a break before each letter and after the last."""
        self.costs[1:-1][(find_next(r"[^\p{M}'’]") >= after) & ~matches(UNSPACED.pattern)[after]] = _WITHIN_WORD
        is_conjunct = find_next("्") < np.minimum(find_next(r"\P{M}"), after)
        self.costs[1:-1][is_conjunct | (before == after)] = 3 * _WITHIN_WORD  # or a ligature
        # A word is seldom broken a letter or two from its edge, where a speck or a misreading would put the break.
        is_free = self.costs == 0
        for reach in (3, 5):
            self.costs[maximum_filter1d(is_free, reach) & ~is_free] += _NEAR_EDGE
        # A verse begins with a capital, which often stands apart and is not read.
        self.costs[:-1][is_free[:-1] & matches(r"\p{Lu}")[self._places]] = _BEFORE_CAPITAL

    def offset(self, letter: int, before: str = "", after: str = "") -> int:
        """Where a break before this letter falls in the text.

        Signs between two words go to the line whose reading shows them, or else to where they usually stand.
        """
        if not 0 < letter < len(self._places):
            return len(self.text) if letter else 0
        start, stop = int(self._places[letter - 1]) + 1, int(self._places[letter])
        if (newline := self.text.rfind("\n", start, stop)) >= 0:
            return newline + 1
        gap = self.text[start:stop]
        usual = len(gap) - len(_OPENING.findall(gap)[0])
        last, first = _LAST_SIGNS.findall(before)[0], _FIRST_SIGNS.findall(after)[0]
        cuts = (usual, *(space.end() for space in regex.finditer(r"\s+", gap) if last or first))
        return min(start, stop) + max(cuts, key=lambda cut: _shared(gap[:cut], last) + _shared(gap[cut:], first))


def _shared(signs: str, read: str) -> int:
    """Recognisers confuse the kinds of dashes, and of quotation marks."""
    one, other = (regex.sub(r"\p{Pd}", "-", regex.sub(r"[\p{Pi}\p{Pf}„]", '"', each)) for each in (signs, read))
    return LCSseq.similarity("".join(one.split()), other)


def _code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.int32)


def locate_readings(readings: Sequence[str], text: IndexedText) -> list[Span | None]:
    """The folded letters that each reading stands for. It goes on from the last, jumps elsewhere, or is left out."""
    size = len(text.letters) + 1
    positions, ramp = np.arange(size), np.arange(size) * (_ONLY_IN_TEXT << _BITS)
    best, steps = np.where(positions, _JUMP // 2, 0), []
    for reading in readings:
        letters, origin = fold(reading), int(best.argmax())
        jumped = best[origin] + _JUMP + text.costs
        is_jump = jumped > best
        cells = np.maximum.accumulate((np.maximum(best, jumped) << _BITS) + positions - ramp) + ramp
        for letter in letters:
            diagonal = cells[:-1] + np.where(text.letters == ord(letter), _MATCH << _BITS, _MISMATCH << _BITS)
            cells += _ONLY_READ << _BITS
            np.maximum(cells[1:], diagonal, out=cells[1:])
            cells = np.maximum.accumulate(cells - ramp) + ramp
        starts, costs = cells & ((1 << _BITS) - 1), text.costs
        if _HYPHEN.search(reading):  # printers do break off two letters, as in "de-"
            costs = np.where(costs >= 0, costs + _AFTER_HYPHEN, np.minimum(costs - _WITHIN_WORD - _NEAR_EDGE, 0))
        matched = np.where(starts < positions, (cells >> _BITS) + costs, _NEVER)
        skipped = best + _SKIP * len(letters)
        best = np.maximum(matched, skipped)
        steps.append((np.where(matched > skipped, starts, -1).astype(np.int32), is_jump, origin))
    spans: list[Span | None] = []
    stop = int((best + np.where(positions == size - 1, 0, _JUMP // 2)).argmax())
    for starts, is_jump, origin in reversed(steps):
        start = int(starts[stop])
        spans.append(Span(start, stop) if start >= 0 else None)
        if start >= 0:
            stop = origin if is_jump[start] else start
    return spans[::-1]


def chain_lines(layout: Layout, is_rtl: bool) -> list[int]:
    """The layout's lines, each followed by the one below it wherever there is one. The text orders these blocks."""
    lines = sorted(layout.lines, key=lambda number: layout.candidates[number].row.y.mean())
    candidates = [layout.candidates[number] for number in lines]
    chances = layout.successors(is_rtl)[lines][:, lines].toarray()
    left, right = np.array([(each.left, each.right) for each in candidates]).T
    # The fragments of a line come before the line below, but a column's next line comes before the next column.
    is_beside = np.array([[one.row is other.row for other in candidates] for one in candidates])
    is_fragment = _find_fragments(candidates, layout.line_height)
    is_fragment = is_fragment.T if is_rtl else is_fragment
    earliness = (right if is_rtl else -left) / (100 * right.max())
    order, current, is_left = [], 0, np.ones(len(lines), np.bool_)
    while is_left.any():
        while (before := is_fragment[:, current] & is_left).any():
            current = int(before.argmax())
        order.append(lines[current])
        is_left[current] = False
        following = (np.where(is_fragment[current], 1, chances[current] * ~is_beside[current]) > 0.02) * is_left
        scores = np.where(is_fragment[current], 2, chances[current]) + earliness
        later = int(np.where(following, scores, -np.inf).argmax() if following.any() else is_left.argmax())
        if following.any() and not is_fragment[current, later]:
            # A long line is the likelier to follow, but a paragraph's last word may lie between.
            is_between = following & (chances[current] >= 0.5) & (chances[:, later] > 0.02) & ~is_beside[later]
            order += [lines[each] for each in np.flatnonzero(is_between)]
            is_left &= ~is_between
        current = later
    return order


def _find_fragments(lines: Sequence[Candidate], height: float) -> np.ndarray:
    """Whether each line goes on to the right in each other. Lines nearby cross a gap between words, and no gutter."""
    left, right, level = np.array([(each.left, each.right, each.row.y[each.start]) for each in lines]).T
    numbers = {each.segments.start: number for number, each in enumerate(lines)}
    is_fragment = np.zeros((len(lines),) * 2, np.bool_)
    for one, line in enumerate(lines):
        if (other := numbers.get(line.segments.stop)) is not None and lines[other].row is line.row:
            is_near = np.abs(level - level[other]) < 4 * height
            is_near[[one, other]] = False
            before, after = is_near & (left < right[one]), is_near & (right > left[other])
            is_gutter = before.any() and after.any() and not (before & after).any()
            is_initial = right[one] - left[one] < 2 * height and left[other] - right[one] < 2 * height
            is_fragment[one, other] = is_initial or not is_gutter
    return is_fragment


def _order_by_text(
    lines: list[Candidate],
    located: list[tuple[Span, Candidate]],
    layout: Layout,
    read: Callable[[Candidate], str],
    folded: str,
) -> list[Candidate]:
    """A note is too short to pay for a jump, so it is sought in what the other lines leave. Empty if none is found."""
    left, placed = list(folded), list[tuple[int, Candidate]]()
    by_segments = {each.segments: each for each in layout.candidates}

    def claim(line: Candidate, span: Span, least: float) -> bool:
        letters, part = fold(read(line)), "".join(left[span.start : span.stop])
        if not (found := partial_ratio_alignment(letters, part, score_cutoff=least)):
            return False
        start, stop = span.start + found.dest_start, span.start + found.dest_end
        left[start:stop] = " " * (stop - start)
        placed.append((start + stop, line))
        return True

    def without_notes(line: Candidate, span: Span) -> Candidate:
        """The detector runs a note in the margin into the line beside it."""
        first, last = line.segments.start, line.segments.stop
        parts = (by_segments.get(range(one, other)) for one, other in combinations(range(first, last + 1), 2))
        return min(
            (line, *filter(None, parts)), key=lambda part: Indel.distance(fold(read(part)), folded[slice(*span)])
        )

    strays = {id(line): line for line in lines}
    for span, line in sorted(located, key=lambda pair: -len(read(pair[1]))):
        if claim(body := without_notes(line, span), span, _LEAST_LIKE):
            del strays[id(line)]
            ends = range(line.segments.start, body.segments.start), range(body.segments.stop, line.segments.stop)
            strays |= {id(part): part for part in map(by_segments.get, ends) if part}
    count = len(placed)
    for line in sorted(strays.values(), key=lambda line: -len(read(line))):
        if (letters := len(fold(read(line)))) >= 2:
            claim(line, Span(0, len(folded)), _LEAST_LIKE_ANYWHERE + 40 / letters)
    return [line for _, line in sorted(placed, key=lambda pair: pair[0])] if len(placed) > count else []


def find_breaks(text: str, layout: Layout, readings: Sequence[str], is_rtl: bool) -> list[int]:
    """The offsets in the text at which a line of the scan begins or ends. `readings` has one for each segment."""
    indexed = IndexedText(text)

    def read(line: Candidate) -> str:
        return " ".join(readings[segment] for segment in line.segments[:: -1 if is_rtl else 1])

    def locate(lines: list[Candidate]) -> list[tuple[Span, Candidate]]:
        spans = locate_readings(list(map(read, lines)), indexed)
        return sorted(((span, line) for span, line in zip(spans, lines, strict=True) if span), key=lambda pair: pair[0])

    lines = [layout.candidates[number] for number in chain_lines(layout, is_rtl)]
    located = locate(lines)
    if reordered := _order_by_text(lines, located, layout, read, indexed.folded):
        located = locate(reordered)
    breaks = {edge for span, _ in located for edge in span}
    for (span, line), (later, other) in pairwise(located):
        if span.stop == later.start and line.row is other.row and (other.left < line.left) == is_rtl:
            breaks.discard(span.stop)  # two fragments of one line
    before, after = ({span[edge]: read(line) for span, line in located} for edge in (1, 0))
    return sorted({indexed.offset(letter, before.get(letter, ""), after.get(letter, "")) for letter in breaks})
