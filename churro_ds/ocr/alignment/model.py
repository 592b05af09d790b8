"""The hidden Markov model that assigns lines of text to candidates, and its emission scores.

Its states are the candidates, and a step is the text's next line. A score is a log-likelihood ratio against chance,
with a row for each line and a column for each candidate.
"""

from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import Indel, Levenshtein
from rapidfuzz.process import cdist

from churro_ds.ocr.alignment.layout import Layout
from churro_ds.ocr.centrelines import Reals

_JUMP = 0.07  # to anywhere on the page, as at the foot of a column
UNPLACED = 0.04  # the detector has missed the line, or it is not on the scan
_MOST_SCORE = 40
_CHANCE_SIMILARITY = 0.36  # of two lines in one language


class Chain:
    def __init__(self, layout: Layout, is_rtl: bool) -> None:
        weighted = layout.successors(is_rtl) * layout.priors
        totals = weighted.sum(axis=1)
        self._moves = (weighted * ((1 - _JUMP) * np.minimum(totals, 1) / np.maximum(totals, 1e-9))[:, None]).tocsr()
        self._arrivals, self._jumps = self._moves.T.tocsr(), 1 - self._moves.sum(axis=1)
        self._anywhere, self._members = layout.priors / layout.priors.sum(), layout.membership

    def log_likelihood(self, scores: Reals) -> float:
        return float(np.log(self._forward(_emissions(scores))[1]).sum())

    def posteriors(self, scores: Reals, passes: int = 6) -> Reals:
        """The chain alone would let two lines share ink. Loopy belief propagation with the segments forbids that."""
        likelihoods = _emissions(scores)
        is_free = np.zeros((len(scores), self._members.shape[1]))  # in logs: of each segment, as each line is told
        for _ in range(passes):
            emissions = likelihoods * np.exp(is_free @ self._members.T)
            placed, scales = self._forward(emissions)
            later = np.ones(len(self._anywhere))
            for line in reversed(range(len(emissions))):
                placed[line] *= later / scales[line]
                onward = emissions[line] * later
                later = (self._moves @ onward + self._jumps * (self._anywhere @ onward) + UNPLACED * later) / scales[
                    line
                ]
            taken = (placed @ self._members).clip(0, 1 - 1e-12)
            claims = taken / (1 - taken) * np.exp(-is_free)
            is_free = (is_free - np.log1p(np.maximum(claims.sum(axis=0) - claims, 0)).clip(0, _MOST_SCORE)) / 2
        return placed

    def _forward(self, emissions: Reals) -> tuple[Reals, Reals]:
        placed, scales, belief = np.empty_like(emissions), np.empty(len(emissions)), self._anywhere
        for line, emission in enumerate(emissions):
            placed[line] = (self._arrivals @ belief + (self._jumps @ belief) * self._anywhere) * emission
            belief = placed[line] + UNPLACED * belief
            scales[line] = belief.sum()
            belief /= scales[line]
        return placed, scales


def _emissions(scores: Reals) -> Reals:
    """A line's scores are lowered together, so that its two best candidates still differ."""
    excess = (scores.max(axis=1, keepdims=True) - _MOST_SCORE).clip(0)
    return np.asarray(np.exp((scores - excess).clip(-_MOST_SCORE)) * (1 - UNPLACED))


class LengthModel:
    """A line's length follows from its letters' widths and the page's scale, in pixels to a unit of width."""

    def __init__(self, widths: Reals, layout: Layout) -> None:
        self.widths, lengths = widths[:, None], layout.lengths
        self.ratios = np.log(lengths / self.widths)
        sizes = np.log([each.row.x_height * each.row.height for each in layout.candidates]) / 2
        self._sizes = sizes - np.average(sizes, weights=lengths)
        grid = np.linspace(np.log(lengths.min()), np.log(lengths.max()) + 0.01, 100)
        density = _student(grid[:, None] - np.log(lengths), 0.1) @ layout.priors / layout.priors.sum()
        self._chance = 0.85 * np.interp(np.log(lengths), grid, density) + 0.03

    def score(self, scale: float, spread: float) -> Reals:
        """`spread` is the relative error on a long line of the usual size."""
        error = self.ratios - np.log(scale)
        noise = np.sqrt(spread**2 + (3 * spread) ** 2 / self.widths + (1 / self.widths) ** 2)
        # Titles and notes are written larger or smaller, which their height tells only roughly.
        usual = np.exp(-0.5 * (self._sizes / 0.25) ** 2) * np.where(self.widths > 15, 0.88, 0.6) + 0.02
        density = usual * _student(error, noise) + (1 - usual) * _student(error - self._sizes, noise + 0.17)
        return np.asarray(np.log(density / self._chance))


