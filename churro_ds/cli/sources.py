"""`churro-ds sources`: list the catalogue, say what has moved upstream, or confirm page counts."""

import json
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from churro_ds.cli import options
from churro_ds.common.wording import counted

if TYPE_CHECKING:
    from churro_ds.common.settings import Configuration, Settings
    from churro_ds.curation.licences import Choice
    from churro_ds.sources.entries.entry import Entry
    from churro_ds.sources.entries.entry_file import Source

_TableRow = dict[str, Any]

_LIST_COLUMNS = (
    "name",
    "document_type",
    "languages",
    "expected_pages",
    "host",
    "verification",
    "licence",
    "scans",
    "years",
)
_HEADINGS = {"document_type": "type", "expected_pages": "pages"}


@click.command()
@click.argument("sources", nargs=-1, metavar="[SOURCE]...")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON list.")
@click.option("--check", is_flag=True, help="Ask the hosts whether the named files exist, and what has moved.")
@click.option("--costs", is_flag=True, help="Show the download, time and disk that each corpus still needs.")
@click.option("--verify", is_flag=True, help="Read the corpora in --mirror and compare with the expected counts.")
@click.option("--update", is_flag=True, help="With --verify, write the counts into the named entries' files.")
@click.option("--htr-united", "with_records", is_flag=True, help="Also list what HTR-United's catalogue adds.")
@click.option("--search", metavar="WORDS", default="", help="Only those with these words in their name or description.")
@click.option("--licences", type=click.Choice(["open", "noncommercial", "all"]), help="Only those with such pages.")
@options.where
@options.catalogue
@options.workspace
@options.mirror
@options.offline
def sources_command(
    sources: tuple[str, ...],
    with_records: bool,
    search: str,
    licences: "Choice | None",
    as_json: bool,
    check: bool,
    costs: bool,
    verify: bool,
    update: bool,
    **given: Any,
) -> None:
    """List the project's sources and the catalogue, or show the named corpora in full.

    A source is a name from churro-ds.yaml or the catalogue, an entry's YAML file, or a folder or archive.
    """
    from churro_ds.common.settings import Configuration, Settings
    from churro_ds.curation.selection import Where, WhereSettings
    from churro_ds.project.settings import ProjectSettings
    from churro_ds.project.sources import sources_of
    from churro_ds.sources.entries.registry import resolve_sources
    from churro_ds.sources.entries.selection import choose_entries
    from churro_ds.sources.stages.source import SourceSettings

    if check + verify + costs > 1:
        raise click.UsageError("Give only one of --check, --costs and --verify.")
    if with_records and (check or verify or costs):
        raise click.UsageError("--htr-united only lists. Name a record, as htr-united:NAME, to check it.")
    if update and not (verify and sources):
        raise click.UsageError("--update needs --verify and the corpora to update.")
    configuration = Configuration(given)
    catalogue, mirror = configuration.get(ProjectSettings).catalogue, configuration.get(SourceSettings).mirror
    chosen = sources_of(configuration, sources, pin=False)
    entries = resolve_sources(chosen, catalogue)
    own = [entry.name for entry in entries] if chosen and not (sources or check or costs or verify) else []
    entries += (entry for entry in (resolve_sources((), catalogue) if own else ()) if entry.name not in own)
    entries += _other_records(configuration) if with_records else []
    entries = [entry for entry in entries if not search or _mentions(entry, search)]
    entries = [entry for entry in entries if not licences or _has_allowed_pages(entry, licences)]
    # A project's `where` is for its build, and is no reason to hide the catalogue.
    where = Where(given["where"] or ()) if own else configuration.get(WhereSettings).selection
    entries, silent = choose_entries(entries, where, lambda _, verdict: verdict is None and (check or costs or verify))
    if silent:
        click.echo(f"Left out, since their entries state no value: {', '.join(silent)}.", err=True)
    if check:
        _check(entries, configuration.get(Settings), mirror, as_json, are_named=bool(chosen))
    elif costs:
        _show_costs(entries, configuration.get(Settings), mirror, as_json)
    elif verify:
        to_update = _files_of(chosen, catalogue) if update else {}
        _verify(entries if sources else _on_this_machine(entries, mirror), mirror, to_update, as_json)
    elif sources and not as_json:
        _show(entries)
    else:
        _list(entries, as_json)
        if own := [entry.name for entry in entries if entry.name in own]:
            click.echo(f"The project's own come first: {', '.join(own)}.", err=True)


