"""The line images that a recogniser learns from: cutting them from pages, which a model may first align again."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from PIL import Image

from churro_ds.common.cache_files import load_record, save_record
from churro_ds.common.errors import ChurroError
from churro_ds.common.progress import Progress
from churro_ds.common.storage import write_atomically
from churro_ds.curation.page import Box, Line, Page, Region, bounding_box
from churro_ds.dataset.reader import Example, LoadedExample, with_images
from churro_ds.exports.pages import PageOutput, describe_left_out, file_stem, write_pages
from churro_ds.images.decoding import prepare, upright_size
from churro_ds.images.line_crops import crop_line, shapes_to_crop
from churro_ds.ocr import recognition
from churro_ds.ocr.detection import Quad, load_detector
from churro_ds.ocr.files import ModelFiles
from churro_ds.ocr.recognisers import RecogniserModel
from churro_ds.pipeline.pool import LocalPool

# A detected line stands for a transcribed one when their ends agree to about a letter, and they lie on one row.
_MOST_END_GAP = 0.7  # in line heights
_LEAST_SHARED_HEIGHT = 0.6
# Or when it is all that was found in a loosely drawn outline.
_LEAST_FILLED = 0.5
_NEIGHBOURS_SHARE = 0.25  # of the height, as far as the lines above and below may reach in


class LineImages(NamedTuple):
    number: int  # in the page's `lines`, from 1
    text: str
    outlined: Image.Image  # cut along the corpus's outline
    detected: Image.Image | None  # cut as the `lines` engine would cut it


class NoLinesError(ChurroError):
    pass


def write_split(
    folder: Path,
    pages: Sequence[Example],
    detector: Path,
    workers: int,
    progress: Progress,
    min_confidence: float | None = None,
    realign: Callable[[LoadedExample], LoadedExample] | None = None,
    cache: Path | None = None,
) -> list[str]:
    """Gives the images' paths. Their list is written last, so a split that has it is complete."""
    listing = folder.with_suffix(".txt")
    if not listing.exists():
        folder.mkdir(parents=True, exist_ok=True)
        write, inputs = partial(_write_page, folder, detector, realign, cache), with_images(pages, with_lines=True)
        with progress.task(f"{'aligning' if realign else 'cutting'} {folder.name} lines") as update:
            exported = write_pages(
                write,
                inputs,
                folder / "index.jsonl",
                LocalPool(workers),
                lambda done: update(done, len(pages)),
                None if realign else min_confidence,
            )
        for sentence in describe_left_out(exported, f"Left out of {folder.name}"):
            progress.say(sentence)
        if not exported.rows and exported.faults:  # not the end of the rounds, so the work so far must stay
            raise ChurroError(f"No {folder.name} line could be cut: {exported.faults[0]}. The same command resumes.")
        if not exported.rows and exported.unsure_lines:
            raise NoLinesError(f"No {folder.name} line is left. Lower --min-confidence, and give --to a new folder.")
        if not exported.rows:
            raise NoLinesError(f"No {folder.name} page has lines with outlines, which a line recogniser learns from.")
        write_atomically(listing, "".join(f"{path}\n" for path in sorted(folder.glob("*.png"))).encode())
    return listing.read_text("utf-8").splitlines()


def _write_page(
    folder: Path,
    detector: Path,
    realign: Callable[[LoadedExample], LoadedExample] | None,
    cache: Path | None,
    loaded: LoadedExample,
) -> PageOutput:
    loaded = realign(loaded) if realign else loaded
    rows, lines = [], cut_lines(loaded, detector, cache)
    for line in lines:
        for kind, image in (("outlined", line.outlined), ("detected", line.detected)):
            if image:
                stem = f"{file_stem(loaded.example.id)}_{line.number:04}_{kind}"
                image.convert("L").save(folder / f"{stem}.png", compress_level=1)
                (folder / f"{stem}.gt.txt").write_bytes(line.text.encode())
                rows.append({"file_name": f"{stem}.png"})
    return PageOutput(rows, max(len(loaded.lines) - len(lines), 0))


