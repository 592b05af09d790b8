"""Any git repository, at one commit.

The commit's listing is fetched first, then only the files that are needed and not yet held. They are copied straight
from git's objects, so no checkout, filter or link of the repository's acts on this machine.
"""

import posixpath
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO
from urllib.parse import unquote, urlsplit

from churro_ds.common.progress import FileProgress
from churro_ds.common.storage import TEMPORARY_SUFFIX
from churro_ds.curation.page import Drop
from churro_ds.sources.fetchers.download_cache import DownloadCache
from churro_ds.sources.fetchers.faults import FetchError, RestrictedError, TransientError
from churro_ds.sources.fetchers.fetcher import Fetcher, is_commit
from churro_ds.sources.fetchers.git_command import run_git, start_git
from churro_ds.sources.fetchers.git_lfs import LargeFile, fetch_large_files
from churro_ds.sources.fetchers.pacing import pacer_of
from churro_ds.sources.listing.archive_formats import decode_name
from churro_ds.sources.listing.lfs_pointer import read_pointer

_LINK, _SUBMODULE = "120000", "160000"
_BLOBS_A_FETCH = 500  # git cannot resume a fetch, so a cut connection loses at most this many files
_CHUNK_BYTES = 1 << 20
_FETCH = ("fetch", "--quiet", "--no-tags", "--recurse-submodules=no", "--filter=blob:none")
_UPLOAD_PACK_WITH_FILTERS = "git -c uploadpack.allowFilter=true upload-pack"


class Git(Fetcher):
    @property
    def needs_network(self) -> bool:
        return re.match(r"(?!file:)[^/\\]{2,}:", self.upstream.url) is not None

    @property
    def _remote(self) -> str:
        url = self.upstream.url
        if self.needs_network:
            return url
        return str(Path(unquote(urlsplit(url).path) if url.startswith("file:") else url).expanduser().absolute())

    def satisfies(self, held: str, wanted: str | None) -> bool:
        return wanted is not None and is_commit(wanted) and held.startswith(wanted.lower())

    def newest(self) -> str:
        """An entry that names a branch or a tag follows it. Otherwise it is the default branch."""
        revision = self.upstream.revision
        return self._resolve(None if is_commit(revision) else revision)

    def _resolve(self, name: str | None) -> str:
        wanted = [f"refs/tags/{name}^{{}}", f"refs/tags/{name}", f"refs/heads/{name}"] if name else []
        wanted.append(name or "HEAD")
        listing = self._ask(None, "ls-remote", "--", self._remote, *wanted, timeout_s=60).decode(errors="replace")
        commits = {reference: commit for commit, reference in (line.split("\t") for line in listing.splitlines())}
        for reference in wanted:
            if reference in commits:
                return commits[reference]
        raise FetchError(f"{self.address} has no {f'branch or tag {name}' if name else 'commit on its default branch'}")

    def _ask(self, repository: Path | None, *arguments: str, stdin: str = "", timeout_s: float | None = None) -> bytes:
        if not self.needs_network:
            return run_git(repository, *arguments, stdin=stdin, timeout_s=timeout_s)
        # An address such as git@host:path has no scheme.
        pacer = pacer_of(urlsplit(self._remote).hostname or self._remote.partition(":")[0].rpartition("@")[2])

        def attempt() -> bytes:
            pacer.wait_for_turn()
            return run_git(repository, *arguments, stdin=stdin, timeout_s=timeout_s)

        return pacer.retry(attempt)

    def list_paths(self, version: str | None) -> list[str]:
        with TemporaryDirectory() as folder, self._listing(version, Path(folder)) as (repository, commit):
            return list(_list_objects(repository, commit))

    def fetch(self, version: str | None, cache: DownloadCache, progress: FileProgress | None) -> str:
        with self._listing(version, cache.folder) as (repository, commit):
            self._fetch_files(repository, commit, cache, progress)
        return commit

    @contextmanager
    def _listing(self, version: str | None, folder: Path) -> Iterator[tuple[Path, str]]:
        """A passing repository that holds one commit without its files."""
        commit = version.lower() if version and is_commit(version) else self._resolve(version)
        repository = folder / f"git{TEMPORARY_SUFFIX}"
        shutil.rmtree(repository, ignore_errors=True)
        try:
            run_git(None, "init", "--quiet", "--bare", "--template=", str(repository))
            run_git(repository, "remote", "add", "--", "origin", self._remote)
            if not self.needs_network:
                # Without this, a local repository hands over every file of the commit, wanted or not.
                run_git(repository, "config", "remote.origin.uploadpack", _UPLOAD_PACK_WITH_FILTERS)
            yield repository, self._fetch_commit(repository, commit)
        finally:
            shutil.rmtree(repository, ignore_errors=True)

    def _fetch_commit(self, repository: Path, commit: str) -> str:
        try:
            self._ask(repository, *_FETCH, "--depth=1", "origin", commit)
        except (TransientError, RestrictedError):
            raise
        except FetchError:
            # A shortened id, or a server that gives only the tips of branches, needs the history.
            self._ask(repository, *_FETCH, "origin", "+refs/heads/*:refs/heads/*")
        try:
            return run_git(repository, "rev-parse", "--verify", f"{commit}^{{commit}}").decode().strip()
        except FetchError as error:
            raise FetchError(f"{self.address} has no commit {commit}; its history may have been rewritten") from error

    def _fetch_files(self, repository: Path, commit: str, cache: DownloadCache, progress: FileProgress | None) -> None:
        objects = _list_objects(repository, commit)
        listing = run_git(repository, "rev-list", "--objects", "--missing=print", "--no-walk", commit)
        absent = {line[1:].decode() for line in listing.splitlines() if line.startswith(b"?")}

        def bring(blobs: list[str]) -> None:
            if needed := absent.intersection(blobs):
                self._ask(repository, *_FETCH, "--stdin", "origin", stdin="\n".join(sorted(needed)) + "\n")
                absent.difference_update(needed)

        chosen = sorted(cache.choose(list(objects)))
        bring([objects[path][1] for path in chosen if objects[path][0] == _LINK])
        pending = []
        for path in chosen:
            if objects[path][0] == _SUBMODULE:
                detail = f"{path} is a submodule. List its repository as another upstream, or exclude `{path}/**`."
                cache.drops.append(Drop(f"{path}/", "submodule-not-fetched", detail))
            elif (blob := _follow_links(repository, objects, path)) is None:
                cache.drops.append(Drop(path, "broken-link", f"{path} links to no file of its repository."))
            elif not (place := cache.place(path, blob)).exists():
                pending.append((path, blob, place))

        for start in range(0, len(pending), _BLOBS_A_FETCH):
            batch = pending[start : start + _BLOBS_A_FETCH]
            bring([blob for _, blob, _ in batch])
            fetch_large_files(self._remote, _copy_blobs(repository, batch, progress), progress)


