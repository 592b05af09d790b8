"""Synthetic lines: choosing their text and fonts, and writing them as `export lines` writes crops."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import accumulate, cycle, islice
from pathlib import Path
from random import Random
from typing import NamedTuple

import msgspec
import regex
from msgspec.structs import replace

from churro_ds.common.errors import ChurroError
from churro_ds.curation.page import bounding_box
from churro_ds.curation.provenance import Provenance
from churro_ds.dataset.reader import Dataset, Example, hide_split_words, with_images
from churro_ds.exports.pages import ExportCounts, file_stem
from churro_ds.exports.rendering import Font, find_fonts, write_lines
from churro_ds.exports.words import read_lexicon
from churro_ds.pipeline.pool import Died, Pool
from churro_ds.project.settings import SyntheticSettings
from churro_ds.similarity.shingles import fold
from churro_ds.sources.listing.own_output import EXPORT_INDEX

# A paragraph is cut at spaces, or between letters in a script that has none.
_LINE = regex.compile(r"(?=\S)(?:\X{1,48}(?= |$)|\X{1,24})")
_INVISIBLE = frozenset("\u200b\u200c\u200d\u200e\u200f\u2060")  # shaping needs no glyph for these
_MAY_BE_VERTICAL = frozenset({"Hani", "Hans", "Hant", "Jpan", "Kore", "Hang"})
_LEXICON_SHARES = 0.3, 0.6  # of the lines; more where train text is scarce, so that it is not learnt by heart
_CAPITALS_SHARE, _NUMBER_SHARE = 0.08, 0.12
_LETTERS = regex.compile(r"\p{L}[\p{L}\p{M}]*")
_LEAST_DRAWN = 0.5  # of the letters; below it the fonts are for another script
_BATCH = 200


class SyntheticLine(NamedTuple):
    text: str
    font: Path
    is_vertical: bool
    seed: int
    source: Provenance


class SyntheticText:
    """Train text and a lexicon's words. Making one checks them and the fonts, so it comes before any long work."""

    def __init__(
        self, dataset: Dataset, pages: Sequence[Example], settings: SyntheticSettings, notify: Callable[[str], None]
    ) -> None:
        words = read_lexicon(settings.lexicon) if settings.lexicon else []
        self._licence = settings.lexicon_licence
        held_out = (page for split in ("dev", "test") for page in dataset.examples(split))
        forbidden = {fold(line) for page in held_out for line in _split_lines(page)} | {""}
        lines = [(line, page) for page in pages for line in _split_lines(page) if fold(line) not in forbidden]
        if not lines:
            raise ChurroError(f"{dataset.location} has no train text that is not in dev or test too.")
        counts = Counter(character for line, _ in lines for character in line)
        letters = {letter for letter in (*counts, *"".join(words)) if letter.isalpha()}
        self.fonts = [font for font in find_fonts(settings.fonts) if not letters.isdisjoint(font.characters)]
        self._lines = [(kept, page) for line, page in lines if (kept := self._drawable(line))]
        self._words = [word for word in words if any(font.characters.issuperset(word) for font in self.fonts)]
        drawn = _INVISIBLE.union(" ", *(font.characters for font in self.fonts))
        lacking = ", ".join(
            [f"{each} (U+{ord(each):04X})" for each, _ in counts.most_common() if each not in drawn][:5]
        )
        where = f"in {settings.fonts}" if settings.fonts else "on this machine"
        if sum(len(line) for line, _ in self._lines) < _LEAST_DRAWN * counts.total():
            raise ChurroError(f"No font {where} draws this text: {lacking}. Give --fonts a folder with one that does.")
        if words and not self._words:
            raise ChurroError(f"No font {where} draws a word of {settings.lexicon}.")
        if lacking:
            notify(f"Words are not rendered if no font {where} has their characters, such as {lacking}.")
        # A line counts by its rarest character.
        self._weights = list(accumulate(min(map(counts.__getitem__, line)) ** -0.5 for line, _ in self._lines))
        listed, (least, most) = sum(map(len, self._words)), _LEXICON_SHARES
        self._lexicon_share = min(max(listed / (listed + counts.total()), least), most)
        self._zeros = sorted({ord(each) - int(each) for each in counts if each.isdecimal()}) or [ord("0")]
        self._vertical_shares = dict(_find_vertical_shares(pages))

    def choose(self, seed: int) -> Iterator[SyntheticLine]:
        """Without end."""
        chance = Random(seed)
        while True:
            [(text, page)] = chance.choices(self._lines, cum_weights=self._weights)
            source, varied = page.provenance, text
            if self._words and chance.random() < self._lexicon_share:
                text = varied = self._fill_from_lexicon(text, chance)
                source = Provenance(
                    dataset_id="lexicon", example_id="lexicon", licence=self._licence, language=page.language
                )
            if chance.random() < _CAPITALS_SHARE and text != text.lower():
                varied = unicodedata.normalize("NFC", text.upper())
            if chance.random() < _NUMBER_SHARE:
                zero = chance.choice(self._zeros)
                number = "".join(chr(zero + chance.randrange(10)) for _ in range(chance.randint(1, 4)))
                varied = " ".join(chance.sample([varied, number], 2))
            text = varied if self._fonts_for(varied) else text
            is_vertical = chance.random() < self._vertical_shares.get(page.id, 0)
            font = chance.choice(self._fonts_for(text)).path
            source = replace(source, split="train", document_type="print", is_machine_read=False)
            yield SyntheticLine(text, font, is_vertical, chance.getrandbits(32), source)

    def _fill_from_lexicon(self, pattern: str, chance: Random) -> str:
        """A word list has no punctuation and few capitals, so its words take those of a train line's last words."""
        words = chance.choices(self._words, k=chance.randint(2, 6))
        if " " not in pattern:
            return self._drawable("".join(words)) or words[0]
        filled = []
        for word, token in zip(words, cycle(pattern.split()[-len(words) :])):
            before, *rest = _LETTERS.split(token)
            is_capital = token[len(before) :][:1].isupper() or chance.random() < _CAPITALS_SHARE
            initial = word[0].title() if is_capital else word[0]
            filled.append(before + initial + word[1:] + rest[-1] if rest else word)
        return self._drawable(unicodedata.normalize("NFC", " ".join(filled))) or words[0]

    def _fonts_for(self, text: str) -> list[Font]:
        needed = set(text) - _INVISIBLE
        return [font for font in self.fonts if needed <= font.characters]

    def _drawable(self, text: str) -> str:
        """The most of its words that one font has, since a missing letter would be drawn as an empty box."""
        if self._fonts_for(text):
            return text
        words = [(word, set(word) - _INVISIBLE | {" "}) for word in text.split()]
        options = (" ".join(word for word, needed in words if needed <= font.characters) for font in self.fonts)
        best = max(options, key=len, default="")
        return best if fold(best) else ""


