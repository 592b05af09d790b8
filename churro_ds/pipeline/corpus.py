"""Building one corpus: its stages in order, their gates, and the status that it leaves. A corpus fails alone."""

import copy
import dataclasses
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from churro_ds.checks.gates import GateSettings, blocking_failures, describe_failures, judge_gate, judge_stage
from churro_ds.common.cache_files import load_record, save_record
from churro_ds.common.code_versions import module_version
from churro_ds.common.digests import digest, stamp_of
from churro_ds.common.errors import ChurroError, RunError, is_lack_of_space
from churro_ds.common.wording import counted
from churro_ds.common.workspace import Workspace
from churro_ds.curation.errors import SourceUnavailableError
from churro_ds.curation.manifest import CorpusStatus, GateResult, StageCount
from churro_ds.curation.page import Drop, Page, Scan
from churro_ds.curation.stage import Facts, PageStage, Plan, ReadingStage, Stage, T
from churro_ds.pipeline.build import Build
from churro_ds.pipeline.cache import (
    StepOutput,
    StepRecord,
    read_rows,
    remove,
    remove_unused_bodies,
    repairing,
    write_batch,
)
from churro_ds.pipeline.dispatch import output_made_from, read_documents, share_scans, update_steps
from churro_ds.pipeline.pool import Died
from churro_ds.pipeline.steps import LOOK_AHEAD, StageError, Step, survey_name, survey_step, survey_type, work_step
from churro_ds.sources.acquisition.acquire import Acquired
from churro_ds.sources.acquisition.remote_images import fetch_image
from churro_ds.sources.entries.entry import Entry, id_in_original
from churro_ds.sources.parser import Document

_START = "pages"  # the step that holds dropped pages as they arrived

STATUS = "status"
_LEAST_SHARE_OF_A_REPORTED_COUNT = 0.9  # papers and read-mes round, and count earlier versions


@dataclass(frozen=True)
class StageResult:
    """What one stage did, as the command line, the API and Dagster are told it."""

    stage: str
    gates: Sequence[GateResult]
    data_version: str  # changes exactly when what the stage hands on does
    kept: int | None = None  # pages; unknown before the files are read
    drops: Sequence[Drop] = ()
    facts: Facts = field(default_factory=dict)
    is_fresh: bool = False  # this build changed its stored output
    is_abandoned: bool = False  # it ran, and left the last output in place
    output: StepOutput | None = None  # of a page stage

    @property
    def count(self) -> StageCount:
        reasons = Counter(drop.reason for drop in self.drops)
        return StageCount(self.stage, self.kept or 0, dict(sorted(reasons.items())))


class StoredStatus(Struct):
    """How a corpus ended, even if it failed. The stages over the dataset start from this."""

    key: str  # of the entry, and of each stage's code and settings
    status: CorpusStatus
    data_version: str
    drops: list[tuple[str, str, str, str]]  # path, stage, reason and detail
    unused: list[tuple[str, str, str]]


def build_corpus(build: Build, entry: Entry, until: str = STATUS) -> Iterator[StageResult | CorpusStatus]:
    """Each stage's result as far as `until`. The status follows if the corpus got to its end, or could not go on."""
    stages, key = build.recipe.corpus_stages, _status_key(build, entry)
    names = [*(stage.name for stage in stages), STATUS]
    return repairing(build.workspace, lambda: _attempt(build, entry, stages[: names.index(until) + 1], key), remove)


