"""The `lines` engine: detect a page's lines, recognise each, and put them in reading order, all on this machine.

Workers recognise the pages, and the main process applies the post-correction.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import compress, cycle, pairwise
from operator import mul
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from PIL import Image

from churro_ds.common.digests import digest, digest_files
from churro_ds.common.formats import Versioned, decode_versioned
from churro_ds.common.storage import write_atomically
from churro_ds.common.wording import counted
from churro_ds.curation.errors import PageError
from churro_ds.curation.language.scripts import base_script
from churro_ds.curation.page import Line, Page, Region
from churro_ds.dataset.reader import Dataset, Example, LoadedExample, sample_as_pages, with_images
from churro_ds.engines.engine import WORKER_DIED, Engine, blank_reading, failed_reading
from churro_ds.engines.postcorrection import (
    ThresholdTrial,
    WordList,
    choose_threshold,
    correct_digits,
    learn_look_alikes,
    list_words,
    score_replacements,
)
from churro_ds.engines.readings import Reading
from churro_ds.exports.words import read_lexicon
from churro_ds.images.decoding import prepare
from churro_ds.layout.reading_order import order_page
from churro_ds.ocr.ctc import Word
from churro_ds.ocr.detection import Quad, load_detector
from churro_ds.ocr.files import NETWORK_FILE
from churro_ds.ocr.network import Floats
from churro_ds.ocr.recognisers import RecogniserModel, Recognisers, stock_model
from churro_ds.ocr.recognition import EAST_ASIAN, crop_line
from churro_ds.pipeline.pool import Died, Pool

METHOD = 6
"""Raise it with any change to detection, decoding or post-correction that can change a reading, to renew saved ones."""

TUNING_PAGES = 30  # of each language and type

# Ornaments and show-through are read as a few doubtful letters.
_LEAST_CONFIDENCE = 0.5
_SHORT, _LEAST_CONFIDENCE_OF_SHORT = 3, 0.85
_LONG = 4  # times its height
_NEAR, _LINES_AT_GUTTER = 6, 3  # line heights above and below; lines on each side
_AT_EDGE, _FEWEST_CUT_OFF = 0.01, 3  # of the image's width; lines
_LETTERS = 0.84  # the share of its height that the letters of a quickly detected line fill
_CORE = 0.7  # the share of a detected line's height that no neighbour's box reaches into


class RecognisedPage(Struct, frozen=True):
    lines: list[list[Word]]
    seconds: float = 0.0
    error: str = ""
    polygons: list[tuple[float, ...]] = []  # of `lines`, as shares of the image's width and height


class Fragment(NamedTuple):
    """A line, or a part of one."""

    quad: Quad
    words: list[Word]
    confidence: float

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)


class _Job(NamedTuple):
    loaded: LoadedExample
    model: RecogniserModel | None
    with_alternatives: bool  # which a word list chooses from, and which give a draft's words their confidence


class _Tuning(Versioned, kw_only=True):
    trial: ThresholdTrial | None = None
    look_alikes: dict[str, str] = msgspec.field(default_factory=dict)  # the digit for each letter


class LinesEngine(Engine):
    finds_lines = True

    def __init__(
        self,
        recognisers: Recognisers,
        words_from: Dataset | None,
        cache: Path,
        pool: Pool,
        notify: Callable[[str], None],
        lexicon: Path | None = None,
    ) -> None:
        """`words_from` gives the word list from its train split, and its threshold and the digit fold from dev."""
        self._recognisers, named, stock = recognisers, recognisers.named, recognisers.files
        # Loading the models now makes a damaged file stop the run before its first page. A worker needs them anyway.
        list(pool.map(partial(_load_models, stock.detector), [named or stock_model(stock)]))
        self.name = f"lines-{Path(recognisers.name).name}" if recognisers.name else "lines"
        self.folder = Path(named.location) if named and named.kind == "kraken" else None
        self._dataset, self._cache, self._pool, self._notify = words_from, cache, pool, notify
        self._tunings: dict[tuple[str, str], _Tuning] = {}
        self._lexicon = read_lexicon(lexicon) if lexicon and words_from else []
        self.setup: dict[str, Any] = {
            "method": METHOD,
            "detector": digest_files([stock.detector / NETWORK_FILE])[:8],
            "recogniser": (named or stock_model(stock)).version[:8],
            "word_list": _digest_sources(words_from) if words_from else "off",
            **({"lexicon": digest(self._lexicon)[:8]} if self._lexicon else {}),
        }

    def variant_for(self, example: Example) -> str:
        return model.version[:8] if (model := self._choose(example)) else ""

    def _choose(self, example: Example) -> RecogniserModel | None:
        """One that is named reads alone, so that its scores are its own."""
        recognisers, script, language = self._recognisers, example.script, example.language
        if recognisers.name:
            return recognisers.choose_named(script, language)
        # The text tells only which scripts the page has.
        model = recognisers.choose(
            script, language, is_print=example.document_type == "print", text=example.readable_text
        )
        return model or recognisers.choose(script, language)

    def read(self, inputs: Iterable[LoadedExample]) -> Iterator[Reading]:
        for loaded, result in self._recognise(inputs):
            if result.error:
                yield failed_reading(loaded, result.error)
            else:
                text = self._correct(loaded.example, result)
                outcome = "ok" if text else "empty"
                yield replace(blank_reading(loaded), text=text, outcome=outcome, seconds=result.seconds, cost=0.0)

    def read_placed(self, inputs: Iterable[LoadedExample]) -> Iterator[tuple[Reading, list[Line]]]:
        for loaded, result in self._recognise(inputs, is_draft=True):
            lines = [
                Line(
                    "",
                    correct_digits(" ".join(word.text for word in words)),
                    tuple(map(round, map(mul, polygon, cycle(loaded.example.size)))),
                    word_confidences=tuple(word.confidence for word in words),
                )
                for words, polygon in zip(result.lines, result.polygons, strict=True)
            ]
            yield failed_reading(loaded, result.error) if result.error else blank_reading(loaded), lines

    def _recognise(
        self, inputs: Iterable[LoadedExample], *, is_draft: bool = False
    ) -> Iterator[tuple[LoadedExample, RecognisedPage]]:
        jobs = (
            _Job(loaded, self._choose(loaded.example), is_draft or loaded.example.language in self._words)
            for loaded in inputs
        )
        recognise = partial(_recognise_page, self._recognisers.files.detector, is_draft=is_draft)
        for (loaded, model, _), result in self._pool.map(recognise, jobs):
            if not model:
                lack = self._recognisers.explain_lack(loaded.example.script, loaded.example.language)
                yield loaded, RecognisedPage([], error=lack)
            else:
                yield loaded, RecognisedPage([], error=WORKER_DIED) if isinstance(result, Died) else result

    def _correct(self, page: Example, result: RecognisedPage) -> str:
        lines = [[word.text for word in words] for words in result.lines]
        tuning = self._find_tuning(page)
        if trial := tuning.trial:
            for replacement in self._words[page.language].find_replacements(result.lines):
                if replacement.cost <= trial.threshold:
                    lines[replacement.line][replacement.position] = replacement.after
        return correct_digits("\n".join(" ".join(words) for words in lines), tuning.look_alikes)

    @cached_property
    def _words(self) -> dict[str, WordList]:
        return list_words(self._dataset.examples("train"), self._lexicon) if self._dataset else {}

    def _find_tuning(self, page: Example) -> _Tuning:
        """For the page's language and type. It is cached, since tuning reads dev pages."""
        group = page.language, page.document_type
        if self._dataset and group not in self._tunings:
            path = self._cache / f"{digest(self.setup, group, self.variant_for(page))}.json"
            if not path.exists():
                write_atomically(path, msgspec.json.encode(self._tune(self._dataset, group)))
            self._tunings[group] = decode_versioned(path.read_bytes(), _Tuning, str(path), "Delete it.")
            effect = "is not used, since no dev page shows a gain"
            if trial := self._tunings[group].trial:
                fixed = counted(trial.fixed, "dev word")
                effect = f"fixes {fixed} and breaks {trial.broken:,} at threshold {trial.threshold:g}"
            self._notify(f"The word list for {page.language_name} {page.document_type} {effect}.")
        return self._tunings.get(group) or _Tuning()

    def _tune(self, dataset: Dataset, group: tuple[str, str]) -> _Tuning:
        if not (listed := self._words.get(group[0])):
            return _Tuning()
        dev = (page for page in dataset.examples("dev") if (page.language, page.document_type) == group)
        outcomes, texts = list[tuple[float, int]](), []
        for loaded, result in self._recognise(with_images(sample_as_pages(dev, TUNING_PAGES))):
            truth = loaded.example.readable_text
            outcomes += score_replacements(listed.find_replacements(result.lines), truth)
            texts.append((" ".join(word.text for words in result.lines for word in words), " ".join(truth.split())))
        return _Tuning(trial=choose_threshold(outcomes), look_alikes=learn_look_alikes(texts))


