"""Making pages of one text for a run of scans. The algorithm is in `ocr.alignment.book`."""

import posixpath
from bisect import bisect_right
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, groupby
from typing import TYPE_CHECKING

from msgspec.structs import replace

from churro_ds.common.cache_files import load_record, save_record
from churro_ds.common.code_versions import module_version
from churro_ds.common.digests import digest
from churro_ds.common.settings import Settings
from churro_ds.common.workspace import Workspace
from churro_ds.curation.errors import PageError
from churro_ds.curation.language.scripts import find_script, script_of
from churro_ds.curation.page import Drop, Finding, Line, Page, Region, Scan
from churro_ds.curation.stage import Corpus
from churro_ds.images.store import NO_EFFECT_ON_PIXELS, Decoder, fit_scan, image_stem
from churro_ds.ocr.settings import AuditSettings, readers_version
from churro_ds.sources.entries.entry import Entry
from churro_ds.sources.parser import NOT_CUT, Cut, Document
from churro_ds.sources.reading.inheritance import describe
from churro_ds.sources.reading.runs import Run, read_whole_text
from churro_ds.sources.reading.unused import Unused

if TYPE_CHECKING:
    from churro_ds.ocr.alignment.book_search import ScanLines

TEXT_ON_NO_SCAN = "text-on-no-scan"
CUT_UNCERTAIN = "cut-uncertain"
_UNSURE = Finding(CUT_UNCERTAIN, "The page was cut from a longer text, and its first or last words are in doubt.")
_PAGE_LETTERS = 300, 3200  # the least and the most for which the detector is first sized
_QUOTED = 50  # characters


def cut_run(
    corpus: Corpus, entry: Entry, run: Run, recogniser: str | None, audit: AuditSettings, settings: Settings
) -> Document:
    page, path = read_whole_text(entry, run.file), run.file.path
    text, count = page.text if page else "", len(run.scans)
    version = readers_version(recogniser=recogniser, audit=audit, settings=settings, workspace=corpus.workspace)
    if not (page and audit.is_aligning and version):
        need = "the OCR models, which could not be had" if audit.is_aligning else "alignment. Build with --align on"
        detail = f"{path} is one text for {count} scans, and cutting it into pages needs {need}."
        return Document(run.file, cuts=(Cut(0, len(text), reason=NOT_CUT, detail=detail),))
    from churro_ds.ocr.alignment.book import cut_text
    from churro_ds.ocr.alignment.book_search import ScanLines

    scans = list(corpus.share_scans({str(number): scan for number, scan in enumerate(run.scans)}).values())
    sample = typical_page(text, count)
    book = replace(describe(page, entry), regions=(Region("", (Line("", sample),)),), script=find_script(text)[0])
    book = replace(book, language=entry.languages[0] if len(entry.languages) == 1 else "")
    surveyor = _Surveyor(book, sample, recogniser, audit, settings, corpus.workspace)
    seen: dict[int, ScanLines] = {}

    def survey(numbers: Sequence[int], is_whole: bool, is_inverted: bool) -> dict[int, ScanLines]:
        work = partial(surveyor.survey, version + str(recogniser or audit.recogniser), is_whole, is_inverted)
        for (number, scan), lines in corpus.map(work, [(n, scans[n]) for n in numbers], f"cutting {run.file.name}"):
            seen[number] = lines or ScanLines(fault=f"{scan.path} is damaged, or too large for this machine's memory")
        return {number: seen[number] for number in numbers}

    pieces = cut_text(text, count, survey, sample)
    used = {piece.scan for piece in pieces} - {None}
    if not used:
        detail = f"{path} was not found on the scans beside it: {_why_not_found(list(seen.values()))}."
        # The next build tries again where nothing was read, since a recogniser may have been installed.
        is_unread = any(each.lengths for each in seen.values()) and not any(any(e.readings) for e in seen.values())
        reason = NOT_CUT if is_unread else TEXT_ON_NO_SCAN
        return Document(run.file, cuts=(Cut(0, len(text), reason=reason, detail=detail),))
    cuts = [
        Cut(start, stop, scans[number], is_sure)
        if number is not None
        else Cut(start, stop, reason=TEXT_ON_NO_SCAN, detail=f"{path}: no scan shows {_quote(text[start:stop])}.")
        for start, stop, number, is_sure in pieces
    ]
    for number in sorted(set(range(count)) - used):
        lines, name = seen[number], _name_of(scans[number])
        why = f"has writing that is not in {path}, or repeats another scan" if lines.lengths else "has no writing"
        cuts.append(Cut(0, 0, scans[number], reason="scan-without-text", detail=f"{lines.fault or f'{name} {why}'}."))
    return Document(run.file, cuts=tuple(cuts))


