"""One file of a step's output: a batch of pages, kept or dropped. Workers read and write these.

A page is stored as a small head and a large body, which holds its text and geometry. Bodies lie in files of their own,
so a step that leaves a page's body alone stores only a reference to it.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from churro_ds.common.cache_files import require_record, save_record
from churro_ds.common.digests import digest, digest_bytes
from churro_ds.curation.page import Drop, Page, Region

BODIES = "bodies"  # a folder beside those of a corpus's steps
UNSETTLED = "-unsettled"  # ends a key that no build asks for, so the batch is tried again

_encode = msgspec.msgpack.encode
decode_head = msgspec.msgpack.Decoder(Page).decode
_decode_body = msgspec.msgpack.Decoder(tuple[tuple[Region, ...], str]).decode


class Row(Struct, array_like=True, gc=False):
    source_path: str
    input_digest: str = ""  # of all that the row was made from, so an equal one allows reuse; empty if none should
    head: bytes = b""  # a dropped page keeps the head and body that it arrived with; a mere note has neither
    body: str = ""  # a digest
    body_file: str = ""
    reason: str = ""  # empty for a kept page
    detail: str = ""
    note: bytes = b""  # a survey's value
    faults: tuple[str, ...] = ()  # the gates that the page fails

    @property
    def digest(self) -> str:
        """Of the page, so that a change which makes no difference stops here."""
        return digest_bytes(self.head + self.body.encode())


class Part(Struct, frozen=True):
    slot: str  # names the batch, from build to build and from step to step
    key: str  # of its inputs, settings and code
    digest: str  # of its kept pages
    kept: int
    drops: list[Drop]
    faults: dict[str, list[str]]  # gate to pages
    body_files: list[str]

    @property
    def name(self) -> str:
        return part_name(self.slot, self.key)


def part_name(slot: str, key: str) -> str:
    return f"{slot}.{key}.part"


def read_rows(path: Path) -> list[Row]:
    return require_record(path, list[Row])


def write_part(folder: Path, slot: str, key: str, rows: Sequence[Row]) -> Part:
    if not all(row.input_digest for row in rows):
        key += UNSETTLED
    save_record(folder / part_name(slot, key), rows)
    kept = [row.digest for row in rows if not row.reason]
    faults = defaultdict(list)
    for row in rows:
        for gate in row.faults:
            faults[gate].append(row.source_path)
    drops = [Drop(row.source_path, row.reason, row.detail) for row in rows if row.reason]
    return Part(slot, key, digest(kept), len(kept), drops, dict(faults), sorted({row.body_file for row in rows} - {""}))


class Bodies:
    """Turns the rows of one batch into pages, and pages into rows."""

    def __init__(self, corpus_folder: Path) -> None:
        self._folder = corpus_folder / BODIES
        self._files: dict[str, dict[str, bytes]] = {}
        self._unsaved: dict[str, bytes] = {}

    def page_of(self, row: Row) -> Page:
        if row.body_file and row.body_file not in self._files:
            self._files[row.body_file] = require_record(self._folder / row.body_file, dict[str, bytes])
        regions, original_text = _decode_body(self._files.get(row.body_file, self._unsaved)[row.body])
        return replace(decode_head(row.head), regions=regions, original_text=original_text)

    def row_of(self, page: Page, before: tuple[Page, Row] | None = None) -> Row:
        head = _encode(replace(page, regions=(), original_text=""))
        decode_head(head)  # a field of the wrong type is the fault of this step, and not of the next
        if before and (page.regions, page.original_text) == (before[0].regions, before[0].original_text):
            return Row(page.source_path, head=head, body=before[1].body, body_file=before[1].body_file)
        body = _encode((page.regions, page.original_text))
        name = digest_bytes(body)
        self._unsaved[name] = body
        return Row(page.source_path, head=head, body=name)

    def save(self, rows: Iterable[Row]) -> None:
        """Write the new bodies, and tell their rows where they are."""
        if not self._unsaved:
            return
        name = digest(list(self._unsaved))
        save_record(self._folder / name, self._unsaved)
        self._unsaved = {}
        for row in rows:
            if row.body and not row.body_file:
                row.body_file = name
