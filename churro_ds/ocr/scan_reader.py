"""Running the detector and the recogniser on a scan, with a cache that every stage shares and that outlasts edits."""

import math
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import regex
from msgspec import Struct
from PIL import Image, ImageOps
from scipy import ndimage

from churro_ds.common.cache_files import load_record, save_record
from churro_ds.common.code_versions import module_version
from churro_ds.common.digests import digest
from churro_ds.common.progress import tally
from churro_ds.common.workspace import Workspace
from churro_ds.curation.errors import PageError
from churro_ds.curation.language.scripts import find_script
from churro_ds.curation.page import Coords, Page
from churro_ds.images.store import NO_EFFECT_ON_PIXELS, Decoder, image_stem
from churro_ds.ocr.centrelines import Centrelines, Reals, quantile, trace_cores
from churro_ds.ocr.detection import load_detector, shrink
from churro_ds.ocr.files import ModelFiles
from churro_ds.ocr.recognisers import RecogniserModel, Recognisers, stock_model
from churro_ds.ocr.recognition import LINE_HEIGHT, LineReading, crop_line
from churro_ds.ocr.settings import AuditSettings, installed_version, models_version
from churro_ds.similarity.shingles import fold

CLOSER = (1, 2.5, 6.25)  # times the pixels, for each further try of the detector
_USUAL_LETTERS, _USUAL_PIXELS = 1300, 420_000  # lines about 16 px high; fuller pages waste less paper
_LEAST_PIXELS, _MOST_FIRST_PIXELS = 150_000, 3_500_000
_PIXEL_STEP = 1.25
_CORE_THRESHOLD = 0.35
_SQUEEZE = 0.7  # lines that run across the page are found nearly as well in a narrowed image
# The recogniser reads most for its cost at these sizes, and nothing at all once strokes are 7 px apart.
_FRAME = 2.8
_PIXELS_PER_STROKE = 12
_MOST_CROP_WIDTH = 256
_WORKING_HEIGHT = 64

_BLANK_PIXELS = (150_000, 600_000, 2_400_000)  # grain averages out at the first, and fine strokes show at the last
_CELL = 12  # pixels
_FEWEST_MARKS = 12  # one short line has more, and a sheet's corners and a few specks have fewer
_ABOVE_GRAIN = 1.65  # a ratio that noise seldom reaches
_FAINTEST_EDGE, _PLAIN_EDGE = 0.1, 1.2  # grey levels a pixel, as the root mean square of a cell

_HAN = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]")


def is_han(text: str) -> bool:
    return 2 * len(_HAN.findall(text)) > sum(map(str.isalnum, text))


def round_pixels(pixels: float) -> int:
    """To one of few sizes, so that an edited page mostly finds its detection in the cache."""
    return int(_LEAST_PIXELS * _PIXEL_STEP ** round(math.log(max(pixels / _LEAST_PIXELS, 1), _PIXEL_STEP)))


class Snippet(Struct, frozen=True, array_like=True, gc=False):
    """A few words as the recogniser reads them."""

    text: str
    confidence: float


class Measurements(Struct):
    """The models' outputs for one scan, keyed by their inputs."""

    size: tuple[int, int]
    detections: dict[str, bytes] = {}
    snippets: dict[str, Snippet] = {}
    lines: dict[str, str] = {}
    is_blank: bool | None = None
    measures: dict[str, bytes] = {}


@dataclass(frozen=True)
class Detection:
    """The lines that the detector found, and how the scan looks at each of their points."""

    pixels: int  # the size at which the detector ran
    centrelines: Centrelines
    score: Reals  # the detector's, from 0 to 1
    ink: Reals  # how much darker than the paper, from 0 to 1
    paper: Reals  # red, green and blue, from 0 to 1

    @property
    def is_found(self) -> bool:
        """At least a line, and not just the blots that the detector sees on blank paper and in images."""
        lines = self.centrelines
        return bool(len(lines) and lines.length >= 10 * lines.line_height and self.score.mean() >= 0.7)

    def is_resolved(self, letters: int) -> bool:
        """Writing that is too small for the detector comes out as blots that it is unsure of, or not at all."""
        lines = self.centrelines
        return bool(len(lines) and self.score.mean() > 0.88 and 5 * lines.length / lines.line_height > letters)


