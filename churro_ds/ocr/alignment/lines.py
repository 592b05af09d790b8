"""Placing lines that break where the scan's do. Their shapes decide, and a recogniser settles what they leave open."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from churro_ds.ocr.alignment.layout import Candidate, Layout
from churro_ds.ocr.alignment.model import (
    UNPLACED,
    Chain,
    LengthModel,
    compare_readings,
    has_same_ends,
    score_letter_counts,
    score_profiles,
    score_readings,
    standardise,
)
from churro_ds.ocr.alignment.profiles import LetterModel, correlate
from churro_ds.ocr.centrelines import Mask, Reals
from churro_ds.similarity.shingles import fold

Read = Callable[[Sequence[Candidate]], list[str]]

SCALES = (0.1, 0.95)  # the narrowest and the widest that a letter is, in line heights
LEAST_ACCURACY = 0.52  # of a recogniser that reads: the similarity of its readings to their lines
_PROOF_ACCURACY = 0.62  # which the likeliest line of another page's text does not reach
_SEPARATIONS = (1.0, 2.0, 3.5)  # a hard hand, an easy one, and print
_SPREAD = {True: 0.05, False: 0.08}  # of lengths, in print and in handwriting
_OTHER_PAGE = {True: 0.6, False: 0.25}  # the evidence for each line that another page's text may reach, likewise
_COVERING = 2.5  # the log of the odds that a whole line of writing is transcribed
_INEXACT = 0.03  # of candidates hold a line with a word too many or too few
_MOST_OF_A_LINE = 6  # of the evidence, since the next page has the same running title
_LEAST_READ = 0.3  # of the letters, for the same reason, where only reading shows a match
_PLAIN_READING, _UNSURE_BREAKS = 0.8, 0.7  # a similarity, and the confidence that is left without it
_RUN = 7  # lines
_SURE = 0.9
_LIKELY_ENOUGH, _MOST_IN_DOUBT = 0.8, 0.2  # a line's confidence, and the share of lines that may have less
_OPEN = (0.5, 0.95)  # the confidences that a poor reading can still move past the one that places a line
_WEAK_ACCURACY = (0.6, 0.75)  # of PP-OCRv6 on old hands
_LIKELY = 15  # the most that a candidate's score lies below the best, if its ends are to be checked
_FULL = 0.62  # of the usual length
_TRIAL_LINES, _TRIAL_LETTERS = 2, 12
_READ_SHARE = 0.12  # of a page's writing is read at most, where shapes can do the rest. Reading is the costly part


class Placement(NamedTuple):
    candidate: Candidate
    confidence: float


def usual(lengths: Reals) -> float:
    """The length of the line that a typical letter is in."""
    return float(np.quantile(lengths, 0.5, weights=lengths, method="inverted_cdf"))


class LineAligner:
    def __init__(self, texts: Sequence[str], layout: Layout, letters: LetterModel, *, is_print: bool) -> None:
        self._texts, self._layout, self._is_rtl = [fold(text) for text in texts], layout, letters.is_rtl
        self._is_print = is_print
        self._words = [[word for word in map(fold, text.split()) if word] for text in texts]
        shapes = [letters.spell_out(text) for text in texts]
        widths = np.array([each[:, 0].sum() for each in shapes])
        lengths = layout.lengths[layout.lines]
        self.full_lines = int((widths > _FULL * usual(widths)).sum()), int((lengths > _FULL * usual(lengths)).sum())
        self._chain, self._lengths = Chain(layout, self._is_rtl), LengthModel(widths, layout)
        self._weights = np.sqrt(np.minimum(1, widths / 25))  # a short line has less of a shape
        expected, observed = letters.expect(shapes), letters.observe(layout.candidates)
        self._deviations = standardise(correlate(expected, observed))
        self._fit_scale(widths)
        self._by_length = self._lengths.score(self.scale, _SPREAD[is_print])

        # The control is the same text with the halves of each line exchanged, and each run of lines reversed. It keeps
        # what the next page has too, such as a column of long lines and then one of short notes.
        order = np.lexsort((-np.arange(len(texts)), np.arange(len(texts)) // _RUN))
        control = standardise(correlate(np.roll(expected, expected.shape[2] // 2, axis=2), observed))
        self.line_count = min(len(texts), len(layout.lines))
        chance = max(self._log_likelihood(control, order), (len(texts) - self.line_count) * np.log(UNPLACED))
        self.evidence = float(self._log_likelihood(self._deviations, np.arange(len(texts))) - chance)
        """The log of the odds, from shapes alone, that this is the scan's text."""

        self.accuracy: float | None = None
        """How like their lines the readings are, once the recogniser has been tried."""
        self._readings: dict[int, str] = {}
        self._is_cut = False  # from paragraphs, by the readings
        self._is_fitted = False  # the lines were cut to suit the scan, so their lengths prove nothing

    @property
    def is_read(self) -> bool:
        return (self.accuracy or 0) > _PROOF_ACCURACY

    @property
    def is_match(self) -> bool:
        return self.is_read or self._has_shapes_matched

    @property
    def _has_shapes_matched(self) -> bool:
        return not self._is_fitted and self.evidence > 8 + _OTHER_PAGE[self._is_print] * self.line_count

    @property
    def is_undecided(self) -> bool:
        return not (self.is_match or self._is_print) and self.evidence > 4 + 0.125 * self.line_count

    @property
    def is_line_for_line(self) -> bool:
        """Short of a match: the text has as many full lines as the scan, and their shapes do not speak against it."""
        in_text, on_scan = self.full_lines
        return abs(in_text - on_scan) <= 1 and self.evidence > (-5 if in_text == on_scan else 2)

    def _fit_scale(self, widths: Reals) -> None:
        """The pixels to a unit of width, and how far true pairs stand out on this page."""
        layout, by_shape = self._layout, score_profiles(self._deviations, 2 * self._weights)
        filling, line_for_line = layout.length / widths.sum(), usual(layout.lengths[layout.lines]) / usual(widths)
        scales = np.array([0.65 * filling, 0.8 * filling, filling, 0.9 * line_for_line, line_for_line])
        scales = np.unique(scales.clip(*np.multiply(SCALES, layout.line_height)))
        scores = max((self._lengths.score(each, 0.1) + by_shape for each in scales), key=self._chain.log_likelihood)
        chances = self._chain.posteriors(scores, 1) + 1e-12
        ratio = np.quantile(self._lengths.ratios, 0.5, weights=chances * widths[:, None], method="inverted_cdf")
        self.scale = float(np.exp(ratio))
        chances *= self._weights[:, None]
        self._separation = (chances * self._deviations).sum() / ((chances * self._weights[:, None]).sum() + 1)

    def _log_likelihood(self, deviations: Reals, order: np.ndarray) -> float:
        scores = (
            self._by_length + np.minimum(score_profiles(deviations, each * self._weights), _MOST_OF_A_LINE)
            for each in _SEPARATIONS
        )
        return float(special.logsumexp([self._chain.log_likelihood(each[order]) for each in scores]))

    @cached_property
    def _by_layout(self) -> tuple[Reals, Reals]:
        """The scores of a candidate's being the line exactly, and of its being the line but for a word or two."""
        by_shape = score_profiles(self._deviations, np.clip(self._separation, 0.8, 3.5) * self._weights)
        covering = _COVERING * np.minimum(1, self._layout.lengths / (30 * self.scale))
        inexact = self._lengths.score(self.scale, 0.3) + by_shape - (0.4 * by_shape).clip(0, 3) + np.log(_INEXACT)
        return self._by_length + by_shape + covering, inexact + covering

    @cached_property
    def _solution(self) -> tuple[Reals, Reals]:
        """The chance that each line is on each candidate, and that it is exactly that."""
        exact, inexact = (each.copy() for each in self._by_layout)
        if self.accuracy and self.accuracy >= LEAST_ACCURACY:
            readings, accuracy = self._read_candidates(), min(self.accuracy, 0.85)
            by_words = score_readings(self._texts, list(readings.values()), accuracy)
            exact[:, list(readings)] += by_words + score_letter_counts(
                self._texts, list(readings.values()), self.accuracy
            )
            # A title in spaced capitals has a length that says nothing, and its reading settles it.
            is_long = np.array([[len(text) >= 5] for text in self._texts])
            numbers, similarities = list(readings), compare_readings(self._texts, list(readings.values()))
            exact[:, numbers] -= (is_long & (similarities > 0.92)) * np.minimum(self._by_length[:, numbers], 0)
            inexact[:, numbers] += by_words - (0.4 * by_words).clip(0, 1)
            if self._is_cut or self.accuracy > 0.9:
                is_likely = exact[:, numbers] > exact.max(axis=1, keepdims=True) - _LIKELY
                for line, column in np.argwhere(is_likely).tolist():
                    pair = line, numbers[column]
                    if not has_same_ends(self._words[line], readings[numbers[column]], self.accuracy):
                        exact[pair] = min(exact[pair], inexact[pair])
        scores = np.logaddexp(exact, inexact)
        posteriors = self._chain.posteriors(scores)
        return posteriors, posteriors * np.exp(exact - scores)

    def _read_candidates(self) -> dict[int, str]:
        return {
            number: "".join(self._readings[segment] for segment in each.segments[:: -1 if self._is_rtl else 1])
            for number, each in enumerate(self._layout.candidates)
            if all(segment in self._readings for segment in each.segments)
        }

    def _read_segments(self, segments: Iterable[int], read: Read) -> None:
        if wanted := sorted(set(segments) - set(self._readings)):
            readings = read([self._layout.segments[each] for each in wanted])
            self._readings.update(zip(wanted, map(fold, readings), strict=True))
            self.__dict__.pop("_solution", None)

    def try_recogniser(self, read: Read) -> None:
        """On the likeliest lines that are just long enough to tell a reading from chance."""
        posteriors, letters = self._solution[0], np.array([len(text) for text in self._texts])
        worth = posteriors.max(axis=1) * np.minimum(letters, 20) - letters / 20
        likeliest, is_long = posteriors.argmax(axis=1)[np.argsort(-worth, kind="stable")], letters >= _TRIAL_LETTERS
        for count in (_TRIAL_LINES, 2 * _TRIAL_LINES):
            chosen = likeliest[:count]
            self._read_segments((each for number in chosen for each in self._layout.candidates[number].segments), read)
            readings = self._read_candidates()
            similarities = compare_readings(self._texts, [readings[number] for number in chosen]) * is_long[:, None]
            best = np.sort(similarities.max(axis=0))[-_TRIAL_LINES:]
            self.accuracy = float(best.mean())
            if best[-1] < _PROOF_ACCURACY or best[0] > LEAST_ACCURACY:  # else one of them may just be untranscribed
                break

    def take_readings(self, readings: Sequence[str]) -> None:
        """One for each segment, from which the lines were cut. Only their letters or shapes can then show a match."""
        self._readings, self._is_cut = dict(enumerate(map(fold, readings))), True
        read = self._read_candidates()
        best = compare_readings(self._texts, list(read.values())).max(axis=1)
        is_long = np.array([len(text) >= _TRIAL_LETTERS for text in self._texts])
        self.accuracy = float(np.quantile(best[is_long], 0.7)) if is_long.any() else 0.0
        self._is_fitted = self.accuracy < LEAST_ACCURACY or self.evidence < self.line_count

    def settle(self, read: Read, *, is_weak: bool) -> None:
        """Read the places of the lines that are in doubt, or everything if shapes say nothing.

        A recogniser that `is_weak` on such pages gets no trial where few lines are in doubt: that would cost more.
        """
        shares = self._solution[0] @ self._layout.membership
        confidences = np.array([placement.confidence for placement in self.placements()])
        is_mostly_placed = self._has_shapes_matched and np.mean(confidences < _LIKELY_ENOUGH) <= _MOST_IN_DOUBT
        if is_weak and is_mostly_placed and self.accuracy is None:
            is_open = (confidences > _OPEN[0]) & (confidences < _OPEN[1])
            self._read_segments(self._cheapest([shares[is_open] > 0.02], share=0), read)
            if readings := list(self._read_candidates().values()):
                long = [text for text in self._texts if len(text) >= _TRIAL_LETTERS]
                self.accuracy = float(np.clip(compare_readings(long, readings).max(initial=0), *_WEAK_ACCURACY))
            return
        is_possible = shares > 0.03 * shares.max(axis=1, keepdims=True)
        # A running title's shape does not show whether the folio number beside it was detected.
        is_short = np.array([len(words) > 1 and sum(map(len, words)) < 20 for words in self._words])
        doubted = self._cheapest([is_possible[confidences < _SURE], is_possible[is_short]], _READ_SHARE)
        wanted = doubted if self._has_shapes_matched else range(len(self._layout.segments))
        if self.accuracy is None and wanted:
            self.try_recogniser(read)
        if (self.accuracy or 0) >= LEAST_ACCURACY:
            self._read_segments(wanted, read)
        if not self._has_shapes_matched:
            similarities = compare_readings(self._texts, list(self._read_candidates().values())).max(axis=1)
            letters = np.array([len(text) for text in self._texts])
            if letters @ (similarities > _PROOF_ACCURACY) < _LEAST_READ * min(
                letters.sum(), sum(map(len, self._readings.values()))
            ):
                self.accuracy = 0

    def _cheapest(self, doubts: Sequence[Mask], share: float) -> list[int]:
        """The segments of as many doubts as fit into a share of the writing, or into 80 letters, kind by kind."""
        lengths = np.array([each.length for each in self._layout.segments])
        wanted = np.zeros(len(lengths), np.bool_)
        for segments in (each for kind in doubts for each in kind[np.argsort(kind @ lengths, kind="stable")]):
            if (wanted | segments) @ lengths <= max(share * self._layout.length, 80 * self.scale):
                wanted |= segments
        return [int(each) for each in np.flatnonzero(wanted)]

    def placements(self) -> list[Placement]:
        """Each line's likeliest place. Candidates that differ by a speck or a full stop count as one."""
        members, exact = self._layout.membership, self._solution[1]
        lengths, best = np.array([each.length for each in self._layout.segments]), exact.argmax(axis=1)
        shared, whole = ((members[best] * lengths) @ members.T).toarray(), members @ lengths
        differing = whole + whole[best, None] - 2 * shared
        is_alike = (shared > 0) & (differing < np.maximum(1.2 * self.scale, 0.06 * whole[best, None]))
        confidences = (exact * is_alike).sum(axis=1).clip(0, 1)
        if self._is_cut:
            confidences[self._has_unsure_breaks(best, confidences)] *= _UNSURE_BREAKS
        return [Placement(self._layout.candidates[n], float(each)) for n, each in zip(best, confidences, strict=True)]

    def _has_unsure_breaks(self, places: np.ndarray, confidences: Reals) -> Mask:
        """A poor reading cuts a line rightly only if the lines on each side of it bear out the breaks."""
        read, is_placed = self._read_candidates(), np.pad(confidences >= _LIKELY_ENOUGH, 1, constant_values=True)
        is_short = np.array([len(text) < _TRIAL_LETTERS for text in self._texts])
        is_borne_out = np.where(is_short, is_placed[:-2] & is_placed[2:], is_placed[:-2] | is_placed[2:])
        similarities = np.diag(compare_readings(self._texts, [read[number] for number in places]))
        return np.asarray(~is_borne_out & (similarities < _PLAIN_READING))
