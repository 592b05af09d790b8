"""Each page's image beside its PAGE XML, as kraken, eScriptorium and Transkribus import them."""

import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from lxml import etree
from lxml.builder import ElementMaker

from churro_ds.curation.errors import PageError
from churro_ds.curation.page import MACHINE_ID, find_separators
from churro_ds.dataset.reader import LoadedExample, hide_split_words
from churro_ds.exports.pages import PageOutput, file_stem, provenance, provenance_comment
from churro_ds.images.decoding import portable_image
from churro_ds.images.line_crops import LineShape, Points, direction_of, find_shapes
from churro_ds.layout.text_cues import Writing, writing_of

# The version that Transkribus writes, and that all three read.
_NAMESPACE = "http://schema.primaresearch.org/PAGE/gts/pagecontent/2013-07-15"
_XSI = "http://www.w3.org/2001/XMLSchema-instance"
_PAGE = ElementMaker(namespace=_NAMESPACE, nsmap={None: _NAMESPACE, "xsi": _XSI})
_STANDARD_TYPES = (
    "paragraph", "heading", "caption", "header", "footer", "page-number", "drop-capital", "credit", "floating",
    "signature-mark", "catch-word", "marginalia", "footnote", "footnote-continued", "endnote", "TOC-entry", "other",
)  # fmt: skip
ZIP_FILE = "pages.zip"
_NO_OUTLINE = "0,0 0,0 0,0"

Placed = tuple[dict[str, Any], LineShape | None]


def write_page_xml(folder: Path, page: LoadedExample) -> PageOutput:
    example, stem = page.example, hide_split_words(file_stem(page.example.id))
    size, image, extension = portable_image(page.image, example.scan)
    lines = page.lines or [{"text": text, "polygon": ()} for text in example.plain_text.split("\n") if text]
    separators = find_separators(example.text, [line["text"] for line in lines])
    lines = [{**line, "separator": separator} for line, separator in zip(lines, separators, strict=True)]
    file, time = folder / f"{stem}.{extension}", example.shard.path.stat().st_mtime
    prefix = MACHINE_ID if example.provenance.is_machine_read else ""
    shapes = find_shapes(lines, size)
    document = page_document(zip(lines, shapes, strict=True), file, size, provenance_comment(example), time, prefix)
    file.write_bytes(image)
    (folder / f"{stem}.xml").write_bytes(document)
    row = {"file_name": file.name, "page_xml": f"{stem}.xml", **provenance(example)}
    return PageOutput([row], skipped_lines=sum(shape is None for shape in shapes))


def page_document(
    placed: Iterable[Placed], image: Path, size: tuple[int, int], comment: str, time: float, prefix: str
) -> bytes:
    """Every id starts with `prefix`. A page with no lines gets an empty region, to which some can be added."""
    runs = [list(run) for _, run in groupby(placed, lambda each: (each[0].get("region"), each[1] is None))] or [[]]
    created = datetime.fromtimestamp(int(time), UTC).isoformat()
    try:
        regions = [_region(number, run, size, prefix) for number, run in enumerate(runs)]
        order = [_PAGE.RegionRefIndexed(index=str(n), regionRef=region.get("id")) for n, region in enumerate(regions)]
        document = _PAGE.PcGts(
            {f"{{{_XSI}}}schemaLocation": f"{_NAMESPACE} {_NAMESPACE}/pagecontent.xsd"},  # eScriptorium requires it
            _PAGE.Metadata(
                _PAGE.Creator("churro-ds"), _PAGE.Created(created), _PAGE.LastChange(created), _PAGE.Comments(comment)
            ),
            _PAGE.Page(
                _PAGE.ReadingOrder(_PAGE.OrderedGroup(*order, id="order")),
                *regions,
                imageFilename=image.name,
                imageWidth=str(size[0]),
                imageHeight=str(size[1]),
            ),
        )
    except ValueError as error:
        raise PageError("malformed-xml", f"The text of {image.stem} holds a character that XML forbids.") from error
    return etree.tostring(document, encoding="utf-8", xml_declaration=True, pretty_print=True)


