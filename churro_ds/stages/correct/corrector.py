"""Planning the `corrected` stage for each corpus, in the main process, which holds the cost cap and the rate limit."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from churro_ds.common.wording import counted
from churro_ds.common.workspace import Workspace
from churro_ds.curation.decisions import (
    Decision,
    Name,
    Proposal,
    Renames,
    follow_renames,
    name_of,
    nfc,
    save_proposals,
    save_renames,
)
from churro_ds.curation.page import Page, Scan
from churro_ds.models.client import ModelClient
from churro_ds.models.costs import Budget, CostEstimate, format_dollars
from churro_ds.models.messages import Request
from churro_ds.models.settings import ModelSettings
from churro_ds.stages.correct.edits import PAGE_IS_GONE, Correction, LapsedError, PageLocator, resolve_decisions

if TYPE_CHECKING:
    from churro_ds.stages.correct.model_requests import CorpusRequests

# Different pages can share shorter texts, such as a page number or a running title.
_MIN_PAGE_CHARACTERS = 40
_MIN_LINE_CHARACTERS = 20

PASS_THROUGH = "No model is named and nothing was decided in review, so pages pass through unchanged."
ADVICE = {
    "over-budget": "the cost cap was reached; raise --model-budget or build again",
    "pending": "their batch jobs are still running; build again to collect them",
    "not-sent": "earlier batch jobs have to end first; build again",
}


def _file_name(path: str) -> str:
    return path.rpartition("/")[2]


def _has_decided_lines(locator: PageLocator, decisions: Sequence[Decision]) -> bool:
    try:
        located = [each.before for each in decisions if locator.locate(each)]
    except LapsedError:
        return False
    return sum(map(len, located)) >= _MIN_LINE_CHARACTERS


def find_renames(corpus: str, pages: Iterable[Page], orphans: Iterable[Decision]) -> Renames:
    """`orphans` name no page of this build. A page is known by its text, or by its file name and the decided lines."""
    by_name: dict[Name, list[Decision]] = defaultdict(list)
    for decision in orphans:
        by_name[name_of(decision)].append(decision)
    by_basis: dict[str, list[Name]] = defaultdict(list)
    by_file_name: dict[str, list[Name]] = defaultdict(list)  # those whose decisions record no digest of the text
    for name, decisions in by_name.items():
        bases = {each.basis for each in decisions} - {""}
        for basis in bases:
            by_basis[basis].append(name)
        if not bases:
            by_file_name[_file_name(name[1])].append(name)

    found: dict[Name, list[str]] = defaultdict(list)
    paths = set()
    for page in pages:
        locator, path = PageLocator(corpus, page), nfc(page.source_path)
        paths.add(path)
        for name in by_basis.get(locator.basis, ()):
            if len(page.text) >= _MIN_PAGE_CHARACTERS or name[1] == path:
                found[name].append(path)
        for name in by_file_name.get(_file_name(path), ()):
            if _has_decided_lines(locator, by_name[name]):
                found[name].append(path)

    renames = {}
    for name, matches in found.items():
        # Any of several equal texts will do, but not any of several pages that only share a line.
        if name[1] in matches or len(matches) == 1 or any(each.basis for each in by_name[name]):
            renames[name] = corpus, name[1] if name[1] in matches else min(matches)
    # Where a whole corpus was renamed, pages that their text cannot identify are known by their paths.
    unmoved = Counter(old[0] for old, new in renames.items() if old[1] == new[1])
    decided = Counter(earlier for earlier, _ in by_name)
    by_path = (name for name in by_name if name[1] in paths and 2 * unmoved[name[0]] >= decided[name[0]])
    return {name: (corpus, name[1]) for name in by_path} | renames


class Corrections(Struct, frozen=True):
    corrections: dict[str, Correction]  # by source path
    counts: dict[str, int]
    note: str


@dataclass
class _Pass:
    """From one pass over a corpus, with the answers that are stored by then."""

    estimate: CostEstimate
    missing: set[int] = field(default_factory=set)  # hashes of the requests that have no answer
    corrections: dict[str, Correction] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)
    proposals: dict[str, list[Proposal]] = field(default_factory=dict)  # by job
    lapsed: list[tuple[Decision, str]] = field(default_factory=list)


class Corrector:
    """Plans the corrections of every corpus of one build."""

    def __init__(
        self,
        model_settings: ModelSettings,
        workspace: Workspace,
        decided: Sequence[Decision],
        offline: bool,
        notify: Callable[[str], None],
        corpora: Collection[str] = (),
    ) -> None:
        """`corpora` are the build's. Decisions on any other may belong to one of them that was renamed."""
        self._settings = model_settings
        self._workspace = workspace
        self._notify = notify
        self._decisions: dict[str, list[Decision]] = {}  # by corpus
        for decision in sorted(decided, key=lambda decision: decision.subject):
            self._decisions.setdefault(decision.corpus, []).append(decision)
        self._orphans = [decision for decision in decided if corpora and decision.corpus not in corpora]
        self.budget = Budget(model_settings.cap)  # for the whole run, its engines included
        self._client = (
            ModelClient(model_settings, workspace.kept, offline, notify, self.budget) if model_settings.is_on else None
        )
        self._unsent = CostEstimate(self._client.price if self._client else None)

    def plan(
        self,
        corpus: str,
        pages: Callable[[], Iterator[Page]],
        languages: Sequence[str],
        scripts: Sequence[str],
        resolve_scan: Callable[[Page], Scan],
        look_ahead: Callable[[dict[str, Correction]], Iterator[Page]],
    ) -> Corrections:
        """`look_ahead` gives the finished pages that the build would keep after these corrections."""
        found = self._apply_decisions(corpus, pages)
        if self._client:
            from churro_ds.stages.correct.jobs import ScanIndex
            from churro_ds.stages.correct.model_requests import CorpusRequests

            jobs = tuple(dict.fromkeys(self._settings.model_jobs))
            scans = ScanIndex(self._workspace.stages / corpus / "model-scans.json")
            wants_all = self._settings.model_pages == "all"
            kept = {page.source_path: wants_all or bool(page.findings) for page in look_ahead(found.corrections)}
            found = self._ask_model(
                CorpusRequests(corpus, pages, jobs, languages, scripts, resolve_scan, kept, self._client, scans)
            )
        elif corpus not in self._decisions:
            return Corrections({}, {}, PASS_THROUGH)

        if found.lapsed:
            decision, cause = found.lapsed[0]
            self._notify(
                f"{corpus}: {counted(len(found.lapsed), 'review decision')} lapsed "
                f"({decision.page}: {cause}). A rejected page stays out. `churro-ds review` lists them."
            )
        counts = dict(sorted((+found.counts).items()))
        summary = ", ".join(f"{name} {count}" for name, count in counts.items()) or "no pages"
        return Corrections(found.corrections, counts, f"{self._settings.model or 'No model'}: {summary}.")

    def finish(self) -> str:
        """Close the connection, and give a line for the build's summary. It is empty with no model."""
        if self._client is None:
            return ""
        self._client.close()
        if not self._client.may_send:
            return f"{self._settings.model} was sent nothing. Still to ask: {self._unsent}."
        spent, cap = format_dollars(self._client.budget.spent), format_dollars(self._client.budget.cap)
        rest = f" Still to ask: {self._unsent}." if self._unsent.requests else ""
        return f"{self._settings.model} cost {spent} of the {cap} allowed.{rest}"

    def _apply_decisions(self, corpus: str, pages: Callable[[], Iterator[Page]]) -> _Pass:
        own = self._decisions.get(corpus, [])
        found = self._read_corpus(corpus, pages, None) if own else _Pass(CostEstimate(None))
        orphans = [*self._orphans, *(decision for decision, cause in found.lapsed if cause == PAGE_IS_GONE)]
        renames = find_renames(corpus, pages(), orphans) if orphans else {}
        save_renames(self._workspace, corpus, renames)
        if not renames:
            return found
        old, new = min(renames.items())
        self._notify(
            f"{corpus}: review decisions follow {counted(len(renames), 'renamed page')}, "
            f"such as {'/'.join(old)} to {new[1]}."
        )
        followed = follow_renames([*own, *self._orphans], renames)
        self._decisions[corpus] = [decision for decision in followed if decision.corpus == corpus]
        return self._read_corpus(corpus, pages, None)

    def _ask_model(self, requests: "CorpusRequests") -> _Pass:
        corpus, client = requests.corpus, requests.client
        found = self._read_corpus(corpus, requests.pages, requests)
        requests.scans.save()
        if found.estimate.requests:
            left = format_dollars(max(client.budget.cap - client.budget.spent, 0))
            action = f"asking {self._settings.model}, with {left} left to spend" if client.may_send else "not sending"
            self._notify(f"{corpus}: {action}: {found.estimate}.")
        if found.missing and client.may_send:
            requests.send(self._notify)
            found = self._read_corpus(corpus, requests.pages, requests)
            details = {answer.outcome: answer.detail for answer in requests.unanswered.values()}
            for outcome, count in sorted(Counter(answer.outcome for answer in requests.unanswered.values()).items()):
                cause = ADVICE.get(outcome, details[outcome])
                self._notify(f"{corpus}: {counted(count, 'request', 'has')} no answer: {cause}.")
        self._unsent.include(found.estimate)
        for job, proposals in found.proposals.items():
            save_proposals(self._workspace, corpus, job, proposals)
        if waiting := found.counts["suggestions-waiting"]:
            self._notify(f"{corpus}: {counted(waiting, 'suggestion', 'awaits')} `churro-ds review`.")
        return found

    def _read_corpus(
        self, corpus: str, pages: Callable[[], Iterator[Page]], requests: "CorpusRequests | None"
    ) -> _Pass:
        found = _Pass(CostEstimate(self._unsent.price))
        unmet: dict[str, list[Decision]] = {}
        for decision in self._decisions.get(corpus, ()):
            unmet.setdefault(nfc(decision.page), []).append(decision)
        for page in pages():
            correction = _correct(PageLocator(corpus, page), unmet.pop(nfc(page.source_path), []), requests, found)
            if correction != Correction():
                found.corrections[page.source_path] = correction
        found.lapsed += ((decision, PAGE_IS_GONE) for decisions in unmet.values() for decision in decisions)
        found.counts["decisions-lapsed"] = len(found.lapsed)
        return found