def _attempt(build: Build, entry: Entry, stages: Sequence[Stage], key: str) -> Iterator[StageResult | CorpusStatus]:
    # A user's own source states no verification, and has no rules that could be unconfirmed.
    about = entry.model_dump(include={"links", "verification", "expected_pages"}, exclude_unset=True)
    status = CorpusStatus(name=entry.name, state="built", original_id=id_in_original(entry), **about)
    run = CorpusRun(build, entry)
    results: list[StageResult] = []
    try:
        for result in run.results(stages):
            if result.is_fresh:
                forget_status(build.workspace, entry.name)  # it is no longer true, and this run may stop short
            results.append(result)
            yield result
            if failures := blocking_failures(result.gates):
                status.state, status.message = "failed", describe_failures(failures)
                break
    except SourceUnavailableError as error:
        status.state, status.message = "failed" if results else "unavailable", str(error)
    except Exception as error:
        if isinstance(error, RunError) or is_lack_of_space(error):
            raise
        if not isinstance(error, ChurroError | OSError):
            error = StageError.of(error, stages[min(len(results), len(stages) - 1)].name, entry.name)
        if isinstance(error, StageError) and error.trace:
            build.progress.say(error.trace)
        status.state, status.message = "failed", str(error)
    if any(result.is_fresh for result in results):
        remove_unused_bodies(build.workspace.stages / entry.name)
    if status.state != "built" or len(stages) == len(build.recipe.corpus_stages):
        # The corpus's own files may have supplied these.
        status.title, status.citation, status.licence = run.entry.title, run.entry.citation, run.entry.licence
        stored = _to_store(key, entry, status, results)
        if stored != load_status(build.workspace, entry.name):
            save_record(_status_path(build.workspace, entry.name), stored)
        yield status


