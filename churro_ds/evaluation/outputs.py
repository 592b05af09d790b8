"""The results as JSON, CSV and text tables, and writing them without replacing a user's own files."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from churro_ds.common.csv_files import encode_csv
from churro_ds.common.errors import ChurroError
from churro_ds.common.storage import write_atomically
from churro_ds.common.wording import counted
from churro_ds.curation.language.names import all_scripts, script_name
from churro_ds.curation.manifest import KINDS
from churro_ds.evaluation.metrics import ERROR_RATES, METRICS
from churro_ds.evaluation.results import ALL, Breakdown, EngineScores, Mean, Results, ScoreTable, status_of
from churro_ds.models.costs import format_dollars
from churro_ds.sources.listing.own_output import EVALUATION_SIGNATURES, HEAD_BYTES

FORMAT_VERSION = 1

_MOST_CAUSES = 5
_UNREAD_MARK = "*"  # on a figure that counts pages with no reading
_FEWEST_PAGES = 6  # with fewer, one engine wins every page by chance more than once in 20 times
_ALL_PAIRS_UP_TO = 4  # engines; with more, each is set against the best alone


@dataclass(frozen=True)
class TextTable:
    """Formatted cells, for the terminal and the HTML report alike."""

    title: str
    rows: list[list[str]]  # the headings first
    notes: Sequence[str] = ()


def page_rows(results: Results) -> Iterator[dict[str, Any]]:
    for run in results.runs:
        for example, scores in zip(results.examples, results.scores[run.name], strict=True):
            reading = run.readings.get(example.id)
            of = example.provenance
            row = {
                "engine": run.name,
                "example_id": example.id,
                "dataset_id": example.dataset_id,
                "language": example.language,
                "document_type": example.document_type,
                "status": status_of(run, example),
                **msgspec.structs.asdict(scores),
                "seconds": reading and reading.seconds,
                "cost": reading and reading.cost,
                "script": example.script,
                "document_id": of.document_id,
                "year_from": of.year_from,
                "year_to": of.year_to,
                "century": example.facets.value("century"),
            }
            yield row | {f"metadata.{name}" if name in row else name: value for name, value in of.fields().items()}


def as_json(results: Results, faults: Sequence[str] = ()) -> bytes:
    document = {
        "generator": "churro-ds evaluate",
        "format_version": FORMAT_VERSION,
        "dataset": str(results.dataset),
        "split": results.split,
        "level": results.level,
        "profile": results.profile,
        "faults": faults,
        "engines": results.summaries,
        "tables": results.tables,
        "breakdowns": results.breakdowns,
        "pages": list(page_rows(results)),
    }
    return msgspec.json.format(msgspec.json.encode(document)) + b"\n"


def pages_as_csv(results: Results) -> bytes:
    rows = list(page_rows(results))
    names = dict.fromkeys(name for row in rows for name in row)
    return encode_csv([names, *(map(row.get, names) for row in rows)])


def tables_as_csv(results: Results) -> bytes:
    rows: list[list[object]] = [
        ["metric", "document_type", "engine", "language", "pages", "value", "low", "high", "unread"]
    ]
    for table in results.tables:
        for engine, row in (*table.engines.items(), ("Oracle", table.oracle)):
            head = [table.metric, table.document_type, engine]
            rows += [
                [*head, name, table.pages[name], value, None, None, row.unread.get(name, 0)]
                for name, value in row.by_language.items()
            ]
            rows.append(
                [
                    *head,
                    "mean",
                    sum(table.pages.values()),
                    row.mean.value,
                    row.mean.low,
                    row.mean.high,
                    sum(row.unread.values()),
                ]
            )
    rows += (
        [each.metric, ALL, engine, f"{each.by}={name}", each.pages[name], value, None, None, unread.get(name, 0)]
        for each in results.breakdowns
        if each.by in results.by
        for (engine, values), unread in zip(each.engines.items(), each.unread.values(), strict=True)
        for name, value in values.items()
    )
    return encode_csv(rows)


def check_replaceable(path: Path) -> None:
    """Checked before the work, since `--csv readings.jsonl` is an easy mistake."""
    if not path.exists():
        return
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(HEAD_BYTES)
        if not start or any(signature in start for signature in EVALUATION_SIGNATURES):
            return
    raise ChurroError(f"{path} exists and `churro-ds evaluate` did not write it. Name a new file.")


def write_result(path: Path, data: bytes) -> None:
    check_replaceable(path)
    write_atomically(path, data)


def percent(value: float) -> str:
    return f"{100 * value:.1f}"


def text_tables(results: Results, metric: str) -> Iterator[TextTable]:
    by_type = [table for table in results.tables_of(metric) if table.document_type != ALL]
    languages = {example.language: example.language_name for example in results.examples}
    for table in by_type:
        yield _language_table(table, results.level, languages)
    for breakdown in results.breakdowns:
        if breakdown.metric == metric and (len(breakdown.pages) > 1 or breakdown.by in results.by):
            names = {"language": languages, "script": {code: script_name(code) for code in all_scripts()}}.get(
                breakdown.by, {}
            )
            yield _breakdown_table(breakdown, list(results.overall(metric).engines), results.level, names)
    yield _summary_table(results, metric)
    yield _status_table(results)
    if len(results.runs) > 1:
        yield _difference_table(results.tables_of(metric) if len(by_type) > 1 else by_type)


def conclusion(results: Results, metric: str) -> str:
    """Which engine leads, and whether its lead over the next is significant."""
    *by_type, table = results.tables_of(metric)
    best, *others = table.engines
    mean = table.engines[best].mean
    score = f"a mean {_in_sentence(metric)} of {percent(mean.value)}%"
    if not others:
        sentences = [f"{best} has {score}" + ("." if mean.low is None else f" (95% interval {_interval(mean)}).")]
    elif not (difference := table.differences[0].difference).value:
        sentences = [f"{best} and {others[0]} tie for the lead, with {score}."]
    else:
        interval = f"(95% interval of the difference: {_interval(difference, '+')} points)"
        significance = {
            "yes": f"and the lead is significant {interval}",
            "no": f"but the lead is not significant {interval}",
            "-": f"but the {results.level}s are too few or too alike to tell whether the lead is significant",
        }[_significance(difference, table)]
        second = f"{percent(table.engines[others[0]].mean.value)}% for {others[0]}"
        sentences = [f"{best} leads with {score} against {second}, {significance}."]
    for each in by_type:
        leader, row = next(iter(each.engines.items()))
        if row.mean.value != each.engines[best].mean.value:
            kind = KINDS.get(each.document_type, each.document_type)
            sentences.append(f"On {kind} {results.level}s, {leader} has the best mean.")
    for engine in (best, *others[:1]):
        if unread := sum(table.engines[engine].unread.values()):
            sentences.append(f"{engine} has no reading of {counted(unread, results.level)}, scored as wholly wrong.")
    return " ".join(sentences)


def as_text(results: Results, metric: str, width: int) -> str:
    heading = (
        f"{results.dataset}: {len(results.examples):,} {results.split} {results.level}s, {results.profile} profile"
    )
    tables = (_table_as_text(table, width) for table in text_tables(results, metric))
    return "\n\n".join([conclusion(results, metric), heading, *tables])


def _in_sentence(metric: str) -> str:
    return METRICS[metric][0].lower() + METRICS[metric][1:]


def _significance(difference: Mean, table: ScoreTable) -> str:
    if difference.low is None or sum(table.pages.values()) < _FEWEST_PAGES:
        return "-"
    return "yes" if difference.excludes_zero else "no"


def _interval(mean: Mean, sign: str = "") -> str:
    if mean.low is None or mean.high is None:
        return "-"
    return f"{100 * mean.low:{sign}.1f} to {100 * mean.high:{sign}.1f}"


def _rows_with_oracle(table: ScoreTable) -> list[tuple[str, EngineScores]]:
    return [*table.engines.items(), *([("Oracle", table.oracle)] if len(table.engines) > 1 else [])]


def _marked(value: float, has_unread: object) -> str:
    return percent(value) + (_UNREAD_MARK if has_unread else "")


def _unread_notes(table: ScoreTable, languages: Mapping[str, str]) -> Iterator[str]:
    for engine, row in table.engines.items():
        if row.unread:
            counts = ", ".join(f"{languages[code]} {n:,} of {table.pages[code]:,}" for code, n in row.unread.items())
            rest = (
                ""
                if row.mean_of_read is None
                else f" On the pages that it read, its mean is {percent(row.mean_of_read)}."
            )
            yield f"{_UNREAD_MARK} {engine} has no reading of some pages, which count as wholly wrong: {counts}.{rest}"


def _breakdown_table(breakdown: Breakdown, engines: list[str], level: str, names: Mapping[str, str]) -> TextTable:
    """A row for each corpus, as there may be 155 of them."""
    rows = [
        [
            names.get(name, name),
            f"{pages:,}",
            *(_marked(breakdown.engines[engine][name], name in breakdown.unread[engine]) for engine in engines),
        ]
        for name, pages in breakdown.pages.items()
    ]
    return TextTable(
        f"{METRICS[breakdown.metric]} by {breakdown.by} (%, the mean over {level}s)",
        [[breakdown.by.title(), f"{level.title()}s", *engines], *rows],
    )


def _language_table(table: ScoreTable, level: str, languages: Mapping[str, str]) -> TextTable:
    kind = KINDS.get(table.document_type, table.document_type)
    better = "lower" if table.metric in ERROR_RATES else "higher"
    return TextTable(
        f"{METRICS[table.metric]} on {kind} {level}s (%, {better} is better)",
        [
            ["Engine", *(languages[code] for code in table.pages), "Mean", "95% interval"],
            *(
                [
                    name,
                    *(_marked(value, language in row.unread) for language, value in row.by_language.items()),
                    _marked(row.mean.value, row.unread),
                    _interval(row.mean),
                ]
                for name, row in _rows_with_oracle(table)
            ),
            [f"{level.title()}s", *(f"{count:,}" for count in table.pages.values()), "", ""],
        ],
        list(_unread_notes(table, languages)),
    )


def _summary_table(results: Results, metric: str) -> TextTable:
    tables = [results.overall(name) for name in METRICS]
    rows = [
        [engine, *(_marked(table.engines[engine].mean.value, table.engines[engine].unread) for table in tables)]
        for engine in results.overall(metric).engines
    ]
    notes = ["Lower is better for the error rates, and higher for the rest."]
    if len(rows) > 1:
        rows.append(["Oracle", *(_marked(table.oracle.mean.value, table.oracle.unread) for table in tables)])
        notes.append(f"The oracle is no engine: it takes the best reading of each {results.level}.")
    title = "Every metric: the mean over languages and types (%)"
    return TextTable(title, [["Engine", *METRICS.values()], *rows], notes)


def _status_table(results: Results) -> TextTable:
    rows = [["Engine", "Missing", "Failed", "Empty", "Looping", "Out of order", "Cost", "Seconds"]]
    for summary in results.summaries:
        counts = (summary.missing, summary.failed, summary.empty, summary.looping, summary.order_problems)
        rows.append(
            [
                summary.engine,
                *(f"{count:,} ({count / summary.pages:.1%})" if count else "0" for count in counts),
                "-" if summary.cost is None else format_dollars(summary.cost),
                "-" if summary.seconds is None else f"{summary.seconds:,.0f}",
            ]
        )
    notes = ["A looping reading repeats itself. One that is out of order has the right words in another order."]
    for run in results.runs:
        causes = Counter(reading.detail for reading in run.readings.values() if reading.has_failed and reading.detail)
        notes += [
            f"{run.name} failed on {counted(count, 'page')}: {cause}"
            for cause, count in causes.most_common(_MOST_CAUSES)
        ]
    return TextTable("Readings: a missing or failed one scores zero", rows, notes)


def _difference_table(tables: list[ScoreTable]) -> TextTable:
    rows = [["Engines", "Pages", "Difference", "95% interval", "Significant"]]
    for table in tables:
        best = next(iter(table.engines))
        rows += [
            [
                f"{pair.engine} - {pair.other}",
                KINDS.get(table.document_type, table.document_type),
                f"{100 * pair.difference.value:+.1f}"
                + (_UNREAD_MARK if table.engines[pair.engine].unread or table.engines[pair.other].unread else ""),
                _interval(pair.difference, "+"),
                _significance(pair.difference, table),
            ]
            for pair in table.differences
            if pair.engine == best or len(table.engines) <= _ALL_PAIRS_UP_TO
        ]
    return TextTable(f"Paired differences in {_in_sentence(tables[0].metric)} (points)", rows)


def _table_as_text(table: TextTable, width: int) -> str:
    """Columns that do not fit go on below, beside the names again."""
    names, *columns = zip(*table.rows, strict=True)
    margin = [name.ljust(max(map(len, names))) for name in names]
    blocks = [margin]
    for column in columns:
        cells = [cell.rjust(2 + max(map(len, column))) for cell in column]
        if len(blocks[-1][0]) + len(cells[0]) > width and blocks[-1] is not margin:
            blocks.append(margin)
        blocks[-1] = [line + cell for line, cell in zip(blocks[-1], cells, strict=True)]
    body = "\n\n".join("\n".join(line.rstrip() for line in block) for block in blocks)
    return "\n".join([table.title, body, *table.notes])
