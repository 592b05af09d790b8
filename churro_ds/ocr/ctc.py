"""CTC decoding: from a recogniser's probabilities to words with their n-best alternatives.

The probabilities have a row for each frame of the line and a column for each letter. Column 0 is CTC's blank.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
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
    best = probabilities.argmax(axis=1)
    labels: list[int] = best[(best != 0) & (np.diff(best, prepend=0) != 0)].tolist()
    return labels


def read_words(probabilities: Floats, alphabet: Sequence[str]) -> list[Word]:
    """The words of the most probable path, from left to right, each with its alternatives, cheapest first."""
    spaces = [frame for frame, label in enumerate(probabilities.argmax(axis=1)) if alphabet[label].isspace()]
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
    beam: list[tuple[tuple[int, ...], list[float]]] = [((), [1.0, 0.0])]
    likely: list[list[tuple[float, int]]] = [[] for _ in frames]
    for place in np.flatnonzero(frames >= _LEAST_PROBABILITY).tolist():
        frame, label = divmod(place, frames.shape[1])
        likely[frame].append((frames.item(place), label))
    for choices in (sorted(each, reverse=True)[:_BEAM] for each in likely):
        grown: defaultdict[tuple[int, ...], list[float]] = defaultdict(lambda: [0.0, 0.0])
        for prefix, (in_blank, in_letter) in beam:
            for probability, label in choices:
                if label == 0:
                    grown[prefix][0] += (in_blank + in_letter) * probability
                elif prefix[-1:] == (label,):
                    grown[prefix][1] += in_letter * probability
                    grown[*prefix, label][1] += in_blank * probability
                else:
                    grown[*prefix, label][1] += (in_blank + in_letter) * probability
        ranked = sorted(grown.items(), key=lambda item: -item[1][0] - item[1][1])[:_BEAM]
        beam = [item for item in ranked if sum(item[1]) >= sum(ranked[0][1]) * _LEAST_IN_BEAM]
    return {prefix: sum(ends) for prefix, ends in beam}
