"""Drawing a line of text as a scan would show it, and the fonts that can draw it."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from operator import add
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
import regex
import uharfbuzz as hb
from bidi import get_display
from numpy.typing import NDArray
from PIL import ImageFont

from churro_ds.common.errors import ChurroError
from churro_ds.images.line_crops import encode_png

_SUFFIXES = (".ttf", ".otf", ".ttc")
_SYSTEM_FOLDERS = (
    *("/usr/share/fonts", "/usr/local/share/fonts", "~/.local/share/fonts", "~/.fonts"),
    *("/System/Library/Fonts", "/Library/Fonts", "~/Library/Fonts", "C:/Windows/Fonts"),
)
_SIZES = 24, 40  # pixels to the em; a network scales a line to about this
_STYLES = 10  # of each font; so few that most glyphs come from the cache
_SYMBOLS_FOR_A = ("alpha", "a60")  # Symbol and Dingbats put other signs in the places of the Latin letters
_RIGHT_TO_LEFT = regex.compile(r"([\u200c\u200d]*(?:[\p{bc=R}\p{bc=AL}][\p{M}\u200c\u200d]*)+)")
_LETTER_WITH_MARKS = regex.compile(r"\P{M}\p{M}*")
_NOISE_VALUES = 2**17  # few enough to stay in the processor's cache


class Font(NamedTuple):
    path: Path
    characters: frozenset[str]


class Style(NamedTuple):
    size: float  # pixels to the em
    stretch: float = 1
    slant: float = 0


def find_fonts(folder: Path | None) -> list[Font]:
    """Those in the folder, or else the system's. Only a broken one of the user's own is an error."""
    folders = [folder] if folder else [Path(os.path.expanduser(name)) for name in _SYSTEM_FOLDERS]  # noqa: PTH111
    paths = (path for each in folders for path in ([each] if each.is_file() else sorted(each.rglob("*"))))
    fonts = []
    for path in paths:
        if path.suffix.lower() in _SUFFIXES and not path.name.startswith("."):
            with suppress(*() if folder else (ChurroError,)):
                fonts.append(_read_font(path.resolve()))
    if not fonts:
        raise ChurroError(f"{folder or 'This machine'} has no font. Give --fonts a folder of .ttf or .otf files.")
    return fonts


def _read_font(path: Path) -> Font:
    try:
        ImageFont.truetype(path, _SIZES[0])  # HarfBuzz would take a damaged font, and draw nothing
    except OSError as error:
        raise ChurroError(f"{path} is damaged, or is no scalable font: {error}. Remove it from --fonts.") from error
    font = _load(path)
    is_symbols = font.get_glyph_name(font.get_nominal_glyph(ord("a")) or 0) in _SYMBOLS_FOR_A
    return Font(path, frozenset(() if is_symbols else map(chr, font.face.unicodes)))


@lru_cache(maxsize=256)
def _load(path: Path) -> hb.Font:
    return hb.Font(hb.Face(hb.Blob.from_file_path(path)))


def _buffer_of(text: str) -> hb.Buffer:
    buffer = hb.Buffer()
    buffer.add_str(text)
    buffer.guess_segment_properties()
    return buffer


@cache
def _script_of(character: str) -> str | None:
    script: str | None = _buffer_of(character).script
    return script


def _split_scripts(text: str) -> Iterator[str]:
    """Punctuation and marks stay with the letters before them."""
    start, current = 0, None
    for index, script in enumerate(map(_script_of, text)):
        if script and script != current:
            if current:
                yield text[start:index]
                start = index
            current = script
    if text:
        yield text[start:]


def _split_runs(text: str) -> Iterator[tuple[str, str]]:
    """From left to right, each of one script and direction, and in the order in which it is typed."""
    # Brackets come back mirrored, and they and digits are in the pieces that run from the left.
    for index, piece in enumerate(_RIGHT_TO_LEFT.split(get_display(text))):
        for run in _split_scripts(piece):
            yield ("".join(_LETTER_WITH_MARKS.findall(run)[::-1]), "rtl") if index % 2 else (run, "ltr")


@lru_cache(maxsize=512)
def _glyphs_of(path: Path, style: Style, is_vertical: bool) -> Callable[[int], tuple[int, int, NDArray[np.uint8]]]:
    """Gives a glyph's left, top and pixels."""
    font, raster = _load(path), hb.RasterDraw()
    scale = style.size / font.face.upem
    # The rasteriser's rows go upwards, so the glyph is drawn upside down.
    xx, xy, yy = scale * style.stretch, scale * style.slant, -scale
    raster.transform = (xy, yy, -xx, 0, 0, 0) if is_vertical else (xx, 0, xy, yy, 0, 0)

    @lru_cache(maxsize=256)
    def draw(glyph: int) -> tuple[int, int, NDArray[np.uint8]]:
        raster.draw_glyph(font, glyph)
        image = raster.render()
        box = image.extents
        pixels = np.frombuffer(image.buffer, np.uint8).reshape(box.height, box.stride)
        return box.x_origin, box.y_origin, pixels[:, : box.width]

    return draw


