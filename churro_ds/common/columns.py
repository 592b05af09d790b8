"""Many records held as columns, in a fifth of the memory that as many objects take."""

from array import array
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from types import FunctionType
from typing import Any

import msgspec

from churro_ds.common.cache_files import SpilledBytes, SpillFile

_MOST_COMMON = 1024


class Column:
    """The first distinct values are dictionary-encoded. Any later one is packed, and decoded whenever it is read."""

    def __init__(self, kind: Any) -> None:
        self._decode = msgspec.msgpack.Decoder(kind).decode
        self._common: list[Any] = []
        self._code_of: dict[Any, int] = {}
        self._codes, self._packed, self._offsets = array("I"), bytearray(), array("Q", [0])

    def append(self, value: Any) -> None:
        code = self._code_of.get(value)
        if code is None and len(self._common) < _MOST_COMMON:
            code = self._code_of[value] = len(self._common)
            self._common.append(value)
        elif code is None:
            code = _MOST_COMMON + len(self._offsets) - 1
            self._packed += msgspec.msgpack.encode(value)
            self._offsets.append(len(self._packed))
        self._codes.append(code)

    def __getitem__(self, row: int) -> Any:
        if (code := self._codes[row]) < _MOST_COMMON:
            return self._common[code]
        code -= _MOST_COMMON
        return self._decode(self._packed[self._offsets[code] : self._offsets[code + 1]])


class SpilledColumn:
    def __init__(self, file: SpillFile) -> None:
        self._file, self._starts, self._lengths = file, array("Q"), array("I")

    def append(self, value: SpilledBytes) -> None:
        self._starts.append(value.start)
        self._lengths.append(value.length)

    def __getitem__(self, row: int) -> SpilledBytes:
        return SpilledBytes(self._file, self._starts[row], self._lengths[row])


def as_columns(kind: Any, records: Iterable[Any], file: SpillFile, given: Mapping[str, Any]) -> Callable[[int], Any]:
    """Gives a view of the record at a position. It has the fields and methods of the struct `kind`, but is not one.

    `given` has the columns that the caller holds already, by field.
    """
    own: dict[str, Any] = {
        field.name: SpilledColumn(file) if field.type is SpilledBytes else Column(field.type)
        for field in msgspec.structs.fields(kind)
        if field.name not in given
    }
    for record in records:
        for name, column in own.items():
            column.append(getattr(record, name))
    view, columns = _view_of(kind), {**own, **given}
    return lambda row: view(columns, row)


@cache
def _view_of(kind: Any) -> Any:
    def read(name: str) -> property:
        return property(lambda view: view.columns[name][view.row])

    methods = {name: value for name, value in vars(kind).items() if isinstance(value, property | FunctionType)}
    fields = {name: read(name) for name in kind.__struct_fields__}
    return msgspec.defstruct(kind.__name__, ["columns", "row"], namespace=methods | fields, frozen=True, gc=False)
