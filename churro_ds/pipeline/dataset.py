"""The stages over all corpora, in order. Each is redone only if its code, its settings or a stage before it changed."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from collections.abc import Collection as Names
from contextlib import closing
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from msgspec import Struct

from churro_ds.checks.gates import blocking_failures, describe_failures, judge_gate
from churro_ds.common.cache_files import Bulk, DamagedCacheError, SpillFile, load_record, require_record, save_record
from churro_ds.common.code_versions import module_version
from churro_ds.common.columns import Column, SpilledColumn, as_columns
from churro_ds.common.digests import digest
from churro_ds.common.errors import ChurroError, RunError
from churro_ds.curation.manifest import GateResult
from churro_ds.curation.page import Drop, Page, page_id
from churro_ds.curation.provenance import source_of
from churro_ds.curation.stage import DatasetStage, Facts
from churro_ds.pipeline.build import Build
from churro_ds.pipeline.cache import BodyStore, CacheRow, StepOutput, read_rows, remove, repairing
from churro_ds.pipeline.corpus import StageResult, StoredStatus, build_corpus, is_stale, load_status, steps_of_dropped
from churro_ds.pipeline.dispatch import update_steps
from churro_ds.pipeline.pool import Died
from churro_ds.pipeline.steps import StageError, survey_name, survey_step, survey_type
from churro_ds.sources.entries.entry import Entry

T = TypeVar("T")


class LedgerRow(NamedTuple):
    dataset_id: str
    source_path: str
    stage: str
    reason: str
    detail: str


class Place(NamedTuple):
    """Where a kept page is stored."""

    source_path: str
    batch_file: Path


class _Index(NamedTuple):
    """The kept pages in the order of their batch files, which is that of every survey too."""

    rows: dict[str, int]  # by page id
    source_paths: Column
    batch_files: list[Path]


class StageRecord(Struct):
    key: str
    data_version: str
    gates: list[GateResult]
    drops: dict[str, LedgerRow]
    facts: Facts


def _text(page: Page) -> Bulk:
    return page.text.encode()


_TEXTS = DatasetStage(name="text", description="Each page's text.", work=_text, survey=_text)


class Collection:
    """The kept pages of all corpora: the `Dataset` that a stage sees. A page is read only when it is asked for."""

    def __init__(self, build: Build, entries: Sequence[Entry], corpora: Sequence[StoredStatus]) -> None:
        self.build, self.workspace, self.progress = build, build.workspace, build.progress
        self.entries, self.corpora = {entry.name: entry for entry in entries}, corpora
        self.drops: dict[str, LedgerRow] = {}  # by the stages so far, by page id
        self.gates: list[GateResult] = []
        self.values: dict[str, Any] = {}
        self.stage = ""
        self.current_page = ""  # for the message, should the stage raise
        self.facts: Facts = {}
        self.is_abandoned = False  # a stage sets this to leave its last output in place
        self._built = [stored.status.name for stored in corpora if stored.status.state == "built"]
        self._surveys: dict[str, Callable[[int], Any]] = {}  # of the stage that was last asked for, by row
        self._spill = SpillFile(self.workspace.local)

    def close(self) -> None:
        self._spill.close()

    @property
    def kept_count(self) -> int:
        built = (stored.status for stored in self.corpora if stored.status.state == "built")
        return sum(status.stages[-1].kept for status in built) - len(self.drops)

    def _output(self, corpus: str, step: str) -> StepOutput:
        folder = self.workspace.stages / corpus / step
        output = StepOutput.load(folder)
        if output is None:
            raise DamagedCacheError(folder)
        return output

    @cached_property
    def _last_outputs(self) -> dict[str, StepOutput]:
        return {corpus: self._output(corpus, self.build.recipe.page_stages[-1].name) for corpus in self._built}

    @cached_property
    def _index(self) -> _Index:
        index = _Index({}, Column(str), [])
        for corpus, output in self._last_outputs.items():
            paths = {batch.batch_id: output.folder / batch.name for batch in output.batches}
            for batch, row in output.kept_rows():
                index.rows[page_id(corpus, row.source_path)] = len(index.batch_files)
                index.source_paths.append(row.source_path)
                index.batch_files.append(paths[batch.batch_id])
        return index

    def place_of(self, page_id: str) -> Place:
        row = self._index.rows[page_id]
        return Place(self._index.source_paths[row], self._index.batch_files[row])

    @cached_property
    def _surveyed(self) -> dict[str, dict[str, StepOutput]]:
        """By corpus and step. All stages' surveys run together, so that each page is loaded once."""
        stages, outputs = [*self.build.recipe.dataset_stages, _TEXTS], self._last_outputs

        def survey(entry: Entry) -> dict[str, StepOutput] | DamagedCacheError:
            steps = [step for stage in stages if (step := survey_step(stage, self.build.binder, entry))]
            try:
                return {output.folder.name: output for output in update_steps(self.build, steps, outputs[entry.name])}
            except DamagedCacheError as error:
                return error  # raising it would end the build's workers, and it can be repaired

        surveyed = {}
        for corpus, found in zip(
            outputs, self.build.for_each([self.entries[name] for name in outputs], survey), strict=True
        ):
            if isinstance(found, DamagedCacheError):
                raise found
            surveyed[corpus] = found
        return surveyed

    def _read_surveys(self, stage: DatasetStage[Any]) -> Iterator[Any]:
        for outputs in self._surveyed.values():
            yield from (value for _, value in outputs[survey_name(stage)].surveys(survey_type(stage), self._spill))

    def surveys(self, stage: DatasetStage[Any], *, with_dropped: bool = False) -> dict[str, Any]:
        rows, source_paths, _ = self._index
        if stage.name not in self._surveys:
            self._surveys.clear()
            known = {"id": list(rows), "source_path": source_paths}
            kind, values = survey_type(stage), self._read_surveys(stage)
            is_ours = getattr(kind, "__module__", "").startswith("churro_ds.")  # a user's survey may give any value
            view = as_columns(kind, values, self._spill, known) if is_ours else list(values).__getitem__
            self._surveys[stage.name] = view
        view = self._surveys[stage.name]
        return {page: view(row) for page, row in rows.items() if with_dropped or page not in self.drops}

    @cached_property
    def _texts(self) -> SpilledColumn:
        texts = SpilledColumn(self._spill)
        for text in self._read_surveys(_TEXTS):
            texts.append(text)
        return texts

    def text_of(self, page_id: str) -> str:
        return bytes(self._texts[self._index.rows[page_id]]).decode()

    def page_ids(self) -> list[str]:
        return [page for page in self._index.rows if page not in self.drops]

    def pages(self, page_ids: Iterable[str] | None = None) -> Iterator[Page]:
        for page in load_pages(map(self.place_of, self.page_ids() if page_ids is None else page_ids)):
            self.current_page = f"{page.dataset_id}: {page.source_path}"
            yield page
        self.current_page = ""

    def dropped_pages(self, reason: str) -> Iterator[Page]:
        for status in (stored.status for stored in self.corpora if stored.status.state == "built"):
            for count in status.stages:
                if reason in count.dropped:
                    steps = steps_of_dropped(self.build, self.entries[status.name], count.stage)
                    outputs = [self._output(status.name, step) for step in steps]
                    for output in outputs:
                        for later_reason in sorted({drop.reason for drop in output.drops}):
                            yield from output.pages(later_reason)
                    yield from outputs[-1].pages()

    def result_of(self, stage: DatasetStage[T]) -> T:
        if stage.name not in self.values:
            self.values[stage.name] = pickle.loads(require_record(value_path(self.build, stage.name), bytes))
        value: T = self.values[stage.name]
        return value

    def drop(self, page_id: str, reason: str, detail: str) -> None:
        if page_id not in self._index.rows:
            raise ChurroError(f"there is no page with the id {page_id!r} to drop. Give `page.id`.")
        row = LedgerRow(source_of(page_id), self.place_of(page_id).source_path, self.stage, reason, detail)
        self.drops.setdefault(page_id, row)

    def map(
        self, function: Callable[[Any], T], tasks: Iterable[Any], count: int, doing: str
    ) -> Iterator[tuple[Any, T]]:
        with self.progress.task(f"{self.stage}: {doing}") as update:
            for done, (task, result) in enumerate(self.build.pool.map(function, tasks), 1):
                if isinstance(result, Died):
                    raise ChurroError("a worker died again and again. It may be out of memory.")
                update(done, count)
                yield task, result

    def spill(self, data: bytes) -> Bulk:
        return self._spill.put(data)

    def ledger(self) -> list[LedgerRow]:
        """Every page that is dropped by now."""
        early = (LedgerRow(stored.status.name, *drop) for stored in self.corpora for drop in stored.drops)
        return sorted([*early, *self.drops.values()], key=lambda row: row[:2])


