"""Detected writing that no line's polygon covers, without what is no part of the page's text."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import regex
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from churro_ds.ocr.centrelines import Centrelines, Mask, Size
from churro_ds.ocr.scan_reader import Detection, Snippet
from churro_ds.similarity.shingles import fold
from churro_ds.stages.audit.spot_check import SURE, SpotCheck, cut_strip

_WORD_GAP = 1.5  # line heights
_LEAST_HEIGHTS_LONG = 3  # shorter ones are folio numbers, initials and stray marks
_LEAST_SCORE = 0.7
_LEAST_INK = 0.5  # of the page's own: show-through is fainter
_OTHER_PAPER = 0.25  # a ruler, a colour chart and a credit line lie beside the page
_WHITE = 0.97  # no paper is, beside a page that is not: it is a band that a library has added
_CUT_OFF, _EDGE = 0.015, 0.06  # of the image's side

_LATIN_WORD = regex.compile(r"\p{Latin}{2}")
_CREDIT = regex.compile(
    r"(?i)gallica|bnf\.|bibli[od]|th[eè]que nat|library|digiti[sz]|google"
    r"|https?:|www\.|©|creative com|urn:|gef[oö]rdert"
)

LINE_HEIGHTS_LONG = 5  # two or three words, which is the least that counts as a line
_MOST_READ = 6


@dataclass(frozen=True)
class DetectedRow:
    centrelines: Centrelines
    score: float
    ink: float
    paper: np.ndarray

    @property
    def box(self) -> np.ndarray:
        """The top left and bottom right corners."""
        margin = self.centrelines.line_height / 2
        return np.array([self.centrelines.xy.min(axis=0) - margin, self.centrelines.xy.max(axis=0) + margin])


def gather_rows(writing: Detection, chosen: Mask) -> list[DetectedRow]:
    """The chosen points, joined across the gaps between words."""
    indices = np.flatnonzero(chosen)
    if not len(indices):
        return []
    centrelines = writing.centrelines[indices]
    reach = np.array([_WORD_GAP, 0.3]) * writing.centrelines.line_height
    # Lines of the two directions are measured differently, and are kept far apart.
    placed = np.where(centrelines.is_vertical[:, None], centrelines.xy / reach[::-1] + 1e6, centrelines.xy / reach)
    pairs = KDTree(placed, balanced_tree=False).query_pairs(1, output_type="ndarray")
    _, numbers = connected_components(coo_array((np.ones(len(pairs)), pairs.T), (len(placed),) * 2), directed=False)
    along = np.where(centrelines.is_vertical, centrelines.xy[:, 1], centrelines.xy[:, 0])
    order = np.lexsort((along, numbers))
    rows = []
    for part in np.split(indices[order], np.flatnonzero(np.diff(numbers[order])) + 1):
        row = writing.centrelines[part]
        if row.length >= _LEAST_HEIGHTS_LONG * max(row.line_height, 0.7 * writing.centrelines.line_height):
            looks = float(writing.score[part].mean()), float(writing.ink[part].mean()), writing.paper[part].mean(axis=0)
            rows.append(DetectedRow(row, *looks))
    return rows


def keep_page_text(
    rows: list[DetectedRow], writing: Detection, body: Mask, line_length: float, size: Size
) -> list[DetectedRow]:
    """Without show-through, rulers, credit lines and slivers of the facing page. `body` is known to be the page's."""
    ink, paper = np.median(writing.ink[body]), np.percentile(writing.paper[body], (3, 97), axis=0)
    runs_down = bool(writing.centrelines.is_vertical[body].mean() > 0.5)
    low, high = np.percentile(writing.centrelines.xy[body], (1, 99), axis=0)
    along = int(runs_down)

    def is_sliver(row: DetectedRow) -> bool:
        """Cut off by the image's edge, or a few letters that vanish into the gutter near it."""
        (start, stop), slack = row.box[:, along], row.centrelines.line_height
        gaps = [start if stop < low[along] + slack else np.inf]
        gaps.append(size[along] - stop if start > high[along] - slack else np.inf)
        gap, length = min(gaps) / size[along], (stop - start) / line_length
        return bool((gap < _CUT_OFF and length < 0.85) or (gap < _EDGE and length < 0.4))

    def is_credit(row: DetectedRow) -> bool:
        start, stop = row.box[:, 1]
        is_at_edge = (start > high[1] and stop > (1 - _EDGE) * size[1]) or (stop < low[1] and start < 0)
        return bool(is_at_edge and _stands_alone(row, writing.centrelines))

    return [
        row
        for row in rows
        if row.score >= _LEAST_SCORE
        and row.ink >= _LEAST_INK * ink
        and np.abs(row.paper - row.paper.clip(*paper)).max() < _OTHER_PAPER
        and not (row.paper.min() > _WHITE and np.median(writing.paper[body].min(axis=1)) < _WHITE - 0.05)
        and not (is_sliver(row) or is_credit(row))
    ]


