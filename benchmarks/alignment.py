"""Alignment on real pages with their polygons taken away: python benchmarks/alignment.py DATASET... [--faults]

Each DATASET was built from corpora with line polygons. A line is right if its polygon lies on the true one, each
spans most of the other, and, for reflowed text, it holds the true line's letters. A corpus of plain text, built with
`--audit off`, serves for the faults and the share of lines placed.
"""

import argparse
import io
import os
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from msgspec.structs import replace
from PIL import Image
from rapidfuzz.distance import Levenshtein

from churro_ds.curation.page import Line, Page, Region
from churro_ds.dataset.reader import Dataset, with_images
from churro_ds.engines import lines as lines_engine
from churro_ds.images.decoding import to_grey_or_rgb
from churro_ds.ocr.alignment.page import align_page
from churro_ds.ocr.centrelines import as_points, trace_polygons
from churro_ds.ocr.recognisers import RecogniserModel, Recognisers
from churro_ds.ocr.scan_reader import Measurements, ScanReader
from churro_ds.similarity.shingles import fold
from churro_ds.stages.audit.corpus import AuditSurvey, weigh_mismatches
from churro_ds.stages.audit.findings import audit_page


def read_pages(dataset: Path) -> Iterator[tuple[Page, Image.Image]]:
    rows = [row for shard in sorted(dataset.glob("data/*.parquet")) for row in pq.read_table(shard).to_pylist()]
    for row in sorted(rows, key=lambda row: (row["dataset_id"], row["source_path"])):
        has_all_or_none = len({len(line["polygon"]) >= 6 for line in row["lines"]}) == 1
        if row["level"] == "page" and len(row["lines"]) >= 4 and has_all_or_none:
            lines = tuple(Line(line["region"], line["text"], tuple(line["polygon"])) for line in row["lines"])
            keys = {
                key: row[key]
                for key in ("source_path", "dataset_id", "document_id", "document_type", "script", "language")
            }
            image = to_grey_or_rgb(Image.open(io.BytesIO(row["image"]["bytes"])))
            yield Page(regions=(Region("", lines),), **keys), image


def with_text(page: Page, texts: list[str]) -> Page:
    return replace(page, regions=(Region("", tuple(Line("", text) for text in texts)),))


def reflowed(page: Page) -> Page:
    """A paragraph for each region, with hyphens joined and the long s, u and v regularised."""
    paragraphs: dict[str, str] = defaultdict(str)
    for line in page.lines():
        paragraphs[line.id] = re.sub(r"(?<=\w)[-¬⸗] $", "", paragraphs[line.id]) + line.text + " "
    return with_text(page, [text.strip().replace("ſ", "s").replace(" vn", " un") for text in paragraphs.values()])


def is_on(found: Line, true: Line) -> bool:
    one, other = (trace_polygons({0: as_points(line.polygon)}) for line in (found, true))
    (start, top), (stop, bottom) = as_points(true.polygon).min(axis=0), as_points(true.polygon).max(axis=0)
    left, right = min(found.polygon[::2]), max(found.polygon[::2])
    shared = min(stop, right) - max(start, left)
    if shared <= 0 or not len(one) or not len(other):
        return False
    if one.is_vertical[0] or other.is_vertical[0]:  # a figure or two
        height, offset = bottom - top, abs(one.xy[:, 1].mean() - (top + bottom) / 2)
    else:
        x = np.linspace(max(start, left), min(stop, right), 9)
        height, offset = other.line_height, np.median(np.abs(np.interp(x, *one.xy.T) - np.interp(x, *other.xy.T)))
    missed, extra = stop - start - shared, right - left - shared
    return bool(
        offset < height / 2
        and missed < max(0.2 * (stop - start), 1.2 * height)
        and extra < max(0.25 * (stop - start), 1.5 * height)
    )


def count_right(aligned: Page, page: Page) -> Counter[str]:
    placed, lines = [line for line in aligned.lines() if line.polygon], len(list(page.lines()))
    if page.lacks_polygons:
        return Counter(pages=1, lines=lines, placed=len(placed))

    def is_right(found: Line) -> bool:
        letters = fold(found.text)
        most = max(len(letters) > 3, 0.12 * len(letters))
        return any(
            Levenshtein.distance(letters, fold(true.text)) <= most and is_on(found, true) for true in page.lines()
        )

    return Counter(pages=1, lines=lines, placed=len(placed), right=sum(map(is_right, placed)))


def cpu_seconds() -> float:
    """With those of Tesseract's processes."""
    return sum(os.times()[:4])