def _load_models(detector: Path, recogniser: RecogniserModel) -> None:
    load_detector(detector)
    recogniser.load()


def _recognise_page(detector: Path, job: _Job, *, is_draft: bool) -> RecognisedPage:
    (loaded, model, with_alternatives), started = job, time.monotonic()
    if not model:
        return RecognisedPage([])
    try:
        image, recogniser = prepare(loaded.image, loaded.example.scan)[0], model.load()
        if loaded.example.level == "line":
            words = recogniser.read([image], with_alternatives=with_alternatives)[0].words
            return RecognisedPage([words] if words else [], time.monotonic() - started)
        # A person corrects a draft, which is worth a reading at full size.
        is_quick = model.kind == "stock" and is_latin_print(loaded.example) and not is_draft
        found = load_detector(detector).detect_quickly(image) if is_quick else load_detector(detector).detect(image)
        quads = split_at_gutters(without_facing_page([line.quad for line in found], image.width), image)
        crops = [crop_line(image, _trim(quad, _LETTERS) if is_quick else quad) for quad in quads]
        readings = (recogniser.read_quickly if is_quick else recogniser.read)(
            crops, with_alternatives=with_alternatives
        )
    except PageError as error:
        return RecognisedPage([], error=str(error))
    fragments = [Fragment(quad, *reading) for quad, reading in zip(quads, readings, strict=True)]
    # A draft keeps a line that is hard to read, or a person would have to draw it.
    rows = arrange_lines([each for each in fragments if is_text(each) or (is_draft and _is_long(each))], image.size)
    lines = [[word for fragment in row for word in fragment.words] for row in rows]
    polygons = [tuple((_outline(row) / image.size).ravel().tolist()) for row in rows]
    return RecognisedPage(lines, time.monotonic() - started, polygons=polygons)


