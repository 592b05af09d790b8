"""A workspace as a source of pages. Each corpus is indexed once for each build that changes it."""

import io
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
from msgspec.structs import replace

from churro_ds.common.cache_files import load_record, save_record
from churro_ds.common.code_versions import module_version
from churro_ds.common.digests import digest
from churro_ds.common.errors import ChurroError
from churro_ds.common.progress import Progress
from churro_ds.common.settings import Configuration, Settings
from churro_ds.common.workspace import Workspace
from churro_ds.curation.decisions import Proposal, basis_of, load_proposals, proposals_stamp
from churro_ds.curation.errors import PageError
from churro_ds.curation.manifest import FILE_NAME
from churro_ds.curation.page import Page, page_id
from churro_ds.pipeline.cache import StoredCorpus
from churro_ds.pipeline.corpus import STATUS, StoredStatus, load_status
from churro_ds.pipeline.pool import Died, LocalPool
from churro_ds.review.source import (
    IndexEntry,
    LoadedPage,
    image_of,
    read_dropped,
    read_splits,
    table_of,
    with_local_scan,
)
from churro_ds.stages.audit.corpus import AuditSurvey
from churro_ds.stages.audit.stage import AUDITED, as_if_kept

NOT_IN_DATASET = "not-in-dataset"

_INDEX = "review-index"
_PAGES_WORTH_WORKERS = 30_000  # fewer are indexed in about the time that workers take to start
_ORDERED = "ordered"
_ABSENT = "The dataset was last written without this page. Build its corpus together with the others."


def _modified(path: Path) -> float:
    return path.stat().st_mtime if path.exists() else 0


class BuiltWorkspace:
    def __init__(self, workspace: Workspace, folder: Path, progress: Progress) -> None:
        self.workspace, self.folder, self._progress = workspace, folder, progress

    def stamp(self) -> object:
        statuses = [_modified(self.workspace.stages / corpus / STATUS) for corpus in self.workspace.corpora()]
        return statuses, _modified(self.folder / FILE_NAME), proposals_stamp(self.workspace)

    def proposals(self) -> list[Proposal]:
        return [each for corpus in self.workspace.corpora() for each in load_proposals(self.workspace, corpus)]

    def table(self) -> pl.DataFrame:
        tables, stale = {}, []
        for corpus in (corpora := self.workspace.corpora()):
            if not (stored := load_status(self.workspace, corpus)):
                self._progress.say(f"{corpus} is left out, since no build has taken it to its end.")
            elif data := _load_index(self.workspace, stored):
                tables[corpus] = pl.read_parquet(data)
            else:
                stale.append(stored)
        with self._progress.task("indexing") as update:
            for done, (stored, data) in enumerate(self._write_indexes(stale), 1):
                tables[stored.status.name] = pl.read_parquet(data)
                update(done, len(stale))
        table = pl.concat([table_of(()), *(tables[corpus] for corpus in corpora if corpus in tables)])
        return self._with_outcomes(table) if (self.folder / FILE_NAME).exists() else table

    def _with_outcomes(self, table: pl.DataFrame) -> pl.DataFrame:
        """Splits, and the drops by stages over all corpora, as the dataset has them."""
        key = ["corpus", "source_path"]
        undropped = table.filter(reason="").select("id", *key)
        splits, drops = read_splits(self.folder), read_dropped(self.folder).unique(key)
        outcomes = undropped.join(splits, on="id", how="left").join(drops, on=key, how="left").drop(key)
        is_absent = pl.col("split").is_null() & pl.col("reason").is_null()
        outcomes = outcomes.with_columns(
            reason=pl.when(is_absent).then(pl.lit(NOT_IN_DATASET)).otherwise("reason"),
            detail=pl.when(is_absent).then(pl.lit(_ABSENT)).otherwise("detail"),
        )
        return table.update(outcomes, on="id")

    def _write_indexes(self, corpora: list[StoredStatus]) -> Iterator[tuple[StoredStatus, bytes]]:
        write, workers = partial(_write_index, self.workspace), Configuration().get(Settings).workers
        pages = sum(count.kept for each in corpora for count in each.status.stages[:1])
        if min(workers, len(corpora)) < 2 or pages < _PAGES_WORTH_WORKERS:
            yield from zip(corpora, map(write, corpora), strict=True)
            return
        for stored, data in LocalPool(min(workers, len(corpora))).map(write, corpora):
            yield stored, write(stored) if isinstance(data, Died) else data
        LocalPool.stop_workers()

    def _page(self, entry: IndexEntry, address: str) -> Page | None:
        return StoredCorpus(self.workspace, entry.corpus).page_at(address, entry.source_path) if address else None

    def _built(self, entry: IndexEntry) -> Page | None:
        page, cache = self._page(entry, entry.built_at), StoredCorpus(self.workspace, entry.corpus)
        if page and (survey := cache.survey_of_dropped(AUDITED.name, entry.built_at, entry.source_path, AuditSurvey)):
            page = as_if_kept(page, survey, self.workspace)
        return page and with_local_scan(page, self.workspace)

    def load(self, entry: IndexEntry) -> LoadedPage:
        return LoadedPage(self._built(entry), self._page(entry, entry.ordered_at))

    def image(self, entry: IndexEntry) -> bytes:
        page = self._built(entry)
        if page is None:
            raise PageError("missing-image", "The page was dropped before it was given a scan.")
        try:
            return image_of(page)
        except ChurroError as error:
            raise PageError("missing-image", str(error)) from error


def _index_key(workspace: Workspace, stored: StoredStatus) -> str:
    stages = [each.stage for each in stored.status.stages]
    return digest(module_version(__name__), StoredCorpus(workspace, stored.status.name).version(stages), stored.drops)


def _load_index(workspace: Workspace, stored: StoredStatus) -> bytes | None:
    key, data = load_record(workspace.stages / stored.status.name / _INDEX, tuple[str, bytes]) or ("", b"")
    return data if key == _index_key(workspace, stored) else None


def _write_index(workspace: Workspace, stored: StoredStatus) -> bytes:
    key, buffer = _index_key(workspace, stored), io.BytesIO()
    table_of(_entries(workspace, stored)).write_parquet(buffer, compression="lz4")
    save_record(workspace.stages / stored.status.name / _INDEX, (key, buffer.getvalue()))
    return buffer.getvalue()


def _entries(workspace: Workspace, stored: StoredStatus) -> Iterator[IndexEntry]:
    corpus = stored.status.name
    cache, stages = StoredCorpus(workspace, corpus), [each.stage for each in stored.status.stages]
    drops: dict[str, dict[str, Any]] = {
        path: {"stage": stage, "reason": reason, "detail": detail} for path, stage, reason, detail in stored.drops
    }
    for page, stage, address in cache.final_pages(stages):
        is_ordered = _ORDERED in stages[: stages.index(stage) + 1]
        ordered_at = cache.address_in(_ORDERED, address) if is_ordered else ""
        drop = drops.pop(page.source_path, {})
        yield replace(_entry_of(corpus, page), built_at=address, ordered_at=ordered_at, **drop)
    yield from (IndexEntry(page_id(corpus, path), corpus, path, **drop) for path, drop in drops.items())


def _entry_of(corpus: str, page: Page) -> IndexEntry:
    return IndexEntry(
        id=page_id(corpus, page.source_path),
        corpus=corpus,
        source_path=page.source_path,
        document=page.document_id,
        language=page.language,
        script=page.script,
        type=page.document_type,
        text=page.text,
        basis=basis_of(page.original_text),
        flags=page.flags,
        coverage=page.coverage,
    )
