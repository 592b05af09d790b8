"""Gemini's half-price batch mode. A job is written down before it is submitted, so a crash never pays twice."""

import time
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from churro_ds.common.errors import InputError
from churro_ds.common.formats import Versioned, decode_versioned
from churro_ds.common.storage import write_atomically
from churro_ds.common.wording import counted
from churro_ds.models.answers import Bookkeeper
from churro_ds.models.costs import Price, prompt_bytes
from churro_ds.models.messages import Answer, Request, ServiceError
from churro_ds.models.rate_limits import ModelPacer

if TYPE_CHECKING:
    from churro_ds.models.gemini import Gemini

MOST_JOB_BYTES = 18_000_000  # an inline job must stay under 20 MB
MOST_OPEN_JOBS = 50
FIRST_POLL_SECONDS = 1.0
LONGEST_POLL_SECONDS = 60.0


class BatchItem(Struct, frozen=True):
    worst_case: float
    is_json: bool


class BatchJob(Versioned, kw_only=True):
    title: str  # ours, to find the job by if we die before Gemini's name for it is written
    name: str = ""
    price: Price
    items: dict[str, BatchItem]  # by key


class Batches:
    """Methods that yield give each finished request's key and answer."""

    def __init__(
        self,
        folder: Path,
        bookkeeper: Bookkeeper,
        pacer: ModelPacer,
        connect: Callable[[], "Gemini"],
        notify: Callable[[str], None],
    ) -> None:
        self._folder = folder
        self._bookkeeper = bookkeeper
        self._pacer = pacer
        self._connect = connect
        self._notify = notify
        self._open: dict[str, BatchJob] = {}  # by title: this run's jobs, and earlier ones that it needs
        self._unsubmitted: list[tuple[str, Request, bytes, int]] = []
        self._unsubmitted_bytes = 0
        self._deadline: float | None = None
        self._job_of: dict[str, BatchJob] = {}  # by key
        advice = "It records a batch job. Delete it to submit those requests again."
        for path in sorted(folder.glob("*.json"), key=str):
            job = decode_versioned(path.read_bytes(), BatchJob, str(path), advice)
            self._job_of |= dict.fromkeys(job.items, job)

    def __contains__(self, key: str) -> bool:
        return key in self._job_of

    def resume(self, key: str) -> bool:
        """Whether a submitted job holds this request."""
        job = self._job_of.get(key)
        if job is None or job.title in self._open:
            return job is not None
        job.name = job.name or self._pacer.retry(lambda: self._connect().find_batch(job.title))
        if not job.name:
            self._forget(job)
            return False
        self._notify(f"Resuming {job.name}, with {counted(len(job.items), 'request')}.")
        for item in job.items.values():
            self._bookkeeper.budget.queue(item.worst_case)
        self._open[job.title] = job
        return True

    def add(self, key: str, request: Request) -> Iterator[tuple[str, Answer]]:
        budget, worst_case = self._bookkeeper.budget, self._bookkeeper.worst_case(request)
        while len(self._open) >= MOST_OPEN_JOBS or not budget.has_room(worst_case):
            if not budget.could_afford(worst_case) or not (self._open or self._unsubmitted):
                yield key, Answer(outcome="over-budget")
                return
            yield from self._submit()
            if self._has_waited_enough():
                yield key, Answer(outcome="not-sent", detail="earlier batch jobs have to end first")
                return
            yield from self._wait_for_one()
        try:
            image = request.load_image()
        except InputError as error:
            yield key, Answer(outcome="no-image", detail=str(error))
            return
        # Base64 adds a third, and JSON escapes can treble a text.
        size = len(image) * 4 // 3 + prompt_bytes(request) * 3
        if self._unsubmitted_bytes + size > MOST_JOB_BYTES:
            yield from self._submit()
        budget.queue(worst_case)
        self._unsubmitted.append((key, request, image, self._bookkeeper.token_limit(request)))
        self._unsubmitted_bytes += size

    def finish(self) -> Iterator[tuple[str, Answer]]:
        """Submit what is left and wait, for as long as the settings allow."""
        yield from self._submit()
        if self._open:
            self._notify(
                f"Waiting for {counted(len(self._open), 'batch job')}. It is safe to stop: the next run resumes."
            )
        while self._open:
            yield from self._wait_for_one()
            if self._has_waited_enough():
                return

    def _submit(self) -> Iterator[tuple[str, Answer]]:
        if not self._unsubmitted:
            return
        requests, self._unsubmitted, self._unsubmitted_bytes = self._unsubmitted, [], 0
        items = {
            key: BatchItem(self._bookkeeper.worst_case(request), bool(request.schema))
            for key, request, _, _ in requests
        }
        job = BatchJob(title=f"churro-ds-{uuid.uuid4().hex}", price=self._bookkeeper.known_price(), items=items)
        self._write(job)
        may_have_arrived = False

        def submit_once() -> str:
            nonlocal may_have_arrived
            name = self._connect().find_batch(job.title) if may_have_arrived else ""
            may_have_arrived = True
            self._pacer.wait_for_turn()
            return name or self._connect().submit_batch(job.title, requests)

        while not job.name:
            try:
                job.name = self._pacer.retry(submit_once)
            except ServiceError as error:
                # The quota of queued tokens frees up as jobs end.
                if error.status != 429 or not self._open or self._has_waited_enough():
                    raise
                yield from self._wait_for_one()
        self._write(job)
        self._open[job.title] = job
        self._job_of |= dict.fromkeys(job.items, job)

    def _wait_for_one(self) -> Iterator[tuple[str, Answer]]:
        pause, count = FIRST_POLL_SECONDS, len(self._open)
        while True:
            for job in list(self._open.values()):
                yield from self._collect(job)
            if len(self._open) < count or self._has_waited_enough():
                return
            time.sleep(pause)
            pause = min(pause * 1.5, LONGEST_POLL_SECONDS)

    def _collect(self, job: BatchJob) -> Iterator[tuple[str, Answer]]:
        try:
            replies = self._pacer.retry(lambda: self._connect().collect_batch(job.name, list(job.items)))
        except ServiceError as error:
            if error.status != 404:
                raise
            replies = dict.fromkeys(job.items, Answer(outcome="failed", detail=f"Gemini no longer has {job.name}"))
        if replies is None:
            return
        answers = {}
        for key, item in job.items.items():
            if replies[key].outcome == "failed":
                cost = job.price.of(replies[key].input_tokens, replies[key].output_tokens)
                answers[key] = Answer(outcome="failed", detail=self._bookkeeper.quote(replies[key].detail), cost=cost)
            else:
                answers[key] = self._bookkeeper.record(key, replies[key], job.price, item.worst_case, item.is_json)
            self._bookkeeper.budget.settle(item.worst_case, answers[key].cost, was_queued=True)
        del self._open[job.title]
        self._forget(job)
        yield from answers.items()

    def _has_waited_enough(self) -> bool:
        if self._deadline is None:
            self._deadline = time.monotonic() + self._bookkeeper.settings.model_wait
        return time.monotonic() >= self._deadline

    def _write(self, job: BatchJob) -> None:
        write_atomically(self._folder / f"{job.title}.json", msgspec.json.encode(job))

    def _forget(self, job: BatchJob) -> None:
        (self._folder / f"{job.title}.json").unlink(missing_ok=True)
        for key in job.items:
            self._job_of.pop(key, None)
