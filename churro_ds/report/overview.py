"""What the card and the report both say, all of it from the manifest."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from churro_ds.curation.language.names import script_name
from churro_ds.curation.licences import Tier, burden_of, classify, explain, terms_of
from churro_ds.curation.manifest import KINDS, SPLITS, CorpusStatus, Group, Manifest
from churro_ds.curation.paper import ORIGINAL
from churro_ds.curation.provenance import Credit
from churro_ds.report.wording import spell_century

_MOST_BARS = 12


class ScriptRow(NamedTuple):
    code: str
    name: str
    pages: list[int]  # by document type


class LicenceRow(NamedTuple):
    licence: str
    tier: Tier
    meaning: str
    pages: dict[str, int]  # by corpus


def pages_of(group: Group) -> int:
    return group.train + group.dev + group.test


def _split_sizes(groups: Iterable[Group]) -> dict[str, int]:
    groups = list(groups)
    return {split: sum(getattr(group, split) for group in groups) for split in SPLITS}


def _by_type(counts: Iterable[tuple[str, Mapping[str, int]]]) -> dict[str, list[int]]:
    """Each label's pages of each document type."""
    totals: dict[str, Counter[str]] = {}
    for label, pages in counts:
        totals.setdefault(label, Counter()).update(pages)
    return {label: [pages[document_type] for document_type in KINDS] for label, pages in totals.items()}


def _largest(counts: Iterable[tuple[str, Mapping[str, int]]]) -> dict[str, list[int]]:
    rows = sorted(_by_type(counts).items(), key=lambda row: (-sum(row[1]), row[0]))
    if len(rows) <= _MOST_BARS:
        return dict(rows)
    rest = [pages for _, pages in rows[_MOST_BARS - 1 :]]
    return dict(rows[: _MOST_BARS - 1]) | {f"{len(rest)} others": list(map(sum, zip(*rest, strict=True)))}


def _is_unconfirmed(corpus: CorpusStatus) -> bool:
    """A stored manifest may call a user's own folder `unknown`, but gives it no links."""
    return corpus.verification in ("format", "unknown") and bool(corpus.links) and corpus.origin != ORIGINAL


def _credited(manifest: Manifest) -> list[tuple[CorpusStatus, list[str]]]:
    """Each corpus with its pages' licences. Our own dataset or export is listed as the corpora that it holds."""
    rows: dict[Credit | str, tuple[CorpusStatus, list[str]]] = {}
    for corpus in (corpus for corpus in manifest.corpora if corpus.pages):
        own = Counter({licence: pages.get(corpus.name, 0) for licence, pages in manifest.licences.items()})
        checked, placed = Counter(corpus.checked), corpus.placed_lines
        for each in (each for each in manifest.inherited if each.source == corpus.name):
            own.subtract(each.licences)
            checked.subtract(each.checked)
            placed -= each.placed_lines
            credit, pages = each.credit, sum(each.licences.values())
            held = CorpusStatus(name=credit.dataset_id, state="built", version=corpus.version, pages=pages)
            held = replace(held, title=credit.title, citation=credit.citation, links=tuple(credit.links.split()))
            held = replace(held, checked=each.checked, placed_lines=each.placed_lines)
            if pages == corpus.pages:  # a drop records only its source, so several corpora in one have no share
                held = replace(held, audited_pages=corpus.audited_pages, sound_pages=corpus.sound_pages)
            licences = list(each.licences)
            if credit in rows:  # as when each split was exported on its own
                held, licences = _together(rows[credit][0], held), sorted({*rows[credit][1], *licences})
            rows[credit] = held, sorted(licences, key=burden_of)
        if own.total() or corpus.citation:
            rest = replace(corpus, pages=own.total(), checked=dict(checked), placed_lines=placed)
            if rest.pages != corpus.pages:
                rest = replace(rest, audited_pages=0, sound_pages=0)
            rows[corpus.name] = rest, sorted(sorted(+own), key=burden_of)
    return list(rows.values())


def _together(one: CorpusStatus, other: CorpusStatus) -> CorpusStatus:
    has_share = bool(one.audited_pages and other.audited_pages)
    return replace(
        one,
        version=one.version if one.version == other.version else "",
        pages=one.pages + other.pages,
        checked=dict(Counter(one.checked) + Counter(other.checked)),
        placed_lines=one.placed_lines + other.placed_lines,
        audited_pages=has_share * (one.audited_pages + other.audited_pages),
        sound_pages=has_share * (one.sound_pages + other.sound_pages),
    )


