"""Scoring the languages that a page's text may be in, with py3langid's model and lists of marker words."""

import io
import math
import re
import unicodedata
from contextlib import suppress
from functools import cache
from typing import Any

import regex

from churro_ds.common.storage import write_atomically
from churro_ds.curation.language.arabic import score_words
from churro_ds.curation.language.names import UNKNOWN_LANGUAGE, cluster_of
from churro_ds.curation.language.priors import MARKER_WORDS, MODELLED, TELLING_LETTERS, readable_in
from churro_ds.curation.language.scripts import keep_script

# A longer page is sampled in this many pieces from top to bottom: more text does not change the answer.
_SAMPLE_CHARACTERS = 3000
_SAMPLE_PIECES = 10

_LETTER_FORMS = dict(zip("ſẜꞅꝛꞃʀꝺꝼᵹꞇɑ’ʼ", "sssrrrdfgta''", strict=True))
# Small letters written above the line. The e among them is German's umlaut.
_LETTERS_ABOVE = dict(zip(map(chr, range(0x0363, 0x0370)), "a\u0308ioucdhmrtvx", strict=True))
_ABBREVIATIONS = {
    "⁊": " et ",
    "\uf158": " et ",
    "ꝑ": "per",
    "ꝓ": "pro",
    "ꝯ": "con",
    "ꝰ": "us",
    "ꝵ": "rum",
    "ꝝ": "rum",
    "ꝗ": "qui",
    "ꝙ": "quod",
    "\u1dd1": "ur",
    "\u033e": "er",
    "\u035b": "er",
    # Portuguese, Spanish and Estonian need ã, ñ and õ as they are.
    "ẽ": "en",
    "ĩ": "in",
    "ũ": "un",
}
# Old Cyrillic letters that every language of the script once had.
_OLD_CYRILLIC = dict(zip("ꙋѹѫѧꙗѡѻѳѵꙁꙑ", "уууяяоофизы", strict=True)) | {"ѿ": "от", "ѯ": "кс", "ѱ": "пс"}
_YIDDISH_LIGATURES = {"װ": "וו", "ױ": "וי", "ײ": "יי"}
_RESPELLINGS = {**_LETTER_FORMS, **_LETTERS_ABOVE, **_ABBREVIATIONS, **_OLD_CYRILLIC, **_YIDDISH_LIGATURES, "ـ": ""}
# Before the spelling reforms, і and є were mere variants of и and е. Yat and a final hard sign show such a text.
_UNREFORMED = re.compile(r"ѣ|ъ\b")
_UNREFORMED_VARIANTS = str.maketrans("іїє", "иие")
_RESPELT = re.compile("|".join(_RESPELLINGS))
# What composes with no letter is a mark of abbreviation. Hebrew and Arabic vowel points are optional.
_LOOSE_MARKS = re.compile("[\u0300-\u036f\u0483-\u0487\u1dc0-\u1dff\u0591-\u05bd\u05bf-\u05c7\u064b-\u0652]")
_TURKISH_LETTERS = re.compile("[ğş]")

_BROKEN_WORD = re.compile(r"[-¬⸗=‐\xad][^\S\n]*\n")
# Figures, rules and rows of dots say nothing about the language, and fill ledgers. `re` skips to a leading set.
_NOISE = re.compile(r"[-.\d_^*#~|/\\<>\[\]{}⟦⟧()=+—–•·\ue000-\uf8ff](?:(?<![-.])|[-.]+)")


# Marker words outrank the model once they make this share of the words, and enough of them differ.
_MARKER_SHARE = 0.04
_DIFFERENT_MARKERS = 3
_MARKER_LEAD = 12.0
_LONG_ENOUGH_TO_TELL = 200
# Even a few lines of Sanskrit lead the other Devanagari languages by more than this.
_SANSKRIT_LEAD = 2.0
# Chữ Nôm coined its own characters, which Unicode placed past the basic plane or has yet to encode.
_NOM = regex.compile("[\U00020000-\U0003ffff\U000f0000-\U0010ffff]")
_NOM_SHARE = 0.08
_WORD = regex.compile(r"[\p{L}\p{M}']+")


