"""Writing the new dataset in a staging folder, and swapping it for the last one.

`stage_dataset` writes and validates the shards, unless the build would lose pages. Once the gates have passed,
`commit_dataset` adds the manifest, card and report, and swaps the folders.
"""

import shutil
from collections import Counter, defaultdict
from collections.abc import Collection as Sized
from collections.abc import Container, Iterable, Iterator, Mapping
from typing import get_args

import pyarrow as pa
import pyarrow.parquet as pq
from msgspec.structs import astuple, replace

from churro_ds.checks.suite import check_shards
from churro_ds.common.digests import digest
from churro_ds.common.storage import write_atomically
from churro_ds.common.wording import counted
from churro_ds.curation.dates import order_in_time
from churro_ds.curation.decisions import REJECTED, ReviewSettings, load_renames, name_of
from churro_ds.curation.errors import DRAFT
from churro_ds.curation.manifest import (
    DROPPED_FILE,
    SPLITS_FILE,
    CorpusStatus,
    Group,
    InheritedCorpus,
    Manifest,
    Release,
    StageCount,
)
from churro_ds.curation.page import Checked
from churro_ds.curation.provenance import Credit
from churro_ds.curation.schema import DROPPED
from churro_ds.curation.selection import NO_VALUE, NOT_SELECTED, Where, WhereSettings
from churro_ds.curation.split_history import HistorySettings, lock_splits
from churro_ds.dataset.description import as_table, unused_files, write_description
from churro_ds.dataset.inventory import find_differences, take_inventory
from churro_ds.dataset.listing import Listing
from churro_ds.dataset.losses import find_losses
from churro_ds.dataset.result import BuildResult, Tally, record_versions
from churro_ds.dataset.shards import write_shards
from churro_ds.dataset.swap import CARD, CARD_NOTES, OutputFolder
from churro_ds.pipeline.corpus import forget_status
from churro_ds.pipeline.dataset import Collection
from churro_ds.pipeline.pool import SIDE_WORKER
from churro_ds.report.citation import RECORD, render_citation_files
from churro_ds.report.wording import some_of
from churro_ds.sources.pairing.claims import TEXTS_DIFFER
from churro_ds.stages.audit.stage import AUDITED
from churro_ds.stages.filter import LICENCE_EXCLUDED
from churro_ds.stages.split.stage import SPLIT, history_file

_EXAMPLES = 5


def stage_dataset(
    dataset: Collection, kept: Mapping[str, Listing], min_tokens: int, max_fault_rate: float, accept_vanished: bool
) -> BuildResult:
    output, split = OutputFolder(dataset.build.recipe.settings.out, dataset.workspace), dataset.result_of(SPLIT)
    previous, manifest = output.previous(), _draft_manifest(dataset, kept.values(), split.groups)
    is_empty = not (kept or any(row.reason == DRAFT for row in dataset.ledger()))
    failures = _failures_of(dataset) or ({"the dataset": _explain_empty(dataset)} if is_empty else {})
    result = BuildResult(output.folder, manifest, output.folder / DROPPED_FILE, failures)
    _add_tallies(result, dataset)
    if previous:
        dropped = as_table(dataset.ledger(), DROPPED)
        losses, result.notices = find_losses(
            output.folder,
            previous,
            manifest,
            kept,
            history_file(dataset),
            dropped,
            unused_files(dataset),
            max_fault_rate=max_fault_rate,
            accept_vanished=accept_vanished,
        )
        result.failures |= losses
        result.held_back = _reason_to_hold_back(manifest, previous, result.failures)
        if result.held_back:
            _hold_back(dataset, result, previous, dropped)
            return result

    manifest.shards = write_shards(dataset, output, kept, split.assignments)
    if paths := [output.staging / shard.path for shard in manifest.shards]:
        with dataset.progress.task("validating"):
            workers = dataset.build.recipe.settings.workers
            result.faults = SIDE_WORKER.run(check_shards, paths, len(kept), min_tokens, workers)
    dataset.facts |= {"folder": str(output.folder), "pages": len(kept), "shards": len(paths)}
    return result


