"""`churro-ds add`: drafts a source's entry from what it holds, and writes it into the project file."""

import heapq
import io
import json
import os
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import CommentMark, YAMLError
from ruamel.yaml.tokens import CommentToken

from churro_ds.common import lock_files
from churro_ds.common.digests import fraction
from churro_ds.common.errors import ChurroError
from churro_ds.common.project_file import FORMAT_VERSION, in_project, project_file, spell_key
from churro_ds.common.settings import Configuration, Settings
from churro_ds.common.storage import write_atomically
from churro_ds.common.wording import counted
from churro_ds.curation.errors import SourceUnavailableError
from churro_ds.curation.language import tag
from churro_ds.curation.language.names import UNKNOWN_LANGUAGE, UNKNOWN_SCRIPT, language_name, script_name
from churro_ds.curation.page import Page
from churro_ds.curation.selection import fold_key
from churro_ds.project.settings import ProjectSettings, list_sources
from churro_ds.project.sources import find_source, is_path_of, project_sources, with_record
from churro_ds.sources.acquisition.acquire import upstream_version
from churro_ds.sources.acquisition.lock import ProjectLock
from churro_ds.sources.entries.addresses import is_address
from churro_ds.sources.entries.entry import GIT_HOSTS, Entry
from churro_ds.sources.entries.entry_file import Source, entry_key
from churro_ds.sources.entries.registry import (
    is_catalogue_name,
    is_folder_or_archive,
    keys_from_options,
    name_of_source,
    normalise_name,
    resolve_sources,
)
from churro_ds.sources.metadata.folder import Metadata
from churro_ds.sources.reading.entry_checks import Census, take_census
from churro_ds.stages.normalise.conventions import SIGNS, count_signs, has_signs
from churro_ds.stages.normalise.normalise import normalise_text

SAMPLE_PAGES = 200
_FORMAT_NAMES = {
    "page": "PAGE",
    "alto": "ALTO",
    "tei": "TEI",
    "hocr": "hOCR",
    "abbyy": "ABBYY XML",
    "parquet": "Parquet",
    "line-list": "list of lines",
    "text": "plain text",
}
_READ_BY_EACH_BUILD = ("years", "years_by_path", "licence", "licence_by_path", "title", "citation")
_LEAST_SHARE = 0.05  # of the sample; a language that is rarer is as likely a misjudged page

_NEW_FILE = f"# `churro-ds build` builds these sources.\nformat_version: {FORMAT_VERSION}\n"
_SHORT_KEYS = {"document_type": "type", "languages": "language", "scripts": "script"}


@dataclass
class Draft:
    keys: dict[str, Any] = field(default_factory=dict)  # of an entry; what the user has said wins over them
    found: list[str] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Added:
    entry: Entry
    draft: Draft
    is_new: bool
    has_changed: bool


@dataclass
class _Contents:
    """What one pass over a source found."""

    entry: Entry  # what the user has said of it
    census: Census
    formats: Counter[str]
    sample: list[Page]
    metadata: Metadata
    signs: Counter[str]  # that the known conventions leave, on all pages
    fields: set[str]

    def is_stated(self, key: str) -> bool:
        """By the user or by the source's own description."""
        return key in self.entry.model_fields_set or key in self.metadata.keys


