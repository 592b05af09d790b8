"""Reading a page line by line: the model picks each next line, leaning towards the order that the cut proposes."""

from collections.abc import Collection
from functools import cached_property
from itertools import pairwise

import numpy as np
from msgspec import Struct

from churro_ds.curation.order.choices import Choices, Progress
from churro_ds.curation.order.frame import Floats, Placed
from churro_ds.curation.order.layout import read_layout
from churro_ds.curation.order.neighbours import Ints
from churro_ds.curation.order.network import Network
from churro_ds.curation.order.rows import is_stacked
from churro_ds.curation.order.sheet import Sheet

MATTERS_FROM = 0.03  # of the page's text: less than this in the wrong place hardly harms the page

_TRUST_IN_CUT = 1.5  # log odds; the best value on corpora left out of the fit
_CERTAIN = 100
# Steps are scored many at a time, on the guess that the cut is right. After a departure the guess is more modest.
_MOST_STEPS, _FEWEST_STEPS = 128, 32


class Reading(Struct):
    lines: list[Placed]
    confidence: float  # that no step that matters went astray


class Reader:
    def __init__(self, sheet: Sheet, set_aside: Collection[Placed], network: Network) -> None:
        """The model sees neither empty lines nor those set aside."""
        self.sheet = sheet
        self.proposal, self.tables = read_layout(sheet)
        self._network = network
        self.seen = {line: None for line in self.proposal if line.text and line not in set_aside}

    @cached_property
    def _choices(self) -> Choices:
        return Choices(self.sheet, list(self.seen))

    def read(self) -> Reading:
        """The lines that the model sees, from geometry and text alone."""
        if all(is_stacked(upper, lower) and upper.level < lower.level for upper, lower in pairwise(self.seen)):
            return Reading(list(self.seen), 1)  # one plain column leaves nothing to choose
        page, order = self._choices.page, self._choices.proposal.copy()
        waits_for = self._find_ties()
        stakes = (np.bincount(page.stack, page.size)[page.stack] / page.size.sum() / MATTERS_FROM).clip(0, 1)
        start, length, confidence = 0, _MOST_STEPS, 1.0
        while start < page.none:
            progress = Progress(order, np.arange(start, min(start + length, page.none)))
            lines, logits = self._score(progress)
            logits += _TRUST_IN_CUT * ((lines == lines[:, :1]) | (lines == lines[:, 1:2]))
            is_tied = waits_for[lines] != page.none
            logits += _CERTAIN * is_tied * np.where(waits_for[lines] == progress.current[:, None], 1, -1)
            best = lines[np.arange(len(lines)), logits.argmax(axis=1)]
            departures = np.flatnonzero(best != order[progress.step])
            done = int(departures[0]) + 1 if len(departures) else len(best)

            at_stake = np.minimum(stakes[lines], stakes[best, None]) * (lines != best[:, None])
            confidence *= float((1 - (np.exp(_normalise(logits)) * at_stake).sum(axis=1))[:done].prod())
            start += done
            if len(departures):
                order[start - 1 :] = _starting_with(order[start - 1 :], best[done - 1], page.stack)
            length = _FEWEST_STEPS if len(departures) else _MOST_STEPS
        return Reading([page.lines[number] for number in order.tolist()], confidence)

    def weigh(self, lines: list[Placed], steps: Ints) -> Floats:
        """The log of the chance of some of the steps of any order of the lines that the model sees."""
        order = self._choices.page.numbers(lines)
        chances = []
        for part in np.split(steps, range(_MOST_STEPS, len(steps), _MOST_STEPS)):
            offered, logits = self._score(Progress(order, part), order[part])
            chances.append(_normalise(logits)[np.arange(len(part)), (offered == order[part, None]).argmax(axis=1)])
        return np.concatenate(chances)

    def with_unseen(self, seen: list[Placed], whole: list[Placed]) -> list[Placed]:
        """Each follows the line before it in `whole` or, if that is of another region, all the lines before it."""
        if len(seen) == len(whole):
            return seen.copy()
        rank = {line: position for position, line in enumerate(seen)}
        previous, latest, region = -1, -1, None
        for line in whole:
            if line in self.seen:
                previous, region = rank[line], self.sheet.region_number(line)
                latest = max(latest, previous)
            else:
                rank[line] = previous if self.sheet.region_number(line) == region else latest
        return sorted(whole, key=lambda line: (rank[line], line not in self.seen))

    def _score(self, progress: Progress, *extras: Ints) -> tuple[Ints, Floats]:
        steps = self._choices.at(progress, *extras)
        logits = np.full(steps.lines.shape, -np.inf)
        logits[steps.is_open] = self._network.score(steps.evidence)
        return steps.lines, logits

    def _find_ties(self) -> Ints:
        """The line that each must follow. Within a table, found or declared, the cut decides alone."""
        table_of: dict[Placed, object] = {line: id(table) for table in self.tables for line in table.lines}
        for number, lines in self.sheet.regions.items():
            if cell := self.sheet.page.regions[number].cell:
                table_of.update(dict.fromkeys(lines, cell.table))
        page = self._choices.page
        waits_for = np.full(page.none + 1, page.none)
        for line, following in pairwise(self.seen):
            if line in table_of and table_of[line] == table_of.get(following):
                waits_for[page.number[following]] = page.number[line]
        return waits_for


def _normalise(logits: Floats) -> Floats:
    logits = logits - logits.max(axis=1, keepdims=True)
    return np.asarray(logits - np.log(np.exp(logits).sum(axis=1, keepdims=True)))


def _starting_with(rest: Ints, line: int, stack: Ints) -> Ints:
    """A line is likely to be followed by the rest of its stack."""
    is_moved = (stack[rest] == stack[line]) & (rest >= line)
    return np.concatenate([np.sort(rest[is_moved]), rest[~is_moved]])
