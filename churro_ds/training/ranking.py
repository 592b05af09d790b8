"""`rank`: finding the lines whose transcriptions a recogniser most firmly disagrees with, for review."""

import heapq
import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from msgspec import Struct
from msgspec.structs import replace
from rapidfuzz.distance import Levenshtein, Postfix, Prefix
from rapidfuzz.fuzz import ratio

from churro_ds.common.workspace import Workspace
from churro_ds.curation.decisions import Proposal, save_proposals
from churro_ds.curation.errors import PageError
from churro_ds.curation.language.names import script_name
from churro_ds.curation.page import Page
from churro_ds.dataset.reader import Example, LoadedExample, with_images
from churro_ds.engines.engine import WORKER_DIED
from churro_ds.engines.lines import is_latin_print
from churro_ds.ocr.ctc import best_labels, log_likelihood
from churro_ds.ocr.network import Floats
from churro_ds.ocr.recognisers import RecogniserModel
from churro_ds.ocr.recognition import CtcRecogniser, to_display_order
from churro_ds.pipeline.cache import stored_pages
from churro_ds.pipeline.pool import Died, Pool
from churro_ds.similarity.shingles import fold
from churro_ds.stages.correct.edits import Edit, LinePlace, PageLocator
from churro_ds.training.line_images import LineImages, cut_lines
from churro_ds.training.proofreading import Difference, ErrorModel, agreed, compare_words

T = TypeVar("T")

_CONFIDENCE_EXPONENT = 5  # a reading whose letters are 87% probable on average counts half
_MOST_COST_OF_LETTER = 30.0  # which keeps the score finite where a text is too long for its line
_TRIAL_LINES, _LEAST_SIMILARITY = 4, 85  # percent. A page is left if none of its longest lines is read so well

JOB = "disagreement"


class Disagreement(Struct, frozen=True):
    score: float
    example: Example
    number: int  # of the line in the page's `lines`, from 1
    letters_before: int  # on the page, without white space
    text: str
    reading: str  # what is offered in place of the text
    cause: str = "a recogniser trained on this corpus reads the line otherwise"


class Ranking(NamedTuple):
    worst: list[Disagreement]  # the worst first
    unread: Counter[str]  # pages, by the cause


class _Proofread(NamedTuple):
    line: Disagreement  # with no score or reading yet
    differences: list[Difference]  # of the better reading
    agreed: list[Difference]


_Job = tuple[LoadedExample, RecogniserModel | None]
_Compare = Callable[[list[LineImages], LoadedExample, RecogniserModel], list[T]]
_Update = Callable[[int, int | None], None]


def rank_lines(
    pages: Sequence[Example],
    choose: Callable[[Example], RecogniserModel | None],
    detector: Path,
    most: int,
    pool: Pool,
    update: _Update,
    *,
    is_trained: bool,
) -> Ranking:
    """`is_trained` says that the chosen recogniser learnt these corpora, and so knows their spelling."""
    unread = Counter[str]()

    def compare_all(compare: _Compare[T]) -> Iterator[tuple[str, T]]:
        jobs = ((loaded, choose(loaded.example)) for loaded in with_images(pages, with_lines=True))
        for done, ((_, model), lines) in enumerate(pool.map(partial(_try, compare, detector), jobs), 1):
            update(done, len(pages))
            if isinstance(lines, list) and model:
                yield from ((model.version, line) for line in lines)
            else:
                unread[WORKER_DIED if isinstance(lines, Died) else str(lines)] += 1

    lines = (line for _, line in compare_all(_compare_page)) if is_trained else _score(compare_all(_proofread_page))
    return Ranking(heapq.nlargest(most, lines, key=lambda line: (line.score, line.example.id, line.number)), unread)


def _try(compare: _Compare[T], detector: Path, job: _Job) -> list[T] | str:
    """What the comparison found, or why the page was not read."""
    loaded, model = job
    if not model:
        return (
            f"No recogniser here reads {loaded.example.document_type} in {script_name(loaded.example.script)} script."
        )
    try:
        lines = cut_lines(loaded, detector)
        return compare(lines, loaded, model) if lines else "No line has a polygon."
    except PageError as error:
        return str(error)


def _unscored(loaded: LoadedExample, line: LineImages) -> Disagreement:
    before = sum(_count_letters(each["text"]) for each in loaded.lines[: line.number - 1])
    return Disagreement(0, loaded.example, line.number, before, line.text, line.text)


def _count_letters(text: str) -> int:
    return len("".join(text.split()))