class Overview:
    def __init__(self, manifest: Manifest) -> None:
        self.manifest = manifest
        self.groups = sorted(
            manifest.groups, key=lambda group: (list(KINDS).index(group.document_type), -pages_of(group), group.name)
        )
        self.splits = _split_sizes(self.groups)
        self.pages = sum(self.splits.values())
        self.kinds = {
            kind: _split_sizes(group for group in self.groups if group.document_type == document_type)
            for document_type, kind in KINDS.items()
        }
        self.size = sum(shard.size for shard in manifest.shards)
        self.languages = Counter[str]()
        for group in self.groups:
            self.languages[group.language] += pages_of(group)
        self.shortfalls = [group for group in self.groups if group.shortfall]

        corpora = manifest.corpora
        self.included = [corpus for corpus in corpora if corpus.pages]
        self.credited = _credited(manifest)
        self.empty = [corpus for corpus in corpora if corpus.state == "built" and not corpus.pages]
        self.failed = [corpus for corpus in corpora if corpus.state == "failed"]
        self.unavailable = [corpus for corpus in corpora if corpus.state == "unavailable"]
        self.incomplete = [corpus for corpus in corpora if corpus.incomplete]
        self.with_findings = [corpus for corpus in corpora if corpus.sound_pages < corpus.audited_pages]
        self.unconfirmed = [corpus for corpus in self.included if _is_unconfirmed(corpus)]
        self.from_original = [corpus for corpus in self.included if corpus.origin == ORIGINAL]
        self.has_paper_splits = manifest.settings.get("splits_from") == ORIGINAL or bool(
            manifest.settings.get("upstream_splits") and self.included and self.from_original == self.included
        )
        self.flags = sum((Counter(corpus.flags) for corpus in self.included), Counter[str]())

        self.terms = terms_of(manifest.licences)
        # The rest of the statement lists the licences, which get a table here.
        self.verdict = self.terms.statement.partition(". ")[0] + "."
        self.licences = [
            LicenceRow(licence, classify(licence), explain(licence), manifest.licences[licence])
            for licence in sorted(manifest.licences, key=lambda licence: (burden_of(licence), licence))
        ]
        self.open_licences = [row.licence for row in self.licences if row.tier == "open"]
        self.open_pages = sum((Counter(manifest.licences[each]) for each in self.open_licences), Counter[str]())
        scripts = (
            ScriptRow(code, script_name(code), [pages.get(document_type, 0) for document_type in KINDS])
            for code, pages in manifest.scripts.items()
        )
        self.scripts = sorted(scripts, key=lambda row: (-sum(row.pages), row.name))

    @property
    def distributions(self) -> dict[str, dict[str, list[int]]]:
        """The pages by century, language and script, as the labelled bars of three plots."""
        centuries = _by_type((spell_century(label), pages) for label, pages in self.manifest.centuries.items())
        return {
            "century": dict(sorted(centuries.items(), key=lambda row: not row[0][0].isdigit())),
            "language": _largest((group.name, {group.document_type: pages_of(group)}) for group in self.groups),
            "script": _largest((script_name(code), pages) for code, pages in self.manifest.scripts.items()),
        }

    def states_of(self, corpus: CorpusStatus) -> list[str]:
        if corpus.state != "built":
            return [corpus.state]
        doubts = {"empty": not corpus.pages, "incomplete": corpus.incomplete, "unconfirmed": corpus in self.unconfirmed}
        return [doubt for doubt, holds in doubts.items() if holds] or ["built"]

    def tiers_of(self, corpus: CorpusStatus) -> list[str]:
        """A corpus is open only if all its pages are."""
        tiers = dict.fromkeys(row.tier for row in self.licences if corpus.name in row.pages)
        return ["partly-open" if tier == "open" and len(tiers) > 1 else tier for tier in tiers]

    def licences_of(self, corpus: CorpusStatus) -> list[str]:
        """Those of its pages, which the scans can make stricter than the corpus's own."""
        return [row.licence for row in self.licences if corpus.name in row.pages] or [corpus.licence]