class ScanReader:
    """Takes results from `measurements` where it can, and adds new ones. The image is decoded only for those."""

    def __init__(
        self,
        models: ModelFiles,
        measurements: Measurements,
        load: Callable[[], Image.Image],
        recogniser: RecogniserModel | None = None,
    ) -> None:
        self.measurements = measurements
        self.size = measurements.size
        self._models = models
        self._load = load
        self._recogniser = recogniser
        self.has_measured = False

    @cached_property
    def recogniser(self) -> RecogniserModel:
        return self._recogniser or stock_model(self._models)

    @property
    def is_stock(self) -> bool:
        return self.recogniser.kind == "stock"

    @contextmanager
    def with_stock(self) -> Iterator[None]:
        """Reads with PP-OCRv6 meanwhile, whatever the script."""
        own, self.recogniser = self.recogniser, stock_model(self._models)
        try:
            yield
        finally:
            self.recogniser = own

    @cached_property
    def _decoded(self) -> Image.Image:
        return self._load()

    @cached_property
    def _image(self) -> Image.Image:
        self.has_measured = True
        tally("measuring")
        return self._decoded

    @cached_property
    def grey(self) -> Image.Image:
        """For alignment's profiles, which are quick to make and are not stored."""
        return self._decoded.convert("L")

    def detect(self, pixels: int, *, is_horizontal: bool) -> Detection:
        squeeze = _SQUEEZE if is_horizontal else 1.0
        key, known = f"{pixels} {squeeze}", self.measurements.detections
        if key not in known:
            known[key] = zlib.compress(self._detect(pixels, squeeze).astype("<f2").T.tobytes(), 1)
        table = np.frombuffer(zlib.decompress(known[key]), "<f2").reshape(11, -1).T.astype(np.float64)
        line = np.cumsum(table[:, 2]).astype(np.intp)
        centrelines = Centrelines(table[:, :2], line, table[:, 3], table[:, 4], table[:, 5] > 0)
        return Detection(
            pixels, centrelines.scaled(*np.divide(self.size, 1024)), table[:, 6], table[:, 7], table[:, 8:]
        )

    def detect_text(self, text: str, *, may_be_sparse: bool = False) -> Detection:
        """At the least size that shows the lines of a page with this text, since the cost grows with the pixels."""
        letters, area = len(fold(text)), math.prod(self.size)
        pixels = round_pixels(min(_USUAL_PIXELS * (letters / _USUAL_LETTERS) ** 0.7, _MOST_FIRST_PIXELS, area))
        detection = self.detect(pixels, is_horizontal=not is_han(text))
        for closer in CLOSER[1:]:
            if (
                detection.is_resolved(0 if may_be_sparse else letters)
                or detection.pixels >= area
                or (not detection.is_found and self.is_blank())
            ):
                break
            earlier, detection = detection, self.detect(int(pixels * closer), is_horizontal=False)
            if earlier.is_found and detection.centrelines.length < 1.15 * earlier.centrelines.length:
                return (
                    detection
                    if detection.is_found and detection.score.mean() > earlier.score.mean() + 0.03
                    else earlier
                )
        return detection

    def _detect(self, pixels: int, squeeze: float) -> Reals:
        """A row for each point. Places are in 1024ths of the image's sides, which half floats hold well enough."""
        small = shrink(self._image, pixels, squeeze)
        text_map = load_detector(self._models.detector).map_text(small)
        centrelines = trace_cores(text_map > _CORE_THRESHOLD)
        x, y = centrelines.xy.astype(np.intp).T
        down, across = np.mgrid[-4:5, -2:3].reshape(2, -1)
        rows, columns = (y[:, None] + down).clip(0, small.height - 1), (x[:, None] + across).clip(0, small.width - 1)
        grey = np.asarray(small.convert("L"))[rows, columns]
        lightest = np.arange(len(grey)), grey.argmax(axis=1)
        paper = np.asarray(small)[rows[lightest], columns[lightest]] / 255
        ink = 1 - grey.min(axis=1) / np.maximum(grey[lightest], 1)
        centrelines = centrelines.scaled(1024 / small.width, 1024 / small.height)
        starts_line = np.diff(centrelines.line, prepend=0) > 0
        shape = (centrelines.xy, starts_line, centrelines.height, centrelines.step, centrelines.is_vertical)
        return np.column_stack((*shape, text_map[y, x], ink, paper))

    def read(self, quad: Coords) -> Snippet:
        key, known = f"{self.recogniser.version} {quad}", self.measurements.snippets
        if key not in known:
            crop = crop_line(self._image, quad)
            if self.is_stock:
                crop, strokes = frame_letters(crop, _FRAME)
                width = max(LINE_HEIGHT, round(strokes * _PIXELS_PER_STROKE))
                crop = crop.resize((width, LINE_HEIGHT)).crop((0, 0, min(width, _MOST_CROP_WIDTH), LINE_HEIGHT))
            [reading] = _read(self.recogniser, [crop])
            known[key] = Snippet(reading.text, round(reading.confidence, 3))
        return known[key]

    def can_read(self, text: str) -> bool:
        return bool(fold(text)) and self.recogniser.can_read(text)

    def read_lines(self, quads: list[Coords]) -> list[str]:
        """In logical order."""
        keys, known = [f"{self.recogniser.version} {quad}" for quad in quads], self.measurements.lines
        if wanted := {key: quad for key, quad in zip(keys, quads, strict=True) if key not in known}:
            readings = _read(self.recogniser, [crop_line(self._image, quad) for quad in wanted.values()])
            known.update(zip(wanted, (reading.text for reading in readings), strict=True))
        return [known[key] for key in keys]

    def measure(self, function: Callable[[Image.Image], bytes], *inputs: object) -> bytes:
        """A stage's own measure of the image. `inputs` are all else that it depends on, but for its module's code."""
        key, known = (
            digest(module_version(function.__module__), function.__qualname__, inputs),
            self.measurements.measures,
        )
        if key not in known:
            known[key] = function(self._image)
        return known[key]

    def is_blank(self) -> bool:
        """Whether the scan has no marks that could be writing, however few or faint."""
        if self.measurements.is_blank is None:
            self.measurements.is_blank = _count_marks(self._image) < _FEWEST_MARKS
        return self.measurements.is_blank