def pack_zip(folder: Path) -> None:
    """Moves the folder's files into one zip. eScriptorium skips an XML file that comes before its image."""
    paths = sorted(folder.iterdir(), key=lambda path: (path.suffix == ".xml", path.name))
    with zipfile.ZipFile(folder / ZIP_FILE, "w") as archive:
        for path in paths:
            archive.write(path, path.name, zipfile.ZIP_DEFLATED if path.suffix == ".xml" else zipfile.ZIP_STORED)
            path.unlink()


def _region(number: int, lines: list[Placed], size: tuple[int, int], prefix: str) -> etree._Element:
    """eScriptorium reads only the text of lines, so a line with no place gets an empty outline and no baseline."""
    outlines = [shape.outline for _, shape in lines if shape] or [np.array([(0, 0), size], np.float64)]
    (left, top), (right, bottom) = np.vstack(outlines).min(axis=0), np.vstack(outlines).max(axis=0)
    # The corpus's own name for the type is kept where Transkribus and eScriptorium keep theirs.
    kind = re.sub(r"[;{}]", " ", (lines[0][0].get("region_type") if lines else "") or "").strip()
    region: etree._Element = _PAGE.TextRegion(
        _PAGE.Coords(points=_points(np.array([(left, top), (right, top), (right, bottom), (left, bottom)]), size)),
        *(
            _PAGE.TextLine(
                _PAGE.Coords(points=_points(shape.outline, size) if shape else _NO_OUTLINE),
                *([_PAGE.Baseline(points=_points(shape.baseline, size))] if shape else []),
                *(_words(f"{prefix}r{number}l{index}", line, shape, size) if shape else ()),
                _text(line["text"], line.get("word_confidences", ())),
                id=f"{prefix}r{number}l{index}",
                custom=f"readingOrder {{index:{index};}}{_alignment(line)}",
            )
            for index, (line, shape) in enumerate(lines)
        ),
        _text("\n".join(line["text"] for line, _ in lines)),
        id=f"{prefix}r{number}",
        custom=f"readingOrder {{index:{number};}}" + (f" structure {{type:{kind};}}" if kind else ""),
    )
    if kind in _STANDARD_TYPES:  # eScriptorium and kraken read `custom` only where there is no `type`
        region.set("type", kind)
    return region


def _alignment(line: dict[str, Any]) -> str:
    """This version of PAGE has no attribute for a polygon's confidence, and none has one for a cut word."""
    fields = [f"confidence:{line['confidence']:.3f};"] if line.get("confidence") is not None else []
    if line["separator"] != "\n":
        fields.append(f"separator:{''.join(f'U+{ord(each):04X}' for each in line['separator']) or 'none'};")
    return f" alignment {{{' '.join(fields)}}}" if fields else ""


def _words(name: str, line: dict[str, Any], shape: LineShape, size: tuple[int, int]) -> Iterator[Any]:
    """Only for their confidences. PAGE requires a polygon, so each gets its letters' share of the line."""
    if not line.get("word_confidences"):
        return
    text, start, end = line["text"], shape.baseline[0], shape.baseline[-1]
    x, y = direction_of(shape.baseline)
    depths = (shape.outline - start) @ (-y, x)
    top, bottom = np.outer((depths.min(), depths.max()), (-y, x))
    if writing_of([text]) is Writing.RIGHT_TO_LEFT:
        start, end = end, start
    words = zip(re.finditer("[^ ]+", text), line["word_confidences"], strict=False)
    for index, (word, confidence) in enumerate(words):
        first, last = (start + (end - start) * place / len(text) for place in word.span())
        corners = np.array([first + top, last + top, last + bottom, first + bottom])
        yield _PAGE.Word(
            _PAGE.Coords(points=_points(corners, size)), _text(word[0], [confidence]), id=f"{name}w{index}"
        )


def _text(text: str, confidences: Sequence[float] = ()) -> Any:
    return _PAGE.TextEquiv(_PAGE.Unicode(text), {"conf": f"{np.mean(confidences):.3f}"} if confidences else {})


def _points(points: Points, size: tuple[int, int]) -> str:
    """kraken passes over a line with a point off the image."""
    inside = np.minimum(np.maximum(np.rint(points), 0), (size[0] - 1, size[1] - 1))
    return " ".join([f"{x},{y}" for x, y in inside.astype(int).tolist()])
