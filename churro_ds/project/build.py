"""A whole build, as the command and the Python API run it, and the record by which the workbench can repeat it."""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from msgspec import Struct
from pydantic import SecretStr

from churro_ds.common.cache_files import load_record, save_record
from churro_ds.common.code_versions import package_version
from churro_ds.common.errors import ChurroError, is_lack_of_space
from churro_ds.common.progress import Progress
from churro_ds.common.wording import counted
from churro_ds.common.workspace import Workspace
from churro_ds.curation.decisions import Decision, ReviewSettings
from churro_ds.curation.errors import CorpusError
from churro_ds.curation.manifest import SPLITS, CorpusStatus, find_manifest
from churro_ds.curation.selection import WhereSettings
from churro_ds.dataset.result import BuildResult
from churro_ds.dataset.stage import DATASET
from churro_ds.dataset.swap import OutputFolder
from churro_ds.models.settings import ModelSettings
from churro_ds.pipeline.build import Build, Recipe, open_build
from churro_ds.pipeline.corpus import build_corpus
from churro_ds.pipeline.dataset import DatasetRun
from churro_ds.project.recipe import build_groups
from churro_ds.report.wording import some_of
from churro_ds.sources.acquisition.costs import cost_of, describe_costs, describe_download
from churro_ds.sources.entries.entry import Entry, id_in_original, is_from_original
from churro_ds.sources.entries.selection import choose_entries
from churro_ds.sources.listing.folders import mirror_folder
from churro_ds.sources.stages.source import SOURCE, OriginalSettings, SourceSettings
from churro_ds.stages.correct.stage import CORRECTED

ADVICE = "Build once in the usual way, and the workbench will show the result."


@contextmanager
def start_build(recipe: Recipe, progress: Progress, *, wait: bool = False) -> Iterator[Build]:
    settings = recipe.settings
    OutputFolder(settings.out, Workspace(settings.workspace)).previous()  # refuses a foreign folder before any work
    _refuse_own_output(recipe)
    recipe = _without_unselected(recipe, progress)
    _announce_downloads(recipe, progress)
    try:
        with open_build(recipe, progress, wait=wait) as build:
            _announce_original(build)
            yield build
    except OSError as error:
        if not is_lack_of_space(error):
            raise
        raise ChurroError(
            f"The disk is full ({error}). The last dataset is whole. Free some space, perhaps with "
            "`churro-ds workspace prune`, and the next build resumes from here."
        ) from error


def run_build(build: Build) -> BuildResult | None:
    """Nothing for an estimate, which takes each corpus only as far as the model and adds up what that would ask."""
    if build.recipe.configuration.get(ModelSettings).model_estimate:
        for entry in build.recipe.entries:
            for result in build_corpus(build, entry, CORRECTED.name):
                if isinstance(result, CorpusStatus):
                    build.progress.say(f"{entry.name} is left out of the estimate: {result.message}")
        return None
    entries, done = build.recipe.entries, []
    with build.progress.task("corpora") as update:

        def finish(entry: Entry) -> None:
            done.append(list(build_corpus(build, entry))[-1])
            update(len(done), len(entries))

        build.for_each(entries, finish)
    run = DatasetRun(build)
    *_, last = run.results()
    record_build(build.recipe, build.workspace)
    return result_of(run, is_fresh=last.is_fresh)


def result_of(run: DatasetRun, *, is_fresh: bool) -> BuildResult:
    """Once the run has reached the dataset."""
    result = run.collection.result_of(DATASET)
    return result if is_fresh else replace(result, is_unchanged=True, notices=[])


def _refuse_own_output(recipe: Recipe) -> None:
    out = recipe.settings.out.resolve()
    for entry in recipe.entries:
        if any(one.host == "local" and Path(one.url).resolve().is_relative_to(out) for one in entry.upstream):
            raise ChurroError(f"{entry.name} lies in {out}, which this build would replace. Give another --out.")


def _without_unselected(recipe: Recipe, progress: Progress) -> Recipe:
    """A user's folder costs no download, and may hold more than its entry says, so its pages decide."""

    def reads_anyway(entry: Entry, verdict: bool | None) -> bool:
        return entry.host == "local" or (verdict is None and (recipe.are_named or not id_in_original(entry)))

    where = recipe.configuration.get(WhereSettings).selection
    entries, silent = choose_entries(recipe.entries, where, reads_anyway)
    if len(entries) < len(recipe.entries):
        rest = f" Left out for stating no value, unless you name them: {some_of(silent)}." if silent else ""
        progress.say(f"{len(entries):,} of the {counted(len(recipe.entries), 'corpus')} can match {where}.{rest}")
    return replace(recipe, entries=entries)


