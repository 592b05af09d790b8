"""The commands that run and score OCR engines: `transcribe`, `evaluate` and `score`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from churro_ds.cli import options
from churro_ds.cli.options import SettingsCommand
from churro_ds.common.wording import counted

if TYPE_CHECKING:
    from churro_ds.common.settings import SettingsGroup


_NEW_FILE = click.Path(dir_okay=False, path_type=Path)


_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def _model_groups() -> list[type["SettingsGroup"]]:
    from churro_ds.models.settings import ModelSettings

    return [ModelSettings]


@click.command(cls=SettingsCommand, groups=_model_groups, leave_out={"model_jobs"})
@click.option(
    "--engine",
    "engines",
    multiple=True,
    metavar="KIND[:MODEL]",
    help="tesseract, lines, transformers, gemini, openai, hybrid, or your own as FILE.py:NAME; may be repeated. "
    "[default: that of --model, else tesseract]",
)
@options.dataset
@options.split
@options.level
@options.language
@options.document_type
@options.where
@options.limit
@click.option(
    "--readings",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder to save readings in. [default: kept/readings in the workspace]",
)
@options.workspace
@options.workers
@click.option("--tesseract-language", metavar="CODES", help="Such as fra+lat, for every page. [default: the page's]")
@click.option("--tesseract-psm", type=int, metavar="N", help="Tesseract's page segmentation mode. [default: 3]")
@options.ocr_models
@click.option("--word-list/--no-word-list", default=None, help="Let `lines` correct words with a list from train.")
@click.option("--lexicon", metavar="FILE", help="More words for that list, one to a line.")
@options.prompt
def transcribe_command(
    engines: tuple[str, ...],
    dataset: Path | None,
    language: str | None,
    document_type: str | None,
    limit: int | None,
    **given: Any,
) -> None:
    """Run an engine over a split and save its readings.

    Each reading is saved as it arrives. Run the command again to go on, or to try the failed pages again.
    """
    from churro_ds.common.settings import Configuration
    from churro_ds.common.terminal import TerminalProgress
    from churro_ds.engines.engine import Transcribed
    from churro_ds.evaluation.api import run_engines

    configuration = Configuration({**given, "out": dataset, "engine": engines or None})
    has_failed = False
    for outcome in run_engines(configuration, TerminalProgress(), (), language, document_type, limit):
        click.echo(outcome)
        has_failed |= isinstance(outcome, Transcribed) and outcome.is_fruitless
    if has_failed:
        raise SystemExit(1)


@click.command()
@click.argument("sources", nargs=-1, metavar="[[NAME=]READINGS]...")
@options.dataset
@options.split
@options.level
@options.language
@options.document_type
@options.where
@options.limit
@options.profile
@click.option("--by", multiple=True, metavar="KEY", help="Add a table by this key of --where. May be repeated.")
@click.option(
    "--metric",
    type=click.Choice(["nls", "cer", "wer", "word_recall", "char_similarity"], False),
    default="nls",
    help="The one shown by language. [default: nls]",
)
@click.option("--json", "as_json", is_flag=True, help="Print every figure as JSON instead of tables.")
@click.option("--csv", "pages_csv", type=_NEW_FILE, help="Write a row for each page and engine.")
@click.option("--tables-csv", type=_NEW_FILE, help="Write a row for each cell of every metric's tables.")
@click.option("--report", "--html", type=_NEW_FILE, help="Write an HTML report, worst pages first.")
@click.option("--worst", type=click.IntRange(min=0), default=40, metavar="N", help="Scans in the report. [default: 40]")
@click.option("--read-by", metavar="DIR", help="The model from `train` that made readings which another tool saved.")
@click.option("--unseen-only", is_flag=True, default=None, help="Leave out the pages that a trained model has seen.")
@options.workspace
@options.workers
def evaluate_command(
    sources: tuple[str, ...],
    dataset: Path | None,
    language: str | None,
    document_type: str | None,
    limit: int | None,
    by: tuple[str, ...],
    metric: str,
    as_json: bool,
    pages_csv: Path | None,
    tables_csv: Path | None,
    report: Path | None,
    worst: int,
    **given: Any,
) -> None:
    """Score saved readings of one or many engines.

    READINGS is a JSONL file with `example_id` and `text`, or a folder of text, ALTO or PAGE files named after their
    pages. With none, all that `transcribe` saved is scored. Bad rows are named and left out, and the exit status is 1.
    """
    from churro_ds.common.settings import Configuration
    from churro_ds.common.terminal import TerminalProgress
    from churro_ds.evaluation import outputs
    from churro_ds.evaluation.api import score_readings

    files = [path for path in (pages_csv, tables_csv, report) if path]
    if len({path.resolve() for path in files}) < len(files):
        raise click.UsageError("--csv, --tables-csv and --report each need a file of their own.")
    for path in files:
        outputs.check_replaceable(path)
    progress, configuration = TerminalProgress(), Configuration({**given, "out": dataset, "by": by or None})
    named = list(map(_name_and_path, sources))
    evaluation = score_readings(configuration, progress, named, language, document_type, limit)
    if as_json:
        click.echo(outputs.as_json(evaluation.results, evaluation.faults), nl=False)
    else:
        click.echo(evaluation.as_text(metric))
    evaluation.save(csv=pages_csv, tables_csv=tables_csv, report=report, metric=metric, worst=worst)
    if report:
        progress.say(f"Report: {report}")
    if evaluation.faults:
        raise SystemExit(1)


def _name_and_path(source: str) -> tuple[str, Path]:
    name, _, path = source.partition("=")
    return (name, Path(path).expanduser()) if path and not Path(source).exists() else ("", Path(source))


@click.command()
@click.argument("gold", type=_FILE)
@click.argument("prediction", type=_FILE)
@options.profile
@click.option("--language", metavar="CODE", help="The page's language. `churro` folds Arabic only for ara and fas.")
@click.option("--json", "as_json", is_flag=True, help="Print the scores as JSON, unrounded.")
def score_command(gold: Path, prediction: Path, profile: str | None, language: str | None, as_json: bool) -> None:
    """Score one reading against its transcript.

    GOLD and PREDICTION are text files. ALTO, PAGE and hOCR files are read too.
    """
    import msgspec

    from churro_ds.evaluation.metrics import METRICS
    from churro_ds.evaluation.single_page import score

    scores = score(gold, prediction, profile=profile, language=language)
    if as_json:
        click.echo(msgspec.json.encode(scores))
        return
    for metric, title in METRICS.items():
        click.echo(f"{title:<34}{getattr(scores, metric):8.4f}")
    characters, words = counted(scores.reference_characters, "character"), counted(scores.reference_words, "word")
    click.echo(f"The transcript has {characters} and {words}.")
    remarks = {
        "The reading is empty.": scores.is_empty,
        "The reading loops.": scores.is_looping,
        "The words are there, but in another order.": scores.has_order_problem,
    }
    for remark in (remark for remark, applies in remarks.items() if applies):
        click.echo(remark)
