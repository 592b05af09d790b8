"""Files that can be made again: cache records, each with a checksum that shows damage, and spill files."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, TypeVar

import msgspec
import xxhash

from churro_ds.common.errors import RunError
from churro_ds.common.storage import write_atomically

RecordT = TypeVar("RecordT")

_CHECKSUM_BYTES = 8


class DamagedCacheError(RunError):
    """Whoever runs the stage that made the file removes its work and does it again."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.path = path

    def __str__(self) -> str:
        return f"{self.path} is damaged or gone. The next build makes it again."


def save_record(path: Path, record: object) -> None:
    data = msgspec.msgpack.encode(record)
    write_atomically(path, xxhash.xxh3_64_digest(data) + data)


def load_record(path: Path, kind: type[RecordT]) -> RecordT | None:
    """Nothing if it is absent, damaged or of another shape, in which case its work is done again."""
    try:
        stored = memoryview(path.read_bytes())
        data = stored[_CHECKSUM_BYTES:]
        is_valid = xxhash.xxh3_64_digest(data) == stored[:_CHECKSUM_BYTES]
        return msgspec.msgpack.decode(data, type=kind) if is_valid else None
    except (FileNotFoundError, msgspec.DecodeError):
        return None


def require_record(path: Path, kind: type[RecordT]) -> RecordT:
    record = load_record(path, kind)
    if record is None:
        raise DamagedCacheError(path)
    return record


class SpilledBytes:
    __slots__ = ("_file", "length", "start")

    def __init__(self, file: "SpillFile", start: int, length: int) -> None:
        self._file, self.start, self.length = file, start, length

    def __len__(self) -> int:
        return self.length

    def __bytes__(self) -> bytes:
        return self._file.read(self.start, self.length)


if TYPE_CHECKING:
    Bulk: TypeAlias = bytes | SpilledBytes
else:
    Bulk = SpilledBytes
"""Read it with `bytes()`. Where a survey's value has such a field, the build keeps its bytes in a spill file."""


class SpillFile:
    """Holds bytes on disk, so that the memory that a build needs for each page stays small. It is for one thread."""

    def __init__(self, folder: Path) -> None:
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115 (closed by `close`)
        self._end, self._is_at_end = 0, True

    def put(self, data: bytes) -> SpilledBytes:
        if not self._is_at_end:  # seeking would flush the buffer each time
            self._file.seek(self._end)
            self._is_at_end = True
        self._end += self._file.write(data)
        return SpilledBytes(self, self._end - len(data), len(data))

    def read(self, start: int, length: int) -> bytes:
        self._is_at_end = False
        self._file.seek(start)
        return self._file.read(length)

    def close(self) -> None:
        self._file.close()
