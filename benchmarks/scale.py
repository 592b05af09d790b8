"""Builds of the paper's size and beyond, on generated pages with small images.

Each corpus draws its words from real pages of one language. Some pages are copies, and one corpus is all forms.
"""

import argparse
import gzip
import json
import os
import random
import tempfile
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path
from typing import NamedTuple

from measuring import HEADER, build, machine, measure, report
from page_xml import write_page_xml
from PIL import Image

from churro_ds.curation.page import Line, Page, Region, rectangle

ROOT = Path(__file__).resolve().parents[1]
TEXTS = ROOT.parent / "shared" / "language" / "pages.jsonl.gz"
WIDTH, HEIGHT = 2000, 2800
COPIES_SHARE = 0.03
FORMS_CORPUS = 3
FEWEST_WORDS = 3000


class Size(NamedTuple):
    name: str
    lines: tuple[int, int]  # the fewest and the most
    columns: tuple[int, ...]
    scan: tuple[int, int]


USUAL = Size("usual", (20, 46), (1, 1, 2), (200, 280))  # about 1,500 characters
SHORT = Size("short", (5, 7), (1,), (100, 140))  # about 280


@cache
def words_by_language(texts: Path) -> list[list[str]]:
    words = defaultdict(list)
    with gzip.open(texts) as rows:
        for row in map(json.loads, rows):
            words[row["language"]] += row["text"].split()
    return sorted((found for found in words.values() if len(found) >= FEWEST_WORDS), key=len, reverse=True)


def write_lines(words: list[str], chance: random.Random, size: Size) -> list[str]:
    """In runs of two real words."""

    def line() -> str:
        starts = (chance.randrange(len(words) - 1) for _ in range(4))
        return " ".join(word for start in starts for word in words[start : start + 2])[:70]

    return [line() for _ in range(chance.randint(*size.lines))]


def lay_out(lines: list[str], columns: int) -> Page:
    width, rows = (WIDTH - 200) // columns, -(-len(lines) // columns)

    def region(column: int) -> Region:
        left, right = 100 + column * width, 20 + (column + 1) * width
        placed = tuple(
            Line(f"c{column}l{n}", text, rectangle(left, top, right, top + 45), (left, top + 36, right, top + 36))
            for n, text in enumerate(lines[column * rows : (column + 1) * rows])
            for top in [120 + 55 * n]
        )
        return Region(f"c{column}", placed, rectangle(left, 120, right, 120 + 55 * rows))

    return Page(source_path="", regions=tuple(map(region, range(columns))), width=WIDTH, height=HEIGHT)


def write_corpus(folder: Path, number: int, pages: int, texts: Path, size: Size = USUAL) -> None:
    languages = words_by_language(texts)
    words, chance = languages[number % len(languages)], random.Random(number)
    lines = form = write_lines(words, chance, size)
    for index in range(pages):
        if number == FORMS_CORPUS:
            blanks = write_lines(words, chance, size)
            lines = [blanks.pop() if n % 5 == 0 else line for n, line in enumerate(form)]
        elif chance.random() > COPIES_SHARE:
            lines = write_lines(words, chance, size)
        path = folder / f"book{index // 100:03}" / f"{index:05}.xml"
        path.parent.mkdir(parents=True, exist_ok=True)
        write_page_xml(lay_out(lines, chance.choice(size.columns)), f"{path.stem}.jpg", path)
        Image.frombytes("L", (25, 35), chance.randbytes(25 * 35)).resize(size.scan).save(path.with_suffix(".jpg"))


def generate(folder: Path, pages: int, corpora: int, texts: Path, size: Size) -> list[Path]:
    """A few large corpora and many small ones, as in the catalogue."""
    weights = [1 / rank for rank in range(1, corpora + 1)]
    sizes = [round(pages * weight / sum(weights)) for weight in weights]
    sizes[0] += pages - sum(sizes)
    folders = [folder / f"corpus{number:03}" for number in range(corpora)]
    if not folder.exists():
        with ProcessPoolExecutor() as pool:
            list(pool.map(write_corpus, folders, range(corpora), sizes, [texts] * corpora, [size] * corpora))
    return folders


def warm_up(folder: Path) -> None:
    """Or else the first of two builds would pay for reading the disk, and for the writes before it."""
    os.sync()
    for path in folder.rglob("*.*"):
        path.read_bytes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, nargs="+", default=[11_500, 115_000])
    parser.add_argument("--corpora", type=int, default=155)
    parser.add_argument("--short", action="store_true", help="pages of about six lines")
    parser.add_argument("--texts", type=Path, default=TEXTS)
    parser.add_argument("--keep", type=Path, help="keep the generated pages and the builds here")
    parser.add_argument("--against", type=Path, help="an earlier `churro-ds` command, to build the same pages with")
    arguments = parser.parse_args()
    size = SHORT if arguments.short else USUAL

    print(f"{machine()}\n\n{HEADER}", flush=True)
    with tempfile.TemporaryDirectory() as name:
        root = (arguments.keep or Path(name)).absolute()
        peaks = {}
        for pages in arguments.pages:
            inputs = root / f"{size.name}-{pages}-{arguments.corpora}"
            corpora = generate(inputs, pages, arguments.corpora, arguments.texts, size)
            folder = Path(tempfile.mkdtemp(prefix="build-", dir=root))
            if arguments.against:
                warm_up(inputs)
            built = build(folder, *corpora)
            report(f"{pages:,} {size.name} pages, {built.kept:,} kept", built.usage)
            peaks[pages] = built.usage.own_peak_mb
            print(f"| Seconds by stage: {built.stages()} |", flush=True)
            report("Unchanged rebuild", build(folder, *corpora).usage)
            if arguments.against:
                folder = Path(tempfile.mkdtemp(prefix="earlier-", dir=root))
                warm_up(inputs)
                command = arguments.against, "build", *corpora, "--offline"
                earlier = report("The earlier command", measure(*command, cwd=folder, env={"CHURRO_DS_AUDIT": "off"}))
                print(f"| The build took {built.usage.seconds / earlier.seconds:.2f} times as long |", flush=True)
        if len(peaks) > 1:
            (fewer, lower), (more, higher) = sorted(peaks.items())[-2:]
            slope = (higher - lower) / (more - fewer)
            print(
                f"\nThe first process grows by {1000 * slope:.2f} kB a page, "
                f"which extrapolates to {higher + slope * (1_000_000 - more):,.0f} MB for a million."
            )


if __name__ == "__main__":
    main()
