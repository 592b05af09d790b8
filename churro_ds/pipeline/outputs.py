"""A step's stored output for one corpus: its parts, and a record of which parts are current."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import msgspec
from msgspec import Struct

from churro_ds.common.cache_files import load_record, save_record
from churro_ds.common.digests import digest
from churro_ds.common.shelf import Shelf
from churro_ds.common.workspace import Workspace, list_names
from churro_ds.curation.page import Drop, Page
from churro_ds.curation.stage import Facts
from churro_ds.pipeline.parts import BODIES, UNSETTLED, Bodies, Part, Row, read_rows

_RECORD = "record"


class Record(Struct):
    parts: list[Part]
    plan_key: str = ""  # of all that the plan was made from; empty if it must be made again
    facts: Facts = {}
    unused: list[tuple[str, str, str]] = []
    repeated: list[str] = []  # names that several of the pages read have


class StepOutput:
    def __init__(self, folder: Path, record: Record, *, is_fresh: bool = False) -> None:
        self.folder, self.record, self.parts = folder, record, record.parts
        self.is_fresh = is_fresh  # this build changed it

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        record = load_record(folder / _RECORD, Record)
        return cls(folder, record) if record else None

    @classmethod
    def commit(cls, folder: Path, record: Record, previous: Self | None) -> Self:
        """Make these parts the step's output, and remove those that they replace."""
        if previous and previous.record == record:
            return previous
        save_record(folder / _RECORD, record)
        for name in list_names(folder) - {_RECORD, *(part.name for part in record.parts)}:
            (folder / name).unlink(missing_ok=True)
        return cls(folder, record, is_fresh=True)

    @property
    def digest(self) -> str:
        return digest([part.digest for part in self.parts if part.kept])

    @property
    def is_settled(self) -> bool:
        return not any(part.key.endswith(UNSETTLED) for part in self.parts)

    @property
    def kept_count(self) -> int:
        return sum(part.kept for part in self.parts)

    @property
    def drops(self) -> list[Drop]:
        return [drop for part in self.parts for drop in part.drops]

    @property
    def faults(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = defaultdict(list)
        for part in self.parts:
            for gate, pages in part.faults.items():
                found[gate] += pages
        return found

    def kept_rows(self) -> Iterator[tuple[Part, Row]]:
        parts = (part for part in self.parts if part.kept)
        return ((part, row) for part in parts for row in read_rows(self.folder / part.name) if not row.reason)

    def notes(self, kind: Any, shelf: Shelf | None = None) -> Iterator[tuple[str, Any]]:
        decode = msgspec.msgpack.Decoder(kind, dec_hook=(lambda _, data: shelf.put(data)) if shelf else None).decode
        return ((row.source_path, decode(row.note)) for _, row in self.kept_rows())

    def pages(self, reason: str = "") -> Iterator[Page]:
        """The kept ones, or those that were dropped for this reason, as they arrived."""
        for part in self.parts:
            if any(drop.reason == reason for drop in part.drops) if reason else part.kept:
                bodies = Bodies(self.folder.parent)
                rows = read_rows(self.folder / part.name)
                yield from (bodies.page_of(row) for row in rows if row.reason == reason and row.head)


def stored_pages(workspace: Workspace, corpus: str, stage: str) -> Iterator[Page]:
    """Those that a stage kept in the last build that reached it."""
    output = StepOutput.load(workspace.stages / corpus / stage)
    return output.pages() if output else iter(())


def outputs_in(corpus_folder: Path) -> list[StepOutput | None]:
    """Of every step that has run, with None for one whose record is damaged."""
    folders = (corpus_folder / name for name in list_names(corpus_folder) - {BODIES})
    return [StepOutput.load(folder) for folder in folders if _RECORD in list_names(folder)]


def remove_unused_bodies(corpus_folder: Path) -> None:
    in_use = {
        name for output in filter(None, outputs_in(corpus_folder)) for part in output.parts for name in part.body_files
    }
    for name in list_names(corpus_folder / BODIES) - in_use:
        (corpus_folder / BODIES / name).unlink(missing_ok=True)
