"""Comparing text with ink without reading it: the lengths of lines, and where gaps, ascenders and descenders fall.

A profile is a measure of the ink at each point along a line. A letter model says which profiles a text should give.
"""

import json
import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import numpy as np
import regex
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from churro_ds.ocr.alignment.layout import Candidate, Row
from churro_ds.ocr.centrelines import Reals

# Rough shapes that hold for most faces and hands, in the scripts that `letters.json` leaves out. Letters that are not
# named are one unit wide, and small.
_WIDTHS = {0.5: "ijlſ.,:;!'’|()[]·ιίїі।ا", 0.7: "ftrsI-¬ςτερг", 1.45: "mwMWæœωφψжмшщюфы"}
_ASCENDERS = "bdfhklſßþðβδζθλξφψбфіال()[]!?'’\"&"
_DESCENDERS = "gjpqyþçβγζημξρςφχψруфдцщ,;()[]"

_JOINING_GROUPS = (
    "Alef, Beh, Noon Nya, Yeh Farsi_Yeh Yeh_Barree, Hah, Dal, Reh, Seen, Sad, Tah, Ain, Feh, Qaf, Kaf Gaf Swash_Kaf, "
    "Lam, Meem, Heh Heh_Goal Knotted_Heh Teh_Marbuta Teh_Marbuta_Goal, Waw"
)
ARABIC_LETTERS = (
    r"\s",
    "ل[اأإآٱ]",
    "[تثٹ]",
    "[جچ]",
    "ش",
    *("|".join(rf"\p{{jg={name}}}" for name in names.split()) for names in _JOINING_GROUPS.split(",")),
    ".",
)
"""Letters that look alike but for small dots. The first pattern that matches counts."""

_ARABIC_LETTER = regex.compile("|".join(f"({each})" for each in ARABIC_LETTERS))
_JOINS_NEXT, _JOINS_LAST = regex.compile(r"\p{jt=D}"), regex.compile(r"[\p{jt=D}\p{jt=R}]")
_NO_WIDTH = regex.compile(r"[\p{Mn}\p{Cf}ـ]")
_ARABIC, _RTL = regex.compile(r"\p{Arabic}"), regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]")
_LEADER = re.compile(r"\s+(?:[.·…]\s+){2,}|[.·…_]{4,}|\s{2,}")  # the detector takes a row of dots for a gap
_VOWEL_BEFORE = regex.compile(r"((?:\p{L}[्্્])*\p{L})(\p{InPC=Left})")  # it is drawn before its consonants

_WINDOWS, _WINDOW = 10, 16
SAMPLES = _WINDOWS * _WINDOW
_MOST_SHIFT = 13
_BATCH = 48  # lines at a time, which bounds the memory
_BEND = 0.03  # the cost of one sample's change of shift between windows
_BANDS, _BAND_ROWS = 8, 3


def is_mostly(script: regex.Pattern[str], text: str) -> bool:
    return 2 * len(script.findall(text)) > sum(map(str.isalpha, text))


def is_right_to_left(text: str) -> bool:
    return is_mostly(_RTL, text)


class LetterModel:
    """From type and by rule, for any script. The profiles are the ink above, within and below the small letters."""

    weights = np.array([0.65, 1, 0.55])

    def __init__(self, is_rtl: bool) -> None:
        self.is_rtl = is_rtl

    def spell_out(self, text: str) -> Reals:
        """A row for each character, or part of one, that takes room: its width and its value in each profile."""
        shapes: list[list[float]] = []
        for character in _VOWEL_BEFORE.sub(r"\2\1", _LEADER.sub(" ", text)):
            width, above, within, below = _shape(character)
            if width or not shapes:
                shapes.append([width or 0.1, above, within, below])
            else:
                shapes[-1][1] = max(shapes[-1][1], above)
                shapes[-1][3] = max(shapes[-1][3], below)
                if unicodedata.combining(character) == 9 and not above:  # a virama makes a half form
                    shapes[-1][0] *= 0.6
        return np.array(shapes)

    def measure(self, row: Row) -> Reals:
        (top, bottom), ink = row.small_letters, row.ink
        reach, within = max(4, bottom - top), ink[top:bottom]
        above, below = ink[max(0, top - 1 - reach) : max(top - 1, 1)], ink[min(bottom + 1, len(ink) - 1) :][:reach]
        return np.array([2 * above.mean(axis=0), within.mean(axis=0) + within.max(axis=0) / 2, 2 * below.mean(axis=0)])

    def expect(self, shapes: Sequence[Reals]) -> Reals:
        profiles = np.array([resample(np.cumsum([0, *each[:, 0]]), each[:, 1:].T) for each in shapes])
        return self._standardise(profiles[..., ::-1] if self.is_rtl else profiles)

    def observe(self, candidates: Sequence[Candidate]) -> Reals:
        measures = {key: self.measure(row) for key, row in {id(each.row): each.row for each in candidates}.items()}
        inks = (measures[id(each.row)][:, each.columns] for each in candidates)
        return self._standardise(np.array([resample(np.arange(ink.shape[1] + 1.0), ink) for ink in inks]))

    def _standardise(self, profiles: Reals) -> Reals:
        centred, weights = band_pass(profiles), (self.weights / np.linalg.norm(self.weights)).astype(np.float32)
        return np.asarray(centred / (centred.std(axis=2, keepdims=True) + 0.03) * weights[:, None])


