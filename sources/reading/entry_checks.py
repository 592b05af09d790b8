"""Checking a catalogue entry against its files: counting the pages, and relaxing globs that do not fit."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from msgspec import Struct

from churro_ds.common.storage import write_atomically
from churro_ds.common.wording import counted
from churro_ds.curation.page import Drop, Page, Scan
from churro_ds.sources.acquisition.acquire import acquire
from churro_ds.sources.acquisition.remote_images import image_url
from churro_ds.sources.entries.entry import Entry
from churro_ds.sources.files import SourceFile, describe_paths, matches
from churro_ds.sources.metadata.folder import Metadata, read_metadata
from churro_ds.sources.pairing.claims import claim_of, pair_images
from churro_ds.sources.reading.discovery import find_documents, read_document
from churro_ds.sources.reading.inheritance import describe
from churro_ds.sources.reading.runs import find_runs, read_whole_text

_ONE_PAGE_A_FILE = ("auto", "page", "alto", "hocr", "text")
_SAMPLE_SIZES = (1, 30)


class Census(Struct, frozen=True):
    pages: int  # kept or not; a second export of one page is not counted
    documents: int
    scans: int  # image files, paired or not
    without_text: int
    missing_images: int  # neither a file nor an address
    dropped: dict[str, int]  # by reason
    texts_to_cut: int = 0  # each is one text for many scans, and counts as a page for each of them


def take_census(
    entry: Entry,
    mirror: Path | None,
    visit: Callable[[Page], None] = lambda page: None,
    note: Callable[[Metadata], None] = lambda metadata: None,
) -> Census:
    """Reads the mirror or the entry's local files. Nothing is downloaded, and no image is decoded."""
    drops: list[Drop] = []
    claims, documents, addressed = [], set(), set()
    with TemporaryDirectory() as scratch:
        tree = acquire(entry, Path(scratch), mirror, True).tree
        note(metadata := read_metadata(entry, tree.files))
        entry = metadata.complete(entry)
        found = find_documents(entry, tree.files)
        runs = {run.file: len(run.scans) for run in find_runs(entry, tree.files, found)}
        for text in filter(None, (read_whole_text(entry, file) for file in runs)):
            visit(text)
            documents.add(text.source_path)
        for document in (each for each in found if each.file not in runs):
            for page in read_document(entry, document):
                if isinstance(page, Drop):
                    drops.append(page)
                    continue
                visit(page)
                claims.append(claim_of(page))
                documents.add(describe(page, entry).document_id)
                if page.image_bytes or image_url(entry, page, tree.files):
                    addressed.add(page.source_path)
        scans = pair_images(entry, claims, tree.files)
    unpaired = Counter(scan.reason for scan in scans.values() if isinstance(scan, Drop))
    return Census(
        pages=len(claims) + len(drops) + sum(runs.values()) - unpaired["twin-export"],
        documents=len(documents),
        scans=sum(file.is_image for file in tree.files),
        without_text=sum(not claim.characters for claim in claims),
        missing_images=sum(scan is None and path not in addressed for path, scan in scans.items()),
        dropped=dict(sorted((unpaired + Counter(drop.reason for drop in (*tree.drops, *drops))).items())),
        texts_to_cut=len(runs),
    )


def find_differences(entry: Entry, census: Census) -> list[str]:
    differences = []
    if not census.pages:
        differences.append("no page found")
    elif entry.expected_pages not in (None, census.pages):
        differences.append(f"expected {counted(entry.expected_pages, 'page')}")
    if census.missing_images != entry.expected_missing_images:
        differences.append(f"expected {entry.expected_missing_images} without an image")
    return differences


def write_counts(file: Path, census: Census) -> None:
    """Changes only the two lines, so that the file keeps its comments and layout."""
    text = file.read_bytes().decode()
    newline = "\r\n" if "\r\n" in text else "\n"
    for key, count in (("expected_pages", census.pages), ("expected_missing_images", census.missing_images)):
        text, replaced = re.subn(rf"(?<![^\n\ufeff]){key}:[ \t]*\d*", f"{key}: {count}", text)
        if count and not replaced:
            text = f"{text.rstrip()}{newline}{key}: {count}{newline}"
    write_atomically(file, text.encode())


