"""Bringing steps up to date. Only the batches whose inputs, settings or code changed go to the workers."""

import dataclasses
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from churro_ds.common.digests import digest, fraction, stamp_of
from churro_ds.common.workspace import Workspace, list_names
from churro_ds.curation.page import Drop, Scan
from churro_ds.curation.stage import Plan
from churro_ds.pipeline.build import Build
from churro_ds.pipeline.cache import RETRY_SUFFIX, BatchFile, StepOutput, StepRecord, read_rows
from churro_ds.pipeline.pool import Died
from churro_ds.pipeline.steps import (
    LOOK_AHEAD,
    MAX_BATCH,
    MEAN_BATCH,
    PagesTask,
    ReadTask,
    StageError,
    Step,
    TaskResult,
    batch_key,
    run_pages,
    run_read,
    save_batches,
)
from churro_ds.sources.files import SourceFile
from churro_ds.sources.parser import Document

_LARGE_FILE_BYTES = 1_000_000
_SUB_BATCHES_PER_WORKER = 16  # of a corpus, so that no worker is left with much at the end
_MIN_SUB_BATCH_SECONDS, _MIN_SUB_BATCH_PAGES = 0.5, 32  # a smaller one costs more to send than it saves
_CRASH = "killed every worker that worked on it: its scan is damaged, or too large for this machine's memory"


def update_steps(
    build: Build, steps: Sequence[Step], source: StepOutput, plan: Plan | None = None, plan_key: str = ""
) -> Iterator[StepOutput]:
    """Take the pages that `source` kept through these steps, of which only the first may have a plan.

    Yields each step's output. If a step's code fails, its error is raised after the outputs before it.
    """
    folders = [_StepFolder(source.folder.parent, step) for step in steps]
    planned: dict[str, dict[str, object]] = defaultdict(dict)
    for batch, row in source.kept_rows() if plan and plan.by_page else ():
        if plan and row.source_path in plan.by_page:
            planned[batch.batch_id][row.source_path] = plan.by_page[row.source_path]

    tasks = []
    for batch in source.batches:
        batch_id, origin = batch.batch_id, source.folder / batch.name
        for index, folder in enumerate(folders):
            if not batch.kept:
                break
            own_plan = {} if index else planned[batch_id]
            key = batch_key(folder.step, batch, own_plan)
            if not (current := folder.current(batch_id, key)):
                reusable = [later.reusable(batch_id) for later in folders[index:]]
                tasks.append(
                    PagesTask(source.folder.parent, batch_id, steps[index:], reusable, key, origin, batch, own_plan)
                )
                break
            folder.batches[batch_id] = current
            if not folder.step.is_survey_only:
                batch, origin = current[0], folder.path / current[0].name

    failures: dict[int, StageError] = {}
    if tasks:
        build.start_warming_up()
        for task, done in _run(build, tasks):
            first = len(steps) - len(task.steps)
            for folder, batches in zip(folders[first:], done.batches, strict=False):
                folder.batches[task.batch_id] = batches
            if done.failure:
                failures.setdefault(first + len(done.batches), done.failure)
    batch_ids = [batch.batch_id for batch in source.batches]
    succeeded = min(failures, default=len(folders))
    yield from [
        folder.commit(batch_ids, None if index else plan, plan_key) for index, folder in enumerate(folders[:succeeded])
    ]
    if failures:
        raise failures[succeeded]


def read_documents(build: Build, corpus: str, step: Step, documents: Sequence[Document], key_of_all: str) -> StepOutput:
    folder = _StepFolder(build.workspace.stages / corpus, step)
    batch_ids, tasks = [], []
    for group in _group_documents(documents):
        inputs = [digest(step.key, _state_of(document)) for document in group]
        batch_id, key = digest(group[-1].file.path)[:16], digest(inputs)
        batch_ids.append(batch_id)
        folder.batches[batch_id] = folder.current(batch_id, key)
        if not folder.batches[batch_id]:
            shared = list(zip(share_documents(build.workspace, corpus, group), inputs, strict=True))
            tasks.append(ReadTask(folder.path.parent, batch_id, [step], [folder.reusable(batch_id)], key, shared))
    if tasks:
        build.start_warming_up()
    with build.progress.task(f"{corpus}: {step.stage}") as update:
        for count, (task, done) in enumerate(build.pool.map(run_read, tasks), 1):
            if isinstance(done, Died):
                first = task.documents[0][0].file.path
                raise StageError(
                    f"A worker died again and again on the files from {first} on. It may be out of memory."
                )
            if done.failure:
                raise done.failure
            build.add_work(done.computed, done.seconds)
            folder.batches[task.batch_id] = done.batches[0]
            update(count, len(tasks))
    return folder.commit(batch_ids, Plan(), key_of_all)


