"""How much of a page another page repeats, in n-grams of folded letters. Enough of it is a leak.

The more pages hold an n-gram, the more such n-grams it takes to make a leak. So a stock formula is told from a
reprint, and a text that was reprinted many times still counts.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple, TypeVar

import numpy as np
import xxhash
from numpy.typing import NDArray

from churro_ds.curation.candidates import TextOf
from churro_ds.curation.workers import THIS_PROCESS, Workers, share_out
from churro_ds.similarity.shingles import Hashes, digest_of, distinct, fold, fold_lines, hash_ngrams, sketch

T = TypeVar("T")

BATCH_LETTERS = 1 << 23  # enough to be worth sending an index along
_BLOCK_LETTERS = 1 << 15  # their hashes stay in the processor's cache


NGRAM_LETTERS = 32  # about seven words, or eleven ideographs
SAMPLE_SPACING = 16  # one n-gram in so many is a sampled shingle
MIN_SAMPLE = 16
STORED_HASH = np.dtype("<u4")
HALVED_LETTERS = 40  # of a line this long, half is enough, so that one misread letter does not hide it

RARE, RECURRING, STOCK = range(3)  # the grades of an n-gram, by how many pages hold it
RECURRING_PAGES, STOCK_PAGES = 10, 40  # pages that hold an n-gram, from which it has that grade
LEAK_LETTERS = {RARE: 100, RECURRING: 400}  # shared letters that are a leak, in n-grams up to this grade
LEAK_SHARE = 0.5  # of a page too short for those lengths
LEAK_SHARE_WITH_STOCK = 0.75  # of a page, which is a leak however many pages hold it

_NGRAMS_PER_PASS = 5_000_000
_FILTER_BITS = 26

Integers = NDArray[np.int64]


class TextBlock(NamedTuple):
    start: int  # the position of its first page
    texts: list[str]


class FoldedTexts:
    """The folded text of all pages, kept out of memory in batches that a worker can go through."""

    def __init__(self, pages: Sequence[str], text_of: TextOf, workers: Workers = THIS_PROCESS) -> None:
        self.pages, self._text_of, self._workers = pages, text_of, workers
        batches = cut_into_blocks(0, map(text_of, pages), BATCH_LETTERS)
        first = list(islice(batches, 1))
        count = math.ceil(len(pages) / len(first[0].texts)) if first else 0  # a guess, for the time left
        folded = share_out(workers, _fold_all, chain(first, batches), count, "reading texts")
        self._batches = {batch.start: workers.spill(packed) for batch, packed in folded}

    def of(self, page: str) -> str:
        return fold(self._text_of(page))

    def blocks(self) -> Iterator[TextBlock]:
        for start in sorted(self._batches):
            yield from cut_into_blocks(*_unpack(start, bytes(self._batches[start])))

    def map(self, doing: str, function: Callable[..., T], *arguments: object) -> Iterator[tuple[int, T]]:
        """`function(batch, *arguments)` on the workers. Gives each batch's start and result, in any order."""
        tasks = ((function, start, bytes(packed), arguments) for start, packed in self._batches.items())
        done = share_out(self._workers, _apply, tasks, len(self._batches), doing)
        return ((task[1], result) for task, result in done)


class Overlap(NamedTuple):
    partners: dict[str, int]  # page id to the letters that it repeats
    commonness: bytes  # the grade of each of the page's n-grams


def find_overlaps(
    queries: Iterable[str], folded_texts: FoldedTexts, commonness: Mapping[str, bytes]
) -> Iterator[tuple[str, Overlap]]:
    """For each query, the pages that repeat enough of it. `commonness` has earlier builds' grades by text digest."""
    queries, pages = list(queries), folded_texts.pages
    for start, texts in cut_into_blocks(0, map(folded_texts.of, queries), _NGRAMS_PER_PASS):
        index = _NgramIndex(texts, folded_texts)
        for query, folded in zip(queries[start : start + len(texts)], texts, strict=True):
            shared, grades = index.overlap_with(folded, commonness.get(digest_of(folded), b""))
            partners = {pages[page]: count for page, count in shared.items() if pages[page] != query}
            yield query, Overlap(partners, grades)


def cut_into_blocks(start: int, texts: Iterable[str], letters: int = _BLOCK_LETTERS) -> Iterator[TextBlock]:
    block, size = TextBlock(start, []), 0
    for text in texts:
        block.texts.append(text)
        size += len(text)
        if size >= letters:
            yield block
            block, size = TextBlock(block.start + len(block.texts), []), 0
    if block.texts:
        yield block


