"""The commands for a finished build: `review`, `compare` and `publish`."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

import click

from churro_ds.cli import options

if TYPE_CHECKING:
    from churro_ds.compare.comparison import Comparison
    from churro_ds.compare.inputs import ComparedDataset


_REPORT = Path("comparison.html")
_NOTES_SHOWN = 10


@click.command()
@click.argument("page_id", required=False)
@options.workspace
@click.option("--dataset", type=options.existing_folder, help="Open this finished dataset instead, to read only.")
@click.option(
    "--decisions",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file that keeps your decisions. [default: the last build's, or churro-ds-decisions.jsonl]",
)
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="On 127.0.0.1. [default: any free one]")
@click.option("--spot-checks", type=click.IntRange(0), default=5, metavar="N", help="Pages a corpus. [default: 5]")
def review_command(
    page_id: str | None,
    workspace: str | None,
    dataset: Path | None,
    decisions: Path | None,
    port: int,
    spot_checks: int,
) -> None:
    """Find, look at and correct pages, in a browser.

    It opens on the queue of suspect pages, or on the page whose example_id is PAGE_ID. Each decision is saved at once,
    and applies from the next build on.
    """
    from churro_ds.common.settings import Settings
    from churro_ds.common.terminal import TerminalProgress
    from churro_ds.common.workspace import Workspace
    from churro_ds.curation.decisions import ReviewSettings
    from churro_ds.curation.manifest import FILE_NAME
    from churro_ds.project.build import decisions_in_use
    from churro_ds.review.server import ReviewServer
    from churro_ds.review.workbench import Workbench

    if page_id and not dataset and (Path(page_id) / FILE_NAME).is_file():
        dataset, page_id = Path(page_id), None
    settings, progress = options.settings_from(Settings, workspace=workspace), TerminalProgress()
    built = Workspace(settings.workspace)
    decisions = decisions_in_use(built, options.settings_from(ReviewSettings, decisions=decisions))
    with progress.bars:
        if dataset:
            workbench = Workbench.on_dataset(dataset)
        else:
            workbench = Workbench.open(built, settings.out, decisions, spot_checks, progress)
    place = f"#/browse?{urlencode({'page': workbench.session.index.entry(page_id).id})}" if page_id else ""
    with ReviewServer(workbench, port) as server, suppress(KeyboardInterrupt):
        click.echo(f"Review at {server.url}{place}")
        if workbench.session.journal:
            click.echo(f"Decisions go to {decisions} and apply on the next build. Ctrl-C stops.")
        else:
            click.echo(f"{workbench.session.source.folder} is open to read only. Ctrl-C stops.")
        server.serve_forever()
    if workbench.rebuild:
        workbench.rebuild.stop()


@click.command()
@click.argument("a")
@click.argument("b")
@click.option("--json", "as_json", is_flag=True, help="Print every corpus, unmatched page and differing pair as JSON.")
@click.option(
    "--report",
    type=click.Path(dir_okay=False, path_type=Path),
    help=f"The web page with the worst pairs. [default: {_REPORT}, and none with --json]",
)
@click.option("--original", metavar="DIR", help="Read the original Churro-DS from this copy instead of the Hub.")
@options.workspace
@options.offline
def compare_command(a: str, b: str, as_json: bool, report: Path | None, **given: Any) -> None:
    """Compare two datasets, corpus by corpus.

    A and B are folders of datasets. Either may be `original`, for the original Churro-DS.
    """
    from churro_ds.compare import output
    from churro_ds.compare.comparison import compare

    if not (report or as_json) and _REPORT.exists() and not output.is_report(_REPORT):
        raise click.UsageError(f"{_REPORT} exists and is no report of this command. Name a file with --report.")
    comparison = compare(*_read_both(a, b, given))
    if as_json:
        click.echo(output.as_json(comparison))
    else:
        _print_comparison(comparison)
    if report or not as_json:
        output.write_report(comparison, report or _REPORT)
        click.echo(f"{report or _REPORT} shows the worst pairs side by side.", err=as_json)


def _read_both(a: str, b: str, given: dict[str, Any]) -> tuple["ComparedDataset", "ComparedDataset"]:
    from churro_ds.common.settings import Configuration, Settings
    from churro_ds.common.workspace import Workspace
    from churro_ds.compare.inputs import read_folder, read_hub
    from churro_ds.curation.paper import ORIGINAL
    from churro_ds.sources.original.release import Release
    from churro_ds.sources.stages.source import OriginalSettings

    if a == b == ORIGINAL:
        raise click.UsageError(f"Only one side can be `{ORIGINAL}`. Write ./{ORIGINAL} for a folder of that name.")
    if ORIGINAL not in (a, b):
        return read_folder(Path(a)), read_folder(Path(b))
    configuration = Configuration(given)
    settings, copy = configuration.get(Settings), configuration.get(OriginalSettings).original
    ours = read_folder(Path(b if a == ORIGINAL else a))
    if copy:
        theirs = read_folder(copy)
    else:
        workspace = Workspace(settings.workspace)
        workspace.create()
        release = Release(workspace.downloads, None, settings.offline, lambda message: click.echo(message, err=True))
        theirs = read_hub(release, {row.corpus for row in ours.rows})
    return (theirs, ours) if a == ORIGINAL else (ours, theirs)


def _print_comparison(comparison: "Comparison") -> None:
    """One line a corpus whatever the terminal's width, so that grep works."""
    from churro_ds.compare import output

    lines = [f"A is {comparison.a.name}, and B is {comparison.b.name}.", output.conclusion(comparison), ""]
    if rows := output.table_of(comparison):
        table = [list(output.HEADINGS), *rows]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        for cells in table:
            lines.append("  ".join([*map(str.ljust, cells[:2], widths), *map(str.rjust, cells[2:], widths[2:])]))
        lines += ["", output.LEGEND, *output.lone_pages(comparison)]
    else:
        lines.append("They have no corpus in common.")
    notes = comparison.notes
    more = [f"--json lists {len(notes) - _NOTES_SHOWN:,} more."] if len(notes) > _NOTES_SHOWN else []
    click.echo("\n".join([*lines, *output.lone_corpora(comparison), *notes[:_NOTES_SHOWN], *more]))


@click.command()
@click.argument("repo")
@options.out
@click.option("--private/--public", default=True, help="Who may see the repository. [default: private]")
@click.option("--dry-run", is_flag=True, help="Run every check and list what would change, but upload nothing.")
@click.option("--allow-noncommercial", is_flag=True, help="Publish pages that are for non-commercial use only.")
@click.option("--allow-fewer-corpora", is_flag=True, help="Withdraw corpora that the last release had.")
@click.option("--overwrite", is_flag=True, help="Replace another dataset, or a release with other splits.")
def publish_command(
    repo: str,
    out: Path | None,
    private: bool,
    dry_run: bool,
    allow_noncommercial: bool,
    allow_fewer_corpora: bool,
    overwrite: bool,
) -> None:
    """Upload the dataset to the Hugging Face Hub.

    REPO is OWNER/NAME. Log in first with `hf auth login`, or set HF_TOKEN. After an interruption, run it again.
    """
    from churro_ds.common.settings import Settings
    from churro_ds.publish import publish

    summary = publish(
        options.settings_from(Settings, out=out).out,
        repo,
        private=private,
        dry_run=dry_run,
        allow_noncommercial=allow_noncommercial,
        allow_fewer_corpora=allow_fewer_corpora,
        overwrite=overwrite,
    )
    click.echo(summary)