def draw_line(
    text: str, path: Path, style: Style, *, is_vertical: bool = False, slope: float = 0, word_space: float = 1
) -> NDArray[np.uint8]:
    """White on black, with no margin. A vertical line is rotated to start at the left, as its crop would be."""
    font, draw = _load(path), _glyphs_of(path, style, is_vertical)
    scale, pen, placed = style.size / font.face.upem, 0.0, []
    step = scale * style.stretch
    for run, direction in ((run, "ttb") for run in _split_scripts(text)) if is_vertical else _split_runs(text):
        buffer = _buffer_of(run)
        buffer.direction, buffer.flags = direction, hb.BufferFlags.DO_NOT_INSERT_DOTTED_CIRCLE
        hb.shape(font, buffer)
        for info, place in zip(buffer.glyph_infos, buffer.glyph_positions, strict=True):
            if is_vertical:
                along, up, advance = -place.y_offset, place.x_offset, -place.y_advance
            else:
                along, up, advance = place.x_offset, place.y_offset, place.x_advance
            left, top, pixels = draw(info.codepoint)
            if pixels.size:
                x = (pen + along) * step
                placed.append((left + round(x), top + round(x * slope - up * scale), *pixels.shape, pixels))
            pen += advance if pixels.size else advance * word_space
    if not placed:
        raise ChurroError(f"{path} draws nothing for {text!r}. Give --fonts a folder without it.")
    xs, ys, heights, widths, _ = zip(*placed, strict=True)
    left, top = min(xs), min(ys)
    ink = np.zeros((max(map(add, ys, heights)) - top, max(map(add, xs, widths)) - left), np.uint8)
    for x, y, height, width, pixels in placed:
        box = ink[y - top : y - top + height, x - left : x - left + width]
        np.maximum(box, pixels, out=box)
    return ink


@cache
def _choose_style(font: str, number: int) -> Style:
    uniform = Random(f"{font} {number}").uniform
    return Style(uniform(*_SIZES), uniform(0.8, 1.2), uniform(-0.06, 0.06))


@cache
def _make_noise() -> NDArray[np.float32]:
    return np.random.default_rng(0).random(_NOISE_VALUES, np.float32) - np.float32(0.5)


def _take_noise(count: int, chance: Random) -> NDArray[np.float32]:
    """A slice of one table, which is quicker than new random numbers."""
    noise = _make_noise()[chance.randrange(_NOISE_VALUES // 2) :][:count]
    return noise if noise.size == count else np.resize(noise, count)


def render_line(text: str, font: Path, seed: int, *, is_vertical: bool = False) -> NDArray[np.uint8]:
    """Stretched, skewed and blurred, with ink that has spread or worn, on grainy paper."""
    chance = Random(seed)
    uniform = chance.uniform
    style, slope = _choose_style(font.name, chance.randrange(_STYLES)), uniform(-0.24, 0.24) / max(len(text), 8)
    ink = draw_line(text, font, style, is_vertical=is_vertical, slope=slope, word_space=uniform(0.8, 2))
    left, top, right, bottom = (round(style.size * uniform(0.03, 0.3)) for _ in range(4))
    height, width = top + ink.shape[0] + bottom, left + ink.shape[1] + right
    padded = np.zeros((height + 2, width), np.uint16)
    padded[top + 1 : -bottom - 1, left:-right] = ink
    # A 3 by 3 blur on the flat pixels, whose margins keep the rows apart. Pillow's takes several times as long.
    centre, flat = chance.choice((1, 1, 2, 4)), padded.ravel()
    flat[1:-1] = flat[:-2] + centre * flat[1:-1] + flat[2:]
    blurred = flat[: -2 * width] + centre * flat[width:-width] + flat[2 * width :]
    # A low threshold thickens the strokes and a high one breaks them. A steep one is a black-and-white scan.
    paper, dark = min(uniform(180, 290), 255), max(uniform(-30, 90), 0)
    threshold, steepness = uniform(0.25, 0.55), chance.choice((1.5, 2, 3, 20)) * (dark - paper)
    grey: NDArray[np.float32] = blurred.astype(np.float32)
    grey *= steepness / 255 / (centre + 2) ** 2
    grey += _take_noise(grey.size, chance) * (steepness * uniform(0, 0.35))
    grey += (paper + dark) / 2 - steepness * threshold
    grey.clip(dark, paper, out=grey)
    if (graininess := uniform(-15, 30)) > 0:
        grey += _take_noise(grey.size, chance) * graininess
        grey.clip(0, 255, out=grey)
    return grey.astype(np.uint8).reshape(height, width)


def write_lines(folder: Path, lines: Sequence[tuple[str, str, Path, int, bool]]) -> None:
    """Each has its files' stem, and the arguments of `render_line`."""
    # A step at a time for the whole batch keeps each one's code in the processor's cache.
    images = [render_line(text, font, seed, is_vertical=is_vertical) for _, text, font, seed, is_vertical in lines]
    for (stem, text, *_), png in zip(lines, [encode_png(image) for image in images], strict=True):
        for suffix, data in ((".png", png), (".gt.txt", f"{text}\n".encode())):
            with open(f"{folder}/{stem}{suffix}", "wb") as file:  # noqa: PTH123  pathlib would add a tenth
                file.write(data)