_LONGEST_NGRAM = 5  # bytes, among the model's features
_UNPACKED_VERSION = 3  # of the model's unpacked copy
# A language that the model knows beats the one at this rank by about a fifth of its score. Shuffled letters,
# ciphers and unknown languages fit all languages about as badly.
_BASELINE_RANK = 20
_LEAST_ADVANTAGE = 0.065
_NOT_LANGUAGE = "zxx"


def score_languages(text: str, script: str) -> dict[str, float]:
    """Score each language that the script allows, best first. The best has 0 and the others less.

    `und` is among them only if the text fits none.
    """
    if script == "Hani":
        return {"vie": 0.0, "zho": -_MARKER_LEAD} if _is_nom(text) else {"zho": 0.0}
    modern = modernise(keep_script(text, script))
    scores = _score_by_model(modern, script) if script in MODELLED else dict.fromkeys(readable_in(script), 0.0)
    if len(modern) >= _LONG_ENOUGH_TO_TELL:
        scores |= _without_telling_letters(scores, modern)
    if marked := _find_marked_language(modern, script):
        scores.pop(UNKNOWN_LANGUAGE, None)
        scores[marked] = max(scores.values()) + _MARKER_LEAD
    best = max(scores.values(), default=0.0)
    return {language: scores[language] - best for language in sorted(scores, key=lambda key: -scores[key])}


def sample(text: str) -> str:
    if len(text) <= _SAMPLE_CHARACTERS:
        return text
    step, size = len(text) // _SAMPLE_PIECES, _SAMPLE_CHARACTERS // _SAMPLE_PIECES
    return " ".join(text[piece * step : piece * step + size] for piece in range(_SAMPLE_PIECES))


def modernise(text: str) -> str:
    """Respell a diplomatic transcription, so that a model of modern text can read it."""
    text = unicodedata.normalize("NFC", _BROKEN_WORD.sub("", text).lower())
    if not _TURKISH_LETTERS.search(text):
        # Scribes often left the i without its dot.
        text = text.replace("ı", "i")
    if _UNREFORMED.search(text):
        text = text.translate(_UNREFORMED_VARIANTS)
    text = _RESPELT.sub(lambda match: _RESPELLINGS[match[0]], text)
    text = _LOOSE_MARKS.sub("", unicodedata.normalize("NFKC", text))
    return " ".join(_NOISE.sub(" ", text).split())


def score_clusters(text: str) -> dict[str, float]:
    """Give each cluster's log-likelihood over the root of the text's length, which py3langid found to calibrate it.

    `und` ties with the best when the text fits no language, and is absent otherwise.
    """
    ranked = rank_languages(text)
    scale = math.sqrt(len(text.encode()) or 1)
    (label, best), (_, ordinary) = ranked[0], ranked[_BASELINE_RANK]
    fits_none = label == _NOT_LANGUAGE or best - ordinary < _LEAST_ADVANTAGE * abs(ordinary)
    scores = {UNKNOWN_LANGUAGE: best / scale} if fits_none else {}
    for label, score in ranked:
        scores.setdefault(cluster_of(label), score / scale)
    return scores


def _without_telling_letters(scores: dict[str, float], text: str) -> dict[str, float]:
    """Lower scores for languages whose letters the text lacks. At best they tie, so that a hint or the book decides."""
    lacking = [one for one, letters in TELLING_LETTERS.items() if one in scores and not any(c in text for c in letters)]
    best_other = max((score for language, score in scores.items() if language not in lacking), default=0.0)
    return {language: min(scores[language] - _MARKER_LEAD, best_other) for language in lacking}


