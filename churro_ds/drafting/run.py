"""Drafting scans, as the command and the Python API do: copy each, read it, write its PAGE file, and index them all."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import asdict, replace

from churro_ds.common.digests import digest, digest_bytes
from churro_ds.common.errors import ChurroError
from churro_ds.common.progress import Progress
from churro_ds.common.settings import Configuration, Settings
from churro_ds.common.storage import write_atomically
from churro_ds.common.wording import counted
from churro_ds.common.workspace import Workspace
from churro_ds.curation.decisions import ReviewSettings, basis_of
from churro_ds.curation.errors import PageError
from churro_ds.curation.language.names import cluster_of, language_name, script_code
from churro_ds.curation.licences import UNKNOWN, stricter
from churro_ds.curation.manifest import CorpusStatus, find_manifest
from churro_ds.curation.page import DRAFT_ID, Drop, Line
from churro_ds.curation.provenance import Provenance
from churro_ds.dataset.reader import Example, LoadedExample, ShardFile
from churro_ds.drafting.folder import DraftFolder, Record
from churro_ds.drafting.lines import PageReading, place_lines
from churro_ds.drafting.scans import FoundScan, find_scans
from churro_ds.engines.engine import WORKER_DIED, Engine
from churro_ds.engines.registry import open_engines
from churro_ds.exports.page_xml import page_document
from churro_ds.images.decoding import portable_image, read_scan
from churro_ds.images.line_crops import find_shapes
from churro_ds.models.costs import Budget, format_dollars
from churro_ds.models.settings import ModelSettings
from churro_ds.ocr.files import locate_models
from churro_ds.ocr.settings import AuditSettings
from churro_ds.pipeline.corpus import build_corpus
from churro_ds.pipeline.pool import Died, LocalPool
from churro_ds.project.build import decisions_in_use, last_build, record_build, start_build
from churro_ds.project.recipe import make_recipe
from churro_ds.project.settings import EvaluationSettings
from churro_ds.project.sources import entries_of
from churro_ds.sources.acquisition.remote_images import fetch_image
from churro_ds.sources.entries.entry import Entry
from churro_ds.sources.listing.own_output import COMMENT_PREFIX

SETTINGS = (Settings, EvaluationSettings, ModelSettings, AuditSettings, ReviewSettings)

_MOST_FAILURES = 10


@dataclass
class Drafted:
    """What one run did. The lists hold the names of PAGE files."""

    folder: Path
    written: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)  # read before by the same engine
    touched: list[str] = field(default_factory=list)  # left alone as a person's work
    failures: list[str] = field(default_factory=list)  # a sentence for each scan that has no new draft
    unplaced_lines: int = 0
    cost: float = 0.0
    estimate: str = ""

    def __str__(self) -> str:
        lines = [self.estimate or f"Wrote {counted(len(self.written), 'draft')} to {self.folder}."]
        notes = {
            f"The readings cost {format_dollars(self.cost)}.": self.cost,
            f"Found no place for {counted(self.unplaced_lines, 'line')}.": self.unplaced_lines,
            f"Kept {counted(len(self.unchanged), 'draft')} that this engine had made before.": self.unchanged,
            f"Left {counted(len(self.touched), 'page')} alone that a person has reviewed or edited.": self.touched,
            f"Could not draft {counted(len(self.failures), 'scan')}:": self.failures,
        }
        lines += (note for note, applies in notes.items() if applies)
        return "\n".join([*lines, *(f"  {cause}" for cause in self.failures[:_MOST_FAILURES])])


def run_draft(
    sources: Sequence[str],
    to: Path,
    engine: object,
    facts: Mapping[str, Any],
    given: Mapping[str, Any],
    progress: Progress,
) -> Drafted:
    """`facts` describe the scans, as `--type` and `--language` do for a build. `given` are settings."""
    configuration, to = Configuration({**given, "word_list": False}), to.expanduser()
    settings, model = configuration.get(Settings), configuration.get(ModelSettings)
    workspace = Workspace(settings.workspace)
    if to.resolve().is_relative_to(settings.out.resolve()):
        raise ChurroError(f"{to} lies in {settings.out}, which a build would replace. Give another --to.")
    workspace.create()
    downloads = workspace.downloads / "scans-to-draft"
    found = [each for source in sources for each in find_scans(source, to, downloads, offline=settings.offline)]
    if not found:
        raise ChurroError(f"There is no image or PDF in {', '.join(sources)}.")
    asked = "openai" if model.model_url else "gemini"
    choice = engine or (asked if "model" in configuration.given else "lines")
    [opened] = open_engines(configuration, progress.say, Budget(model.cap), [choice])
    # Before any reading is paid for, since a page-level engine's text cannot be placed without them.
    locate_models(configuration.get(AuditSettings).ocr_models, offline=settings.offline)
    to.mkdir(parents=True, exist_ok=True)
    [entry] = entries_of(configuration, [str(to.absolute())], facts)
    decisions = decisions_in_use(workspace, configuration.get(ReviewSettings))
    run = _Run(DraftFolder(to, entry.name, decisions), entry, opened, configuration, progress)
    with run.folder.locked(), closing(opened):
        copies = run.copy_scans(list(run.choose(found)), downloads)
        if model.model_estimate:
            cost = opened.estimate(run.inputs(copies))
            run.result.estimate = f"{opened.name} would read {counted(len(copies), 'scan')}: {cost}."
            return run.result
        run.read(copies)
    if any(to.glob("*.xml")):
        _index_for_review(entry, configuration, decisions, progress)
    return run.result


@dataclass(frozen=True)
class _Copy:
    """Of a scan, in the folder of drafts."""

    found: FoundScan
    file: Path
    size: tuple[int, int]


class _Run:
    def __init__(
        self, folder: DraftFolder, entry: Entry, engine: Engine, configuration: Configuration, progress: Progress
    ) -> None:
        self.folder, self.result = folder, Drafted(folder.path)
        self._entry, self._engine, self._progress = entry, engine, progress
        self._settings, self._audit = configuration.get(Settings), configuration.get(AuditSettings)
        self._pool = LocalPool(self._settings.workers)

    def _provenance(self, found: FoundScan) -> Provenance:
        """It has no `example_id`, since it has been in no dataset."""
        entry, last = self._entry, self.folder.last_record(found.name, _origin(found))
        given = last.licence if entry.licence == UNKNOWN else entry.licence
        licences = [each for each in (found.licence, given) if each not in ("", UNKNOWN)] or [UNKNOWN]
        return Provenance(
            example_id="",
            dataset_id=entry.name,
            licence=stricter(licences[0], licences[-1]),
            is_machine_read=True,
            source_url=found.source_url,
            document_id=f"{entry.name}/{found.book}",
            document_type=entry.document_type if "document_type" in entry.model_fields_set else last.document_type,
            language=cluster_of(entry.languages[0]) if len(entry.languages) == 1 else last.language,
        )

    def _example(self, found: FoundScan) -> Example:
        provenance, entry = self._provenance(found), self._entry
        language = provenance.language or (cluster_of(entry.languages[0]) if entry.languages else "und")
        last = self.folder.last_record(found.name, _origin(found))
        return Example(
            id=found.name,
            text="",
            language=language,
            language_name=language_name(language),
            script=script_code(entry.scripts[0]) if entry.scripts else last.script,
            document_type=provenance.document_type or entry.document_type,
            dataset_id=entry.name,
            source_path=found.scan.path,
            licence=provenance.licence,
            provenance=provenance,
            shard=ShardFile(self.folder.path, "", ""),
            row_group=0,
            row=0,
        )

    def _read_with(self, found: FoundScan) -> str:
        engine, example = self._engine, self._example(found)
        told = example.licence, example.document_type, example.language, example.script
        return digest(found.scan.stamp, engine.name, engine.setup, engine.variant_for(example), told)[:16]

    def choose(self, scans: Sequence[FoundScan | Drop]) -> Iterator[FoundScan]:
        """Those that need a reading. Names are compared as a file system that ignores case would."""
        taken: dict[str, FoundScan] = {}
        for found in scans:
            if isinstance(found, Drop):
                self.result.failures.append(found.detail)
            elif self.folder.is_of_another(found.name, _origin(found)) or (
                taken.setdefault(found.name.casefold(), found) is not found
            ):
                self.result.failures.append(f"{found.scan.path}: {found.name}.xml is another scan's draft. Rename one.")
            elif self.folder.is_touched(found.name):
                self.result.touched.append(f"{found.name}.xml")
            elif self.folder.is_current(found.name, self._read_with(found)):
                self.result.unchanged.append(f"{found.name}.xml")
            else:
                yield found

    def copy_scans(self, scans: list[FoundScan], downloads: Path) -> dict[str, _Copy]:
        """By name. Other tools need a JPEG or PNG beside each PAGE file."""
        copies = {}
        with self._progress.task("copying scans") as update:
            for done, (found, made) in enumerate(self._pool.map(_portable, self._downloaded(scans, downloads)), 1):
                update(done, len(scans))
                if isinstance(made, Died | str):
                    self.result.failures.append(made if isinstance(made, str) else f"{found.scan.path}: {WORKER_DIED}")
                    continue
                size, data, extension = made
                file = self.folder.path / f"{found.name}.{extension}"
                if not (file.is_file() and file.read_bytes() == data):
                    if (file.exists() or file.is_symlink()) and not self.folder.record_of(file):
                        self.result.failures.append(f"{found.scan.path}: {file} exists, and is another image.")
                        continue
                    record = Record(file_name=file.name, origin=_origin(found), written=digest_bytes(data))
                    record = replace(record, script=self._example(found).script)
                    self.folder.add(record, self._provenance(found))
                    write_atomically(file, data)
                copies[found.name] = _Copy(found, file.absolute(), size)
        return copies

    def _downloaded(self, scans: list[FoundScan], downloads: Path) -> Iterator[FoundScan]:
        """In this process, which holds each host's rate limit."""
        for found in scans:
            try:
                location = found.scan.location or str(fetch_image(found.scan.url, downloads, self._settings.offline))
            except PageError as error:
                self.result.failures.append(f"{found.scan.path}: {error}")
            else:
                yield replace(found, scan=replace(found.scan, location=location))

    def inputs(self, copies: Mapping[str, _Copy]) -> Iterator[LoadedExample]:
        for _, copy in sorted(copies.items()):
            yield LoadedExample(replace(self._example(copy.found), size=copy.size), copy.file.read_bytes(), [])

    def read(self, copies: Mapping[str, _Copy]) -> None:
        def readings() -> Iterator[PageReading]:
            for reading, lines in self._engine.read_placed(self.inputs(copies)):
                copy = copies[reading.example_id]
                self.result.cost += reading.cost or 0
                if reading.outcome in ("ok", "empty", "cut-off"):
                    example = self._example(copy.found)
                    yield PageReading(copy.file, reading.text, lines, example.document_type == "print")
                else:
                    self.result.failures.append(f"{copy.found.scan.path}: {reading.outcome}. {reading.detail}".strip())

        place = partial(place_lines, self._audit, Workspace(self._settings.workspace), self._settings.offline)
        placed = (
            ((reading, reading.lines) for reading in readings())
            if self._engine.finds_lines
            else self._pool.map(place, readings())
        )
        with self._progress.task(self._engine.name) as update:
            for done, (reading, lines) in enumerate(placed, 1):
                copy = copies[reading.image.stem]
                if isinstance(lines, Died | str):
                    self.result.failures.append(f"{copy.file.name}: {lines if isinstance(lines, str) else WORKER_DIED}")
                else:
                    self._write(copy, lines)
                update(done, len(copies))
        touched = [f"{name}.xml" for name in self.folder.replace_earlier_drafts()]
        self.result.written = sorted(set(self.result.written).difference(touched))
        self.result.touched += touched

    def _write(self, copy: _Copy, lines: list[Line]) -> None:
        found, provenance = copy.found, self._provenance(copy.found)
        rows = list(map(asdict, lines))
        placed = zip(rows, find_shapes(rows, copy.size), strict=True)
        comment = f"A draft by {self._engine.name}. {COMMENT_PREFIX}{json.dumps(asdict(provenance))}"
        try:
            data = page_document(placed, copy.file, copy.size, comment, copy.file.stat().st_mtime, DRAFT_ID)
        except PageError as error:
            self.result.failures.append(str(error))
            return
        record = Record(
            file_name=copy.file.name,
            origin=_origin(found),
            written=digest_bytes(data),
            read_with=self._read_with(found),
            engine=self._engine.name,
            script=self._example(found).script,
            basis=basis_of("\n".join(line.text for line in lines if line.text)),
        )
        self.folder.add(record, provenance)
        self.folder.write(found.name, data)
        self.result.written.append(f"{found.name}.xml")
        self.result.unplaced_lines += sum(not line.polygon for line in lines)


