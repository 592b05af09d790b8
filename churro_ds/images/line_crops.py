"""Cutting lines out of their page. An outline or baseline that the corpus lacks is estimated from the other."""

import math
import struct
from collections.abc import Mapping, Sequence
from itertools import pairwise
from statistics import median, median_high
from typing import Any, NamedTuple

import numpy as np
import regex
from isal import isal_zlib
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from churro_ds.images.decoding import paper_colour
from churro_ds.images.metadata import png_chunk

Points = NDArray[np.float64]
"""A row of x and y for each point."""

SMALLEST_SIDE = 4  # pixels
# A line that lies further off the image than this has lost letters that its text still has.
LEAST_INSIDE = 0.9
# Scaled to a recogniser's height, an outline with less width than this for each letter leaves none legible.
LEAST_WIDTH_A_LETTER = 0.05  # in heights of the outline

_ABOVE_BASELINE = 0.75  # of a line's height
_HEIGHT_IN_LETTERS = 4  # a line is at most this many of its letters' widths high
_THIN = 0.45  # of the height that the page's lines would need
_SECTION_PLACES = np.linspace(0.04, 0.96, 12)
_WRITTEN_DOWNWARDS = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Mongolian}]")


# Up to this angle, columns of pixels are shifted and not resampled. That is many times faster, and blurs nothing.
_MOST_SHEARED_DEGREES = 4
_STEPS_AN_EDGE = np.linspace(0, 1, 8, endpoint=False)[:, None, None]
_FILTER_UP = 2
_GREY, _RGB = 0, 2  # PNG's colour types


class LineShape(NamedTuple):
    outline: Points
    baseline: Points  # in the direction in which the upright line runs from left to right

    def scaled(self, x: float, y: float) -> "LineShape":
        return LineShape(self.outline * (x, y), self.baseline * (x, y))


class _Drawn(NamedTuple):
    shape: LineShape
    thickness: float
    letter_width: float


def find_shapes(lines: Sequence[Mapping[str, Any]], size: tuple[int, int] | None) -> list[LineShape | None]:
    """For each of a row's `lines`. None for one that has no place, or none on an image of this size."""
    drawn = [_as_drawn(line) for line in lines]
    placed = [line for line in drawn if line]
    if not placed:
        return [None] * len(lines)
    # Letters are higher than wide. That is judged by the page, since a letter-spaced heading alone would look thin.
    usual = median_high(line.thickness for line in placed)
    letter_width = median(line.letter_width for line in placed)
    height = min(_pitch(placed), _HEIGHT_IN_LETTERS * letter_width) if usual < letter_width else usual
    is_all_thin = usual < _THIN * height
    height = height if is_all_thin else usual
    thin = (0.6 if is_all_thin else 0.25) * height
    shapes = (line and (_band(line.shape.baseline, height) if line.thickness < thin else line.shape) for line in drawn)
    return [shape if shape and _has_place(shape, size) else None for shape in shapes]


def shapes_to_crop(lines: Sequence[Mapping[str, Any]], size: tuple[int, int]) -> dict[int, LineShape]:
    """By the line's number, from 1."""
    shapes = enumerate(find_shapes(lines, size), 1)
    return {number: shape for number, shape in shapes if shape and _is_legible(shape, lines[number - 1]["text"])}


def crop_line(image: Image.Image, shape: LineShape) -> Image.Image:
    """What lies outside the outline becomes the colour of the paper, so that no neighbouring line shows."""
    left, top = np.floor(shape.outline.min(axis=0)).clip(0, np.subtract(image.size, 1)).astype(int).tolist()
    right, bottom = np.ceil(shape.outline.max(axis=0)).clip((left + 1, top + 1), image.size).astype(int).tolist()
    patch = image.crop((left, top, right, bottom))
    shape = LineShape(shape.outline - (left, top), shape.baseline - (left, top))
    outside = Image.new("1", patch.size, 1)
    ImageDraw.Draw(outside).polygon(shape.outline.ravel().tolist(), fill=0)
    paper = paper_colour(patch)
    patch.paste(paper, mask=outside)
    return _straightened(*_levelled(patch, LineShape(shape.outline.clip(0, patch.size), shape.baseline), paper), paper)


