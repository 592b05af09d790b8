"""CTC decoding: from a recogniser's probabilities to words with their n-best alternatives.

The probabilities have a row for each frame of the line and a column for each letter. Column 0 is CTC's blank.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from churro_ds.ocr.network import Floats

MAX_COST = 8.0
"""An alternative's cost is the log of how much less probable it is than the best path. Costlier ones are dropped."""

_BEAM = 12
_LEAST_PROBABILITY = math.exp(-MAX_COST)
_LEAST_IN_BEAM = math.exp(-MAX_COST - 1)  # times the best prefix's probability
_FLOOR = 1e-12  # keeps a logarithm finite


class Word(NamedTuple):
    text: str
    alternatives: tuple[tuple[str, float], ...] = ()  # each with its cost
    confidence: float = 1.0  # from 0 to 1


def best_labels(probabilities: Floats) -> list[int]:
    return [label for label, _ in groupby(probabilities.argmax(axis=1).tolist()) if label]


def read_words(probabilities: Floats, alphabet: Sequence[str]) -> list[Word]:
    """The words of the most probable path, from left to right, each with its alternatives, cheapest first."""
    # Of thousands of letters, few are likely anywhere in the line.
    present = np.union1d(
        [0, *probabilities.argmax(axis=1)], np.flatnonzero(probabilities.max(axis=0, initial=0) >= _LEAST_PROBABILITY)
    )
    probabilities, alphabet = probabilities[:, present], [alphabet[label] for label in present]
    spaces = [frame for frame, label in enumerate(probabilities.argmax(axis=1).tolist()) if alphabet[label].isspace()]
    words = []
    for before, after in pairwise([-1, *spaces, len(probabilities)]):
        frames = probabilities[before + 1 : after]
        if labels := tuple(best_labels(frames)):
            found = _beam_search(frames)
            own = found.pop(labels, None) or math.exp(log_likelihood(frames, labels))
            alternatives = tuple(
                ("".join(alphabet[label] for label in other), math.log(own / probability))
                for other, probability in found.items()
                if probability >= own * _LEAST_PROBABILITY > 0
            )
            confidence = 1 / (1 + sum(math.exp(-cost) for _, cost in alternatives))
            words.append(Word("".join(alphabet[label] for label in labels), alternatives, confidence))
    return words


def log_likelihood(probabilities: Floats, labels: Sequence[int]) -> float:
    """The CTC forward algorithm: a sum over all alignments. Minus infinity where there are too few frames."""
    states = np.zeros(2 * len(labels) + 1, int)
    states[1::2] = labels
    emitted = np.log(np.maximum(probabilities[:, states], _FLOOR), dtype=float)
    skip = np.where(states != np.r_[0, 0, states][:-2], 0, -np.inf)
    # Two places of padding stand before the first state.
    paths = np.full(len(states) + 2, -np.inf)
    paths[2] = 0
    for frame in emitted:
        paths[2:] = np.logaddexp(np.logaddexp(paths[2:], paths[1:-1]), paths[:-2] + skip) + frame
    return float(np.logaddexp(paths[-1], paths[-2]))


def _beam_search(frames: Floats) -> dict[tuple[int, ...], float]:
    """A prefix beam search. Each prefix has two probabilities: of ending in a blank, and of ending in its letter."""
    likely: list[list[tuple[float, int]]] = [[] for _ in frames]
    for frame, label in np.argwhere(frames >= _LEAST_PROBABILITY).tolist():
        likely[frame].append((frames.item(frame, label), label))
    beam: list[tuple[float, tuple[int, ...], float, float]] = [(1.0, (), 1.0, 0.0)]
    for choices in filter(None, likely):
        choices.sort(reverse=True)
        least = beam[0][0] * choices[0][0] * _LEAST_IN_BEAM
        grown: defaultdict[tuple[int, ...], list[float]] = defaultdict(lambda: [0.0, 0.0])
        for total, prefix, in_blank, in_letter in beam:
            for probability, label in choices[:_BEAM]:
                if total * probability < least:
                    break
                if label == 0:
                    grown[prefix][0] += total * probability
                elif prefix[-1:] == (label,):
                    grown[prefix][1] += in_letter * probability
                    grown[*prefix, label][1] += in_blank * probability
                else:
                    grown[*prefix, label][1] += total * probability
        beam = sorted([(one + other, key, one, other) for key, (one, other) in grown.items()], reverse=True)[:_BEAM]
    return {prefix: total for total, prefix, _, _ in beam}
