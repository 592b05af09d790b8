"""Cutting one text into pages: python benchmarks/book.py FOLDER [--type handwriting] [--verbose]

FOLDER has the scans of one book, each beside its ALTO, PAGE or text file. The texts are joined and cut again, as they
stand and reflowed. A page is right if it has exactly its own letters and digits, so a blank one must get none.
"""

import argparse
import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from measuring import OCR_MODELS
from PIL import Image

from churro_ds.curation.language.scripts import find_script
from churro_ds.curation.page import Page
from churro_ds.images.decoding import to_grey_or_rgb
from churro_ds.layout.reading_order import order_page
from churro_ds.ocr.alignment.book import Piece, cut_text
from churro_ds.ocr.alignment.book_search import ScanLines, survey_lines
from churro_ds.ocr.recognisers import Recognisers
from churro_ds.ocr.scan_reader import Measurements, ScanReader
from churro_ds.similarity.shingles import fold
from churro_ds.sources.entries.entry import Entry
from churro_ds.sources.files import IMAGE_SUFFIXES
from churro_ds.sources.reading.cutting import typical_page
from churro_ds.sources.reading.discovery import read_path

LEFT_OUT = re.compile("RunningTitle|Numbering|QuireMarks|MarginText|Stamp|header|page-number|catch|signature|margin")
HYPHEN = "[-¬⸗]"


def read_book(folder: Path) -> Iterator[tuple[Path, Page]]:
    for scan in sorted(folder.iterdir(), key=lambda path: re.sub(r"\d+", lambda run: run[0].zfill(9), path.stem)):
        texts = [path for path in map(scan.with_suffix, (".xml", ".txt")) if path.exists()]
        if scan.suffix.lower() in IMAGE_SUFFIXES and texts:
            pages = (order_page(each, "auto") for each in read_path(texts[0], Entry(name="book")) if type(each) is Page)
            yield scan, next(pages, Page(source_path="", regions=()))


def with_line_breaks(pages: Sequence[Page]) -> list[str]:
    return [page.text + "\n" for page in pages]


def reflowed(pages: Sequence[Page]) -> list[str]:
    """Without running titles, numbers, catchwords or marginal notes. A word over two pages is whole on the first."""
    texts, broken = [], None
    for page in pages:
        regions = (region for region in page.regions if not LEFT_OUT.match(region.type))
        text = " ".join(line.text for region in regions for line in region.lines if line.text)
        text = re.sub(rf"(?<=\S){HYPHEN} ", "", text.strip()) + " "
        if broken is not None and text.strip():
            rest, text = text.split(" ", 1)
            texts[broken], broken = f"{texts[broken][:-2]}{rest} ", None
        if re.search(rf"\S{HYPHEN} $", text) and page.format != "text":  # in which a running title may follow
            broken = len(texts)
        texts.append(text)
    return texts


def report(name: str, texts: Sequence[str], pieces: Sequence[Piece], *, is_verbose: bool) -> None:
    whole = "".join(texts)
    assert "".join(whole[piece.start : piece.stop] for piece in pieces) == whole
    cut = {piece.scan: whole[piece.start : piece.stop] for piece in pieces}
    flagged = {piece.scan for piece in pieces if not piece.is_sure} - {None}
    wrong = {scan for scan, text in enumerate(texts) if fold(cut.get(scan, "")) != fold(text)}
    for scan in sorted(wrong) if is_verbose else ():
        found, true = (f"{text[:30]!r} … {text[-30:]!r}" for text in (cut.get(scan, ""), texts[scan]))
        print(f"  {scan}{'?' * (scan in flagged)} {found} for {true}")
    print(
        f"{name}: {len(texts) - len(wrong)} of {len(texts)} pages right. Of the others, {len(wrong - cut.keys())} gave "
        f"no page and {len(wrong & cut.keys() - flagged)} were not flagged. {len(flagged - wrong)} right ones were."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--type", choices=("print", "handwriting"), default="print")
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    scans, pages = zip(*read_book(options.folder), strict=True)
    sample = typical_page("".join(with_line_breaks(pages)), len(pages))
    recognisers = Recognisers(OCR_MODELS, offline=True)
    chosen = recognisers.choose(find_script(sample)[0], is_print=options.type == "print", text=sample)
    measured = {scan: Measurements(Image.open(scan).size) for scan in scans}

    @cache
    def lines_of(scan: Path, is_whole: bool, is_inverted: bool) -> ScanLines:
        reader = ScanReader(recognisers.files, measured[scan], lambda: to_grey_or_rgb(Image.open(scan)), chosen)
        return survey_lines(reader, sample, is_whole=is_whole, is_inverted=is_inverted)

    for form in (with_line_breaks, reflowed):
        texts = form(pages)
        pieces = cut_text("".join(texts), len(scans), lambda some, *how: {n: lines_of(scans[n], *how) for n in some})
        report(form.__name__.replace("_", " "), texts, pieces, is_verbose=options.verbose)


if __name__ == "__main__":
    main()
