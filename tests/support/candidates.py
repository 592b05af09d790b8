"""Made-up pages for the tests of deduplication and the split."""

import csv
import json
import random
import string

from iso639 import iter_langs

from churro_ds.curation.candidates import Candidate
from churro_ds.curation.split_history import History
from churro_ds.similarity.passages import fingerprint_text
from churro_ds.stages.dedup.search import find_duplicates
from churro_ds.stages.split.assign import assign_splits
from churro_ds.stages.split.leaks import find_leaks


def prose(seed, words=80):
    """Ten words to a line, sharing no passage with the prose of another seed."""
    rng = random.Random(seed)
    drawn = ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 8))) for _ in range(words)]
    return "\n".join(" ".join(drawn[start : start + 10]) for start in range(0, words, 10))


def ideographs(seed, count=200):
    rng = random.Random(seed)
    return "".join(chr(rng.randrange(0x4E00, 0x5A00)) for _ in range(count))


def form(seed, words=150):
    """One printed text, with a name, a place and a sum filled in."""
    rng = random.Random(seed)
    printed = prose("form", words).split(" ")
    for position in (3, len(printed) // 2):
        printed[position] = "".join(rng.choices(string.ascii_lowercase, k=rng.randint(6, 12)))
    printed[-4] = str(rng.randrange(10_000))
    return " ".join(printed)


def real_pairs(shared, label):
    with (shared / "duplicates" / "pairs.jsonl").open(encoding="utf-8") as file:
        return [(pair["a"]["text"], pair["b"]["text"]) for pair in map(json.loads, file) if pair["label"] == label]


def papers_groups(shared):
    """The rows of the paper's Table 3 by document type and language. Any code will do for a row, if it is its own."""
    codes = (language.pt3 for language in iter_langs() if language.pt1 and language.pt3)
    with (shared / "reference" / "table3.tsv").open(encoding="utf-8") as file:
        return {(row["document_type"], next(codes)): row for row in csv.DictReader(file, delimiter="\t")}


def with_noise(text, rate, seed=0):
    """That share of the letters replaced, dropped or doubled."""
    rng = random.Random(seed)
    letters = [character for character in text if character.isalpha()]

    def misread(letter):
        return rng.choice([rng.choice(letters), rng.choice(letters), "", letter + rng.choice(letters)])

    return "".join(misread(letter) if letter.isalpha() and rng.random() < rate else letter for letter in text)


class Pages:
    """A page's corpus is the part of its id before the hyphen."""

    def __init__(self):
        self.texts = {}
        self.candidates = {}

    def add(self, page_id, text, **fields):
        defaults = {
            "dataset_id": page_id.split("-")[0],
            "source_path": f"{page_id}.xml",
            "document_id": "",
            "document_type": "print",
            "language": "eng",
            "licence": "CC-BY-4.0",
            "is_machine_read": False,
            "image_digest": f"image of {page_id}",
        }
        self.texts[page_id] = text
        self.candidates[page_id] = Candidate(id=page_id, **fingerprint_text(text), **defaults | fields)
        return self

    def add_corpus(self, name, count, **fields):
        for number in range(count):
            self.add(f"{name}-{number}", prose(f"{name}-{number}"), **fields)
        return self

    def remove_corpus(self, name):
        self.candidates = {key: page for key, page in self.candidates.items() if page.dataset_id != name}
        return self

    def duplicates(self, held_out=()):
        return find_duplicates(self.candidates.values(), self.texts.__getitem__, held_out)

    def leaks(self, assignments, history=None, **options):
        return find_leaks(self.candidates.values(), self.texts.__getitem__, assignments, history, **options)

    def split(self, earlier=None, **options):
        """As a build does it: through stored assignments and deduplication, and past the gate."""
        history = History.from_bytes(earlier.history.to_bytes()) if earlier else History()
        duplicates = self.duplicates(history.held_out)
        split = assign_splits(
            self.candidates.values(), self.texts.__getitem__, history, duplicates=duplicates, **options
        )
        assert sorted([*split.assignments, *split.drops, *(copy.id for copy in duplicates)]) == sorted(self.candidates)
        assert self.leaks(split.assignments, split.history, split_by=options.get("split_by", "page")) == []
        return split
