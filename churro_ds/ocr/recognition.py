"""What every line recogniser offers, and the ready-made ones: PaddlePaddle's and Tesseract's."""

import io
import math
import unicodedata
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import regex
import yaml
from bidi import get_display
from PIL import Image, ImageOps

from churro_ds.curation.language.scripts import script_of
from churro_ds.layout.text_cues import Writing, writing_of
from churro_ds.ocr.ctc import Word, read_words
from churro_ds.ocr.detection import Quad
from churro_ds.ocr.files import NETWORK_FILE, SETTINGS_FILE, DamagedModelError, has_gpu_provider
from churro_ds.ocr.network import TEST_WORDS, Floats, Network, Pixels, draw_test_words
from churro_ds.ocr.quantisation import MEAN, SPREAD, load_split_network
from churro_ds.ocr.tesseract import run_tesseract

LINE_HEIGHT = 48
_WIDTHS = (16, 3200)  # the makers' longest line; a longer one is squeezed
_FEWEST_LETTERS = 15  # of a script in an alphabet. Fewer are symbols or slips in the training text
_WIDTH_STEP = 1.1  # lines are stretched to few widths for a GPU, which takes those of one width together
# The next four were chosen on 187 printed lines from 22 corpora. Narrower than this, letters run out of frames.
_LOW_HEIGHT, _PIXELS_PER_STROKE, _NARROWEST = 32, 11.6, 0.6
_SPACE_BIAS = 1.4  # in closely set type it misses many more spaces than it invents
_HAN = regex.compile(r"\p{Han}")
EAST_ASIAN = regex.compile(r"[\p{Han}\p{ea=W}\p{ea=F}\p{ea=H}]")
_COMMON_HAN = 1500
_HAN_MARGIN = 7.0  # the log of a ratio of probabilities
_MARGIN = 8  # pixels
_RAW_LINE = 13  # Tesseract's page segmentation mode
_TESSERACT_OPTIONS = ("-c", "tessedit_create_tsv=1", "-c", "tessedit_do_invert=0")
_RIGHT_TO_LEFT = regex.compile(r"[\p{bc=R}\p{bc=AL}]")
_LETTER_THEN_MARKS = regex.compile(rf"{_RIGHT_TO_LEFT.pattern}\p{{M}}+")
_MARKS_THEN_LETTER = regex.compile(rf"\p{{M}}+{_RIGHT_TO_LEFT.pattern}")
_DIRECTION_MARKS = dict.fromkeys((0x200E, 0x200F))


class LineReading(NamedTuple):
    words: list[Word]  # in logical order, with composed letters
    confidence: float  # about the share of its letters that are right, and 0 where there are none

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)


class Recogniser(ABC):
    @abstractmethod
    def read(self, crops: Sequence[Image.Image], *, with_alternatives: bool = False) -> list[LineReading]:
        """A reading for each image of a line. Give a page's lines at once, since a call may start a program."""

    def read_quickly(self, crops: Sequence[Image.Image], *, with_alternatives: bool = False) -> list[LineReading]:
        """For print in Latin letters, which a recogniser may read nearly as well for less."""
        return self.read(crops, with_alternatives=with_alternatives)


class CtcRecogniser(Recogniser):
    """A network that gives the probability of each letter in each frame of the line, from left to right."""

    alphabet: tuple[str, ...]  # the first entry is empty: CTC's blank

    @abstractmethod
    def find_probabilities(self, crop: Image.Image) -> Floats:
        """A row for each frame, and a column for each entry of the alphabet."""

    @cached_property
    def scripts(self) -> frozenset[str]:
        counts = Counter(filter(None, map(script_of, "".join(self.alphabet))))
        least = min(_FEWEST_LETTERS, max(counts.values(), default=0))
        return frozenset(script for script, count in counts.items() if count >= least)

    def read(self, crops: Sequence[Image.Image], *, with_alternatives: bool = False) -> list[LineReading]:
        return [self.decode(self.find_probabilities(crop), with_alternatives=with_alternatives) for crop in crops]

    def decode(self, probabilities: Floats, *, with_alternatives: bool = False) -> LineReading:
        best = probabilities.argmax(axis=1)
        frames = np.flatnonzero((best != 0) & (np.diff(best, prepend=0) != 0))
        if with_alternatives:
            words = read_words(probabilities, self.alphabet)
        else:
            words = list(map(Word, "".join(self.alphabet[label] for label in best[frames]).split()))
        confidence = float(probabilities[frames, best[frames]].mean()) if words else 0.0
        return LineReading(to_logical_order(words), confidence)