def _announce_downloads(recipe: Recipe, progress: Progress) -> None:
    """Where the user may not expect them: for the whole catalogue, and for a mere estimate."""
    settings, is_estimate = recipe.settings, recipe.configuration.get(ModelSettings).model_estimate
    if settings.offline or (recipe.are_named and not is_estimate):
        return
    downloads, mirror = Workspace(settings.workspace).downloads, recipe.configuration.get(SourceSettings).mirror
    costs = [cost_of(entry, downloads, mirror) for entry in recipe.entries]
    if amount := describe_download(costs):
        estimate = f"The estimate needs the pages, so it first downloads {amount}."
        progress.say(estimate if is_estimate else describe_costs(costs))


def _announce_original(build: Build) -> None:
    """A corpus whose upstream turns out to give nothing is announced when that shows."""
    configuration, open_release = build.recipe.configuration, build.shared[SOURCE.name]
    is_filling, mirror = (
        configuration.get(OriginalSettings).fill_from_original,
        configuration.get(SourceSettings).mirror,
    )
    ids = {
        id_in_original(entry)
        for entry in build.recipe.entries
        if is_from_original(entry) or (is_filling and entry.is_manual and not mirror_folder(entry, mirror))
    }
    if ids - {""} and not build.recipe.settings.offline:
        with suppress(CorpusError):  # each of those corpora fails with the cause
            release = open_release()
            index = release.index(SPLITS)
            rows = sum(count for each, count in index.count_rows().items() if each in ids)
            release.announce(counted(rows, "page"), index.holding(ids))


class LastBuild(Struct):
    release: str  # of the code that packed it
    folder: str  # that relative paths start from
    out: str
    build_id: str  # of the dataset that it left
    steps: list[str]
    decisions_file: str
    decisions: list[Decision]
    packed: bytes  # the entries and settings
    recognisers: dict[str, str] = {}  # by corpus, where a source names its own


def _path(workspace: Workspace) -> Path:
    return workspace.release / "last-build"


def steps_of(recipe: Recipe) -> list[str]:
    return [name for stage in recipe.stages for name in (stage.name, *(gate.name for gate in stage.gates))]


def _build_id(out: Path) -> str:
    manifest = find_manifest(out)
    return manifest.build_id if manifest else ""


def record_build(recipe: Recipe, workspace: Workspace) -> None:
    groups = (recipe.configuration.get(group) for group in build_groups(recipe.stages))
    given = ((name, getattr(group, name)) for group in groups for name in sorted(group.model_fields_set))
    values = {name: value for name, value in given if not isinstance(value, SecretStr)}
    packed = b""
    with suppress(pickle.PicklingError, AttributeError, TypeError):  # a program's own stage may take any object
        packed = pickle.dumps((list(recipe.entries), values, recipe.are_named))
    out, review = recipe.settings.out.absolute(), recipe.configuration.get(ReviewSettings)
    record = LastBuild(
        release=package_version(),
        folder=str(Path.cwd()),
        out=str(out),
        build_id=_build_id(out),
        steps=steps_of(recipe),
        decisions_file=str(review.decisions),
        decisions=review.decided,
        packed=packed,
        recognisers={entry.name: entry.recogniser for entry in recipe.entries if entry.recogniser},
    )
    if record != last_build(workspace):
        save_record(_path(workspace), record)


def last_build(workspace: Workspace) -> LastBuild | None:
    return load_record(_path(workspace), LastBuild)


def decisions_in_use(workspace: Workspace, review: ReviewSettings) -> Path:
    """Unless one is named, the file of the last build: a rebuild with another would undo that review."""
    last = None if "decisions" in review.model_fields_set else last_build(workspace)
    used = Path(last.folder, last.decisions_file) if last else review.decisions
    return used if used.exists() and used.absolute() != review.decisions.absolute() else review.decisions


def require_repeatable(workspace: Workspace) -> LastBuild:
    last = last_build(workspace)
    if last is None or last.release != package_version() or not last.packed:
        raise ChurroError(f"This workspace has no record of a build by this version of churro-ds. {ADVICE}")
    if not Path(last.folder).is_dir() or last.build_id != _build_id(Path(last.out)):
        raise ChurroError(f"{last.out} has been moved or rebuilt by other means, such as Dagster. {ADVICE}")
    return last
