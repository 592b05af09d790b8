"""Running an export, for the command and the Python API.

Its folder is replaced whole, and only while it holds nothing but what the last export wrote.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from churro_ds.common.errors import ChurroError, SettingError
from churro_ds.common.formats import Versioned, decode_versioned
from churro_ds.common.progress import Progress
from churro_ds.common.project_file import in_project
from churro_ds.common.settings import Configuration, Settings
from churro_ds.common.storage import replacing_folder
from churro_ds.common.wording import counted
from churro_ds.common.workspace import Workspace
from churro_ds.curation.manifest import SPLITS
from churro_ds.curation.selection import WhereSettings
from churro_ds.dataset.reader import Dataset, LoadedExample, Selection, with_images
from churro_ds.exports.pages import ExportCounts, PageOutput, describe_left_out, training_pages, write_pages
from churro_ds.exports.prompts import CHURRO_3B_PROMPT, PAGE_PROMPT, choose_prompt
from churro_ds.pipeline.pool import LocalPool
from churro_ds.project.settings import SyntheticSettings
from churro_ds.sources.listing.own_output import EXPORT_INDEX, EXPORT_MARKER

_ADVICE = "Give --to a new or empty folder."
_SYSTEM_FILES = (".DS_Store", "Thumbs.db", "desktop.ini")

_UNITS = {
    "chat": "conversation",
    "lines": "line crop",
    "page-xml": "PAGE file",
    "synthetic": "synthetic line",
    "words": "distinct word",
}
_SYNTHETIC_LINES = 10_000


class ExportMarker(Versioned, kw_only=True):
    kind: str
    sizes: dict[str, int]  # of each file, by its path


@dataclass(frozen=True, kw_only=True)
class ExportRequest:
    kind: str
    to: Path | None = None
    split: str = "train"
    language: str | None = None
    document_type: str | None = None
    where: object = None  # as the setting takes it
    answer: str | None = None
    max_patches: int | None = None
    prompt: Path | None = None
    grey: bool = False
    zip: bool = False
    min_confidence: float | None = None
    lines: int | None = None
    seed: int | None = None
    fonts: Path | None = None
    lexicon: Path | None = None

    def __post_init__(self) -> None:
        for name, choices in (("kind", _UNITS), ("split", SPLITS), ("answer", ("text", "xml", None))):
            if getattr(self, name) not in choices:
                raise SettingError(f"{name}: give one of {', '.join(filter(None, choices))}.")
        if self.max_patches is not None and self.max_patches < 1:
            raise SettingError("max-patches: give a number from 1.")
        if self.kind != "chat" and (self.max_patches or self.prompt or self.answer):
            raise SettingError("--answer, --max-patches and --prompt belong to the chat export.")
        if self.kind != "lines" and self.grey:
            raise SettingError("--grey belongs to the lines export.")
        if self.min_confidence is not None and not 0 <= self.min_confidence <= 1:
            raise SettingError("min-confidence: give a number from 0 to 1.")
        if self.kind not in ("lines", "page-xml") and self.min_confidence is not None:
            raise SettingError("--min-confidence belongs to the lines and page-xml exports.")
        if self.kind != "page-xml" and self.zip:
            raise SettingError("--zip belongs to the page-xml export.")
        if self.kind != "synthetic" and (self.lines or self.seed or self.fonts or self.lexicon):
            raise SettingError("--lines, --seed, --fonts and --lexicon belong to the synthetic export.")
        if self.kind == "synthetic" and self.split != "train":
            raise SettingError("Only train text is rendered, so that no model learns the text that tests it.")
        if self.lines is not None and self.lines < 1:
            raise SettingError("lines: give a number from 1.")

    @property
    def name(self) -> str:
        """Each split has its own, so that test pages never replace train pages in a folder."""
        return self.kind if self.split == "train" else f"{self.kind}-{self.split}"


@dataclass(frozen=True)
class Export:
    folder: Path
    count: int  # of conversations, line crops, PAGE files or distinct words
    pages: int
    faults: list[str]  # the pages that were left out, and why
    summary: str

    def __str__(self) -> str:
        return self.summary


def run_export(request: ExportRequest, settings: Settings, progress: Progress) -> Export:
    kind, split = request.kind, request.split
    level = "any" if kind in ("lines", "synthetic", "words") else "page"
    where = Configuration({"where": request.where}).get(WhereSettings).where
    selection = Selection(split, request.language, request.document_type, level=level, where=where)
    dataset, pool = Dataset(settings.out), LocalPool(settings.workers)
    pages = partial(training_pages, dataset, selection)
    total = sum(1 for _ in pages(progress.say))
    folder = request.to or in_project("churro-ds-exports") / request.name
    with _replacing_export(folder, request.name) as staging, progress.task(kind) as update:
        if kind == "words":
            from churro_ds.exports.words import write_word_lists

            exported = write_word_lists(staging, pages())
        elif kind == "synthetic":
            from churro_ds.exports.synthetic import SyntheticText, write_synthetic

            given = Configuration({"fonts": request.fonts, "lexicon": request.lexicon}).get(SyntheticSettings)
            text, count = SyntheticText(dataset, list(pages()), given, progress.say), request.lines or _SYNTHETIC_LINES
            exported = write_synthetic(staging, text, count, request.seed or 0, pool, lambda done: update(done, count))
        else:
            write, index = _writer(request, staging)
            loaded = with_images(pages(), with_lines=kind != "chat" or request.answer == "xml")
            if kind == "lines":
                from churro_ds.exports.lines import with_full_scans

                loaded = with_full_scans(loaded, Workspace(settings.workspace))
            exported = write_pages(
                write, loaded, staging / index, pool, lambda done: update(done, total), request.min_confidence
            )
        _warn(exported, kind, progress)
        if not exported.rows:
            cause = " The dataset has no line outlines." if kind == "lines" and not exported.faults else ""
            cause = " Lower --min-confidence." if exported.unsure_lines else cause
            raise ChurroError(f"No {split} page gives a {_UNITS[kind]}, so nothing was written.{cause}")
        if request.zip:
            from churro_ds.exports.page_xml import pack_zip

            pack_zip(staging)
        elif kind == "page-xml":
            progress.say("To import the pages into eScriptorium, export them with --zip.")
    written = f"{counted(exported.rows, _UNITS[kind])} from {exported.pages:,} of {counted(total, f'{split} page')}"
    return Export(folder, exported.rows, exported.pages, exported.faults, f"Wrote {written} to {folder}")


def _writer(request: ExportRequest, folder: Path) -> tuple[Callable[[LoadedExample], PageOutput], str]:
    """What a worker does with each page, and the name of the file that lists the results."""
    from churro_ds.exports import chat, lines, page_xml

    if request.kind == "lines":
        return partial(lines.write_lines, folder, request.grey), EXPORT_INDEX
    if request.kind == "page-xml":
        return partial(page_xml.write_page_xml, folder), EXPORT_INDEX
    as_xml = request.answer == "xml"
    prompt = choose_prompt(request.prompt, CHURRO_3B_PROMPT if as_xml else PAGE_PROMPT)
    write = partial(chat.write_conversation, folder, prompt, request.max_patches or chat.MAX_PATCHES, as_xml=as_xml)
    return write, f"{request.split}.jsonl"


def _warn(exported: ExportCounts, kind: str, progress: Progress) -> None:
    for sentence in describe_left_out(exported, "Written as text alone" if kind == "page-xml" else "Left out"):
        progress.say(sentence)
    if exported.machine_read:
        progress.say(
            f"Warning: the text of {counted(exported.machine_read, 'page')} is a machine's unchecked reading. "
            "The dataset and the export's JSONL rows mark each such page with `is_machine_read`."
        )
    if exported.shrunk:
        progress.say(
            f"{counted(exported.shrunk, 'page')} had no full-size scan at hand, and gave crops of the dataset's "
            "smaller image. The build's --workspace leads to the scans."
        )


@contextmanager
def _replacing_export(folder: Path, kind: str) -> Iterator[Path]:
    """Gives a hidden folder to fill. No file of the last export stays: its page may since have left the split."""
    folder = folder.expanduser().resolve()
    _check_replaceable(folder, kind)
    folder.parent.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder.with_name(f".{folder.name}.churro-ds-lock"), timeout=0).acquire()
    except Timeout as error:
        raise ChurroError(f"Another export is writing {folder}. Let it finish.") from error
    with held, replacing_folder(folder) as staging:
        yield staging
        (staging / EXPORT_MARKER).write_bytes(msgspec.json.encode(ExportMarker(kind=kind, sizes=_sizes(staging))))
        _check_replaceable(folder, kind)


def _sizes(folder: Path) -> dict[str, int]:
    sizes: dict[str, int] = {}
    with os.scandir(folder) as entries:  # several times as fast as pathlib, and there are two files for each line
        for entry in sorted(entries, key=lambda entry: entry.name):
            if entry.is_dir(follow_symlinks=False):
                sizes |= {f"{entry.name}/{name}": size for name, size in _sizes(Path(entry)).items()}
            elif entry.name not in _SYSTEM_FILES:
                sizes[entry.name] = entry.stat(follow_symlinks=False).st_size
    return sizes


def _check_replaceable(folder: Path, kind: str) -> None:
    if folder.is_mount() or Path.cwd().is_relative_to(folder):
        raise ChurroError(f"{folder} is replaced whole, so it cannot be a mount point or the current folder. {_ADVICE}")
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    marker = folder / EXPORT_MARKER
    if not marker.is_file():
        raise ChurroError(f"{folder} exists and `churro-ds export` did not write it. {_ADVICE}")
    contents = decode_versioned(marker.read_bytes(), ExportMarker, str(marker), _ADVICE)
    if contents.kind != kind:
        raise ChurroError(f"{folder} holds the {contents.kind} export. {_ADVICE}")
    for name, size in _sizes(folder).items():
        is_newer = (folder / name).lstat().st_mtime_ns > marker.stat().st_mtime_ns
        if name != EXPORT_MARKER and (contents.sizes.get(name) != size or is_newer):
            raise ChurroError(f"{folder / name} was added or changed since the export, and would be lost. {_ADVICE}")