def _other_records(configuration: "Configuration") -> list["Entry"]:
    """Those of HTR-United's records that our catalogue lacks, each under the name that `add` and `build` take."""
    from churro_ds.sources.entries.addresses import HTR_UNITED
    from churro_ds.sources.entries.entry import Entry
    from churro_ds.sources.metadata.folder import find_catalogue_entries
    from churro_ds.sources.metadata.records import list_records

    return [
        Entry(name=name, **keys).model_copy(update={"name": HTR_UNITED + name})
        for name, keys in list_records(configuration).items()
        if not any(find_catalogue_entries([name], keys["links"]))
    ]


def _has_allowed_pages(entry: "Entry", choice: "Choice") -> bool:
    from churro_ds.curation.licences import is_allowed

    texts = [entry.licence, *entry.licence_by_path.values()]
    scans = [*([entry.image_licence] if entry.image_licence else texts), *entry.image_licence_by_path.values()]
    return all(any(is_allowed(licence, choice) for licence in each) for each in (texts, scans))


def _mentions(entry: "Entry", words: str) -> bool:
    from anyascii import anyascii

    from churro_ds.curation.language.names import language_name

    said = (entry.name, entry.title, entry.citation, entry.notes, *map(language_name, entry.languages), *entry.links)
    text = anyascii(" ".join(said)).lower()
    return all(word in text for word in anyascii(words).lower().split())


def _list(entries: Sequence["Entry"], as_json: bool) -> None:
    # A list is often passed on, and a user's addresses can hold a password or a token.
    private = {"upstream", "remote_images"}
    rows = [{**entry.model_dump(mode="json", exclude=private), "host": entry.host} for entry in entries]
    if as_json:
        _print(rows, (), as_json)
        return
    for row, entry in zip(rows, entries, strict=True):
        row["years"] = "..".join(map(str, dict.fromkeys(entry.years or ())))
        row["scans"] = entry.image_licences
        row["languages"] = ",".join(entry.languages[:3]) + ("+" if entry.languages[3:] else "")
    _print(rows, _LIST_COLUMNS, as_json)
    counts = Counter(entry.verification for entry in entries)
    levels = ", ".join(f"{count} {level}" for level, count in counts.most_common())
    click.echo(f"\n{counted(len(entries), 'corpus')} ({levels}). `churro-ds sources NAME` shows one in full.", err=True)


def _show(entries: Sequence["Entry"]) -> None:
    import yaml

    fields = [entry.model_dump(mode="json", exclude_defaults=True) for entry in entries]
    click.echo(yaml.safe_dump_all(fields, sort_keys=False, allow_unicode=True, width=110).encode(), nl=False)


def _show_costs(entries: Sequence["Entry"], settings: "Settings", mirror: Path | None, as_json: bool) -> None:
    from msgspec.structs import asdict

    from churro_ds.common.workspace import Workspace
    from churro_ds.sources.acquisition.costs import cost_of, describe_costs

    costs = [cost_of(entry, Workspace(settings.workspace).downloads, mirror) for entry in entries]
    click.echo(json.dumps(list(map(asdict, costs)), indent=2) if as_json else describe_costs(costs))


