"""What a release holds, and how it replaces the last one."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from msgspec import Struct, json
from msgspec.structs import replace

from churro_ds.common.errors import ChurroError
from churro_ds.common.wording import counted
from churro_ds.curation import manifest as manifests
from churro_ds.curation import split_history
from churro_ds.curation.licences import LICENCE_FILE, terms_of
from churro_ds.curation.manifest import SPLITS
from churro_ds.dataset.swap import CARD
from churro_ds.publish import refusals
from churro_ds.publish.hub import FILES_PER_COMMIT, Head, HubError, Repository
from churro_ds.report.citation import CITATION_FILES, is_generated, render_citation_files

_LICENCE_HEADING = b"# Licences of the pages\n"
_SHARD = re.compile(rf"data/({'|'.join(SPLITS)})-[^/]*\.parquet")


class Summary(Struct, frozen=True, kw_only=True):
    url: str
    is_private: bool
    is_dry_run: bool
    pages: int
    terms: str
    uploaded: dict[str, int]  # path to size
    unchanged: list[str]
    removed: list[str]
    commit: str = ""
    version: str = ""  # its tag
    unchecked: str = ""  # why a dry run could not compare with the last release
    is_card_checked: bool = True

    def __str__(self) -> str:
        where = f"{counted(self.pages, 'page')} to {self.url} ({'private' if self.is_private else 'public'})"
        where += f" as version {self.version}" if self.version else ""
        megabytes = sum(self.uploaded.values()) / 1e6
        counts = f"{counted(len(self.uploaded), 'file')} ({megabytes:,.1f} MB), {len(self.unchanged)} unchanged"
        if not self.is_dry_run:
            done = f"Uploaded {counts}, {len(self.removed)} removed." if self.commit else "It was up to date."
            return f"Published {where}.\n{done}\n{self.terms}"
        lines = [f"Dry run: nothing was uploaded. Would publish {where}."]
        lines += [f"  upload {path}" for path in self.uploaded] + [f"  remove {path}" for path in self.removed]
        lines += [f"Would upload {counts}.", self.terms]
        if self.unchecked:
            lines.append(f"Not compared with the last release. {self.unchecked}")
        if not self.is_card_checked:
            lines.append("The Hub has not checked the card.")
        return "\n".join(lines)


def publish(
    dataset: Path,
    repo: str,
    *,
    private: bool = True,
    dry_run: bool = False,
    allow_noncommercial: bool = False,
    allow_fewer_corpora: bool = False,
    overwrite: bool = False,
    endpoint: str | None = None,
) -> Summary:
    """A `ChurroError` lists every reason to refuse. The dataset itself is checked before the Hub is contacted."""
    repository = Repository(repo, endpoint)
    manifest = manifests.read_manifest(dataset)
    pages = refusals.count_pages(dataset, manifest)
    refusals.refuse(
        [
            *refusals.faults_of_build(manifest),
            *refusals.faults_of_licences(pages, allow_noncommercial=allow_noncommercial),
        ]
    )
    corpora = set(manifest.pages_by_corpus)
    terms = terms_of(licence for _, licence in pages).statement
    documents = _read_documents(dataset, manifest, corpora) | {
        LICENCE_FILE: b"%b\n%b\n" % (_LICENCE_HEADING, terms.encode())
    }

    generated = render_citation_files(manifest, repository.url)
    for name in (name for name in CITATION_FILES if (dataset / name).is_file()):
        data = (dataset / name).read_bytes()
        documents[name] = generated.get(name, data) if is_generated(data) else data

    head, unchecked, is_card_checked = None, "The repository is new, or hidden from this login.", False
    try:
        head = repository.head()
        faults = repository.faults_of_card(documents[CARD].decode())
        refusals.refuse(f"The Hub does not accept {dataset / CARD}: {fault}" for fault in faults)
        is_card_checked = True
    except HubError as error:
        if not dry_run:
            raise
        unchecked = error.problem
    if head is None and not dry_run:
        repository.create(private=private)
        head = repository.head()
    shards = {shard.path: dataset / shard.path for shard in manifest.shards}
    is_going_public = bool(head and head.is_private and not private)
    version = manifest.release.version
    is_tagged = bool(version and head and version in repository.tags())
    if is_tagged:
        refusals.refuse(refusals.reused_version(repository, manifest))
    if head:
        if private and not head.is_private:
            refusals.refuse([f"{repository.url} is public. Publish to it with --public."])
        # A first release that was cut off has left only some of its shards.
        if head.files.keys() - {".gitattributes", *shards}:
            refusals.refuse(
                _conflicts(repository, head, dataset, corpora, allow_fewer_corpora, overwrite, is_going_public)
            )
        for name in _owners_files(repository, head):
            if name in documents and _is_ours(documents[name]):
                del documents[name]

    present = head.files.keys() if head else set()
    removed = sorted(path for path in present if _SHARD.fullmatch(path) and path not in shards)
    if private or is_going_public:
        digests = refusals.collect_digests(repository, head, dataset, shards, removed)
        if is_going_public:
            kept = {*shards, *documents, *present}.difference(removed)
            refusals.refuse(refusals.faults_of_history(repository, digests, dataset, shards, kept))
        else:
            documents[refusals.DIGESTS_FILE] = json.encode(digests)

    files: dict[str, Path | bytes] = {**shards, **documents}
    changed = {path: content for path, content in files.items() if not (head and head.holds(path, content))}
    summary = Summary(
        url=repository.url,
        is_private=private,
        is_dry_run=dry_run,
        version=version,
        pages=pages.total(),
        terms=terms,
        uploaded={
            path: len(data) if isinstance(data, bytes) else data.stat().st_size for path, data in changed.items()
        },
        unchanged=[path for path in files if path not in changed],
        removed=removed,
        unchecked=unchecked if head is None else "",
        is_card_checked=is_card_checked,
    )
    if dry_run:
        return summary
    # Before the upload, which would otherwise count against the quota of private storage.
    if is_going_public:
        repository.make_public()
    if changed or removed:
        message = f"Release {version or manifest.build_id}: {counted(summary.pages, 'page')}"
        summary = replace(summary, commit=_commit(repository, changed, removed, message, head))
    if version and not is_tagged:
        repository.tag(version, summary.commit or (head.commit if head else None))
    with suppress(OSError):  # a folder that cannot be written cannot be rebuilt either
        (dataset / manifests.PUBLISHED_MARKER).write_text(repository.url, encoding="utf-8")
    return summary


def _commit(
    repository: Repository, files: dict[str, Path | bytes], stale: list[str], message: str, head: Head | None
) -> str:
    """New shards go before the card and stale ones after it. A card names its shards, so readers see whole releases."""
    shards = [path for path in files if _SHARD.fullmatch(path)]
    documents = [path for path in files if path not in shards]
    commits: list[list[str]] = [[]]
    for paths in (*([path] for path in shards), documents, *([path] for path in stale)):
        if len(commits[-1]) + len(paths) > FILES_PER_COMMIT:
            commits.append([])
        commits[-1] += paths
    commit = head.commit if head else None
    for paths in commits:
        added = {path: files[path] for path in paths if path in files}
        commit = repository.commit(added, [path for path in paths if path not in files], message, commit)
    return str(commit)


def _is_ours(document: bytes) -> bool:
    return document.startswith(_LICENCE_HEADING) or is_generated(document)


def _owners_files(repository: Repository, head: Head) -> list[str]:
    """The licence and citation files that the repository's owner wrote."""
    names = [name for name in (LICENCE_FILE, *CITATION_FILES) if name in head.files]
    with repository.download(names, head) as folder:
        return [name for name in names if not _is_ours((folder / name).read_bytes())]