def _read(model: RecogniserModel, crops: list[Image.Image]) -> list[LineReading]:
    try:
        return model.load().read(crops)
    except PageError:  # Tesseract failed, which is no fault of the page. Its layout is still checked
        return [LineReading([], 0.0)] * len(crops)


def frame_letters(crop: Image.Image, frame: float) -> tuple[Image.Image, float]:
    """The crop in full contrast and `frame` small letters high, and the number of upright strokes in it."""
    width = max(2, round(crop.width * _WORKING_HEIGHT / crop.height))
    grey = ImageOps.autocontrast(crop.convert("L").resize((width, _WORKING_HEIGHT), Image.Resampling.BILINEAR), 1)
    pixels = np.asarray(grey, np.float32)
    # The band of the small letters is where a row crosses the most edges.
    edges = np.convolve(np.abs(pixels[:, 2:] - pixels[:, :-2]).clip(25).sum(axis=1), (1, 2, 1), "same")
    edges -= quantile(edges[1:-1], 0.1)
    quarter = _WORKING_HEIGHT // 4
    peak = quarter + int(edges[quarter:-quarter].argmax())
    outside = np.concatenate(([-1], np.flatnonzero(edges < 0.5 * edges[peak]), [_WORKING_HEIGHT]))
    top, bottom = outside[outside < peak].max() + 1, outside[outside > peak].min()
    middle, letter_height = (top + bottom) / 2, max(bottom - top, _WORKING_HEIGHT / 8)
    band = pixels[top:bottom]
    is_ink = band < (quantile(band, 0.05) + quantile(band, 0.9)) / 2
    strokes = float((is_ink[:, 1:] & ~is_ink[:, :-1]).sum(axis=1).mean())
    height = min(frame * letter_height, _WORKING_HEIGHT)
    box, size = (0, middle - height / 2, width, middle + height / 2), (width, round(height))
    paper = int(quantile(pixels, 0.75))
    return grey.transform(size, Image.Transform.EXTENT, box, Image.Resampling.BILINEAR, fillcolor=paper), strokes


def _count_marks(image: Image.Image) -> int:
    """The cells with edges in both directions that stand out of the paper's grain. A sheet's rim has only one."""
    counts = []
    for pixels in _BLANK_PIXELS:
        grey = np.asarray(shrink(image, pixels).convert("L"), np.float32)
        rows, columns = (side // _CELL for side in grey.shape)
        is_mark = np.ones((rows, columns), np.bool_)
        for axis in (0, 1):
            slopes = ndimage.gaussian_filter(grey, 1, order=(1 - axis, axis))[: rows * _CELL, : columns * _CELL]
            edges = np.sqrt(np.square(slopes).reshape(rows, _CELL, columns, _CELL).mean(axis=(1, 3)))
            is_mark &= edges > min(max(_ABOVE_GRAIN * quantile(edges, 0.4), _FAINTEST_EDGE), _PLAIN_EDGE)
        counts.append(int(is_mark.sum()))
    return max(counts)


@lru_cache(maxsize=8)
def _recognisers(folder: Path | None, name: str | None, version: str, offline: bool) -> Recognisers:
    """A worker on another machine downloads its own copies."""
    return Recognisers(folder, name, offline=offline)


@contextmanager
def open_reader(
    page: Page,
    decoder: Decoder,
    audit: AuditSettings,
    workspace: Workspace,
    *,
    offline: bool,
    recogniser: str | None = None,
) -> Iterator[ScanReader]:
    """What one stage has had detected or read, the next finds stored. The page has been through `images`.

    Its script chooses the recogniser, unless the source's own `recogniser` or the setting names one.
    """
    assert page.scan is not None and page.image is not None
    models = models_version(audit=audit, workspace=workspace)
    version = digest(models, module_version(__name__, NO_EFFECT_ON_PIXELS))
    path = image_stem(page.scan, workspace).with_suffix(".measured")
    stored_version, known = load_record(path, tuple[str, Measurements]) or ("", None)
    if known is None or stored_version != version:
        known = Measurements((page.image.width, page.image.height))
    installed = installed_version(workspace)
    recognisers = _recognisers(audit.ocr_models, recogniser or audit.recogniser, models + installed, offline)
    script = page.script or find_script(page.text)[0]
    chosen = recognisers.choose(script, page.language, is_print=page.document_type == "print", text=page.text)
    reader = ScanReader(recognisers.files, known, lambda: decoder.borrow(page), chosen)
    yield reader
    if reader.has_measured:
        save_record(path, (version, known))
