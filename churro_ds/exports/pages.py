"""What the exports share: choosing the pages, writing them in workers, and recording their provenance."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from churro_ds.common.digests import digest
from churro_ds.common.wording import counted
from churro_ds.curation.errors import PageError
from churro_ds.curation.manifest import SPLITS
from churro_ds.dataset.reader import Dataset, Example, LoadedExample, Selection
from churro_ds.pipeline.pool import Died, Pool
from churro_ds.sources.listing.own_output import COMMENT_PREFIX

Rows = list[dict[str, Any]]

_UNPLACED = {"polygon": (), "baseline": (), "confidence": None}


class PageOutput(Struct, frozen=True):
    """What a worker made of one page."""

    rows: Rows
    skipped_lines: int = 0
    fault: str = ""
    unsure_lines: int = 0  # among the skipped ones
    is_shrunk: bool = False  # cut from the dataset's image, though the scan was larger


@dataclass
class ExportCounts:
    pages: int = 0
    rows: int = 0
    skipped_lines: int = 0  # with no usable polygon
    unsure_lines: int = 0  # under the least confidence
    shrunk: int = 0
    machine_read: int = 0  # pages
    faults: list[str] = field(default_factory=list)


def training_pages(
    dataset: Dataset, selection: Selection, notify: Callable[[str], None] = lambda _: None
) -> Iterator[Example]:
    """Leaves out any page that a later split has too, as a dataset that we did not build may."""
    seen = dataset.ids(SPLITS[SPLITS.index(selection.split) + 1 :])
    for example in dataset.stream(selection, notify):
        if example.id not in seen:
            seen.add(example.id)
            yield example


def file_stem(name: str) -> str:
    """Our own ids and codes are safe as they are. Another dataset's may hold a slash."""
    safe = re.sub(r"[^\w-]", "_", name)[:60]
    return name if re.fullmatch(r"\w[\w-]{0,150}", name, re.ASCII) else f"{safe}-{digest(name)[:12]}"


def write_pages(
    write: Callable[[LoadedExample], PageOutput],
    loaded: Iterable[LoadedExample],
    index: Path,
    pool: Pool,
    advance: Callable[[int], None],
    min_confidence: float | None = None,
) -> ExportCounts:
    """`write` saves a page's images in a worker. Its rows go to `index` in the dataset's order, so reruns agree."""
    exported = ExportCounts()
    waiting: dict[int, PageOutput] = {}
    next_number = 0
    with index.open("wb") as file:
        for (number, page), result in pool.map(partial(_attempt, write, min_confidence or 0), enumerate(loaded)):
            waiting[number] = (
                PageOutput([], fault=f"{page.example.id} killed its worker") if isinstance(result, Died) else result
            )
            while written := waiting.pop(next_number, None):
                next_number += 1
                file.write(msgspec.json.Encoder().encode_lines(written.rows))
                exported.pages += bool(written.rows)
                exported.machine_read += any(row.get("is_machine_read") for row in written.rows)
                exported.rows += len(written.rows)
                exported.skipped_lines += written.skipped_lines - written.unsure_lines
                exported.unsure_lines += written.unsure_lines
                exported.shrunk += written.is_shrunk
                exported.faults += [written.fault] if written.fault else []
            advance(next_number)
    return exported


def provenance(example: Example) -> dict[str, Any]:
    return example.provenance.to_row()


def provenance_comment(example: Example) -> str:
    """For the exported file itself, which may be copied without the index. It is ASCII, as PNG's text chunk needs."""
    return COMMENT_PREFIX + json.dumps(asdict(example.provenance))


def describe_left_out(exported: ExportCounts, what_follows: str = "Left out") -> Iterator[str]:
    yield from (f"Left out: {fault}" for fault in exported.faults)
    if exported.skipped_lines:
        yield f"{what_follows}: {counted(exported.skipped_lines, 'line')} with no usable polygon on the image."
    if exported.unsure_lines:
        yield f"{what_follows}: {counted(exported.unsure_lines, 'line')} under --min-confidence."


def _attempt(write: Callable[[LoadedExample], PageOutput], least: float, task: tuple[int, LoadedExample]) -> PageOutput:
    def is_unsure(line: dict[str, Any]) -> bool:
        """A corpus's own polygon has no confidence. Rounding undoes the 32 bits in which one is stored."""
        return bool(line["polygon"]) and line["confidence"] is not None and round(line["confidence"], 3) < least

    page = task[1]
    lines = [line | _UNPLACED if is_unsure(line) else line for line in page.lines]
    try:
        return replace(write(replace(page, lines=lines)), unsure_lines=sum(map(is_unsure, page.lines)))
    except PageError as error:
        return PageOutput([], fault=str(error))
