"""Finding duplicates, first by text and then by scan, and choosing the copy that stays.

MinHash proposes pairs of texts, and an alignment decides. Re-encoded or resized scans are found by their fingerprints'
grids, and then the texts must be related too. Cropped or rotated scans are not dropped: the split keeps them together.
"""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from churro_ds.curation.candidates import Candidate, Duplicate, DuplicateKind, ReviewRank, TextOf
from churro_ds.curation.licences import burden_of
from churro_ds.similarity.fingerprints import GRID_BYTES, STEPS_PER_GREY_LEVEL, identifying_image
from churro_ds.similarity.shingles import (
    BAND_ROWS,
    BANDS,
    PERMUTATIONS,
    Hashes,
    Positions,
    best_partners,
    count_pairs,
    distinct,
    earlier_with_same_key,
    fold,
    hash_ngrams,
    pairs_in_buckets,
)
from churro_ds.similarity.text_comparison import MAX_COPIES_OF_SCAN, compare_texts_of_one_scan, similarity_of_copies

MIN_JACCARD = 0.3  # of two texts' shingles, for them to be aligned at all
LOOK_ALIKE_JACCARD = 0.5
MIN_LOOK_ALIKES_OF_FORM = 4  # then one different name or number keeps two pages apart
MAX_PARTNERS = 3  # pages that each page is aligned with
MAX_PARTNERS_BY_RARE_NGRAMS = 2

_RARE_NGRAM_LETTERS = 12
_RARE_NGRAMS_PER_PAGE = 24
_PAIRS_A_CHUNK = 8192


MIN_DETAIL_LEVELS = 0.5  # of grey; a grid with less is nearly blank
MIN_CORRELATION = 0.97  # resized copies measure above 0.99, and neighbouring pages of a book up to 0.84
MAX_DIFFERENCE_LEVELS = 6  # of grey, at any point of the grid

_GRID_BANDS, _GRID_BAND_BITS = 20, 22
_SCANS_A_CHUNK = 2048


_Evidence = tuple[float, DuplicateKind]


def find_duplicates(candidates: Iterable[Candidate], text_of: TextOf, held_out: Container[str] = ()) -> list[Duplicate]:
    """The pages to drop, each with the page that stays. `held_out` holds the ids that are in dev or test."""
    pages = best_first(candidates, held_out)
    # An image file that many pages share may be a blank, so it is left to `find_same_scans`.
    common = {
        image for image, uses in Counter(page.image_digest for page in pages).items() if uses > MAX_COPIES_OF_SCAN
    }

    def image_of(page: Candidate) -> str:
        return "" if page.image_digest in common else page.image_digest

    same_image, same_text, same_basis = (earlier_with_same_key(map(key, pages)) for key in (image_of, _text, _basis))
    originals = np.flatnonzero([bool(page.sketch) and index not in same_text for index, page in enumerate(pages)])
    similar = _similar_pages(pages, originals)
    similar_in_crowd = _pages_sharing_rare_ngrams(pages, similar.crowded, text_of)
    forms = {_text(pages[index]) for index in similar.forms}

    partners: dict[int, list[int]] = {}
    for found in (same_image, same_text, same_basis, similar_in_crowd, similar.partners):
        for index, earlier in found.items():
            partners.setdefault(index, []).extend(earlier)

    def match(index: int, survivor: int) -> _Evidence | None:
        page, other = pages[index], pages[survivor]
        if _text(page) == _text(other) != "":
            return 1.0, "text"
        ours, theirs = text_of(page.id), text_of(other.id)
        if _basis(page) == _basis(other) != "":
            return compare_texts_of_one_scan(theirs, ours).similarity, "text"
        if image_of(page) == image_of(other) != "":
            compared = compare_texts_of_one_scan(theirs, ours)
            if compared.could_be_of_one_page:
                return compared.similarity, "image"
        if not (page.sketch and other.sketch):
            return None
        similarity = similarity_of_copies(theirs, ours, is_among_forms=_text(page) in forms or _text(other) in forms)
        return None if similarity is None else (similarity, "text")

    return drop_copies(pages, partners, match)


def _text(page: Candidate) -> str:
    return page.text_digest if page.sketch else ""


def _basis(page: Candidate) -> str:
    """A correction, however large, does not make a page differ from its uncorrected copy."""
    return page.basis if page.sketch else ""