def output_made_from(folder: Path, plan_key: str) -> StepOutput | None:
    """A step's output, if it is whole and nothing that its plan was made from has changed."""
    output = StepOutput.load(folder)
    if output is None or output.record.plan_key != plan_key or output.needs_retry:
        return None
    return output if list_names(folder).issuperset(batch.name for batch in output.batches) else None


class _StepFolder:
    """One step's folder while it is brought up to date."""

    def __init__(self, corpus_folder: Path, step: Step) -> None:
        self.step, self.path = step, corpus_folder / step.name
        self.previous = StepOutput.load(self.path)
        self.batches: dict[str, list[BatchFile]] = {}
        self._present = list_names(self.path)
        self._names: dict[str, list[str]] = defaultdict(list)  # also those that an interrupted build finished
        for name in sorted(self._present):
            self._names[self._task_id(name.partition(".")[0])].append(name)
        self._recorded: dict[str, list[BatchFile]] = defaultdict(list)
        for batch in self.previous.batches if self.previous else ():
            self._recorded[self._task_id(batch.batch_id)].append(batch)

    def _task_id(self, batch_id: str) -> str:
        """A long document gives several batches, `ID`, `ID-1` and so on, which one task makes."""
        return batch_id.partition("-")[0] if self.step.work.read else batch_id

    def current(self, batch_id: str, key: str) -> list[BatchFile]:
        batches = self._recorded.get(batch_id, [])
        return batches if all(batch.key == key and batch.name in self._present for batch in batches) else []

    @cached_property
    def _from_look_ahead(self) -> dict[str, list[str]]:
        """By batch. A step and its look-ahead reuse each other's rows."""
        name = self.step.name
        other = name.removeprefix(LOOK_AHEAD) if name.startswith(LOOK_AHEAD) else LOOK_AHEAD + name
        output = StepOutput.load(self.path.with_name(other))
        return {batch.batch_id: [f"{other}/{batch.name}"] for batch in output.batches} if output else {}

    def reusable(self, batch_id: str) -> list[str]:
        if not self.step.work.read:
            own = (f"{self.step.name}/{name}" for name in self._names.get(batch_id, ()))
            return [*own, *self._from_look_ahead.get(batch_id, ())]
        # A document's rows may span batches, so only a task that gave one whole batch is reused.
        batches = self._recorded.get(batch_id, [])
        is_usable = len(batches) == 1 and not batches[0].key.endswith(RETRY_SUFFIX)
        return [f"{self.step.name}/{batches[0].name}"] if is_usable else []

    def commit(self, batch_ids: Sequence[str], plan: Plan | None = None, plan_key: str = "") -> StepOutput:
        record = StepRecord([batch for batch_id in batch_ids for batch in self.batches.get(batch_id, ())])
        if plan:
            record.plan_key, record.facts = plan_key if plan.is_final else "", plan.facts
            record.unused = [(path, reason, detail) for path, reason, detail in plan.unused]
        if self.step.work.read:
            names = Counter(row.source_path for batch in record.batches for row in read_rows(self.path / batch.name))
            record.repeated = [name for name, count in names.items() if count > 1]
        return StepOutput.commit(self.path, record, self.previous)


