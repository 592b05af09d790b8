import tracemalloc

from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import Struct

from churro_ds.common import columns
from churro_ds.common.cache_files import Bulk, SpillFile
from churro_ds.common.columns import Column, as_columns


class Record(Struct):
    id: str
    name: str
    size: tuple[int, int]
    data: Bulk

    @property
    def area(self):
        return self.size[0] * self.size[1]


@settings(deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.text("aſ漢", max_size=2), st.none() | st.integers(-1, 2)), max_size=30))
def test_a_column_gives_back_common_and_packed_values_alike(values):
    column = Column(tuple[str, int | None])
    for value in [*(("filler", n) for n in range(columns._MOST_COMMON - 3)), *values]:
        column.append(value)
    assert [column[columns._MOST_COMMON - 3 + row] for row in range(len(values))] == values


def test_a_view_has_the_fields_and_methods_of_its_record_in_little_memory(tmp_path):
    file, ids = SpillFile(tmp_path), [f"id {n}" for n in range(10_000)]
    records = (Record("", f"page {n}", (n % 7, 3), file.put(b"%500d" % n)) for n in range(len(ids)))
    tracemalloc.start()
    view = as_columns(Record, records, file, {"id": ids})
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert [(each.id, each.name, each.area, int(bytes(each.data))) for each in map(view, (1, 9_000))] == [
        ("id 1", "page 1", 3, 1),
        ("id 9000", "page 9000", 15, 9_000),
    ]
    assert held < 60 * len(ids)
    file.close()