class CorpusRun:
    """Takes one corpus through its stages. It is also the `Corpus` that a stage's functions see."""

    source: Acquired
    _stage: Any  # the one that is being planned
    _output: StepOutput  # of the last step that is up to date
    _prefix = ""  # of its steps' names. A look-ahead is a copy of the run with a prefix of its own
    _is_lenient = False

    def __init__(self, build: Build, entry: Entry) -> None:
        self.build, self.entry, self.name = build, entry, entry.name
        self.workspace, self.progress = build.workspace, build.progress
        self._folder = build.workspace.stages / entry.name
        self._documents: Sequence[Document] | None = None

    def results(self, stages: Sequence[Stage]) -> Iterator[StageResult]:
        """Lazy: a stage is planned only once the results before it are taken, so the caller can stop at a gate."""
        source = self._acquire(stages[0])
        yield source
        compared = {stage.compares_dropped for stage in self.build.recipe.dataset_stages}
        for result in self._run_stages(stages[1:], source.data_version):
            yield result
            if result.output and (reasons := compared.intersection(drop.reason for drop in result.drops)):
                self._look_ahead_for_dropped(result.stage, result.output, reasons)

    def look_ahead(self, plan: Plan) -> Iterator[Page]:
        run = copy.copy(self)
        run._prefix = LOOK_AHEAD
        stage = dataclasses.replace(self._stage, survey=None, plan=None)
        results = run._run_stages([stage, *_stages_after(self.build, stage.name)], plan=plan)
        return iter(()) if any(blocking_failures(result.gates) for result in results) else run.pages()

    def _look_ahead_for_dropped(self, stage: str, output: StepOutput, reasons: set[str]) -> None:
        run = copy.copy(self)
        run._prefix, run._is_lenient = _dropped_by(stage), True
        folder = self._folder / (run._prefix + _START)
        batches = [batch for batch in output.batches if any(drop.reason in reasons for drop in batch.drops)]
        key = digest([batch.key for batch in batches], sorted(reasons))
        if not (start := output_made_from(folder, key)):
            record = StepRecord([], key)
            for batch in batches:
                rows = (row for row in read_rows(output.folder / batch.name) if row.reason in reasons)
                kept = [replace(row, reason="", detail="") for row in rows]
                record.batches.append(write_batch(folder, batch.batch_id, batch.key, kept))
            start = StepOutput.commit(folder, record, None)
        run._output = start
        list(run._run_stages(_stages_after(self.build, stage)))

    def _prefixed(self, step: Step) -> Step:
        key = digest(step.key, "lenient") if self._is_lenient else step.key
        return dataclasses.replace(step, name=self._prefix + step.name, key=key, is_lenient=self._is_lenient)

    def _run_stages(self, stages: Sequence[Stage], files: str = "", plan: Plan | None = None) -> Iterator[StageResult]:
        """Consecutive steps with no plan between them form a chain, which goes to the workers in one trip.

        `files` is the version of the corpus's files, and `plan` is for the first stage.
        """
        binder = self.build.binder
        chain: list[tuple[Step, PageStage | None]] = []  # a survey has no result of its own
        plan_key = ""
        for stage in stages:
            assert isinstance(stage, PageStage)
            stage = _as_needed(self.build, self.entry, stage)
            if survey := survey_step(stage, binder, self.entry):
                if isinstance(stage, ReadingStage):
                    self._read(stage, survey, files)
                else:
                    chain.append((self._prefixed(survey), None))
            step = self._prefixed(work_step(stage, binder, self.entry))
            if stage.plan:
                yield from self._run_chain(chain, plan, plan_key)
                inputs = [batch.key for batch in self._output.batches], files if isinstance(stage, ReadingStage) else ""
                chain, plan, self._stage = [], None, stage
                plan_key = digest(step.key, binder.version_of(stage, self.entry), inputs)
                if unchanged := output_made_from(self._folder / step.name, plan_key):
                    yield self._check_gates(stage, unchanged)
                    continue
                with self.build.timing(stage.name):
                    plan = binder.bind(stage.plan, self.entry)(self)
                if isinstance(stage, ReadingStage):  # the lists of files take 1 kB a page, and no later stage uses them
                    del self.source, self._documents
            chain.append((step, stage))
        if chain:
            yield from self._run_chain(chain, plan, plan_key)

    def _acquire(self, stage: Stage) -> StageResult:
        bind, self._stage = self.build.binder.bind, stage
        with self.build.timing(stage.name):
            self.source = source = bind(stage.work, self.entry)(self)
            files = [(file.path, file.location, stamp_of(file.location)) for file in source.tree.files]
        self.entry = source.entry or self.entry
        gates = [judge_gate(stage.name, gate, bind(gate.check, self.entry)(self)) for gate in stage.gates]
        facts: Facts = {"version": source.version, "origin": source.origin, "files": len(files)}
        facts |= {name: said for name, said in (("note", source.note), ("gap", source.gap)) if said}
        return StageResult(stage.name, gates, digest(facts, files), drops=source.tree.drops, facts=facts)

    def _read(self, stage: ReadingStage, step: Step, files_version: str) -> None:
        self._gather = self.build.binder.bind(stage.gather, self.entry)
        key = digest(step.key, self._gather.key, files_version)
        unchanged = output_made_from(self._folder / step.name, key)
        self._output = unchanged or read_documents(self.build, self.name, step, self.documents(), key)

    def _run_chain(
        self, chain: Sequence[tuple[Step, PageStage | None]], plan: Plan | None, plan_key: str
    ) -> Iterator[StageResult]:
        outputs = update_steps(self.build, [step for step, _ in chain], self._output, plan, plan_key)
        for (_, stage), output in zip(chain, outputs, strict=False):
            if stage:
                yield self._check_gates(stage, output)
            self._output = output

    def _check_gates(self, stage: PageStage, output: StepOutput) -> StageResult:
        before, self._output = self._output, output
        went_in, drops, faults = before.kept_count, output.drops, output.faults
        if isinstance(stage, ReadingStage):  # files that could not be read count among its pages
            went_in, drops = went_in + len(before.drops), [*before.drops, *drops]
            faults["unique-ids"] = before.record.repeated
        settings = self.build.recipe.configuration.get(GateSettings)
        gates = judge_stage(stage, went_in, output.kept_count, drops, faults, settings)
        return StageResult(
            stage.name,
            gates,
            output.digest,
            output.kept_count,
            drops,
            output.record.facts,
            output.is_fresh,
            output=output,
        )

    @property
    def shared(self) -> Any:
        return self.build.shared[self._stage.name]

    def documents(self) -> Sequence[Document]:
        if self._documents is None:
            self._documents = self._gather(self)
        return self._documents

    def pages(self) -> Iterator[Page]:
        return self._output.pages()

    def surveys(self) -> dict[str, Any]:
        return dict(self._output.surveys(survey_type(self._stage)))

    def earlier_drops(self) -> list[Drop]:
        return self._output.drops

    def share_scans(self, scans: Mapping[str, Scan]) -> dict[str, Scan]:
        return share_scans(self.workspace, self.name, scans)

    def map(self, function: Callable[[Any], T], tasks: Sequence[Any], doing: str) -> Iterator[tuple[Any, T | None]]:
        with self.progress.task(f"{self.name}: {doing}") as update:
            for done, (task, result) in enumerate(self.build.pool.map(function, tasks), 1):
                update(done, len(tasks))
                yield task, None if isinstance(result, Died) else result

    def fetch_scan(self, scan: Scan) -> Scan:
        if scan.location:
            return scan
        folder = self.workspace.downloads / self.name / "page-images"
        path = fetch_image(scan.url, folder, self.build.recipe.settings.offline)
        return self.share_scans({"": replace(scan, location=str(path))})[""]