def _proofread_page(lines: list[LineImages], loaded: LoadedExample, model: RecogniserModel) -> list[_Proofread]:
    """A line that differs is read again, at full size and from another image.

    So neither a quick reading nor a poor outline is taken for a wrong text.
    """
    recogniser = model.load()
    read_first = recogniser.read_quickly if is_latin_print(loaded.example) else recogniser.read
    lines = sorted(lines, key=lambda line: -len(line.text))
    trial = read_first([line.outlined for line in lines[:_TRIAL_LINES]], with_alternatives=True)
    if len(trial) == _TRIAL_LINES and all(
        ratio(fold(line.text), fold(read.text)) < _LEAST_SIMILARITY for line, read in zip(lines, trial, strict=False)
    ):
        raise PageError(
            "illegible", "The recogniser misreads too many of the letters. `train lines` makes a better one."
        )
    readings = trial + read_first([line.outlined for line in lines[_TRIAL_LINES:]], with_alternatives=True)
    first = [compare_words(line.text, reading.words) for line, reading in zip(lines, readings, strict=True)]
    crops = [
        line.detected or line.outlined.resize((line.outlined.width * 5 // 4, line.outlined.height))
        for line, differences in zip(lines, first, strict=True)
        if differences
    ]
    again, found = iter(recogniser.read(crops, with_alternatives=True)), []
    for line, one in zip(lines, first, strict=True):
        other = one and compare_words(line.text, next(again).words)
        shared = [each for each in agreed(one, other) if model.can_read("".join(each.written))]
        found.append(_Proofread(_unscored(loaded, line), min(one, other, key=len), shared))
    return found


def _score(lines: Iterable[tuple[str, _Proofread]]) -> Iterator[Disagreement]:
    """Each line by its likeliest error, once all that each recogniser made of each corpus is known."""
    models: dict[tuple[str, str], ErrorModel] = defaultdict(ErrorModel)
    suspects = []
    for recogniser, (line, differences, shared) in lines:
        model = models[recogniser, line.example.dataset_id]
        model.add(line.text, differences)
        suspects += [(model, line, shared)] * bool(shared)
    for model, line, shared in suspects:
        worst, words = max(shared, key=model.score), line.text.split()
        words[worst.start : worst.stop] = worst.read
        yield replace(line, score=model.score(worst), reading=" ".join(words), cause=worst.describe())


def suggest_readings(workspace: Workspace, corpus: str, worst: Sequence[Disagreement]) -> int:
    """Saves the readings as suggestions, in place of the last ranking's, and returns how many were placed."""
    by_page = defaultdict(list)
    for rank, line in enumerate(worst, 1):
        by_page[line.example.id].append((rank, line))
    # The dataset has the normalised text, and a decision is about the text as it was before.
    normalised = {page.id: page for page in stored_pages(workspace, corpus, "normalised") if page.id in by_page}
    proposals, placed = [], 0
    for page in stored_pages(workspace, corpus, "ordered"):
        # Alignment may have cut a paragraph into several lines, and a paragraph takes one decision.
        changes = defaultdict(list)
        for rank, line in by_page[page.id] if page.id in normalised else ():
            if found := _locate(page, normalised[page.id], line):
                changes[found[0]].append((*found[1:], f"Rank {rank}: {line.cause}."))
        locator = PageLocator(corpus, page)
        for (region, index), splices in changes.items():
            text = locator.regions[region].lines[index].text
            for start, stop, words, _ in sorted(splices, reverse=True):
                text = text[:start] + words + text[stop:]
            reason = " ".join(reason for *_, reason in splices)
            proposals.append(Proposal(locator.replacing(Edit(region, index, index + 1, text)), reason))
            placed += len(splices)
    save_proposals(workspace, corpus, JOB, proposals)
    return placed


def measure_disagreement(probabilities: Floats, alphabet: Sequence[str], text: str) -> float:
    """The log of how much more probable the reading is than the text, weighted by how sure the reading is.

    So it is low where the recogniser agrees, and where it cannot read the line. An unknown letter is passed over.
    """
    label_of = {letter: label for label, letter in enumerate(alphabet)}
    as_seen = to_display_order(" ".join(text.split()))
    labels = [label_of[letter] for letter in as_seen if letter in label_of]
    transcribed = max(
        log_likelihood(probabilities, labels), -_MOST_COST_OF_LETTER * max(len(labels), len(probabilities))
    )
    reading = best_labels(probabilities)
    own = log_likelihood(probabilities, reading)
    return (own - transcribed) * math.exp(_CONFIDENCE_EXPONENT * own / len(reading)) if reading else 0.0


def _compare_page(lines: list[LineImages], loaded: LoadedExample, model: RecogniserModel) -> list[Disagreement]:
    """A line is judged on the better of its two images, so that a poor outline is not taken for a wrong text."""
    recogniser = model.load()
    assert isinstance(recogniser, CtcRecogniser)
    found = []
    for line in lines:
        tries = [recogniser.find_probabilities(image) for image in (line.outlined, line.detected) if image]
        scores = [measure_disagreement(probabilities, recogniser.alphabet, line.text) for probabilities in tries]
        reading = recogniser.decode(tries[scores.index(min(scores))]).text
        if min(scores) > 0 and reading != unicodedata.normalize("NFC", line.text):
            found.append(replace(_unscored(loaded, line), score=min(scores), reading=reading))
    return found


def _locate(ordered: Page, normalised: Page, disagreement: Disagreement) -> tuple[LinePlace, int, int, str] | None:
    """The line as it was before normalising, the range of it to replace, and with what. The rest keeps its spelling.

    None where the workspace has been built from other text since.
    """
    text, reading, before, matches = disagreement.text, disagreement.reading, 0, []
    for line in normalised.lines():
        for match in re.finditer(re.escape(text), line.text):
            matches.append(
                (
                    abs(before + _count_letters(line.text[: match.start()]) - disagreement.letters_before),
                    match.start(),
                    line,
                )
            )
        before += _count_letters(line.text)
    if not matches:
        return None
    _, offset, wanted = min(matches, key=lambda match: match[0])
    places = {
        (region.id, index): line.text
        for region in ordered.regions
        for index, line in enumerate(region.lines)
        if (line.id, line.polygon) == (wanted.id, wanted.polygon)
    }
    if not places:
        return None
    place = max(places, key=lambda place: ratio(places[place], wanted.text))
    head = Prefix.similarity(text, reading)
    tail = Postfix.similarity(text[head:], reading[head:])
    blocks = Levenshtein.opcodes(wanted.text, places[place])

    def in_original(at: int) -> int:
        inside = (each for each in blocks if each.src_start <= at < each.src_end)
        return next((min(each.dest_start + at - each.src_start, each.dest_end) for each in inside), len(places[place]))

    return (
        place,
        in_original(offset + head),
        in_original(offset + len(text) - tail),
        reading[head : len(reading) - tail],
    )