def cut_lines(loaded: LoadedExample, detector: Path, cache: Path | None = None) -> list[LineImages]:
    """A line with no text or no usable outline is left out. `cache` keeps the detected lines for the next round."""
    example = loaded.example
    if example.level == "line":
        return [LineImages(1, example.text, prepare(loaded.image, example.scan)[0], None)]
    size = upright_size(loaded.image, example.scan)
    if not (shapes := shapes_to_crop(loaded.lines, size)):
        return []
    image = prepare(loaded.image, example.scan)[0]
    scales = image.width / size[0], image.height / size[1]
    saved = cache and cache / f"{file_stem(example.id)}.quads"
    if not (quads := saved and load_record(saved, list[Quad])):
        quads = [line.quad for line in load_detector(detector).detect(image)]
        if saved:
            save_record(saved, quads)
    lines = []
    for number, shape in shapes.items():
        line = loaded.lines[number - 1]
        box = bounding_box(tuple(round(scales[n % 2] * value) for n, value in enumerate(line["polygon"] or ())))
        quad = box and match_quad(box, quads)
        detected = recognition.crop_line(image, quad) if quad else None
        lines.append(LineImages(number, line["text"], crop_line(image, shape.scaled(*scales)), detected))
    return lines


def match_quad(box: Box, quads: Sequence[Quad]) -> Quad | None:
    """The detected line that holds the same writing as the box, and no more."""
    if not quads:
        return None
    corners = np.array(quads).reshape(-1, 4, 2)
    if box[3] - box[1] > 2 * (box[2] - box[0]):  # a vertical line
        corners, box = corners[..., ::-1], (box[1], box[0], box[3], box[2])
    (left, top), (right, bottom) = corners.min(axis=1).T, corners.max(axis=1).T
    thickness = np.linalg.norm(corners[:, 3] - corners[:, 0], axis=1)
    shared = (np.minimum(bottom, box[3]) - np.maximum(top, box[1])) / (
        np.maximum(bottom, box[3]) - np.minimum(top, box[1])
    )
    # How far each end lies inside the box, in line heights.
    insets = np.array([left - box[0], box[2] - right]) / thickness
    is_in_box = (shared > _NEIGHBOURS_SHARE) & (right - thickness / 2 > box[0]) & (left + thickness / 2 < box[2])
    is_alone = is_in_box & (is_in_box.sum() == 1) & (right - left >= _LEAST_FILLED * (box[2] - box[0]))
    shared[(insets.min(axis=0) < -_MOST_END_GAP) | ((insets.max(axis=0) > _MOST_END_GAP) & ~is_alone)] = 0
    return quads[shared.argmax()] if shared.max() >= _LEAST_SHARED_HEIGHT else None


def align_again(models: ModelFiles, model: RecogniserModel, least: float, loaded: LoadedExample) -> LoadedExample:
    """A corpus's own polygons stay, and so do found ones if this model cannot match the page the way up it is."""
    from churro_ds.ocr.alignment.page import align_page
    from churro_ds.ocr.scan_reader import Measurements, ScanReader

    example, lines = loaded.example, loaded.lines
    if example.level == "line" or any(line["polygon"] and line["confidence"] is None for line in lines):
        return loaded
    image, (width, height) = prepare(loaded.image, example.scan)[0], upright_size(loaded.image, example.scan)
    if texts := [text for text in example.readable_text.splitlines() if text.strip()]:
        page = Page(
            source_path=example.source_path,
            regions=(Region("page", tuple(Line(str(number), text) for number, text in enumerate(texts))),),
            width=width,
            height=height,
            document_type="print" if example.document_type == "print" else "handwriting",
        )
        page = align_page(page, ScanReader(models, Measurements(image.size), lambda: image, model))
        if page.alignment and page.alignment.is_match and not page.alignment.rotation:
            names = "text", "polygon", "baseline", "confidence"
            lines = [{name: getattr(line, name) for name in names} for line in page.lines()]
    unplaced = {"polygon": (), "baseline": ()}
    return replace(loaded, lines=[line | unplaced if (line["confidence"] or 0) < least else line for line in lines])