def _student(error: Reals, spread: Reals | float) -> Reals:
    """The density with four degrees of freedom."""
    inverse = 1 / (1 + (error / spread) ** 2 / 4)
    return 0.375 / spread * inverse**2 * np.sqrt(inverse)


def standardise(correlations: Reals) -> Reals:
    """How many standard deviations each correlation lies above those of its line and its candidate with others."""
    centred = correlations - np.median(correlations, axis=1, keepdims=True)
    if len(centred) >= 8:
        centred -= 0.7 * np.median(centred, axis=0)
    return centred / max(1.48 * np.median(np.abs(centred)), 0.03)


def score_profiles(deviations: Reals, separation: Reals) -> Reals:
    """`separation` is how many deviations above chance a true pair lies, for each line. One in twenty does not."""
    gain = separation[:, None] * deviations - separation[:, None] ** 2 / 2
    return np.asarray(np.logaddexp(0.8 * gain + np.log(0.95), np.log(0.05)))


def compare_readings(texts: Sequence[str], readings: Sequence[str]) -> Reals:
    return cdist(texts, readings, scorer=Indel.normalized_similarity, dtype=np.float64)


def score_readings(texts: Sequence[str], readings: Sequence[str], accuracy: float) -> Reals:
    """`accuracy` is the similarity that this page's true readings have. The recogniser often misses a lone letter."""
    letters = np.add.outer([len(text) for text in texts], [len(reading) for reading in readings]) / 2
    gain = (
        11 * (accuracy - _CHANCE_SIMILARITY) * (compare_readings(texts, readings) - (accuracy + _CHANCE_SIMILARITY) / 2)
    )
    return np.logaddexp(gain * letters**0.7, -np.minimum(1 + letters / 3, 8))


def score_letter_counts(texts: Sequence[str], readings: Sequence[str], accuracy: float) -> Reals:
    """Against a line that has a word more or less than was read. Spelt-out abbreviations lengthen every line."""
    in_text, read = (np.array([len(each) + 4 for each in lines]) for lines in (texts, readings))
    ratios, similarities = np.log(in_text[:, None] / read), compare_readings(texts, readings)
    is_pair = (similarities == similarities.max(axis=1, keepdims=True)) & (similarities > accuracy - 0.15)
    usual = np.median(ratios[is_pair]) if is_pair.sum() >= 5 else 0
    spread = 0.05 + 0.3 * (1 - accuracy) + 0.3 * abs(usual) + 0.4 / in_text[:, None]
    return np.asarray((0.5 - 0.5 * ((ratios - usual) / spread) ** 2).clip(-10, 0))


def has_same_ends(words: Sequence[str], reading: str, accuracy: float) -> bool:
    """Whether a reading starts and stops where a line does, give or take the letters that this recogniser misreads."""
    text = "".join(words)
    blocks = [block for block in Levenshtein.opcodes(text, reading) if block.tag == "equal"]
    blocks = [block for block in blocks if block.src_end - block.src_start >= 2] or blocks
    if not blocks:
        return True  # it says nothing either way
    first, last, slack = blocks[0], blocks[-1], 2 if accuracy > 0.8 else 3
    surpluses = first.src_start - first.dest_start, len(text) - last.src_end - (len(reading) - last.dest_end)
    ends = zip((words[0], words[-1]), surpluses, strict=True)
    lacks_number = accuracy > 0.9 and any(word.isdigit() and surplus >= len(word) for word, surplus in ends)
    return max(map(abs, surpluses)) <= slack and not lacks_number