def steps_of_dropped(build: Build, entry: Entry, stage: str) -> list[str]:
    """In order. Each page that `stage` dropped for a `compares_dropped` reason ends in one of them."""
    steps = [_START]
    for later in _stages_after(build, stage):
        steps += [survey_name(later), later.name] if _as_needed(build, entry, later).survey else [later.name]
    return [_dropped_by(stage) + step for step in steps]


def _as_needed(build: Build, entry: Entry, stage: PageStage) -> PageStage:
    is_needed = not stage.needs_plan or build.binder.bind(stage.needs_plan, entry)()
    return stage if is_needed else dataclasses.replace(stage, survey=None, plan=None)


def _stages_after(build: Build, stage: str) -> list[PageStage]:
    stages = build.recipe.page_stages
    return stages[[each.name for each in stages].index(stage) + 1 :]


def _dropped_by(stage: str) -> str:
    """Starts the names of the steps that take this stage's dropped pages further."""
    return f"dropped.{stage}."


def load_status(workspace: Workspace, corpus: str) -> StoredStatus | None:
    return load_record(_status_path(workspace, corpus), StoredStatus)


def forget_status(workspace: Workspace, corpus: str) -> None:
    _status_path(workspace, corpus).unlink(missing_ok=True)


def is_stale(build: Build, entry: Entry) -> bool:
    """Whether its status is absent, or from other code or settings. Its files are not looked at."""
    stored = load_status(build.workspace, entry.name)
    return stored is None or stored.key != _status_key(build, entry)


def _status_key(build: Build, entry: Entry) -> str:
    stages = [(stage.name, build.binder.version_of(stage, entry)) for stage in build.recipe.corpus_stages]
    gates = build.recipe.configuration.get(GateSettings).fingerprint()
    return digest(module_version(__name__), entry.model_dump_json(), stages, gates)


def _status_path(workspace: Workspace, corpus: str) -> Path:
    return workspace.stages / corpus / STATUS


def _what_is_missing(entry: Entry, status: CorpusStatus, known_gap: str) -> str:
    dropped = sum((Counter(stage.dropped) for stage in status.stages), Counter[str]())
    first = status.stages[0]
    found = first.kept + sum(first.dropped.values()) - dropped["twin-export"]
    gaps, is_mirrored = [known_gap] if known_gap else [], status.origin == "mirror"
    least_share = 1 if is_mirrored or entry.verification == "whole" else _LEAST_SHARE_OF_A_REPORTED_COUNT
    if status.origin in ("mirror", "download") and found < least_share * (entry.expected_pages or 0):
        gaps.append(f"the {status.origin} holds {found} of {entry.expected_pages} pages")
    if is_mirrored and dropped["missing-image"] > entry.expected_missing_images:
        gaps.append(f"{counted(dropped['missing-image'], 'page', 'has')} no image in the mirror")
    if dropped["image-not-downloaded"]:
        gaps.append(f"{counted(dropped['image-not-downloaded'], 'image', 'was')} not downloaded")
    return "; ".join(gaps)


def _to_store(key: str, entry: Entry, status: CorpusStatus, results: Sequence[StageResult]) -> StoredStatus:
    outputs = [result.output for result in results if result.output]
    unused = [file for output in outputs for file in output.record.unused]
    drops = [(drop.source_path, result.stage, drop.reason, drop.detail) for result in results for drop in result.drops]
    status.gates = [gate for result in results for gate in result.gates]
    status.stages = [result.count for result in results if result.output]
    status.unused = dict(sorted(Counter(reason for _, reason, _ in unused).items()))
    source = {name: str(value) for name, value in results[0].facts.items()} if results else {}
    status.version, status.origin, status.note = (source.get(name, "") for name in ("version", "origin", "note"))
    if status.state == "built":
        status.incomplete = _what_is_missing(entry, status, source.get("gap", ""))
    elif outputs:
        stranded = (row.source_path for _, row in outputs[-1].kept_rows())
        drops += [(path, results[-1].stage, "corpus-failed", status.message) for path in stranded]
    return StoredStatus(key, status, digest([output.digest for output in outputs]), drops, unused)
