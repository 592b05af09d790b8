"""The interface of an engine, and running one over the pages that it has not read yet."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from msgspec.structs import replace

from churro_ds.common.digests import digest, digest_bytes
from churro_ds.common.wording import counted
from churro_ds.curation.page import Line
from churro_ds.dataset.contamination import find_seen
from churro_ds.dataset.reader import Dataset, Example, LoadedExample, with_images
from churro_ds.engines.readings import Reading, match_images, open_journal, read_journal
from churro_ds.models.costs import format_dollars
from churro_ds.models.messages import Replied

if TYPE_CHECKING:
    from churro_ds.common.progress import Progress

MOST_OUTPUT_TOKENS = 20_000  # the paper's limit for a page
WORKER_DIED = "Its worker process died."

# The engine never saw these pages, so nothing is recorded of them.
_UNTRIED = {
    "over-budget": "not sent, to stay within the cap. Run again to go on, or raise --model-budget.",
    "pending": "waiting in a batch job. Run again to collect the answers.",
}
_MOST_CAUSES = 10


class Engine(ABC):
    """A subclass sets `name` and `setup` and gives `read`. The rest has defaults."""

    name: str
    setup: dict[str, Any]
    """Every setting that can change a reading. Another setup gets another file."""

    folder: Path | None = None
    """Where its model lies on this machine, with the record of its training if it has one."""

    finds_lines = False
    """Whether `read_placed` gives lines."""

    def variant_for(self, example: Example) -> str:
        """What the engine chooses page by page. A page is read again when this changes."""
        return ""

    @abstractmethod
    def read(self, inputs: Iterable[LoadedExample]) -> Iterator[Reading]:
        """A reading for each page, in the order in which they finish. A page that fails has that as its outcome."""

    def read_placed(self, inputs: Iterable[LoadedExample]) -> Iterator[tuple[Reading, list[Line]]]:
        """Each reading with its lines, in the pixels of its example's `size`."""
        return ((reading, []) for reading in self.read(inputs))

    def estimate(self, inputs: Iterable[LoadedExample]) -> str:
        """What reading them would cost. Nothing is sent."""
        return "it costs nothing"

    def close(self) -> None:  # noqa: B027
        """Releases its model or connection. Workers belong to the pool."""


@dataclass(frozen=True)
class Transcribed:
    """What one run of an engine did."""

    engine: str
    path: Path
    kept: int  # pages read by an earlier run
    outcomes: Counter[str]
    failures: dict[str, list[str]]  # ids by cause
    cost: float

    @property
    def is_fruitless(self) -> bool:
        """No page has a reading, and none waits in a batch job."""
        return not (self.kept or any(self.outcomes[outcome] for outcome in (*get_args(Replied), "pending")))

    def __str__(self) -> str:
        counts = [f"{count:,} {outcome}" for outcome, count in self.outcomes.most_common()]
        if self.kept:
            counts.append(f"{self.kept:,} read before")
        cost = f" The new readings cost {format_dollars(self.cost)}." if self.cost else ""
        lines = [f"{self.engine}: {', '.join(counts)}.{cost}"]
        for cause, ids in list(self.failures.items())[:_MOST_CAUSES]:
            lines.append(f"  Failed on {ids[0]}{f' and {len(ids) - 1:,} more' if ids[1:] else ''}: {cause}")
        lines += [f"  {self.outcomes[name]:,} {advice}" for name, advice in _UNTRIED.items() if self.outcomes[name]]
        return "\n".join([*lines, f"Readings: {self.path}"] if self.path.exists() else lines)


def transcribe(
    engine: Engine, dataset: Dataset, examples: list[Example], folder: Path, progress: "Progress"
) -> Transcribed:
    path = journal_path(engine, folder)
    outcomes: Counter[str] = Counter()
    failures: dict[str, list[str]] = {}
    cost = 0.0
    with open_journal(path) as (earlier, append), closing(engine), progress.task(engine.name) as update:
        unread = {example.id: example for example in _unread(engine, examples, earlier)}
        seen = find_seen(engine.folder, dataset, list(unread.values())) if engine.folder else {}
        for reading in engine.read(with_images(unread.values())):
            if reading.outcome not in _UNTRIED:
                variant, how_seen = engine.variant_for(unread[reading.example_id]), seen.get(reading.example_id, "")
                append(replace(reading, engine=engine.name, setup=engine.setup, variant=variant, seen=how_seen))
                if reading.has_failed:
                    failures.setdefault(reading.detail, []).append(reading.example_id)
            outcomes[reading.outcome] += 1
            cost += reading.cost or 0
            update(outcomes.total(), len(unread))
    return Transcribed(engine.name, path, len(examples) - len(unread), outcomes, failures, cost)


def estimate(engine: Engine, examples: list[Example], folder: Path) -> str:
    unread = _unread(engine, examples, read_journal(journal_path(engine, folder)))
    cost = engine.estimate(with_images(unread))
    return f"{engine.name} would read {len(unread):,} of {counted(len(examples), 'page')}: {cost}."


def journal_path(engine: Engine, folder: Path) -> Path:
    name = re.sub(r"[^\w.+-]+", "-", engine.name).strip("-.")[-80:]
    return folder / f"{name}-{digest(engine.name, engine.setup)[:8]}.jsonl"


def blank_reading(loaded: LoadedExample) -> Reading:
    """A reading with no text yet. It identifies the page and its image, so an engine need keep neither."""
    example = loaded.example
    return Reading(example_id=example.id, image=digest_bytes(loaded.image), shard=example.shard.stamp)


def failed_reading(loaded: LoadedExample, detail: str) -> Reading:
    return replace(blank_reading(loaded), outcome="failed", detail=detail)


def _unread(engine: Engine, examples: list[Example], earlier: list[Reading]) -> list[Example]:
    current = match_images(earlier, examples, {})

    def is_read(example: Example) -> bool:
        reading = current.get(example.id)
        if reading is None or reading.has_failed:
            return False
        # With no variant at hand, as when a language's model was removed, a new try could only fail.
        return engine.variant_for(example) in ("", reading.variant)

    return [example for example in examples if not is_read(example)]