def _conflicts(
    repository: Repository,
    head: Head,
    dataset: Path,
    corpora: set[str],
    allow_fewer_corpora: bool,
    overwrite: bool,
    is_going_public: bool,
) -> Iterator[str]:
    """What this release would undo of the last one, or expose in the repository's history."""
    with repository.download([manifests.FILE_NAME, manifests.SPLITS_FILE], head) as folder:
        try:
            last, last_splits = (
                manifests.read_manifest(folder),
                split_history.History.load(folder / manifests.SPLITS_FILE),
            )
        except ChurroError:
            if not overwrite:
                yield (
                    f"{repository.url} holds something else, or the release of a newer churro-ds. "
                    "Name another repository, upgrade, or replace it with --overwrite."
                )
            elif is_going_public:
                yield refusals.exposed_history(repository.url, "the files that this release replaces")
            return
    if not allow_fewer_corpora:
        yield from refusals.lost_corpora(corpora, last)
    if not overwrite:
        yield from refusals.moved_pages(split_history.History.load(dataset / manifests.SPLITS_FILE), last_splits)


def _read_documents(dataset: Path, manifest: manifests.Manifest, corpora: set[str]) -> dict[str, bytes]:
    """All but the shards, held in memory so that a build during the upload cannot mix into the release.

    The report stays behind: it shows dropped pages too, whatever their licence.
    """
    documents = {}
    for name in (CARD, manifests.SPLITS_FILE, manifests.DROPPED_FILE):
        try:
            data = (dataset / name).read_bytes()
            if name == CARD:
                # A mixed-licence card of version 0.1.0 links to itself, which the Hub refuses.
                data = re.sub(
                    "(?m)^license_link: README.md", f"license_link: {LICENCE_FILE}", data.decode("utf-8-sig")
                ).encode()
            documents[name] = _without_details_of_others(data, corpora) if name == manifests.DROPPED_FILE else data
        except (OSError, UnicodeDecodeError, pa.ArrowException) as error:
            raise ChurroError(f"{dataset / name} is missing or damaged ({error}). Run the build again.") from error
    if manifests.read_manifest(dataset) != manifest:
        raise ChurroError(f"{dataset} was rebuilt just now. Publish again.")
    return documents | {manifests.FILE_NAME: _without_messages_of_others(manifest, corpora)}


def _without_messages_of_others(manifest: manifests.Manifest, corpora: set[str]) -> bytes:
    """What went wrong with a corpus outside the release names local paths, and may quote its pages."""
    statuses = [
        status if status.name in corpora else replace(status, message="", incomplete="", gates=[])
        for status in manifest.corpora
    ]
    return json.format(json.encode(replace(manifest, corpora=statuses)))


def _without_details_of_others(dropped: bytes, corpora: set[str]) -> bytes:
    """A detail may quote its page, so it goes out only for a corpus that is itself in the release."""
    table = pq.read_table(pa.BufferReader(dropped))
    is_released = pc.is_in(table["dataset_id"], pa.array(sorted(corpora), pa.string()))
    details = pc.if_else(is_released, table["detail"], "")
    if details.equals(table["detail"]):
        return dropped
    sink = pa.BufferOutputStream()
    pq.write_table(table.set_column(table.column_names.index("detail"), "detail", details), sink, compression="zstd")
    return bytes(sink.getvalue())
