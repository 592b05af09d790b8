"""Dates as people type them, read as spans of years.

Years before Christ are negative. The 16th century is 1500 to 1599, as in HTR-United's catalogue.
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from churro_ds.common.errors import InputError

UNKNOWN = "unknown"
CIRCA_YEARS = 10  # to either side of `c. 1550`
FIRST_YEAR = -4000
LAST_YEAR = 2099  # a larger number is a shelf mark or a spreadsheet's count of days
_FAR = 10_000  # stands for an open end

_UNKNOWN = re.compile(
    r"[-?_ ]*|0+|0000-00-00|[ux]{4}|n ?/? ?[ad]|s ?[ad]|o ?[dj]|z ?[dj]|nan|nat|none|null|#n/a|unk|unknown|not known"
    r"|date unknown|undated|no date|not dated|sans date|non date|inconnue?|unbekannt|undatiert|ohne (datum|jahr)"
    r"|sine (anno|data)|sin fecha|senza data|onbekend"
)
_BEFORE = r"^(?:before|not after|ante|avant|vor|by|<) ?"
_AFTER = r"^(?:after|not before|post|apres|nach|>) ?"
_CIRCA = r"(?<![^-/])(?:circa|ca|c|about|around|approx|um|vers|~) ?(?=\d{3})|(?<=\d) (?:circa|ca)$"
_BC = r"(?<![a-z])(?:b ?c(?: ?e)?|v ?chr|av ?j-? ?c)\b"
_AD = r"(?<![a-z])(?:a ?d|c ?e|n ?chr|anno)(?![a-z])"
_HIJRI = r"(?<![a-z])(?:a ?h|hijri|h)(?![a-z])|هـ?"
_CENTURY = r"^(?:s|saec|sec|siglo)\b|(?<![a-z])(?:century|centuries|cent|c|siecles?|sec|s|jh|jhd?t?|jahrhunderts?)$"
_MONTH = (
    r"(?:jan|feb|fev|mar|apr|avr|ma[iy]|jun|juin|jul|juil|aug|aout|sep|o[ck]t|nov|de[cz])"
    r"(?:uary?|ruary?|vier|rier|ch|[szeiyt]|il|let|ust|tembre|tember|ober|obre|ember|embre)?"
)
_DAY = r"(?:0?[1-9]|[12]\d|3[01])(?:st|nd|rd|th|er)?"
_DAYS_AND_MONTHS = (  # what is left is the year
    rf"(?:{_DAY}[-/ ](?:of )?)?{_MONTH}[-/ ](?:{_DAY} )?(\d{{3,4}})",
    rf"(?:{_DAY}[-/ ])?{_DAY}[-/ ](\d{{4}})",
    rf"{_DAY} (?:0?[1-9]|1[0-2]) (\d{{3}})",
    r"(\d{4})[-/ ](?:0?\d|1[0-2])[-/ ][0-3]?\d(?:[t ]\d\d:[\d:z+ -]+)?",
    r"(1\d{3}|20\d\d)(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])",
)
_PARTS_OF_A_CENTURY = {
    r"(?:first|1st|1) (?:half|halfte)|1/2": (0, 50),
    r"(?:second|2nd|2) (?:half|halfte)|2/2": (50, 99),
    r"(?:first|1st) quarter|1/4": (0, 25),
    r"(?:second|2nd) quarter|2/4": (25, 50),
    r"(?:third|3rd) quarter|3/4": (50, 75),
    r"(?:fourth|4th|last) quarter|4/4": (75, 99),
    r"early|in|debut|anfang": (0, 33),
    r"mid|middle|med|milieu|mitte": (33, 66),
    r"late|end|ex|fin|ende": (66, 99),
}
_ROMAN = {
    "x" * (n // 10) + ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"][n % 10]: n for n in range(1, 22)
}

# Only these name the document's own date: `created` or `scan date` is a file's. The first that has a value counts.
_DATE_FIELDS = (
    *("year", "years", "date", "dating", "origdate", "documentdate", "datewritten", "publicationyear", "dateissued"),
    *("jahr", "datum", "datierung", "annee", "datation", "anno", "ano", "fecha", "jaar"),
)
_SPAN_FIELDS = (("yearfrom", "yearto"), ("datefrom", "dateto"), ("notbefore", "notafter"), ("startyear", "endyear"))
_CENTURY_FIELDS = ("century", "jahrhundert", "siecle", "siglo", "secolo")


class Years(NamedTuple):
    """Both ends belong to the span. One is None where it is open, as in `before 1500`."""

    first: int | None
    last: int | None


def read_years(value: object) -> Years | None:
    """Give the years in which a date may lie, or None where the value says that it is unknown."""
    if value is None:
        return None
    if isinstance(value, date) and value == value:  # pandas's missing date differs from itself
        return Years(value.year, value.year)
    text = _simplify(str(value))
    if _UNKNOWN.fullmatch(text):
        return None
    try:
        return _read_span(text)
    except ValueError:
        is_ambiguous = re.fullmatch(rf"(?:(?:\d\d?|{_MONTH})[-/ ]){{0,2}}\d\d?s?", text)
        fault = "is ambiguous, since it names no century" if is_ambiguous else "cannot be read as a date"
        raise InputError(f"{str(value)[:80]!r} {fault}. Write it like 1848, 1848-03-12, 1550-1560 or s. XVI.") from None


def list_centuries(first: int | None, last: int | None) -> list[int]:
    """Give the centuries that a span touches: 16 for 1550 and -3 for 250 BC. An open span has none that is known."""
    if first is None or last is None:
        return []
    return [hundreds + (hundreds >= 0) for hundreds in range(first // 100, last // 100 + 1)]


def read_fields(fields: Mapping[str, str]) -> Years | None:
    """The date that a table's columns give."""
    if not fields:
        return None
    values = {re.sub(r"[\W_]", "", _simplify(name)): value for name, value in fields.items()}
    for names in _SPAN_FIELDS:
        since, until = (read_years(values.get(name)) for name in names)
        if since or until:
            return join_ends(since and since.first, until and until.last)
    centuries = (
        f"s. {value}" if value.isdecimal() else value for value in filter(None, map(values.get, _CENTURY_FIELDS))
    )
    return next(filter(None, map(read_years, [*map(values.get, _DATE_FIELDS), *centuries])), None)