def add_source(configuration: Configuration, reference: str, name: str | None, facts: Mapping[str, Any]) -> Added:
    """What is given wins over what the file says already, which wins over what the source holds."""
    catalogue = configuration.get(ProjectSettings).catalogue
    sources = project_sources(catalogue)
    given: dict[str, Any] = ({"name": name} if name else {}) | keys_from_options(**facts)
    known = find_source(Source(reference), sources, catalogue)
    source = known or Source(reference)
    if "exclude_fields" in given:  # naming one more must not publish the others
        earlier = source.keys.get("exclude_fields") or ()
        earlier = [earlier] if isinstance(earlier, str) else earlier
        given["exclude_fields"] = tuple(dict.fromkeys([*earlier, *given["exclude_fields"]]))
    # This may be the project's first source, and its lock folder is known only once the file exists.
    settings = configuration.get(Settings)
    lock = settings.lock or in_project(lock_files.FOLDER)
    described = with_record(source, Configuration({**configuration.given, "lock": lock}))
    [entry] = resolve_sources([replace(described, keys={**source.keys, **given})], catalogue)
    for other in sources:
        if other is not known and normalise_name(name_of_source(other, catalogue)) == normalise_name(entry.name):
            raise ChurroError(
                f"{project_file()} has another source named {entry.name!r}, {other.reference}. "
                "Give this one a --name, or if the folder has moved, correct its path in that file."
            )
    is_path = not is_catalogue_name(source, catalogue)
    if name and not is_path and name != name_of_source(source, catalogue):
        raise ChurroError(f"{reference} is a corpus of the catalogue, and keeps its name. Leave out --name.")
    draft = draft_entry(entry) if is_folder_or_archive(source, catalogue) else Draft()
    if source.reference == reference and is_address(reference):
        draft.found += _describe_address(entry, ProjectLock(lock), settings.offline)
    index = sources.index(known) if known else None
    written = _portable(reference) if is_path_of(source, catalogue) else reference if is_path else entry.name
    has_changed = _write_source(index, written, is_path, {**given, **draft.keys})
    return Added(entry, draft, known is None, has_changed)


def _describe_address(entry: Entry, lock: ProjectLock, offline: bool) -> list[str]:
    """A repository is pinned at the commit that it has now."""
    if entry.host in GIT_HOSTS and not lock.version_of(entry):
        with suppress(SourceUnavailableError) if offline else nullcontext():
            lock.record(entry, upstream_version(entry, None, offline))
    facts = {"title": entry.title, "credit": entry.citation, "version": lock.version_of(entry)}
    facts |= {"licence": entry.licence} if entry.licence_from_files else {}
    return [f"{label}: {value}" for label, value in facts.items() if value]


def _portable(reference: str) -> str:
    """A path within the project is written from its folder, so that the two can move together."""
    path = Path(os.path.abspath(os.path.expanduser(reference)))  # noqa: PTH100, PTH111 (a link keeps its name)
    folder = project_file().parent.absolute()
    if path.is_relative_to(folder):
        return "." if path == folder else f"./{path.relative_to(folder).as_posix()}"
    is_relative = not (Path(reference).is_absolute() or reference.startswith("~"))
    return Path(os.path.relpath(path, folder) if is_relative else reference).as_posix()


def draft_entry(entry: Entry) -> Draft:
    contents, draft = _read_contents(entry), Draft()
    # Each step adds what it can tell, and may overrule the steps before it.
    for step in (_count, _identify, _read_declarations, _take_metadata, _propose_conventions):
        step(contents, draft)
    draft.keys = {key: value for key, value in draft.keys.items() if key not in entry.model_fields_set}
    return draft


def _read_contents(entry: Entry) -> _Contents:
    formats: Counter[str] = Counter()
    sample: list[tuple[float, int, Page]] = []

    signs: Counter[str] = Counter()
    described: list[Metadata] = []
    fields: set[str] = set()

    def visit(page: Page) -> None:
        formats[_FORMAT_NAMES.get(page.format, page.format or "other")] += 1
        fields.update(page.metadata)
        if has_signs(page.text):
            signs.update(count_signs(normalise_text(page.text, (*entry.conventions, *page.conventions))))
        if page.text:
            push = heapq.heappush if len(sample) < SAMPLE_PAGES else heapq.heappushpop
            push(sample, (fraction(page.source_path), formats.total(), page))

    census = take_census(entry, None, visit, described.append)
    if not formats:
        faults = "".join(f" {counted(count, 'file')} gave `{reason}`." for reason, count in census.dropped.items())
        raise ChurroError(
            f"No page was found in {entry.upstream[0].url}, so it was not added.{faults} "
            "A page is PAGE, ALTO, TEI or hOCR, a row of a manifest, or a text file beside its scans."
        )
    return _Contents(entry, census, formats, [page for *_, page in sample], described[0], signs, fields)


