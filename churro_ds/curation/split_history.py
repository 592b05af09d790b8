"""The split of every page of every earlier build. The file holds hashes, and no text or path of a page."""

import io
from collections.abc import Collection, Container, Iterable, Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO, Annotated, Any, Self

from msgspec import Struct
from msgspec.structs import astuple, replace
from pydantic import BeforeValidator

from churro_ds.common.digests import digest, digest_file
from churro_ds.common.errors import ChurroError
from churro_ds.common.formats import refuse_newer
from churro_ds.common.lock_files import read_lock, write_lock
from churro_ds.common.settings import Settings, SettingsGroup, setting
from churro_ds.common.workspace import Workspace
from churro_ds.curation.candidates import Candidate
from churro_ds.curation.manifest import DEMO_PREFIX, PUBLISHED_MARKER, SPLITS, SPLITS_FILE, Manifest, find_manifest
from churro_ds.curation.paper import ORIGINAL, held_out_path

FORMAT_VERSION = 1
TRAIN, DEV, TEST = SPLITS

_VERSION_KEY = b"churro_ds_splits_version"
_LOCKED_FILE = "splits.jsonl"
_GROUP_ROWS = 10_000
# The file's columns and their types, in the order of a record's fields. Released files fix their names.
_COLUMNS = {
    **dict.fromkeys(("example_id", "split", "text_digest", "image_digest", "document_digest"), "string"),
    **dict.fromkeys(("anchors", "commonness", "marks", "line_hashes"), "binary"),
    "is_line": "bool",
}
_FIRST_COLUMNS = 7  # the columns that every release wrote


def _original_or_path(value: object) -> object:
    if value in (None, ORIGINAL):
        return value
    path = Path(str(value)).expanduser()
    if not path.exists():
        raise ValueError(f"{value} does not exist")
    return str(path.absolute())


class HistorySettings(SettingsGroup):
    splits_from: Annotated[str | None, BeforeValidator(_original_or_path)] = setting(
        None, "Take over the splits of this dataset, or with `original` the paper's.", "PATH"
    )
    redraw_splits: bool = setting(False, "Forget the splits of earlier builds, unless the dataset was published.")

    @property
    def has_paper_splits(self) -> bool:
        return self.splits_from == ORIGINAL

    @property
    def seed_path(self) -> Path | None:
        return None if self.splits_from in (None, ORIGINAL) else Path(str(self.splits_from)).expanduser()

    def public_values(self) -> dict[str, Any]:
        return {"splits_from": ORIGINAL} if self.has_paper_splits else {}


class SplitRecord(Struct, frozen=True, order=True, gc=False):
    """A page as one or more builds had it. A page whose text or image changes gets a further record."""

    example_id: str
    split: str
    text_digest: str = ""  # of the folded text
    image_digest: str = ""
    document_digest: str = ""
    shingles: bytes = b""  # a sample of its n-grams' hashes, by which a reprint is known while the page is absent
    commonness: bytes = b""  # for dev and test, each n-gram's grade, so that a formula stays one if its corpus leaves
    # Older files lack the columns from here on.
    keypoints: bytes = b""  # of its scan, by which a re-encoded or cropped copy is known
    line_hashes: bytes = b""  # by which a line that was cut from it is known
    is_line: bool = False

    @property
    def is_duplicate(self) -> bool:
        """A dropped copy has only an id and its survivor's split, which it takes over if the survivor leaves."""
        return not self.text_digest

    @property
    def has_long_text(self) -> bool:
        """A text of up to 32 letters is a single shingle of four bytes."""
        return len(self.shingles) > 4

    @property
    def key(self) -> tuple[str, ...]:
        return self.example_id, self.split, self.text_digest, self.image_digest, self.document_digest