def encode_png(crop: Image.Image | NDArray[np.uint8]) -> bytes:
    """Encode a grey or RGB image.

    Cutting and saving a page's lines takes twice as long with Pillow's encoder, which tries every filter on every row,
    and half as long again with zlib in place of isal.
    """
    height, width, *channels = (pixels := np.asarray(crop)).shape
    pixels = pixels.reshape(height, -1)
    rows = np.column_stack([np.full(height, _FILTER_UP, np.uint8), pixels])
    rows[1:, 1:] -= pixels[:-1]
    header = png_chunk(b"IHDR", struct.pack(">2I5B", width, height, 8, _RGB if channels else _GREY, 0, 0, 0))
    body = png_chunk(b"IDAT", isal_zlib.compress(rows.tobytes(), 1))
    return b"\x89PNG\r\n\x1a\n" + header + body + png_chunk(b"IEND")


def _is_legible(shape: LineShape, text: str) -> bool:
    """False for a paragraph in one outline, and for a line that begins with a huge initial."""
    outline, baseline = upright(shape)
    width, height = np.ptp(outline, axis=0)
    return bool(width >= LEAST_WIDTH_A_LETTER * len(text) * (height - np.ptp(baseline[:, 1])))


def upright(shape: LineShape) -> LineShape:
    """Rotated about the origin, so that the baseline's ends are level."""
    cosine, sine = direction_of(shape.baseline)
    rotation = np.array([[cosine, -sine], [sine, cosine]])
    return LineShape(shape.outline @ rotation, shape.baseline @ rotation)


def direction_of(baseline: Points) -> Points:
    chord: Points = baseline[-1] - baseline[0]
    return chord / float(np.hypot(*chord))


