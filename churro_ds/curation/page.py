"""The page record that every parser gives and every stage passes on.

Records are immutable: change one with `msgspec.structs.replace`.
"""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle
from operator import mul
from typing import Literal, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from churro_ds.curation.provenance import Provenance

T = TypeVar("T")

Coords = tuple[int, ...]
"""Points as `x0, y0, x1, y1, ...` in the units of `Page.width` and `Page.height`. Empty when the file gives none."""

Box = tuple[int, int, int, int]
"""Left, top, right, bottom."""

Checked = Literal["words", "layout", "nothing"]
"""What was compared with the scan."""

Direction = Literal["", "ltr", "rtl", "ttb"]
DocumentType = Literal["print", "handwriting"]
Level = Literal["page", "line"]
UpstreamSplit = Literal["", "train", "dev", "test"]

# How the ids of regions and lines start in a draft, and in the export of a machine-read page. eScriptorium keeps ids,
# and drops a file's metadata and confidences.
DRAFT_ID, MACHINE_ID = "churro_draft_", "churro_machine_"

_DOUBTFUL_BELOW = 0.8
_SAME_SHAPE_TOLERANCE = 0.03  # of the aspect ratio


def bounding_box(coords: Coords) -> Box | None:
    if len(coords) < 2:
        return None
    xs, ys = coords[0::2], coords[1::2]
    return min(xs), min(ys), max(xs), max(ys)


def rectangle(left: float, top: float, right: float, bottom: float) -> Coords:
    return tuple(round(value) for value in (left, top, right, top, right, bottom, left, bottom))


class Line(Struct, frozen=True, array_like=True, gc=False):
    """`text` holds no newline. It is empty where a line was drawn but not transcribed."""

    id: str
    text: str
    polygon: Coords = ()
    baseline: Coords = ()
    type: str = ""
    confidence: float | None = None  # from 0 to 1 for a polygon that alignment found
    separator: str = "\n"  # what follows it in the page's text: a space or nothing, where alignment cut a paragraph
    word_confidences: tuple[float, ...] = ()  # in a draft, from 0 to 1 for each part of the text between spaces

    def doubtful_spans(self) -> list[tuple[int, int]]:
        words = re.finditer("[^ ]+", unicodedata.normalize("NFC", self.text))
        pairs = zip(words, self.word_confidences, strict=False)
        return [word.span() for word, confidence in pairs if confidence < _DOUBTFUL_BELOW]


class Cell(Struct, frozen=True, array_like=True, gc=False):
    """A region's place in a table that the file declares."""

    table: str
    row: int
    column: int


class Region(Struct, frozen=True, array_like=True, gc=False):
    id: str  # unique within the page
    lines: tuple[Line, ...]
    polygon: Coords = ()
    type: str = ""  # as the file names it: "MainZone", "marginalia", "page-number"
    cell: Cell | None = None
    direction: Direction = ""  # only where the file declares one
    has_declared_line_order: bool = False  # the file numbers the lines, and `lines` follows those numbers


class Mask(Struct, frozen=True, array_like=True, gc=False):
    """What is painted out of a scan, in the units of its page. With no size, those are pixels of the upright scan."""

    width: int
    height: int
    hidden: tuple[Coords, ...]
    shown: tuple[Coords, ...]  # writing that stays, even where a hidden outline overlaps it


class Scan(Struct, frozen=True, gc=False):
    """A page's image, by reference."""

    path: str = ""  # within the corpus, for messages
    location: str = ""  # where its bytes are: an absolute path or an fsspec URL
    url: str = ""  # a per-page address built from the catalogue, for a corpus that ships no images
    frame: int = 0  # within a multi-page TIFF or a PDF
    declared_turn: int = 0  # degrees clockwise, as the annotation asks
    mask: Mask | None = None  # set by `masked`
    stamp: str = ""  # size and modification time, so that a replaced file is noticed
    digest: str = ""  # of the bytes; this and the upright size are set by the `images` stage
    width: int = 0
    height: int = 0
    turn: int = 0  # degrees anticlockwise, beyond what the file itself asks for; set by `audited`


class FittedImage(Struct, frozen=True, array_like=True, gc=False):
    """A scan as the dataset holds it."""

    digest: str  # of its bytes
    extension: str
    location: str  # empty for the scan's own bytes, which are not copied into the workspace
    size: int
    width: int
    height: int
    fingerprint: bytes


