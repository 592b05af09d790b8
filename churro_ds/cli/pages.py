"""The commands that show annotation files without a build: `text` and `order`."""

import io
import itertools
import json
import os
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from churro_ds.cli import options
from churro_ds.common.errors import ChurroError

if TYPE_CHECKING:
    from churro_ds.curation.page import Page, Scan
    from churro_ds.layout.reading_order import Mode
    from churro_ds.sources.files import SourceFile


_existing_file = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...", type=click.Path(path_type=Path, readable=False))
@options.order
@click.option("--jsonl", is_flag=True, help="One JSON row a page: path, text, language, script, reading_order.")
@click.option("--corpus", metavar="NAME", help="Use this catalogue entry's parser, conventions and languages.")
@options.conventions
@click.option("--characters", metavar="TABLE", type=click.Path(path_type=Path), help="Apply a character table.")
@options.encoding
@options.catalogue
@options.workers
def text_command(
    paths: tuple[Path, ...],
    order: str | None,
    jsonl: bool,
    corpus: str | None,
    conventions: tuple[str, ...],
    characters: Path | None,
    encoding: str | None,
    catalogue: Path | None,
    workers: int | None,
) -> None:
    """Print the finished text of annotation files, folders or archives.

    The text is in reading order and normalised, as a build would give it. No image is needed and no page is filtered.
    """
    from churro_ds.common.settings import Configuration
    from churro_ds.curation.page import Drop
    from churro_ds.project.recipe import stages_of
    from churro_ds.project.text import entry_for_reading, finish_pages

    configuration = Configuration({"catalogue": catalogue, "characters": characters, "workers": workers})
    entry, stages = entry_for_reading(configuration, corpus, order, conventions, encoding), stages_of(configuration)
    faults = []

    def good_pages(path: Path) -> Iterator["Page"]:
        for result in finish_pages(path, entry, stages, configuration, with_tags=jsonl):
            if isinstance(result, Drop):
                faults.append(result)
                click.echo(f"Error: {result.detail}", err=True)
            else:
                yield result

    (_print_rows if jsonl else _print_texts)(page for path in paths for page in good_pages(path))
    if faults:
        raise SystemExit(1)


def _print_rows(pages: Iterable["Page"]) -> None:
    for page in pages:
        row = {
            "path": page.source_path,
            "text": page.text,
            "language": page.language,
            "script": page.script,
            "reading_order": page.reading_order,
        }
        _print(json.dumps(row, ensure_ascii=False))


def _print_texts(pages: Iterator["Page"]) -> None:
    """One page is exactly its text. Several have a heading each, as `head` gives."""
    first = list(itertools.islice(pages, 2))
    for number, page in enumerate(itertools.chain(first, pages)):
        if len(first) > 1:
            _print(("\n" if number else "") + f"==> {page.source_path} <==")
        if page.text:
            _print(page.text)
        elif len(first) == 1:
            click.echo(f"{page.source_path} is a page with no text.", err=True)


def _print(text: str) -> None:
    """Always UTF-8: the locale's encoding may lack most historical letters."""
    click.echo(text.encode(errors="replace"))


@click.command()
@click.argument("file", type=_existing_file)
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="The PNG. [default: <stem>.order.png]")
@click.option("--image", type=_existing_file, help="The scan. [default: the one that pairs with FILE, if any]")
@click.option("--page", "number", type=click.IntRange(1), help="Which page of a file that holds several, from 1.")
@options.order
@click.option("--force", is_flag=True, help="Replace the PNG if it exists.")
def order_command(
    file: Path, out: Path | None, image: Path | None, number: int | None, order: "Mode | None", force: bool
) -> None:
    """Draw a page's numbered regions and reading path over its scan."""
    from msgspec.structs import replace

    from churro_ds.common.storage import write_atomically
    from churro_ds.curation.page import Scan
    from churro_ds.images.decoding import load_scan
    from churro_ds.layout.overlay import draw_order
    from churro_ds.layout.placed_page import is_placed
    from churro_ds.layout.reading_order import order_page

    out = out or Path(f"{file.stem}{f'-{number}' if number else ''}.order.png")
    if out.suffix.lower() != ".png":
        raise ChurroError(f"The image is a PNG, so give --out a name that ends in .png, not {out}.")
    if out.exists() and not force:
        raise ChurroError(f"{out} exists. Choose another name with --out, or replace it with --force.")
    page = order_page(_read_page(file, number), order or "auto")
    if not any(map(is_placed, page.regions)):
        raise ChurroError(f"{file} has no lines with coordinates to draw. `churro-ds text` prints its text.")
    scan = Scan(path=str(image), location=str(image.absolute())) if image else _find_scan(file, page)
    if scan and out.exists() and out.samefile(scan.location):
        raise ChurroError(f"{out} is the page's scan. Choose another name with --out.")
    png = io.BytesIO()
    draw_order(page, load_scan(replace(scan, declared_turn=page.declared_turn)) if scan else None).save(png, "PNG")
    write_atomically(out, png.getvalue())
    background = f"over {scan.location}" if scan else "on white: no scan was found, and --image names one"
    click.echo(f"Wrote {out} (order: {page.reading_order}, confidence {page.order_confidence:.2f}) {background}")


def _source_file(path: Path, name: str) -> "SourceFile":
    from churro_ds.sources.files import SourceFile

    status = path.stat()
    return SourceFile(unicodedata.normalize("NFC", name), str(path.absolute()), status.st_size, status.st_mtime_ns)


def _read_page(file: Path, number: int | None) -> "Page":
    from churro_ds.curation.page import Drop
    from churro_ds.sources.entries.entry import Entry
    from churro_ds.sources.parser import Document
    from churro_ds.sources.reading.discovery import read_document

    pages = list(read_document(Entry(name="order"), Document(_source_file(file, file.name))))
    if not pages:
        raise ChurroError(f"{file} holds no page.")
    if (number is None and len(pages) > 1) or (number or 1) > len(pages):
        raise ChurroError(f"The pages of {file} run from 1 to {len(pages)}. Choose one with --page.")
    page = pages[(number or 1) - 1]
    if isinstance(page, Drop):
        raise ChurroError(page.detail)
    return page


def _find_scan(file: Path, page: "Page") -> "Scan | None":
    """By the build's own pairing, among the images in and just under the file's folder and the two above it."""
    from msgspec.structs import replace

    from churro_ds.curation.page import Scan
    from churro_ds.sources.entries.entry import Entry
    from churro_ds.sources.files import IMAGE_SUFFIXES
    from churro_ds.sources.pairing.claims import claim_of, pair_images

    file = Path(os.path.normpath(file.absolute()))
    paths = {file}
    for root in file.parents[:-1][:3]:
        near = (*root.glob("*"), *root.glob("*/*"))
        paths.update(path for path in near if path.suffix.lower() in IMAGE_SUFFIXES and os.access(path, os.R_OK))
        files = {path: _source_file(path, path.relative_to(root).as_posix()) for path in sorted(paths)}
        within_file = page.source_path.removeprefix(files[file].name)
        claim = claim_of(replace(page, source_path=files[file].path + within_file))
        if isinstance(scan := pair_images(Entry(name="order"), [claim], list(files.values()))[claim.source_path], Scan):
            return scan
    return None
