"""Checks of a page's outlines against the ink itself. Together they cost less than reading one word."""

from dataclasses import replace

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from churro_ds.ocr.alignment.layout import as_candidate
from churro_ds.ocr.alignment.model import standardise
from churro_ds.ocr.alignment.profiles import LetterModel, correlate, letter_model
from churro_ds.ocr.centrelines import Centrelines, quantile
from churro_ds.ocr.detection import shrink
from churro_ds.ocr.scan_reader import ScanReader

_FEWEST_LINES, _MOST_LINES = 6, 10
_LEAST_HEIGHTS_LONG = 5
_LINE_PIXELS = 22
_STEPS = 32  # to a unit of a profile, as it is stored
# In standard deviations above chance. Slipped text, a half turn and scaled outlines stay under 1.5 on average.
_MATCH, _MOST_OF_A_LINE, _LEAST_MEAN = 1, 4, 2

_CELL, _FEWEST_STROKES = 4, 2  # pixels: a cell's side, and those in it that are dark
_FAINTEST = 0.45  # of the contrast of the outlined lines. Less than a half is taken for show-through
_SQUEEZE = 0.7
_OUTLINED, _WIDEST_GAP, _SHORTEST_RUN = 1.2, 1.4, 5  # line heights
_MOST_STRAY = 4.5  # line heights. Two lines have 10 or more, though their strokes may fill only half of that


def has_matching_shapes(reader: ScanReader, outlines: Centrelines, texts: list[str]) -> bool:
    """On lines from all over the page. Two in a row that fail may be text that has slipped."""
    lengths = np.bincount(outlines.line, outlines.step * ~outlines.is_vertical)
    long = np.flatnonzero(lengths >= _LEAST_HEIGHTS_LONG * outlines.line_height)
    if len(long) < _FEWEST_LINES:
        return False
    numbers = np.unique(long[np.linspace(0, len(long) - 1, _MOST_LINES).round().astype(int)])
    lines, letters = outlines[np.isin(outlines.line, numbers)], letter_model("".join(texts))
    if not (
        stored := reader.measure(lambda image: _observe(image, lines, letters), type(letters).__name__, *_key(lines))
    ):
        return False
    expected = letters.expect([letters.spell_out(texts[number]) for number in numbers])
    observed = np.frombuffer(stored, np.int8).reshape(expected.shape) / np.float32(_STEPS)
    deviations = np.diag(standardise(correlate(expected, observed)))
    fails = deviations < _MATCH
    return bool(deviations.clip(max=_MOST_OF_A_LINE).mean() >= _LEAST_MEAN and not (fails[1:] & fails[:-1]).any())


def _observe(image: Image.Image, lines: Centrelines, letters: LetterModel) -> bytes:
    """The lines' profiles, or nothing if one has no ink."""
    scale, candidates = min(1, _LINE_PIXELS / lines.line_height), []
    for line in lines.split():
        corners = np.array([line.xy.min(axis=0) - line.line_height, line.xy.max(axis=0) + line.line_height])
        corners = corners.clip(0, image.size)
        size = np.ptp(corners, axis=0) * scale
        if size.min() < 2:
            return b""
        crop = image.resize(size.astype(int).tolist(), Image.Resampling.NEAREST, corners.ravel().tolist())
        moved = replace(line, xy=line.xy - corners[0]).scaled(scale, scale)
        if not (candidate := as_candidate(np.asarray(crop.convert("L")), moved)):
            return b""
        candidates.append(candidate)
    return (letters.observe(candidates) * _STEPS).round().clip(-127, 127).astype(np.int8).tobytes()


def has_stray_ink(reader: ScanReader, outlines: Centrelines, pixels: int) -> bool:
    """Whether the strokes outside the outlines might be two lines of writing. Stamps and ornaments count too."""
    stray = float(
        reader.measure(lambda image: b"%f" % _measure_stray(image, outlines, pixels), pixels, *_key(outlines))
    )
    return stray >= min(_MOST_STRAY, 0.4 * outlines.line_length / outlines.line_height)


def _measure_stray(image: Image.Image, outlines: Centrelines, pixels: int) -> float:
    """The length of the runs of strokes outside the outlines, across or down, in line heights."""
    small = shrink(image, pixels, _SQUEEZE).convert("L")
    outlines, canvas = outlines.scaled(*np.divide(small.size, image.size)), Image.new("1", small.size)
    height, draw = outlines.line_height, ImageDraw.Draw(canvas)
    for line in outlines.split():
        draw.line(line.xy.ravel().tolist(), 1, round(_OUTLINED * min(line.line_height, height)))
    grey, is_outlined = np.asarray(small, np.int16), np.asarray(canvas)
    # A stroke is darker than the paper on both sides of it. A rule or an edge is so in only one direction.
    down, across = (np.minimum(np.roll(grey, 2, axis), np.roll(grey, -2, axis)) - grey for axis in (0, 1))
    least, cells = max(_FAINTEST * quantile(across[is_outlined][::7], 0.93), 3), 0.0
    # What runs down is mostly an edge, a border or the ends of lines.
    for axis, contrast, squeeze, weight in ((0, down, 1, 0.5), (1, across, _SQUEEZE, 1)):
        is_stroke = ((contrast > least) & ~is_outlined).view(np.uint8)
        has_strokes = np.asarray(Image.fromarray(is_stroke * _CELL**2).reduce(_CELL)) >= _FEWEST_STROKES
        gap, run = (round(each * height * squeeze / _CELL) | 1 for each in (_WIDEST_GAP, _SHORTEST_RUN))
        joined = ndimage.maximum_filter1d(has_strokes, gap, axis)
        middles = ndimage.minimum_filter1d(joined, gap + run - 1, axis, mode="constant")
        cells = max(cells, weight * ndimage.maximum_filter1d(middles, run, axis).sum())
    return cells * _CELL**2 / (_SQUEEZE * height**2)


def _key(lines: Centrelines) -> tuple[bytes, ...]:
    return lines.xy.tobytes(), lines.height.tobytes(), lines.is_vertical.tobytes()