def commit_dataset(dataset: Collection, kept: Mapping[str, Listing], result: BuildResult, release: Release) -> None:
    output, manifest = OutputFolder(result.folder, dataset.workspace), result.manifest
    previous, history = output.previous(), output.staging / SPLITS_FILE
    manifest.gates = list(dataset.gates)
    inventory = take_inventory(kept.values(), dataset.result_of(SPLIT).assignments)
    manifest.characters = find_differences(kept.values(), inventory)
    years = {year for page in kept.values() for year in page.years if year is not None}
    manifest.release = replace(release, years=(min(years), max(years))) if years else release
    # The rows alone count, and nothing of where, when or by what steps they were built.
    rows = ((split, kept[page].content) for page, split in dataset.result_of(SPLIT).assignments.items())
    manifest.build_id = digest(manifest.format_version, sorted(rows))[:16]
    result.card_notes = output.card_notes()
    with history_file(dataset).open("rb") as source, history.open("wb") as target:
        shutil.copyfileobj(source, target)
    write_description(dataset, output, manifest, previous, kept, inventory, result.card_notes)
    result.notices += _name_fields(kept.values())
    result.notices += _write_citation_files(output, manifest)
    if previous:
        result.notices += _departed_corpora(manifest, previous, _where(dataset))
        result.notices += () if _where(dataset).conditions else _unapplied_decisions(dataset, previous)
        result.notices += _save_edited_card(output, previous)
    dataset.build.confirm_hold()
    # Saved before the swap: after a crash, a dataset whose splits were never recorded could leak.
    write_atomically(dataset.workspace.kept / SPLITS_FILE, history, durable=True)
    lock_splits(history, kept, dataset.build.recipe.settings, dataset.build.recipe.configuration.get(HistorySettings))
    output.commit()
    result.files = output.fingerprints(manifest)
    record_versions(dataset, result)
    dataset.facts["build id"] = manifest.build_id


def _write_citation_files(output: OutputFolder, manifest: Manifest) -> Iterator[str]:
    files = render_citation_files(manifest)
    for name, data in files.items():
        if output.has_users_own(name):
            yield f"{output.folder / name} is your own, and was left as it is. Delete it to have one written."
        else:
            write_atomically(output.staging / name, data, durable=True)
    if files and RECORD not in files:
        yield f"No {RECORD} was written, since it needs the pages' years and language. Give a source its `years`."


def _name_fields(kept: Iterable[Listing]) -> Iterator[str]:
    """A table's other columns may be private, and nobody asked for them by name."""
    fields: dict[str, set[str]] = defaultdict(set)
    for page in kept:
        fields[page.dataset_id].update(page.fields)
    if listed := [f"\n  {corpus}: {', '.join(sorted(names))}" for corpus, names in sorted(fields.items()) if names]:
        yield (
            "These fields are in the rows' `metadata`, and are published with them. "
            f"`churro-ds add SOURCE --exclude-field NAME` leaves one out.{''.join(listed)}"
        )


def _draft_manifest(dataset: Collection, kept: Sized[Listing], groups: list[Group]) -> Manifest:
    """All but the shards, the last gates and the build's id."""
    centuries = _nested_counts((page.century, page.document_type) for page in kept)
    return Manifest(
        build_id="",
        settings=dataset.build.recipe.public_settings,
        corpora=_final_statuses(dataset, kept),
        shards=[],
        groups=groups,
        licences=_nested_counts((page.licence, page.dataset_id) for page in kept),
        gates=list(dataset.gates),
        scripts=_nested_counts((page.script, page.document_type) for page in kept),
        centuries={name: centuries[name] for name in sorted(centuries, key=order_in_time)},
        machine_read=dict(Counter(page.dataset_id for page in kept if page.is_machine_read)),
        inherited=_inherited_corpora(kept),
    )