def time_reading(dataset: Path, page: Page, recognisers: Recognisers, model: RecogniserModel) -> int:
    """The CPU milliseconds that the `lines` engine takes for the page."""
    examples = (each for split in ("train", "dev", "test") for each in Dataset(dataset).examples(split))
    [loaded] = with_images(each for each in examples if each.id == page.id)
    started = cpu_seconds()
    lines_engine._recognise_page(recognisers.files.detector, lines_engine._Job(loaded, model, True), is_draft=False)
    return round(1000 * (cpu_seconds() - started))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", type=Path, nargs="+")
    parser.add_argument("--ocr-models", type=Path, required=True)
    parser.add_argument("--every", type=int, default=1, help="take every Nth page")
    parser.add_argument("--reflow", action="store_true", help="also align Latin script as paragraphs")
    parser.add_argument("--faults", action="store_true", help="also plant faults, and count those that the audit finds")
    parser.add_argument("--cost", action="store_true", help="also time the `lines` engine, where it reads the script")
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    recognisers = Recognisers(options.ocr_models, offline=True)
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    surveys: dict[str, dict[str, AuditSurvey]] = defaultdict(dict)
    planted: dict[tuple[str, str], list[tuple[str, str, AuditSurvey]]] = defaultdict(list)
    for dataset in options.datasets:
        pages = list(read_pages(dataset))
        for number, (page, image) in list(enumerate(pages))[:: options.every]:
            group, texts = f"{page.script.replace('Latf', 'Latn')} {page.document_type}", page.text.split("\n")
            chosen = recognisers.choose(
                page.script, page.language, is_print=page.document_type == "print", text=page.text
            )
            reader = ScanReader(recognisers.files, Measurements(image.size), image.copy, chosen)
            started = cpu_seconds()
            aligned = align_page(with_text(page, texts), reader)
            counts[group, "line breaks"]["ms"] += round(1000 * (cpu_seconds() - started))
            counts[group, "line breaks"] += (count := count_right(aligned, page))
            if options.cost and chosen:
                counts[group, "line breaks"]["reading"] += time_reading(dataset, page, recognisers, chosen)
            if options.verbose:
                print(page.id, group, dict(count), aligned.alignment and aligned.alignment.is_match, flush=True)
            if options.reflow and group.startswith("Latn"):
                counts[group, "reflowed"] += (count := count_right(align_page(reflowed(page), reader), page))
                if options.verbose:
                    print("  reflowed", dict(count), flush=True)
            if not options.faults:
                continue
            others = [
                other for other, _ in pages[number + 1 :] + pages[:number][::-1] if other.dataset_id == page.dataset_id
            ]
            fifth = max(1, round(len(texts) / 5))
            start = random.Random(page.id).randrange(len(texts) - fifth + 1)
            inverted = image.rotate(180)
            trials = {
                "none": (aligned, reader),
                "neighbour's text": others and (with_text(page, others[0].text.split("\n")), reader),
                "a fifth cut": (with_text(page, texts[:start] + texts[start + fifth :]), reader),
                "half turn": (
                    with_text(page, texts),
                    ScanReader(recognisers.files, Measurements(image.size), inverted.copy, chosen),
                ),
            }
            for fault, trial in trials.items():
                if trial:
                    survey = AuditSurvey(page.document_id, page.document_type, page.script, "", audit_page(*trial))
                    planted[group, fault].append((page.dataset_id, page.id, survey))
                    surveys[page.dataset_id].setdefault(page.id, survey)
    for (group, form), count in sorted(counts.items()):
        right, cost = count["right"], f", {count['ms'] / count['pages']:.0f} CPU ms a page" * bool(count["ms"])
        cost += f" ({count['ms'] / count['reading']:.2f} of reading them)" if count["reading"] else ""
        shares = f"{count['placed'] / count['lines']:.1%} placed"
        if right:
            shares = f"{right / count['lines']:.1%} placed rightly, {right / count['placed']:.1%} of the placed right"
        print(f"{group}, {form}: {count['pages']} pages, {count['lines']} lines, {shares}{cost}")
    for (group, fault), trials_made in sorted(planted.items()):
        # Each faulty page is judged among the clean pages of its corpus.
        verdicts = {
            page: weigh_mismatches(surveys[corpus] | {page: survey})[page] for corpus, page, survey in trials_made
        }
        caught = [page for page, verdict in verdicts.items() if verdict.findings or verdict.drop or verdict.turn]
        print(f"{group}, {fault}: {len(caught)} of {len(verdicts)} flagged, dropped or turned")
        if options.verbose and fault != "none":
            print("  missed:", *sorted(verdicts.keys() - caught))
        elif options.verbose:
            print(
                *(
                    f"  {page} {verdicts[page].turn} {[each.detail for each in verdicts[page].findings]}"
                    for page in caught
                ),
                sep="\n",
            )


if __name__ == "__main__":
    main()
