"""The gates that follow from a stage's declaration. Workers check each page, and the verdicts are drawn here."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from churro_ds.common.settings import SettingsGroup, setting
from churro_ds.common.wording import conjugated, counted
from churro_ds.curation.errors import DRAFT
from churro_ds.curation.manifest import GateResult
from churro_ds.curation.page import Drop, Page
from churro_ds.curation.selection import NO_VALUE, NOT_SELECTED
from churro_ds.curation.stage import Gate, PageStage, ReadingStage, Stage

_FEWEST_PAGES_FOR_A_RATE = 20
_KEPT = {
    "lines": "No line is lost, gained or changed.",
    "unflagged-lines": "No line is lost, gained or changed, unless a new flag on the page says so.",
    "line-count": "No line is lost or gained.",
    "text": "The text is unchanged.",
}


class GateSettings(SettingsGroup):
    max_fault_rate: float = setting(0.5, "Stop a corpus with a larger share of faulty pages.", "SHARE", ge=0, le=1)


class GateSpec(NamedTuple):
    name: str
    description: str
    is_blocking: bool = True


def gate_specs(stage: Stage) -> list[GateSpec]:
    """Every gate that a result of this stage has a verdict on."""
    specs = []
    if isinstance(stage, PageStage):
        specs.append(GateSpec("pages-accounted-for", "Each page that went in was kept under its name, or dropped."))
        if isinstance(stage, ReadingStage):
            specs.append(GateSpec("unique-ids", "No page occurs twice."))
        if stage.fills:
            specs.append(GateSpec("schema", f"Every page has its {', '.join(stage.fills)}."))
        if stage.keeps:
            specs.append(GateSpec("no-line-lost", _KEPT[stage.keeps]))
        if stage.has_faults:
            ordinary = ", ".join((*stage.ordinary_drops, *stage.harmless_drops))
            specs.append(
                GateSpec(
                    "fault-rate",
                    f"At most max_fault_rate of the pages are faulty. These drops are not faults: {ordinary}.",
                )
            )
        if stage.has_faults or stage.ordinary_drops or stage.is_custom:
            description = "At least half of the pages are kept."
            if harmless := [reason for reason in stage.harmless_drops if reason != DRAFT]:
                description += f" Those dropped as {', '.join(harmless)} count only if no page is left."
            specs.append(GateSpec("most-pages-kept", description, is_blocking=False))
    return [*specs, *(GateSpec(gate.name, gate.description, gate.is_blocking) for gate in stage.gates)]


def judge_stage(
    stage: PageStage,
    went_in: int,
    kept: int,
    drops: Sequence[Drop],
    faults: Mapping[str, Sequence[str]],
    settings: GateSettings,
) -> list[GateResult]:
    """`faults` lists the pages that failed each gate."""
    total = kept + len(drops)
    causes = {
        "pages-accounted-for": "" if went_in == total else f"{went_in} pages went in and {total} came out",
        "fault-rate": _fault_rate(stage, kept, drops, settings.max_fault_rate),
        "most-pages-kept": _most_pages_kept(stage, kept, drops),
    }
    wordings = {
        "pages-accounted-for": "pages came out under another name",
        "unique-ids": "pages occur more than once",
        "schema": f"pages lack one of {', '.join(stage.fills)}",
        "no-line-lost": "pages lost, gained or changed a line",
        **{gate.name: f"pages {gate.wording}" for gate in stage.gates},
    }
    return [
        GateResult(stage.name, name, False, causes[name], is_blocking)
        if causes.get(name)
        else verdict(stage.name, name, faults.get(name, ()), wordings.get(name, ""), is_blocking=is_blocking)
        for name, _, is_blocking in gate_specs(stage)
    ]


def judge_gate(stage: str, gate: Gate, answer: Iterable[object] | str | bool | None) -> GateResult:
    """A gate over a corpus or the dataset answers with its faults, with one sentence, or with whether it holds."""
    if isinstance(answer, bool) or answer is None:
        answer = "it does not hold" if answer is False else ""
    if isinstance(answer, str):
        return GateResult(stage, gate.name, not answer, answer, gate.is_blocking)
    return verdict(stage, gate.name, map(str, answer), gate.wording, is_blocking=gate.is_blocking)


def verdict(stage: str, name: str, faults: Iterable[str], wording: str, *, is_blocking: bool = True) -> GateResult:
    """Passes when there are no faults. Otherwise it counts them and names the first few."""
    found = sorted(faults)
    detail = f"{len(found)} {wording}: {', '.join(found[:3])}{', ...' if len(found) > 3 else ''}" if found else ""
    return GateResult(stage, name, not found, detail, is_blocking)


def blocking_failures(results: Iterable[GateResult]) -> list[GateResult]:
    return [result for result in results if result.is_blocking and not result.passed]


def describe_failures(failures: Iterable[GateResult]) -> str:
    return " ".join(f"The {gate.name} gate failed after `{gate.stage}`: {gate.detail}." for gate in failures)


def page_checks(stage: PageStage) -> dict[str, Callable[[Page, Page], bool]]:
    """By gate. Each takes a page as it went in and as it came out."""
    checks: dict[str, Callable[[Page, Page], bool]] = {"pages-accounted-for": _is_same_page}
    if stage.fills:
        checks["schema"] = partial(_is_filled, stage.fills)
    if stage.keeps:
        checks["no-line-lost"] = partial(_keeps_lines, stage.keeps)
    return checks


def _is_same_page(before: Page, after: Page) -> bool:
    return before.source_path == after.source_path and before.dataset_id in ("", after.dataset_id)


def _is_filled(fields: Sequence[str], _: Page, after: Page) -> bool:
    return all(getattr(after, name) for name in fields)


def _keeps_lines(what: str, before: Page, after: Page) -> bool:
    if before.regions is after.regions or (what == "unflagged-lines" and before.flags != after.flags):
        return True
    if what == "text":
        return before.text == after.text
    old, new = ([line.text for line in page.lines()] for page in (before, after))
    return len(old) == len(new) if what == "line-count" else sorted(old) == sorted(new)


def _fault_rate(stage: PageStage, kept: int, drops: Sequence[Drop], limit: float) -> str:
    faults = [drop for drop in drops if drop.reason not in (*stage.ordinary_drops, *stage.harmless_drops)]
    total = kept + len(drops)
    if len(faults) < total < _FEWEST_PAGES_FOR_A_RATE or len(faults) <= limit * total:
        return ""
    return (
        f"{len(faults):,} of {counted(total, 'page')} {conjugated(len(faults), 'is')} faulty, "
        f"such as: {faults[0].detail.rstrip('.')}. "
        "Fix them, or raise --max-fault-rate to build from the rest"
    )


def _most_pages_kept(stage: PageStage, kept: int, drops: Sequence[Drop]) -> str:
    lost = Counter(drop.reason for drop in drops if not kept or drop.reason not in stage.harmless_drops)
    del lost[DRAFT], lost[NOT_SELECTED], lost[NO_VALUE]
    total = kept + len(drops)
    if 2 * lost.total() <= total:
        return ""
    reasons = ", ".join(reason for reason, _ in lost.most_common(3))
    return f"{lost.total():,} of {counted(total, 'page')} {conjugated(lost.total(), 'was')} dropped ({reasons})"
