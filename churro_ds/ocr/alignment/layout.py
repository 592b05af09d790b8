"""The scan's side of alignment: detected lines, straightened, and the stretches of them that may be a line of text.

Everything here is in pixels of the image after it is rotated so that its lines run across.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from PIL import Image
from scipy import ndimage, sparse, special

from churro_ds.ocr.centrelines import Centrelines, Mask, Reals, quantile

# Lengths are in line heights.
_LONGEST_LINK = 25  # an entry and its price may be one line of the text
_OVERHANG = 0.6  # the detector's core stops short of a line's ends
_NARROWEST_GUTTER, _WIDE_GAP = 0.2, 0.9
_WIDEST_SPACE = 0.7  # the text has one space for a gap of any width
_STRIP_ROWS, _STRIP_HEIGHT = 32, 1.6
_MARGIN = 0.3
_MOST_SEGMENTS = 8  # in one candidate
_PAIRS_AT_ONCE = 30_000  # of candidates


@dataclass(frozen=True)
class Row:
    """Writing at one level. It may cross a gutter, or take in a note in the margin."""

    x: Reals  # of each column of the straightened strip
    y: Reals  # of the middle of the small letters
    height: float
    x_height: float
    is_inked: Mask
    ink: Reals  # the strip
    small_letters: tuple[int, int]  # their rows in it

    @cached_property
    def runs(self) -> np.ndarray:
        """The first and the last-but-one column of each run of ink."""
        return np.flatnonzero(np.diff(self.is_inked, prepend=False, append=False)).reshape(-1, 2)

    @cached_property
    def is_counted(self) -> Mask:
        """Every column but the middles of wide gaps."""
        return np.asarray(ndimage.maximum_filter1d(self.is_inked, round(_WIDEST_SPACE * _STRIP_ROWS / _STRIP_HEIGHT)))


@dataclass(frozen=True)
class Candidate:
    """Neighbouring segments of a row. A segment is the ink between two gaps at which a line might end."""

    row: Row
    start: int  # columns of the row
    stop: int
    segments: range  # numbered through the page
    log_prior: float
    is_likely_end: bool

    @property
    def left(self) -> float:
        return float(self.row.x[self.start])

    @property
    def right(self) -> float:
        return float(self.row.x[self.stop - 1])

    @cached_property
    def columns(self) -> np.ndarray:
        return self.start + np.flatnonzero(self.row.is_counted[self.start : self.stop])

    @cached_property
    def length(self) -> float:
        span = np.hypot(self.right - self.left, self.row.y[self.stop - 1] - self.row.y[self.start])
        return float(span * len(self.columns) / (self.stop - self.start)) + 1

    def joined(self, other: "Candidate") -> "Candidate | None":
        """With a fragment to its right that the detector put in another row, if that is what `other` is."""
        one, two = slice(self.start, self.stop), slice(other.start, other.stop)
        height = max(self.row.height, other.row.height)
        if other.left < self.right - height or abs(other.row.y[other.start] - self.row.y[self.stop - 1]) > 0.7 * height:
            return None
        x, y, is_inked, ink = (
            np.concatenate((getattr(self.row, name)[..., one], getattr(other.row, name)[..., two]), axis=-1)
            for name in ("x", "y", "is_inked", "ink")
        )
        return replace(
            self, row=replace(self.row, x=x, y=y, height=height, is_inked=is_inked, ink=ink), start=0, stop=len(x)
        )

    def spine(self) -> Reals:
        """A few points along its middle."""
        count = int(min(max(self.length / self.row.height / 3, 2), 12))
        columns = (np.arange(count) * ((self.stop - 1 - self.start) / (count - 1)) + self.start).round().astype(int)
        points = np.column_stack((self.row.x[columns], self.row.y[columns]))
        points[[0, -1], 0] += np.array([-_MARGIN, _MARGIN]) * self.row.height
        return points

    def polygon(self) -> Reals:
        spine, reach = self.spine(), min(max(1.2 * self.row.x_height, 0.46 * self.row.height), 0.58 * self.row.height)
        return np.concatenate((spine - np.array([0, 1.06 * reach]), spine[::-1] + np.array([0, 1.02 * reach])))

    def quad(self) -> Reals:
        polygon = self.polygon()
        return polygon[[0, len(polygon) // 2 - 1, len(polygon) // 2, -1]]

    def baseline(self) -> Reals:
        return np.add(self.spine(), (0, self.row.x_height / 2))


class Layout:
    def __init__(self, grey: Image.Image, centrelines: Centrelines, *, is_grid: bool = False) -> None:
        """In a grid of characters the gaps line up from row to row, and only wide ones are gutters."""
        self.line_height = centrelines.line_height
        reduction = max(1, int(self.line_height * _STRIP_HEIGHT / _STRIP_ROWS))
        pixels = np.asarray(grey.reduce(reduction))
        rows = (_straighten(pixels, reduction, centrelines[chain]) for chain in _link(centrelines))
        self.rows = [row for row in rows if len(row.runs)]
        self.candidates: list[Candidate] = []
        self.segments: list[Candidate] = []
        for row, breaks in zip(
            self.rows, _find_breaks(self.rows, _WIDE_GAP if is_grid else _NARROWEST_GUTTER), strict=True
        ):
            self._add_candidates(row, *breaks)
        self.length = sum(each.length for each in self.segments)
        self.lengths = np.array([each.length for each in self.candidates])
        self.priors = np.exp([each.log_prior for each in self.candidates])

    def _add_candidates(self, row: Row, gaps: np.ndarray, chances: Reals) -> None:
        starts, stops = [row.runs[0, 0], *gaps[:, 1]], [*gaps[:, 0], row.runs[-1, 1]]
        ends, joins, first = np.log([1, *chances, 1]) / 2, np.log1p(-chances), len(self.segments)
        for one in range(len(starts)):
            for last in range(one, len(starts)):
                if last - one < _MOST_SEGMENTS or last == len(gaps):
                    prior = ends[one] + ends[last + 1] + joins[one:last].sum()
                    segments, is_end = range(first + one, first + last + 1), last == len(gaps) or chances[last] > 0.25
                    candidate = Candidate(row, starts[one], stops[last], segments, prior, is_end)
                    self.candidates.append(candidate)
                    self.segments += [candidate] * (one == last)

    @cached_property
    def lines(self) -> list[int]:
        """The candidates that the rows fall into if the text has no say."""
        chosen: list[int] = []
        for number, each in enumerate(self.candidates):
            is_next = each.segments.start == (self.candidates[chosen[-1]].segments.stop if chosen else 0)
            if is_next and each.is_likely_end:
                chosen.append(number)
        return chosen

    @cached_property
    def membership(self) -> sparse.csr_array:
        """A row for each candidate, with a one for each of its segments."""
        pairs = [(number, segment) for number, each in enumerate(self.candidates) for segment in each.segments]
        return sparse.csr_array((np.ones(len(pairs)), tuple(np.transpose(pairs))))

    def successors(self, is_rtl: bool) -> sparse.csr_array:
        """For each candidate, the chance that the text's next line is each of the others nearby."""
        left, right = np.array([(each.left, each.right) for each in self.candidates]).T
        first_y, last_y = np.array([each.row.y[[each.start, each.stop - 1]] for each in self.candidates]).T
        slope, height = (last_y - first_y) / np.maximum(right - left, 1), self.line_height
        numbers = {id(row): number for number, row in enumerate(self.rows)}
        rows = np.array([numbers[id(each.row)] for each in self.candidates])
        entries, row_starts = [], np.flatnonzero(np.diff(rows, prepend=-1))
        for batch in np.array_split(np.arange(len(left)), 1 + len(left) ** 2 // _PAIRS_AT_ONCE):
            one = batch[:, None]
            start, stop = np.maximum(left, left[one]), np.minimum(right, right[one])
            middle = (start + stop) / 2
            own = first_y[one] + slope[one] * (middle.clip(left[one], right[one]) - left[one])
            drop = (first_y + slope * (middle.clip(left, right) - left) - own) / height
            is_below = (stop > start) & (drop > 0.4)
            # Rows in between count against a candidate, and blank paper does not.
            is_line = is_below & (stop - start > 0.3 * self.lengths[one])
            levels = np.sort(np.minimum.reduceat(np.where(is_line, drop, np.inf), row_starts, axis=1), axis=1)
            skipped = (levels.T[:3, :, None] < drop - 0.5).sum(axis=0)
            weight = np.where(is_below, np.where(is_line, 1, 0.5), 0.1 * ((drop > 0.4) & (drop < 4)))
            weight *= np.array([1, 0.04, 0.04**2, 0])[skipped]
            weight[(np.abs(drop) <= 0.4) & ((right < left[one]) if is_rtl else (left > right[one]))] = 0.15
            source, target = np.nonzero(weight)
            entries.append((weight[source, target], batch[source], target))
        weights, sources, targets = (np.concatenate(column) for column in zip(*entries, strict=True))
        return sparse.csr_array((weights, (sources, targets)), shape=(len(left),) * 2)


def as_candidate(pixels: np.ndarray, line: Centrelines) -> Candidate | None:
    """All the ink along a line whose place is known, if it has any."""
    row = _straighten(pixels, 1, line)
    return Candidate(row, row.runs[0, 0], row.runs[-1, 1], range(0), 0, True) if len(row.runs) else None


def _link(centrelines: Centrelines) -> list[np.ndarray]:
    """The points of each row. A centreline goes on in the nearest one that starts at its level."""
    parts = np.split(
        np.lexsort((centrelines.xy[:, 0], centrelines.line)), np.flatnonzero(np.diff(centrelines.line)) + 1
    )
    heads, tails = (
        np.array([centrelines.xy[part[end]].mean(axis=0) for part in parts]) for end in (np.s_[:4], np.s_[-4:])
    )
    firsts, lasts = (centrelines.xy[[part[end] for part in parts], 0] for end in (0, -1))
    heights = np.array([quantile(centrelines.height[part], 0.5) for part in parts])
    spans = tails - heads
    is_long = spans[:, 0] > 5 * centrelines.line_height
    skew = np.median(spans[is_long, 1] / spans[is_long, 0]) if is_long.any() else 0
    height = np.minimum(np.maximum.outer(heights, heights), 1.5 * centrelines.line_height)
    gap = (firsts[None] - lasts[:, None]) / height
    offset = heads[None] - tails[:, None]
    step = np.abs(offset[..., 1] - skew * offset[..., 0]) / height
    is_linked = (gap > -0.3) & (gap < _LONGEST_LINK) & (step < 0.42) & (firsts[None] > firsts[:, None])
    pairs = np.argwhere(is_linked)[np.argsort((gap + 3 * step)[is_linked], kind="stable")]
    following: dict[int, int] = {}
    followers = set()
    for one, other in pairs.tolist():
        if one not in following and other not in followers:
            following[one] = other
            followers.add(other)
    chains = []
    for number in range(len(parts)):
        if number not in followers:
            chain = [number]
            while chain[-1] in following:
                chain.append(following[chain[-1]])
            chains.append(np.concatenate([parts[each] for each in chain]))
    return chains


def _straighten(pixels: np.ndarray, reduction: int, line: Centrelines) -> Row:
    height = line.line_height
    step = height * _STRIP_HEIGHT / _STRIP_ROWS
    along, across = line.xy[np.argsort(line.xy[:, 0], kind="stable")].T
    x = np.arange(along[0] - _OVERHANG * height, along[-1] + _OVERHANG * height, step)
    x = x.clip(0, pixels.shape[1] * reduction - 1)
    y = np.interp(x, along, ndimage.uniform_filter1d(across, 9, mode="nearest"))
    offsets = (np.arange(_STRIP_ROWS) - (_STRIP_ROWS - 1) / 2) * step
    rows = ((y + offsets[:, None]) / reduction).astype(np.intp).clip(0, len(pixels) - 1)
    strip = pixels.take(rows * pixels.shape[1] + (x / reduction).astype(np.intp)).astype(np.float32)
    # Only what the detector saw is writing: between two centrelines may lie a rule, a stain or the fold.
    nearest = np.abs(along[np.searchsorted((along[1:] + along[:-1]) / 2, x)] - x)
    is_seen = nearest <= _OVERHANG * height
    paper = ndimage.uniform_filter1d(np.sort(strip, axis=0)[-8], _STRIP_ROWS, mode="nearest")
    darkness = np.maximum(paper - strip, 0) * is_seen
    # A register's cells, or a rubric and its line, differ in the darkness of their ink.
    darkest = np.ones(len(x), np.float32)
    for start, stop in np.flatnonzero(np.diff(is_seen, prepend=False, append=False)).reshape(-1, 2):
        darkest[start:stop] = max(quantile(darkness[8:-8, start:stop], 0.96), 8)
    ink = (darkness / darkest * 1.25 - 0.25).clip(0, 1)
    top, bottom = _find_small_letters(ink)
    middle = y + (offsets[top] + offsets[bottom - 1]) / 2
    return Row(x, middle, height, (bottom - top) * step, ink[top:bottom].max(axis=0) > 0.3, ink, (top, bottom))


def _find_small_letters(ink: Reals) -> tuple[int, int]:
    """The band in which a row of the strip crosses the most edges."""
    edges = np.convolve(np.abs(np.diff(ink, axis=1)).sum(axis=1), (1, 2, 1), "same")
    edges -= quantile(edges[1:-1], 0.1)
    third = _STRIP_ROWS // 3
    peak = third + int(edges[third:-third].argmax())
    outside = np.concatenate(([2], np.flatnonzero(edges < 0.55 * edges[peak]), [_STRIP_ROWS - 3]))
    return min(outside[outside < peak].max() + 1, peak - 1), max(outside[outside > peak].min(), peak + 2)


def _find_breaks(rows: list[Row], narrowest: float) -> Iterator[tuple[np.ndarray, Reals]]:
    """Each row's gaps at which a line may end, as columns, and the chance of it. A gutter is blank in nearby rows."""
    columns, places = [], [np.empty((6, 0))]
    for number, row in enumerate(rows):
        gaps = np.column_stack((row.runs[:-1, 1], row.runs[1:, 0]))
        widths = (row.x[gaps[:, 1]] - row.x[gaps[:, 0]]) / row.height
        gaps, widths = gaps[widths >= narrowest], widths[widths >= narrowest]
        y = row.y[gaps[:, 0]]
        columns.append(gaps)
        places.append(np.array(np.broadcast_arrays(number, row.height, y[:1], y, row.x[gaps].mean(axis=1), widths)))
    owners, heights, levels, y, x, widths = np.concatenate(places, axis=1)
    beside, crossing = np.zeros(len(x)), np.zeros(len(x))
    for number, row in enumerate(rows):
        near = np.flatnonzero((owners != number) & (np.abs(row.y[len(row.y) // 2] - levels) < 9 * heights))
        near = near[np.abs(np.interp(x[near], row.x, row.y) - y[near]) < 6 * heights[near]]
        inked = row.x[row.is_inked]
        after = np.searchsorted(inked, x[near]).clip(1, max(1, len(inked) - 1))
        distance = np.abs(inked[[after - 1, after % len(inked)]] - x[near]).min(axis=0) / heights[near]
        crossing[near] += distance < 0.08
        beside[near] += (distance >= 0.08) & (distance < 1.5 + widths[near] / 2)
    log_odds = 1.6 * np.log(widths / _WIDE_GAP) - 1.8 + 0.6 * beside - 1.0 * np.minimum(crossing, 2) + 0.5
    is_kept, chances = (log_odds > -2) | (widths >= _WIDE_GAP), special.expit(log_odds).clip(0.03, 0.85)
    for number, gaps in enumerate(columns):
        yield gaps[is_kept[owners == number]], chances[is_kept & (owners == number)]
