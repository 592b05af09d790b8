"""What a page's verdict takes from the rest of its corpus: its typeface, and how much a mismatch means."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import groupby
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from churro_ds.curation.stage import Corpus, Plan
from churro_ds.stages.audit.verdicts import WRONG_IMAGE, Verdict

# Logs of odds, like the scans' evidence, which is past 2 on most pages. Many entries say `Latn` for any Latin letters.
_HINTS = {"Latf": 1.0, "Latn": -0.3, "": 0.0}
_MOST_FROM_THE_BOOK = 1.5  # so that a plainly roman preface in a blackletter book stays roman
_SURE = 0.5

_USUALLY_ALIGNED = 0.7  # of the other pages: a hand in which more fail is too hard to judge by its shapes
_USUALLY_READ = 0.3
_FEWEST_FOR_A_BOOK = 3
_FEWEST_IN_A_RUN = 3  # two pages may simply have been exchanged
# Print in these has spaces and no trouble aligning, so it needs no other page to show that.
_SPACED_SCRIPTS = {"Latn", "Latf", "Latg", "Cyrl", "Cyrs", "Grek", "Deva", "Hebr", "Armn"}


class AuditSurvey(Struct, frozen=True, array_like=True):
    document_id: str
    document_type: str
    script: str
    script_hint: str
    verdict: Verdict


class Conclusion(Struct, frozen=True, array_like=True):
    verdict: Verdict
    typeface: tuple[str, bool] | None = None  # the script, and whether it is sure
    neighbours: tuple[tuple[str, str], ...] = ()  # the paths and texts of the pages that its scan may show instead
    is_in_run: bool = False  # of pages that all seem to have another's scan


def conclude(corpus: Corpus) -> Plan:
    surveys: dict[str, AuditSurvey] = {path: survey for path, survey in corpus.surveys().items() if survey}
    typefaces = choose_typefaces(
        {
            path: TypefaceEvidence(survey.document_id, survey.script_hint, survey.verdict.blackletter)
            for path, survey in surveys.items()
            if survey.verdict.blackletter is not None
        }
    )
    verdicts, paths = weigh_mismatches(surveys), sorted(surveys, key=_in_number_order)
    neighbours = {
        path: [*paths[max(0, at - 1) : at], *paths[at + 1 : at + 2]]
        for at, path in enumerate(paths)
        if surveys[path].verdict.mismatch
    }
    wanted = {path for each in neighbours.values() for path in each}
    texts = {page.source_path: page.text for page in corpus.pages() if page.source_path in wanted} if wanted else {}
    runs = (list(run) for is_mismatch, run in groupby(paths, neighbours.__contains__) if is_mismatch)
    in_runs = {path for run in runs if len(run) >= _FEWEST_IN_A_RUN for path in run}
    return Plan(
        {
            path: Conclusion(
                verdict,
                typefaces.get(path),
                tuple((each, texts[each]) for each in neighbours.get(path, ())),
                path in in_runs,
            )
            for path, verdict in verdicts.items()
        }
    )


def _in_number_order(path: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(12), path)


def weigh_mismatches(surveys: Mapping[str, AuditSurvey]) -> dict[str, Verdict]:
    """A method's failure to match counts only as far as it has matched other pages of this kind in this corpus."""

    def groups(survey: AuditSurvey) -> tuple[tuple[str, ...], tuple[str, ...]]:
        kind = survey.script.replace("Latf", "Latn"), survey.document_type
        return (*kind, survey.document_id), kind

    # The evidence scores were fitted to PP-OCRv6. Another recogniser must first have read a fair share of the pages.
    pages = Counter(groups(survey)[1] for survey in surveys.values())
    confirmed = Counter(
        groups(each)[1] for each in surveys.values() if each.verdict.checked == "words" and not each.verdict.mismatch
    )
    surveys = {
        path: replace(each, verdict=each.verdict.by_stock)
        if each.verdict.by_stock and confirmed[groups(each)[1]] < _USUALLY_READ * pages[groups(each)[1]]
        else each
        for path, each in surveys.items()
    }
    tried, aligned, read = Counter[tuple[str, ...]](), Counter[tuple[str, ...]](), set[tuple[str, ...]]()
    for survey in surveys.values():
        verdict = survey.verdict
        tried.update(groups(survey) * (verdict.is_aligned or verdict.mismatch in ("layout", "unread", "undecided")))
        aligned.update(groups(survey) * verdict.is_aligned)
        is_read = verdict.checked == "words" and verdict.mismatch not in ("words", "unread")
        read.update(groups(survey) * (is_read or verdict.is_reading_spared))

    def weigh(survey: AuditSurvey) -> Verdict:
        verdict, (book, kind) = survey.verdict, groups(survey)
        if verdict.mismatch == "words" and kind not in read and verdict.drop and verdict.drop[0] == WRONG_IMAGE:
            return replace(verdict, drop=None, checked="layout")
        if verdict.mismatch == "undecided":
            return replace(verdict, checked="nothing")
        is_plain_print = survey.document_type == "print" and survey.script in _SPACED_SCRIPTS
        if verdict.mismatch == "unread" or (verdict.mismatch == "layout" and not is_plain_print):
            group = book if tried[book] > _FEWEST_FOR_A_BOOK else kind
            if aligned[group] < max(2, _USUALLY_ALIGNED * (tried[group] - 1)):
                return replace(verdict, findings=(), checked="nothing")
        return verdict

    return {path: weigh(survey) for path, survey in surveys.items()}


class TypefaceEvidence(NamedTuple):
    document_id: str
    hint: str  # the script that the file or the entry gives, and empty if they leave it open
    blackletter: float


def choose_typefaces(pages: Mapping[str, TypefaceEvidence]) -> dict[str, tuple[str, bool]]:
    """Each page's script, and whether that is sure."""

    def vote(page: TypefaceEvidence) -> float:
        return max(-_MOST_FROM_THE_BOOK, min(page.blackletter, _MOST_FROM_THE_BOOK))

    totals: dict[str, float] = defaultdict(float)
    sizes: dict[str, int] = defaultdict(int)
    for page in pages.values():
        totals[page.document_id] += vote(page)
        sizes[page.document_id] += 1

    def choose(page: TypefaceEvidence) -> tuple[str, bool]:
        others = (totals[page.document_id] - vote(page)) / sizes[page.document_id]
        odds = page.blackletter + others + _HINTS[page.hint]
        return "Latf" if odds > 0 else "Latn", abs(odds) >= _SURE

    return {path: choose(page) for path, page in pages.items()}