def _score_by_model(text: str, script: str) -> dict[str, float]:
    if script == "Arab":
        return score_words(text)
    if script == "Newa":
        # The model knows Sanskrit only in Devanagari. Whatever else is written in Newa is Newari.
        scores = _score_by_model(text.translate(_newa_to_devanagari()), "Deva")
        return {"san": scores.pop("san"), "new": max(scores.values()) + _SANSKRIT_LEAD}
    allowed = MODELLED[script] | {UNKNOWN_LANGUAGE}
    return {language: score for language, score in score_clusters(text).items() if language in allowed}


def _find_marked_language(text: str, script: str) -> str | None:
    if script not in MARKER_WORDS:
        return None
    words = _WORD.findall(text)
    for language, markers in MARKER_WORDS[script].items():
        found = [word for word in words if word in markers]
        if len(set(found)) >= _DIFFERENT_MARKERS and len(found) >= _MARKER_SHARE * len(words):
            return language
    return None


def _is_nom(text: str) -> bool:
    coined = _NOM.findall(text)
    return len(set(coined)) >= _DIFFERENT_MARKERS and len(coined) >= _NOM_SHARE * sum(map(str.isalpha, text))


@cache
def _newa_to_devanagari() -> dict[int, str]:
    devanagari = {unicodedata.name(chr(code_point)): chr(code_point) for code_point in range(0x0900, 0x0980)}
    devanagari["DEVANAGARI LETTER WA"] = devanagari["DEVANAGARI LETTER VA"]
    return {
        code_point: devanagari.get(unicodedata.name(chr(code_point), "").replace("NEWA", "DEVANAGARI"), "")
        for code_point in range(0x11400, 0x11480)
    }


def rank_languages(text: str) -> list[tuple[str, float]]:
    """As py3langid's `rank`, which walks its automaton a byte at a time. Here all places in the text move together."""
    import numpy as np

    weights, priors, classes, moves, rows, features = _load_arrays()
    text = unicodedata.normalize("NFC", text.lower() if text.isupper() else text)
    letters = np.frombuffer(text.encode(errors="surrogatepass"), np.uint8)
    states = np.zeros(len(letters) + 1, moves.dtype)
    for _ in range(_LONGEST_NGRAM):
        states[1:] = moves.take(rows.take(states[:-1]).astype(np.intp) << 8 | letters)
    found = features.take(states[1:])
    found, counts = np.unique(found[found >= 0], return_counts=True)
    scores = np.log1p(counts, dtype=np.float32) @ weights.take(found, axis=0) + priors
    if not len(found):
        scores[:] = np.finfo(np.float32).min
    order = np.argsort(-scores, kind="stable")
    best: dict[str, float] = {}
    for label, score in zip(classes[order].tolist(), scores[order].tolist(), strict=True):
        best.setdefault(label, score)  # a language in two scripts has two classes
    return list(best.items())


@cache
def _load_arrays() -> list[Any]:
    """Unpacking the model costs each worker 0.7 s and 100 MB, over a twentieth of a small build.

    An unpacked copy is mapped at once, and shared by the workers.
    """
    import numpy as np
    import py3langid
    from platformdirs import user_cache_path
    from py3langid.langid import MODEL_DIR, MODEL_FILE
    from py3langid.modelio import load_model

    packed = MODEL_DIR / MODEL_FILE
    folder = (
        user_cache_path("churro-ds") / f"py3langid-{py3langid.__version__}-{packed.stat().st_size}-{_UNPACKED_VERSION}"
    )
    paths = [folder / f"{name}.npy" for name in ("weights", "priors", "classes", "moves", "rows", "features")]
    with suppress(OSError, ValueError, EOFError):
        return [np.asarray(np.load(path, mmap_mode="r")) for path in paths]

    weights, *others = map(np.asarray, load_model(packed))
    arrays = [weights.astype(np.float32), *others]
    # A home folder that cannot be written only makes the next start as slow as this one.
    with suppress(OSError):
        for path, array in zip(paths, arrays, strict=True):
            buffer = io.BytesIO()
            np.save(buffer, array)
            write_atomically(path, buffer.getvalue())
    return arrays
