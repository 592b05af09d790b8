"""Transcribing and evaluating from settings, as the commands and the Python API do."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from churro_ds.common.errors import ChurroError, SettingError
from churro_ds.common.progress import Progress
from churro_ds.common.settings import Configuration, Settings
from churro_ds.common.wording import counted
from churro_ds.common.workspace import Workspace
from churro_ds.dataset.contamination import RECORD_FILE, find_seen, read_record
from churro_ds.dataset.reader import Dataset, Example, Selection
from churro_ds.engines.engine import Transcribed, estimate, transcribe
from churro_ds.engines.readings import default_folder
from churro_ds.evaluation import outputs
from churro_ds.evaluation.metrics import METRICS
from churro_ds.evaluation.outputs import as_text
from churro_ds.evaluation.results import Results, evaluate
from churro_ds.evaluation.saved_readings import EngineRun, load_runs
from churro_ds.models.costs import Budget
from churro_ds.models.settings import ModelSettings
from churro_ds.project.settings import EvaluationSettings

_MOST_NAMED = 5

_MOST_FAULTS = 50

File = str | os.PathLike[str] | None


@dataclass(frozen=True, repr=False)
class Evaluation:
    results: Results
    faults: list[str]  # bad rows and files, which were left out

    def means(self, metric: str = "nls") -> dict[str, float]:
        """Each engine's mean over languages, best first."""
        return {name: row.mean.value for name, row in self.results.overall(_check_metric(metric)).engines.items()}

    @property
    def pages(self) -> list[dict[str, Any]]:
        """A row of scores for each engine and page."""
        return list(outputs.page_rows(self.results))

    def as_text(self, metric: str = "nls") -> str:
        return as_text(self.results, _check_metric(metric), shutil.get_terminal_size((160, 0)).columns)

    def __repr__(self) -> str:
        return self.as_text()

    def save(
        self,
        *,
        json: File = None,
        csv: File = None,
        tables_csv: File = None,
        report: File = None,
        metric: str = "nls",
        worst: int = 40,
    ) -> None:
        """No file is replaced but an earlier result."""
        if json:
            outputs.write_result(Path(json), outputs.as_json(self.results, self.faults))
        if csv:
            outputs.write_result(Path(csv), outputs.pages_as_csv(self.results))
        if tables_csv:
            outputs.write_result(Path(tables_csv), outputs.tables_as_csv(self.results))
        if report:
            from churro_ds.evaluation.report import render_report

            outputs.write_result(Path(report), render_report(self.results, _check_metric(metric), worst))


def run_engines(
    configuration: Configuration,
    progress: Progress,
    choices: Sequence[object] = (),
    language: str | None = None,
    document_type: str | None = None,
    limit: int | None = None,
) -> Iterator[Transcribed | str]:
    """What each engine did, as it finishes. For an estimate, what it would cost."""
    from churro_ds.engines.registry import open_engines

    settings, model = configuration.get(Settings), configuration.get(ModelSettings)
    choices = list(choices) or _configured_engines(configuration)
    if choices == ["tesseract"] and configuration.given.keys() & ModelSettings.model_fields.keys():
        raise SettingError("The model options need --model NAME, with the gemini, openai or hybrid engine.")
    engines = open_engines(configuration, progress.say, Budget(model.cap), choices)
    dataset = Dataset(settings.out)
    examples = dataset.select(_select(configuration, language, document_type, limit), progress.say)
    folder = _readings_folder(configuration)
    for engine in engines:
        if model.model_estimate:
            yield estimate(engine, examples, folder)
        else:
            yield transcribe(engine, dataset, examples, folder, progress)


