"""The `deduplicated` stage."""

from typing import TYPE_CHECKING

from churro_ds.common.settings import Settings
from churro_ds.common.workspace import Workspace
from churro_ds.curation.candidates import Candidate, ReviewRank, review_rank
from churro_ds.curation.decisions import REJECTED, Renames, ReviewSettings, basis_of, load_renames, name_of
from churro_ds.curation.page import Page, page_id
from churro_ds.curation.selection import Facets, WhereSettings
from churro_ds.curation.split_history import HistorySettings, history_version, published_pages, starting_history
from churro_ds.curation.stage import Dataset, DatasetStage, Gate

if TYPE_CHECKING:
    from churro_ds.curation.candidates import Duplicate

_SAMENESS = {"text": "text", "image": "image file", "scan": "scan"}
DUPLICATE_DETAIL = r"(?s)^the same [a-z ]+? as (?P<survivor>\S+) .* (?P<likeness>\d+)% alike$"
"""Parses a duplicate's drop detail, which is all that a finished dataset records of the pair."""


def candidate_of(page: Page) -> Candidate:
    from churro_ds.similarity.passages import fingerprint_text

    return Candidate(
        id=page.id,
        dataset_id=page.dataset_id,
        source_path=page.source_path,
        document_id=page.document_id,
        document_type=page.document_type,
        language=page.language,
        licence=page.licence,
        is_machine_read=page.is_machine_read,
        image_digest=page.scan.digest if page.scan else "",
        scan_fingerprint=page.image.fingerprint if page.image else b"",
        review=review_rank(page.review),
        basis=basis_of(page.original_text),
        upstream_split=page.upstream_split,
        inherited_split=page.provenance.split if page.provenance else "",
        is_line=page.level == "line",
        has_findings=bool(page.findings),
        parent=page.parent and page_id(page.dataset_id, page.parent),
        **fingerprint_text(page.text),
    )


def _rejected_texts(review: ReviewSettings) -> dict[str, str]:
    """A decision records a digest of its text, so it finds that text even when its own page has left the build."""
    return {each.basis: f"{each.corpus}: {each.page}" for each in review.decided if each.drops_page}


def _pairs_to_keep(review: ReviewSettings, renames: Renames) -> list[tuple[str, str]]:
    """Pairs of ids that a reviewer wants both of."""
    pairs = (each for each in review.decided if (each.kind, each.verdict) == ("copy", "reject"))
    return sorted((page_id(*renames.get(name_of(each), name_of(each))), each.other) for each in pairs)


def inputs_version(
    *, workspace: Workspace, settings: Settings, history: HistorySettings, review: ReviewSettings
) -> object:
    version = history_version(workspace=workspace, settings=settings, history=history)
    return version, _rejected_texts(review), _pairs_to_keep(review, {})


def deduplicate(
    dataset: Dataset, settings: Settings, history: HistorySettings, review: ReviewSettings, selected: WhereSettings
) -> list["Duplicate"]:
    from churro_ds.stages.dedup.search import find_duplicates, find_same_scans, merge_duplicates

    if any(condition.key == "script" for condition in selected.selection.conditions):  # the audit may have changed it
        for each in dataset.pages():
            if rejection := selected.selection.reject(Facets.of(each)):
                dataset.drop(each.id, *rejection)
    kept: dict[str, Candidate] = dataset.surveys(DEDUPLICATED)
    dropped = {page.id: page for page in dataset.dropped_pages(REJECTED)}
    earlier, texts = starting_history(dataset.workspace, settings, history), _rejected_texts(review)
    held_out = earlier.held_out - earlier.withdrawn(kept.values(), published_pages(settings))
    del earlier

    def text_of(page: str) -> str:
        return dropped[page].text if page in dropped else dataset.text_of(page)

    # For each rejected page or copy of one, the page that the reviewer saw.
    rejected = {page.id: f"{page.dataset_id}: {page.source_path}" for page in dropped.values()}
    rejected |= {
        page.id: texts[page.basis]
        for page in kept.values()
        if texts and page.basis in texts and page.sketch and not page.review
    }
    pages = [
        page.changed(review=ReviewRank.REJECTED) if page.id in rejected else page
        for page in (*kept.values(), *map(candidate_of, dropped.values()))
    ]
    by_text = find_duplicates(pages, text_of, held_out)
    copies = {copy.id for copy in by_text}
    by_scan = find_same_scans([page for page in pages if page.id not in copies], text_of, held_out)
    renames = load_renames(dataset.workspace, sorted({page.dataset_id for page in pages}))
    # If the other page of a pair has lost its id, through a rename, any copy may be that page.
    both_kept = {(page, other if other in kept else "") for page, other in _pairs_to_keep(review, renames)}
    duplicates = [
        copy
        for copy in merge_duplicates(by_text, by_scan)
        if both_kept.isdisjoint(
            [(copy.id, copy.survivor), (copy.survivor, copy.id), (copy.id, ""), (copy.survivor, "")]
        )
    ]
    rejected |= {copy.id: rejected[copy.survivor] for copy in duplicates if copy.survivor in rejected}
    duplicates = [copy for copy in duplicates if copy.id not in dropped and copy.survivor not in rejected]

    for copy in duplicates:
        survivor = kept[copy.survivor]
        detail = (
            f"the same {_SAMENESS[copy.kind]} as {survivor.id} ({survivor.dataset_id}: {survivor.source_path}), "
            f"which is kept; their texts are {copy.similarity:.0%} alike"
        )
        dataset.drop(copy.id, "duplicate", detail)
    for page in sorted(rejected.keys() - dropped.keys()):
        dataset.drop(page, REJECTED, f"a copy of {rejected[page]}, which was rejected in review")
    dataset.facts["duplicates"] = len(duplicates)
    return duplicates


def _without_survivor(dataset: Dataset) -> list[str]:
    kept = set(dataset.page_ids())
    return [copy.id for copy in dataset.result_of(DEDUPLICATED) if copy.survivor not in kept]


DEDUPLICATED: DatasetStage[list["Duplicate"]] = DatasetStage(
    name="deduplicated",
    description="One page for each set of copies.",
    survey=candidate_of,
    compares_dropped=REJECTED,
    depends_on=inputs_version,
    work=deduplicate,
    gates=(
        Gate(
            "survivors-kept",
            "Each duplicate has a copy that is kept.",
            _without_survivor,
            "duplicates name a survivor that is not kept",
        ),
    ),
)