def _points(coords: Sequence[float] | None) -> Points:
    return np.array(coords or (), np.float64)[: len(coords or ()) // 2 * 2].reshape(-1, 2)


def _as_drawn(line: Mapping[str, Any]) -> _Drawn | None:
    outline, baseline, text = _points(line["polygon"]), _points(line.get("baseline")), line["text"]
    has_outline = len(outline) >= 3 and np.ptp(outline, axis=0).max() >= SMALLEST_SIDE
    if len(baseline) < 2 or np.hypot(*(baseline[-1] - baseline[0])) < SMALLEST_SIDE:
        if not has_outline:
            return None
        baseline = _guess_baseline(outline, text)
    level = upright(LineShape(outline if has_outline else baseline, baseline))
    _, tops, bottoms = _sections(level.outline)
    # Some tools draw the baseline of right-to-left writing from the right, though the line is not upside down.
    if direction_of(baseline)[0] < -0.7 and np.median(tops + bottoms) / 2 >= level.baseline[:, 1].mean():
        baseline = baseline[::-1]
    letters = len(text) + len(_WRITTEN_DOWNWARDS.findall(text)) * (_HEIGHT_IN_LETTERS - 2)
    thickness = float(median((bottoms - tops).tolist())) if has_outline else 0
    return _Drawn(LineShape(outline, baseline), thickness, float(np.ptp(level.outline[:, 0])) / max(letters, 1))


def _following(outline: Points) -> Points:
    """Each point's successor. `np.roll` takes ten times as long on so few points."""
    return np.concatenate([outline[1:], outline[:1]])


def _sections(outline: Points) -> tuple[Points, Points, Points]:
    """At some places from left to right: the x, and the outline's top and bottom there."""
    (x, y), (next_x, next_y) = outline.T, _following(outline).T
    places = (left := x.min()) + (x.max() - left) * _SECTION_PLACES
    share = (places[:, None] - x) / np.where(next_x == x, 1e-9, next_x - x)
    crossings, is_crossed = y + share * (next_y - y), (share >= 0) & (share <= 1)
    tops = crossings.min(axis=1, where=is_crossed, initial=y.max())
    return places, tops, crossings.max(axis=1, where=is_crossed, initial=y.min())


def _guess_baseline(outline: Points, text: str) -> Points:
    """A straight one. A tall line runs downwards in scripts that are written so, and upwards in others."""
    width, height = np.ptp(outline, axis=0)
    if _WRITTEN_DOWNWARDS.search(text):
        axis = (0, 1) if len(text) > 1 and height > width else (1, 0)
    else:
        axis = (0, -1) if len(text) > 3 and height > 2 * width else (1, 0)
    rotation = np.array([[axis[0], -axis[1]], [axis[1], axis[0]]], np.float64)
    level = outline @ rotation
    places, tops, bottoms = _sections(level)
    ends = np.array([level[:, 0].min(), max(level[:, 0].max(), level[:, 0].min() + 1)])
    middles, half = (tops + bottoms) / 2, len(places) // 2
    # Medians, so that an initial or a flourish does not tilt it. A short line's outline says little of its slope.
    is_long = np.ptp(ends) > 3 * np.median(bottoms - tops)
    slope = np.median((middles[half:] - middles[:half]) / (places[half:] - places[:half] + 1e-9)) if is_long else 0
    start = np.median(tops + _ABOVE_BASELINE * (bottoms - tops) - slope * places)
    return np.asarray(np.column_stack([ends, start + slope * ends]) @ rotation.T, np.float64)


def _pitch(lines: Sequence[_Drawn]) -> float:
    """The usual distance from a line to the nearest one above or below it."""
    middles = np.array([line.shape.baseline[[0, -1]].mean(axis=0) for line in lines])
    distances = []
    for middle, line in zip(middles, lines, strict=True):
        (x, y), length = direction_of(line.shape.baseline), np.hypot(*(line.shape.baseline[-1] - middle))
        along, across = abs((middles - middle) @ (x, y)), abs((middles - middle) @ (-y, x))
        distances.append(across.min(where=(along < length) & (across > line.letter_width / 2), initial=np.inf))
    return float(median(distances))


def _band(baseline: Points, height: float) -> LineShape:
    x, y = direction_of(baseline)
    down = np.array([-y, x]) * height
    return LineShape(
        np.vstack([baseline - _ABOVE_BASELINE * down, baseline[::-1] + (1 - _ABOVE_BASELINE) * down]), baseline
    )


def _has_place(shape: LineShape, size: tuple[int, int] | None) -> bool:
    if len(shape.outline) < 3 or size is None:
        return len(shape.outline) >= 3
    whole, inside = np.ptp(shape.outline, axis=0), np.ptp(shape.outline.clip(0, size), axis=0)
    return bool(inside.min() >= SMALLEST_SIDE and inside.max() >= LEAST_INSIDE * whole.max())


def _levelled(patch: Image.Image, shape: LineShape, paper: tuple[int, ...]) -> tuple[Image.Image, LineShape]:
    x, y = direction_of(shape.baseline)
    degrees = math.degrees(math.atan2(y, x))
    if abs(degrees - (quarter := 90 * round(degrees / 90))) <= _MOST_SHEARED_DEGREES:
        degrees = quarter
    if not degrees:
        return patch, shape
    rotated = patch.rotate(degrees, Image.Resampling.BILINEAR, expand=True, fillcolor=paper)
    cosine, sine = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    rotation = np.array([[cosine, -sine], [sine, cosine]])
    return rotated, LineShape(
        *((points - np.divide(patch.size, 2)) @ rotation + np.divide(rotated.size, 2) for points in shape)
    )


def _straightened(patch: Image.Image, shape: LineShape, paper: tuple[int, ...]) -> Image.Image:
    baseline = shape.baseline[shape.baseline[:, 0].argsort()]

    def level_at(x: Points) -> Points:
        return np.interp(x, *baseline.T)

    edges = _following(shape.outline) - shape.outline
    x, y = (shape.outline + _STEPS_AN_EDGE * edges).reshape(-1, 2).T
    below = y - level_at(x)
    left, width, height = max(round(x.min()), 0), max(round(np.ptp(x)), 1), max(round(np.ptp(below)), 1)
    tops = np.rint(level_at(left + np.arange(width, dtype=np.float64) + 0.5) + below.min()).astype(int)
    pixels = np.asarray(patch)[:, left : left + width]
    line = np.full((1, width, *pixels.shape[2:]), paper, np.uint8).repeat(height, axis=0)
    for start, end in pairwise([0, *(np.flatnonzero(np.diff(tops)) + 1).tolist(), width]):
        top = int(tops[start])
        strip = pixels[max(top, 0) : max(top + height, 0), start:end]
        line[max(-top, 0) :, start:][: len(strip), : strip.shape[1]] = strip
    return Image.fromarray(line)