def join_ends(first: int | None, last: int | None) -> Years:
    if first is not None and last is not None and first > last:
        raise InputError(f"'{first} to {last}' ends before it begins.")
    return Years(first, last)


def cover(spans: Iterable[Years | None]) -> Years | None:
    """The shortest span that holds them all."""
    known = list(filter(None, spans))
    firsts, lasts = [each.first for each in known], [each.last for each in known]
    first = None if None in firsts else min(filter(None, firsts), default=None)
    last = None if None in lasts else max(filter(None, lasts), default=None)
    return None if first is last is None else Years(first, last)


def read_centuries(text: str) -> list[int]:
    """From `16`, `15-16`, `16th`, `XVI`, `3 BC` or `-3`."""
    text, is_bc = _remove(rf"{_BC}|^-", _simplify(text))
    span = _read_centuries(f"s {_remove(_CENTURY, text)[0]}", is_bc) if re.search(r"\w", text) else None
    if not span or not span[0] <= span[1] <= LAST_YEAR:
        raise InputError(f"{text!r} is no century. Write it like 16, 15-16 or 3 BC.")
    return list_centuries(*span)


def share_within(years: Years, centuries: Iterable[int]) -> float | None:
    """The share of the span that lies in these centuries. None where an open end leaves that unknown."""
    first, last = _close(years)
    starts = (100 * (century - (century > 0)) for century in centuries)
    inside = sum(max(0, min(last, start + 99) - max(first, start) + 1) for start in starts)
    return None if inside and None in years else inside / max(1, last - first + 1)


def is_within(years: Years, centuries: Iterable[int]) -> bool | None:
    """A span of up to 100 years is in each century that it touches.

    A longer one is mostly a whole corpus's, so half of it must lie in them. With less, nobody can tell.
    """
    share = share_within(years, centuries)
    if not share or years.first is None or years.last is None:
        return None if share is None else False
    return years.last - years.first < 100 or share >= 0.5 or None


def overlaps(years: Years, wanted: Iterable[Years]) -> bool | None:
    """As in `is_within`, a span of over 100 years must lie half inside, and an open one cannot be judged."""
    first, last = _close(years)
    inside = sum(max(0, min(last, end) - max(first, start) + 1) for start, end in map(_close, wanted))
    if not inside or None in years:
        return None if inside else False
    return last - first < 100 or 2 * inside > last - first or None


def _close(years: Years) -> tuple[int, int]:
    return -_FAR if years.first is None else years.first, _FAR if years.last is None else years.last


def name_century(years: Years) -> str:
    """The one that holds most of the span, as `16` or `3 BC`, or else the first and last, as `15-17`. May be empty."""
    centuries = list_centuries(*years)
    main = [century for century in centuries if (share_within(years, [century]) or 0) > 0.5]
    ends = main or centuries[:1] + centuries[-1:]
    return "-".join(f"{-century} BC" if century < 0 else str(century) for century in ends)


def order_in_time(name: str) -> tuple[bool, list[int]]:
    """A key by which the names of centuries sort, with an unknown one last."""
    return name == UNKNOWN, [-int(number) if bc else int(number) for number, bc in re.findall(r"(\d+)( BC)?", name)]


