"""Counts in messages, with the nouns and verbs that agree with them."""

_PLURAL_NOUNS = {"corpus": "corpora"}
_PLURAL_VERBS = {"is": "are", "was": "were", "has": "have"}


def counted(count: int, noun: str, verb: str = "") -> str:
    """Both words are given in the singular: `counted(2, "page", "is")` is "2 pages are"."""
    phrase = f"{count:,} {noun if count == 1 else _PLURAL_NOUNS.get(noun, f'{noun}s')}"
    return f"{phrase} {conjugated(count, verb)}" if verb else phrase


def conjugated(count: int, phrase: str) -> str:
    """The phrase starts with a verb in the singular."""
    verb, space, rest = phrase.partition(" ")
    return phrase if count == 1 else _PLURAL_VERBS.get(verb, verb.removesuffix("s")) + space + rest