def find_same_scans(candidates: Iterable[Candidate], text_of: TextOf, held_out: Container[str] = ()) -> list[Duplicate]:
    """The pages to drop, among those that `find_duplicates` left."""
    pages = best_first((page for page in candidates if page.scan_fingerprint), held_out)
    if not pages:
        return []
    partners = earlier_with_same_key(map(identifying_image, pages))
    pairs = set(_similar_grids(pages))
    pairs |= {(index, same[0]) for index, same in earlier_with_same_key(page.image_digest for page in pages).items()}
    copies = Counter(index for pair in pairs for index in pair)
    for later, earlier in sorted(pairs):
        if max(copies[later], copies[earlier]) < MAX_COPIES_OF_SCAN:
            partners.setdefault(later, []).append(earlier)

    def match(index: int, survivor: int) -> _Evidence | None:
        if survivor not in partners[index]:
            return None
        compared = compare_texts_of_one_scan(text_of(pages[survivor].id), text_of(pages[index].id))
        if identifying_image(pages[index]) == identifying_image(pages[survivor]) != "":
            return compared.similarity, "image"
        # One corpus can hold forms that differ by less than the grid shows, so there the texts must agree too.
        # Unrelated texts, such as a transliteration, are accepted only for a single pair in two corpora.
        is_in_two_corpora = pages[index].dataset_id != pages[survivor].dataset_id
        if compared.could_be_of_one_page or (is_in_two_corpora and copies[index] == copies[survivor] == 1):
            return compared.similarity, "scan"
        return None

    return drop_copies(pages, partners, match)


def merge_duplicates(earlier: Iterable[Duplicate], later: Sequence[Duplicate]) -> list[Duplicate]:
    """Both passes' rows. Where the later pass dropped an earlier survivor, the row names the page that stayed."""
    stayed = {duplicate.id: duplicate.survivor for duplicate in later}
    renamed = (replace(duplicate, survivor=stayed.get(duplicate.survivor, duplicate.survivor)) for duplicate in earlier)
    return sorted([*renamed, *later], key=lambda duplicate: duplicate.id)


def best_first(candidates: Iterable[Candidate], held_out: Container[str]) -> list[Candidate]:
    """Sorted by which copy to keep: reviewed, in dev or test, freer licence, by a person, unflagged, then longer.

    Machine output cannot take a place in dev or test, so its approval counts only after those.
    """
    return sorted(
        candidates,
        key=lambda page: (
            0 if page.is_machine_read and page.review != ReviewRank.REJECTED else -page.review,
            page.id not in held_out,
            -page.review,
            burden_of(page.licence),
            page.is_machine_read,
            page.has_findings,
            -page.characters,
            page.id,
        ),
    )


def drop_copies(
    pages: Sequence[Candidate], partners: dict[int, list[int]], match: Callable[[int, int], _Evidence | None]
) -> list[Duplicate]:
    """A page is only ever compared with a page that stays, so that no chain of small steps joins different pages."""
    survivor_of: dict[int, int] = {}
    duplicates = []
    for page in sorted(partners):
        for survivor in dict.fromkeys(survivor_of.get(partner, partner) for partner in partners[page]):
            if found := match(page, survivor):
                survivor_of[page] = survivor
                duplicates.append(Duplicate(pages[page].id, pages[survivor].id, round(found[0], 4), found[1]))
                break
    return sorted(duplicates, key=lambda duplicate: duplicate.id)


class _Similar(NamedTuple):
    partners: dict[int, list[int]]  # each page's closest earlier pages
    forms: list[int]  # pages with many look-alikes
    crowded: list[int]  # the forms, and the pages that are similar to one


def _similar_pages(pages: Sequence[Candidate], among: Positions) -> _Similar:
    minima = np.zeros((len(pages), PERMUTATIONS), np.uint16)
    for index in among.tolist():
        minima[index] = np.frombuffer(bytes(pages[index].sketch), "<u2")

    def agreement(later: Positions, earlier: Positions) -> NDArray[np.int64]:
        chunks = (slice(start, start + _PAIRS_A_CHUNK) for start in range(0, len(later) + 1, _PAIRS_A_CHUNK))
        return np.concatenate([(minima[later[chunk]] == minima[earlier[chunk]]).sum(axis=1) for chunk in chunks])

    def close_pairs() -> Iterator[tuple[Positions, Positions]]:
        for band in np.split(minima, BANDS, axis=1):
            keys = (band[among].astype(np.uint64) << np.arange(BAND_ROWS, dtype=np.uint64) * np.uint64(16)).sum(axis=1)
            later, earlier = pairs_in_buckets(keys, among)
            is_close = agreement(later, earlier) >= MIN_JACCARD * PERMUTATIONS
            yield later[is_close], earlier[is_close]

    later, earlier, _ = count_pairs(close_pairs())
    scores = agreement(later, earlier)
    is_alike = scores >= LOOK_ALIKE_JACCARD * PERMUTATIONS
    look_alikes = np.bincount(np.concatenate([later[is_alike], earlier[is_alike]]))
    forms = np.flatnonzero(look_alikes >= MIN_LOOK_ALIKES_OF_FORM)
    crowded = np.unique(np.concatenate([forms, later[np.isin(earlier, forms)], earlier[np.isin(later, forms)]]))
    return _Similar(best_partners(later, earlier, scores, MAX_PARTNERS), forms.tolist(), crowded.tolist())