@lru_cache(maxsize=1024)  # every page has the same columns
def _simplify(text: str) -> str:
    """Leave lower case, ASCII digits and one kind of dash, without accents, brackets or full stops."""
    text = unicodedata.normalize("NFKD", text).casefold()
    text = "".join(str(unicodedata.decimal(c, c)) for c in text if unicodedata.category(c) not in ("Mn", "Cf"))
    text = re.sub(r"^(-?\d+)\.0$", r"\1", text.strip())  # a spreadsheet's number
    text = re.sub("[\u2010-\u2015\u2212]", "-", re.sub(r"[\[\]()'\u2019]", "", text))
    return " ".join(re.sub("[.,]", " ", text).split())


def _remove(pattern: str, text: str) -> tuple[str, bool]:
    rest, count = re.subn(pattern, " ", text)
    return " ".join(rest.split()), count > 0


def _read_span(text: str) -> Years:
    text, is_before = _remove(_BEFORE, text)
    text, is_after = _remove(_AFTER, text)
    text, is_circa = _remove(_CIRCA, text)
    text, is_bc = _remove(_BC, text)
    text, is_ad = _remove(_AD, text)
    text, is_hijri = _remove(_HIJRI, text)
    if is_bc + is_ad + is_hijri > 1 or (is_before and is_after):
        raise ValueError(text)
    text = re.sub(r" (?:to|and|or|bis) | ?[-/] | [-/](?=\w)", "-", re.sub("^(?:between|from) ", "", text))
    text = re.sub(r"(?<=\d{4}) ?\?|(?<=[a-z]) ?\?$", "", text)  # doubt about a whole year or century

    first, last = _read_centuries(text, is_bc) or _read_range(text, is_bc, has_era=is_bc or is_ad or is_hijri)
    if is_hijri:
        first, last = int(_start_of_hijri_year(first)), int(_start_of_hijri_year(last + 1))
    if not FIRST_YEAR <= first <= last <= LAST_YEAR:
        raise ValueError(text)
    if is_circa:
        first, last = first - CIRCA_YEARS, last + CIRCA_YEARS
    return Years(None if is_before else first, None if is_after else last)


def _start_of_hijri_year(year: int) -> float:
    """The era began in July 622, and twelve lunar months are 0.970224 of a solar year."""
    return 622.5476 + 0.970224 * (year - 1)


def _read_centuries(text: str, is_bc: bool) -> tuple[int, int] | None:
    if re.fullmatch(r"\d0s", text):  # a decade of no stated century
        return None
    parts = []
    for words, part in _PARTS_OF_A_CENTURY.items():
        text, is_found = _remove(rf"(?<![\w/])(?:{words})\b-?(?: (?:of the|of|du|des)\b)?", text)
        parts += [part] * is_found
    text, is_marked = _remove(_CENTURY, text)
    number = r"([1-9]\d?|[ivx]+) ?(?:st|nd|rd|th|e|eme)?"
    match = re.fullmatch(rf"{number}(?: ?[-/] ?{number})?-?", text)
    # A lone `x` or `xx` is more often a placeholder than a century.
    if not match or not (is_marked or (match[1] in _ROMAN and text not in ("i", "v", "x", "xx"))):
        return None
    starts = [100 * (-n if is_bc else n - 1) for n in (_ROMAN.get(g) or int(g) for g in match.groups() if g)]
    first, last = parts[0] if len(parts) == len(starts) == 1 else (0, 99)  # whole centuries hold any of their parts
    return starts[0] + first or 1, starts[-1] + last


def _read_range(text: str, is_bc: bool, has_era: bool) -> tuple[int, int]:
    if is_bc:
        start, _, end = text.partition("-")
        return -int(start), -int(end or start)
    if has_era and re.fullmatch(r"\d\d?", text):
        return int(text), int(text)
    if match := re.fullmatch(r"(\d{3,4})([-/])(\d\d?)", text):
        year, unit = int(match[1]), 10 ** len(match[3])
        last = year + (int(match[3]) - year) % unit
        is_month = 1 <= int(match[3]) <= 12 and last // unit > year // unit  # 1848-03, but not 1801-03
        if not is_month and last // unit > year // unit and last - year > 25:
            raise ValueError(text)
        return year, year if is_month else last
    if span := _read_date(text):
        return span
    for dash in re.finditer("[-/]", text[:40]):
        if (since := _read_date(text[: dash.start()])) and (until := _read_date(text[dash.end() :])):
            return since[0], until[1]
    raise ValueError(text)


def _read_date(text: str) -> tuple[int, int] | None:
    for pattern in (r"(-?\d{3,4})", *_DAYS_AND_MONTHS):
        if match := re.fullmatch(pattern, text):
            return int(match[1]), int(match[1])
    # `1500s` may be a decade or a century, and the century holds both.
    if match := re.fullmatch(r"(\d\d)(?:00s|[-?xu_]{2}\??)", text):
        return int(match[1]) * 100, int(match[1]) * 100 + 99
    if match := re.fullmatch(r"(\d{2,3})0(?:s|er)|(\d{3})[-?xu_]\??", text):
        decade = int(match[1] or match[2]) * 10
        return decade, decade + 9
    return None
