"""Each command that needs no model or host, Python and Dagster, on one page and on many."""

import argparse
import json
import random
import sys
import tempfile
from pathlib import Path

import pyarrow.parquet as pq
from measuring import CHURRO, HEADER, best_of, build, machine, measure, report, through_each_door
from scale import TEXTS, write_corpus
from scoring import misread

COMMANDS = (
    "text --jsonl pages",
    "add pages",
    "export lines",
    "export chat",
    "export words",
    "export page-xml",
    "compare churro-ds churro-ds",
    "evaluate readings.jsonl --split train",
    "workspace show",
)
OF_ONE_FILE = (
    "sources",
    "text pages/book000/00000.xml",
    "order pages/book000/00000.xml",
    "score pages/book000/00000.xml pages/book000/00000.xml",
)


def write_readings(folder: Path) -> None:
    chance = random.Random(0)
    with (folder / "readings.jsonl").open("w") as file:
        for shard in folder.glob("churro-ds/data/train-*.parquet"):
            for row in pq.read_table(shard, columns=["example_id", "cleaned_transcription"]).to_pylist():
                text = misread(row["cleaned_transcription"], 0.1, chance)
                print(json.dumps({"example_id": row["example_id"], "text": text}), file=file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=4250, help="of the large input")
    parser.add_argument("--texts", type=Path, default=TEXTS)
    arguments = parser.parse_args()

    print(f"{machine()}\n\n{HEADER}", flush=True)
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        report("`--help`", best_of(3, CHURRO, "--help", cwd=root))
        importing = sys.executable, "-c", "import great_expectations"
        floor = report("Importing Great Expectations", best_of(2, *importing, cwd=root))
        report("`demo`", measure(CHURRO, "demo", cwd=root))
        firsts = []
        for pages in (1, arguments.pages):
            folder, size = root / str(pages), f"{pages:,} page{'s' * (pages > 1)}"
            write_corpus(folder / "pages", 0, pages, arguments.texts)
            firsts.append(report(f"`build`, {size}", build(folder, "pages").usage))
            report(f"Unchanged rebuild, {size}", build(folder, "pages").usage)
            through_each_door(folder / "pages", folder, f", {size}")
            write_readings(folder)
            for command in COMMANDS + OF_ONE_FILE * (pages == 1):
                report(f"`{command}`, {size}", measure(CHURRO, *command.split(), cwd=folder))
    print(f"\nOne page builds in {firsts[0].seconds / floor.seconds:.2f} times the time of that import.")


if __name__ == "__main__":
    main()
