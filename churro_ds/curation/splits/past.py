"""What earlier builds say of today's pages, which may have been renamed, corrected or replaced by a copy."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from churro_ds.curation.candidates import Candidate
from churro_ds.curation.duplicates import Duplicate
from churro_ds.curation.duplicates.altered_scans import AlteredScans, marks_of
from churro_ds.curation.duplicates.folding import digest_of
from churro_ds.curation.duplicates.same_scans import identifying_image
from churro_ds.curation.duplicates.texts import MIN_LETTERS
from churro_ds.curation.splits.anchors import AnchorIndex, anchors_of
from churro_ds.curation.splits.history import TRAIN, History, Record
from churro_ds.curation.splits.letters import Block, Letters
from churro_ds.curation.workers import Workers


def document_of(page: Candidate) -> str:
    """A page of no known book stands alone."""
    return digest_of(f"{page.dataset_id}\0{page.document_id}" if page.document_id else page.id)


def _absent_scans(pages: Sequence[Candidate], history: History, workers: Workers) -> dict[str, list[Record]]:
    """By page id, the dev and test pages that are not in this build and whose scan it shows."""
    by_image = {record.image_digest: record for record in history.assigned if record.marks}
    present = {page.image_digest for page in pages if page.image_digest in by_image}
    absent = [record for image, record in by_image.items() if image not in present]
    if not absent:
        return {}

    def marks_at(position: int) -> bytes:
        return marks_of(pages[position]) if position < len(pages) else absent[position - len(pages)].marks

    found, count = defaultdict(list), len(pages) + len(absent)
    for gone, page in AlteredScans(count, marks_at, workers).find(range(len(pages), count)):
        if page < len(pages):
            found[pages[page].id].append(absent[gone - len(pages)])
    return dict(found)


def _describe(batch: Block) -> list[tuple[str, bytes, int]]:
    return [(digest_of(folded), anchors_of(folded), len(folded)) for folded in batch.texts]


class Past:
    def __init__(
        self,
        pages: Sequence[Candidate],
        letters: Letters,
        history: History,
        duplicates: Iterable[Duplicate],
        workers: Workers,
    ) -> None:
        self._by_id: dict[str, list[Record]] = defaultdict(list)
        self._splits_by_digest: dict[str, tuple[str, ...]] = {}
        self._anchors: dict[str, bytes] = {}
        for record in history.assigned:
            self._by_id[record.example_id].append(record)
            self._anchors[record.text_digest] = record.anchors
            for digest in filter(None, (record.text_digest, record.image_digest, record.document_digest)):
                if record.split not in (known := self._splits_by_digest.get(digest, ())):
                    self._splits_by_digest[digest] = (*known, record.split)

        self._text_digests: dict[str, str] = {}
        self._too_short_to_identify: set[str] = set()
        for start, described in sorted(letters.map("taking anchors", _describe)):
            for position, (digest, anchors, length) in enumerate(described, start):
                self._text_digests[pages[position].id] = digest
                self._anchors.setdefault(digest, anchors)
                if length < MIN_LETTERS:
                    self._too_short_to_identify.add(pages[position].id)

        present = set(self._text_digests.values())
        self._absent = {record.text_digest: record for record in history.assigned if record.text_digest not in present}
        self._absent_scans = _absent_scans(pages, history, workers)
        self._indexed = list(self._anchors)
        self._index = AnchorIndex(list(self._anchors.values()))
        self._splits_as_duplicate: dict[str, list[str]] = defaultdict(list)
        for record in history.records:
            if record.is_duplicate:
                self._splits_as_duplicate[record.example_id].append(record.split)
        self._copies: dict[str, list[str]] = defaultdict(list)
        for duplicate in duplicates:
            self._copies[duplicate.survivor].append(duplicate.id)

    def own_split(self, page: Candidate) -> str | None:
        """The split that this very page has had."""
        records = self._by_id.get(page.id, [])
        unchanged = [record for record in records if record.text_digest == self._text_digests[page.id]]
        unchanged = unchanged or [record for record in records if record.image_digest == identifying_image(page) != ""]
        splits = {record.split for record in unchanged or records}
        if not unchanged and self._splits_of_content(page) - splits:
            # Upstream renumbered its files, and this name now holds another page.
            return None
        return max(splits, default=None)  # train, if it ever was

    def splits_of_copies(self, page: Candidate) -> set[str]:
        """The splits that its text or image has had under any name, and those of the duplicates that it replaces."""
        splits = self._splits_of_content(page)
        if page.id not in self._by_id:
            splits.update(self._splits_as_duplicate.get(page.id, ()))
        for copy in self._copies.get(page.id, ()):
            splits.update(record.split for record in self._by_id.get(copy, ()))
        return splits

    def splits_of_document(self, page: Candidate) -> set[str]:
        return set(self._splits_by_digest.get(document_of(page), ()))

    def is_unchanged(self, page: Candidate) -> bool:
        return any(record.text_digest == self._text_digests[page.id] for record in self._by_id.get(page.id, ()))

    def reprints_of_absent_held_out(self) -> dict[str, list[Record]]:
        """By page id, the dev and test pages that it repeats and that are not in this build."""
        by_digest: dict[str, list[Record]] = defaultdict(list)
        for record in self._absent.values():
            if record.split != TRAIN:
                for text in self._index.texts_repeating(record.anchors):
                    by_digest[self._indexed[text]].append(record)
        return {
            page: records
            for page, digest in self._text_digests.items()
            if (records := by_digest.get(digest, []) + self._absent_scans.get(page, []))
        }

    def absent_pages_repeating(self, page: Candidate) -> list[Record]:
        same_scan = self._absent_scans.get(page.id, [])
        if not self._absent:
            return same_scan
        digests = (self._indexed[text] for text in self._index.texts_repeating(self._anchors_of(page)))
        return same_scan + [self._absent[digest] for digest in digests if digest in self._absent]

    def seems_repeated(self, page: Candidate) -> bool:
        return self._index.seems_repeated(self._anchors_of(page))

    def seems_a_form(self, page: Candidate) -> bool:
        return self._index.seems_a_form(self._anchors_of(page))

    def records_of(self, page: Candidate, split: str, commonness: bytes) -> list[Record]:
        """What the next build must know of the page and of its dropped copies."""
        text, image = self._text_digests[page.id], identifying_image(page)
        marks = b"" if split == TRAIN else marks_of(page)
        own = Record(page.id, split, text, image, document_of(page), self._anchors[text], commonness, marks)
        return [own, *(Record(copy, split) for copy in self._copies.get(page.id, ()))]

    def _anchors_of(self, page: Candidate) -> bytes:
        return self._anchors[self._text_digests[page.id]]

    def _splits_of_content(self, page: Candidate) -> set[str]:
        splits = set(self._splits_by_digest.get(identifying_image(page), ()))
        if page.id not in self._too_short_to_identify:
            splits.update(self._splits_by_digest.get(self._text_digests[page.id], ()))
        return splits