def _split_lines(page: Example) -> Iterator[str]:
    for line in unicodedata.normalize("NFC", page.readable_text).replace("\xad", "").splitlines():
        yield from (part.strip() for part in _LINE.findall(" ".join(line.split())))


def _find_vertical_shares(pages: Sequence[Example]) -> Iterator[tuple[str, float]]:
    """As the page's polygons lie. One that has none is drawn both ways."""
    for loaded in with_images([page for page in pages if page.script in _MAY_BE_VERTICAL], with_lines=True):
        boxes = [box for line in loaded.lines if (box := bounding_box(tuple(line["polygon"] or ())))]
        tall = sum(bottom - top > right - left for left, top, right, bottom in boxes)
        yield loaded.example.id, tall / len(boxes) if boxes else 0.5


def write_synthetic(
    folder: Path, text: SyntheticText, count: int, seed: int, pool: Pool, advance: Callable[[int], None]
) -> ExportCounts:
    exported, lines, pages = ExportCounts(), enumerate(islice(text.choose(seed), count), 1), set[str]()
    folder.mkdir(parents=True, exist_ok=True)

    @cache
    def make_folder(language: str) -> str:
        name = hide_split_words(file_stem(language))
        (folder / name).mkdir(exist_ok=True)
        return name

    with (folder / EXPORT_INDEX).open("wb") as index:

        def next_batch() -> list[tuple[str, str, Path, int, bool]]:
            batch = []
            for number, line in islice(lines, _BATCH):
                name = f"synthetic_{number:07}"
                stem = f"{make_folder(line.source.language or 'und')}/{name}"
                row = {"file_name": f"{stem}.png", "text": line.text, "line_id": name, "font": line.font.name}
                index.write(msgspec.json.encode(row | line.source.to_row()) + b"\n")
                pages.add(line.source.example_id)
                batch.append((stem, line.text, line.font, line.seed, line.is_vertical))
            return batch

        for batch, result in pool.map(partial(write_lines, folder), iter(next_batch, [])):
            if isinstance(result, Died):
                raise ChurroError("Rendering killed its worker. A font may be damaged: give --fonts others.")
            exported.rows += len(batch)
            advance(exported.rows)
    exported.pages = len(pages - {"lexicon"})
    return exported
