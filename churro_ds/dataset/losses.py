"""The pages of the last dataset that a build would lose to a fault, or whose files have vanished."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from churro_ds.common.errors import ChurroError
from churro_ds.common.wording import counted
from churro_ds.curation.errors import KILLED_WORKER, READ_FAULT
from churro_ds.curation.manifest import CorpusStatus, Manifest
from churro_ds.curation.provenance import source_of
from churro_ds.curation.schema import read_shard
from churro_ds.curation.split_history import History
from churro_ds.report.wording import some_of

_MAX_VANISHED_SHARE = 0.2  # of a corpus. More is likelier an unmounted folder than a deletion, unless it is one page
_MOST_NAMED = 20
_CONFIRM = "If they were removed on purpose, build once with --accept-vanished (the setting `accept_vanished`)."

_ACCESS_FAULTS = frozenset(
    {
        READ_FAULT,
        KILLED_WORKER,
        "bad-archive",
        "broken-link",
        "image-not-downloaded",
        "lfs-pointer",
        "unreadable-folder",
        "unreadable-shard",
    }
)
"""The page could not be reached, which says nothing against the page."""

# The other stages drop a page because a setting or a reviewer says so.
_IS_FAULT = (pc.field("stage").isin(["source", "pages", "images"]) & (pc.field("reason") != "twin-export")) | (
    pc.field("reason") == "empty-page"
)
_GIVES_NO_PAGE = pc.field("reason").isin(["text-without-scan", "no-page-found"])
_NO_SCAN = ("missing-image", "text-without-scan")
_SEPARATOR = re.compile("[/#]")


class Fault(NamedTuple):
    stage: str
    reason: str
    detail: str


Faults = Mapping[str, Mapping[str, Fault]]
"""By corpus and source path."""


def find_losses(
    dataset: Path,
    previous: Manifest,
    manifest: Manifest,
    kept: Collection[str],
    history: Path,
    dropped: pa.Table,
    unused: pa.Table,
    *,
    max_fault_rate: float,
    accept_vanished: bool,
) -> tuple[dict[str, str], list[str]]:
    """Each failed corpus with its cause, and warnings. A few pages whose files have gone bad are ordinary drops."""
    before, faults, left = (
        previous.pages_by_corpus,
        _find_faults(dropped, unused),
        _removed_pages(dataset, previous, kept),
    )
    removed = {page for pages in left.values() for page in pages}
    renamed = History.load(history).same_content(removed, kept) if removed else set()

    losses, warnings = {}, []
    for corpus in (corpus for corpus in manifest.corpora if corpus.name in before):
        name, gone = corpus.name, left.get(corpus.name, {})
        seen = _paths_of(name, dropped, "source_path") | _paths_of(name, unused, "path") if gone else set()
        vanished = [path for page, path in gone.items() if page not in renamed and seen.isdisjoint(_containers(path))]
        if corpus.state != "built":
            losses[name] = corpus.message
        elif cause := _describe_loss(corpus, before[name], gone.values(), faults.get(name, {}), max_fault_rate):
            losses[name] = cause
        elif not corpus.stages[0].kept:
            losses[name] = "No page can be read from its files any more."
        elif len(vanished) > max(1, _MAX_VANISHED_SHARE * before[name]) and not accept_vanished:
            losses[name] = f"{_describe_vanished(vanished, before[name])} {_CONFIRM}"
        elif vanished:
            warnings.append(f"Warning: {name}: {_describe_vanished(vanished, before[name])}")
    return losses, warnings


def _removed_pages(dataset: Path, manifest: Manifest, kept: Collection[str]) -> Mapping[str, Mapping[str, str]]:
    """The source paths of the dataset's pages that are no longer kept, by corpus and id."""
    pages: dict[str, dict[str, str]] = defaultdict(dict)
    for shard in manifest.shards:
        # A damaged shard has lost its pages already.
        with suppress(ChurroError):
            for row in read_shard(dataset / shard.path, ["example_id", "source_path"]).to_pylist():
                if row["example_id"] not in kept:
                    pages[source_of(row["example_id"])][row["example_id"]] = row["source_path"]
    return pages


def _containers(path: str) -> tuple[str, ...]:
    """The page itself, and the folders, archive and file that hold it."""
    return path, *(path[: found.start()] for found in _SEPARATOR.finditer(path))


def _fault_of(path: str, faults: Mapping[str, Fault]) -> Fault | None:
    return next((faults[container] for container in _containers(path) if container in faults), None)


def _describe_loss(
    corpus: CorpusStatus, pages_before: int, gone: Iterable[str], faults: Mapping[str, Fault], max_fault_rate: float
) -> str:
    causes = [fault for path in gone if (fault := _fault_of(path, faults))]
    unreached = [fault for fault in causes if fault.reason in _ACCESS_FAULTS]
    if unreadable := [fault for fault in faults.values() if fault.stage == "source" and fault.reason in _ACCESS_FAULTS]:
        unreached += [
            unreadable[0] for fault in causes if fault.reason in _NO_SCAN
        ]  # their scans may be in the unreadable folder or archive
    is_most = len(causes) > max_fault_rate * pages_before or not corpus.pages
    if not (lost := unreached or (causes if is_most else [])):
        return ""
    pages = counted(pages_before, "page")
    return f"{len(lost):,} of its {pages} in the dataset would be lost to a fault: {lost[0].detail}"


def _find_faults(dropped: pa.Table, unused: pa.Table) -> Faults:
    faults: dict[str, dict[str, Fault]] = defaultdict(dict)
    for row in unused.filter(_GIVES_NO_PAGE).to_pylist():
        faults[row["dataset_id"]][row["path"]] = Fault("pages", row["reason"], row["detail"])
    for row in dropped.filter(_IS_FAULT).to_pylist():
        faults[row["dataset_id"]][row["source_path"].rstrip("/")] = Fault(row["stage"], row["reason"], row["detail"])
    return faults


def _paths_of(corpus: str, table: pa.Table, column: str) -> set[str]:
    return {path.rstrip("/") for path in table.filter(pc.field("dataset_id") == corpus)[column].to_pylist()}


def _describe_vanished(paths: list[str], pages_before: int) -> str:
    folders = Counter(path.rpartition("/")[0] for path in paths)
    named = some_of(sorted(paths), _MOST_NAMED)
    if len(paths) > _MOST_NAMED and any(folders):
        named += f", from {some_of([f'{name}/ ({count:,})' for name, count in folders.most_common() if name])}"
    pages = counted(pages_before, "page")
    return f"{len(paths):,} of its {pages} vanished from its files since the last build: {named}."