class _LockedRecord(SplitRecord, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """A line of the project's lock."""


class History:
    """The contents of `splits.parquet`."""

    def __init__(self, records: Iterable[SplitRecord] = ()) -> None:
        """Of two records of the same page in the same state, the later counts."""
        self.records = sorted({record.key: record for record in records}.values())
        self.assigned = [record for record in self.records if not record.is_duplicate]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, History) and self.records == other.records

    @cached_property
    def held_out(self) -> frozenset[str]:
        """The ids of dev and test pages."""
        return frozenset(record.example_id for record in self.assigned if record.split != TRAIN)

    @cached_property
    def commonness(self) -> dict[str, bytes]:
        """By text digest."""
        grades: dict[str, bytes] = {}
        for record in self.records:
            if record.commonness:
                known = grades.get(record.text_digest, record.commonness)
                grades[record.text_digest] = bytes(map(max, known, record.commonness))
        return grades

    def withdrawn(self, pages: Iterable[Candidate], published: Container[str]) -> set[str]:
        """The held-out pages that the audit now flags. They leave dev and test, unless they were published there."""
        return {
            page.id for page in pages if page.has_findings and page.id in self.held_out and page.id not in published
        }

    def same_content(self, pages: Collection[str], others: Collection[str]) -> set[str]:
        """Those of the pages whose scan, or whose text if it is more than a few words, one of the others has."""

        def content(record: SplitRecord) -> set[str]:
            return {record.image_digest, record.text_digest if record.has_long_text else ""} - {""}

        known = {digest for record in self.assigned if record.example_id in others for digest in content(record)}
        return {record.example_id for record in self.assigned if record.example_id in pages and content(record) & known}

    @classmethod
    def load(cls, path: Path) -> Self:
        """Empty before the first build."""
        if not path.exists():
            return cls()
        with path.open("rb") as file:
            return cls(read_records(file, str(path)))

    def overruled_by(self, other: "History") -> "History":
        """Both histories, with the other's split for every page on which they differ."""
        if other is self or {record.key for record in other.records} <= {record.key for record in self.records}:
            return self  # this history already holds all of the other

        def names(record: SplitRecord) -> list[object]:
            return [record.example_id, *([] if record.is_duplicate else [(record.text_digest, record.image_digest)])]

        theirs: dict[object, set[str]] = {}
        for record in other.records:
            for name in names(record):
                theirs.setdefault(name, set()).add(record.split)
        agreeing = (
            record
            for record in self.records
            if all(record.split in theirs.get(name, {record.split}) for name in names(record))
        )
        return History([*agreeing, *other.records])

    def seeded_from(self, dataset: Path) -> "History":
        """With the assignments of another build, given as its dataset folder or its `splits.parquet`."""
        path = dataset / SPLITS_FILE if dataset.is_dir() else dataset
        if not path.is_file():
            raise ChurroError(f"No split assignments at {path}. Name a dataset's folder or its {SPLITS_FILE}.")
        theirs = self.load(path)
        if moved := self.disagreements_with(theirs):
            raise ChurroError(
                f"{path} has {moved[0].example_id} in {moved[0].split}, but this workspace has had it in another "
                "split. Build in a new --workspace to take over that dataset's splits."
            )
        return History([*theirs.records, *self.records])

    def disagreements_with(self, other: "History") -> list[SplitRecord]:
        """The other's records of pages that have a different split here."""
        ours: dict[str, set[str]] = {}
        for record in self.assigned:
            ours.setdefault(record.example_id, set()).add(record.split)
        return [record for record in other.assigned if record.split not in ours.get(record.example_id, {record.split})]

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls(read_records(io.BytesIO(data), SPLITS_FILE))

    def to_bytes(self) -> bytes:
        file = io.BytesIO()
        write_records(self.records, file)
        return file.getvalue()


def read_records(file: IO[bytes], name: str) -> Iterator[SplitRecord]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    advice = f"Restore it from the {SPLITS_FILE} of your last dataset: without it, test pages could enter train."
    try:
        stored = pq.ParquetFile(file, page_checksum_verification=True, pre_buffer=False)
        refuse_newer(int((stored.schema_arrow.metadata or {})[_VERSION_KEY]), FORMAT_VERSION, name)
        names = list(_COLUMNS)[: max(len(stored.schema_arrow), _FIRST_COLUMNS)]
        for group in range(stored.num_row_groups):
            # Threads that still hold a Python buffer abort the process if it exits soon after.
            table = stored.read_row_group(group, use_threads=False).select(names)
            yield from map(SplitRecord, *(column.to_pylist() for column in table.columns))
    except (pa.ArrowException, OSError, KeyError, ValueError) as error:
        raise ChurroError(f"{name} is damaged or holds no split assignments. {advice}") from error


