"""What deduplication and the split know of a page. Texts stay on disk and are read by page id."""

from collections.abc import Callable
from enum import IntEnum
from typing import Any, Literal

from msgspec import Struct

from churro_ds.common.cache_files import Bulk
from churro_ds.curation.page import PageReview

TextOf = Callable[[str], str]
GroupKey = tuple[str, str, str]

DuplicateKind = Literal["text", "image", "scan"]


class ReviewRank(IntEnum):
    """What a reviewer has decided on a page. Of two copies, the one with the higher rank decides for both."""

    NONE = 0
    REJECTED = 1
    APPROVED = 2
    CORRECTED = 3
    CHOSEN = 4  # over a copy


def review_rank(review: PageReview) -> ReviewRank:
    if review.is_chosen:
        return ReviewRank.CHOSEN
    if review.is_corrected:
        return ReviewRank.CORRECTED
    return ReviewRank.APPROVED if review.is_reviewed else ReviewRank.NONE


class Candidate(Struct, frozen=True, gc=False):
    id: str
    dataset_id: str
    source_path: str
    document_id: str
    document_type: str
    language: str
    licence: str
    is_machine_read: bool
    characters: int
    image_digest: str  # of the file, and of the frame in a multi-page file. May be empty
    text_digest: str  # of its folded text
    sketch: Bulk  # the MinHash of that. Empty for a text too short to identify a page
    shingles: Bulk  # this and the next are as in `SplitRecord`
    line_hashes: Bulk
    scan_fingerprint: Bulk = b""
    review: ReviewRank = ReviewRank.NONE
    basis: str = ""  # the digest of its text before any correction
    upstream_split: str = ""
    is_line: bool = False
    parent: str = ""  # for a line, the id that its page has or would have, where that is known
    has_findings: bool = False  # the audit flags it
    inherited_split: str = ""  # in the dataset or export of ours that it was read from
    stratum: str = ""  # its value of --stratify, such as "century 16"

    @property
    def group(self) -> GroupKey:
        """The type, language and stratum. Each group has its own dev and test quotas."""
        return self.document_type, self.language, self.stratum

    def changed(self, **fields: Any) -> "Candidate":
        """Unlike `replace`, this takes a build's view of a candidate too."""
        return Candidate(**{name: getattr(self, name) for name in Candidate.__struct_fields__} | fields)


class Duplicate(Struct, frozen=True, gc=False):
    id: str
    survivor: str
    similarity: float  # of the two texts, from 0 to 1
    kind: DuplicateKind  # the same text, the same image file, or the same scan in another file
