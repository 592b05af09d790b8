"""Text folded to bare letters and digits, its hashed character n-grams (shingles), MinHash, and LSH buckets."""

import re
import unicodedata
from collections.abc import Hashable, Iterable

import numpy as np
import xxhash
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]

# Letters that some transcribers keep apart and others do not.
_SAME_LETTER = str.maketrans(
    {"v": "u", "j": "i", "ı": "i", "ꝛ": "r", "ꝺ": "d", "ꝼ": "f", "ᵹ": "g", "æ": "ae", "œ": "oe", "ϲ": "σ"}
    | {"ی": "ي", "ى": "ي", "ک": "ك", "ة": "ه", "ـ": ""}
)
_ODD_MULTIPLIER = 0x9E3779B97F4A7C15
_BEYOND_ASCII = re.compile(r"([^\x00-\x7f]+)")


SHINGLE_LETTERS = 5
MIN_LETTERS = 40  # different pages can have the same few words: "The end", a running title
BANDS, BAND_ROWS = 42, 3  # of the MinHash, for locality-sensitive hashing (LSH)
PERMUTATIONS = BANDS * BAND_ROWS


_SHINGLES_A_CHUNK = 2048
_MURMUR_FINALISER = ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1))
_RANDOM = np.random.RandomState(1)
_MULTIPLIERS = 2 * _RANDOM.randint(0, 2**31, (PERMUTATIONS, 1), np.uint32) + 1  # odd, so that each gives a permutation
_OFFSETS = _RANDOM.randint(0, 2**32, (PERMUTATIONS, 1), np.uint32)


Positions = NDArray[np.int64]
"""Positions in a list of pages. Deduplication sorts that list, so that of two copies it keeps the earlier."""

_BUCKET_WINDOW = 4  # pages of its bucket that a page is paired with, which bounds the work in a crowded bucket


def fold(text: str) -> str:
    """Without case, diacritics, spacing and punctuation. Digits stay."""
    return _fold(text, _ASCII_DROPPED)


def fold_lines(text: str) -> list[str]:
    return _fold(text, _ASCII_DROPPED.replace(b"\n", b"")).split(" ")


def _fold(text: str, dropped: bytes) -> str:
    # Bytes are translated some twenty times as fast as characters.
    encoded = text.encode(errors="surrogatepass").translate(_ASCII_FOLDS, dropped)
    pieces = _BEYOND_ASCII.split(encoded.decode(errors="surrogatepass"))
    pieces[1::2] = [piece.translate(_FOLDS) for piece in pieces[1::2]]
    return "".join(pieces)


class _Folds(dict[int, str]):
    def __missing__(self, code: int) -> str:
        plain = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", chr(code)).casefold())
        self[code] = "".join(map(_weighted, plain.translate(_SAME_LETTER)))
        return self[code]


def _weighted(character: str) -> str:
    """An ideograph says about as much as three letters and a kana as two. Repeating them lets one length serve all."""
    category = unicodedata.category(character)
    if category == "Nd":
        return str(unicodedata.digit(character))
    if category[0] not in "LN" and category != "Co":
        return ""
    name = unicodedata.name(character, "")
    if name.startswith("CJK"):
        return character * 3
    return character * 2 if name.startswith(("HIRAGANA", "KATAKANA", "HENTAIGANA")) else character


_FOLDS = _Folds()
_ASCII_FOLDS = bytes(ord(_FOLDS[code] or " ") if code < 128 else code for code in range(256))
_ASCII_DROPPED = bytes(code for code in range(128) if not _FOLDS[code])


def digest_of(folded: str) -> str:
    return xxhash.xxh3_64_hexdigest(folded.encode())


def distinct(hashes: Hashes) -> Hashes:
    """Sorted. Several times as fast as `numpy.unique`, which builds a hash table."""
    ordered = np.sort(hashes)
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])


