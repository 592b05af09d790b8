"""What a build gives its caller, and what it records in the lock file."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from churro_ds.common.errors import ChurroError
from churro_ds.common.wording import counted
from churro_ds.curation.manifest import SPLITS, Manifest
from churro_ds.curation.paper import ORIGINAL
from churro_ds.dataset.swap import FileChecksum
from churro_ds.pipeline.dataset import Collection
from churro_ds.sources.acquisition.lock import LockFile, ProjectLock
from churro_ds.sources.entries.entry import is_from_original
from churro_ds.sources.listing.folders import FINGERPRINT_PREFIX

if TYPE_CHECKING:
    import pyarrow as pa


@dataclass
class Tally:
    """The pages or files of one corpus that share a reason."""

    corpus: str
    reason: str
    count: int = 0
    examples: list[str] = field(default_factory=list)


@dataclass(repr=False)
class BuildResult:
    folder: Path
    manifest: Manifest
    ledger: Path  # `dropped.parquet`: in the dataset, or in the workspace if the last dataset was left in place
    failures: dict[str, str] = field(default_factory=dict)  # corpus to cause
    held_back: str = ""  # why the last dataset was left in place
    notices: list[str] = field(default_factory=list)  # what the new dataset lacks of the last one
    is_unchanged: bool = False

    # For the summary, which then has no table to read.
    drops: list[Tally] = field(default_factory=list)
    unused: list[Tally] = field(default_factory=list)
    differing_twins: dict[str, int] = field(default_factory=dict)  # by corpus

    faults: dict[str, str] = field(default_factory=dict)  # of the shards, by gate
    files: dict[str, FileChecksum] = field(default_factory=dict)
    card_notes: str = ""

    @property
    def splits(self) -> dict[str, int]:
        """The number of pages in each."""
        return {name: sum(getattr(group, name) for group in self.manifest.groups) for name in SPLITS}

    @property
    def pages(self) -> int:
        return sum(self.splits.values())

    @cached_property
    def dropped(self) -> "pa.Table":
        """A row for each page that was not kept, with its stage, reason and detail."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        with pq.ParquetFile(pa.BufferReader(self.ledger.read_bytes())) as file:
            return file.read()

    def load(self, **options: Any) -> Any:
        """The dataset, through `datasets.load_dataset`."""
        from datasets import load_dataset

        return load_dataset(str(self.folder), **options)

    def __repr__(self) -> str:
        splits = ", ".join(f"{count:,} {name}" for name, count in self.splits.items())
        dropped = sum(each.count for each in self.drops)
        return f"<{self.folder}: {counted(self.pages, 'page')} ({splits}), {dropped:,} dropped>"


class BuildError(ChurroError):
    """A corpus failed. `result` says what became of the others."""

    def __init__(self, result: BuildResult) -> None:
        causes = (cause if cause.startswith(name) else f"{name}: {cause}" for name, cause in result.failures.items())
        super().__init__("\n".join(causes))
        self.result = result


def record_versions(dataset: Collection, result: BuildResult) -> None:
    for lock, corpus, version in unrecorded_versions(dataset, result):
        lock.record(dataset.entries[corpus], version)


def unrecorded_versions(dataset: Collection, result: BuildResult) -> list[tuple[LockFile | ProjectLock, str, str]]:
    """A version that failed stays out of the locks, so that the next refresh tries it again."""
    settings = dataset.build.recipe.settings
    built = (each for each in result.manifest.corpora if each.state == "built" and each.name not in result.failures)
    # Rows of the original Churro-DS that replace an unreachable upstream say nothing of upstream's version.
    built = (each for each in built if each.origin != ORIGINAL or is_from_original(dataset.entries[each.name]))
    pins: list[tuple[LockFile | ProjectLock, str, str]] = []
    for each in built:
        pins.append((LockFile(dataset.workspace.kept), each.name, each.version))
        # A folder's fingerprint means nothing on another machine.
        if settings.lock and settings.may_write_lock and FINGERPRINT_PREFIX not in each.version:
            pins.append((ProjectLock(settings.lock), each.name, each.version))
    return [(lock, name, version) for lock, name, version in pins if lock.version_of(dataset.entries[name]) != version]