def without_facing_page(quads: list[Quad], width: int) -> list[Quad]:
    """Its lines lie beside all the long ones, and the image's edge cuts most of them off, unlike notes in a margin."""
    x = np.reshape(quads, (-1, 8))[:, ::2]
    left, right = x.min(axis=1), x.max(axis=1)
    is_long = right - left > 0.6 * (right - left).max(initial=0)
    is_kept = np.ones(len(quads), np.bool_)
    for is_beside, gap in (
        (right < left[is_long].min(initial=width), left),
        (left > right[is_long].max(initial=0), width - right),
    ):
        if (gap[is_beside] < _AT_EDGE * width).sum() >= max(_FEWEST_CUT_OFF, 0.6 * is_beside.sum()):
            is_kept &= ~is_beside
    return list(compress(quads, is_kept))


def split_at_gutters(quads: list[Quad], image: Image.Image) -> list[Quad]:
    """The detector joins some lines of two close columns, and one such line spoils the order of the whole page.

    A line is cut where it is blank, if several lines near it end there and several begin.
    """
    corners = np.reshape(quads, (-1, 4, 2))
    starts, ends = corners[:, (0, 3)].mean(axis=1), corners[:, (1, 2)].mean(axis=1)
    parts: list[Quad] = []
    for quad, start, end in zip(corners, starts, ends, strict=True):
        height, along = np.hypot(*quad[3] - quad[0]), end - start
        length = np.hypot(*along) / height  # this and the places below are in line heights
        frame = np.array([along, (-along[1], along[0])]).T / (length * height**2)
        begun, ended = (
            x[(abs(y) < _NEAR) & (x > _LONG) & (x < length - _LONG)]
            for x, y in (((each - start) @ frame).T for each in (starts, ends))
        )
        cuts = [0.0]
        for place in np.sort(ended):
            left, right = ended[abs(ended - place) < 0.5], begun[abs(begun - place - 0.25) < 0.75]
            if min(len(left), len(right)) >= _LINES_AT_GUTTER and place > cuts[-1] * length + _LONG:
                cut = float(np.median(left) + np.median(right)) / 2 / length
                cuts += [cut] * _is_blank_at(crop_line(image, tuple(quad.ravel().tolist())), cut)
        for before, after in pairwise([*cuts, 1.0]):
            parts.append(tuple((quad + np.outer((before, after - 1, after - 1, before), along)).ravel().tolist()))
    return parts


