"""What earlier builds say of today's pages, which may have been renamed, corrected or replaced by a copy."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from churro_ds.common.cache_files import Bulk
from churro_ds.curation.candidates import Candidate, Duplicate
from churro_ds.curation.split_history import TRAIN, History, SplitRecord
from churro_ds.curation.workers import Workers
from churro_ds.similarity import passages
from churro_ds.similarity.fingerprints import identifying_image, keypoints_of, largest_scale
from churro_ds.similarity.keypoint_search import KeypointSearch
from churro_ds.similarity.passages import STORED_HASH, Integers
from churro_ds.similarity.shingles import digest_of

_LEAK_SHINGLES = {
    level: (letters - passages.NGRAM_LETTERS) // passages.SAMPLE_SPACING
    for level, letters in passages.LEAK_LETTERS.items()
}


class _ShingleIndex:
    """Estimates the measure in `similarity.passages` from sampled shingles, so it needs no page's text."""

    def __init__(self, shingles_by_text: Callable[[], Iterable[Bulk]]) -> None:
        self._shingles_by_text = shingles_by_text

    def _joined(self) -> NDArray[np.uint32]:
        joined = bytearray()
        for shingles in self._shingles_by_text():
            joined += bytes(shingles)
        return np.frombuffer(joined, STORED_HASH)

    @cached_property
    def _sorted(self) -> NDArray[np.uint32]:
        shingles = self._joined()
        shingles.sort()
        return shingles

    @cached_property
    def _owners(self) -> NDArray[np.uint32]:
        """The text of each sorted shingle. Only a build that lacks an earlier page needs them."""
        counts = [len(shingles) // STORED_HASH.itemsize for shingles in self._shingles_by_text()]
        postings = self._joined().astype(np.uint64)
        postings <<= np.uint64(32)
        postings |= np.repeat(np.arange(len(counts), dtype=np.uint32), counts)
        postings.sort()
        return postings.astype(np.uint32)

    def texts_repeating(self, shingles: bytes) -> list[int]:
        """The positions of the texts that repeat enough of this one to be a leak."""
        starts, lengths = self._look_up(shingles)
        owners = self._owners[passages.spans(starts, lengths)]
        grades = np.repeat(passages.grade(lengths), lengths)
        found = set()
        for most_common, limit in self._limits(shingles).items():
            texts, counts = np.unique(owners[grades <= most_common], return_counts=True)
            found.update(texts[counts >= limit].tolist())
        return sorted(found)

    def texts_sharing(self, hashes: bytes) -> list[int]:
        """The positions of the texts that hold any of these hashes, apart from those of a stock formula."""
        starts, lengths = self._look_up(hashes)
        is_rare = lengths < passages.STOCK_PAGES
        return sorted(set(self._owners[passages.spans(starts[is_rare], lengths[is_rare])].tolist()))

    def seems_repeated(self, shingles: bytes) -> bool:
        """Whether all other texts together repeat that much. It is quick even among thousands of forms."""
        lengths = self._look_up(shingles)[1]
        grades = passages.grade(lengths[lengths > 1])
        return any((grades <= level).sum() >= limit for level, limit in self._limits(shingles).items())

    def seems_a_form(self, shingles: bytes) -> bool:
        return bool(
            (self._look_up(shingles)[1] >= passages.STOCK_PAGES).sum() >= self._limits(shingles)[passages.STOCK]
        )

    @staticmethod
    def _limits(shingles: bytes) -> dict[int, float]:
        return {**_LEAK_SHINGLES, passages.STOCK: passages.LEAK_SHARE_WITH_STOCK * len(shingles) / STORED_HASH.itemsize}

    def _look_up(self, shingles: bytes) -> tuple[Integers, Integers]:
        keys = np.frombuffer(shingles, STORED_HASH)
        starts = np.searchsorted(self._sorted, keys)
        return starts, np.searchsorted(self._sorted, keys, side="right") - starts


class EarlierBuilds:
    """A page is absent when an earlier build gave it a split and this build lacks its text or scan.

    It is then known only by its line hashes, sampled shingles and keypoints. So a passage near the limit of a leak, or
    a line that is broken elsewhere than on the page, can be missed.
    """

    def __init__(
        self,
        pages: Sequence[Candidate],
        history: History,
        duplicates: Iterable[Duplicate],
        published: Container[str],
        workers: Workers,
    ) -> None:
        self._pages, self._published = pages, published
        self._by_id: dict[str, list[SplitRecord]] = defaultdict(list)
        self._by_content: dict[str, list[SplitRecord]] = defaultdict(list)  # by the digest of a text or an image
        self._splits_by_document: dict[str, tuple[str, ...]] = {}
        for record in history.assigned:
            self._by_id[record.example_id].append(record)
            for digest in filter(None, (record.text_digest, record.image_digest)):
                self._by_content[digest].append(record)
            if record.split not in (known := self._splits_by_document.get(record.document_digest, ())):
                self._splits_by_document[record.document_digest] = (*known, record.split)

        # A page that the audit takes out of dev or test is treated like an absent one.
        self.withdrawn = history.withdrawn(pages, published)
        staying = (page for page in pages if page.id not in self.withdrawn)
        digests = (digest for page in staying for digest in (page.text_digest, page.image_digest))
        self._present = set(filter(self._by_content.__contains__, digests))
        self._absent = {each.text_digest: each for each in history.assigned if each.text_digest not in self._present}
        scans = {each.image_digest: each for each in history.assigned if each.keypoints}
        self._absent_scans = _match_scans(
            [page for page in pages if page.image_digest not in self._by_content],
            [record for image, record in scans.items() if image not in self._present],
            workers,
        )
        # One holder for each text: a page, or else the fullest record, since the lock's are cut short.
        records = sorted(history.assigned, key=lambda each: (bool(each.shingles), bool(each.line_hashes)))
        holders: list[SplitRecord | Candidate] = [*records, *pages]
        self._indexed = indexed = list({holder.text_digest: holder for holder in holders}.values())
        self._index = _ShingleIndex(lambda: (holder.shingles for holder in indexed))
        self._line_index = _ShingleIndex(lambda: (holder.line_hashes for holder in indexed))
        self._splits_as_duplicate: dict[str, list[str]] = defaultdict(list)
        for record in history.records:
            if record.is_duplicate:
                self._splits_as_duplicate[record.example_id].append(record.split)
        self.copies: dict[str, list[str]] = defaultdict(list)
        for duplicate in duplicates:
            self.copies[duplicate.survivor].append(duplicate.id)

    def own_split(self, page: Candidate) -> str | None:
        """The split that this very page has had."""
        records = self._by_id.get(page.id, [])
        unchanged = [record for record in records if record.text_digest == page.text_digest]
        unchanged = unchanged or [record for record in records if record.image_digest == identifying_image(page) != ""]
        splits = {record.split for record in unchanged or records}
        if not unchanged and any(record.split not in splits for record in self.same_content(page)):
            # Upstream renumbered its files, and this name now holds another page.
            return None
        return max(splits, default=None)  # train, if it ever was

    def same_content(self, page: Candidate) -> list[SplitRecord]:
        """The records of its text or its image, under any name."""
        if not self._by_content:
            return []
        text = page.text_digest if page.sketch else ""
        return self._by_content.get(identifying_image(page), []) + self._by_content.get(text, [])

    def is_mispairing(self, record: SplitRecord, page: Candidate) -> bool:
        """Whether an unpublished held-out row had this train page's text with another page's scan, or the reverse."""
        if record.split == TRAIN or record.example_id in self._published or self.own_split(page) != TRAIN:
            return False
        own = page.text_digest, page.image_digest
        others = [digest for digest in (record.text_digest, record.image_digest) if digest and digest not in own]
        return not self._present.isdisjoint(others)

    def splits_of_copies(self, page: Candidate) -> dict[str, str]:
        """The splits that its text, its image or a duplicate that it replaces has had, each with an id that had it."""
        records = [record for record in self.same_content(page) if not self.is_mispairing(record, page)]
        records += (record for copy in self.copies.get(page.id, ()) for record in self._by_id.get(copy, ()))
        as_duplicate = () if page.id in self._by_id else self._splits_as_duplicate.get(page.id, ())
        return dict.fromkeys(as_duplicate, page.id) | {record.split: record.example_id for record in records}

    def splits_of_document(self, page: Candidate) -> set[str]:
        return set(self._splits_by_document.get(document_of(page), ()))

    def is_unchanged(self, page: Candidate) -> bool:
        return any(record.text_digest == page.text_digest for record in self._by_id.get(page.id, ()))

    def reprints_of_absent_held_out(self) -> dict[str, list[SplitRecord]]:
        """By the id of a new or changed page, the absent dev and test pages that it repeats."""
        by_digest: dict[str, list[SplitRecord]] = defaultdict(list)
        for record in self._absent.values():
            if record.split != TRAIN:
                for text in self._index.texts_repeating(record.shingles):
                    by_digest[self._indexed[text].text_digest].append(record)
        found = {}
        for page in (page for page in self._pages if self._by_id and not self.is_unchanged(page)):
            records = by_digest.get(page.text_digest, []) + self._absent_sharing_scan_or_line(page)
            if records := [each for each in records if each.split != TRAIN and not self.is_mispairing(each, page)]:
                found[page.id] = records
        return found

    def absent_pages_repeating(self, page: Candidate) -> list[SplitRecord]:
        repeating = self._index.texts_repeating(bytes(page.shingles)) if self._absent else []
        return self._absent_sharing_scan_or_line(page) + self._absent_among(repeating)

    def seems_repeated(self, page: Candidate) -> bool:
        return self._index.seems_repeated(bytes(page.shingles))

    def seems_a_form(self, page: Candidate) -> bool:
        return self._index.seems_a_form(bytes(page.shingles))

    def record_of(self, page: Candidate, split: str, commonness: bytes) -> SplitRecord:
        """What the next build must know of the page."""
        keypoints = keypoints_of(page)
        return SplitRecord(
            example_id=page.id,
            split=split,
            text_digest=page.text_digest,
            image_digest=identifying_image(page),
            document_digest=document_of(page),
            shingles=bytes(page.shingles),
            commonness=commonness,
            keypoints=largest_scale(keypoints) if split == TRAIN else keypoints,  # train rows are most of the file
            line_hashes=bytes(page.line_hashes),
            is_line=page.is_line,
        )

    def _absent_among(self, texts: Iterable[int]) -> list[SplitRecord]:
        return [self._absent[digest] for text in texts if (digest := self._indexed[text].text_digest) in self._absent]

    @cached_property
    def _has_absent_lines(self) -> bool:
        return any(record.is_line for record in self._absent.values())

    def _absent_sharing_scan_or_line(self, page: Candidate) -> list[SplitRecord]:
        """For a line, the absent rows that hold it. For a page, those that show its scan or are a long line of it."""
        if not page.is_line:
            rows = (
                self._absent_among(self._line_index.texts_sharing(bytes(page.line_hashes)))
                if self._has_absent_lines
                else []
            )
            return self._absent_scans.get(page.id, []) + [row for row in rows if row.is_line and row.has_long_text]
        if not self._absent:
            return []
        parent = [each for each in self._by_id.get(page.parent, ()) if each.text_digest not in self._present][-1:]
        # The shingles find some lines of a page whose text was broken elsewhere, or that has no line hashes.
        return parent + (
            self._absent_among(self._line_index.texts_sharing(bytes(page.line_hashes)))
            or self._absent_among(self._index.texts_sharing(bytes(page.shingles)))
        )


def document_of(page: Candidate) -> str:
    """A page of no known book stands alone."""
    return digest_of(f"{page.dataset_id}\0{page.document_id}" if page.document_id else page.id)


def _match_scans(
    pages: Sequence[Candidate], absent: Sequence[SplitRecord], workers: Workers
) -> dict[str, list[SplitRecord]]:
    """By page id, the absent pages whose scan it shows."""

    def keypoints_at(position: int) -> bytes:
        return keypoints_of(pages[position]) if position < len(pages) else absent[position - len(pages)].keypoints

    found, count = defaultdict(list), len(pages) + len(absent)
    fewer = min(range(len(pages), count), range(len(pages)), key=len)
    for page, gone in map(sorted, KeypointSearch(count, keypoints_at, workers).find(fewer)):
        if page < len(pages) <= gone:
            found[pages[page].id].append(absent[gone - len(pages)])
    return dict(found)
