"""The assignment in progress: what is fixed before any page is drawn, and why a group missed its quotas."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby

from churro_ds.common.errors import ChurroError
from churro_ds.common.wording import conjugated, counted
from churro_ds.curation.candidates import Candidate, Duplicate, GroupKey
from churro_ds.curation.language.names import language_name
from churro_ds.curation.manifest import Group
from churro_ds.curation.split_history import DEV, TEST, TRAIN
from churro_ds.stages.split.earlier_builds import EarlierBuilds, document_of
from churro_ds.stages.split.pins import Pin
from churro_ds.stages.split.quotas import Quota, pages_for

_START_AFRESH = "Give --redraw-splits, or outside a project a new --workspace and --out."

_NEAR_QUOTA = 1.25
_MOST_NOTES = 3


class SplitState:
    """The split or the drop of each page so far."""

    def __init__(self, pages: Sequence[Candidate], quotas: Mapping[str, Quota], is_by_document: bool) -> None:
        self.pages = {page.id: page for page in pages}
        self.quotas, self.is_by_document = quotas, is_by_document
        self.assigned: dict[str, str] = {}
        self.inherited: set[str] = set()  # new pages that get dev or test from a copy, their document or a pin
        self.pins: dict[str, Pin] = {}
        self.only_pinned: set[str] = set()  # those of them that only a pin has placed
        self.drops: dict[str, tuple[str, str]] = {}

    def drop(self, page: str, reason: str, detail: str) -> None:
        self.assigned.pop(page, None)
        self.drops[page] = reason, detail

    def drop_flagged(self, page: str, split: str) -> None:
        remedy = "Correct it, or dismiss the finding in `churro-ds review`."
        self.drop(page, "flagged", f"It would go into {split}, but the audit flags it. {remedy}")

    def drop_leak(self, page: str, cause: str) -> None:
        self.drop(page, "leak", f"{cause}. To keep it, draw the splits again with --redraw-splits.")

    def name_of(self, page: str) -> str:
        """Earlier builds stored only the id of a page that has left."""
        known = self.pages.get(page)
        return f"{page} ({known.dataset_id}: {known.source_path})" if known else page

    def is_unplaced_line(self, row: str) -> bool:
        return self.pages[row].is_line and row not in self.assigned and row not in self.drops

    def is_free(self, page: str) -> bool:
        """Whether it may still be drawn for dev or test."""
        is_placed = page in self.assigned or page in self.drops or page in self.pins
        # Most long books have a flagged page, so such a book may be drawn, and loses that page.
        is_flagged = self.pages[page].has_findings and not self.is_by_document
        return not (is_placed or is_flagged or self.pages[page].is_machine_read)

    def quotas_of(self, group: Sequence[str]) -> dict[str, int]:
        """Nothing is drawn for a split with named documents, nor in a group that is all pinned or is too small."""
        pins = [self.pins[page] for page in group if page in self.pins]
        named = {pin.split for pin in pins if pin.is_named}
        quotas = {split: 0 if split in named else pages_for(quota, len(group)) for split, quota in self.quotas.items()}
        left = len(group) - sum(pin.is_named for pin in pins)
        return quotas if left > sum(quotas.values()) and len(pins) < len(group) else dict.fromkeys(quotas, 0)

    def largest_quota(self, group: Sequence[str]) -> int:
        return max(self.quotas_of(group).values())

    def room(self, group: Sequence[str]) -> dict[str, int]:
        """How many more pages dev and test can take."""
        taken = Counter(self.assigned.get(page) for page in group)
        return {split: max(quota - taken[split], 0) for split, quota in self.quotas_of(group).items()}


def fix_known_splits(
    state: SplitState, earlier: EarlierBuilds, pins: Mapping[str, Pin], duplicates: Sequence[Duplicate]
) -> None:
    """Place the pages whose split follows from earlier builds, from their copies or from pins."""
    _take_pins(state, earlier, pins, duplicates)
    _restore_splits(state, earlier)
    _drop_reprints_of_absent_pages(state, earlier)


def _take_pins(
    state: SplitState, earlier: EarlierBuilds, pins: Mapping[str, Pin], duplicates: Sequence[Duplicate]
) -> None:
    """A new page takes over the pins of its dropped copies. Test wins over dev, and dev over train."""
    state.pins = {page: pin for page, pin in pins.items() if page in state.pages}
    for copy in (copy for copy in duplicates if copy.survivor in state.pages):
        own, pin = earlier.own_split(state.pages[copy.survivor]), pins.get(copy.id)
        if pin and own in (None, pin.split):
            choices = state.pins.get(copy.survivor, pin), pin
            state.pins[copy.survivor] = max(choices, key=lambda each: (TRAIN, DEV, TEST).index(each.split))


def _restore_splits(state: SplitState, earlier: EarlierBuilds) -> None:
    for page in state.pages.values():
        own = earlier.own_split(page)
        copies = earlier.splits_of_copies(page)
        splits = {*copies, *filter(None, [own])}
        if state.is_by_document:
            splits |= _splits_of_document(earlier, page)
        pin = state.pins.get(page.id)
        if pin and pin.is_inherited and own not in (None, pin.split):
            del state.pins[page.id]  # this project has redrawn it, and stored assignments never move
        elif pin and (pin.is_inherited or pin.split != TRAIN):
            _refuse_to_move(page, own, pin.split)
            if not splits:
                state.only_pinned.add(page.id)
            splits.add(pin.split)
        if own in (DEV, TEST):
            splits = {own}
        if len(splits) > 1:
            state.drop_leak(page.id, _describe_conflict(state, page.id, splits, copies))
        elif page.is_machine_read and splits - {TRAIN}:
            state.drop(
                page.id,
                "machine-read",
                f"It would go into {splits.pop()}, but its text is machine output, not ground truth.",
            )
        elif page.has_findings and (own is None or page.id in earlier.withdrawn) and splits - {TRAIN}:
            state.drop_flagged(page.id, splits.pop())
        elif splits:
            state.assigned[page.id] = splits.pop()
            if own is None and state.assigned[page.id] != TRAIN:
                state.inherited.add(page.id)
    if state.is_by_document:
        documents: dict[str, list[str]] = defaultdict(list)
        for page in state.pages.values():
            documents[document_of(page)].append(page.id)
        for document in documents.values():
            _keep_together(state, document)


def _describe_conflict(state: SplitState, page: str, splits: set[str], copies: Mapping[str, str]) -> str:
    others = [
        f"{state.name_of(other)} had its text or scan in {split}" for split, other in copies.items() if other != page
    ]
    return "; ".join([f"It would go into both {' and '.join(sorted(splits))}, so it is in neither", *sorted(others)])


def _refuse_to_move(page: Candidate, own: str | None, pinned: str) -> None:
    if own not in (None, pinned):
        raise ChurroError(
            f"Cannot put {page.dataset_id}'s {page.source_path} in {pinned}: an earlier build put it in {own}, and "
            f"stored assignments never move. {_START_AFRESH}"
        )


def _splits_of_document(earlier: EarlierBuilds, page: Candidate) -> set[str]:
    splits = earlier.splits_of_document(page)
    if len(splits) > 1:
        raise ChurroError(
            f"Cannot split by document: earlier builds put pages of {page.dataset_id}'s '{page.document_id}' in "
            f"{' and '.join(sorted(splits))}, and stored assignments never move. {_START_AFRESH}"
        )
    return splits


def _keep_together(state: SplitState, document: list[str]) -> None:
    """A document that was renamed or regrouped follows those of its pages that have a split."""
    if len(pinned := {state.pins[page].split for page in document if page in state.pins}) > 1:
        raise ChurroError(
            f"Cannot split by document: upstream has pages of '{state.pages[document[0]].document_id}' in "
            f"{' and '.join(sorted(pinned))}. Leave out either --split-by document or --upstream-splits. "
            "If the source is a dataset or export of churro-ds, give --redraw-splits."
        )
    splits = {state.assigned[page] for page in document if page in state.assigned}
    split = next((split for split in (TEST, DEV) if split in splits), None)
    for page in document:
        if split is None or page in state.drops or state.assigned.get(page) == split:
            continue
        if page in state.assigned or state.pages[page].is_machine_read or state.pages[page].has_findings:
            state.drop_leak(
                page, f"Its document is in {split}, but it is flagged, is machine output or was in another split"
            )
        else:
            state.assigned[page] = split
            state.inherited.add(page)


def _drop_reprints_of_absent_pages(state: SplitState, earlier: EarlierBuilds) -> None:
    for page, records in earlier.reprints_of_absent_held_out().items():
        is_placed = page not in state.inherited and state.assigned.get(page, TRAIN) != TRAIN
        if is_placed or page in state.drops or state.is_unplaced_line(page):  # a line takes its page's split later
            continue
        if other := next((record for record in records if record.split != state.assigned.get(page)), None):
            name = state.name_of(other.example_id)
            state.drop_leak(page, f"It shares text or a scan with {name}, a {other.split} page of an earlier build")


def describe_groups(
    state: SplitState, groups: Mapping[GroupKey, list[str]], counts: Mapping[GroupKey, Counter[str]]
) -> list[Group]:
    """One for each type and language, with the notes of its strata."""
    described = []
    for (document_type, language), strata in groupby(sorted(counts), lambda key: key[:2]):
        total, notes = Counter[str](), []
        for key in strata:
            total += counts[key]
            note = _note_on(state, groups.get(key, []))
            if key[2] and not note and any(state.quotas.values()) and set(counts[key]) == {TRAIN}:
                note = "Too few pages for dev or test. Give a smaller number, or a share such as --test-pages 20%."
            notes += [f"{key[2]}: {note}" if key[2] else note] if note else []
        more = [f"{len(notes) - _MOST_NOTES:,} more miss their quotas."] if notes[_MOST_NOTES:] else []
        sizes, shortfall = (total[TRAIN], total[DEV], total[TEST]), " ".join(notes[:_MOST_NOTES] + more)
        described.append(Group(language, language_name(language), document_type, *sizes, shortfall))
    return described


def _note_on(state: SplitState, group: list[str]) -> str:
    notes = [_explain_shortfall(state, group)] if any(state.room(group).values()) else []
    drawn = Counter(state.assigned.get(page) for page in group if page not in state.pins)
    notes += (
        f"{split.title()} has {counted(drawn[split], 'page')} for a quota of {quota}: "
        "documents are held out whole, and no shorter one could be."
        for split, quota in state.quotas_of(group).items()
        if state.is_by_document and drawn[split] > _NEAR_QUOTA * quota > 0
    )
    return " ".join(notes)


def _explain_shortfall(state: SplitState, group: list[str]) -> str:
    def obstacle(page: str) -> str:
        if page in state.drops and not state.pages[page].has_findings:
            return "was dropped to protect a held-out page"
        if state.pages[page].is_machine_read:
            return "is machine-read"
        if page in state.pins:
            return "is in upstream's train"
        if state.pages[page].has_findings:
            return "is flagged by the audit"
        if page in state.assigned:
            return "was in train in an earlier build"
        if state.is_by_document:
            return "is in documents that are too long or share passages with others"
        return "shares passages or a scan with other pages"

    counts = Counter(obstacle(page) for page in group if state.assigned.get(page, TRAIN) == TRAIN)
    room = +Counter(state.room(group))
    missing = " and ".join(f"{pages} {split}" for split, pages in room.items())
    missing += " page" if room.total() == 1 else " pages"
    causes = ", ".join(f"{count} {conjugated(count, cause)}" for cause, count in counts.most_common())
    return f"Short of {missing}. Of the other pages, {causes}." if causes else f"Short of {missing}."
