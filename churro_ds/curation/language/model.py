"""py3langid's model, loaded quickly and asked in terms of language clusters."""

import io
import math
import unicodedata
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import py3langid
from numpy.typing import NDArray
from platformdirs import user_cache_path
from py3langid.langid import MODEL_DIR, MODEL_FILE, RAW_FLOOR
from py3langid.modelio import load_model

from churro_ds.common.atomic import write_atomically
from churro_ds.curation.language.names import UNKNOWN_LANGUAGE, cluster_of

_LAYOUT = 2  # of the unpacked copy
# A language that the model knows beats the run of the others by about a fifth of their score. Shuffled letters,
# ciphers and unknown languages fit them all about as badly.
_RUN_OF_THE_FIELD = 20
_LEAST_ADVANTAGE = 0.065
_NOT_LANGUAGE = "zxx"


class _Model(NamedTuple):
    """Naive Bayes over runs of bytes, which an automaton finds."""

    weights: NDArray[np.float32]  # a row for each feature, and a column for each class
    priors: NDArray[np.float32]
    classes: NDArray[np.str_]
    moves: NDArray[np.uint32]  # the next state, at a state's row plus a byte
    rows: NDArray[np.intp]
    features: NDArray[np.intp]  # of each state, or -1


def score_clusters(text: str) -> dict[str, float]:
    """Give each cluster's log-likelihood over the root of the text's length, which py3langid found to calibrate it.

    `und` ties with the best when the text fits no language, and is absent otherwise.
    """
    ranked = rank(text)
    scale = math.sqrt(len(text.encode()) or 1)
    (label, best), (_, ordinary) = ranked[0], ranked[_RUN_OF_THE_FIELD]
    fits_none = label == _NOT_LANGUAGE or best - ordinary < _LEAST_ADVANTAGE * abs(ordinary)
    scores = {UNKNOWN_LANGUAGE: best / scale} if fits_none else {}
    for label, score in ranked:
        scores.setdefault(cluster_of(label), score / scale)
    return scores


def rank(text: str) -> list[tuple[str, float]]:
    """What `py3langid.rank` gives for a text in lower case, without its loop over the bytes."""
    model = _load_model()
    data = np.frombuffer(unicodedata.normalize("NFC", text).encode(errors="surrogatepass"), np.uint8)
    # A state stands for a few bytes, so it is right after as many rounds, and all places take their step at once.
    states = np.zeros(len(data) + 1, np.uint32)
    while not np.array_equal(following := model.moves.take(model.rows.take(states[:-1]) + data), states[1:]):
        states[1:] = following
    found = model.features.take(states[1:])
    features, counts = np.unique(found[found >= 0], return_counts=True)
    scores = np.log1p(counts.astype(np.float32)) @ model.weights.take(features, axis=0) + model.priors
    if not len(features):
        scores.fill(RAW_FLOOR)
    order, ranked = np.argsort(-scores, kind="stable"), dict[str, float]()
    for label, score in zip(model.classes[order].tolist(), scores[order].tolist(), strict=True):
        ranked.setdefault(label, score)  # a language may have a column for each of its scripts
    return list(ranked.items())


@cache
def _load_model() -> _Model:
    """Unpacking the model takes half a second and 100 MB. An unpacked copy is mapped at once, and shared by workers."""
    packed = MODEL_DIR / MODEL_FILE
    folder = user_cache_path("churro-ds") / f"py3langid-{py3langid.__version__}-{packed.stat().st_size}-{_LAYOUT}"
    paths = [folder / f"{name}.npy" for name in _Model._fields]
    with suppress(OSError, ValueError, EOFError):
        return _Model(*(np.asarray(np.load(path, mmap_mode="r")) for path in paths))

    weights, priors, classes, moves, rows, features = map(np.asarray, load_model(packed))
    model = _Model(weights.astype(np.float32), priors, classes, moves, rows.astype(np.intp) << 8, features)
    # A home folder that cannot be written only makes the next start as slow as this one.
    with suppress(OSError):
        for path, array in zip(paths, model, strict=True):
            _save(path, array)
    return model


def _save(path: Path, array: Any) -> None:
    buffer = io.BytesIO()
    np.save(buffer, array)
    write_atomically(path, buffer.getvalue())
