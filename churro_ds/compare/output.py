"""A comparison as JSON, as rows for a terminal, and as a web page."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from churro_ds.common.storage import write_atomically
from churro_ds.common.wording import counted
from churro_ds.compare.comparison import DIFFERENCES, LABELS, Comparison, Pair, thumbnails
from churro_ds.report.templating import render_html
from churro_ds.report.wording import some_of

FORMAT_VERSION = 1
HEADINGS = (
    "Corpus",
    "Verdict",
    "A",
    "B",
    "Matched",
    "Missing in B",
    "Extra in B",
    "Similarity",
    *map(str.title, DIFFERENCES),
)
LEGEND = "The columns from Text on count the matched pages that differ in that respect."

_PAIRS_SHOWN = 60
_PAIRS_SHOWN_PER_CORPUS = 5
_SIGNATURE = b"Made by churro-ds compare."


def as_json(comparison: Comparison) -> bytes:
    a, b = comparison.a, comparison.b
    pairs = [
        {
            "corpus": a.rows[pair.first].corpus,
            "a": a.rows[pair.first].id,
            "b": b.rows[pair.second].id,
            "matched_by": pair.by,
            "similarity": round(pair.similarity, 4),
            "differences": pair.differences,
        }
        for pair in comparison.pairs
    ]
    fields = {"format_version": FORMAT_VERSION, "a": a.name, "b": b.name, "notes": comparison.notes}
    return msgspec.json.format(msgspec.json.encode({**fields, "corpora": comparison.corpora, "pairs": pairs}))


def table_of(comparison: Comparison) -> list[list[str]]:
    """A row under `HEADINGS` for each corpus that both datasets have."""
    return [
        [
            corpus.name + (f" ({', '.join(corpus.other_names)})" if corpus.other_names else ""),
            corpus.verdict,
            *(
                f"{count:,}"
                for count in (corpus.pages_a, corpus.pages_b, corpus.matched, len(corpus.missing), len(corpus.extra))
            ),
            "-" if corpus.similarity is None else f"{corpus.similarity:.1%}",
            *(f"{corpus.differences[name]:,}" if name in corpus.differences else "-" for name in DIFFERENCES),
        ]
        for corpus in comparison.corpora
        if corpus.pages_a and corpus.pages_b
    ]


def conclusion(comparison: Comparison) -> str:
    corpora = comparison.corpora
    matched = sum(corpus.matched for corpus in corpora)
    counts = Counter(name for pair in comparison.pairs for name in pair.differences)
    respects = ", ".join(f"{count:,} in {name}" for name, count in counts.most_common())
    differing = f"{len(comparison.pairs):,} {'differs' if len(comparison.pairs) == 1 else 'differ'}: {respects}"
    lone = {"A": sum(each.pages_a for each in corpora) - matched, "B": sum(each.pages_b for each in corpora) - matched}
    sentences = [f"Of {counted(matched, 'matched page')}, {differing if counts else 'none differs'}."]
    return " ".join(
        sentences + [f"Only {side} has {counted(pages, 'other page')}." for side, pages in lone.items() if pages]
    )


def lone_pages(comparison: Comparison) -> Iterator[str]:
    """A sentence for each shared corpus that lacks pages on one side."""
    for corpus in (corpus for corpus in comparison.corpora if corpus.pages_a and corpus.pages_b):
        for label, ids in (("Missing", corpus.missing), ("Extra", corpus.extra)):
            if ids:
                yield f"{label} in B, of {corpus.name}: {some_of(sorted(corpus.paths[page] for page in ids))}."


def lone_corpora(comparison: Comparison) -> list[str]:
    """A sentence for each side that has corpora of its own."""
    sides = {
        "A": [f"{corpus.name} ({corpus.pages_a:,})" for corpus in comparison.corpora if not corpus.pages_b],
        "B": [f"{corpus.name} ({corpus.pages_b:,})" for corpus in comparison.corpora if not corpus.pages_a],
    }
    return [f"Only in {side}, with their pages: {', '.join(names)}." for side, names in sides.items() if names]


def _worst_pairs(comparison: Comparison) -> list[Pair]:
    """The worst few of every corpus are chosen first, so that one bad corpus cannot fill the report."""
    seen = Counter[str]()

    def is_surplus(pair: Pair) -> bool:
        seen[corpus := comparison.a.rows[pair.first].corpus] += 1
        return seen[corpus] > _PAIRS_SHOWN_PER_CORPUS

    pairs = sorted((pair for pair in comparison.pairs if pair.differences != ("split",)), key=is_surplus)
    return sorted(pairs[:_PAIRS_SHOWN], key=lambda pair: (pair.similarity, "scan" not in pair.differences))


def is_report(path: Path) -> bool:
    return path.is_file() and _SIGNATURE in path.read_bytes()


def write_report(comparison: Comparison, path: Path) -> None:
    pairs = _worst_pairs(comparison)
    context: dict[str, Any] = {
        "comparison": comparison,
        "conclusion": conclusion(comparison),
        "headings": HEADINGS,
        "legend": LEGEND,
        "table": table_of(comparison),
        "lone": lone_corpora(comparison),
        "pairs": pairs,
        "labels": LABELS,
        "scans_a": thumbnails(comparison.a.rows, [pair.first for pair in pairs]),
        "scans_b": thumbnails(comparison.b.rows, [pair.second for pair in pairs]),
        "mark": _SIGNATURE.decode(),
    }
    write_atomically(path, render_html(__package__, "comparison.html", **context).encode())