def loosen(entry: Entry, files: Sequence[SourceFile], *, is_download: bool) -> tuple[Entry, str]:
    """The entry to read these files with, and what to tell the user if that is not the given one."""
    usable = [file for file in files if not matches(file.path, entry.exclude)]
    hits = _count(usable, entry.annotations)
    # A mirror may be partial on purpose, and these entries' globs were tried on every file.
    may_be_wrong = is_download or entry.verification != "whole"
    deeper = _at_any_depth(entry)
    if usable and entry.annotations and not hits:
        miss = f"its `annotations` ({', '.join(entry.annotations)}) match no file"
        is_deeper = _count(usable, deeper.annotations)
        loose, remedy = (deeper, "they were sought in deeper folders") if is_deeper else _with_general_readers(deeper)
    elif may_be_wrong and entry.annotations and _is_too_little(entry, hits, usable):
        expected = counted(entry.expected_pages or 0, "page", "is")
        miss = f"its `annotations` match {counted(hits, 'file')} where {expected} expected"
        loose, remedy = _with_general_readers(entry)
    elif may_be_wrong and _misses_images(entry, usable):
        miss = f"its `images` ({', '.join(entry.images)}) match no file"
        loose, remedy = entry.model_copy(update={"images": ()}), "every image was tried"
    else:
        return entry, ""
    holdings = describe_paths([file.path for file in files])
    note = f"{miss}, so {remedy}. Look at its pages. Its files are {holdings}"
    return loose.model_copy(update={"image_licence": entry.strictest_licence, "image_licence_by_path": {}}), note


def gives_a_page(entry: Entry, files: Sequence[SourceFile]) -> bool:
    """Whether any page has a scan. For most corpora the first file is enough to tell."""
    documents = find_documents(entry, files)
    has_images = any(file.is_image for file in files)
    for size in (*_SAMPLE_SIZES, *([len(documents)] if has_images and documents else [])):
        sample = documents[:: max(len(documents) // size, 1)]
        claims = []
        for page in (page for document in sample for page in read_document(entry, document) if isinstance(page, Page)):
            if page.image_bytes or page.scan or image_url(entry, page, files):
                return True
            claims.append(claim_of(page))
        if any(isinstance(scan, Scan) for scan in pair_images(entry, claims, files).values()):
            return True
    return False


def _count(files: Sequence[SourceFile], globs: tuple[str, ...]) -> int:
    return sum(matches(file.path, globs) for file in files)


def _at_any_depth(entry: Entry) -> Entry:
    keys = ("annotations", "images", "exclude", "machine_read_paths")
    globs: dict[str, Any] = {key: tuple(f"**/{glob}" for glob in getattr(entry, key)) for key in keys}
    globs["document_type_by_path"] = {f"**/{glob}": kind for glob, kind in entry.document_type_by_path.items()}
    return entry.model_copy(update=globs)


def _with_general_readers(entry: Entry) -> tuple[Entry, str]:
    parser = {} if entry.parser == "tei" else {"parser": "auto", "parser_options": {}}
    return entry.model_copy(update={"annotations": (), "images": (), **parser}), "the general readers were tried"


def _is_too_little(entry: Entry, hits: int, files: Sequence[SourceFile]) -> bool:
    """Whether the globs match under half of the pages, while the general parsers find the rest."""
    if entry.parser not in _ONE_PAGE_A_FILE or 2 * hits >= (entry.expected_pages or 0):
        return False
    paired = sum(not each.is_tentative for each in find_documents(_with_general_readers(entry)[0], files))
    scans = sum(file.is_image for file in files)
    return 2 * min(paired, scans) >= (entry.expected_pages or 0) and min(paired, scans) > 2 * hits


def _misses_images(entry: Entry, files: Sequence[SourceFile]) -> bool:
    images = [file for file in files if file.is_image]
    return bool(entry.images and images) and not entry.remote_images and not _count(images, entry.images)