def _pages_sharing_rare_ngrams(pages: Sequence[Candidate], crowded: list[int], text_of: TextOf) -> dict[int, list[int]]:
    """MinHash sees only the printed part of a form. Its copy is the page that shares what was filled in."""
    if not crowded:
        return {}
    slot_bits = min(26, sum(pages[index].characters for index in crowded).bit_length() + 3)
    shift = np.uint64(64 - slot_bits)
    counts = np.zeros(1 << slot_bits, np.uint16)

    def ngrams_of(index: int) -> Hashes:
        return distinct(hash_ngrams(fold(text_of(pages[index].id)), _RARE_NGRAM_LETTERS))

    for index in crowded:
        slots = ngrams_of(index) >> shift
        counts[slots] = np.minimum(counts[slots], np.iinfo(np.uint16).max - 1) + 1
    rarest = []
    for index in crowded:
        ngrams = ngrams_of(index)
        ngrams = ngrams[counts[ngrams >> shift] > 1]
        rarest.append(ngrams[np.argsort(counts[ngrams >> shift], kind="stable")[:_RARE_NGRAMS_PER_PAGE]])
    owners = np.repeat(crowded, [len(ngrams) for ngrams in rarest])
    return best_partners(*count_pairs([pairs_in_buckets(np.concatenate(rarest), owners)]), MAX_PARTNERS_BY_RARE_NGRAMS)


def _grids(pages: Sequence[Candidate]) -> NDArray[np.float32]:
    """The fingerprints' grids in grey levels, a row for each page."""
    steps = np.frombuffer(b"".join(bytes(page.scan_fingerprint)[1:GRID_BYTES] for page in pages), np.int8)
    return (steps.reshape(len(pages), -1) / STEPS_PER_GREY_LEVEL).astype(np.float32)


def _similar_grids(pages: Sequence[Candidate]) -> Iterator[tuple[int, int]]:
    later, earlier, _ = count_pairs(_pairs_by_band(pages))
    for start in range(0, len(later), _SCANS_A_CHUNK):
        chunk = slice(start, start + _SCANS_A_CHUNK)
        ours, theirs = (_grids([pages[index] for index in side[chunk]]) for side in (later, earlier))
        our_norm, their_norm = np.linalg.norm(ours, axis=1), np.linalg.norm(theirs, axis=1)
        correlation = (ours * theirs).sum(axis=1) / (our_norm * their_norm)
        worst = np.abs(ours - theirs * (our_norm / their_norm)[:, None]).max(axis=1)
        is_same = (correlation >= MIN_CORRELATION) & (worst <= MAX_DIFFERENCE_LEVELS)
        yield from zip(later[chunk][is_same].tolist(), earlier[chunk][is_same].tolist(), strict=True)


def _pairs_by_band(pages: Sequence[Candidate]) -> Iterator[tuple[Positions, Positions]]:
    """Locality-sensitive hashing by random hyperplanes. Nearly blank pages take no part."""
    points = _grids(pages[:1]).size
    planes = np.random.RandomState(0).choice(np.array([-1, 1], np.float32), (points, _GRID_BANDS * _GRID_BAND_BITS))
    keys = np.zeros((len(pages), _GRID_BANDS), np.uint32)
    has_detail = np.zeros(len(pages), bool)
    for start in range(0, len(pages), _SCANS_A_CHUNK):
        chunk = slice(start, start + _SCANS_A_CHUNK)
        details = _grids(pages[chunk])
        has_detail[chunk] = details.std(axis=1) >= MIN_DETAIL_LEVELS
        keys[chunk] = (details @ planes > 0).reshape(-1, _GRID_BANDS, _GRID_BAND_BITS) @ (
            1 << np.arange(_GRID_BAND_BITS)
        )
    for band in keys.T:
        yield pairs_in_buckets(band[has_detail].astype(np.uint64), np.flatnonzero(has_detail))