def hash_ngrams(folded: str, length: int) -> Hashes:
    """One hash for each n-gram of `length` letters, in order. A shorter text is a single n-gram.

    Stored split assignments hold some of these, so a change here or in `fold` needs a new format version there.
    """
    if not folded:
        return np.empty(0, np.uint64)
    hashes = np.frombuffer(folded.ljust(length).encode("utf-32-le"), np.uint32).astype(np.uint64)
    covered = 1
    while covered < length:
        step = min(covered, length - covered)
        hashes = hashes[:-step] * np.uint64(_ODD_MULTIPLIER) + hashes[step:]
        hashes ^= hashes >> np.uint64(29)
        covered += step
    return hashes * np.uint64(_ODD_MULTIPLIER)


def sketch(folded: str) -> bytes:
    """The MinHash. Empty for a text too short to identify a page."""
    if len(folded) < MIN_LETTERS:
        return b""
    shingles = distinct(hash_ngrams(folded, SHINGLE_LETTERS) >> np.uint64(32)).astype(np.uint32)
    for shift, multiplier in _MURMUR_FINALISER:
        shingles = (shingles ^ shingles >> shift) * np.uint32(multiplier)
    minima = []
    for start in range(0, len(shingles), _SHINGLES_A_CHUNK):
        permuted = _MULTIPLIERS * shingles[start : start + _SHINGLES_A_CHUNK]
        permuted += _OFFSETS
        minima.append(permuted.min(axis=1))
    return bytes(np.minimum.reduce(minima).astype("<u2").tobytes())


def earlier_with_same_key(keys: Iterable[Hashable]) -> dict[int, list[int]]:
    """For each page, the first and the last earlier page with its key. The last is tried if the first was dropped."""
    seen: dict[Hashable, tuple[int, int]] = {}
    earlier = {}
    for index, key in enumerate(keys):
        if key in seen:
            earlier[index] = list(seen[key])
            seen[key] = seen[key][0], index
        elif key:
            seen[key] = index, index
    return earlier


def pairs_in_buckets(keys: NDArray[np.uint64], pages: Positions) -> tuple[Positions, Positions]:
    """Pairs each page with the first page that has its key and with the few just before it, as (later, earlier)."""
    order = np.lexsort((pages, keys))
    keys, pages = keys[order], pages[order]
    positions = np.arange(len(keys))
    first = np.searchsorted(keys, keys)
    depth = positions - first
    later = [positions[depth >= step] for step in range(1, _BUCKET_WINDOW + 1)]
    earlier = [found - step for step, found in enumerate(later, start=1)]
    deep = positions[depth > _BUCKET_WINDOW]
    return pages[np.concatenate([*later, deep])], pages[np.concatenate([*earlier, first[deep]])]


def count_pairs(found: Iterable[tuple[Positions, Positions]]) -> tuple[Positions, Positions, NDArray[np.int64]]:
    """The distinct pairs, and how often each was found."""
    codes = np.concatenate([np.empty(0, np.int64), *(later << 32 | earlier for later, earlier in found)])
    codes, counts = np.unique(codes, return_counts=True)
    return codes >> 32, codes & 0xFFFFFFFF, counts


def best_pairs(
    pages: Positions, partners: Positions, scores: NDArray[np.int64], most: int
) -> tuple[Positions, Positions, NDArray[np.int64]]:
    """The few best pairs of each page, the best first."""
    order = np.lexsort((partners, -scores, pages))
    kept = order[np.arange(len(order)) - np.searchsorted(pages[order], pages[order]) < most]
    return pages[kept], partners[kept], scores[kept]


def best_partners(later: Positions, earlier: Positions, scores: NDArray[np.int64], most: int) -> dict[int, list[int]]:
    later, earlier, _ = best_pairs(later, earlier, scores, most)
    partners: dict[int, list[int]] = {}
    for page, partner in zip(later.tolist(), earlier.tolist(), strict=True):
        partners.setdefault(page, []).append(partner)
    return partners
