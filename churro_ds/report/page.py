"""`report.html`: its figures and examples. Its size follows the number of corpora, not of pages."""

import io
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any, NamedTuple

import polars as pl
import pyarrow as pa
from markupsafe import Markup
from PIL import Image, ImageDraw

from churro_ds.curation.candidates import Duplicate
from churro_ds.curation.manifest import KINDS, GateResult, Manifest
from churro_ds.curation.page import bounding_box, page_id, to_image_coords
from churro_ds.curation.provenance import source_of
from churro_ds.curation.schema import DATASET, read_shard
from churro_ds.images.decoding import BOX, encode_jpeg
from churro_ds.report import charts, glossary
from churro_ds.report.changes import find_changes
from churro_ds.report.inputs import ReportInput, ShownPage, count_by, round_robin
from churro_ds.report.overview import Overview
from churro_ds.report.templating import PACKAGE, render_html

_MOST_EXAMPLES = 12
_MOST_FILES = 20  # for each corpus and reason

_COLUMNS = [
    *("example_id", "source_path", "document_type", "main_language", "main_script", "script"),
    *("reading_order", "token_count", "width", "height", "checked"),
]

_MOST_CHARACTERS = 160  # of each corpus: half the commonest and half the rarest, where typos show

FEWEST_SAMPLES = 12
MOST_SAMPLES = 200
MOST_PAIRS = 30
MOST_FINDINGS = 50
SAMPLE_BYTES = 2_800_000  # of all samples together
PAIR_BYTES = 5_000_000  # of all pairs together
FINDING_BYTES = 4_000_000

_COMPRESSION_STEPS = ((40, 1), (25, 1), (15, 1), (40, 2))  # JPEG quality, and by how much the size is divided
_MOST_OVERLAPS = 12
_MARK_COLOUR = (220, 30, 20)
_MARK_WIDTH = 3  # pixels


class FunnelStep(NamedTuple):
    stage: str
    description: str
    left: int
    dropped: dict[str, int]  # by reason


class Occurrence(NamedTuple):
    """The pages that have one flag, or one reason for being dropped."""

    name: str
    pages: dict[str, int]  # by corpus
    examples: list[dict[str, Any]]


@dataclass(frozen=True)
class GateSummary:
    stage: str
    name: str
    is_blocking: bool
    runs: int
    faults: list[tuple[str, str]]  # corpus and detail; the corpus is empty for a gate of the whole dataset


@dataclass(frozen=True)
class Alphabet:
    corpus: str
    size: int
    total: int
    own: int  # characters that no other corpus has
    common: list[tuple[str, int, bool]]  # each with its count, and whether only this corpus has it
    rare: list[tuple[str, int, bool]]  # empty if `common` has them all


class Sample(NamedTuple):
    shown: ShownPage
    row: dict[str, Any]  # of the dataset


class DuplicatePair(NamedTuple):
    duplicate: Duplicate
    kept: ShownPage
    dropped: ShownPage


def render_report(report: ReportInput) -> str:
    overview, pages, dropped = Overview(report.manifest), _read_pages(report), pl.DataFrame(report.dropped)
    return render_html(
        PACKAGE,
        "report.html",
        manifest=report.manifest,
        overview=overview,
        glossary=glossary,
        box=BOX,
        dropped_count=len(dropped),
        funnel=_trace_funnel(report.stages, dropped, overview.pages),
        reasons=_group_by_value(dropped, "reason"),
        stages_by_reason=count_by(dropped, "reason", "stage"),
        unused=_group_by_value(pl.DataFrame(report.unused), "reason"),
        flags=_group_by_value(_flagged(report, pages), "flag"),
        gates=_group_gates(report.manifest),
        drops_by_corpus=count_by(dropped, "dataset_id", "reason"),
        dropped_files=_first_files(dropped, "reason"),
        lapsed=report.lapsed,
        page_id=page_id,
        languages_by_corpus=count_by(pages, "dataset_id", "main_language"),
        orders_by_corpus=count_by(pages, "dataset_id", "reading_order"),
        checks_by_corpus=count_by(pages, "dataset_id", "checked"),
        scripts_by_corpus=count_by(pages, "dataset_id", "main_script"),
        types_by_corpus=count_by(pages, "dataset_id", "document_type"),
        unchecked_files=_first_files(pages.filter(checked="nothing").sort("source_path"), "checked"),
        checks=Counter(pages["checked"]),
        audit_drop_count=len(report.audit_drops),
        finding_count=len(report.with_findings),
        findings=_within_budget(
            list(map(_mark_findings, (*report.audit_drops, *map(report.show, report.with_findings[:MOST_FINDINGS])))),
            FINDING_BYTES,
        ),
        median_tokens=dict(pages.group_by("dataset_id").agg(pl.col("token_count").median().cast(int)).rows()),
        plots=_plot(report, pages),
        samples=_choose_samples(report, pages),
        duplicate_count=len(report.duplicates),
        pairs=_choose_pairs(report),
        overlaps=_count_overlaps(report),
        alphabets=_list_alphabets(report.characters),
        changes=find_changes(report),
    )


