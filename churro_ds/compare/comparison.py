"""Matching the pages of two datasets by id, text and image, and counting how they differ in each corpus."""

import filecmp
import io
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from operator import ne
from statistics import median
from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from PIL import Image
from rapidfuzz.distance import Indel, LCSseq

from churro_ds.compare.inputs import ComparedDataset, ComparedPage, hash_contents
from churro_ds.dataset.reader import with_images
from churro_ds.images.decoding import encode_jpeg, fit, fitted_size, to_grey_or_rgb
from churro_ds.similarity.fingerprints import GRID_BYTES, scan_fingerprint
from churro_ds.similarity.matching import Match, Matching, PageName, Side

LABELS = {
    "language": "language",
    "script": "script",
    "type": "document_type",
    "split": "split",
    "licence": "licence",
    "date": "date",
    "fields": "fields",
    "machine": "machine",
}
DIFFERENCES = ("text", "order", *LABELS, "scan", "polygons")
_NOT_IN_ORIGINAL = ("licence", "date", "fields", "machine", "scan", "polygons")  # its images were encoded again

_NGRAM_WORDS = 3

# The original's text was corrected by a model and some of its pages fail our filters, so agreement is not identity.
LEAST_SHARE = 0.9  # of the original's pages, which must be there and agree
LEAST_SIMILARITY = 0.8
MOST_IMAGES = 10_000  # each takes a decode

Verdict = Literal["same", "differs", "confirmed", "from-original", "only-in-a", "only-in-b"]

_BOX = 480
_QUALITY = 70
_LEAST_CORRELATION = 0.9
_ROWS_AT_ONCE = 512


class Pair(Struct, frozen=True, gc=False):
    first: int
    second: int
    by: str
    similarity: float  # of the characters in their order, a line break counting as a space
    differences: tuple[str, ...]


class CorpusComparison(Struct, frozen=True):
    name: str
    verdict: Verdict
    pages_a: int
    pages_b: int
    matched: int = 0
    matched_by: dict[str, int] = {}
    missing: list[str] = []  # ids of A's pages that B lacks
    extra: list[str] = []  # ids of B's pages that A lacks
    paths: dict[str, str] = {}  # the file of each missing and extra page, by id
    similarity: float | None = None  # the median
    differences: dict[str, int] = {}  # pairs that differ, by each respect that was compared
    other_names: list[str] = []  # under which B holds its pages


class Comparison(NamedTuple):
    a: ComparedDataset
    b: ComparedDataset
    corpora: list[CorpusComparison]
    pairs: list[Pair]  # those that differ, the least alike first
    notes: list[str]


def compare(a: ComparedDataset, b: ComparedDataset) -> Comparison:
    matching = Matching(_side(a.rows), _side(b.rows))
    matching.by_id_and_text()
    notes = [*a.faults, *b.faults, *_match_by_image(matching, a.rows, b.rows)]
    matching.by_id_alone()
    pairs = list(_compare_pairs(matching.matches, a, b))

    by_corpus: dict[str, list[Pair]] = defaultdict(list)
    for pair in pairs:
        by_corpus[a.rows[pair.first].corpus].append(pair)
    names_in_a = _names_in_a(pairs, a.rows, b.rows)
    missing, extra = defaultdict(list), defaultdict(list)
    for row in (a.rows[position] for position in matching.left[0]):
        missing[row.corpus].append(row)
    for row in (b.rows[position] for position in matching.left[1]):
        extra[names_in_a.get(row.corpus, row.corpus)].append(row)

    corpora = [
        _summarise(name, by_corpus[name], missing[name], extra[name], a, b) for name in {*by_corpus, *missing, *extra}
    ]
    corpora += [CorpusComparison(name, "only-in-a", pages, 0) for name, pages in a.unread.items()]
    corpora += [CorpusComparison(name, "only-in-b", 0, pages) for name, pages in b.unread.items()]
    differing = sorted(
        (pair for pair in pairs if pair.differences),
        key=lambda pair: (pair.similarity, "scan" not in pair.differences, pair.first),
    )
    return Comparison(a, b, sorted(corpora, key=lambda corpus: corpus.name), differing, notes)


def _side(rows: Sequence[ComparedPage]) -> Side:
    return Side([PageName(row.id, row.corpus, row.path) for row in rows], lambda position: rows[position].text)


