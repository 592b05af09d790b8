"""The finished text of the annotations at a path. The build's stages that need no scan run here, without a cache."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice, takewhile
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from churro_ds.common.errors import RunError
from churro_ds.common.settings import Configuration, Settings
from churro_ds.curation.page import Drop, Page
from churro_ds.curation.stage import PageStage, ReadingStage, Stage
from churro_ds.pipeline.arguments import Binder, BoundFunction
from churro_ds.pipeline.pool import Died, LocalPool
from churro_ds.pipeline.steps import apply
from churro_ds.project.sources import entries_of
from churro_ds.project.stages import BUILT_IN
from churro_ds.sources.entries.entry import Entry
from churro_ds.sources.entries.entry_file import with_encoding
from churro_ds.sources.reading.discovery import is_one_file, read_path
from churro_ds.stages.filter import FILTERED
from churro_ds.stages.normalise.conventions import select_rules

_PAGES_BEFORE_WORKERS = 500  # they take about as long as starting a worker and loading its models
_BATCH = 50

_Item = tuple[Page | Drop, Any]  # with the page's survey, or its part of a plan


def finish_pages(
    path: Path,
    entry: Entry,
    stages: Sequence[Stage] = BUILT_IN,
    configuration: Configuration | None = None,
    *,
    with_tags: bool = False,
) -> Iterator[Page | Drop]:
    """Each page with a source path that starts with `path`."""
    configuration = configuration or Configuration(is_isolated=True)
    binder, workers = Binder(configuration, stages, is_preview=True), configuration.get(Settings).workers
    is_alone = is_one_file(path)
    for result in _run_stages(text_stages(stages, with_tags=with_tags), read_path(path, entry), binder, entry, workers):
        yield (
            result
            if is_alone or isinstance(result, Drop)
            else replace(result, source_path=str(path / result.source_path))
        )


def entry_for_reading(
    configuration: Configuration,
    corpus: str | None,
    order: str | None,
    conventions: Sequence[str],
    encoding: str | None = None,
) -> Entry:
    entry = entries_of(configuration, [corpus])[0] if corpus else Entry(name="text")
    select_rules(conventions)
    changes = {"reading_order": order or entry.reading_order, "conventions": (*entry.conventions, *conventions)}
    return (with_encoding(entry, encoding) if encoding else entry).model_copy(update=changes)


def text_stages(stages: Sequence[Stage], *, with_tags: bool) -> list[PageStage]:
    """The page stages before `filtered` that need no build.

    `tagged` must see all pages before it gives the first, so it is left out unless it is wanted or a stage follows.
    """
    before_filter = takewhile(lambda stage: stage.name != FILTERED.name, stages)
    per_page = (
        stage for stage in before_filter if isinstance(stage, PageStage) and not isinstance(stage, ReadingStage)
    )
    chosen = [stage for stage in per_page if not stage.needs_build]
    return chosen[:-1] if chosen[-1].plan and not with_tags else chosen


@dataclass(frozen=True)
class _Corpus:
    """As much of a `Corpus` as a stage that needs no build may use."""

    name: str
    surveyed: Sequence[tuple[Page, Any]]

    def pages(self) -> Iterator[Page]:
        return (page for page, _ in self.surveyed)

    def surveys(self) -> dict[str, Any]:
        return {page.source_path: survey for page, survey in self.surveyed}


def _run_stages(
    stages: Sequence[PageStage], results: Iterable[Page | Drop], binder: Binder, entry: Entry, workers: int
) -> Iterator[Page | Drop]:
    """Pages stream through, except that a stage with a plan must see them all first."""
    items: Iterable[_Item] = ((result, None) for result in results)
    works: dict[str, BoundFunction] = {}
    for stage in stages:
        if stage.plan:
            survey = binder.bind(stage.survey, entry) if stage.survey else None
            surveyed = list(_map(partial(_advance, works, survey), items, workers))
            corpus = _Corpus(entry.name, [(page, found) for page, found in surveyed if isinstance(page, Page)])
            planned = binder.bind(stage.plan, entry)(corpus).by_page
            items, works = [(result, planned.get(result.source_path)) for result, _ in surveyed], {}
        works[stage.name] = binder.bind(stage.work, entry)
    return (result for result, _ in _map(partial(_advance, works, None), items, workers))


def _advance(works: dict[str, BoundFunction], survey: BoundFunction | None, item: _Item) -> _Item:
    result, planned = item
    for name, work in works.items():
        if isinstance(result, Page):
            result, planned = apply(name, work, result, planned), None
    return result, survey(result) if survey and isinstance(result, Page) else None


def _map(function: Callable[[_Item], _Item], items: Iterable[_Item], workers: int) -> Iterator[_Item]:
    """In order. Workers start only once the input has proved long."""
    rest = iter(items)
    yield from map(function, islice(rest, _PAGES_BEFORE_WORKERS if workers > 1 else None))
    batches = enumerate(iter(lambda: list(islice(rest, _BATCH)), []))
    finished, wanted = {}, 0
    for (number, batch), done in LocalPool(workers).map(partial(_map_batch, function), batches):
        if isinstance(done, Died):
            raise RunError(f"A worker died on {batch[0][0].source_path} or on one of the pages after it.")
        finished[number] = done
        while wanted in finished:
            yield from finished.pop(wanted)
            wanted += 1


def _map_batch(function: Callable[[_Item], _Item], task: tuple[int, list[_Item]]) -> list[_Item]:
    return list(map(function, task[1]))