def total_length(rows: Iterable[DetectedRow]) -> float:
    return sum(row.centrelines.length for row in rows)


def _stands_alone(row: DetectedRow, writing: Centrelines) -> bool:
    distance = np.abs(writing.xy[:, 1] - row.box[:, 1].mean()) / writing.line_height
    return bool(writing.step[(distance > 0.7) & (distance < 2)].sum() < 0.3 * row.centrelines.length)


def is_furniture(snippet: Snippet) -> bool:
    """Whether the words are a library's credit or stamp."""
    return bool(_CREDIT.search(snippet.text))


def has_words(snippet: Snippet) -> bool:
    """Ornaments and leader dots read as nothing, or as a few doubtful ideographs."""
    least_confidence = 0.5 if _LATIN_WORD.search(snippet.text) else 0.8
    return snippet.confidence >= least_confidence and sum(map(str.isalpha, fold(snippet.text))) >= 5


@dataclass(frozen=True)
class Omission:
    coverage: float
    is_major: bool = False  # two or more lines of real text
    rows: tuple[DetectedRow, ...] = ()


def find_uncovered(
    writing: Detection, outlines: Centrelines, sample: SpotCheck, *, may_read: bool = True
) -> Omission | None:
    """None where it cannot be told."""
    is_covered = _find_covered(writing.centrelines, outlines)
    if not is_covered.any():
        return None
    body = writing.centrelines[is_covered]
    rows = keep_page_text(
        gather_rows(writing, ~is_covered), writing, is_covered, outlines.line_length, sample.reader.size
    )
    rows = _discount_unoutlined(rows, outlines, sample.text.lines)
    if is_major(rows, body, outlines.line_length) or total_length(rows) > 0.1 * body.length:
        if not may_read:
            return None
        rows = _keep_words(rows, outlines, sample)
    # The detector misses faint lines, and those that have outlines are known to be there.
    covered = max(body.length, outlines.length)
    return Omission(covered / (covered + total_length(rows)), is_major(rows, body, outlines.line_length), tuple(rows))


def _discount_unoutlined(rows: list[DetectedRow], outlines: Centrelines, lines: list[str]) -> list[DetectedRow]:
    """A line that has text and no outline, such as one added in review, accounts for as much uncovered writing."""
    if len(rows) <= sum(len(line) >= 8 for number, line in enumerate(lines) if number not in outlines.line):
        return []  # as with a title, whose letters are too large to go by their number
    outlined = sum(len(lines[number]) for number in np.unique(outlines.line))
    spare = (sum(map(len, lines)) - outlined) * outlines.length / max(outlined, 1)
    kept = []
    for row in sorted(rows, key=lambda row: -row.centrelines.length):
        if spare >= 0.6 * row.centrelines.length:
            spare -= row.centrelines.length
        else:
            kept.append(row)
    return kept


def _find_covered(writing: Centrelines, outlines: Centrelines) -> Mask:
    distance, nearest = outlines.tree.query(writing.xy)
    is_inside = distance < 0.7 * np.maximum(outlines.height[nearest], writing.line_height)
    # A tall outline reaches over the next line too, but it holds only the one that is nearest to its middle.
    gap = np.abs(writing.xy - outlines.xy[nearest])
    across = np.where(outlines.is_vertical[nearest], gap[:, 0], gap[:, 1])
    is_taken = (writing.tree.query(outlines.xy)[0][nearest] < across / 2) & (across > 0.5 * writing.line_height)
    covered: Mask = is_inside & ~is_taken
    return covered


