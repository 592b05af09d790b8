"""Disks, object stores and atomic writes. A path in a store is a `UPath`, which passes for a `Path`."""

import ctypes
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO, Any, cast

from churro_ds.common.digests import digest
from churro_ds.common.errors import ChurroError
from churro_ds.common.project_file import in_project

TEMPORARY_SUFFIX = ".partial"
_UPLOADS = 8

_AT_FDCWD = -100
_EXCHANGE = 2  # RENAME_EXCHANGE on Linux, RENAME_SWAP on macOS


def to_path(location: str) -> Path:
    """From a local path or an fsspec URL."""
    if "://" not in location:
        return Path(location).expanduser().absolute()
    from upath import UPath

    try:
        return cast(Path, UPath(location))
    except (ImportError, ValueError) as error:
        raise ChurroError(f"Cannot open {location}: {error}. S3 needs the `cluster` extra.") from error


def open_location(location: str) -> IO[bytes]:
    is_absolute = location.startswith("/")  # making a `Path` would take longer than opening the file
    return open(location, "rb") if is_absolute else to_path(location).open("rb")  # noqa: PTH123


def temporary_in(folder: Path) -> Path:
    return folder / f".{os.urandom(16).hex()}{TEMPORARY_SUFFIX}"


def flush_to_disk(path: Path) -> None:
    """Before a rename that must survive a power cut too."""
    with path.open("ab") as file:
        os.fsync(file.fileno())


def flush_folder(folder: Path) -> None:
    """After such a rename. Windows and some network file systems cannot flush a folder."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


class Storage:
    """A disk of this machine."""

    def local_folder(self, root: Path, location: str) -> Path:
        """For git and archive tools, which need a disk whatever holds the workspace."""
        return root

    def write(self, path: Path, data: bytes | Path, durable: bool) -> None:
        if not (folder := path.parent).is_dir():
            folder.mkdir(parents=True, exist_ok=True)
        temporary = temporary_in(folder)
        try:
            shutil.copyfile(data, temporary) if isinstance(data, Path) else temporary.write_bytes(data)
            if durable:
                flush_to_disk(temporary)
            temporary.replace(path)
            if durable:
                flush_folder(folder)
        except BaseException:
            temporary.unlink(missing_ok=True)
            raise

    def unfinished_writes(self, folder: Path) -> list[Path]:
        return list(folder.rglob(f".*{TEMPORARY_SUFFIX}"))

    def list_names(self, folder: Path) -> set[str]:
        try:
            return {path.name for path in folder.iterdir()}
        except (FileNotFoundError, NotADirectoryError):
            return set()

    def size_of(self, path: Path) -> int:
        files = path.rglob("*") if path.is_dir() else [path]
        return sum(file.lstat().st_size for file in files if not file.is_dir())

    def remove(self, path: Path) -> None:
        shutil.rmtree(path) if path.is_dir() else path.unlink()

    def guard(self, path: Path) -> AbstractContextManager[object]:
        """Keeps this machine's other processes from rewriting the file meanwhile."""
        from filelock import FileLock

        path.parent.mkdir(parents=True, exist_ok=True)
        return FileLock(f"{path}.guard")

    def share(self, locations: Iterable[str], target_of: Callable[[str], Path]) -> dict[str, str]:
        """Put this machine's files within every worker's reach. Gives the new location of each that needed one."""
        return {}


class ObjectStore(Storage):
    def local_folder(self, root: Path, location: str) -> Path:
        return (in_project(".churro-ds-remote") / digest(location)[:12]).absolute()

    def write(self, path: Any, data: bytes | Path, durable: bool) -> None:
        """An object shows only once it is whole."""
        path.fs.put_file(str(data), path.path) if isinstance(data, Path) else path.write_bytes(data)

    def unfinished_writes(self, folder: Path) -> list[Path]:
        return []

    def list_names(self, folder: Any) -> set[str]:
        folder.fs.invalidate_cache()  # other machines write here too
        return super().list_names(folder)

    def size_of(self, path: Any) -> int:
        return int(path.fs.du(path.path))

    def remove(self, path: Any) -> None:
        path.fs.rm(path.path, recursive=True)

    def guard(self, path: Path) -> AbstractContextManager[object]:
        return nullcontext()

    def share(self, locations: Iterable[str], target_of: Callable[[str], Any]) -> dict[str, str]:
        def upload(location: str) -> tuple[str, str]:
            target = target_of(location)
            if not target.exists() and Path(location).is_file():
                target.fs.put_file(location, target.path)
            return location, str(target)

        with ThreadPoolExecutor(_UPLOADS) as threads:
            return dict(threads.map(upload, sorted(set(locations))))


def storage_of(path: Path) -> Storage:
    return Storage() if isinstance(path, Path) else ObjectStore()


def write_atomically(path: Path, data: bytes | Path, *, durable: bool = False) -> None:
    """A kill leaves the old file or the new one. A durable write survives a power cut too, which a cache need not.

    `data` may be a local file to copy.
    """
    storage_of(path).write(path, data, durable)


def _exchange(first: Path, second: Path) -> bool:
    """Swap two folders atomically, where the system and the file system can."""
    if sys.platform == "win32":
        return False
    libc = ctypes.CDLL(None)
    if hasattr(libc, "renameat2"):
        return bool(libc.renameat2(_AT_FDCWD, bytes(first), _AT_FDCWD, bytes(second), _EXCHANGE) == 0)
    return hasattr(libc, "renamex_np") and libc.renamex_np(bytes(first), bytes(second), _EXCHANGE) == 0


def replace_folder(folder: Path, staging: Path, retired: Path) -> None:
    """Where folders cannot be swapped, a kill between the two renames leaves the old one at `retired`."""
    shutil.rmtree(retired, ignore_errors=True)
    if not folder.exists():
        staging.rename(folder)
    elif _exchange(staging, folder):
        staging.rename(retired)
    else:
        folder.rename(retired)
        staging.rename(folder)
    flush_folder(folder.parent)
    shutil.rmtree(retired, ignore_errors=True)


@contextmanager
def replacing_folder(folder: Path) -> Iterator[Path]:
    """Gives an empty hidden folder to fill, which takes the place of `folder` unless the block raises."""
    staging, retired = (folder.with_name(f".{folder.name}.{age}{TEMPORARY_SUFFIX}") for age in ("new", "old"))
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir(parents=True)
    try:
        yield staging
        replace_folder(folder, staging, retired)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
