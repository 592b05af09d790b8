"""The reasons not to publish. Each is a sentence that says what to do about it.

Making a private repository public opens its history too, so a private release stores digests of its rows, by which a
later one can tell whether any row was withdrawn.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from churro_ds.common.digests import digest
from churro_ds.common.errors import ChurroError
from churro_ds.common.formats import Versioned, decode_versioned
from churro_ds.common.wording import counted
from churro_ds.curation.licences import UNKNOWN, classify
from churro_ds.curation.manifest import FILE_NAME, Manifest, read_manifest
from churro_ds.curation.page import find_separators, group_cut_lines
from churro_ds.curation.schema import COLUMNS, open_parquet, read_shard
from churro_ds.curation.split_history import History
from churro_ds.publish.hub import Head, Repository

PagesByTerms = Counter[tuple[str, str]]
"""Pages by corpus and licence."""

DIGESTS_FILE = "row-digests.json"
_ROWS_IN_MEMORY = 16
_VERSION_2_COLUMNS = list(COLUMNS)[: list(COLUMNS).index("coverage") + 1]


class RowDigests(Versioned, kw_only=True):
    """Of every shard that was uploaded. A shard is also replaced when it only gains rows, which withdraws nothing."""

    shards: dict[str, list[str]]


def refuse(reasons: Iterable[str]) -> None:
    if found := list(reasons):
        raise ChurroError("\n".join(["Nothing was uploaded.", *(f"- {reason}" for reason in found)]))


def count_pages(dataset: Path, manifest: Manifest) -> PagesByTerms:
    """From the rows themselves, since they are what would be uploaded."""
    pages: PagesByTerms = Counter()
    for shard in manifest.shards:
        path = dataset / shard.path
        rows = read_shard(path, ["dataset_id", "licence"]).to_pylist()
        if (len(rows), path.stat().st_size) != (shard.rows, shard.size):
            raise ChurroError(f"{path} has changed since it was built. Run the build again.")
        pages.update((row["dataset_id"], row["licence"] or UNKNOWN) for row in rows)
    return pages


def faults_of_build(manifest: Manifest) -> Iterator[str]:
    if not any(shard.rows for shard in manifest.shards):
        yield "The dataset has no pages."
    gates = [("the dataset", gate) for gate in manifest.gates]
    gates += [(corpus.name, gate) for corpus in manifest.corpora for gate in corpus.gates]
    for owner, gate in gates:
        if gate.is_blocking and not gate.passed:
            yield f"The gate {gate.name} failed for {owner}, at stage {gate.stage}: {gate.detail}"
    for corpus in manifest.corpora:
        if corpus.state == "failed":
            yield f"{corpus.name} failed to build. Repair it, or build without it: {corpus.message}"
        elif corpus.incomplete and corpus.pages:
            yield f"{corpus.name} comes from a partial mirror. Complete it or build without it: {corpus.incomplete}"


def faults_of_licences(pages: PagesByTerms, *, allow_noncommercial: bool) -> Iterator[str]:
    corpora = defaultdict(list)
    for (corpus, licence), count in sorted(pages.items()):
        corpora[classify(licence)].append(f"{corpus} ({count:,} under {licence})")
    choice = "noncommercial" if allow_noncommercial else "open"
    command = f"`churro-ds build --licences {choice}`, with the same sources as before"
    if corpora["restricted"]:
        reason = f"These pages may not be redistributed: {', '.join(corpora['restricted'])}. Leave them out: {command}."
        if any(licence == UNKNOWN for _, licence in pages):
            reason += " For a folder of your own, state its licence: `churro-ds build FOLDER --licence SPDX`."
        yield reason
    if corpora["noncommercial"] and not allow_noncommercial:
        yield (
            f"These pages are for non-commercial use only: {', '.join(corpora['noncommercial'])}. "
            f"Publish on those terms with --allow-noncommercial, or leave them out: {command}."
        )


def lost_corpora(corpora: set[str], last: Manifest) -> Iterator[str]:
    lost = {corpus.name for corpus in last.corpora if corpus.pages} - corpora
    if lost:
        yield (
            f"The last release had corpora that this build lacks: {', '.join(sorted(lost))}. "
            "Build with them, or withdraw them with --allow-fewer-corpora."
        )


def moved_pages(ours: History, last: History) -> Iterator[str]:
    if moved := ours.disagreements_with(last):
        yield (
            f"{counted(len(moved), 'page', 'is')} in another split than in the last release, "
            f"such as {moved[0].example_id}. "
            "Download that release's splits.parquet and build in a new --workspace with --splits-from it, "
            "or give up the old splits with --overwrite."
        )


def reused_version(repository: Repository, manifest: Manifest) -> Iterator[str]:
    """For a version that the repository has as a tag."""
    version, build_id = manifest.release.version, ""
    if tagged := repository.head(version):
        with repository.download([FILE_NAME], tagged) as folder, suppress(ChurroError):
            build_id = read_manifest(folder).build_id
    if build_id != manifest.build_id:
        yield (
            f"Version {version} of {repository.url} has other content, which others may have cited. "
            "Give the project a new `version`, and build again."
        )


def exposed_history(url: str, what: str) -> str:
    return (
        f"Making {url} public would also open its history, with {what}. Publish to a new repository instead. "
        "If that history may be seen, make the repository public in its settings on the Hub, and publish again."
    )


def collect_digests(
    repository: Repository, head: Head | None, dataset: Path, shards: Collection[str], stale: Collection[str]
) -> RowDigests:
    """Those that the repository has, and those of this release and of the `stale` shards that it removes."""
    known = RowDigests(shards={})
    if head and DIGESTS_FILE in head.files:
        with repository.download([DIGESTS_FILE], head) as folder:
            where, advice = f"{DIGESTS_FILE} of {repository.url}", "Delete it there, and publish again."
            known = decode_versioned((folder / DIGESTS_FILE).read_bytes(), RowDigests, where, advice)
    new = {path: list(map(digest, _stored_rows(dataset / path))) for path in shards if path not in known.shards}
    for path in sorted(set(stale) - known.shards.keys()):  # of a release that stored no digests
        assert head is not None
        with repository.download([path], head) as folder, suppress(ChurroError):  # it then counts as a removed file
            new[path] = list(map(digest, _stored_rows(folder / path)))
    return RowDigests(shards=known.shards | new)


def _stored_rows(shard: Path) -> Iterator[dict[str, Any]]:
    """Without a later version's default columns, which would change a digest."""
    with open_parquet(shard) as file:
        for batch in file.iter_batches(_ROWS_IN_MEMORY):
            yield from batch.to_pylist()