def _final_statuses(dataset: Collection, kept: Sized[Listing]) -> list[CorpusStatus]:
    """Each corpus's status, with the counts of the stages that run over the whole dataset."""
    lost: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for drop in dataset.drops.values():
        lost[drop.dataset_id, drop.stage][drop.reason] += 1
    flagged = sorted(Counter((page.dataset_id, flag) for page in kept for flag in page.flags).items())
    skipped = sorted({(page.dataset_id, name) for page in kept for name in page.skipped})
    audited = Counter(
        (page.dataset_id, page.has_findings) for page in kept if page.has_findings or page.checked != "nothing"
    )
    checked = Counter((page.dataset_id, page.checked) for page in kept)
    aligned, placed, unplaced = Counter[str](), Counter[str](), Counter[str]()
    for page in kept:
        aligned[page.dataset_id] += page.placed_lines > 0
        placed[page.dataset_id] += page.placed_lines
        unplaced[page.dataset_id] += page.unplaced_lines

    def complete(status: CorpusStatus) -> CorpusStatus:
        if status.state != "built":
            return status
        counts = list(status.stages)
        for stage in dataset.build.recipe.dataset_stages[:-1]:
            reasons = lost[status.name, stage.name]
            counts.append(StageCount(stage.name, counts[-1].kept - reasons.total(), dict(sorted(reasons.items()))))
        flags = {flag: count for (name, flag), count in flagged if name == status.name}
        clean = audited[status.name, False]
        faulty = audited[status.name, True] + sum(
            pages for count in counts if count.stage == AUDITED.name for pages in count.dropped.values()
        )
        faulty += lost[status.name, SPLIT.name]["flagged"]
        status = replace(
            status,
            audited_pages=clean + faulty,
            sound_pages=clean,
            checked={what: checked[status.name, what] for what in get_args(Checked)},
            aligned_pages=aligned[status.name],
            placed_lines=placed[status.name],
            unplaced_lines=unplaced[status.name],
        )
        names = [name for corpus, name in skipped if corpus == status.name]
        return replace(status, stages=counts, pages=counts[-1].kept, flags=flags, skipped=names)

    return [complete(stored.status) for stored in dataset.corpora]


def _nested_counts(pairs: Iterable[tuple[str, str]]) -> dict[str, dict[str, int]]:
    counts: dict[str, dict[str, int]] = {}
    for (outer, inner), count in sorted(Counter(pairs).items()):
        counts.setdefault(outer, {})[inner] = count
    return counts


def _inherited_corpora(kept: Iterable[Listing]) -> list[InheritedCorpus]:
    corpora: dict[tuple[str, Credit], list[Listing]] = defaultdict(list)
    for page in kept:
        if page.credit:
            corpora[page.dataset_id, page.credit].append(page)
    found = (
        InheritedCorpus(
            *key,
            licences=dict(sorted(Counter(page.licence for page in pages).items())),
            checked={what: sum(page.checked == what for page in pages) for what in get_args(Checked)},
            placed_lines=sum(page.placed_lines for page in pages),
        )
        for key, pages in corpora.items()
    )
    return sorted(found, key=lambda each: (each.source, astuple(each.credit)))


def _failures_of(dataset: Collection) -> dict[str, str]:
    """Corpus to cause. A corpus that nobody asked for by name may be unavailable or empty."""
    failures, are_named = {}, dataset.build.recipe.are_named
    for status in (stored.status for stored in dataset.corpora):
        if status.state == "failed" or (are_named and status.state == "unavailable"):
            failures[status.name] = status.message
        elif are_named and not status.stages[-1].kept:
            found = {reason for stage in status.stages for reason in stage.dropped}
            if found == {REJECTED} or found & {LICENCE_EXCLUDED, NOT_SELECTED, NO_VALUE, DRAFT}:
                continue  # the user asked for these drops, and a failure would keep the pages in the dataset
            failures[status.name] = (
                "Every page was dropped."
                if found
                else "No page was found: no PAGE, ALTO, TEI or hOCR file, manifest, or text file beside an image."
            )
    return failures


