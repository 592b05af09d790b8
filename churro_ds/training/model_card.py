"""The model card of a line recogniser: its data, licences and scores, and what it has seen."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from PIL import Image
from rapidfuzz.distance import Levenshtein

from churro_ds.common.storage import write_atomically
from churro_ds.common.wording import counted
from churro_ds.curation.errors import PageError
from churro_ds.curation.text_units import number_units, split_graphemes
from churro_ds.dataset.contamination import PAGES_FILE, RECORD_FILE, read_record
from churro_ds.dataset.reader import Example
from churro_ds.exports.pages import file_stem
from churro_ds.ocr.recognisers import Recognisers
from churro_ds.ocr.recognition import Recogniser
from churro_ds.ocr.trained import TrainedRecogniser
from churro_ds.report.card import escape_markdown
from churro_ds.training.run import TrainingPages

_UNKNOWN = "not known"


class Step(NamedTuple):
    """A run of kraken: the pre-training, or a round."""

    name: str
    model: Path
    images: int
    accuracy: float
    has_real_dev: bool

    @property
    def score(self) -> str:
        return f"{1 - self.accuracy:.1%} CER on {'the dev' if self.has_real_dev else 'other synthetic'} lines"


def write_card(folder: Path, pages: TrainingPages, steps: Sequence[Step], best: Step, dev_lines: Path) -> None:
    record = read_record(folder)
    assert record is not None
    own, corpora = record.trainings[-1], Counter(_credit(page) for page in pages.train)
    bases = [(Path(each.base).name, each.base_licence or _UNKNOWN) for each in record.trainings if each.base]
    parts = [
        f"# {escape_markdown(folder.name)}",
        "A line recogniser, trained by churro-ds with kraken. Read with `churro-ds transcribe --engine lines:FOLDER`.",
        "## Data and licences",
        _table(("Corpus", "Licence", "Citation", "Train pages"), ((*key, count) for key, count in corpora.items())),
        _table(("Base model", "Licence"), bases) if bases else "It started from random weights.",
    ]
    if fonts := own.settings.get("fonts"):
        parts.append(f"Synthetic lines could be drawn in {counted(len(fonts), 'font')}, which `{RECORD_FILE}` names.")
    if lexicon := own.settings.get("lexicon"):
        row = lexicon["name"], lexicon["licence"] or _UNKNOWN, lexicon["digest"]
        parts.append(_table(("Lexicon", "Licence", "Digest"), [row]))
    parts += [
        "## Scores",
        _table(
            ("Step", "Line images", "Score, in code points"), ((step.name, step.images, step.score) for step in steps)
        ),
        f"This is the model from {best.name}. A real line may give two images, by its outline and as it is detected.",
    ]
    if scores := list(_score_dev(best.model, pages.dev, dev_lines)):
        parts += [
            _table(("Corpus", "Language", "Type", "Dev lines", "CER", "Tesseract's CER"), scores),
            "Both read the same line images, with no word list, and errors are counted in grapheme clusters. Vertical "
            "lines are rotated, which Tesseract cannot read. "
            "These lines chose the model, so they flatter it. `churro-ds evaluate` scores whole test pages.",
        ]
    parts += [
        "## What it has seen",
        f"It learnt from {counted(len(pages.train), 'train page')}, "
        f"and {counted(len(pages.dev), 'dev page')} chose its epoch. "
        f"`{PAGES_FILE}` holds their texts, which keep their licences, and `{RECORD_FILE}` holds the settings. Both "
        "cover a base that churro-ds trained. Nothing is known of what another base has seen.",
    ]
    write_atomically(folder / "README.md", "\n\n".join(parts).encode() + b"\n")


def _credit(page: Example) -> tuple[str, str, str]:
    return page.provenance.title or page.dataset_id, page.licence or _UNKNOWN, page.provenance.citation


def _score_dev(model: Path, pages: Sequence[Example], folder: Path) -> Iterator[tuple[object, ...]]:
    """A row for each register: a corpus, language and type."""
    by_stem, registers = {file_stem(page.id): page for page in pages}, defaultdict[tuple[str, ...], list[Path]](list)
    for path in sorted(folder.glob("*_outlined.png")):
        page = by_stem[path.name.rsplit("_", 2)[0]]
        registers[page.dataset_id, page.language, page.document_type, page.script].append(path)
    own, tesseracts = TrainedRecogniser(model), Recognisers(None, "tesseract", offline=True)
    for (corpus, language, kind, script), paths in registers.items():
        theirs = "no model"
        if tesseract := tesseracts.choose_named(script, language):
            theirs = "failed"
            with suppress(PageError):
                theirs = f"{_error_rate(tesseract.load(), paths):.1%} ({tesseract.location})"
        yield corpus, language, kind, len(paths), f"{_error_rate(own, paths):.1%}", theirs


def _error_rate(recogniser: Recogniser, paths: Sequence[Path]) -> float:
    errors = length = 0
    for path, reading in zip(paths, recogniser.read([Image.open(path).copy() for path in paths]), strict=True):
        truth = split_graphemes(" ".join(path.with_suffix(".gt.txt").read_text("utf-8").split()))
        errors += Levenshtein.distance(*number_units(truth, split_graphemes(reading.text)))
        length += len(truth)
    return errors / max(length, 1)


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *([escape_markdown(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