class ArabicModel(LetterModel):
    """Rules say little about its hands, so `scripts/fit_arabic_letters.py` fits both the profiles and the letters."""

    def __init__(self) -> None:
        super().__init__(is_rtl=True)
        fitted = json.loads((files(__package__) / "data" / "arabic_letters.json").read_bytes())
        self.weights, self._mix, self._halves = (np.array(fitted[key]) for key in ("weights", "mix", "halves"))

    def spell_out(self, text: str) -> Reals:
        return np.concatenate(self._halves[arabic_forms(text)])

    def measure(self, row: Row) -> Reals:
        return np.asarray(self._mix @ measure_bands(row))


_arabic_model = cache(ArabicModel)


def letter_model(text: str) -> LetterModel:
    return _arabic_model() if is_mostly(_ARABIC, text) else LetterModel(is_right_to_left(text))


def arabic_forms(text: str) -> list[int]:
    """Each letter's number, twice that of its pattern and one more in its other form: final, or for `د` joined."""
    text = _NO_WIDTH.sub("", _LEADER.sub(" ", unicodedata.normalize("NFKC", text))) or "."
    forms = []
    for letter in _ARABIC_LETTER.finditer(text):
        start, stop = letter.span()
        if _JOINS_NEXT.match(text, stop - 1):
            is_other = not _JOINS_LAST.match(text, stop)
        else:
            is_other = bool(start and _JOINS_NEXT.match(text, start - 1))
        forms.append(2 * ((letter.lastindex or 1) - 1) + is_other)
    return forms


def measure_bands(row: Row) -> Reals:
    """The ink, its upright edges and its level edges, in bands around the middle of the small letters."""
    middle, rows = sum(row.small_letters) // 2, _BANDS * _BAND_ROWS
    ink = np.pad(row.ink, ((rows // 2, rows // 2), (0, 1)))[middle : middle + rows + 1]
    measures = ink[:-1, :-1], np.abs(np.diff(ink[:-1])), np.abs(np.diff(ink[:, :-1], axis=0))
    return np.asarray(np.reshape(measures, (3 * _BANDS, _BAND_ROWS, -1)).mean(axis=1))


@cache
def _measured_shapes() -> dict[str, list[float]]:
    """From `scripts/measure_letters.py`."""
    return dict(json.loads((files(__package__) / "data" / "letters.json").read_bytes()))


@cache
def _shape(character: str) -> tuple[float, float, float, float]:
    """Width, and ink above, within and below the small letters."""
    if character.isspace():
        return 0.6, 0, 0, 0
    if measured := _measured_shapes().get(character):
        return measured[0], measured[1], measured[2], measured[3]
    decomposed = unicodedata.normalize("NFD", character)
    base, marks = decomposed[0], decomposed[1:]
    category = unicodedata.category(base)
    if category in ("Mn", "Me", "Cf"):
        is_below = unicodedata.combining(base) in (9, 202, 220, 240)
        return 0, 0.6 * (not is_below), 0, 0.6 * is_below
    if unicodedata.east_asian_width(base) in "WF":
        return 2, 0.5, 1, 0.5
    usual = 1.35 if category == "Lu" else 1
    width = next((width for width, letters in _WIDTHS.items() if base in letters), usual)
    is_tall = base in _ASCENDERS or category in ("Lu", "Nd")
    return width, is_tall or 0.6 * bool(marks or base in "ijt"), 0.4 if category[0] == "P" else 1, base in _DESCENDERS


def resample(edges: Reals, values: Reals) -> Reals:
    """The mean of each profile in each of the equal parts of a line."""
    totals, step = np.zeros((len(values), len(edges))), (edges[-1] - edges[0]) / SAMPLES
    np.cumsum(values * (edges[1:] - edges[:-1]), axis=1, out=totals[:, 1:])
    cuts = edges[0] + step * np.arange(SAMPLES + 1)
    at_cuts = np.array([np.interp(cuts, edges, total) for total in totals])
    return np.asarray((at_cuts[:, 1:] - at_cuts[:, :-1]) / step)


def band_pass(profiles: Reals) -> Reals:
    smooth = ndimage.gaussian_filter1d(profiles.astype(np.float32), 0.9, axis=-1)
    return np.asarray(smooth - ndimage.uniform_filter1d(smooth, SAMPLES // 4, axis=-1))


def correlate(expected: Reals, observed: Reals) -> Reals:
    """For each line and candidate, the correlation of their profiles under a coarse dynamic time warping."""
    if len(expected) > _BATCH:
        return np.concatenate(
            [correlate(expected[at : at + _BATCH], observed) for at in range(0, len(expected), _BATCH)]
        )
    padded = np.pad(observed, ((0, 0), (0, 0), (_MOST_SHIFT, _MOST_SHIFT)))
    shifts = np.arange(-_MOST_SHIFT, _MOST_SHIFT + 1)
    anchored = (-_BEND / 2 * np.abs(shifts)).astype(np.float32)[:, None, None]
    best: np.ndarray = np.broadcast_to(anchored, (len(shifts), len(observed), len(expected)))
    for start in range(0, SAMPLES, _WINDOW):
        seen = sliding_window_view(padded[..., start : start + _WINDOW + 2 * _MOST_SHIFT], _WINDOW, axis=2)
        wanted = expected[..., start : start + _WINDOW].reshape(len(expected), -1) / _WINDOW
        gains = seen.transpose(2, 0, 1, 3).reshape(-1, wanted.shape[1]) @ wanted.T
        best = best + gains.reshape(best.shape)
        for step in (1, 2):  # which reach every change of up to three samples
            moved = best - np.float32(step * _BEND)
            np.maximum(best[step:], moved[:-step], out=best[step:])
            np.maximum(best[:-step], moved[step:], out=best[:-step])
    return np.asarray((best + anchored).max(axis=0).T.astype(np.float64) / _WINDOWS)