def _list_objects(repository: Path, commit: str) -> dict[str, tuple[str, str]]:
    """Each path with its mode and object id."""
    objects = {}
    for row in run_git(repository, "ls-tree", "-r", "-z", "--full-tree", commit).split(b"\0")[:-1]:
        facts, _, path = row.partition(b"\t")
        mode, _, blob = facts.decode().split()
        objects[decode_name(path)] = (mode, blob)
    return objects


def _follow_links(repository: Path, objects: dict[str, tuple[str, str]], path: str) -> str | None:
    """The blob that a path leads to within the commit. The file system is never consulted."""
    visited = set()
    while path in objects and path not in visited:
        mode, blob = objects[path]
        if mode != _LINK:
            return None if mode == _SUBMODULE else blob
        visited.add(path)
        target = decode_name(run_git(repository, "cat-file", "blob", blob))
        path = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
    return None


def _copy_blobs(repository: Path, batch: list[tuple[str, str, Path]], progress: FileProgress | None) -> list[LargeFile]:
    """Put each blob in its place, except the LFS pointers, which are returned."""
    large = []
    part = repository / "blob"
    with start_git(repository, "cat-file", "--batch") as git:
        assert git.stdin is not None and git.stdout is not None
        for path, blob, place in batch:
            git.stdin.write(f"{blob}\n".encode())
            git.stdin.flush()
            size = _copy_answer(git.stdout, part, path)
            if pointer := read_pointer(str(part), size):
                large.append(LargeFile(path, pointer, part.read_bytes(), place))
                continue
            part.replace(place)
            if progress:
                progress(path, size, size)
    return large


def _copy_answer(answer: IO[bytes], target: Path, path: str) -> int:
    header = answer.readline().split()
    if len(header) != 3:
        raise FetchError(f"the repository did not send {path}")
    size = int(header[2])
    with target.open("wb") as stream:
        while stream.tell() < size and (chunk := answer.read(min(size - stream.tell(), _CHUNK_BYTES))):
            stream.write(chunk)
    if answer.read(1) != b"\n":
        raise FetchError(f"git stopped in the middle of {path}")
    return size
