"""The summary that a build prints when it ends. It keeps to about a screen, and the report has the rest."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import get_args

from rich import box
from rich.console import Console
from rich.table import Column, Table

from churro_ds.common.wording import counted
from churro_ds.curation.errors import DRAFT
from churro_ds.curation.manifest import CharacterFindings, CorpusStatus, GateResult, Manifest
from churro_ds.curation.page import Checked
from churro_ds.curation.paper import ORIGINAL
from churro_ds.curation.selection import NO_VALUE, describe_unjudged
from churro_ds.dataset.result import BuildResult, Tally
from churro_ds.report.wording import name_character, some_of
from churro_ds.sources.reading.cutting import CUT_UNCERTAIN
from churro_ds.sources.reading.unused import EXPECTED_REASONS
from churro_ds.stages.audit.stage import AUDITED
from churro_ds.stages.audit.verdicts import (
    OFF_BY_ONE,
    OUTLINES_OFF,
    SCAN_TURNED,
    TEXT_MISMATCH,
    TEXT_NOT_ON_SCAN,
    WRITING_UNTRANSCRIBED,
)
from churro_ds.stages.mask import names_to_skip

_MAX_ROWS = 8  # with more corpora than this, the summary keeps to a screen and the report has the rest
_BRIEF_EXAMPLES = 3
_LOG_WIDTH = 160  # so that no corpus's name is broken in a log

_MAX_NAMES = 6
_MAX_LINES = 2


_MAX_SIGNS = 12
_FINDINGS = (WRITING_UNTRANSCRIBED, TEXT_NOT_ON_SCAN, TEXT_MISMATCH, OUTLINES_OFF, CUT_UNCERTAIN)


def print_summary(result: BuildResult) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = _LOG_WIDTH
    manifest, out = result.manifest, _display_path(result.folder)
    if (table := _corpus_table(result)).rows:
        console.print(table)
    most = _BRIEF_EXAMPLES if len(manifest.corpora) > _MAX_ROWS else None
    lines = ["", "Examples of what was dropped:", *examples] if (examples := list(_examples(result, most))) else [""]
    lines += _describe_unused(result, most)
    lines += _warnings(result)
    lines += _describe_characters(manifest.characters, most)

    sizes, dropped = result.splits, _by_reason(result.drops).total()
    parts = ", ".join(f"{count:,} {split}" for split, count in sizes.items())
    origin = counted(len(manifest.pages_by_corpus), "corpus")
    lines += ["", f"Kept {counted(sum(sizes.values()), 'page')} ({parts}) from {origin}; dropped {dropped:,}."]
    lines += _describe_alignment(manifest.corpora)
    lines += _describe_audit(manifest.corpora)
    if drafts := _by_reason(result.drops)[DRAFT]:
        lines.append(f"To approve in `churro-ds review`: {counted(drafts, 'draft')}.")
    elif (scans := _by_reason(result.unused)["scan-without-text"]) and not result.pages:
        lines.append(f"Found {counted(scans, 'scan')} with no text. `churro-ds draft SCANS --to DIR` reads such scans.")
    lines += result.notices
    if result.held_back:
        lines.append(f"The dataset in {out} stays as it was: {result.held_back}.")
        lines.append("Fix the cause and build again, or give a new --out to go on without those pages.")
        lines.append(f"Every dropped page is in {result.ledger}.")
    elif not manifest.shards:
        lines.append(f"{out} holds no pages. Its report.html and dropped.parquet say why.")
    else:
        verb = "is up to date" if result.is_unchanged else "is written"
        lines.append(f"{out} {verb}. See report.html there, and dropped.parquet for every page that was not kept.")
        quoted = out.replace("\\", "/").replace('"', '\\"')
        lines += ["", f'    from datasets import load_dataset; dataset = load_dataset("{quoted}")', ""]
    console.print("\n".join(lines), soft_wrap=True)


def _display_path(path: Path) -> str:
    absolute = path.expanduser().absolute()
    return os.path.relpath(absolute) if absolute.is_relative_to(Path.cwd()) else str(absolute)


def _by_reason(tallies: list[Tally]) -> Counter[str]:
    return sum((Counter({each.reason: each.count}) for each in tallies), Counter[str]())


def _corpus_table(result: BuildResult) -> Table:
    drops = defaultdict(list)
    for tally in result.drops:
        drops[tally.corpus].append(tally)
    rows = [
        (each.name, each.pages, drops[each.name]) for each in result.manifest.corpora if each.state != "unavailable"
    ]
    if len(rows) > _MAX_ROWS:
        rows.sort(key=lambda row: (row[0] not in result.failures, -_by_reason(row[2]).total(), -row[1]))
        rest = rows[_MAX_ROWS - 1 :]
        together = [tally for _, _, tallies in rest for tally in tallies]
        rows[_MAX_ROWS - 1 :] = [(f"{len(rest)} more corpora", sum(pages for _, pages, _ in rest), together)]
    numbers = (Column(name, justify="right") for name in ("Kept", "Dropped"))
    table = Table(
        Column("Corpus", overflow="fold"), *numbers, "Why", box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False
    )
    for name, pages, tallies in rows:
        lost = _by_reason(tallies)
        why = ", ".join(f"{count} {reason}" for reason, count in lost.most_common())
        table.add_row(name, str(pages), str(lost.total()), why)
    return table


def _examples(result: BuildResult, most_reasons: int | None) -> Iterator[str]:
    """A cause for each kind of drop, and a few more for a corpus that has nothing left."""
    shown = [each for each in result.drops if each.reason not in ("corpus-failed", DRAFT)]
    for reason, _ in _by_reason(shown).most_common(most_reasons):
        tally = max((each for each in shown if each.reason == reason), key=lambda each: each.corpus in result.failures)
        details = tally.examples if tally.corpus in result.failures and not most_reasons else tally.examples[:1]
        yield from (f"  {reason}: {tally.corpus}: {detail}" for detail in details)


def _describe_unused(result: BuildResult, most_reasons: int | None) -> Iterator[str]:
    """The counts, and an example of each reason that may hide a page."""
    if counts := _by_reason(result.unused):
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in counts.most_common())
        heading = f"{counted(counts.total(), 'file', 'was')} not used: {reasons}."
        yield heading if result.held_back else f"{heading} unused.parquet lists each."
    for reason in sorted(counts.keys() - EXPECTED_REASONS)[:most_reasons]:
        tally = next(each for each in result.unused if each.reason == reason)
        yield f"  {reason}: {tally.corpus}: {tally.examples[0]}"


def _describe_audit(corpora: list[CorpusStatus]) -> Iterator[str]:
    if audited := sum(corpus.audited_pages for corpus in corpora):
        flagged = audited - sum(corpus.sound_pages for corpus in corpora)
        dropped = sum(sum(count.dropped.values()) for c in corpora for count in c.stages if count.stage == AUDITED.name)
        rotated = sum(corpus.flags.get(SCAN_TURNED, 0) for corpus in corpora)
        changes = f" The check dropped {dropped:,} and rotated {rotated:,} upright." if dropped or rotated else ""
        scans = "its scan" if audited == 1 else "their scans"
        yield f"Checked {counted(audited, 'page')} against {scans}; flagged or dropped {flagged:,}.{changes}"
        words, layout, nothing = (sum(corpus.checked.get(what, 0) for corpus in corpora) for what in get_args(Checked))
        yield f"Of the kept pages, {words:,} had words compared, {layout:,} only their layout, and {nothing:,} nothing."
    counts = {flag: sum(corpus.flags.get(flag, 0) for corpus in corpora) for flag in _FINDINGS}
    if flags := ", ".join(f"{count:,} {flag}" for flag, count in counts.items() if count):
        yield f"Kept with a flag, which `churro-ds review` shows: {flags}."
    shifted = {c.name: sum(count.dropped.get(OFF_BY_ONE, 0) for count in c.stages) for c in corpora}
    if names := [f"{name} ({counted(pages, 'page')} dropped)" for name, pages in shifted.items() if pages]:
        yield (
            f"Warning: the texts and scans are off by one page in {some_of(names)}. Look for a missing or extra file "
            f"before the first {OFF_BY_ONE} drop."
        )


def _describe_alignment(corpora: list[CorpusStatus]) -> Iterator[str]:
    placed, unplaced = sum(c.placed_lines for c in corpora), sum(c.unplaced_lines for c in corpora)
    if placed or unplaced:
        pages = counted(sum(corpus.aligned_pages for corpus in corpora), "page")
        yield f"Placed {counted(placed, 'line')} on the scans of {pages}; lines or passages not placed: {unplaced:,}."
    if unread := [c.name for c in corpora if 5 * c.unplaced_lines > c.placed_lines and not c.checked.get("words")]:
        yield (
            f"No recogniser read {some_of(unread)}, and one would place more. For print, install Tesseract with the "
            "language's model. Or make one with `churro-ds train lines --rounds 1`, and name it with --recogniser."
        )


def _listed(names: Sequence[str]) -> str:
    return f"  {some_of(names, _MAX_NAMES)}"


def _first_few(lines: Sequence[str], rest: str) -> Iterator[str]:
    shown = lines if len(lines) <= _MAX_LINES + 1 else lines[:_MAX_LINES]
    yield from shown
    if more := len(lines) - len(shown):
        yield f"Warning: {more} more {rest}."


def _gate_warnings(manifest: Manifest) -> Iterator[str]:
    warned: dict[str, list[tuple[str, GateResult]]] = defaultdict(list)
    for name, gates in [*((corpus.name, corpus.gates) for corpus in manifest.corpora), ("the dataset", manifest.gates)]:
        for gate in gates:
            if not (gate.passed or gate.is_blocking):
                warned[gate.name].append((name, gate))
    for gate_name, ((name, gate), *others) in warned.items():
        also = {other for other, _ in others} - {name}
        more = f" It also warns in {counted(len(also), 'corpus')}." if also else ""
        yield f"Warning: gate {gate_name}, after `{gate.stage}` in {name}: {gate.detail.removesuffix('.')}.{more}"


def _differing_twins(counts: Counter[str]) -> Iterator[str]:
    if counts:
        corpora = some_of([f"{name} ({count:,})" for name, count in counts.most_common()])
        yield (
            f"Warning: {counted(counts.total(), 'twin export')} had another text than the twin that was kept, as in "
            f"{corpora}. An entry's `prefer` chooses which to keep."
        )


def _is_unconfirmed(corpus: CorpusStatus) -> bool:
    return bool(corpus.stages and corpus.links) and corpus.verification == "unknown" and corpus.origin != ORIGINAL


def _gave_nothing(corpus: CorpusStatus) -> bool:
    """False if the original was already tried for it, since its message then says why that failed."""
    is_empty = not (corpus.stages and corpus.stages[0].kept)
    return is_empty and "original Churro-DS" not in corpus.message + corpus.note


def _warnings(result: BuildResult) -> Iterable[str]:
    corpora = result.manifest.corpora
    if unjudged := _by_reason(result.drops)[NO_VALUE]:
        yield describe_unjudged(unjudged)
    if unavailable := [c.name for c in corpora if c.state == "unavailable" and c.name not in result.failures]:
        yield f"Unavailable, with the causes in the report ({len(unavailable)}):\n{_listed(unavailable)}"
    if unconfirmed := [c.name for c in corpora if _is_unconfirmed(c)]:
        yield f"Warning: the layout of these corpora is unconfirmed, so look at their pages:\n{_listed(unconfirmed)}"
    if lacking := [c.name for c in corpora if c.original_id and c.origin != ORIGINAL and _gave_nothing(c)]:
        yield f"--fill-from-original looks for these in the original Churro-DS ({len(lacking)}):\n{_listed(lacking)}"
    if taken := [corpus.name for corpus in corpora if corpus.origin == ORIGINAL]:
        yield f"Taken from the original Churro-DS ({len(taken)}):\n{_listed(taken)}"
    yield from _first_few(
        [f"Warning: {c.name}: {c.note}." for c in corpora if c.note], "corpora have notes in the report"
    )
    partial = [
        f"Warning: {c.name} is incomplete, which stops a publish: {c.incomplete}." for c in corpora if c.incomplete
    ]
    yield from _first_few(partial, "corpora are incomplete")
    short = [f"Warning: {g.name}, {g.document_type}: {g.shortfall}" for g in result.manifest.groups if g.shortfall]
    yield from _first_few(short, "groups miss their quota")
    yield from _gate_warnings(result.manifest)
    yield from _differing_twins(Counter(result.differing_twins))
    yield from _groups_without_held_out_pages(result.manifest)
    for name in names_to_skip(result.manifest.settings.get("skip_regions")):
        if not any(name in corpus.skipped for corpus in corpora):
            yield f"Warning: no kept page had a region that --skip-regions {name} names."


def _groups_without_held_out_pages(manifest: Manifest) -> Iterable[str]:
    wanted = [split for split in ("dev", "test") if manifest.settings.get(f"{split}_pages")]
    names: dict[str, list[str]] = {}
    for group in manifest.groups:
        if lacking := " or ".join(split for split in wanted if not getattr(group, split)):
            names.setdefault(lacking, []).append(f"{group.name} ({group.document_type})")
    for lacking, groups in names.items():
        yield f"No {lacking} pages in these groups (--test-pages 10% suits small ones):\n{_listed(groups)}"


def _describe_characters(findings: CharacterFindings, most: int | None = None) -> Iterator[str]:
    most_signs = most or _MAX_SIGNS
    if findings.signs:
        yield "Warning: these signs may be the transcribers' own, and are still in the text:"
        signs = sorted(findings.signs, key=lambda sign: -sign.count)
        for sign in signs[:most_signs]:
            remedy = f"--convention {sign.convention}" if sign.convention else "a row in --characters"
            yield f"  {sign.corpus}: {sign.sign} {counted(sign.count, 'time')}; {remedy} would resolve it"
        if len(signs) > most_signs:
            yield f"  and {len(signs) - most_signs:,} more, which the report lists"
    notes = [
        f"{each.topic}: " + "; ".join(f"{sign} in {some_of(corpora)}" for sign, corpora in each.camps.items())
        for each in findings.disagreements
    ]
    if findings.look_alikes:
        first = max(findings.look_alikes, key=lambda each: each.count)
        total = counted(sum(each.count for each in findings.look_alikes), "letter")
        notes.append(f"{total} in words of another script, as {name_character(first.letter)} in {first.word}")
    if findings.unseen:
        names = some_of([name_character(character) for character in findings.unseen])
        notes.append(f"{counted(len(findings.unseen), 'character')} in test but not in train: {names}")
    if notes:
        yield "The transcriptions differ. The report has the counts, and --characters TABLE can harmonise them:"
        yield from (f"  {note}" for note in notes[:most])