def _count(contents: _Contents, draft: Draft) -> None:
    census = contents.census
    formats = ", ".join(f"{name} ({count:,})" for name, count in contents.formats.most_common())
    draft.found += [f"{counted(census.pages, 'page')} in {counted(census.documents, 'document')}, as {formats}"]
    draft.found += [counted(census.scans, "scan")]
    if census.texts_to_cut:
        draft.found.append(f"{counted(census.texts_to_cut, 'text')} for many scans, which the build cuts into pages")
    losses = {"missing-image": census.missing_images, "empty-page": census.without_text, **census.dropped}
    if listed := ", ".join(f"{count:,} {reason}" for reason, count in losses.items() if count):
        draft.found.append(f"to be left out: {listed}")
    excluded = set(map(fold_key, contents.entry.exclude_fields))
    if fields := sorted(name for name in contents.fields if fold_key(name) not in excluded):
        draft.found.append(f"fields to be published: {', '.join(fields)}. --exclude-field NAME keeps one private.")


def _common(codes: Iterable[str], total: int) -> dict[str, int]:
    return {code: count for code, count in Counter(codes).most_common() if count >= _LEAST_SHARE * total}


def _identify(contents: _Contents, draft: Draft) -> None:
    tags = [
        tag(page.text, [page.language] if page.language else (), [page.script] if page.script else ())
        for page in contents.sample
    ]
    sure = [each.language for each in tags if "language-uncertain" not in each.flags]
    sure = [language for language in sure if language != UNKNOWN_LANGUAGE]
    # Where most pages are in doubt, the few others say little of them.
    languages = _common(sure, len(tags)) if 2 * len(sure) >= len(tags) else {}
    scripts = _common((each.script for each in tags if each.script != UNKNOWN_SCRIPT), len(tags))
    for key, codes, name_of in (("languages", languages, language_name), ("scripts", scripts, script_name)):
        if codes:
            draft.keys[key] = list(codes)
            shares = ", ".join(f"{name_of(code)} ({code}) on {count:,}" for code, count in codes.items())
            draft.found.append(f"{key[:-1]}: {shares} of {counted(len(tags), 'page')} read")
        elif not contents.is_stated(key):
            draft.unknown.append(f"the {key[:-1]}, so each page is judged alone. Give --{key[:-1]} CODE.")
    if "deu" in languages and "Latn" in scripts and not contents.is_stated("scripts"):
        del draft.keys["scripts"]
        draft.unknown.append("whether the German is set in Fraktur. If so, give --script Latf.")


def _read_declarations(contents: _Contents, draft: Draft) -> None:
    if contents.sample and all(page.document_type == "print" for page in contents.sample):
        draft.keys["document_type"] = "print"
        draft.found.append("type: print, as the files say")
    elif not contents.is_stated("document_type"):
        draft.unknown.append("the type, so it counts as handwriting. Give --type print or --type handwriting.")
    if licences := sorted({page.licence for page in contents.sample if page.licence}):
        draft.found.append(f"licence: {', '.join(licences)}, as the files say")
    if not (contents.is_stated("licence") or (licences and all(page.licence for page in contents.sample))):
        draft.unknown.append("the licence, so its pages cannot be published. Give --licence, such as CC-BY-4.0.")


def _take_metadata(contents: _Contents, draft: Draft) -> None:
    """Each build reads the terms and credit afresh, since a later batch may bring its own."""
    draft.keys |= {key: value for key, value in contents.metadata.keys.items() if key not in _READ_BY_EACH_BUILD}
    draft.found += filter(None, (contents.metadata.describe(), *contents.metadata.warnings))


def _propose_conventions(contents: _Contents, draft: Draft) -> None:
    """The same sign may stand on the page, so only the user can adopt one."""
    for sign, count in contents.signs.most_common():
        if convention := SIGNS[sign].convention:
            draft.unknown.append(
                f"whether {sign} ({counted(count, 'time')}) is the transcribers' own sign. "
                f"If so, give --convention {convention}."
            )


