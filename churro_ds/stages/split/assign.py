"""Giving each page its split: earlier assignments first, then the quotas from pages that no build has seen."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from heapq import merge
from itertools import chain, groupby
from operator import attrgetter
from pathlib import Path

from msgspec import Struct

from churro_ds.common.digests import digest_file, fraction
from churro_ds.curation.candidates import Candidate, Duplicate, GroupKey, TextOf
from churro_ds.curation.manifest import Group
from churro_ds.curation.split_history import DEV, TEST, TRAIN, History, SplitRecord, write_records
from churro_ds.curation.workers import THIS_PROCESS, Workers
from churro_ds.similarity.fingerprints import identifying_image
from churro_ds.similarity.passages import FoldedTexts, Overlap, find_overlaps
from churro_ds.stages.split.earlier_builds import EarlierBuilds, document_of
from churro_ds.stages.split.leaks import MustLinks, SplitBy
from churro_ds.stages.split.pins import Pin
from churro_ds.stages.split.quotas import LineDraw, Quota, Unit, fill, overfill
from churro_ds.stages.split.state import SplitState, describe_groups, fix_known_splits

# Each round reads all texts once, and examines this many pages for each free place in dev and test.
_PAGES_PER_PLACE_BY_ROUND = (1.5, 8, 30)


class Split(Struct, frozen=True):
    assignments: dict[str, str]  # page id to split
    drops: dict[str, tuple[str, str]]  # page id to reason and detail
    groups: list[Group]
    history: History  # to be stored once the dataset is whole. With a `history_file`, only its dev and test pages
    once_in_train: list[str]  # held-out pages whose text or scan an earlier build had in train
    history_checksum: str = ""  # of the `history_file`


def assign_splits(
    candidates: Iterable[Candidate],
    text_of: TextOf,
    history: History,
    *,
    dev_pages: Quota = 30,
    test_pages: Quota = 30,
    seed: int = 0,
    split_by: SplitBy = "page",
    duplicates: Sequence[Duplicate] = (),
    pins: Mapping[str, Pin] = {},
    published: Container[str] = (),
    workers: Workers = THIS_PROCESS,
    history_file: Path | None = None,
) -> Split:
    """Each candidate that is not among `duplicates` is either assigned or dropped.

    `published` holds the ids of the dev and test pages of a published dataset. A `history_file` takes the new history,
    which is then never in memory.
    """
    copies = {duplicate.id for duplicate in duplicates}
    pages = sorted((page for page in candidates if page.id not in copies), key=lambda page: page.id)
    texts = FoldedTexts([page.id for page in pages], text_of, workers)
    links = MustLinks(pages, texts, workers)
    earlier = EarlierBuilds(pages, history, duplicates, published, workers)
    state = SplitState(pages, {DEV: dev_pages, TEST: test_pages}, split_by == "document")
    fix_known_splits(state, earlier, pins, duplicates)
    return _Splitter(state, texts, links, history, earlier, seed).split(history_file)


class _Splitter:
    """Draws dev and test in rounds. Each round examines a sample of pages for overlaps, and holds out the clean ones.

    A bundle is the pages of one document or one image. A unit is a bundle with all the bundles that repeat it.
    """

    def __init__(
        self,
        state: SplitState,
        texts: FoldedTexts,
        links: MustLinks,
        history: History,
        earlier: EarlierBuilds,
        seed: int,
    ) -> None:
        self.state, self.pages, self.texts, self.links = state, state.pages, texts, links
        self.history, self.earlier, self.seed = history, earlier, seed
        self.overlaps: dict[str, Overlap] = {}
        self.groups: dict[GroupKey, list[str]] = defaultdict(list)
        for page in (page for page in self.pages.values() if not page.is_line):
            self.groups[page.group].append(page.id)
        self._shared_bundles: dict[str, list[str]] = {}  # by each row that is not alone in its bundle
        firsts: dict[str, str] = {}
        for page in self.pages.values():
            key = document_of(page) if state.is_by_document else identifying_image(page) or page.id
            if (first := firsts.setdefault(key, page.id)) != page.id:
                bundle = self._shared_bundles[page.id] = self._shared_bundles[first] = self._bundle_of(first)
                bundle += [] if page.is_line else [page.id]

    def split(self, history_file: Path | None) -> Split:
        held_out = [page for page, split in self.state.assigned.items() if split != TRAIN]
        for pages_per_place in _PAGES_PER_PLACE_BY_ROUND:
            sample = {key: self._next_sample(group, pages_per_place) for key, group in self.groups.items()}
            self.links.link_scans_of(chain(held_out, *sample.values()))
            same_scans = [
                page for key, pages in sample.items() for page in self._same_scan_pages(self.groups[key], pages)
            ]
            self.links.link_scans_of(same_scans)
            examined = dict.fromkeys(chain(held_out, *sample.values(), same_scans))
            self.overlaps.update(find_overlaps(examined, self.texts, self.history.commonness))
            self._protect(held_out)
            held_out = []
            for group in self.groups.values():
                self._fill(group, is_last_round=pages_per_place == _PAGES_PER_PLACE_BY_ROUND[-1])
        self._place_lines()

        assignments = {
            page: self.state.assigned.get(page, TRAIN) for page in self.pages if page not in self.state.drops
        }
        same_content = {page: found for page in assignments if (found := self.earlier.same_content(self.pages[page]))}
        # Rows that paired a text with the wrong scan are forgotten, or their corrections would count as leaks.
        mispaired = {
            record
            for page, records in same_content.items()
            for record in records
            if record.example_id in assignments and self.earlier.is_mispairing(record, self.pages[page])
        }
        once_in_train = [
            f"{self.state.name_of(page)} as {self.state.name_of(other)}"
            for page, split in assignments.items()
            if split != TRAIN
            and (other := next((each.example_id for each in same_content.get(page, ()) if each.split == TRAIN), ""))
        ]
        counts: dict[GroupKey, Counter[str]] = defaultdict(Counter)
        for page, split in assignments.items():
            counts[self.pages[page].group][split] += 1
        groups = describe_groups(self.state, self.groups, counts)
        drops, records = dict(sorted(self.state.drops.items())), self._records(assignments, mispaired)
        if history_file is None:
            return Split(assignments, drops, groups, History(records), once_in_train)
        history_file.parent.mkdir(parents=True, exist_ok=True)
        with history_file.open("wb") as file:
            history = History(write_records(records, file))
        return Split(assignments, drops, groups, history, once_in_train, digest_file(history_file))

    def _records(self, assignments: Mapping[str, str], forgotten: set[SplitRecord]) -> Iterator[SplitRecord]:
        """In order. A new record takes the place of an earlier one of the same page in the same state."""
        earlier = (record for record in self.history.records if not forgotten or record not in forgotten)
        copies = [
            SplitRecord(copy, assignments[page])
            for page, copies in self.earlier.copies.items()
            for copy in copies
            if page in assignments
        ]
        own = (
            self.earlier.record_of(self.pages[page], split, b"" if split == TRAIN else self.overlaps[page].commonness)
            for page, split in assignments.items()
        )
        key = attrgetter("key")
        return (list(same)[-1] for _, same in groupby(merge(earlier, sorted(copies), own, key=key), key))

    def _place_lines(self) -> None:
        if not (unplaced := list(filter(self.state.is_unplaced_line, self.pages))):
            return
        placed = (row for row in self.pages if row not in self.state.drops and not self.state.is_unplaced_line(row))
        absent = {line: self.earlier.absent_pages_repeating(self.pages[line]) for line in unplaced}
        draw = LineDraw(
            self.pages,
            {row: self.state.assigned.get(row, TRAIN) for row in placed},
            unplaced,
            document_of if self.state.is_by_document else lambda row: row.parent or row.id,
            lambda row: (other for other in self.links.of(row) if other not in self.state.drops),
            lambda line: (record.split for record in absent[line] if not record.is_line),
            lambda line: self.state.is_free(line) and not absent[line],
        )
        named = {pin.split for row, pin in self.state.pins.items() if pin.is_named and self.pages[row].is_line}
        chosen = draw.choose(
            {split: 0 if split in named else quota for split, quota in self.state.quotas.items()}, self.seed
        )
        for line in unplaced:
            if other := next((record for record in absent[line] if record.split != chosen[line]), None):
                self._drop_repeat(line, chosen.pop(line), other.example_id)
            elif chosen[line] != TRAIN and not self.state.is_free(line):
                cause = f"Its page is in {chosen.pop(line)}, but this line is flagged, machine output or pinned"
                self.state.drop_leak(line, cause)
        sample = [line for line, split in chosen.items() if split != TRAIN]
        self.overlaps.update(find_overlaps(sample, self.texts, self.history.commonness))
        held_out = [*sample, *(row for row, split in draw.placed.items() if split != TRAIN)]
        partners = {row: sorted({*self.links.of(row), *self.overlaps[row].partners}) for row in held_out}
        self.state.assigned |= chosen
        for line, conflict in draw.find_conflicts(chosen, partners).items():
            self._drop_repeat(line, chosen[line], conflict)

    def _drop_repeat(self, row: str, split: str, other: str) -> None:
        name = self.state.name_of(other)
        self.state.drop_leak(row, f"It would go into {split}, but shares text or a scan with {name} of another split")

    def _bundle_of(self, row: str) -> list[str]:
        return self._shared_bundles.get(row, [] if self.pages[row].is_line else [row])

    def _bundles_of(self, rows: Iterable[str]) -> list[list[str]]:
        return list({bundle[0]: bundle for bundle in map(self._bundle_of, rows) if bundle}.values())

    def _linked(self, page: str) -> dict[str, str]:
        """Lines that have no split yet are left out, since they will follow the pages."""
        return {
            other: shared for other, shared in self.links.of(page).items() if not self.state.is_unplaced_line(other)
        }

    def _partners(self, page: str) -> dict[str, str]:
        """The pages that must not be in another split than this examined one, and what it shares with each."""
        shared = self.overlaps[page].partners.items()
        return self._linked(page) | {
            row: f"{count} letters" for row, count in shared if not self.state.is_unplaced_line(row)
        }

    def _protect(self, held_out: list[str]) -> None:
        """Drop what repeats a held-out page. Test wins over dev, and a stored split over an inherited one."""
        for page in sorted(
            held_out, key=lambda page: (page in self.state.inherited, self.state.assigned[page] != TEST)
        ):
            if page in self.state.drops:
                continue
            split = self.state.assigned[page]
            partners = self._partners(page)
            others = [
                other for other in partners if other not in self.state.drops and self.state.assigned.get(other) != split
            ]
            if page in self.state.inherited and (seen := self._seen_elsewhere(page, others)):
                self._drop_repeat(page, split, seen[0])
                continue
            name = self.state.name_of(page)
            for other in others:
                self.state.drop_leak(other, f"It shares {partners[other]} with the {split} page {name}")

    def _seen_elsewhere(self, page: str, others: list[str]) -> list[str]:
        absent = self.earlier.absent_pages_repeating(self.pages[page])
        return [other for other in others if other in self.state.assigned and other not in self.state.only_pinned] + [
            record.example_id for record in absent if record.split != self.state.assigned[page]
        ]

    def _free_bundles(self, group: list[str]) -> list[list[str]]:
        """In the order of the seed, which a page keeps whatever else is in the build. Long documents come last."""
        key = self.pages[group[0]].group
        bundles = self._bundles_of(filter(self.state.is_free, group))
        longest = self.state.largest_quota(group)
        return sorted(
            (bundle for bundle in bundles if all(map(self.state.is_free, bundle)) and self._main_group(bundle) == key),
            key=lambda bundle: (
                max(len(bundle), longest),
                fraction(f"{self.seed}:{bundle[0]}"),
            ),
        )

    def _main_group(self, bundle: list[str]) -> GroupKey:
        """A book with a preface in another language is drawn for the group of most of its pages."""
        if len(bundle) == 1:
            return self.pages[bundle[0]].group
        return Counter(self.pages[page].group for page in bundle).most_common(1)[0][0]

    def _next_sample(self, group: list[str], pages_per_place: float) -> list[str]:
        """The pages to examine next. Those that seem to be repeated elsewhere wait, as few of them will do."""
        wanted = pages_per_place * sum(self.state.room(group).values())
        if not wanted:
            return []
        is_first_round = pages_per_place == _PAGES_PER_PLACE_BY_ROUND[0]
        likely: list[str] = []
        unlikely: list[str] = []
        bundles = self._free_bundles(group)
        bundle_of = {page: bundle for bundle in bundles for page in bundle}
        longest = self.state.largest_quota(group)
        for bundle in bundles:
            if len(likely) >= wanted:
                return likely
            if bundle[0] in self.overlaps or bundle[0] not in bundle_of:
                continue
            # Linked pages can only be held out together, so they are examined together.
            unit = self._closure(bundle, bundle_of, self._linked, longest)
            for page in unit or bundle:
                del bundle_of[page]
            if len(unit) == len(bundle) and not any(self.earlier.seems_repeated(self.pages[page]) for page in unit):
                likely += unit
            elif len(unlikely) < wanted and (is_first_round or not self._has_forms(unit)):
                unlikely += unit
        return likely + unlikely

    def _same_scan_pages(self, group: list[str], sample: list[str]) -> list[str]:
        """The pages that turned out to show the scan of a sampled page. The two can only be held out together."""
        known = set(sample)
        others = (other for page in sample for other in self._linked(page) if other not in known)
        bundles = self._bundles_of(page for page in others if page not in self.overlaps)
        longest = self.state.largest_quota(group) if bundles else 0
        return [page for each in bundles if len(each) < longest and all(map(self.state.is_free, each)) for page in each]

    def _has_forms(self, unit: Unit) -> bool:
        """A form has thousands of partners to list, so only one round tries them."""
        return any(self.earlier.seems_a_form(self.pages[page]) for page in unit)

    def _fill(self, group: list[str], *, is_last_round: bool) -> None:
        room = self.state.room(group)
        if not any(room.values()):
            return
        units = list(self._clean_units(group))
        chosen = fill(units, room, prefer_single_pages=not self.state.is_by_document)
        if self.state.is_by_document and is_last_round:
            held_out = sum(self.state.assigned.get(page, TRAIN) != TRAIN for page in group) + sum(map(len, chosen))
            left = [unit for unit in units if unit not in chosen]
            chosen |= overfill(left, room, self.state.quotas_of(group), len(group), held_out)
        self.state.assigned.update({page: split for unit, split in chosen.items() for page in unit})
        for page in (page for unit in chosen for page in unit if self.pages[page].has_findings):
            self.state.drop_flagged(page, self.state.assigned[page])

    def _clean_units(self, group: list[str]) -> Iterator[Unit]:
        """Sets of free pages that no page outside the set repeats, now or in an earlier build."""
        examined = [bundle for bundle in self._free_bundles(group) if bundle[0] in self.overlaps]
        bundle_of = {page: bundle for bundle in examined for page in bundle}
        taken: set[str] = set()
        longest = self.state.largest_quota(group)
        for bundle in examined:
            unit = self._closure(bundle, bundle_of, self._partners, longest)
            if unit and not any(
                page in taken or self.earlier.absent_pages_repeating(self.pages[page]) for page in unit
            ):
                taken.update(unit)
                yield unit

    def _closure(
        self,
        bundle: list[str],
        bundle_of: dict[str, list[str]],
        partners_of: Callable[[str], Iterable[str]],
        quota: int,
    ) -> Unit:
        """The bundle with all that repeats it; empty if some of that cannot be held out or it outgrows the quota."""
        most = max(quota, len(bundle))
        unit, members = list(bundle), set(bundle)
        for page in unit:
            for partner in partners_of(page):
                if partner in members or partner in self.state.drops:
                    continue
                if partner not in bundle_of or len(unit) + len(bundle_of[partner]) > most:
                    return ()
                unit += bundle_of[partner]
                members.update(bundle_of[partner])
        return tuple(unit)