def _origin(found: FoundScan) -> str:
    """A digest, since an address may hold a token."""
    return digest(found.origin.partition("?")[0])[:16]


def _portable(found: FoundScan) -> tuple[tuple[int, int], bytes, str] | str:
    try:
        return portable_image(read_scan(found.scan), found.scan)
    except PageError as error:
        return str(error)


def _index_for_review(entry: Entry, configuration: Configuration, decisions: Path, progress: Progress) -> None:
    """Takes the folder through a corpus's stages, offline so that no model is paid. No dataset is written."""
    names = (*EvaluationSettings.model_fields, *ModelSettings.model_fields)
    given = {name: value for name, value in configuration.given.items() if name not in names}
    recipe = make_recipe(Configuration({**given, "offline": True, "decisions": decisions}), entries=[entry])
    with start_build(recipe, progress, wait=True) as build:
        *_, status = build_corpus(build, entry)
        if isinstance(status, CorpusStatus) and status.state != "built":
            progress.say(f"The workbench cannot show the drafts yet: {status.message}")
        # Its Rebuild repeats the last build. These drafts may be the first, but must not replace a user's dataset.
        if _is_first_build(entry, build.workspace, recipe.settings.out):
            record_build(recipe, build.workspace)


def _is_first_build(entry: Entry, workspace: Workspace, out: Path) -> bool:
    """A build of other sources that gave no page, as one of the bare scans does, is not counted."""
    last, manifest = last_build(workspace), find_manifest(out)
    if manifest is None:
        return last is None
    is_elsewhere = last is not None and Path(last.out) != out.absolute()
    return not (is_elsewhere or manifest.pages_by_corpus or any(each.name == entry.name for each in manifest.corpora))
