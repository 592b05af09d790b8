"""The CPU time and errors of `lines`, Tesseract and RapidOCR, which read the same printed pages with one thread.

Usage: python benchmarks/line_engine.py DATASET [--rapidocr PYTHON] [--earlier CHURRO_DS] [--where KEY=VALUE]...

The times are of whole commands. `lines` has no word list. RapidOCR has the same two models and its own defaults,
without its classifier of upside-down lines.
"""

import argparse
import json
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from measuring import CHURRO, OCR_MODELS, machine, measure

from churro_ds.dataset.reader import Dataset, Example, Selection, with_images
from churro_ds.engines.readings import read_journal
from churro_ds.evaluation.metrics import score
from churro_ds.images.decoding import prepare

RAPIDOCR = """
import json, sys
from pathlib import Path
from rapidocr import RapidOCR

threads = {f"EngineConfig.onnxruntime.{kind}_op_num_threads": 1 for kind in ("intra", "inter")}
models = {f"{part.title()}.model_path": f"{sys.argv[1]}/{part}/inference.onnx" for part in ("det", "rec")}
engine = RapidOCR(params={"Global.use_cls": False, **threads, **models})
texts = {path.name: "\\n".join(engine(path.read_bytes()).txts or ()) for path in Path(sys.argv[2]).iterdir()}
Path("texts.json").write_text(json.dumps(texts))
"""
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1")


def read_texts(folder: Path, pages: list[Example]) -> list[str]:
    if (folder / "texts.json").exists():
        texts = json.loads((folder / "texts.json").read_bytes())
        return [texts[str(number)] for number in range(len(pages))]
    [journal] = folder.rglob("*.jsonl")
    readings = {reading.example_id: reading for reading in read_journal(journal)}
    if failed := [reading.detail for reading in readings.values() if reading.has_failed]:
        sys.exit(f"{len(failed)} pages failed, so the times do not compare: {failed[0]}")
    return [readings[page.id].text for page in pages]


def count_errors(page: Example, text: str) -> tuple[int, int]:
    scores = score(page.text, text, "reflowed", page.language)
    return round(scores.cer * scores.reference_characters), scores.reference_characters


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--rapidocr", type=Path, help="a Python with rapidocr and onnxruntime")
    parser.add_argument("--earlier", type=Path, help="an older churro-ds")
    parser.add_argument("--ocr-models", type=Path, default=OCR_MODELS)
    parser.add_argument("--split", default="test")
    parser.add_argument("--where", action="append", default=["type=print"])
    parser.add_argument("--limit", type=int, default=20)
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    pages = Dataset(given.dataset).select(Selection(given.split, limit=given.limit, where=tuple(given.where)))
    models = given.ocr_models.resolve()
    transcribe = ["transcribe", f"--dataset={given.dataset.resolve()}", f"--split={given.split}", "--workers=1"]
    transcribe += [f"--limit={given.limit}", *(f"--where={each}" for each in given.where)]
    lines = [*transcribe, "--engine=lines", "--no-word-list", f"--ocr-models={models}"]
    with TemporaryDirectory() as scans:
        for loaded in with_images(pages):
            # RapidOCR finds nothing in an image with a palette.
            image = prepare(loaded.image, loaded.example.scan)[0]
            image.save(Path(scans, str(pages.index(loaded.example))), "BMP")
        commands = {"`lines`": [CHURRO, *lines], "Tesseract": [CHURRO, *transcribe, "--engine=tesseract"]}
        if given.rapidocr:
            commands["RapidOCR"] = [given.rapidocr.absolute(), "-c", RAPIDOCR, models, scans]
        if given.earlier:
            commands["`lines`, earlier"] = [given.earlier.absolute(), *lines]
        seconds, errors = {name: [] for name in commands}, {}
        for name, command in list(commands.items()) * given.repeats:
            with TemporaryDirectory() as folder:
                seconds[name].append(measure(*command, cwd=Path(folder), env=ONE_THREAD).cpu_seconds)
                errors[name] = list(map(count_errors, pages, read_texts(Path(folder), pages)))
            print(f"{name}: {seconds[name][-1]:.1f} CPU s", [count for count, _ in errors[name]], flush=True)
    characters = sum(total for _, total in errors["Tesseract"])
    print(f"{machine()}\n\n| {len(pages)} pages | CPU s | Character errors in {characters:,} |\n|---|--:|--:|")
    for name in commands:
        print(f"| {name} | {median(seconds[name]):.1f} | {sum(count for count, _ in errors[name]):,} |")


if __name__ == "__main__":
    main()