def _names_in_a(pairs: Sequence[Pair], a: Sequence[ComparedPage], b: Sequence[ComparedPage]) -> dict[str, str]:
    """A corpus of B that A holds under another name, as most of the smaller one's pages show."""
    sizes_a, sizes_b = (Counter(row.corpus for row in rows) for rows in (a, b))
    links = Counter((a[pair.first].corpus, b[pair.second].corpus) for pair in pairs)
    return {
        theirs: ours
        for (ours, theirs), count in reversed(links.most_common())
        if theirs not in sizes_a and 2 * count >= min(sizes_a[ours], sizes_b[theirs])
    }


def _summarise(
    name: str,
    pairs: Sequence[Pair],
    missing: list[ComparedPage],
    extra: list[ComparedPage],
    a: ComparedDataset,
    b: ComparedDataset,
) -> CorpusComparison:
    pages_a, pages_b = len(pairs) + len(missing), len(pairs) + len(extra)
    differences = Counter(difference for pair in pairs for difference in pair.differences)
    verdict: Verdict = "differs" if differences or missing or extra else "same"
    if not (pages_a and pages_b):
        verdict = "only-in-a" if pages_a else "only-in-b"
    elif a.is_original != b.is_original:
        if name in (*a.from_original, *b.from_original):
            verdict = "from-original"
        else:
            is_confirmed = sum(map(_agrees, pairs)) >= LEAST_SHARE * (pages_a if a.is_original else pages_b)
            verdict = "confirmed" if is_confirmed else "differs"
    return CorpusComparison(
        name,
        verdict,
        pages_a,
        pages_b,
        len(pairs),
        dict(Counter(pair.by for pair in pairs)),
        sorted(row.id for row in missing),
        sorted(row.id for row in extra),
        {row.id: row.path for row in (*missing, *extra)},
        round(median(pair.similarity for pair in pairs), 4) if pairs else None,
        {each: differences[each] for each in _respects(a, b)},
        sorted({b.rows[pair.second].corpus for pair in pairs} - {name}),
    )


def _agrees(pair: Pair) -> bool:
    """Text in a much different order has a low similarity too."""
    return pair.similarity >= LEAST_SIMILARITY and {"language", "script", "type"}.isdisjoint(pair.differences)


def _respects(a: ComparedDataset, b: ComparedDataset) -> list[str]:
    return [name for name in DIFFERENCES if a.is_original == b.is_original or name not in _NOT_IN_ORIGINAL]


def _compare_pairs(matches: Sequence[Match], a: ComparedDataset, b: ComparedDataset) -> Iterator[Pair]:
    respects = _respects(a, b)
    is_copy = cache(partial(filecmp.cmp, shallow=False))

    def may_differ(match: Match) -> bool:
        """Most shards survive a rebuild, and comparing their bytes is much quicker than decoding them."""
        first, second = a.rows[match.first].example, b.rows[match.second].example
        if not (first and second) or (first.row_group, first.row) != (second.row_group, second.row):
            return True
        return not is_copy(first.shard.path, second.shard.path)

    hashed = list(filter(may_differ, matches)) if "scan" in respects else []
    in_a = hash_contents(a.rows, (match.first for match in hashed))
    in_b = hash_contents(b.rows, (match.second for match in hashed))
    for match in matches:
        first, second = a.rows[match.first], b.rows[match.second]
        differs = {name: getattr(first, field) != getattr(second, field) for name, field in LABELS.items()}
        if match.first in in_a and match.second in in_b:
            differs["scan"], differs["polygons"] = map(ne, in_a[match.first], in_b[match.second])
        similarity = 1.0
        if first.text != second.text and (ours := first.text.split()) != (theirs := second.text.split()):
            similarity = Indel.normalized_similarity(" ".join(ours), " ".join(theirs))
            differs["text"] = len(ours) != len(theirs) or sorted(ours) != sorted(theirs)
            differs["order"] = not differs["text"] or _is_reordered(first.text, second.text)
        yield Pair(match.first, match.second, match.by, similarity, tuple(filter(differs.get, respects)))


def _is_reordered(first: str, second: str) -> bool:
    """By the lines that both texts have. Where most lines are spelled or broken otherwise, by word n-grams."""
    ours, theirs = first.split("\n"), second.split("\n")
    shared, moved = _count_moved(ours, theirs)
    if moved or 2 * shared > min(len(ours), len(theirs)):
        return moved > 0
    return _count_moved(_ngrams(first), _ngrams(second))[1] >= _NGRAM_WORDS