def _is_blank_at(crop: Image.Image, share: float) -> bool:
    grey = np.asarray(crop.convert("L"))[crop.height // 4 : crop.height * 3 // 4 + 1]
    middle, reach = round(share * crop.width), crop.height // 6 + 1
    return bool(grey[:, middle - reach : middle + reach].min() > np.quantile(grey, (0.05, 0.9)).mean())


def is_latin_print(page: Example) -> bool:
    return page.document_type == "print" and base_script(page.script) == "Latn" and not EAST_ASIAN.search(page.text)


def arrange_lines(kept: Sequence[Fragment], size: tuple[int, int]) -> list[list[Fragment]]:
    """The page's lines in reading order, each as the fragments of one row."""
    # Only their cores, so that neighbouring lines do not overlap.
    cores = (
        Line(str(number), part.text, tuple(map(round, _trim(part.quad, _CORE)))) for number, part in enumerate(kept)
    )
    region = Region("page", tuple(cores))
    page = order_page(Page(source_path="", regions=(region,), width=size[0], height=size[1]), "geometry")
    lines: list[list[Fragment]] = []
    last = None
    for fragment in (kept[int(line.id)] for line in page.lines()):
        if last is None or not _is_beside(last.quad, fragment.quad):
            lines.append([])
        lines[-1].append(fragment)
        last = fragment
    return lines


def _digest_sources(dataset: Dataset) -> str:
    """A built shard's name changes with its rows, and it keeps its name and size when it is copied."""
    shards = [(shard.path.name, shard.path.stat().st_size) for shard in dataset.shards if shard.split != "test"]
    return digest(shards)[:8]


def is_text(fragment: Fragment) -> bool:
    return fragment.confidence >= (_LEAST_CONFIDENCE_OF_SHORT if len(fragment.text) <= _SHORT else _LEAST_CONFIDENCE)


def _is_long(fragment: Fragment) -> bool:
    first, second, _, last = np.reshape(fragment.quad, (4, 2))
    return bool(fragment.words and np.hypot(*second - first) > _LONG * np.hypot(*last - first))


def _outline(row: Sequence[Fragment]) -> Floats:
    """Along the tops of the row's fragments, and back along their bottoms."""
    quads = np.reshape([fragment.quad for fragment in row], (-1, 4, 2))
    along = quads[0, 1] - quads[0, 0]
    tops, bottoms = quads[:, :2].reshape(-1, 2), quads[:, 2:].reshape(-1, 2)
    return np.concatenate((tops[np.argsort(tops @ along)], bottoms[np.argsort(-bottoms @ along)]))


def _trim(quad: Quad, share: float) -> Quad:
    """To this share of its height."""
    corners = np.reshape(quad, (4, 2))
    middles = (corners + corners[::-1]) / 2
    return tuple((middles + share * (corners - middles)).ravel().tolist())


def _is_beside(first: Quad, second: Quad) -> bool:
    """On one row. The longer of the two gives the row's direction."""
    longer, shorter = sorted(np.reshape([first, second], (2, 4, 2)), key=lambda quad: -np.hypot(*quad[1] - quad[0]))
    axes = np.array([longer[1] - longer[0], longer[3] - longer[0]])
    length, height = np.hypot(*axes.T)
    along, across = ((shorter - longer[0]) @ axes.T / (length, height)).T
    gap = max(along.min() - length, -along.max())
    return bool(abs(across.mean() - height / 2) < height / 3 and gap > -height)
