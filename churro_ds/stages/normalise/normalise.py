"""Diplomatic normalisation of a page: its corpus's conventions, the default rules, and the user's tables."""

import math
import re
from collections.abc import Callable, Iterable, Sequence

from msgspec.structs import replace

from churro_ds.common.wording import conjugated
from churro_ds.curation.errors import PageError
from churro_ds.curation.page import Line, Page, bounding_box
from churro_ds.stages.normalise.character_table import CharacterTable
from churro_ds.stages.normalise.conventions import has_signs, select_rules
from churro_ds.stages.normalise.typography import PRIVATE_USE, RULES, compose, remove_invisibles, tidy_spaces

# Shares of the length of a page's drawn lines that has no text.
PARTLY_TRANSCRIBED_FROM = 0.3
FLAGGED_FROM = 0.1
# Fewer empty lines than this are slips of the segmenter, however short the page.
FEWEST_EMPTY_LINES = 4

# UTF-8 read as Latin-1 or Windows-1252: an accent inside a word, punctuation, long s, or two letters of another script.
_SECOND_BYTE = "[\xa1-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]"
_MOJIBAKE = re.compile(
    f"[a-z][ÃÄÅ]{_SECOND_BYTE}|Ã[\xa1-\xaa\xac-\xba\xbc-\xbf][a-z]|â€|Å¿"
    f"|(?:[Î-Û]{_SECOND_BYTE}){{2}}|(?:[à-í]{_SECOND_BYTE}{{2}}){{2}}"
)
_MAY_BE_MOJIBAKE = re.compile(f"[Ã-í]{_SECOND_BYTE}")  # a tenth of the time, since `re` skips to a leading set

LEFTOVERS: dict[str, Callable[[str], object]] = {
    "markup-left": has_signs,
    "private-use-left": PRIVATE_USE.search,
    "damaged-characters": re.compile("[\ufffd\x80-\x9f]").search,
}


def normalise_text(text: str, conventions: Sequence[str] = (), tables: Sequence[CharacterTable] = ()) -> str:
    """Give the text as the dataset holds it: in NFC, with trimmed lines and no empty ones."""
    return "\n".join(line for line in _normalise_lines(text.splitlines(), conventions, tables) if line)


def normalise_page(
    page: Page,
    conventions: Sequence[str] = (),
    tables: Sequence[CharacterTable] = (),
    *,
    refuse_incomplete: bool = True,
) -> Page:
    """Normalise each line where it stands, and flag what the rules left behind.

    An empty or partly transcribed page raises `PageError`, unless `refuse_incomplete` is off.
    """
    from churro_ds.layout.drop_capitals import join_drop_capitals

    unwritten = {line for line in page.lines() if not line.text}
    page = join_drop_capitals(page)
    # A drop capital leaves an empty line behind when it joins its word.
    capitals = {line for line in page.lines() if not line.text} - unwritten
    given = [line.text for line in page.lines()]
    if (normalised := _normalise_lines(given, (*conventions, *page.conventions), tables)) != given:
        texts = iter(normalised)
        regions = tuple(
            replace(region, lines=tuple([replace(line, text=next(texts)) for line in region.lines]))
            for region in page.regions
        )
        page = replace(page, regions=regions)
    text = page.text
    missing_share = _untranscribed_share(page, capitals)
    if refuse_incomplete:
        _refuse_incomplete(page, missing_share)

    flags = [flag for flag, is_in in LEFTOVERS.items() if is_in(text)]
    if _has_mojibake("\n".join(given)):  # the rules rewrite some of its signs
        flags.append("damaged-characters")
    if missing_share >= FLAGGED_FROM:
        flags.append("lines-untranscribed")
    return replace(page, flags=tuple(dict.fromkeys((*page.flags, *flags))))


def _has_mojibake(text: str) -> bool:
    return bool(_MAY_BE_MOJIBAKE.search(text) and _MOJIBAKE.search(text))


def _untranscribed_share(page: Page, capitals: set[Line]) -> float:
    """The share, by length, of the lines drawn on the page that have no text.

    Length keeps specks and unread folio numbers from outweighing the body. A table's cell may rightly be empty,
    and an empty line with no geometry is only spacing.
    """
    lines = [
        line
        for region in page.regions
        for line in region.lines
        if line.text or (region.cell is None and line not in capitals)
    ]
    empty = [length for line in lines if not line.text and (length := _length(line))]
    if len(empty) < FEWEST_EMPTY_LINES:
        return 0.0
    average = sum(empty) / len(empty)
    written = sum(_length(line) or average for line in lines if line.text)
    return sum(empty) / (sum(empty) + written)


def _refuse_incomplete(page: Page, missing_share: float) -> None:
    if page.omission:
        raise PageError("partly-transcribed", f"{page.source_path} is transcribed only in part: {page.omission}.")
    lines = list(page.lines())
    empty = sum(not line.text for line in lines)
    if empty == len(lines):
        cause = f"none of its {len(lines)} lines is transcribed" if lines else "it holds no lines of text"
        raise PageError("empty-page", f"{page.source_path} has no text: {cause}.")
    if missing_share >= PARTLY_TRANSCRIBED_FROM:
        raise PageError(
            "partly-transcribed",
            f"{page.source_path} is transcribed only in part: {empty} of its {len(lines)} lines "
            f"{conjugated(empty, 'is')} empty "
            f"({missing_share:.0%} of the writing, by length).",
        )


def _normalise_lines(lines: Iterable[str], conventions: Sequence[str], tables: Sequence[CharacterTable]) -> list[str]:
    """Give one line for each line. The default rules see the whole page, since MUFI's depends on its script."""
    text = "\n".join(line.replace("\n", " ") for line in lines)
    for table in tables:
        text = table.apply(text, is_early=True)
    if rules := select_rules(conventions):
        marked = compose(tidy_spaces(remove_invisibles(text))).split("\n")
        for rule in rules:
            marked = [rule(line) for line in marked]
        text = "\n".join(marked)
    for rule in RULES.values():
        text = rule(text)
    for table in tables:
        text = tidy_spaces(table.apply(text, is_early=False))
    return text.split("\n")


def _length(line: Line) -> float:
    box = bounding_box(line.baseline) or bounding_box(line.polygon)
    return math.dist(box[:2], box[2:]) if box else 0.0
