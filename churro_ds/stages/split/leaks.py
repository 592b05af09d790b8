"""What two splits must not share, and the leak gate's own search for it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct

from churro_ds.curation.candidates import Candidate, TextOf
from churro_ds.curation.split_history import TRAIN, History
from churro_ds.curation.workers import THIS_PROCESS, Workers
from churro_ds.similarity.fingerprints import identifying_image, keypoints_of
from churro_ds.similarity.keypoint_search import KeypointSearch
from churro_ds.similarity.passages import HALVED_LETTERS, STOCK_PAGES, FoldedTexts, Integers, find_overlaps, spans
from churro_ds.similarity.shingles import Hashes, distinct
from churro_ds.stages.split.earlier_builds import document_of

SplitBy = Literal["page", "document"]


SHORT_LETTERS = 512  # a longer text inside another is a leak by its passages

_ODD_MULTIPLIER = np.uint64(0xD6E8FEB86659FD93)


class Leak(Struct, frozen=True, order=True):
    id: str  # a dev or test page
    split: str
    other: str
    other_split: str
    shared: str  # what the two have in common

    def __str__(self) -> str:
        return f"{self.id} ({self.split}) shares {self.shared} with {self.other} ({self.other_split})"


def find_leaks(
    candidates: Iterable[Candidate],
    text_of: TextOf,
    assignments: Mapping[str, str],
    history: History | None = None,
    *,
    split_by: SplitBy = "page",
    workers: Workers = THIS_PROCESS,
) -> list[Leak]:
    """The worst leak of each dev or test page.

    `history` is the one that the split returned. It tells only which n-grams were stock formulas in earlier builds.
    """
    pages = sorted(candidates, key=lambda page: page.id)
    assigned = [page for page in pages if page.id in assignments]
    held_out = [page.id for page in assigned if assignments[page.id] != TRAIN]
    if not held_out:
        return []
    found = list(_sharing(assigned, identifying_image, assignments, "its image"))
    if split_by == "document":
        found += _sharing(assigned, document_of, assignments, "its document")
    folded = FoldedTexts([page.id for page in pages], text_of, workers)
    links = MustLinks(pages, folded, workers)
    links.link_scans_of(held_out)
    for page in held_out:
        split = assignments[page]
        found += (
            (page, other, shared) for other, shared in links.of(page).items() if assignments.get(other, split) != split
        )
    commonness = history.commonness if history else {}
    for page, overlap in find_overlaps(held_out, folded, commonness):
        split = assignments[page]
        if others := [other for other in overlap.partners if assignments.get(other, split) != split]:
            worst = max(others, key=overlap.partners.__getitem__)
            found.append((page, worst, f"{overlap.partners[worst]} letters"))
    leaks = {page: Leak(page, assignments[page], other, assignments[other], shared) for page, other, shared in found}
    return sorted(leaks.values())


def _sharing(
    pages: Sequence[Candidate], key_of: Callable[[Candidate], str], assignments: Mapping[str, str], what: str
) -> Iterator[tuple[str, str, str]]:
    held_out = {page.id: key for page in pages if assignments[page.id] != TRAIN and (key := key_of(page))}
    holders: dict[str, dict[str, str]] = {key: {} for key in held_out.values()}
    for page in pages:
        holders.get(key_of(page), {}).setdefault(assignments[page.id], page.id)
    for page_id, key in held_out.items():
        yield from ((page_id, other, what) for split, other in holders[key].items() if split != assignments[page_id])


class MustLinks:
    """Must-link constraints: rows that share a scan, or of which one is inside the other, need the same split."""

    def __init__(self, pages: Sequence[Candidate], folded: FoldedTexts, workers: Workers) -> None:
        self._ids = ids = folded.pages
        self._links: dict[str, dict[str, str]] = defaultdict(dict)
        self._scans = KeypointSearch(len(pages), lambda position: keypoints_of(pages[position]), workers)
        for first, second in find_contained(folded):
            self._links[ids[first]][ids[second]] = self._links[ids[second]][ids[first]] = (
                "the whole text of a line or short page"
            )
        present = {page.parent for page in pages}.intersection(ids)
        for line in (page for page in pages if page.parent in present and page.parent != page.id):
            self._links[line.id][line.parent] = self._links[line.parent][line.id] = "a line cut from the page"

    def link_scans_of(self, pages: Iterable[str]) -> None:
        """Only a page that may be held out needs this. What it finds does not depend on the other pages asked."""
        asked = set(pages)
        for page, other in self._scans.find(position for position, page in enumerate(self._ids) if page in asked):
            self._links[self._ids[page]][self._ids[other]] = "a scan"

    def of(self, page: str) -> Mapping[str, str]:
        """The pages that it is linked to, and what it shares with each."""
        return self._links.get(page, {})


def find_contained(folded: FoldedTexts) -> Iterator[tuple[int, int]]:
    """As positions, each short row with each row that holds its text. A text that many hold is a stock formula.

    A text of `width` to twice `width` letters is known by its length and by the hashes of its first and last `width`
    letters. With widths that double, one pass over all rows finds every such text, however many there are.
    """
    pieces: dict[int, list[Hashes]] = defaultdict(list)
    for batch in _batches(folded, SHORT_LETTERS):
        wanted = _with_halves(batch)
        for width, ngrams in _ngrams_by_width(batch, int(batch.lengths.max())):
            fits = (width <= wanted.lengths) & (wanted.lengths < 2 * width)
            if fits.any():
                starts, lengths = wanted.starts[fits], wanted.lengths[fits]
                columns = _keys(ngrams, width, starts, lengths), ngrams[starts], lengths, wanted.rows[fits]
                pieces[width].append(np.stack([column.astype(np.uint64) for column in columns]))
    texts = {width: _ShortTexts(width, np.concatenate(pieces.pop(width), axis=1)) for width in list(pieces)}
    if not texts:
        return
    for batch in _batches(folded, np.inf):
        for width, ngrams in _ngrams_by_width(batch, max(texts)):
            if width in texts:
                texts[width].search(batch, ngrams)
    for short in texts.values():
        yield from short.pairs()


class _Batch(NamedTuple):
    rows: Integers
    lengths: Integers
    starts: Integers
    joined: str


def _batches(folded: FoldedTexts, shorter_than: float) -> Iterator[_Batch]:
    for block in folded.blocks():
        if texts := {row: text for row, text in enumerate(block.texts, block.start) if 0 < len(text) < shorter_than}:
            lengths = np.array([len(text) for text in texts.values()])
            yield _Batch(np.array(list(texts)), lengths, np.cumsum(lengths + 1) - lengths - 1, " ".join(texts.values()))


def _with_halves(batch: _Batch) -> _Batch:
    """The whole is sought too, as each half alone may be a stock formula."""
    halved = np.flatnonzero(batch.lengths >= HALVED_LETTERS)
    rows, starts, halves = batch.rows[halved], batch.starts[halved], batch.lengths[halved] // 2
    return _Batch(
        np.concatenate([batch.rows, rows, rows]),
        np.concatenate([batch.lengths, halves, halves]),
        np.concatenate([batch.starts, starts, starts + batch.lengths[halved] - halves]),
        batch.joined,
    )


def _joined(first: Hashes, second: Hashes) -> Hashes:
    mixed: Hashes = first * _ODD_MULTIPLIER + second
    mixed ^= mixed >> np.uint64(31)
    mixed *= _ODD_MULTIPLIER
    return mixed


def _ngrams_by_width(batch: _Batch, widest: int) -> Iterator[tuple[int, Hashes]]:
    ngrams = np.frombuffer(batch.joined.encode("utf-32-le"), np.uint32).astype(np.uint64) * _ODD_MULTIPLIER
    width = 1
    while width <= widest and len(ngrams):
        yield width, ngrams
        ngrams = _joined(ngrams[:-width], ngrams[width:])
        width *= 2


def _keys(ngrams: Hashes, width: int, starts: Integers, lengths: Integers) -> Hashes:
    return _joined(ngrams[starts] + lengths.astype(np.uint64), ngrams[starts + lengths - width])


class _ShortTexts:
    """The short texts of one width, and the rows that hold each."""

    def __init__(self, width: int, columns: Hashes) -> None:
        keys, heads, lengths, rows = columns
        self.width, self.rows = width, rows.astype(np.int64)
        self.keys, self.text_of_row = np.unique(keys, return_inverse=True)
        # The low bits of a text's first hash hold its length, so each beginning lists its lengths just once.
        self.beginnings = distinct(heads & ~np.uint64(SHORT_LETTERS - 1) | lengths)
        self.shift = np.uint64(64 - len(self.beginnings).bit_length() - 5)
        self.may_begin = np.zeros(2 ** (64 - int(self.shift)), bool)
        self.may_begin[self.beginnings >> self.shift] = True
        self.rows_holding = np.zeros(len(self.keys), np.int64)
        self.postings: list[Hashes] = []

    def search(self, batch: _Batch, ngrams: Hashes) -> None:
        length_bits = np.uint64(SHORT_LETTERS - 1)
        starts = np.flatnonzero(self.may_begin[ngrams >> self.shift])
        first = np.searchsorted(self.beginnings, ngrams[starts] & ~length_bits)
        counts = np.searchsorted(self.beginnings, ngrams[starts] | length_bits, side="right") - first
        starts, lengths = np.repeat(starts, counts), (self.beginnings[spans(first, counts)] & length_bits).astype(int)
        fits = starts + lengths <= len(batch.joined)
        starts, keys = starts[fits], _keys(ngrams, self.width, starts[fits], lengths[fits])
        texts = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        is_found = self.keys[texts] == keys
        rows = batch.rows[np.searchsorted(batch.starts, starts[is_found], side="right") - 1]
        postings = distinct((texts[is_found] << 32 | rows).astype(np.uint64))
        texts = (postings >> np.uint64(32)).astype(np.int64)
        np.add.at(self.rows_holding, texts, 1)
        self.postings.append(postings[self.rows_holding[texts] < STOCK_PAGES])

    def pairs(self) -> Iterator[tuple[int, int]]:
        postings = np.sort(np.concatenate(self.postings)).astype(np.int64)
        counts = np.where(self.rows_holding < STOCK_PAGES, self.rows_holding, 0)[self.text_of_row]
        holders = postings[spans(np.searchsorted(postings, self.text_of_row << 32), counts)] & 0xFFFFFFFF
        rows = np.repeat(self.rows, counts)
        return zip(rows[rows != holders].tolist(), holders[rows != holders].tolist(), strict=True)