def is_major(rows: list[DetectedRow], body: Centrelines, line_length: float) -> bool:
    """Less is asked of lines amid the text: around it lie running titles, shelf marks and signatures."""
    lines = [
        row
        for row in rows
        if row.centrelines.length >= min(LINE_HEIGHTS_LONG * row.centrelines.line_height, 0.4 * line_length)
    ]
    if not lines:
        return False
    middles = np.array([row.box.mean(axis=0) for row in lines])
    is_amid = ((body.xy.min(axis=0) < middles) & (middles < body.xy.max(axis=0))).all(axis=1)
    levels = np.sort(
        [middle[0 if row.centrelines.is_vertical[0] else 1] for row, middle in zip(lines, middles, strict=True)]
    )
    count = 1 + int((np.diff(levels) > min(row.centrelines.line_height for row in lines) / 2).sum())
    count += sum(
        row.centrelines.length > 1.6 * np.ptp(row.centrelines.xy, axis=0).max() for row in lines
    )  # two in one row
    length = total_length(lines)
    if length >= 0.14 * body.length or count >= 3:
        return True
    return count == 2 and bool(is_amid.all() or length >= 1.3 * line_length)


def _keep_words(rows: list[DetectedRow], outlines: Centrelines, sample: SpotCheck) -> list[DetectedRow]:
    """Read the longest rows, to tell words from ornaments, music and credits. The rest go with the majority."""
    longest = sorted(rows, key=lambda row: -row.centrelines.length)
    kept = [
        row
        for row in longest[:_MOST_READ]
        if _is_text(row, sample) and not _is_beside_its_outline(row, outlines, sample)
    ]
    return kept + longest[_MOST_READ:] if len(kept) >= _MOST_READ / 2 else kept


def _is_beside_its_outline(row: DetectedRow, outlines: Centrelines, sample: SpotCheck) -> bool:
    """A carelessly drawn outline misses its line or stops short, or the line has none, yet it is transcribed."""
    near = outlines.tree.query_ball_point(
        row.centrelines.xy[[0, len(row.centrelines) // 2, -1]], 1.5 * outlines.line_height
    )
    snippet = sample.read_aside(row.centrelines)
    lines = {int(outlines.line[index]) for found in near for index in found}
    lines |= set(range(len(sample.text.lines))) - set(outlines.line.tolist())
    return any(sample.text.score(snippet, line) >= SURE for line in lines)


def _is_text(row: DetectedRow, sample: SpotCheck) -> bool:
    """By PP-OCRv6 in any script: libraries stamp in Latin letters, and Tesseract sees words in ornaments."""
    with sample.reader.with_stock():
        snippet, is_vertical = sample.read_aside(row.centrelines), row.centrelines.is_vertical[0]
        if is_vertical and snippet.confidence < 0.9:  # a note in the margin runs up as often as down
            other_way = sample.reader.read(cut_strip(row.centrelines, 0.8).quad(is_flipped=not sample.is_flipped))
            snippet = max(snippet, other_way, key=lambda read: read.confidence * len(read.text))
        is_readable = sample.reader.can_read(sample.text.whole)
    if is_furniture(snippet) or has_words(snippet):
        return not is_furniture(snippet)
    if row.score < 0.9 or snippet.confidence >= 0.9:
        return False
    # The detector is sure and the recogniser is not. That is writing, unless the page's own lines read far better.
    heights_long = row.centrelines.length / row.centrelines.line_height
    best = max((read.confidence for _, read in sample.read if has_words(read)), default=0)
    has_letters = sum(letter.isascii() and letter.isalpha() for letter in snippet.text) >= 2
    is_long = heights_long >= (12 if best > 0.93 and not is_vertical else 6)
    return not is_readable or (is_long and (has_letters or best < 0.7 or heights_long >= 16))
