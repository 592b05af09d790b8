"""Writing pages as the rows of the dataset's Parquet shards.

Shards are named by their content and use content-defined chunking, so a rebuild rewrites only those that changed.
"""

import json
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from churro_ds.common.code_versions import module_version
from churro_ds.common.digests import digest, fraction
from churro_ds.common.errors import ChurroError
from churro_ds.common.storage import flush_to_disk, storage_of, temporary_in
from churro_ds.curation.language.names import language_name, script_name
from churro_ds.curation.manifest import KINDS, SPLITS, Shard
from churro_ds.curation.page import Coords, Page, has_same_shape, to_image_coords
from churro_ds.curation.schema import COLUMNS, DATASET
from churro_ds.dataset.listing import Listing
from churro_ds.dataset.swap import OutputFolder, checksum_of
from churro_ds.images.store import read_image
from churro_ds.pipeline.dataset import Collection, Place, load_pages
from churro_ds.pipeline.pool import Died, LocalPool

# The Hub asks for shards of at most about 500 MB, and its viewer for row groups of about 100 images.
MIN_SHARD_BYTES = 250_000_000
MEAN_EXTRA_BYTES = 100_000_000
MAX_SHARD_BYTES = 480_000_000
ROW_GROUP_ROWS = 100
ROW_GROUP_BYTES = 32_000_000
_FEWEST_ROWS_FOR_WORKERS = 200  # fewer are written before a worker has imported Arrow

# A shard's name covers the code that makes its rows, apart from these packages.
_NO_EFFECT_ON_ROWS = ("churro_ds.common", "churro_ds.pipeline", "churro_ds.dataset.swap")


@dataclass(frozen=True)
class PlannedShard:
    path: str
    split: str
    document_type: str
    page_ids: Sequence[str]


class ShardTask(NamedTuple):
    path: Path
    places: Sequence[Place]
    marker: Path  # a new file beside it, which shows that a worker has the same folder and not just one of that name


def write_shards(
    dataset: Collection, output: OutputFolder, listings: Mapping[str, Listing], assignments: Mapping[str, str]
) -> list[Shard]:
    """Into the staging folder. A shard that the last dataset has too is not written again."""
    planned = _plan_shards(listings, assignments)
    checksums = output.prepare({shard.path for shard in planned})
    missing = [shard for shard in planned if not (output.staging / shard.path).exists()]
    missing.sort(key=lambda shard: -len(shard.page_ids))
    marker = temporary_in(output.staging / "data")
    marker.touch()
    total, done = sum(len(shard.page_ids) for shard in missing), 0
    with dataset.progress.task("writing shards") as update:

        def advance(rows: int) -> None:
            nonlocal done
            done += rows
            update(done, total)

        def task_of(shard: PlannedShard) -> ShardTask:
            return ShardTask(output.staging / shard.path, list(map(dataset.place_of, shard.page_ids)), marker)

        # A cluster's worker that cannot see the folder leaves its shard to this machine's workers.
        is_shared_out = len(missing) > 1 and total >= _FEWEST_ROWS_FOR_WORKERS
        for pool in (dataset.build.pool, LocalPool(dataset.build.recipe.settings.workers)) if is_shared_out else ():
            for task, checksum in pool.map(write_shard, map(task_of, missing)):
                if isinstance(checksum, Died):
                    raise ChurroError(f"A worker died again and again on {task.path.name}. It may be out of memory.")
                if checksum:
                    checksums[f"data/{task.path.name}"] = checksum
                    advance(len(task.places))
            missing = [shard for shard in missing if shard.path not in checksums]
        checksums |= {shard.path: write_shard(task_of(shard), advance) for shard in missing}
    for path in storage_of(output.staging).unfinished_writes(output.staging):
        path.unlink()
    dataset.build.add_work({dataset.stage: total})

    def describe(shard: PlannedShard) -> Shard:
        path = output.staging / shard.path
        checksum = checksums.get(shard.path) or checksum_of(path)
        return Shard(shard.path, shard.split, shard.document_type, len(shard.page_ids), path.stat().st_size, checksum)

    return list(map(describe, planned))


