"""Reading the pages of a finished dataset, ours of any version or the original Churro-DS, a row group at a time."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from churro_ds.common.digests import digest, fraction
from churro_ds.common.errors import ChurroError
from churro_ds.curation.dates import Years
from churro_ds.curation.errors import PageError
from churro_ds.curation.language.names import PAPER_SCRIPTS, UNKNOWN_LANGUAGE, cluster_of
from churro_ds.curation.manifest import FILE_NAME, SPLITS, find_manifest, read_manifest
from churro_ds.curation.page import Scan
from churro_ds.curation.provenance import Credit, Provenance, source_of
from churro_ds.curation.schema import COLUMNS, read_batches, read_row_groups, read_shard
from churro_ds.curation.selection import NO_VALUE, Facets, Rejection, Where, describe_unjudged, parse_where
from churro_ds.sources.listing.own_output import split_of_shard
from churro_ds.sources.reading.historical_document import plain_text

_EXAMPLE_COLUMNS = [
    *("cleaned_transcription", "main_language", "main_script", "script", "source_path", "level", "width", "height"),
    *(name for name in Provenance.__struct_fields__ if name in COLUMNS),
]
_SCRIPT_CODES = {name: code for code, name in PAPER_SCRIPTS.items()}
_IMAGES_AT_ONCE = 8
_LINES_TO_A_PAGE = 30
_LINE_NUMBER = re.compile(r"_\d{4,}$")
_UNKNOWN_SIZE = 1 << 20
# `datasets` takes a file whose path has one of these words, in lower case, for part of a split of that name.
_SPLIT_WORD = r"(?<![^-._ 0-9])(train|training|validation|valid|dev|val|test|testing|eval|evaluation)(?![^-._ 0-9])"


class ShardFile(Struct, frozen=True):
    path: Path
    split: str
    stamp: str  # changes whenever the file does


class Example(Struct, frozen=True, kw_only=True):
    """A row without its image."""

    id: str
    text: str  # as stored, which in the original dataset is XML that each scoring profile unwraps in its own way
    language: str  # ISO 639-3, or the dataset's name for a language that has no code
    language_name: str
    script: str  # ISO 15924, or empty
    document_type: str
    dataset_id: str
    source_path: str
    licence: str
    provenance: Provenance
    shard: ShardFile
    row_group: int
    row: int
    level: str = "page"
    size: tuple[int, int] = (_UNKNOWN_SIZE, _UNKNOWN_SIZE)  # of the row's image
    line_number: int = 0  # from 1, where this is not the row but one of its `lines`

    @property
    def row_id(self) -> str:
        return row_id_of(self.id) if self.line_number else self.id

    @property
    def facets(self) -> Facets:
        of, source = self.provenance, source_of(self.id)
        years = Years(of.year_from, of.year_to)
        return Facets(
            self.language, self.script, self.document_type, self.dataset_id, of.document_id, years, of.fields(), source
        )

    @property
    def plain_text(self) -> str:
        """Raises `PageError` for broken XML."""
        return plain_text(self.text, f"The text of {self.id}")

    @property
    def readable_text(self) -> str:
        """Empty for broken XML, for work over many rows that one of them should not stop."""
        try:
            return self.plain_text
        except PageError:
            return ""

    @property
    def scan(self) -> Scan:
        """What the image functions call the image in a message."""
        return Scan(path=f"The image of {self.id}")


class LoadedExample(Struct, frozen=True):
    """A row with its image."""

    example: Example
    image: bytes
    lines: list[dict[str, Any]]  # only where they were asked for
    full_scan: Scan | None = None


class Selection(Struct, frozen=True):
    split: str = "test"
    language: str | None = None
    document_type: str | None = None
    limit: int | None = None
    level: str = "page"  # "line" gives the lines of pages too, and "any" gives the rows as they are
    where: tuple[str, ...] = ()

    @property
    def conditions(self) -> Where:
        short = {"language": self.language, "type": self.document_type}
        return parse_where((*(f"{key}={value}" for key, value in short.items() if value), *self.where))


def line_id(example_id: str, number: int) -> str:
    return f"{example_id}_{number:04}"


def row_id_of(name: str) -> str:
    return _LINE_NUMBER.sub("", name)


def hide_split_words(stem: str) -> str:
    return re.sub(_SPLIT_WORD, lambda word: word[0].upper(), stem)


def restore_split_words(stem: str) -> str:
    return re.sub(_SPLIT_WORD.upper(), lambda word: word[0].lower(), stem)


class Dataset:
    def __init__(self, location: Path) -> None:
        self.location = location.expanduser()
        self.shards = [
            ShardFile(path, split, digest(path.name, path.stat().st_size, path.stat().st_mtime_ns)[:16])
            for path, split in _find_shards(self.location)
        ]
        if not self.shards:
            raise ChurroError(
                f"There is no dataset at {location}. Run `churro-ds build` or `churro-ds demo` first, or give "
                "--dataset a folder with Parquet files such as data/test-00000-of-00001.parquet."
            )
        self.manifest = find_manifest(self.location)
        self._credits: dict[tuple[str, str], Credit] = {}

    def ids(self, splits: Iterable[str] = SPLITS) -> set[str]:
        tables = (read_shard(shard.path, ["example_id"]) for shard in self._shards_of(tuple(splits)))
        return {str(example_id) for table in tables for example_id in table[0].to_pylist()}

    def examples(self, split: str, *, as_lines: bool = False) -> Iterator[Example]:
        """Every row. With `as_lines`, a page gives those of its lines that have a crop."""
        columns = [*_EXAMPLE_COLUMNS, "lines"] if as_lines else _EXAMPLE_COLUMNS
        for shard in self._shards_of((split,)):
            for group, table in enumerate(read_row_groups(shard.path, columns)):
                for number, row in enumerate(table.to_pylist()):
                    example = _example(row, self._provenance(row, split), shard, group, number)
                    is_cut = as_lines and example.level == "page"
                    yield from _lines_of(example, row["lines"] or []) if is_cut else [example]

    def usual_level(self, split: str) -> str:
        """The default of --level: pages, if the split has any."""
        return "page" if any(example.level == "page" for example in self.examples(split)) else "line"

    def stream(self, selection: Selection, notify: Callable[[str], None] = lambda _: None) -> Iterator[Example]:
        """The chosen pages, whatever the limit. Raises at its end if there was none."""
        where, rejections = selection.conditions, Counter[Rejection]()
        has_pages = has_chosen = has_lines = False
        for example in self.examples(selection.split, as_lines=selection.level == "line"):
            if selection.level not in (example.level, "any"):
                has_lines = True
                continue
            has_pages = True
            if where.conditions and (rejection := where.reject(example.facets)):
                rejections[rejection] += 1
            else:
                has_chosen = True
                yield example
        if not has_pages and has_lines:
            raise ChurroError(
                f"The {selection.split} split of {self.location} holds single lines and no page. "
                "Use `export lines`, or --level line."
            )
        if not has_pages and self._shards_of((selection.split,)) and selection.level == "line":
            raise ChurroError(f"No {selection.split} page of {self.location} has lines with outlines.")
        if not has_pages:
            present = [split for split in SPLITS if self._shards_of((split,))]
            raise ChurroError(
                f"{self.location} has no {selection.split} pages. Its splits: {', '.join(present)}. "
                "Choose one with --split, or build with fewer --dev-pages and --test-pages."
            )
        if not has_chosen:
            raise ChurroError(f"In the {selection.split} split of {self.location}: {where.explain_empty(rejections)}")
        if unjudged := sum(count for each, count in rejections.items() if each.reason == NO_VALUE):
            notify(describe_unjudged(unjudged))

    def select(self, selection: Selection, notify: Callable[[str], None] = lambda _: None) -> list[Example]:
        chosen: dict[str, Example] = {}
        for example in self.stream(selection, notify):
            if chosen.setdefault(example.id, example) is not example:
                raise ChurroError(f"{example.shard.path} repeats the id {example.id}. Each page needs its own.")
        return sample_pages(chosen.values(), selection.limit)

    def _provenance(self, row: dict[str, Any], split: str) -> Provenance:
        example_id, corpus = str(row["example_id"]), row["dataset_id"] or ""
        if (key := (source_of(example_id), corpus)) not in self._credits and self.manifest:
            self._credits[key] = self.manifest.credit_of(example_id, corpus)
        fields = {name: value for name, value in row.items() if value is not None}
        fields |= asdict(self._credits.get(key) or Credit(dataset_id=corpus))
        fields |= {"example_id": example_id, "split": split, "licence": row["licence"] or ""}
        fields["language"] = row["language"] or _language_code(row["main_language"] or "Undetermined")
        if self.manifest and self.manifest.implies_machine_read(corpus, split):
            fields["is_machine_read"] = True
        return msgspec.convert(fields, Provenance)

    def _shards_of(self, splits: tuple[str, ...]) -> list[ShardFile]:
        return [shard for shard in self.shards if shard.split in splits]


def sample_pages(pages: Iterable[Example], most: int | None) -> list[Example]:
    """Chosen by id alone, so each run gets the same sample and a larger sample contains it. Order is kept."""
    pages = list(pages)
    drawn = set(sorted((page.id for page in pages), key=fraction)[:most])
    return [page for page in pages if page.id in drawn]


def sample_as_pages(rows: Iterable[Example], most: int) -> list[Example]:
    """About as much text as that many pages, where the rows may be single lines."""
    rows = list(rows)
    return sample_pages(rows, most * (1 if any(row.level == "page" for row in rows) else _LINES_TO_A_PAGE))


def with_images(examples: Iterable[Example], *, with_lines: bool = False) -> Iterator[LoadedExample]:
    """Given in the dataset's order, each row group that holds one of the pages is read once, and no other."""
    for (shard, group), members in groupby(examples, key=lambda example: (example.shard, example.row_group)):
        wanted = {row: list(parts) for row, parts in groupby(members, key=lambda example: example.row)}
        needs_lines = with_lines or any(parts[0].line_number for parts in wanted.values())
        first = 0
        for batch in read_batches(shard.path, ["image", "lines"] if needs_lines else ["image"], group, _IMAGES_AT_ONCE):
            for number in range(len(batch)):
                if parts := wanted.pop(first + number, None):
                    [row] = batch.slice(number, 1).to_pylist()
                    loaded = LoadedExample(parts[0], (row["image"] or {}).get("bytes") or b"", row.get("lines") or [])
                    yield from _crops(loaded, parts) if parts[0].line_number else [loaded]
            first += len(batch)
            if not wanted:
                break


