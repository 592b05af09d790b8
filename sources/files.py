"""A corpus's files, named by their path within the corpus wherever their bytes lie, and the globs that select them."""

import hashlib
import posixpath
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import IO, NamedTuple

from msgspec import Struct

from churro_ds.common.storage import open_location
from churro_ds.common.wording import counted

# Lossless formats first: of one scan saved in several formats, the earliest is taken.
IMAGE_SUFFIXES = (
    ".tif", ".tiff", ".png", ".bmp", ".pnm", ".ppm", ".pgm", ".pbm", ".jp2", ".j2k", ".jpx", ".jpf",
    ".jpg", ".jpeg", ".jpe", ".jfif", ".webp", ".avif", ".gif", ".pdf",
)  # fmt: skip


_KINDS_SHOWN = 6
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


_SYSTEM_NAMES = frozenset({"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found"})
_UNSAFE = re.compile(r"[^A-Za-z0-9._-]")


_POINTER = re.compile(rb"version https://git-lfs\.github\.com/spec/v1\r?\noid sha256:([0-9a-f]{64})\r?\nsize (\d+)\s*")
_POINTER_BYTES = range(120, 150)


class SourceFile(Struct, frozen=True, gc=False):
    path: str  # NFC, with forward slashes; a member of an archive is `alto.zip/0001.xml`
    location: str
    size: int
    mtime_ns: int
    ctime_ns: int = 0  # moves even when a copy keeps the size and the modification time

    @property
    def stamp(self) -> str:
        return f"{self.size}:{self.mtime_ns}:{self.ctime_ns}"

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def suffix(self) -> str:
        """In lower case, with its dot."""
        return posixpath.splitext(self.path)[1].lower()

    @property
    def is_image(self) -> bool:
        return self.path.lower().endswith(IMAGE_SUFFIXES)

    @property
    def may_hold_several_scans(self) -> bool:
        return self.path.lower().endswith((".tif", ".tiff", ".pdf"))

    def open(self) -> IO[bytes]:
        return open_location(self.location)

    def read_bytes(self) -> bytes:
        with self.open() as stream:
            return stream.read()


@cache
def _compile(globs: tuple[str, ...]) -> re.Pattern[str]:
    patterns = (
        "".join(_WILDCARDS.get(part) or re.escape(part) for part in re.split(r"(\*\*/|\*\*|\*|\?)", glob))
        for glob in globs
    )
    return re.compile(unicodedata.normalize("NFC", "|".join(patterns)), re.IGNORECASE | re.DOTALL)


def matches(path: str, globs: tuple[str, ...]) -> bool:
    return bool(globs) and _compile(globs).fullmatch(path) is not None


def describe_paths(paths: Sequence[str]) -> str:
    """The commonest kinds of file, each with an example: `312 like data/a/1.xml`."""
    examples: dict[object, str] = {}
    counts = Counter[str]()
    for path in paths:
        kind = path.count("/"), posixpath.dirname(path).partition("/")[0], posixpath.splitext(path)[1].lower()
        counts[examples.setdefault(kind, path)] += 1
    shown = counts.most_common(_KINDS_SHOWN)
    kinds = [example if count == 1 else f"{count:,} like {example}" for example, count in shown]
    others = len(paths) - sum(count for _, count in shown)
    return ", ".join(kinds + ([counted(others, "other")] if others else [])) or "no files"


def is_system_file(name: str) -> bool:
    """A hidden file or folder, or one that an operating system or an open workbook leaves behind."""
    return name.startswith((".", "~$")) or name in _SYSTEM_NAMES


def stored_name(path: str, identity: str = "") -> str:
    """A name for our copy of a file: valid on any file system, distinct for each path, and ending like the original."""
    digest = hashlib.blake2b(f"{path}\0{identity}".encode(errors="surrogateescape"), digest_size=10).hexdigest()
    return f"{digest}-{_UNSAFE.sub('_', path.rpartition('/')[2][-100:])}"


class LfsPointer(NamedTuple):
    oid: str
    size: int


def read_lfs_pointer(location: str, size: int) -> LfsPointer | None:
    """The small text that Git LFS leaves in place of a large file. Only a file of that size is opened."""
    try:
        found = _POINTER.fullmatch(Path(location).read_bytes()) if size in _POINTER_BYTES else None
    except OSError:
        return None
    return LfsPointer(found[1].decode(), int(found[2])) if found else None