def _as_version_2(row: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """What that version would have stored for this row. It placed no line, and so knew no coverage for plain text."""
    lines = [{name: value for name, value in line.items() if name != "confidence"} for line in row.get("lines") or ()]
    older = {name: row.get(name) for name in _VERSION_2_COLUMNS} | {"lines": row.get("lines") and lines}
    yield older
    if any(line.get("confidence") for line in row.get("lines") or ()):
        text = row["cleaned_transcription"]
        runs = group_cut_lines(lines, find_separators(text, [line["text"] for line in lines]))
        whole = zip(runs, text.split("\n"), strict=False)
        older = older | {"lines": [run[0] | {"text": line, "polygon": [], "baseline": []} for run, line in whole]}
        yield from (older, older | {"coverage": None})


def faults_of_history(
    repository: Repository, digests: RowDigests, dataset: Path, shards: Collection[str], kept: Collection[str]
) -> Iterator[str]:
    """`shards` are this release's, and `kept` is every file that the repository holds after it."""
    released = {row for path in shards for row in digests.shards[path]}
    rows = {row for rows in digests.shards.values() for row in rows} - released
    for path in shards:
        if rows:
            rows -= {digest(older) for row in _stored_rows(dataset / path) for older in _as_version_2(row)}
    if rows:
        yield exposed_history(repository.url, f"{counted(len(rows), 'row')} since withdrawn or changed")
        return  # one cause is enough, and the history need not be listed
    # What came by hand, or from a release that stored no digests.
    elif files := repository.past_files() - {*kept, *digests.shards, DIGESTS_FILE}:
        yield exposed_history(repository.url, f"{counted(len(files), 'file')} since removed, such as {min(files)}")