class DatasetRun:
    """Runs the stages over every corpus that has a status. Bring `corpora_to_update` up to date first."""

    collection: Collection

    def __init__(self, build: Build) -> None:
        self.build, self.stages = build, build.recipe.dataset_stages
        self.entries = sorted(build.recipe.entries, key=lambda entry: entry.name)

    def results(self, until: str | None = None) -> Iterator[StageResult]:
        """Each stage as it ends. Asking for the next one after a failed gate raises."""
        names = [stage.name for stage in self.stages]
        stages = self.stages[: names.index(until) + 1] if until else self.stages
        return repairing(self.build.workspace, lambda: self._attempt(stages), self._repair)

    def _repair(self, folder: Path) -> None:
        remove(folder)
        if folder != self.build.workspace.release:
            list(build_corpus(self.build, next(entry for entry in self.entries if entry.name == folder.name)))

    def _keys(self, stages: Sequence[DatasetStage[Any]]) -> Iterator[str]:
        key = digest(module_version(__name__), self.collection.corpora, self.build.recipe.are_named)
        for stage in stages:
            key = digest(key, stage.name, self.build.binder.version_of(stage))
            yield key

    def _attempt(self, stages: Sequence[DatasetStage[Any]]) -> Iterator[StageResult]:
        statuses = [status for entry in self.entries if (status := load_status(self.build.workspace, entry.name))]
        self.collection = dataset = Collection(self.build, self.entries, statuses)
        done: list[StageRecord] = []
        with closing(dataset):
            for stage, key in zip(stages, list(self._keys(stages)), strict=True):
                dataset.stage, dataset.facts, dataset.current_page = stage.name, {}, ""
                stored = self._reuse(stage, key)
                is_fresh, stored = stored is None, stored or self._run(stage, key)
                done.append(stored)
                if is_fresh and stage.commit and not (dataset.is_abandoned or blocking_failures(stored.gates)):
                    self._renew_keys(stages, done)
                drops = [Drop(f"{row.dataset_id}: {row.source_path}", *row[3:]) for row in stored.drops.values()]
                yield StageResult(
                    stage.name,
                    stored.gates,
                    stored.data_version,
                    dataset.kept_count,
                    drops,
                    stored.facts,
                    is_fresh,
                    dataset.is_abandoned,
                )
                if failures := blocking_failures(stored.gates):
                    raise ChurroError(f"{describe_failures(failures)} No dataset was written.")

    def _reuse(self, stage: DatasetStage[Any], key: str) -> StageRecord | None:
        dataset, stored = self.collection, load_stage_record(self.build, stage.name)
        if stored is None or stored.key != key:
            return None
        if stage.is_current and not self.build.binder.bind(stage.is_current)(dataset):
            return None
        dataset.drops |= stored.drops
        dataset.gates += stored.gates
        return stored

    def _run(self, stage: DatasetStage[Any], key: str) -> StageRecord:
        build, dataset, bind = self.build, self.collection, self.build.binder.bind
        build.start_warming_up()
        with build.timing(stage.name), build.progress.task(stage.name):
            try:
                dataset.values[stage.name] = bind(stage.work)(dataset)
                checked = () if dataset.is_abandoned else stage.gates
                gates = [judge_gate(stage.name, gate, bind(gate.check)(dataset)) for gate in checked]
            except Exception as error:
                if isinstance(error, RunError) or (isinstance(error, ChurroError | OSError) and not stage.is_custom):
                    raise
                failure = StageError.of(error, stage.name, dataset.current_page or "the dataset")
                build.progress.say(failure.trace)
                raise failure from error
            dataset.gates += gates
            has_passed = not (dataset.is_abandoned or blocking_failures(gates))
            if has_passed and stage.commit:
                bind(stage.commit)(dataset)
        drops = {page: row for page, row in dataset.drops.items() if row.stage == stage.name}
        versions = [stored.data_version for stored in dataset.corpora]
        stored = StageRecord(key, digest(versions, sorted(dataset.drops), dataset.facts), gates, drops, dataset.facts)
        (build.workspace.release / stage.name).unlink(missing_ok=True)
        if has_passed:
            save_record(
                value_path(build, stage.name), pickle.dumps(None if stage.is_custom else dataset.values[stage.name])
            )
            save_record(build.workspace.release / stage.name, stored)
        return stored

    def _renew_keys(self, stages: Sequence[DatasetStage[Any]], done: Sequence[StageRecord]) -> None:
        """A commit writes files that the keys cover, such as the splits. That is no reason to redo a stage."""
        for stage, key, stored in zip(stages, self._keys(stages), done, strict=False):
            stored.key = key
            save_record(self.build.workspace.release / stage.name, stored)


def corpora_to_update(build: Build, required: Names[str] = ()) -> list[Entry]:
    """Those that are required or were begun in this workspace, and are not yet as the dataset needs them."""
    wanted = {*required, *build.workspace.corpora()}
    return [entry for entry in build.recipe.entries if entry.name in wanted and is_stale(build, entry)]


def load_stage_record(build: Build, stage: str) -> StageRecord | None:
    """What a stage over the dataset left when it last passed its gates."""
    return load_record(build.workspace.release / stage, StageRecord)


def value_path(build: Build, stage: str) -> Path:
    return build.workspace.release / f"{stage}.value"


def load_pages(places: Iterable[Place]) -> Iterator[Page]:
    """Fastest for pages sorted by corpus and path, which is the order of the batch files."""

    @lru_cache(maxsize=8)
    def read(batch_file: Path) -> tuple[dict[str, CacheRow], BodyStore]:
        return {row.source_path: row for row in read_rows(batch_file)}, BodyStore(batch_file.parent.parent)

    for place in places:
        rows, bodies = read(place.batch_file)
        yield bodies.page_of(rows[place.source_path])