class PaddleRecogniser(CtcRecogniser):
    def __init__(self, folder: Path) -> None:
        self._network = Network(folder, MEAN, SPREAD)
        self.alphabet = _read_alphabet(folder / SETTINGS_FILE)
        if self._network.output_shape[-1] != len(self.alphabet):
            raise DamagedModelError(self._network.path, f"it does not fit the alphabet in {SETTINGS_FILE}")

    def find_probabilities(self, crop: Image.Image) -> Floats:
        return self._to_probabilities(next(self._network.run([_to_pixels(_scale(crop))]))[1])

    def read(self, crops: Sequence[Image.Image], *, with_alternatives: bool = False) -> list[LineReading]:
        readings = {
            index: self.decode(self._to_probabilities(output), with_alternatives=with_alternatives)
            for index, output in self._network.run([_to_pixels(_scale(crop)) for crop in crops])
        }
        return [readings[index] for index in range(len(crops))]

    def _to_probabilities(self, output: Floats) -> Floats:
        return output


class StockRecogniser(PaddleRecogniser):
    """PP-OCRv6. Its alphabet ends with 14,000 rare Han characters, whose columns are left out where there is none."""

    def __init__(self, folder: Path) -> None:
        alphabet = _read_alphabet(folder / SETTINGS_FILE)
        split = load_split_network(folder / NETWORK_FILE, len(alphabet))
        self._network = Network(folder, MEAN, SPREAD, split.encoder)
        layer = np.frombuffer(split.output_layer, np.float32).reshape(len(alphabet), -1)
        is_han = np.array([_HAN.match(letter) is not None for letter in alphabet])
        is_east_asian = np.array([EAST_ASIAN.match(letter) is not None for letter in alphabet])
        western, han = np.flatnonzero(~is_east_asian), np.flatnonzero(is_han)
        others = np.concatenate((western, np.flatnonzero(is_east_asian & ~is_han)))
        # Training has moved the weights of the common characters furthest from the rest.
        weights = layer[han, :-1]
        spread = np.linalg.norm(weights - weights.sum(axis=0) / max(len(han), 1), axis=1)
        order = np.concatenate((others, han[np.argsort(-spread, kind="stable")]))
        self.alphabet, self._output_layer = tuple(alphabet[label] for label in order), layer[order]
        self._western, self._common_han = len(western), slice(len(others), len(others) + _COMMON_HAN)

    def read_quickly(self, crops: Sequence[Image.Image], *, with_alternatives: bool = False) -> list[LineReading]:
        """It reads no East Asian character."""
        readings, space = {}, self.alphabet.index(" ")
        for index, output in self._network.run([_to_pixels(_scale_down(crop)) for crop in crops]):
            logits = self._find_logits(output, 0, self._western)
            logits[space] += _SPACE_BIAS
            readings[index] = self.decode(_softmax(logits), with_alternatives=with_alternatives)
        return [readings[index] for index in range(len(crops))]

    def _to_probabilities(self, output: Floats) -> Floats:
        """Where a rare character stands, a common one that looks like it scores well too."""
        logits = self._find_logits(output, 0, self._common_han.stop)
        if (logits[self._common_han] > logits.max(axis=0) - _HAN_MARGIN).any():
            logits = np.concatenate((logits, self._find_logits(output, self._common_han.stop, None)))
        return _softmax(logits)

    def _find_logits(self, features: Floats, start: int, stop: int | None) -> Floats:
        """A row for each of these entries of the alphabet, which is twice as fast as a column."""
        return self._output_layer[start:stop] @ np.column_stack((features, np.ones_like(features[:, 0]))).T


def load_stock(folder: Path) -> PaddleRecogniser:
    """The faster form edits the graph, which another export may lay out otherwise. Then the file runs as it is."""

    def reads(read: Callable[[Sequence[Image.Image]], list[LineReading]]) -> bool:
        return read([draw_test_words()])[0].text.replace(" ", "") == TEST_WORDS.replace(" ", "")

    with suppress(Exception):  # the errors of onnx and ONNX Runtime share no narrower base
        faster = StockRecogniser(folder)
        if reads(faster.read) and reads(faster.read_quickly):
            return faster
    plain = PaddleRecogniser(folder)
    if not reads(plain.read):
        raise DamagedModelError(folder / NETWORK_FILE, "it cannot read a plain line of text")
    return plain


def _softmax(logits: Floats) -> Floats:
    probabilities: Floats = np.exp(logits - logits.max(axis=0))
    probabilities /= probabilities.sum(axis=0)
    return probabilities.T.copy()


class TesseractRecogniser(Recogniser):
    """It gives no alternatives."""

    def __init__(self, model: str) -> None:
        self._model = model

    def read(self, crops: Sequence[Image.Image], *, with_alternatives: bool = False) -> list[LineReading]:
        """The crops are the pages of one TIFF, since starting Tesseract costs as much as reading ten lines."""
        if not crops:
            return []
        first, *others = map(_trim, crops)
        first.save(tiff := io.BytesIO(), "TIFF", save_all=True, append_images=others)
        table = run_tesseract(tiff.getvalue(), self._model, _RAW_LINE, _TESSERACT_OPTIONS, 60 + 5 * len(crops))
        found: list[list[Word]] = [[] for _ in crops]
        for _, page, *_, confidence, text in (row.split("\t") for row in table.split("\n")[1:] if row):
            if word := unicodedata.normalize("NFC", text.translate(_DIRECTION_MARKS).strip()):
                found[int(page) - 1].append(Word(word, confidence=float(confidence) / 100))
        return [LineReading(words, _estimate_accuracy(words)) for words in found]