def _lines_of(page: Example, lines: list[dict[str, Any]]) -> Iterator[Example]:
    from churro_ds.images.line_crops import shapes_to_crop

    for number in shapes_to_crop(lines, page.size):
        yield replace(
            page, id=line_id(page.id, number), text=lines[number - 1]["text"], level="line", line_number=number
        )


def _crops(page: LoadedExample, lines: list[Example]) -> Iterator[LoadedExample]:
    from churro_ds.images.decoding import decode_scan, upright_size
    from churro_ds.images.line_crops import crop_line, encode_png, shapes_to_crop

    try:
        image = decode_scan(page.image, page.example.scan)
    except PageError:  # each line fails where its image is opened, as a page would
        yield from (LoadedExample(line, page.image, []) for line in lines)
        return
    shapes = shapes_to_crop(page.lines, page.example.size)
    width, height = upright_size(page.image, page.example.scan)
    scales = image.width / width, image.height / height
    for line in lines:
        yield LoadedExample(line, encode_png(crop_line(image, shapes[line.line_number].scaled(*scales))), [])


def _find_shards(location: Path) -> list[tuple[Path, str]]:
    if (location / FILE_NAME).is_file():
        # A download of one split has the whole manifest, so a split counts if any of its shards is here.
        listed = [(location / shard.path, shard.split) for shard in read_manifest(location).shards]
        present = {split for path, split in listed if path.exists()}
        return [(path, split) for path, split in listed if split in present]
    root, paths = (location.parent, [location]) if location.is_file() else (location, location.rglob("*.parquet"))
    shards = []
    for path in sorted(paths):
        if split := split_of_shard(path.relative_to(root).as_posix()):
            shards.append((path, split))
    return shards


def _example(row: dict[str, Any], provenance: Provenance, shard: ShardFile, group: int, number: int) -> Example:
    name = row["main_language"] or "Undetermined"
    return Example(
        id=str(row["example_id"]),
        text=row["cleaned_transcription"] or "",
        language=provenance.language,
        language_name=name,
        script=row["script"] or _SCRIPT_CODES.get(row["main_script"] or "", ""),
        document_type=row["document_type"] or "unknown",
        dataset_id=row["dataset_id"] or "",
        source_path=row["source_path"] or "",
        licence=provenance.licence,
        provenance=provenance,
        shard=shard,
        row_group=group,
        row=number,
        level=row["level"] or "page",
        size=(row["width"] or _UNKNOWN_SIZE, row["height"] or _UNKNOWN_SIZE),
    )


@cache
def _language_code(name: str) -> str:
    try:
        return cluster_of(name)
    except ChurroError:
        return name.strip() or UNKNOWN_LANGUAGE