def _correct(
    locator: PageLocator, decisions: list[Decision], requests: "CorpusRequests | None", found: _Pass
) -> Correction:
    proposals: list[Proposal] = []
    language = script = ""
    for job, result in requests.read(locator, found.counts) if requests else ():
        if isinstance(result, Request):
            key = hash((job, result.text, result.image_key))  # copies of a page share one request
            if requests and key not in found.missing and not requests.client.is_submitted(result):
                found.estimate.add(result)
            found.missing.add(key)
            continue
        found.proposals.setdefault(job, []).extend(result.proposals)
        proposals += result.proposals
        language, script = language or result.language, script or result.script

    resolved = resolve_decisions(locator, decisions, [proposal.change for proposal in proposals if proposal.is_applied])
    suggested = {proposal.change.subject for proposal in proposals if not proposal.is_applied}
    found.lapsed += resolved.lapsed
    found.counts["decisions-applied"] += len(decisions) - len(resolved.lapsed)
    found.counts["suggestions-waiting"] += len(suggested - {decision.subject for decision in decisions})
    if not (language or script):
        return resolved.correction
    flags = (*resolved.correction.flags, "model-tagged")
    language, script = resolved.correction.language or language, resolved.correction.script or script
    return replace(resolved.correction, language=language, script=script, flags=flags)