def _write_source(index: int | None, reference: str, is_path: bool, keys: Mapping[str, Any]) -> bool:
    """Set these keys on the source at `index`, or on a new one, keeping comments. Says whether the file changed."""
    file = project_file()
    data = file.read_bytes() if file.exists() else _NEW_FILE.encode()
    encoding = json.detect_encoding(data)
    text = data.decode(encoding)
    try:
        edited = _edit(text.replace("\r\n", "\n"), index, reference, is_path, keys)
    except YAMLError as error:
        raise ChurroError(f"{file} cannot be edited: {error}") from error
    if edited is None:
        return False
    target = file.resolve()  # it may be a link
    mode = target.stat().st_mode if target.exists() else None
    write_atomically(target, edited.replace("\n", "\r\n" if "\r\n" in text else "\n").encode(encoding), durable=True)
    if mode:
        target.chmod(mode)
    return True


def _edit(text: str, index: int | None, reference: str, is_path: bool, keys: Mapping[str, Any]) -> str | None:
    yaml = YAML()
    yaml.preserve_quotes, yaml.width, yaml.explicit_start = True, 4096, "---" in text.splitlines()
    document = yaml.load(text) or {}
    key = next((key for key in document if spell_key(key) == "sources"), "sources")
    if key not in document:
        document = yaml.load(f"{text.rstrip()}\nsources:\n".lstrip())
    sources = document[key]
    is_block = isinstance(sources, CommentedSeq) and sources and not sources.fa.flow_style()
    offset = sources.lc.col if is_block else 2
    yaml.indent(mapping=2, sequence=offset + 2, offset=offset)
    before = _dump(yaml, document)

    following = _take_following_lines(document, key)
    if not is_block:
        sources = document[key] = CommentedSeq(sources if isinstance(sources, list) else list_sources(sources or ()))
    if index is None:
        sources.append(reference)
        index = len(sources) - 1
    if keys:
        between = _take_following_lines(sources, index)
        _set_keys(sources, index, "path" if is_path else "name", keys)
        _put_following_lines(sources, index, between)
    _put_following_lines(document, key, following)
    after = _dump(yaml, document)
    return None if after == before else after


def _dump(yaml: YAML, document: object) -> str:
    buffer = io.StringIO()
    yaml.dump(document, buffer)
    return buffer.getvalue()


def _set_keys(sources: CommentedSeq, index: int, reference_key: str, keys: Mapping[str, Any]) -> None:
    item = sources[index]
    if not isinstance(item, dict):
        item = CommentedMap({reference_key: item})
        if remark := sources.ca.items.pop(index, [None])[0]:
            item.ca.items[reference_key] = [None, None, remark, None]
        sources[index] = item
    elif not {"path", "name"} & set(map(entry_key, item)):  # the keys stand under the name
        [reference] = item
        item[reference] = item[reference] or CommentedMap()
        item = item[reference]
    spellings = {entry_key(key): key for key in item}
    for key, value in keys.items():
        if isinstance(value, list | tuple):
            value = CommentedSeq(value)
            value.fa.set_flow_style()
            value = value[0] if len(value) == 1 else value
        item[spellings.get(key) or _SHORT_KEYS.get(key, key)] = value


def _last_comment_slot(parent: Any, key: object) -> tuple[list[Any], int]:
    """ruamel.yaml keeps the lines that follow a block, such as the next key's comment, on the block's last value."""
    while isinstance(value := parent[key], CommentedMap | CommentedSeq) and value and not value.fa.flow_style():
        parent, key = value, list(value)[-1] if isinstance(value, dict) else len(value) - 1
    return parent.ca.items.setdefault(key, [None] * 4), 2 if isinstance(parent, dict) else 0


def _take_following_lines(parent: Any, key: object) -> str:
    slots, place = _last_comment_slot(parent, key)
    if slots[place] is None:
        return ""
    remark, _, following = slots[place].value.partition("\n")
    slots[place] = CommentToken(f"{remark}\n", slots[place].start_mark) if remark else None
    return str(following)


def _put_following_lines(parent: Any, key: object, following: str) -> None:
    if following:
        slots, place = _last_comment_slot(parent, key)
        slots[place] = slots[place] or CommentToken("\n", CommentMark(0))
        slots[place].value += following
