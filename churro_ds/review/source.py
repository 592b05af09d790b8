"""What the workbench needs of a source of pages, a finished dataset as one, and the scans that a build has."""

import re
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import msgspec
import polars as pl
import pyarrow as pa
from msgspec import Struct
from msgspec.structs import astuple, replace

from churro_ds.common.workspace import Workspace
from churro_ds.curation.decisions import Proposal
from churro_ds.curation.errors import PageError
from churro_ds.curation.manifest import DROPPED_FILE, FILE_NAME, read_manifest
from churro_ds.curation.page import FittedImage, Line, Page, Region, Scan, page_id
from churro_ds.curation.provenance import source_of
from churro_ds.curation.schema import COLUMNS, open_parquet, read_row_groups, read_shard
from churro_ds.images.decoding import prepare, read_scan, upright_size
from churro_ds.images.store import read_image
from churro_ds.sources.acquisition.remote_images import fetch_image

_TYPES: dict[str, pl.DataType] = {"flags": pl.List(pl.String), "coverage": pl.Float32()}


_decoding = threading.Lock()


_FIELDS = {
    "example_id": "id",
    "dataset_id": "corpus",
    "document_id": "document",
    "document_type": "type",
    "cleaned_transcription": "text",
    **{name: name for name in ("source_path", "language", "script", "flags", "coverage")},
}


class IndexEntry(Struct, frozen=True, gc=False):
    id: str
    corpus: str
    source_path: str
    document: str = ""
    language: str = ""
    script: str = ""
    type: str = ""
    split: str = ""
    stage: str = ""  # that dropped it
    reason: str = ""
    detail: str = ""
    text: str = ""
    basis: str = ""
    built_at: str = ""  # where its source finds it as the build left it; empty if it could not even be read
    ordered_at: str = ""  # and as decisions see it
    flags: tuple[str, ...] = ()
    coverage: float | None = None


SCHEMA = pl.Schema({name: _TYPES.get(name, pl.String()) for name in IndexEntry.__struct_fields__})


class LoadedPage(NamedTuple):
    built: Page | None = None
    ordered: Page | None = None  # none where nothing can be decided


class PageSource(Protocol):
    folder: Path

    def stamp(self) -> object:
        """Changes with each build, and is quick to take."""

    def table(self) -> pl.DataFrame:
        """An `Entry` for every page, kept or dropped, in book order."""

    def proposals(self) -> list[Proposal]: ...

    def load(self, entry: IndexEntry) -> LoadedPage: ...

    def image(self, entry: IndexEntry) -> bytes:
        """In a format that a browser shows. Raises `PageError`."""


def table_of(entries: Iterable[IndexEntry]) -> pl.DataFrame:
    rows = [astuple(entry) for entry in sorted(entries, key=_book_order)]
    columns = {name: [row[place] for row in rows] for place, name in enumerate(SCHEMA)}
    # Polars would make a series of each row's flags, which takes as long as all the rest.
    flags = pl.Series([msgspec.json.encode(each).decode() for each in columns["flags"]], dtype=pl.String)
    return pl.DataFrame(columns | {"flags": flags.str.json_decode(SCHEMA["flags"])}, SCHEMA)


def _book_order(entry: IndexEntry) -> tuple[str, list[str | int]]:
    """Page 9 comes before page 10."""
    parts = re.split(r"([0-9]{1,18})", f"{entry.document}\0{entry.source_path}")
    return entry.corpus, [int(part) if index % 2 else part for index, part in enumerate(parts)]


