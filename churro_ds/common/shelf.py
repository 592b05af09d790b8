"""Bytes that wait in a temporary file, so that what a build holds for each page stays small."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias


class Shelved:
    __slots__ = ("_length", "_shelf", "_start")

    def __init__(self, shelf: "Shelf", start: int, length: int) -> None:
        self._shelf, self._start, self._length = shelf, start, length

    def __len__(self) -> int:
        return self._length

    def __bytes__(self) -> bytes:
        return self._shelf.read(self._start, self._length)


if TYPE_CHECKING:
    Bulk: TypeAlias = bytes | Shelved
else:
    Bulk = Shelved
"""Read it with `bytes()`. Where a survey's value has such a field, the build puts its bytes on the shelf."""


class Shelf:
    """For one thread."""

    def __init__(self, folder: Path) -> None:
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115 (closed by `close`)
        self._end = 0

    def put(self, data: bytes) -> Shelved:
        self._file.seek(self._end)
        self._end += self._file.write(data)
        return Shelved(self, self._end - len(data), len(data))

    def read(self, start: int, length: int) -> bytes:
        self._file.seek(start)
        return self._file.read(length)

    def close(self) -> None:
        self._file.close()
