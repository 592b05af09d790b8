"""Each command on a small input and on a tenfold one, also from Python and Dagster where they offer it.

The engine returns at once, so `transcribe` and `draft` show what is spent around it. `publish` uploads to the tests'
stand-in for the Hub, on loopback.
"""

import argparse
import json
import os
import random
import re
import shlex
import sys
import tempfile
from pathlib import Path

import pyarrow.parquet as pq
from measuring import CHURRO, OCR_MODELS, Usage, machine, measure
from scale import ROOT, TEXTS, write_corpus
from scoring import misread

sys.path.append(str(ROOT / "tests"))
from support.hub import REPO, running_hub

ENGINE = "import churro_ds\n\n@churro_ds.engine\ndef read(image):\n    return ''\n"
EVENT_LOG = """telemetry: {enabled: false}
event_log_storage: {module: churro_ds.dagster_project.storage, class: EventLog, config: {base_dir: %s}}
"""
VARIABLES = {
    "CHURRO_DS_AUDIT": "off",
    "CHURRO_DS_OFFLINE": "1",
    "CHURRO_DS_OCR_MODELS": str(OCR_MODELS),
    "CHURRO_DS_SPLIT": "train",
    "CHURRO_DS_DEV_PAGES": "0",  # so that every page is exported and read
    "CHURRO_DS_TEST_PAGES": "0",
    "DAGSTER_MODULE_NAME": "churro_ds.dagster_project.definitions",
}
# Each runs in a new folder, with the workspace and dataset of the first build unless it starts with NEW.
NEW = "CHURRO_DS_WORKSPACE=workspace CHURRO_DS_OUT=out "
MATERIALIZE = "dagster asset materialize --select"
RUNS = {
    "`build`": "churro-ds build",
    "`build`, unchanged": "churro-ds build",
    "`build`, Python": NEW + "python -c 'import churro_ds; churro_ds.build()'",
    "`build`, Dagster": f"{NEW}{MATERIALIZE} handwritten/*",
    "`build`, unchanged, Dagster": f"{MATERIALIZE} handwritten/*",
    "`build --where`": NEW + "churro-ds build --where type=handwriting",
    "`build --where`, Python": NEW + """python -c 'import churro_ds; churro_ds.build(where="type=handwriting")'""",
    "`build --where`, Dagster": f"{NEW}CHURRO_DS_WHERE=type=handwriting {MATERIALIZE} handwritten/*",
    "`add`": "churro-ds add pages",
    "`text --jsonl`": "churro-ds text --jsonl pages",
    "`text --jsonl`, Python": """python -c 'import churro_ds; list(churro_ds.read_pages("pages"))'""",
    "`export lines`": "churro-ds export lines",
    "`export page-xml`": "churro-ds export page-xml",
    "`export chat`": "churro-ds export chat",
    "`export words`": "churro-ds export words",
    "`export synthetic`": "churro-ds export synthetic --lines {pages}",
    "`export synthetic`, Python": """python -c 'import churro_ds; churro_ds.export("synthetic", lines={pages})'""",
    "`transcribe`": "churro-ds transcribe --engine {engine} --readings readings",
    "`transcribe`, Python": """python -c 'import churro_ds; churro_ds.transcribe("{engine}", readings="readings")'""",
    "`transcribe`, Dagster": "CHURRO_DS_ENGINE={engine} CHURRO_DS_READINGS=readings " + f"{MATERIALIZE} readings",
    "`evaluate --report`": "churro-ds evaluate {readings} --report report.html",
    "`evaluate --report`, Python": (
        """python -c 'import churro_ds; churro_ds.evaluate("{readings}").save(report="report.html")'"""
    ),
    "`draft`": NEW + "churro-ds draft pages --to drafts --engine {engine}",
    "`draft`, Python": NEW + """python -c 'import churro_ds; churro_ds.draft("pages", to="d", engine="{engine}")'""",
    "`compare`": "churro-ds compare {dataset} {dataset}",
    "`publish`": f"churro-ds publish {REPO}",
    "`publish`, Dagster": f"CHURRO_DS_PUBLISH_REPO={REPO} {MATERIALIZE} published",
}


def write_readings(dataset: Path, path: Path) -> None:
    chance = random.Random(0)
    with path.open("w") as file:
        for shard in dataset.glob("data/train-*.parquet"):
            for row in pq.read_table(shard, columns=["example_id", "cleaned_transcription"]).to_pylist():
                text = misread(row["cleaned_transcription"], 0.1, chance)
                print(json.dumps({"example_id": row["example_id"], "text": text}), file=file)


def run(command: str, root: Path, pages: int, texts: Path) -> Usage:
    dataset, readings, home = root / "dataset", root / "readings.jsonl", root / "dagster"
    if not root.exists():
        write_corpus(root / "pages", 0, pages, texts)
        (root / "pages" / "htr-united.yml").write_text("license: [{name: CC-BY 4.0}]")
        (root / "engine.py").write_text(ENGINE)
        home.mkdir()
        (home / "dagster.yaml").write_text(EVENT_LOG % (home / "runs"))
    if "{readings}" in command:
        write_readings(dataset, readings)
    folder = Path(tempfile.mkdtemp(dir=root))
    (folder / "pages").symlink_to(root / "pages")
    words = shlex.split(
        command.format(pages=pages, dataset=dataset, readings=readings, engine=f"{root}/engine.py:read")
    )
    variables = VARIABLES | {
        "CHURRO_DS_SOURCES": str(root / "pages"),
        "CHURRO_DS_WORKSPACE": str(root / "workspace"),
        "CHURRO_DS_OUT": str(dataset),
        "DAGSTER_HOME": str(home),
        "PATH": f"{CHURRO.parent}{os.pathsep}{os.environ['PATH']}",
    }
    with running_hub() as hub:
        return measure("env", *words, cwd=folder, env=variables | hub.environment)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=100, help="of the small input")
    parser.add_argument("--only", default="", help="a pattern for the names of the runs; the others need `build`")
    parser.add_argument("--keep", type=Path, help="keep the pages and the first build here, for a later --only")
    parser.add_argument("--texts", type=Path, default=TEXTS)
    arguments = parser.parse_args()
    few, many = arguments.pages, 10 * arguments.pages

    print(f"{machine()}\n\n| Run | CPU s, {few:,} pages | {many:,} pages | CPU ms a further page | Wall s, {many:,} |")
    print("|---|--:|--:|--:|--:|", flush=True)
    with tempfile.TemporaryDirectory() as temporary:
        root = (arguments.keep or Path(temporary)).absolute()
        for name in filter(re.compile(arguments.only).search, RUNS):
            small, large = (run(RUNS[name], root / str(pages), pages, arguments.texts) for pages in (few, many))
            further = 1000 * (large.cpu_seconds - small.cpu_seconds) / (many - few)
            figures = small.cpu_seconds, large.cpu_seconds, further, large.seconds
            print(f"| {name} | {' | '.join(f'{figure:.1f}' for figure in figures)} |", flush=True)


if __name__ == "__main__":
    main()