def score_readings(
    configuration: Configuration,
    progress: Progress,
    sources: Sequence[tuple[str, Path]] = (),
    language: str | None = None,
    document_type: str | None = None,
    limit: int | None = None,
) -> Evaluation:
    """A source is a name, which may be empty, and a path. With none, all saved readings are scored."""
    settings, evaluation = configuration.get(Settings), configuration.get(EvaluationSettings)
    dataset, saved = Dataset(settings.out), _readings_folder(configuration)
    selection = _select(configuration, language, document_type, limit)
    examples = dataset.select(selection, progress.say)
    if not sources and not any(saved.glob("*.jsonl")):
        raise ChurroError(f"{saved} holds no readings. Run `churro-ds transcribe` first, or name your own.")

    loaded = load_runs(sources or [("", saved)], dataset, examples)
    if loaded.has_lines and not evaluation.level and not any(run.readings for run in loaded.runs):
        examples = dataset.select(replace(selection, level="line"))
        loaded = load_runs(sources or [("", saved)], dataset, examples)
    for message in (*loaded.notes, *(f"Error: {fault}" for fault in loaded.faults[:_MOST_FAULTS])):
        progress.say(message)
    if loaded.faults[_MOST_FAULTS:]:
        progress.say(f"Error: there are {len(loaded.faults) - _MOST_FAULTS:,} more, which the JSON lists.")
    if not any(run.readings for run in loaded.runs):
        raise ChurroError(
            f"No reading is of a chosen {evaluation.split} {examples[0].level}. Check --dataset and --split."
        )
    examples = exclude_contaminated(dataset, examples, loaded.runs, evaluation, progress.say)
    with progress.task("scoring") as update:
        results = evaluate(
            dataset.location, examples, loaded.runs, evaluation.profile, settings.workers, update, evaluation.by
        )
    return Evaluation(results, loaded.faults)


def exclude_contaminated(
    dataset: Dataset,
    examples: list[Example],
    runs: list[EngineRun],
    settings: EvaluationSettings,
    notify: Callable[[str], None],
) -> list[Example]:
    """The pages to score. A trained model gets no test score on pages that it has seen in training.

    A page that is left out is left out for every engine, so that they stay comparable.
    """
    if settings.read_by and read_record(settings.read_by) is None:
        raise ChurroError(f"{settings.read_by} has no {RECORD_FILE}. Give --read-by a folder from `churro-ds train`.")
    known = find_seen(settings.read_by, dataset, examples) if settings.read_by else {}
    split, left_out = examples[0].shard.split, set[str]()
    for run in runs:
        seen = known | {page: reading.seen for page, reading in run.readings.items() if reading.seen}
        if not seen:
            continue
        count = f"{run.name} has seen {len(seen):,} of the {counted(len(examples), f'{split} page')} in its training"
        if settings.unseen_only:
            notify(f"{count}. They are left out.")
            left_out.update(seen)
        elif split == "test":
            named = "".join(f"  {page} {seen[page]}\n" for page in sorted(seen)[:_MOST_NAMED])
            raise ChurroError(f"{count}, so it gets no test score:\n{named}Give --unseen-only to score the others.")
        else:
            notify(f"{count}, so this is no test score.")
    if len(left_out) == len(examples):
        raise ChurroError(f"No {split} page is left that the models have not seen.")
    for run in runs:
        run.readings = {page: reading for page, reading in run.readings.items() if page not in left_out}
    return [example for example in examples if example.id not in left_out]


def _check_metric(metric: str) -> str:
    if metric not in METRICS:
        raise ChurroError(f"There is no metric {metric!r}. Give one of {', '.join(METRICS)}.")
    return metric


def _readings_folder(configuration: Configuration) -> Path:
    workspace = Workspace(configuration.get(Settings).workspace)
    return configuration.get(EvaluationSettings).readings or default_folder(workspace)


def _select(
    configuration: Configuration, language: str | None, document_type: str | None, limit: int | None
) -> Selection:
    if limit is not None and limit < 1:
        raise SettingError("limit: give a number of pages, from 1.")
    settings = configuration.get(EvaluationSettings)
    level = settings.level or Dataset(configuration.get(Settings).out).usual_level(settings.split)
    return Selection(settings.split, language, document_type, limit, level, settings.where)


def _configured_engines(configuration: Configuration) -> list[str]:
    """A model named only in the environment or the project file is meant for builds, so it is not asked here."""
    if "model" in configuration.given and "engine" not in configuration.given:
        return ["openai" if configuration.get(ModelSettings).model_url else "gemini"]
    return configuration.get(EvaluationSettings).engines or ["tesseract"]