def write_records(records: Iterable[SplitRecord], file: IO[bytes]) -> list[SplitRecord]:
    """A row group at a time. Gives those of dev and test."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    schema = pa.schema(_COLUMNS.items(), metadata={_VERSION_KEY: str(FORMAT_VERSION)})
    waiting, held_out = iter(records), list[SplitRecord]()
    with pq.ParquetWriter(
        file, schema, compression="zstd", use_dictionary=["split"], write_page_checksum=True
    ) as writer:
        while group := list(islice(waiting, _GROUP_ROWS)):
            writer.write_table(pa.table(list(map(list, zip(*map(astuple, group), strict=True))), schema=schema))
            held_out += (record for record in group if record.split != TRAIN)
    return held_out


def starting_history(workspace: Workspace, settings: Settings, history: HistorySettings) -> History:
    """The dataset overrules the workspace, which may be new, older or another's.

    The project's lock overrules both, but not a dataset that was published or lies beside the project's own.
    `splits_from` overrules all.
    """
    kept, dataset, seed = History.load(workspace.kept / SPLITS_FILE), settings.out.expanduser(), history.seed_path
    if history.redraw_splits:
        _refuse_if_published(dataset)
        return History().seeded_from(seed) if seed else History()
    locked = _read_locked(settings.lock)
    seeded = kept.seeded_from(seed) if seed else kept  # refuses to move a page
    is_copy = _checksum(workspace.kept / SPLITS_FILE) == _checksum(dataset / SPLITS_FILE) != ""
    shipped = _shipped_with(dataset, locked if locked.records else seeded, kept if is_copy else None)
    known = kept.overruled_by(shipped)
    if locked.records:
        whole = {record.key: record for record in (*kept.records, *shipped.records) if record.shingles}
        known = known.overruled_by(History(whole.get(record.key, record) for record in locked.records))
        if not settings.is_projects_dataset or (dataset / PUBLISHED_MARKER).is_file():
            known = known.overruled_by(shipped)
    return known.overruled_by(History().seeded_from(seed)) if seed else known


def _read_locked(folder: Path | None) -> History:
    lines = read_lock(folder / _LOCKED_FILE, _LockedRecord) if folder else []
    return History(sorted(SplitRecord(*astuple(line)) for line in lines))  # of two lines, the fuller sorts last


def lock_splits(path: Path, present: Container[str], settings: Settings, history: HistorySettings) -> None:
    """The lock leaves out what is large and can be computed again from a page, or bears on no dev or test page."""
    if not (settings.lock and settings.may_write_lock):
        return
    locked = _read_locked(settings.lock)
    is_overruled = not (settings.is_projects_dataset or history.redraw_splits or history.splits_from)

    def shorten(record: SplitRecord) -> _LockedRecord:
        if record.split == TRAIN:
            record = replace(record, shingles=b"")
        if record.split == TRAIN or record.example_id in present:
            record = replace(record, keypoints=b"", line_hashes=b"")
        return _LockedRecord(*astuple(record))

    with path.open("rb") as file:
        records = read_records(file, str(path))
        write_lock(
            settings.lock / _LOCKED_FILE,
            map(shorten, History(records).overruled_by(locked).records if is_overruled else records),
        )


def history_version(*, workspace: Workspace, settings: Settings, history: HistorySettings) -> str:
    seed = history.seed_path
    paths = [
        workspace.kept / SPLITS_FILE,
        settings.out.expanduser() / SPLITS_FILE,
        *([settings.lock / _LOCKED_FILE] if settings.lock else []),
        *([seed, seed / SPLITS_FILE] if seed else []),
        *([held_out_path(workspace)] if history.has_paper_splits else []),
    ]
    return digest(list(map(_checksum, paths)))


def _checksum(path: Path) -> str:
    return digest_file(path) if path.is_file() else ""


def _is_demo(dataset: Manifest) -> bool:
    """The demo's invented pages stay out of the user's assignments."""
    return all(corpus.name.startswith(DEMO_PREFIX) and "churro-ds demo" in corpus.title for corpus in dataset.corpora)


def _shipped_with(dataset: Path, kept: History, copy: History | None) -> History:
    """`copy` is the history of a file with the same bytes, if one is loaded already."""
    previous = find_manifest(dataset)
    if previous is None or _is_demo(previous):
        return History()
    if copy is not None:
        return copy
    path = dataset / SPLITS_FILE
    try:
        with path.open("rb") as file:
            return History(read_records(file, str(path)))
    except (FileNotFoundError, ChurroError) as error:
        if kept.records or not previous.shards:
            return History()  # the workspace's copy is used, and the file is written again
        raise ChurroError(
            f"{path} is damaged or gone and the workspace has no split assignments, so test pages could enter train. "
            "Restore the file, or give a new --out to draw the splits afresh."
        ) from error


def _refuse_if_published(dataset: Path) -> None:
    if (marker := dataset / PUBLISHED_MARKER).is_file():
        raise ChurroError(
            f"{dataset} was published at {marker.read_text(encoding='utf-8').strip()}, and models may have been "
            "trained on it, so its splits stay. Give a new --out with --redraw-splits to make another dataset."
        )


def published_pages(settings: Settings) -> frozenset[str]:
    """The ids of the last dataset's dev and test pages, if it was published."""
    from churro_ds.curation.schema import read_shard

    dataset = settings.out.expanduser()
    if not (dataset / PUBLISHED_MARKER).is_file() or (manifest := find_manifest(dataset)) is None:
        return frozenset()
    try:
        paths = (dataset / shard.path for shard in manifest.shards if shard.split != TRAIN)
        return frozenset(page for path in paths for page in read_shard(path, ["example_id"])[0].to_pylist())
    except ChurroError:  # a damaged shard, which this build writes again
        return History.load(dataset / SPLITS_FILE).held_out