def _run(build: Build, tasks: list[PagesTask]) -> Iterator[tuple[PagesTask, TaskResult]]:
    """Yields each batch once all of it is done. Batches are split so that a small corpus keeps every worker busy."""
    whole, total = {task.batch_id: task for task in tasks}, sum(task.size for task in tasks)
    queue = sorted(tasks, key=lambda task: -task.size)
    slow = next((step for step in tasks[0].steps if step.is_slow), None)
    size = _sub_batch_size(build, tasks[0].steps, total, is_slow=bool(slow))
    queue = [piece for task in queue for piece in (_sub_batches(task, size) if task.size > size else [task])]
    if slow:  # the last ones are smaller still, since the other workers wait for them
        last, size = -build.pool.workers, _sub_batch_size(build, tasks[0].steps, total // 4, is_slow=True)
        queue[last:] = [piece for task in queue[last:] for piece in _sub_batches(task, size)]
    pieces: dict[str, dict[tuple[int, int], TaskResult]] = defaultdict(dict)
    finished = 0
    named = slow or tasks[0].steps[0]
    with build.progress.task(
        f"{tasks[0].folder.name}: {'signatures' if named.is_survey_only else named.stage}"
    ) as update:
        while queue:
            running, queue = queue, []
            for task, done in build.pool.map(run_pages, running):
                if isinstance(done, Died):
                    queue += _retries_after_crash(task)
                    continue
                build.add_work(done.computed, done.seconds)
                finished += task.span[1] - task.span[0] if task.span else task.size
                update(finished, total)
                if task.span:
                    pieces[task.batch_id][task.span] = done
                    if sum(last - first for first, last in pieces[task.batch_id]) < task.size:
                        continue
                    done = _join([piece for _, piece in sorted(pieces.pop(task.batch_id).items())])
                    save_batches(whole[task.batch_id], done)
                yield task, done


def _sub_batch_size(build: Build, steps: Sequence[Step], pages: int, *, is_slow: bool) -> int:
    """In pages. It follows the steps' measured time for a page, or until there is one, whether a stage `is_slow`."""
    if seconds_a_page := sum(
        build.seconds.get(step.stage, 0) / done for step in steps if (done := build.work[step.name])
    ):
        fewest = math.ceil(_MIN_SUB_BATCH_SECONDS / seconds_a_page)
    else:
        fewest = 1 if is_slow else _MIN_SUB_BATCH_PAGES
    return max(fewest, math.ceil(pages / (build.pool.workers * _SUB_BATCHES_PER_WORKER)))


def _sub_batches(task: PagesTask, size: int) -> list[PagesTask]:
    first, last = task.span or (0, task.size)
    return [dataclasses.replace(task, span=(start, min(start + size, last))) for start in range(first, last, size)]


def _retries_after_crash(task: PagesTask) -> list[PagesTask]:
    """Each page is tried alone. One that still kills its worker is dropped, or fails its corpus."""
    first, last = task.span or (0, task.size)
    if last - first > 1:
        return _sub_batches(task, 1)
    path = [row.source_path for row in read_rows(task.input_path) if not row.reason][first]
    step = task.steps[0]
    if not step.crash_reason or isinstance(task.planned.get(path), Drop):
        stages = " or ".join(dict.fromkeys(f"`{each.stage}`" for each in task.steps))
        raise StageError(f"A worker died again and again in {stages} on {path}. It may be out of memory.")
    return [dataclasses.replace(task, planned={path: Drop(path, step.crash_reason, f"{path} {_CRASH}")})]


def _join(pieces: Sequence[TaskResult]) -> TaskResult:
    steps = min(len(piece.rows) for piece in pieces)
    failure = next((piece.failure for piece in pieces if len(piece.rows) == steps), None)
    return TaskResult(
        [[row for piece in pieces for row in piece.rows[index]] for index in range(steps)], failure=failure
    )


def _group_documents(documents: Sequence[Document]) -> Iterator[list[Document]]:
    """A hash of the file's name decides where a group ends, so adding a file leaves the other groups as they were."""
    batch: list[Document] = []
    for document in documents:
        if document.file.size > _LARGE_FILE_BYTES:
            yield [document]
            continue
        batch.append(document)
        if fraction(document.file.path) < 1 / MEAN_BATCH or len(batch) >= MAX_BATCH:
            yield batch
            batch = []
    if batch:
        yield batch


def _state_of(document: Document) -> object:
    files = (document.file, *document.companions)
    return document.is_tentative, document.cuts, [(file.path, file.location, stamp_of(file.location)) for file in files]


def _upload(workspace: Workspace, corpus: str, locations: Iterable[str]) -> dict[str, str]:
    folder = workspace.shared / corpus
    return workspace.storage.share(locations, lambda location: folder / digest(location, stamp_of(location)))


def share_documents(workspace: Workspace, corpus: str, documents: Sequence[Document]) -> Sequence[Document]:
    shared = _upload(workspace, corpus, (file.location for each in documents for file in (each.file, *each.companions)))
    if not shared:
        return documents

    def moved(file: SourceFile) -> SourceFile:
        return replace(file, location=shared[file.location])

    return [replace(each, file=moved(each.file), companions=tuple(map(moved, each.companions))) for each in documents]


def share_scans(workspace: Workspace, corpus: str, scans: Mapping[str, Scan]) -> dict[str, Scan]:
    """Stamp local scans, and upload them if the workspace is remote."""
    shared = _upload(workspace, corpus, (scan.location for scan in scans.values()))
    return {
        path: replace(scan, location=shared.get(scan.location, scan.location), stamp=stamp_of(scan.location))
        for path, scan in scans.items()
    }