def typical_page(text: str, count: int) -> str:
    """About as many letters of each script as a page has. They are rounded, so that an edit seldom renews a survey."""
    from churro_ds.similarity.shingles import fold

    letters, scripts, commonest = Counter(fold(text)), Counter[str](), dict[str, str]()
    for letter, times in letters.most_common():
        scripts[script_of(letter)] += times
        commonest.setdefault(script_of(letter), letter)
    size = min(max(round(letters.total() // count, -2), _PAGE_LETTERS[0]), _PAGE_LETTERS[1])
    counts = {commonest[each]: round(size * round(scripts[each] / letters.total(), 1)) for each in sorted(scripts)}
    return "".join(
        letter * (times // len(fold(letter) or " ")) for letter, times in counts.items()
    )  # Han folds to three


@dataclass(frozen=True)
class _Surveyor:
    """Runs on the workers. The later stages find each image, its detection and its readings stored."""

    book: Page  # with the sample as its text. That, its script, language and type choose the recogniser
    sample: str
    recogniser: str | None
    audit: AuditSettings
    settings: Settings
    workspace: Workspace

    def survey(self, version: str, is_whole: bool, is_inverted: bool, task: tuple[int, Scan]) -> "ScanLines":
        from churro_ds.ocr.alignment.book_search import ScanLines, survey_lines
        from churro_ds.ocr.scan_reader import open_reader

        decoder, offline = Decoder(), self.settings.offline
        try:
            scan, image = fit_scan(task[1], self.workspace, decoder)
        except PageError as error:
            return ScanLines(fault=error.detail.rstrip("."))
        page = replace(self.book, scan=scan, image=image)
        suffix = (".all-lines" if is_whole else ".end-lines") + "-inverted" * is_inverted
        path = image_stem(scan, self.workspace).with_suffix(suffix)
        code = module_version(survey_lines.__module__, NO_EFFECT_ON_PIXELS)
        key = digest(code, version, self.sample, page.script, page.language, page.document_type)
        if (stored := load_record(path, tuple[str, ScanLines])) and stored[0] == key:
            return stored[1]
        with open_reader(
            page, decoder, self.audit, self.workspace, offline=offline, recogniser=self.recogniser
        ) as reader:
            lines = survey_lines(reader, self.sample, is_whole=is_whole, is_inverted=is_inverted)
        save_record(path, (key, lines))
        return lines


def _why_not_found(tried: Sequence["ScanLines"]) -> str:
    if not any(lines.lengths for lines in tried):
        return next((lines.fault for lines in tried if lines.fault), f"the {len(tried)} that were tried are blank")
    if any(any(lines.readings) for lines in tried):
        return (
            f"neither the words nor the lines of the {len(tried)} that were tried are in it. It may be another book's "
            "text or a translation. A hand that the recogniser cannot read needs a text with the scans' line breaks"
        )
    return (
        "no recogniser reads its script, and it lacks the scans' line breaks or is another book's text. For print, "
        "install Tesseract's model for the script, and build again with --type print"
    )


def _quote(text: str) -> str:
    words = " ".join(text.split())
    first, last = words[:_QUOTED].rsplit(" ", 1)[0], words[-_QUOTED:].split(" ", 1)[-1]
    short = words if len(words) <= 2 * _QUOTED else f"{first} … {last}"
    return f'the {len(words)} characters "{short}"'


def _name_of(scan: Scan) -> str:
    """It does not depend on the other scans, so a page keeps its id when some are added."""
    return f"{scan.path}#page={scan.frame + 1}" if scan.frame or scan.path.lower().endswith(".pdf") else scan.path


def scans_without_text(documents: Sequence[Document], taken: Container[tuple[str, int]]) -> dict[str, Unused]:
    """`taken` has the path and frame of each scan that has a page of another file."""
    spare = ((cut.scan, cut) for document in documents for cut in document.cuts if cut.scan and cut.reason)
    left = (
        Unused(_name_of(scan), cut.reason, cut.detail) for scan, cut in spare if (scan.path, scan.frame) not in taken
    )
    return {each.path: each for each in left}


def read_cuts(entry: Entry, document: Document) -> Iterator[Page | Drop]:
    path, whole = document.file.path, read_whole_text(entry, document.file)
    if whole is None:
        yield Drop(path, NOT_CUT, f"{path} changed while it was being cut into pages. Build again.")
        return
    lines = [(region, line) for region in whole.regions for line in region.lines if line.text]
    starts = list(accumulate((len(line.text) + 1 for _, line in lines), initial=0))
    for cut in document.cuts:
        first = bisect_right(starts, cut.start) - 1
        if cut.scan is None:
            place = f"#characters-{cut.start + 1}-{cut.stop}" if len(document.cuts) > 1 else ""
            yield Drop(path + place, cut.reason, cut.detail)
        elif not cut.reason:
            parts = [
                (region, replace(line, text=text))
                for number in range(first, min(bisect_right(starts, cut.stop - 1), len(lines)))
                for (region, line), start in [(lines[number], starts[number])]
                if (text := line.text[max(cut.start - start, 0) : cut.stop - start].strip())
            ]
            groups = (list(group) for _, group in groupby(parts, key=lambda part: part[0].id))
            yield replace(
                whole,
                source_path=f"{path}#{posixpath.basename(_name_of(cut.scan)).replace('#page=', '-')}",
                regions=tuple(replace(group[0][0], lines=tuple(line for _, line in group)) for group in groups),
                scan=cut.scan,
                findings=() if cut.is_sure else (_UNSURE,),
                flags=whole.flags if cut.is_sure else (*whole.flags, _UNSURE.flag),
            )