class FinishedDataset:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        read_manifest(folder)

    def stamp(self) -> object:
        return (self.folder / FILE_NAME).stat().st_mtime

    def table(self) -> pl.DataFrame:
        # A dataset from the Hub has no list of dropped pages.
        drops = read_dropped(self.folder).to_dicts() if (self.folder / DROPPED_FILE).exists() else []
        dropped = [IndexEntry(page_id(drop["corpus"], drop["source_path"]), **drop) for drop in drops]
        return table_of([*self._kept(), *dropped])

    def _kept(self) -> Iterator[IndexEntry]:
        for shard in read_manifest(self.folder).shards:
            for group, rows in enumerate(read_row_groups(self.folder / shard.path, list(_FIELDS))):
                for index, row in enumerate(rows.rename_columns(list(_FIELDS.values())).to_pylist()):
                    row["corpus"] = source_of(row["id"])
                    yield IndexEntry(**row, split=shard.split, built_at=f"{group} {index} {shard.path}")

    def proposals(self) -> list[Proposal]:
        return []

    def _row(self, entry: IndexEntry, *, has_images: bool) -> dict[str, Any]:
        group, index, path = entry.built_at.split(" ", 2)
        rows = _row_group(self.folder / path, int(group), has_images)
        return dict(rows.slice(int(index), 1).to_pylist()[0])

    def load(self, entry: IndexEntry) -> LoadedPage:
        if not entry.built_at:
            return LoadedPage()
        row = self._row(entry, has_images=False)
        runs = groupby(row["lines"], lambda line: (line["region"] or "text", line["region_type"] or ""))
        regions = tuple(Region(name, tuple(map(_line_of, lines)), type=kind) for (name, kind), lines in runs)
        size = {"width": row["width"], "height": row["height"]}
        image = FittedImage(digest=entry.built_at, extension="", location="", size=0, fingerprint=b"", **size)
        facts = {name: row[name] for name in ("source_path", "reading_order", "licence")}
        return LoadedPage(Page(regions=regions, image=image, dataset_id=entry.corpus, **size, **facts))

    def image(self, entry: IndexEntry) -> bytes:
        if not entry.built_at:
            raise PageError("missing-image", "A dataset does not hold the scans of its dropped pages.")
        return bytes(self._row(entry, has_images=True)["image"]["bytes"])


def _line_of(line: dict[str, Any]) -> Line:
    return Line("", line["text"], tuple(line["polygon"]), tuple(line["baseline"] or ()))


@lru_cache(maxsize=6)
def _row_group(path: Path, group: int, has_images: bool) -> pa.Table:
    """A shard's name changes with its rows, so what is cached stays true."""
    return read_shard(path, [name for name in COLUMNS if (name == "image") == has_images], group)


def read_dropped(folder: Path) -> pl.DataFrame:
    with open_parquet(folder / DROPPED_FILE) as file:
        return pl.DataFrame(file.read()).rename({"dataset_id": "corpus"})


def read_splits(folder: Path) -> pl.DataFrame:
    frames = [pl.DataFrame(schema={"id": pl.String, "split": pl.String})]
    for shard in read_manifest(folder).shards:
        ids = pl.DataFrame(read_shard(folder / shard.path, ["example_id"]))
        frames.append(ids.select(id="example_id", split=pl.lit(shard.split)))
    return pl.concat(frames)


def with_local_scan(page: Page, workspace: Workspace) -> Page:
    """A page that was dropped early may know only its scan's address, and not yet its size."""
    scan = page.scan
    if scan and not page.image:
        with suppress(PageError), _decoding:
            cache = workspace.downloads / page.dataset_id / "page-images"
            scan = replace(scan, location=scan.location or str(fetch_image(scan.url, cache, True)))
            width, height = upright_size(read_scan(scan), scan)
            scan = replace(scan, width=width, height=height)
    return replace(page, scan=scan)


def size_of(page: Page) -> tuple[int, int] | None:
    """Of the image that outlines are drawn on."""
    image = page.image or page.scan
    return (image.width, image.height) if image and image.width else None


def image_of(page: Page) -> bytes:
    if page.image:
        return read_image(page)
    if page.scan is None:
        raise PageError("missing-image", f"{page.source_path} has no image.")
    if not page.scan.location:
        raise PageError("image-not-downloaded", f"No build has downloaded {page.scan.url}.")
    with _decoding:
        return _prepared(page.scan)


@lru_cache(maxsize=4)
def _prepared(scan: Scan) -> bytes:
    return prepare(read_scan(scan), scan)[1]


def media_type(image: bytes) -> str:
    return "image/png" if image.startswith(b"\x89PNG") else "image/webp" if image.startswith(b"RIFF") else "image/jpeg"