def _fold_all(batch: TextBlock) -> bytes:
    return " ".join(map(fold, batch.texts)).encode()


def _unpack(start: int, packed: bytes) -> TextBlock:
    return TextBlock(start, packed.decode().split(" "))


def _apply(task: tuple[Callable[..., T], int, bytes, tuple[Any, ...]]) -> T:
    function, start, packed, arguments = task
    return function(_unpack(start, packed), *arguments)


def ngrams_of(folded: str) -> Hashes:
    return hash_ngrams(folded, NGRAM_LETTERS)


def sample_shingles(ngrams: Hashes) -> Hashes:
    """The n-grams with the lowest hashes, which are the same ones in every page that holds the passage."""
    sample = distinct(ngrams[ngrams < np.uint64(2**64 // SAMPLE_SPACING)])
    return sample if len(sample) >= MIN_SAMPLE else distinct(ngrams)[:MIN_SAMPLE]


def stored_shingles(folded: str) -> bytes:
    """The sampled shingles, cut to half of each hash: enough to recognise a passage, too little to recover it."""
    return (sample_shingles(ngrams_of(folded)) >> np.uint64(16)).astype(STORED_HASH).tobytes()


def hash_lines(folded_lines: Iterable[str]) -> bytes:
    """A long line is hashed at each end, so that one misread letter does not hide it."""
    end = HALVED_LETTERS // 2
    pieces = ((line[:end], line[-end:]) if len(line) >= HALVED_LETTERS else (line,) for line in folded_lines if line)
    return b"".join(sorted({xxhash.xxh32_digest(piece.encode()) for each in pieces for piece in each}))


def fingerprint_text(text: str) -> dict[str, Any]:
    """The fields of a `Candidate` that follow from its text."""
    lines = fold_lines(text)
    folded = "".join(lines)
    return {
        "characters": len(text),
        "text_digest": digest_of(folded),
        "sketch": sketch(folded),
        "shingles": stored_shingles(folded),
        "line_hashes": hash_lines(lines),
    }


def grade(pages_holding: Integers) -> NDArray[np.uint8]:
    return np.digitize(pages_holding, (RECURRING_PAGES, STOCK_PAGES)).astype(np.uint8)


def spans(starts: Integers, lengths: Integers) -> Integers:
    """Every index of each of the spans, in one array."""
    offsets: Integers = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    return offsets + np.arange(len(offsets))


def _find_ngrams(
    batch: TextBlock, sought: Hashes, is_sampled: NDArray[np.bool_]
) -> tuple[Integers, Integers, Integers]:
    """Which of the sought n-grams the batch holds, on how many pages each, and the postings that may be needed."""
    shift = np.uint64(64 - min(_FILTER_BITS, len(sought).bit_length() + 5))
    may_be_sought = np.zeros(2 ** (64 - int(shift)), bool)
    may_be_sought[sought >> shift] = True
    hashes, pages = [], []
    for start, texts in cut_into_blocks(*batch):
        # No sought n-gram holds the separator, so those that cross from page to page match nothing.
        padded = [text and text.ljust(NGRAM_LETTERS) for text in texts]
        ngrams = ngrams_of("\0".join(padded))
        places = np.flatnonzero(may_be_sought.take((ngrams >> shift).view(np.int64)))
        hashes.append(ngrams[places])
        pages.append(start + np.searchsorted(np.cumsum([len(text) + 1 for text in padded]), places, side="right"))
    ngrams = np.concatenate(hashes)
    order = ngrams.argsort()  # a search in order stays in the processor's cache
    found = np.searchsorted(sought, ngrams[order])
    codes = (found << 32 | np.concatenate(pages)[order])[sought[found] == ngrams[order]]
    postings = distinct(codes.view(np.uint64)).view(np.int64)
    found, counts = np.unique(postings >> 32, return_counts=True)
    return found, counts, postings[np.repeat(is_sampled[found] | (counts < STOCK_PAGES), counts)]


class _NgramIndex:
    """Which pages hold each n-gram of the queries, from one pass over all pages.

    A stock n-gram's pages are listed only if it is sampled, which bounds memory and time on thousands of forms.
    """

    def __init__(self, queries: Sequence[str], folded_texts: FoldedTexts) -> None:
        query_ngrams = [ngrams_of(folded) for folded in queries]
        # The last hash is a sentinel, so that every search lands on an entry.
        self.ngrams = distinct(np.concatenate([*query_ngrams, np.array([2**64 - 1], np.uint64)]))
        is_sampled = np.zeros(len(self.ngrams), bool)
        for ngrams in query_ngrams:
            is_sampled[np.searchsorted(self.ngrams, sample_shingles(ngrams))] = True
        del query_ngrams

        self.pages_holding = np.zeros(len(self.ngrams), np.int64)
        postings = [np.empty(0, np.int64)]
        for _, (found, counts, listed) in folded_texts.map(
            "seeking shared passages", _find_ngrams, self.ngrams, is_sampled
        ):
            self.pages_holding[found] += counts
            postings.append(listed[is_sampled[listed >> 32] | (self.pages_holding[listed >> 32] < STOCK_PAGES)])
        self.postings = np.concatenate(postings)
        self.postings.sort()

    def overlap_with(self, folded: str, earlier_grades: bytes) -> tuple[dict[int, int], bytes]:
        ngrams = ngrams_of(folded)
        found = np.searchsorted(self.ngrams, ngrams)
        pages_holding = self.pages_holding[found]
        grades = grade(pages_holding)
        if len(earlier_grades) == len(grades):
            grades = np.maximum(grades, np.frombuffer(earlier_grades, np.uint8))
        # An n-gram that the page repeats, as a ledger does, counts once.
        positions = np.sort(np.unique(ngrams, return_index=True)[1])
        distinct_ngrams = len(positions)
        positions = positions[pages_holding[positions] > 1]
        if not len(positions):
            return {}, grades.tobytes()

        listed = positions[pages_holding[positions] < STOCK_PAGES]
        pages, which = self._pages_with(found[listed])
        letters: dict[int, int] = {}
        for most_common, limit in LEAK_LETTERS.items():
            is_counted = grades[listed[which]] <= most_common
            repeated = _letters_covered(pages[is_counted], listed[which][is_counted], grades > most_common)
            letters |= _at_least(repeated, min(limit, max(LEAK_SHARE * len(folded), 2 * NGRAM_LETTERS)))

        if len(positions) >= LEAK_SHARE_WITH_STOCK * distinct_ngrams:
            stock = positions[pages_holding[positions] >= STOCK_PAGES]
            sample = stock[np.isin(ngrams[stock], sample_shingles(ngrams))]
            holders = self._pages_with(found[sample])[0]
            weights = np.repeat([1, len(stock) / max(len(sample), 1)], [len(pages), len(holders)])
            shares = np.bincount(np.concatenate([pages, holders]), weights) / distinct_ngrams
            letters |= _at_least(shares * len(folded), LEAK_SHARE_WITH_STOCK * len(folded))
        return letters, grades.tobytes()

    def _pages_with(self, ngrams: Integers) -> tuple[Integers, Integers]:
        """Each page that holds one of the n-grams, and which of them."""
        starts = np.searchsorted(self.postings, ngrams << 32)
        lengths = np.searchsorted(self.postings, (ngrams + 1) << 32) - starts
        return self.postings[spans(starts, lengths)] & 0xFFFFFFFF, np.repeat(np.arange(len(ngrams)), lengths)


def _letters_covered(pages: Integers, positions: Integers, is_formula: NDArray[np.bool_]) -> NDArray[np.float64]:
    """By page, the letters under its n-grams. Those of a formula are left out, as an n-gram may barely overlap one."""
    is_own_letter = np.convolve(is_formula, np.ones(NGRAM_LETTERS)) == 0
    own_before = np.concatenate([[0], np.cumsum(is_own_letter)])
    order = np.lexsort((positions, pages))
    pages, starts = pages[order], positions[order]
    ends = starts + NGRAM_LETTERS
    ends[:-1] = np.where(pages[:-1] == pages[1:], np.minimum(ends[:-1], starts[1:]), ends[:-1])
    return np.bincount(pages, own_before[ends] - own_before[starts]).astype(np.float64)


def _at_least(letters_by_page: NDArray[np.floating], limit: float) -> dict[int, int]:
    pages = np.flatnonzero(letters_by_page >= limit)
    return dict(zip(pages.tolist(), letters_by_page[pages].round().astype(int).tolist(), strict=True))
