"""Phrases that the card and the report share."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from churro_ds.common.wording import counted
from churro_ds.curation.dates import UNKNOWN


def some_of(names: Sequence[str], most: int = 3) -> str:
    more = len(names) - most
    return ", ".join(names[:most]) + (f" and {more:,} more" if more > 0 else "")


def clean_share(clean: int, audited: int) -> str:
    """Rounded down, so that one faulty page in a thousand does not show as none."""
    return f"{100 * clean // audited}% of {audited:,}" if audited else "not checked"


def format_size(size: int) -> str:
    if size >= 1e9:
        return f"{size / 1e9:,.1f} GB"
    return f"{size / 1e6:.1f} MB" if size >= 1e6 else f"{size / 1e3:.0f} kB"


def spell_century(label: str) -> str:
    """From a key of the manifest's `centuries`."""
    if not (single := re.fullmatch(r"(\d+)( BC)?", label)):
        return "Undated" if label == UNKNOWN else "Several centuries"
    number = int(single[1])
    suffix = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{suffix} century{single[2] or ''}"


def short_version(version: str) -> str:
    return re.sub(r"\b([0-9a-f]{12})[0-9a-f]{28}\b", r"\1", version)


def code_point(character: str) -> str:
    return f"U+{ord(character):04X}"


def name_character(character: str) -> str:
    return f"{code_point(character)} {unicodedata.name(character, '').lower()}".rstrip()


def show_character(character: str) -> str:
    """A combining mark needs something to sit on, and a character with no shape is shown by its number."""
    kind = unicodedata.category(character)[0]
    return {"M": f"◌{character}", "C": code_point(character), "Z": code_point(character)}.get(kind, character)


def language_tag(cluster: str) -> str:
    """HTML and the Hub want a language's two-letter code, where it has one."""
    from iso639 import Lang

    return str(Lang(cluster).pt1 or cluster)


def web_links(links: Iterable[str]) -> list[str]:
    """A user's catalogue entry may also name a local file or a script, which nobody should be sent to."""
    return [link for link in links if link.lower().startswith(("https://", "http://"))]


FILTERS: dict[str, Callable[..., Any]] = {
    "number": "{:,}".format,
    "percent": "{:.1%}".format,
    "counted": counted,
    "size": format_size,
    "short_version": short_version,
    "clean_share": clean_share,
    "code_point": code_point,
    "name_character": name_character,
    "show_character": show_character,
    "language_tag": language_tag,
    "web_links": web_links,
}