def _ngrams(text: str) -> list[tuple[str, ...]]:
    words = text.split()
    return list(zip(*(words[start:] for start in range(_NGRAM_WORDS)), strict=False))


def _count_moved(ours: Sequence[Hashable], theirs: Sequence[Hashable]) -> tuple[int, int]:
    """The number of pieces that each side has just once, and how many of those would have to move."""
    once = {piece for piece, count in Counter(ours).items() if count == 1}
    places = {piece: place for place, (piece, count) in enumerate(Counter(theirs).items()) if count == 1}
    order = [places[piece] for piece in ours if piece in places and piece in once]
    in_order = sorted(order)
    return len(order), 0 if order == in_order else len(order) - LCSseq.similarity(order, in_order)


def _match_by_image(matching: Matching, a: Sequence[ComparedPage], b: Sequence[ComparedPage]) -> list[str]:
    """Only corpora that may be the other's and have pages left on both sides. Gives a note if it cannot be done."""
    left_a, left_b = ({rows[n].corpus for n in left} for rows, left in zip((a, b), matching.left, strict=True))
    in_a, in_b = {row.corpus for row in a}, {row.corpus for row in b}
    unpaired = left_a - in_b, left_b - in_a
    same_name = left_a & left_b
    for corpora in ([same_name | (each if all(unpaired) else set()) for each in unpaired], [same_name] * 2):
        firsts, seconds = (
            [n for n in left if rows[n].corpus in names]
            for rows, left, names in zip((a, b), matching.left, corpora, strict=True)
        )
        if len(firsts) + len(seconds) <= MOST_IMAGES:
            break
    else:
        return [f"Over {MOST_IMAGES:,} pages have no partner by id or text, so their images were not compared."]
    if firsts and not (a[0].example and b[0].example):
        return ["No image was compared, since the original's are not downloaded. A copy given by --original has them."]
    matching.take(_match_images(a, firsts, b, seconds))
    return []


def _match_images(
    first: Sequence[ComparedPage], firsts: Collection[int], second: Sequence[ComparedPage], seconds: Collection[int]
) -> Iterator[Match]:
    """An image that several pages show, as a placeholder is, identifies none of them."""
    (ours, our_vectors), (theirs, their_vectors) = _embeddings(first, firsts), _embeddings(second, seconds)
    found: list[Match] = []
    for start in range(0, len(ours), _ROWS_AT_ONCE):
        scores = our_vectors[start : start + _ROWS_AT_ONCE] @ their_vectors.T
        is_alike = scores >= _LEAST_CORRELATION
        for row, column in np.argwhere(is_alike & (is_alike.sum(axis=1, keepdims=True) == 1)).tolist():
            found.append(Match(ours[start + row], theirs[column], "picture", float(scores[row, column])))
    uses = Counter(match.second for match in found)
    return (match for match in found if uses[match.second] == 1)


def _embeddings(rows: Sequence[ComparedPage], positions: Collection[int]) -> tuple[list[int], NDArray[np.float32]]:
    """Each image's fingerprint as a vector of unit length, or of zeros for a blank image."""
    grids = {position: scan_fingerprint(image)[1:GRID_BYTES] for position, image in _small_images(rows, positions)}
    vectors = np.frombuffer(b"".join(grids.values()), np.int8).reshape(-1, GRID_BYTES - 1).astype(np.float32)
    return list(grids), vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1)


def _small_images(rows: Sequence[ComparedPage], positions: Collection[int]) -> Iterator[tuple[int, Image.Image]]:
    """An image that cannot be decoded is left out."""
    places = {example: position for position in sorted(positions) if (example := rows[position].example)}
    for sheet in with_images(places):
        with suppress(OSError, ValueError, Image.DecompressionBombError):
            image = Image.open(io.BytesIO(sheet.image))
            image.draft(None, fitted_size(image.size, _BOX))  # a JPEG shrinks inside its decoder at little cost
            image.load()
            yield places[sheet.example], to_grey_or_rgb(image)


def thumbnails(rows: Sequence[ComparedPage], positions: Collection[int]) -> dict[int, bytes]:
    return {position: encode_jpeg(fit(image, _BOX), _QUALITY) for position, image in _small_images(rows, positions)}
