"""Pinned splits, which are given and not drawn: by upstream, by our own output, by the user or by the paper."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import NamedTuple

from churro_ds.common.cache_files import load_record
from churro_ds.common.errors import ChurroError
from churro_ds.curation.candidates import Candidate, Duplicate
from churro_ds.curation.paper import ORIGINAL, PaperPage, held_out_path
from churro_ds.curation.split_history import TRAIN, History, SplitRecord
from churro_ds.curation.stage import Dataset
from churro_ds.similarity.matching import Matching, PageName, Side
from churro_ds.similarity.passages import stored_shingles
from churro_ds.similarity.shingles import digest_of, fold
from churro_ds.similarity.text_comparison import similarity_of_copies

# The original's text was corrected by a model, so it may differ from ours by more than copies do.
_MIN_SIMILARITY_IN_ITS_CORPUS = 0.8


class Pin(NamedTuple):
    split: str
    is_named: bool = False  # by the user, and then the page's group draws no other pages for that split
    is_inherited: bool = False  # from our own dataset or export


def inherited_pins(pages: Sequence[Candidate]) -> dict[str, Pin]:
    return {page.id: Pin(page.inherited_split, is_inherited=True) for page in pages if page.inherited_split}


def upstream_pins(pages: Sequence[Candidate]) -> dict[str, Pin]:
    return {page.id: Pin(page.upstream_split) for page in pages if page.upstream_split}


def _is_named(document: str, name: str) -> bool:
    """A name may leave out the corpus, and covers the folders below it."""
    spellings = (f"{document}/", f"{document.partition('/')[2]}/")
    return any(each.startswith(f"{name}/") or fnmatchcase(each, f"{name}/*") for each in spellings)


def named_pins(
    pages: Sequence[Candidate], names_by_split: Mapping[str, Sequence[str]], *, may_be_absent: bool = False
) -> dict[str, Pin]:
    documents = sorted({page.document_id for page in pages})
    splits: dict[str, str] = {}
    for split, names in names_by_split.items():
        for name in names:
            found = [document for document in documents if _is_named(document, name.strip("/"))]
            if documents and not (found or may_be_absent):
                nearest = ", ".join(get_close_matches(name, documents, 5, cutoff=0))
                raise ChurroError(f"--{split}-documents: no document is named '{name}'. The nearest are {nearest}.")
            for document in found:
                if splits.setdefault(document, split) != split:
                    raise ChurroError(f"The document {document} is named for both {splits[document]} and {split}.")
    return {page.id: Pin(splits[page.document_id], True) for page in pages if page.document_id in splits}


def paper_pins(
    dataset: Dataset, pages: Sequence[Candidate], history: History, duplicates: Sequence[Duplicate]
) -> tuple[dict[str, Pin], History]:
    """Each page's split, and the history with the paper's other held-out pages, whose reprints stay out of train."""
    held_out = load_record(held_out_path(dataset.workspace), list[PaperPage])
    if held_out is None:
        raise ChurroError(f"{held_out_path(dataset.workspace)} is damaged or gone. Build again.")
    maybe_rows = (page.id for page in pages if page.source_path.startswith(f"{ORIGINAL}/"))
    rows = {page.id for page in dataset.pages(maybe_rows) if page.format == ORIGINAL}
    splits = {page.id: page.upstream_split if page.id in rows else TRAIN for page in pages}

    present = {page.source_path for page in pages if page.id in rows}
    sought = [page for page in held_out if f"{ORIGINAL}/{page.example_id}" not in present]
    ours = [page for page in pages if page.id not in rows]
    matching = Matching(
        Side([PageName(page.example_id, page.corpus, page.example_id) for page in sought], lambda n: sought[n].text),
        Side(
            [PageName(page.id, page.dataset_id, page.source_path) for page in ours],
            lambda n: dataset.text_of(ours[n].id),
        ),
    )
    matching.by_id_and_text()
    absent = set(matching.left[0])
    for match in matching.matches:
        theirs, own = sought[match.first], ours[match.second]
        is_close = theirs.corpus == own.dataset_id and match.similarity >= _MIN_SIMILARITY_IN_ITS_CORPUS
        # A form filled in otherwise may be one of the paper's training pages.
        if (
            match.by == "id"
            or is_close
            or similarity_of_copies(theirs.text, dataset.text_of(own.id), is_among_forms=False)
        ):
            splits[own.id] = theirs.split
        else:
            absent.add(match.first)
    dataset.facts["pages of the paper's dev and test"] = f"{len(held_out) - len(absent)} of {len(held_out)}"
    _refuse_drawn_splits(pages, splits, history, duplicates)
    records = [*history.records, *(_record_of(sought[n]) for n in absent)]
    return {page: Pin(split) for page, split in splits.items()}, History(records)


def _refuse_drawn_splits(
    pages: Sequence[Candidate], splits: Mapping[str, str], history: History, duplicates: Sequence[Duplicate]
) -> None:
    excused = {copy.survivor for copy in duplicates if splits.get(copy.id, TRAIN) != TRAIN}
    excused |= {copy.id for copy in duplicates}
    for page in pages:
        if page.id in history.held_out and splits[page.id] == TRAIN and page.id not in excused:
            raise ChurroError(
                f"Cannot take the paper's splits: an earlier build held out {page.dataset_id}'s {page.source_path}, "
                "which the paper does not, and stored assignments never move. Give --redraw-splits."
            )


def _record_of(page: PaperPage) -> SplitRecord:
    folded = fold(page.text)
    return SplitRecord(f"{ORIGINAL}/{page.example_id}", page.split, digest_of(folded), shingles=stored_shingles(folded))