def _check(
    entries: Sequence["Entry"], settings: "Settings", mirror: Path | None, as_json: bool, *, are_named: bool
) -> None:
    from churro_ds.common.workspace import Workspace
    from churro_ds.sources.acquisition.lock import LockFile, find_changes
    from churro_ds.sources.listing.folders import FINGERPRINT_PREFIX, mirror_folder

    lock = LockFile(Workspace(settings.workspace).kept)
    built = {entry.name for entry in entries if lock.version_of(entry)}
    if not are_named:
        entries = [entry for entry in entries if entry.name in built or not built]
        entries = [entry for entry in entries if entry.host != "manual" or mirror_folder(entry, mirror)]

    rows = []
    for change in find_changes(entries, lock, mirror, settings.offline, with_files=True):
        # A folder's fingerprint can be compared only with one that was built.
        has_baseline = change.name in built or (change.built and FINGERPRINT_PREFIX not in (change.upstream or ""))
        state = "unreachable" if change.error else "moved" if has_baseline else "not-built"
        state = "files-missing" if change.missing else state
        was, error = change.built if has_baseline else None, change.error or change.missing
        rows.append({"name": change.name, "state": state, "was": was, "now": change.upstream, "error": error})
    _print(rows, ("name", "state", "was", "now", "error"), as_json)

    states = Counter({"unchanged": len(entries) - len(rows)}) + Counter(row["state"] for row in rows)
    advice = " `churro-ds build --refresh NAME` takes a newer version." if states["moved"] else ""
    summary = ", ".join(f"{count} {state}" for state, count in states.items()) or "none can be asked"
    click.echo(f"Checked {len(entries)}: {summary}.{advice}", err=True)
    if states["unreachable"] or states["files-missing"]:
        raise SystemExit(1)


def _on_this_machine(entries: Sequence["Entry"], mirror: Path | None) -> list["Entry"]:
    from churro_ds.sources.listing.folders import is_local, mirror_folder

    if found := [entry for entry in entries if mirror_folder(entry, mirror) or is_local(entry)]:
        return found
    raise click.UsageError("--verify downloads nothing. Give --mirror DIR, where DIR/<name>/ holds a corpus.")


def _files_of(sources: Sequence["Source"], catalogue: Path | None) -> dict[str, Path]:
    from churro_ds.sources.entries.entry_file import read_entry
    from churro_ds.sources.entries.registry import find_entry_file

    files = [find_entry_file(source, catalogue) for source in sources]
    if None in files:
        reference = sources[files.index(None)].reference
        raise click.UsageError(f"--update writes to an entry's file, and {reference} has none.")
    return {read_entry(file).name: file for file in files if file}


def _verify(entries: Sequence["Entry"], mirror: Path | None, to_update: dict[str, Path], as_json: bool) -> None:
    from msgspec.structs import asdict

    from churro_ds.curation.errors import CorpusError
    from churro_ds.sources.reading.entry_checks import find_differences, take_census, write_counts

    rows: list[_TableRow] = []
    with click.progressbar(entries, label="Reading", file=sys.stderr) as progress:
        for entry in progress:
            try:
                census = take_census(entry, mirror)
            except CorpusError as error:
                rows.append({"name": entry.name, "state": "failed", "detail": str(error)})
                continue
            differences = find_differences(entry, census)
            state = "differs" if differences else "counted" if entry.expected_pages is None else "matches"
            if state != "matches" and census.pages and entry.name in to_update:
                write_counts(to_update[entry.name], census)
                state = "updated"
            rows.append({"name": entry.name, "state": state, **asdict(census), "detail": "; ".join(differences)})
    columns = ("name", "state", "pages", "documents", "without_text", "missing_images", "dropped", "detail")
    _print(rows, columns, as_json)
    if any(row["state"] in {"differs", "failed"} for row in rows):
        raise SystemExit(1)


def _print(rows: Sequence[_TableRow], columns: Sequence[str], as_json: bool) -> None:
    """One line a corpus whatever the terminal's width, so that grep and wc work."""
    if as_json:
        click.echo(json.dumps(rows, indent=2))
        return
    columns = [column for column in columns if any(_cell(row.get(column)) for row in rows)]
    table = [[_HEADINGS.get(column, column).replace("_", "-").upper() for column in columns]]
    table += [[_cell(row.get(column)) or "-" for column in columns] for row in rows]
    widths = [max(map(len, cells)) for cells in zip(*table, strict=True)]
    for cells in table if rows else ():
        click.echo("  ".join(map(str.ljust, cells, widths)).rstrip())


def _cell(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{count} {reason}" for reason, count in value.items())
    if isinstance(value, list | tuple):
        return ",".join(map(_cell, value))
    return "" if value is None else " ".join(str(value).split()).removeprefix("LicenseRef-")