def _read_pages(report: ReportInput) -> pl.DataFrame:
    none = pl.DataFrame(DATASET.empty_table().select(_COLUMNS)).with_columns(split=pl.lit(""))
    shards = (
        pl.DataFrame(read_shard(report.dataset / shard.path, _COLUMNS)).with_columns(split=pl.lit(shard.split))
        for shard in report.manifest.shards
    )
    pages = pl.concat([none, *shards], rechunk=False)
    # The report follows each source through the build, so our own dataset counts as one corpus.
    return pages.with_columns(dataset_id=pl.col("example_id").str.replace("-?[^-]*$", ""))


def _flagged(report: ReportInput, pages: pl.DataFrame) -> pl.DataFrame:
    rows = [(page_id, flag) for page_id, flags in report.flags.items() for flag in flags]
    flags = pl.DataFrame(rows, {"example_id": pl.String, "flag": pl.String}, orient="row")
    return flags.join(pages, on="example_id").sort("dataset_id", "source_path")


def _plot(report: ReportInput, pages: pl.DataFrame) -> dict[str, Markup]:
    pages = pages.select("example_id", "document_type", "token_count", "width", "height")
    kinds = {kind: pages.filter(document_type=document_type) for document_type, kind in KINDS.items()}
    sizes = {kind: [report.scan_sizes[page] for page in rows["example_id"]] for kind, rows in kinds.items()}
    scans = {kind: ([width for width, _ in each], [height for _, height in each]) for kind, each in sizes.items()}
    images = {kind: (rows["width"], rows["height"]) for kind, rows in kinds.items()}
    return {
        "tokens": charts.histogram({kind: rows["token_count"] for kind, rows in kinds.items()}, "tokens", is_log=True),
        "images": charts.scatter(images, "width in pixels", "height"),
        "scans": charts.scatter(scans, "width in pixels", "height"),
    }


def _trace_funnel(stages: Mapping[str, str], dropped: pl.DataFrame, kept: int) -> list[FunnelStep]:
    """From the dropped rows and not the stages' counts, which stop short for a corpus that failed."""
    reasons = count_by(dropped, "stage", "reason")
    steps, left = [], kept + len(dropped)
    for stage, description in stages.items():
        left -= sum(reasons.get(stage, {}).values())
        if stage != next(iter(stages)) or stage in reasons:  # the first counts files, and not yet pages
            steps.append(FunnelStep(stage, description, left, reasons.get(stage, {})))
    return steps


def _group_by_value(rows: pl.DataFrame, column: str) -> list[Occurrence]:
    """The rows by their value in `column`, the commonest first, with examples from as many corpora as possible."""
    heads = rows.filter(pl.int_range(pl.len()).over(column, "dataset_id") < _MOST_EXAMPLES)
    occurrences = []
    for name, pages in count_by(rows, column, "dataset_id").items():
        examples = sorted(heads.filter(pl.col(column) == name).to_dicts(), key=lambda row: -pages[row["dataset_id"]])
        occurrences.append(
            Occurrence(name, pages, round_robin(examples, lambda row: row["dataset_id"])[:_MOST_EXAMPLES])
        )
    return sorted(occurrences, key=lambda occurrence: (-sum(occurrence.pages.values()), occurrence.name))


def _first_files(rows: pl.DataFrame, key: str) -> dict[str, dict[str, list[str]]]:
    """By corpus, and by the value of `key`."""
    heads = rows.group_by("dataset_id", key).agg(pl.col("source_path").head(_MOST_FILES))
    files: dict[str, dict[str, list[str]]] = {}
    for corpus, value, paths in heads.rows():
        files.setdefault(corpus, {})[value] = paths
    return files


def _group_gates(manifest: Manifest) -> list[GateSummary]:
    """Each gate once, however many corpora it ran on: failures, then warnings, then the rest."""
    results: dict[tuple[str, str, bool], list[tuple[str, GateResult]]] = defaultdict(list)
    for corpus, gates in [*((corpus.name, corpus.gates) for corpus in manifest.corpora), ("", manifest.gates)]:
        for gate in gates:
            results[gate.stage, gate.name, gate.is_blocking].append((corpus, gate))
    grouped = [
        GateSummary(*key, len(runs), [(corpus, gate.detail) for corpus, gate in runs if not gate.passed])
        for key, runs in results.items()
    ]
    return sorted(grouped, key=lambda gate: (not gate.faults, bool(gate.faults) and not gate.is_blocking))