def _where(dataset: Collection) -> Where:
    return dataset.build.recipe.configuration.get(WhereSettings).selection


def _explain_empty(dataset: Collection) -> str:
    drops = ((row.reason, row.detail) for row in dataset.ledger())
    return _where(dataset).explain_empty(drops) or "No corpus gave it a page."


def _add_tallies(result: BuildResult, dataset: Collection) -> None:
    ledger = dataset.ledger()
    result.drops = _tally((row.dataset_id, row.reason, row.detail) for row in ledger)
    result.unused = _tally((each.status.name, *file[1:]) for each in dataset.corpora for file in each.unused)
    result.differing_twins = Counter(row.dataset_id for row in ledger if row.detail.endswith(TEXTS_DIFFER))


def _tally(rows: Iterable[tuple[str, str, str]]) -> list[Tally]:
    tallies: dict[tuple[str, str], Tally] = {}
    for corpus, reason, detail in rows:
        tally = tallies.setdefault((corpus, reason), Tally(corpus, reason))
        tally.count += 1
        if len(tally.examples) < _EXAMPLES:
            tally.examples.append(detail)
    return list(tallies.values())


def _reason_to_hold_back(manifest: Manifest, previous: Manifest | None, failures: Container[str]) -> str:
    """Why the last dataset stays in place, if it does. A corpus that fails must take no pages away from it."""
    if previous is None or not previous.shards:
        return ""
    if lost := [name for name in previous.pages_by_corpus if name in failures]:
        return f"it holds pages of {', '.join(lost)}, which this build would lose"
    return "" if manifest.groups else "this build has no pages"


def _hold_back(dataset: Collection, result: BuildResult, previous: Manifest, dropped: pa.Table) -> None:
    dataset.is_abandoned = True
    result.ledger = dataset.workspace.release / DROPPED_FILE
    buffer = pa.BufferOutputStream()
    pq.write_table(dropped, buffer)
    write_atomically(result.ledger, buffer.getvalue().to_pybytes())
    for name in result.failures.keys() & previous.pages_by_corpus.keys():
        forget_status(dataset.workspace, name)  # the fault may pass, so the next run tries again whatever it selects
    record_versions(dataset, result)


def _departed_corpora(manifest: Manifest, previous: Manifest, where: Where) -> Iterator[str]:
    named, staying = {corpus.name for corpus in manifest.corpora}, manifest.pages_by_corpus
    for name, pages in previous.pages_by_corpus.items():
        if name not in staying:
            cause = "all its pages are now dropped" if name in named else "this build does not name it"
            cause = f"this build takes only {where}" if where.conditions else cause
            yield f"Warning: {name} has left the dataset, where it had {counted(pages, 'page')}: {cause}."


def _unapplied_decisions(dataset: Collection, previous: Manifest) -> Iterator[str]:
    """Warns of decisions on a corpus that has left, apart from those that followed their pages to a new name."""
    if left := previous.pages_by_corpus.keys() - dataset.entries.keys():
        decided = map(name_of, dataset.build.recipe.configuration.get(ReviewSettings).decided)
        followed = load_renames(dataset.workspace, dataset.entries)
        if pages := sorted({"/".join(name) for name in decided if name[0] in left and name not in followed}):
            yield (
                f"Warning: the review decisions on {some_of(pages)} fit no page of this build. "
                "If their corpus was renamed, give its new name in the decisions file."
            )


def _save_edited_card(output: OutputFolder, previous: Manifest) -> Iterator[str]:
    if name := output.save_edited_card(previous.card_checksum):
        state = "had been edited" if previous.card_checksum else "is from a release that did not notice edits"
        yield (
            f"Warning: the card {CARD} {state}, and is saved as {name}. "
            f"Put your text in {output.folder / CARD_NOTES}, which every build includes in the card."
        )