def _trim(crop: Image.Image) -> Image.Image:
    """In full contrast, and without blank ends, in which Tesseract would see letters."""
    line = ImageOps.autocontrast(_scale(crop.convert("L")), 1)
    left, _, right, _ = line.point(lambda grey: grey < 128).getbbox() or (0, 0, line.width, 0)
    return line.crop((max(0, left - _MARGIN), 0, min(line.width, right + _MARGIN), line.height))


def _estimate_accuracy(words: list[Word]) -> float:
    """Tesseract scores a word by its worst letter, so even at 0 many of the letters are right."""
    letters = sum(len(word.text) for word in words)
    return sum(len(word.text) * (0.4 + 0.6 * word.confidence) for word in words) / max(letters, 1)


def _scale(crop: Image.Image) -> Image.Image:
    return crop.resize((_width_of(crop), LINE_HEIGHT), Image.Resampling.BILINEAR)


def _scale_down(crop: Image.Image) -> Image.Image:
    """Two thirds as high as `_scale` makes it, in full contrast, and no wider than its upright strokes need."""
    grey, width = crop.convert("L"), _width_of(crop)
    middle = np.asarray(grey.resize((width, _LOW_HEIGHT), Image.Resampling.BILINEAR))[12:21]
    is_ink = middle < np.quantile(middle, (0.05, 0.9)).mean()
    strokes = (is_ink[:, 1:] & ~is_ink[:, :-1]).sum(axis=1).mean()
    width = max(_WIDTHS[0], round(np.clip(strokes * _PIXELS_PER_STROKE, _NARROWEST * width, width)))
    return ImageOps.autocontrast(grey.resize((width, _LOW_HEIGHT), Image.Resampling.BICUBIC), 1)


def _width_of(crop: Image.Image) -> int:
    return int(np.clip(round(crop.width * LINE_HEIGHT / crop.height), *_WIDTHS))


def _to_pixels(line: Image.Image) -> Pixels:
    if has_gpu_provider():
        line = line.resize((round(_WIDTH_STEP ** round(math.log(line.width, _WIDTH_STEP))), line.height))
    return np.asarray(line.convert("RGB"))


def _read_alphabet(path: Path) -> tuple[str, ...]:
    try:
        # The base loader keeps every scalar a string, where `~`, `=` and the digits would be typed.
        return ("", *yaml.load(path.read_bytes(), yaml.CBaseLoader)["PostProcess"]["character_dict"], " ")
    except (yaml.YAMLError, KeyError, TypeError) as error:
        raise DamagedModelError(path, "it has no alphabet under PostProcess, character_dict") from error


def to_display_order(text: str) -> str:
    """Decomposed and from left to right, as a network learns it. There a right-to-left letter follows its marks."""
    shown = get_display(unicodedata.normalize("NFD", text))
    return _LETTER_THEN_MARKS.sub(lambda found: found[0][::-1], shown)


def to_logical_order(words: list[Word]) -> list[Word]:
    """From the order on the page, left to right, to composed letters in the order in which they are typed."""
    line = " ".join(word.text for word in words)
    letter = _RIGHT_TO_LEFT.search(line)
    is_leftwards = writing_of(word.text for word in words) is Writing.RIGHT_TO_LEFT
    # The digits of `3-4` are ordered by the kind of letter before them, which the line's last word has on its right.
    context = f"{letter[0]} " if letter and is_leftwards else ""

    def spell(text: str) -> str:
        if letter:
            text = context + _MARKS_THEN_LETTER.sub(lambda found: found[0][::-1], text)
            text = get_display(text, base_dir="R" if is_leftwards else "L")[: len(text) - len(context)]
        return unicodedata.normalize("NFC", text)

    def key_of(text: str) -> str:
        return "".join(sorted(filter(str.isalnum, text)))

    spelled = [
        Word(spell(text), tuple((spell(other), cost) for other, cost in alternatives), confidence)
        for text, alternatives, confidence in words
    ]
    if not letter:
        return spelled
    # The line is ordered whole, since brackets and numbers depend on their neighbours. Then each word is found again.
    waiting = defaultdict(list)
    for word in spelled if is_leftwards else spelled[::-1]:
        waiting[key_of(word.text)].append(word)
    ordered = []
    for text in spell(line).split():
        word = (waiting[key_of(text)] or [Word(text)]).pop()
        ordered.append(word if word.text == text else Word(text, confidence=word.confidence))
    return ordered


def crop_line(image: Image.Image, quad: Quad) -> Image.Image:
    """The quad's content, turned so that its first side is the top."""
    first, second, third, fourth = zip(quad[0::2], quad[1::2], strict=True)
    size = max(1, round(math.dist(first, second))), max(1, round(math.dist(first, fourth)))
    corners = (*first, *fourth, *third, *second)
    return image.transform(size, Image.Transform.QUAD, corners, Image.Resampling.BILINEAR, fillcolor="white")