def write_shard(task: ShardTask, advance: Callable[[int], None] = lambda _: None) -> str:
    """Gives the file's checksum, or nothing if this process cannot write into its folder."""
    path, places, marker = task
    if not os.access(marker, os.W_OK):
        return ""
    # This tells `datasets` to decode the column; it infers the other features.
    features = {"info": {"features": {"image": {"_type": "Image"}}}}
    schema = DATASET.with_metadata({"huggingface": json.dumps(features)})
    text_columns = [path for column in DATASET if column.name != "image" for path in _leaf_paths(column)]
    temporary = temporary_in(path.parent)  # a cluster may run a task twice at once
    with pq.ParquetWriter(
        temporary,
        schema,
        compression=dict.fromkeys(text_columns, "zstd"),
        use_dictionary=False,
        write_statistics=False,
        write_page_index=True,
    ) as writer:
        for group in _row_groups(map(row_of, load_pages(places))):
            writer.write_table(pa.Table.from_pylist(group, schema))
            advance(len(group))
    flush_to_disk(temporary)
    temporary.replace(path)
    return checksum_of(path)


def row_of(page: Page) -> dict[str, Any]:
    """A column that is not derived here is the page's field of the same name."""
    image = page.image
    assert image is not None
    size = image.width, image.height
    has_geometry = has_same_shape(page, size)

    def in_image(coords: Coords) -> Coords:
        return to_image_coords(page, coords, size) if has_geometry else ()

    lines = [
        {
            "text": line.text,
            "polygon": in_image(line.polygon),
            "baseline": in_image(line.baseline),
            "region": region.id,
            "region_type": region.type,
            "confidence": line.confidence if has_geometry and line.polygon else None,
        }
        for region in page.regions
        for line in region.lines
        if line.text
    ]
    derived = {
        "image": {"bytes": read_image(page), "path": f"{page.id}.{image.extension}"},
        "cleaned_transcription": page.text,
        "example_id": page.id,
        "dataset_id": (page.provenance or page).dataset_id,
        "main_language": language_name(page.language),
        "main_script": script_name(page.script),
        "original_transcription": page.original_text,
        "width": image.width,
        "height": image.height,
        "lines": lines,
        "metadata": json.dumps(page.metadata, ensure_ascii=False, sort_keys=True),
    }
    return {name: derived[name] if name in derived else getattr(page, name) for name in COLUMNS}


def _plan_shards(listings_by_id: Mapping[str, Listing], assignments: Mapping[str, str]) -> list[PlannedShard]:
    groups = defaultdict(list)
    for page_id, split in assignments.items():
        listing = listings_by_id[page_id]
        groups[split, listing.document_type].append(listing)
    layout = module_version(__name__, _NO_EFFECT_ON_ROWS)
    planned = []
    for split in SPLITS:
        for document_type, kind in KINDS.items():
            listings = groups[split, document_type]
            listings.sort(key=lambda listing: (listing.dataset_id, listing.source_path))
            for shard in _chunk(listings):
                content = digest(layout, [row.content for row in shard])
                path = f"data/{split}-{kind}-{content[:16]}.parquet"
                planned.append(PlannedShard(path, split, document_type, [row.id for row in shard]))
    return planned


def _chunk(listings: Sequence[Listing]) -> Iterator[list[Listing]]:
    shard, total = [], 0
    for listing in listings:
        shard.append(listing)
        total += listing.size
        is_boundary = total >= MIN_SHARD_BYTES and fraction(listing.id) < listing.size / MEAN_EXTRA_BYTES
        if is_boundary or total >= MAX_SHARD_BYTES:
            yield shard
            shard, total = [], 0
    if shard:
        yield shard


def _row_groups(rows: Iterable[dict[str, Any]]) -> Iterator[list[dict[str, Any]]]:
    group, size = [], 0
    for row in rows:
        group.append(row)
        size += len(row["image"]["bytes"])
        if len(group) >= ROW_GROUP_ROWS or size >= ROW_GROUP_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group


def _leaf_paths(field: pa.Field) -> Iterator[str]:
    """The paths under which Parquet stores a column."""
    if pa.types.is_list(field.type):
        yield from (f"{field.name}.list.{path}" for path in _leaf_paths(field.type.value_field.with_name("element")))
    elif pa.types.is_struct(field.type):
        yield from (f"{field.name}.{path}" for inner in field.type for path in _leaf_paths(inner))
    else:
        yield field.name