class Alignment(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """What came of aligning a page's text with its scan."""

    is_match: bool = False  # the text is this scan's, by the shapes of its lines or by their words
    is_read: bool = False  # by their words
    is_testable: bool = False  # it has lines enough for a failure to match to mean something
    is_undecided: bool = False  # the evidence is too little for a match, and too much for another page's text
    is_unread: bool = False  # it is in paragraphs, and the recogniser found none of them on the scan
    is_too_long: bool = False  # the scan's writing could hold only a small part of it
    rotation: int = 0  # degrees anticlockwise that make the scan upright
    is_masked: bool = False  # the scan's mask is made of lines that it found
    full_lines: tuple[int, int] = (0, 0)  # where it does not match, how many the text has and how many the scan


class Finding(Struct, frozen=True, array_like=True, gc=False):
    """A fault that the audit saw on a page's scan."""

    flag: str
    detail: str
    places: tuple[Coords, ...] = ()  # none where it concerns the whole page


class DrawnBox(Struct, frozen=True, array_like=True, gc=False):
    """A reviewer's outline for a line, as in `Decision`."""

    region: str
    line: str
    outline: Coords
    size: tuple[int, ...]  # none for pixels of the scan
    words: str  # of one part of the line, or none for all of it
    position: int


class PageReview(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """What a reviewer has decided on a page, as far as later stages must respect it."""

    is_reviewed: bool = False  # any decision holds
    is_checked: bool = False  # approved beside its scan, which overrules the audit
    is_kept: bool = False  # even if short, partly transcribed or at odds with its scan
    is_chosen: bool = False  # over a copy
    is_corrected: bool = False  # in its text or its order
    tags: tuple[str, ...] = ()  # which of "language", "script" and "type" the reviewer set
    dismissed: tuple[tuple[str, Coords], ...] = ()  # the audit's findings, by flag and place
    boxes: tuple[DrawnBox, ...] = ()  # to be applied after the audit


class ScriptGuess(Struct, frozen=True, array_like=True, gc=False):
    """The script as far as the text and the hints tell. Only the scan shows whether type is roman or blackletter."""

    script: str
    is_sure: bool


class Page(Struct, frozen=True, kw_only=True, gc=False):
    # Set by the parser.
    source_path: str  # within the corpus; `book.xml#f0007` where a file holds several pages
    regions: tuple[Region, ...]  # in file order, then in reading order from the `ordered` stage on
    format: str = ""  # "page", "alto", "tei", "text", ...
    width: int = 0  # 0 when the file declares no size
    height: int = 0
    is_in_pixels: bool = True  # false for ALTO in mm10 or inch1200, and for relative coordinates
    separators: tuple[Coords, ...] = ()
    declared_order: tuple[str, ...] = ()  # region ids from an explicit reading order; it may omit regions
    is_sequential: bool = False  # file order is the reading order by the format's own rules, as in TEI
    image_name: str = ""  # as the file declares it
    declared_turn: int = 0  # degrees clockwise that make the scan upright; size and coordinates are turned already
    image_bytes: bytes | None = None  # an image embedded in the file; the pipeline moves it to `scan`
    omission: str = ""  # where the file itself shows that the page is transcribed only in part, how
    conventions: tuple[str, ...] = ()  # those that the program which wrote the file makes certain
    facts: dict[str, str] = {}  # values for the catalogue's image address template

    # Set by the `pages` stage. A parser may give `document_id`, `document_type`, `language` and `licence` itself.
    dataset_id: str = ""
    document_id: str = ""
    document_type: DocumentType = "handwriting"
    licence: str = ""
    source_url: str = ""
    is_machine_read: bool = False
    is_draft: bool = False  # written by `churro-ds draft`, and not yet approved
    level: Level = "page"  # "line" where the image is a single line of writing
    # For a line, the page that it was cut from, where that is known: the `source_path` of that page if the corpus
    # holds it, and otherwise a name that the lines of the page share.
    parent: str = ""
    upstream_split: UpstreamSplit = ""  # from the parser, or else from a folder's name
    provenance: Provenance | None = None  # for a page that is read back from our own dataset or export
    scan: Scan | None = None
    year_from: int | None = None  # a parser may give these three too
    year_to: int | None = None
    metadata: dict[str, str] = {}  # the source's own fields, such as a manifest's other columns

    # Set by `ordered`.
    reading_order: str = ""  # what decided it
    order_confidence: float = 1.0
    direction: Direction = ""
    original_text: str = ""  # in reading order, before correction and normalisation

    # Set by `corrected`.
    review: PageReview = PageReview()

    # Set by `masked`.
    skipped: tuple[str, ...] = ()  # the names in --skip-regions that were found on the page
    # Skipped text with no polygons, for `aligned` to find and paint out, each with the number of regions before it.
    to_mask: tuple[tuple[int, Region], ...] = ()

    # Set by `tagged`. An earlier value is a hint, from the file or from a model.
    language: str = ""  # ISO 639-3 code of the cluster, or "und"
    script: str = ""  # ISO 15924
    script_guess: ScriptGuess | None = None  # while `script` is this guess, `audited` may replace it
    token_count: int = 0

    # Set by `images`.
    image: FittedImage | None = None

    # Set by `aligned`.
    alignment: Alignment | None = None

    # Set by `audited`.
    checked: Checked = "nothing"
    coverage: float | None = None  # the share of the scan's writing that the text covers
    findings: tuple[Finding, ...] = ()

    flags: tuple[str, ...] = ()  # kebab-case notes for the row, its gates and the report. They steer no stage

    @property
    def id(self) -> str:
        return page_id(self.dataset_id, self.source_path)

    @property
    def text(self) -> str:
        lines = [line for region in self.regions for line in region.lines if line.text]
        return "".join([line.text + line.separator for line in lines[:-1]] + [line.text for line in lines[-1:]])

    @property
    def lacks_polygons(self) -> bool:
        """No line of text has a polygon or a baseline. A row that is a single line needs none."""
        return self.level == "page" and not any(line.text and (line.polygon or line.baseline) for line in self.lines())

    def lines(self) -> Iterator[Line]:
        return (line for region in self.regions for line in region.lines)

    def without_polygons(self) -> "Page":
        regions = tuple(
            replace(
                region, lines=tuple(replace(line, polygon=(), baseline=(), confidence=None) for line in region.lines)
            )
            for region in self.regions
        )
        return replace(self, regions=regions)

    def map_lines(self, change: Callable[[str], str]) -> "Page":
        """The page with each line's text changed. A line that becomes empty leaves the text.

        A paragraph that alignment cut is changed whole. It loses its polygons if the change reaches across a cut.
        """

        def changed(lines: Sequence[Line]) -> Iterator[Line]:
            for run in group_cut_lines(lines, [line.separator for line in lines]):
                parts = [replace(line, text=change(line.text)) if line.text else line for line in run]
                if len(run) > 1 and _joined(parts) != (whole := change(_joined(run))):
                    parts = [Line(run[0].id, whole, type=run[0].type, separator=run[-1].separator)]
                yield from parts

        return replace(self, regions=tuple(replace(each, lines=tuple(changed(each.lines))) for each in self.regions))


def _joined(lines: Sequence[Line]) -> str:
    return "".join(line.text + line.separator for line in lines[:-1]) + lines[-1].text


def group_cut_lines(lines: Sequence[T], separators: Sequence[str]) -> Iterator[Sequence[T]]:
    """The lines that make up each line of the text."""
    start = 0
    for stop, separator in enumerate(separators, 1):
        if separator == "\n" or stop == len(lines):
            yield lines[start:stop]
            start = stop


def find_separators(text: str, lines: Sequence[str]) -> list[str]:
    """What follows each of a row's `lines` in its text. Newlines, where those are not the lines of this text."""
    separators, position = [], 0
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        end = position + len(line)
        position = text.find(following, end) if following else len(text)
        if position < 0 or not text.endswith(line, 0, end) or text[end:position].strip():
            return ["\n"] * len(lines)
        separators.append(text[end:position] if following else "\n")
    return separators


class Drop(Struct, frozen=True, gc=False):
    """A page that was not kept. The pipeline adds the corpus and the stage."""

    source_path: str
    reason: str
    detail: str


def page_id(dataset_id: str, source_path: str) -> str:
    """The `example_id`: the same in every build and on every machine, and safe as a file name."""
    path = unicodedata.normalize("NFC", source_path)
    return f"{dataset_id}-{hashlib.blake2b(path.encode(), digest_size=8).hexdigest()}"


def has_same_shape(page: Page, size: tuple[int, int]) -> bool:
    """Whether the page's coordinates can be scaled onto an image of this size."""
    if not (page.width and page.height):
        return page.is_in_pixels
    is_relative = not page.is_in_pixels and page.width == page.height
    sizes = [size]
    if page.scan and page.scan.width and page.image:  # the two differ in shape where the scan's pixels are not square
        sizes += [(page.scan.width, page.scan.height), (page.image.width, page.image.height)]
    return is_relative or any(abs(page.width * y / (page.height * x) - 1) <= _SAME_SHAPE_TOLERANCE for x, y in sizes)


def to_image_coords(page: Page, coords: Coords, image_size: tuple[int, int]) -> Coords:
    """Scale a page's coordinates onto its image. With no declared size they are pixels of the full scan."""
    width, height = page.width, page.height
    if not (width and height):
        width, height = (page.scan.width, page.scan.height) if page.scan and page.scan.width else image_size
    return tuple(map(round, map(mul, coords, cycle((image_size[0] / width, image_size[1] / height)))))
