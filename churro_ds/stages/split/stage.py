"""The `split` stage."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import BeforeValidator, model_validator

from churro_ds.common.cache_files import DamagedCacheError
from churro_ds.common.digests import digest_file
from churro_ds.common.settings import CommaList, Settings, SettingsGroup, setting
from churro_ds.curation.candidates import Candidate
from churro_ds.curation.manifest import SPLITS, SPLITS_FILE
from churro_ds.curation.selection import Facets, fold_key, label_pages
from churro_ds.curation.split_history import HistorySettings, history_version, published_pages, starting_history
from churro_ds.curation.stage import Dataset, DatasetStage, Gate
from churro_ds.stages.dedup.stage import DEDUPLICATED

if TYPE_CHECKING:
    from churro_ds.stages.split.assign import Split


def _count_or_share(value: object) -> int | str:
    text = "".join(str(value).split())
    if text.isdecimal():
        return int(text)
    if not re.fullmatch(r"\d{1,2}(\.\d+)?%", text):
        raise ValueError(f"give a number of pages such as 30, or a share below 100% such as 10%, not {value}")
    return text


Quota = Annotated[int | str, BeforeValidator(_count_or_share)]


class SplitSettings(SettingsGroup):
    dev_pages: Quota = setting(30, "Dev pages for each language and type, or a share: 10%.", "N", is_public=True)
    test_pages: Quota = setting(30, "Test pages for each language and type, or a share: 10%.", "N", is_public=True)
    seed: int = setting(0, "Of the choice of dev and test pages.", "N", is_public=True)
    split_by: Literal["page", "document"] = setting("page", "What is held out whole.", is_public=True)
    stratify: str | None = setting(
        None, "Fill those quotas for each value of this key of --where, such as century.", "KEY", is_public=True
    )
    dev_documents: CommaList[str] = setting((), "Put these documents in dev.", "NAMES")
    test_documents: CommaList[str] = setting((), "Put these documents in test.", "NAMES")
    upstream_splits: bool = setting(False, "Keep a corpus's own train, dev and test.", is_public=True)

    @model_validator(mode="after")
    def _refuse_two_uses_of_a_document(self) -> Self:
        if self.split_by == "document" and fold_key(self.stratify or "") in ("document", "documentid", "book"):
            raise ValueError("--stratify cannot divide the documents that --split-by document keeps whole. Give one.")
        return self


def _with_strata(dataset: Dataset, pages: list[Candidate], key: str) -> list[Candidate]:
    labels = label_pages(map(Facets.of, dataset.pages(page.id for page in pages)), key, "--stratify")
    return [page.changed(stratum=f"{key} {label}") for page, label in zip(pages, labels, strict=True)]


def draw_splits(
    dataset: Dataset, settings: Settings, history: HistorySettings, quotas: SplitSettings, where: tuple[str, ...]
) -> "Split":
    from churro_ds.stages.split.assign import assign_splits
    from churro_ds.stages.split.pins import inherited_pins, named_pins, paper_pins, upstream_pins

    pages = list(dataset.surveys(DEDUPLICATED).values())
    if quotas.stratify:
        pages = _with_strata(dataset, pages, quotas.stratify)
    # A test page may have been dropped for a copy, which must then be held out in its place.
    all_pages = list(dataset.surveys(DEDUPLICATED, with_dropped=True).values())
    pins = upstream_pins(all_pages) if quotas.upstream_splits else {}
    pins |= {} if history.redraw_splits else inherited_pins(all_pages)
    earlier = starting_history(dataset.workspace, settings, history)
    if history.has_paper_splits:
        pins, earlier = paper_pins(dataset, pages, earlier, dataset.result_of(DEDUPLICATED))
    # A selection may leave a named document out. With a new page, a misspelt name could put that page in train.
    is_subset = bool(where) and {record.example_id for record in earlier.records} >= {page.id for page in pages}
    pins |= named_pins(all_pages, {"dev": quotas.dev_documents, "test": quotas.test_documents}, may_be_absent=is_subset)
    del all_pages
    split = assign_splits(
        pages,
        dataset.text_of,
        earlier,
        dev_pages=quotas.dev_pages,
        test_pages=quotas.test_pages,
        seed=quotas.seed,
        split_by=quotas.split_by,
        duplicates=dataset.result_of(DEDUPLICATED),
        pins=pins,
        published=published_pages(settings),
        workers=dataset,
        history_file=dataset.workspace.release / SPLITS_FILE,
    )
    for page_id, (reason, detail) in split.drops.items():
        dataset.drop(page_id, reason, detail)
    dataset.facts |= {name: sum(getattr(group, name) for group in split.groups) for name in SPLITS}
    return split


def history_file(dataset: Dataset) -> Path:
    """The history as the split left it, to be stored once the dataset is whole."""
    path = dataset.workspace.release / SPLITS_FILE
    if not path.is_file() or digest_file(path) != dataset.result_of(SPLIT).history_checksum:
        raise DamagedCacheError(path)
    return path


def _unaccounted(dataset: Dataset) -> Iterable[str]:
    return dataset.result_of(SPLIT).assignments.keys() ^ set(dataset.page_ids())


def _leaks(dataset: Dataset, quotas: SplitSettings) -> Iterable[object]:
    from churro_ds.stages.split.leaks import find_leaks

    # The rows that the split dropped count too, or a stock formula could seem rarer than it did to the split.
    split, pages = dataset.result_of(SPLIT), list(dataset.surveys(DEDUPLICATED, with_dropped=True).values())
    pages = [page for page in pages if page.id in split.assignments or page.id in split.drops]
    return find_leaks(
        pages, dataset.text_of, split.assignments, split.history, split_by=quotas.split_by, workers=dataset
    )


def _flagged_held_out(dataset: Dataset) -> list[str]:
    assignments, pages = dataset.result_of(SPLIT).assignments, dataset.surveys(DEDUPLICATED).values()
    return [
        f"{page.dataset_id}: {page.source_path} ({assignments[page.id]})"
        for page in pages
        if page.has_findings and assignments.get(page.id, "train") != "train"
    ]


def _once_in_train(dataset: Dataset) -> list[str]:
    return dataset.result_of(SPLIT).once_in_train


SPLIT: DatasetStage["Split"] = DatasetStage(
    name="split",
    description="Train, dev and test, free of leaks and stable across builds.",
    depends_on=history_version,
    work=draw_splits,
    gates=(
        Gate(
            "pages-accounted-for",
            "Each page has a split, or is dropped.",
            _unaccounted,
            "pages have both a split and a drop, or neither",
        ),
        Gate(
            "no-leak",
            "No dev or test page shares text or a scan with another split.",
            _leaks,
            "dev or test pages share text or a scan with another split",
        ),
        Gate(
            "held-out-pages-sound",
            "The audit flags no dev or test page.",
            _flagged_held_out,
            "pages were flagged by the audit after they were published in dev or test, and stay there",
            is_blocking=False,
        ),
        Gate(
            "held-out-pages-unseen",
            "No earlier build had the text or scan of a dev or test page in train.",
            _once_in_train,
            "dev or test pages have a text or scan that was in train, so do not score older models on them",
            is_blocking=False,
        ),
    ),
    is_open=False,
)