def _list_alphabets(inventory: pa.Table) -> list[Alphabet]:
    counts = pl.DataFrame(inventory).select(
        "dataset_id",
        "character",
        count=pl.sum_horizontal("train", "dev", "test"),
        is_own=(pl.len().over("character") == 1) & (pl.col("dataset_id").n_unique() > 1),
    )
    ordered = counts.sort("dataset_id", "count", "character", descending=[False, True, False])
    alphabets = []
    for (corpus,), rows in ordered.group_by("dataset_id", maintain_order=True):
        listed, half = rows.drop("dataset_id").rows(), _MOST_CHARACTERS // 2
        common, rare = (listed, []) if len(listed) <= _MOST_CHARACTERS else (listed[:half], listed[-half:])
        alphabets.append(Alphabet(corpus, len(rows), int(rows["count"].sum()), int(rows["is_own"].sum()), common, rare))
    return alphabets


def _choose_samples(report: ReportInput, pages: pl.DataFrame) -> list[Sample]:
    """One page of each corpus, and more where there are few corpora."""
    ranked = pages.with_columns(has_thumbnail=pl.col("example_id").is_in(list(report.with_thumbnail)))
    ranked = ranked.filter(pl.col("has_thumbnail") | ~pl.col("has_thumbnail").any().over("dataset_id"))
    ranked = ranked.sort("has_thumbnail", "example_id", descending=[True, False])
    is_first = pl.col("dataset_id").is_first_distinct()
    rows = round_robin(ranked.filter(pl.col("has_thumbnail") | is_first).to_dicts(), itemgetter("dataset_id"))
    count = min(max(pages["dataset_id"].n_unique(), FEWEST_SAMPLES), MOST_SAMPLES)
    rows = sorted(rows[:count], key=itemgetter("dataset_id", "source_path"))
    return list(map(Sample, _within_budget([report.show(row["example_id"]) for row in rows], SAMPLE_BYTES), rows))


def _mark_findings(shown: ShownPage) -> ShownPage:
    """Drawn into the image, so that the marks stay when it is enlarged."""
    places = [place for finding in shown.page.findings for place in finding.places]
    if shown.thumbnail is None or not places:
        return shown
    image = Image.open(io.BytesIO(shown.thumbnail)).convert("RGB")
    draw = ImageDraw.Draw(image, "RGBA")
    for left, top, right, bottom in filter(
        None, (bounding_box(to_image_coords(shown.page, place, image.size)) for place in places)
    ):
        box = left - _MARK_WIDTH, top - _MARK_WIDTH, right + _MARK_WIDTH, bottom + _MARK_WIDTH
        draw.rectangle(box, (*_MARK_COLOUR, 30), _MARK_COLOUR, _MARK_WIDTH)
    return replace(shown, thumbnail=encode_jpeg(image, 70))


def _recompress(shown: ShownPage, quality: int, reduction: int = 1) -> ShownPage:
    if shown.thumbnail is None:
        return shown
    buffer = io.BytesIO()
    with Image.open(io.BytesIO(shown.thumbnail)) as image:
        image.reduce(reduction).save(buffer, "JPEG", quality=quality, optimize=True)
    return replace(shown, thumbnail=buffer.getvalue())


def _within_budget(pages: list[ShownPage], most_bytes: int) -> list[ShownPage]:
    """Writing stays readable at a low quality, and not at a smaller size, so quality goes first."""
    smaller = pages
    for quality, reduction in _COMPRESSION_STEPS:
        if sum(len(shown.thumbnail or b"") for shown in smaller) <= most_bytes:
            break
        smaller = [_recompress(shown, quality, reduction) for shown in pages]
    return smaller


def _corpora_of(duplicate: Duplicate) -> tuple[str, str]:
    return source_of(duplicate.id), source_of(duplicate.survivor)


def choose_duplicates(duplicates: Iterable[Duplicate]) -> list[Duplicate]:
    """The least alike of each two corpora, since a mistake would be among those."""
    least_alike_first = sorted(duplicates, key=lambda duplicate: (duplicate.similarity, duplicate.id))
    return sorted(round_robin(least_alike_first, _corpora_of)[:MOST_PAIRS], key=lambda duplicate: duplicate.similarity)


def _choose_pairs(report: ReportInput) -> list[DuplicatePair]:
    chosen = choose_duplicates(report.duplicates)
    shown = _within_budget([report.show(page) for copy in chosen for page in (copy.survivor, copy.id)], PAIR_BYTES)
    return list(map(DuplicatePair, chosen, shown[0::2], shown[1::2]))


def _count_overlaps(report: ReportInput) -> list[tuple[tuple[str, str], int]]:
    return Counter(map(_corpora_of, report.duplicates)).most_common(_MOST_OVERLAPS)
