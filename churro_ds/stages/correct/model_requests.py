"""One corpus's requests to the model: choosing the pages worth paying for, sending them, and reading the answers."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from churro_ds.common.wording import counted
from churro_ds.curation.errors import PageError
from churro_ds.curation.page import Page, Scan
from churro_ds.models.client import ModelClient
from churro_ds.models.costs import format_dollars
from churro_ds.models.messages import Answer, Request
from churro_ds.models.settings import JobName
from churro_ds.stages.correct.edits import PageLocator
from churro_ds.stages.correct.jobs import IllFormedError, JobResult, PageJobs, ScanIndex, is_wanted

MOST_CHARACTERS = 200_000
PROGRESS_SECONDS = 30


@dataclass
class CorpusRequests:
    corpus: str
    pages: Callable[[], Iterator[Page]]
    jobs: Sequence[JobName]
    languages: Sequence[str]
    scripts: Sequence[str]
    resolve_scan: Callable[[Page], Scan]
    kept: Mapping[str, bool]  # the pages that the build would keep, and whether the model is wanted for each
    client: ModelClient
    scans: ScanIndex
    unanswered: dict[str, Answer] = field(default_factory=dict)  # by label
    _chosen: dict[str, tuple[Scan, list[JobName]] | str] = field(default_factory=dict)  # or why the page is skipped

    def requests(self) -> Iterator[Request]:
        for page in self.pages():
            locator = PageLocator(self.corpus, page)
            if not isinstance(chosen := self._choose(locator), str):
                yield from map(PageJobs(locator, chosen[0], self.languages, self.scripts).request, chosen[1])

    def send(self, notify: Callable[[str], None]) -> None:
        last_told = time.monotonic()
        for count, (label, answer) in enumerate(self.client.ask_all(self.requests()), 1):
            if not answer.is_reply:
                self.unanswered[label] = answer
            if time.monotonic() - last_told > PROGRESS_SECONDS:
                last_told = time.monotonic()
                spent = format_dollars(self.client.budget.spent)
                notify(f"{self.corpus}: {counted(count, 'request')} done, {spent} spent.")

    def read(self, locator: PageLocator, counts: Counter[str]) -> Iterator[tuple[JobName, JobResult | Request]]:
        """Each job's result for this page, which is empty after a bad answer, or its request if none is stored."""
        chosen = self._choose(locator)
        if isinstance(chosen, str):
            counts[chosen] += 1
            return
        jobs = PageJobs(locator, chosen[0], self.languages, self.scripts)
        for job in chosen[1]:
            request = jobs.request(job)
            answer = self.client.stored(request) or self.unanswered.get(request.label) or Answer(outcome="not-sent")
            outcome, result = answer.outcome, JobResult()
            if outcome == "ok":
                try:
                    result = jobs.read(job, answer.text)
                except IllFormedError:
                    outcome = "ill-formed"
            counts[f"{job}-{outcome}"] += 1
            yield job, result if answer.is_reply else request

    def _choose(self, locator: PageLocator) -> tuple[Scan, list[JobName]] | str:
        path = locator.page.source_path
        if path not in self._chosen:
            self._chosen[path] = self._examine(locator)
        return self._chosen[path]

    def _examine(self, locator: PageLocator) -> tuple[Scan, list[JobName]] | str:
        if len(locator.page.text) > MOST_CHARACTERS:
            return "skipped-too-long"
        if locator.page.source_path not in self.kept:
            return "skipped-to-be-dropped"
        if not self.kept[locator.page.source_path]:
            return "skipped-not-flagged"
        jobs = [job for job in self.jobs if is_wanted(job, locator, self.languages, self.scripts)]
        if not jobs:
            return "skipped-no-doubt"
        try:
            return self.scans.measure(self.resolve_scan(locator.page)), jobs
        except PageError:
            return "skipped-no-image"
