"""`train lines` and `rank` on real kraken."""

import json
import os
import random
import shutil
import subprocess
import sys
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest
from PIL import Image, ImageDraw

from churro_ds.common.errors import ChurroError
from churro_ds.common.terminal import TerminalProgress
from churro_ds.common.workspace import Workspace
from churro_ds.curation.decisions import load_proposals
from churro_ds.dataset.contamination import read_record
from churro_ds.dataset.reader import Dataset, with_images
from churro_ds.ocr.files import locate_models
from churro_ds.ocr.kraken import Kraken, install_kraken
from churro_ds.ocr.recognisers import Recognisers
from churro_ds.ocr.trained import TrainedRecogniser
from churro_ds.training.line_images import NoLinesError, cut_lines, write_split
from support.builds import build, start, wait_until, write_page
from support.datasets import encode, evaluated, page, read_rows, run, write_dataset
from support.typeset import font

KRAKEN_PYTHON = os.environ.get("KRAKEN_PYTHON")
needs_kraken = pytest.mark.skipif(
    not KRAKEN_PYTHON, reason="needs kraken: set KRAKEN_PYTHON to its environment's python"
)

TINY_NETWORK = "[1,24,0,1 Cr3,3,16 Gn4 Mp2,2 Cr3,3,32 Gn4 Mp2,2 S1(1x0)1,3 Lbx32]"


def readings(folder=".churro-ds"):
    [journal] = Path(folder).rglob("*.jsonl")
    return {row["example_id"]: row for row in read_rows(journal)}


def test_what_cannot_be_trained_or_run_is_refused(ocr_models):
    write_dataset(train=[page("a")], test=[page("t")])
    models = "--ocr-models", ocr_models
    assert "has no dev page" in run("train", "lines", *models, status=1).stderr
    assert "no finished line recogniser" in run("transcribe", "--engine", "lines:nowhere", *models, status=1).stderr
    assert not Path("churro-ds-model").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ((), "2 in train and 2 in dev"),
        (("--synthetic", 9, "--fonts", "churro-ds"), "has no font"),
        (("--synthetic", 9, "--lexicon", "words.txt"), "has no words"),
    ],
)
def test_bad_input_is_named_before_kraken_is_looked_for(ocr_models, options, message):
    write_dataset(train=[page("a")], dev=[page("d")])
    Path("words.txt").touch()
    assert message in run("train", "lines", "--ocr-models", ocr_models, *options, status=1).stderr
    assert not Path("churro-ds-model").exists()


def test_scans_that_all_fail_are_an_error_and_not_the_end_of_the_rounds():
    write_dataset(train=[page("a", image={"bytes": b"cut short", "path": "scan.png"})])
    pages = list(Dataset(Path("churro-ds")).examples("train"))
    with pytest.raises(ChurroError, match="could be cut") as raised:
        write_split(Path("train"), pages, Path("detector"), 1, TerminalProgress())
    assert not isinstance(raised.value, NoLinesError)


def test_a_later_round_cuts_the_same_lines_without_the_detector(ocr_models):
    write_dataset(train=[page("a", "The ferryman carried the merchant over")])
    [loaded] = with_images(list(Dataset(Path("churro-ds")).examples("train")), with_lines=True)
    first = cut_lines(loaded, locate_models(ocr_models, offline=True).detector, Path("cache"))
    assert any(line.detected for line in first)
    assert cut_lines(loaded, Path("nowhere"), Path("cache")) == first


def test_kraken_is_installed_once_and_then_found(monkeypatch):
    """pip is real, and the packages are empty stand-ins."""
    wheels = Path("wheels").resolve()
    wheels.mkdir()
    for name, version in (("kraken", "7.1.0"), ("kraken", "7.2.0"), ("onnx", "1.0")):
        with zipfile.ZipFile(wheels / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
            folder = f"{name}-{version}.dist-info"
            wheel.writestr(f"{folder}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
            wheel.writestr(f"{folder}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr(f"{folder}/RECORD", "")
    for name, value in {"XDG_CACHE_HOME": wheels.parent, "PIP_NO_INDEX": 1, "PIP_FIND_LINKS": wheels}.items():
        monkeypatch.setenv(name, str(value))
    with pytest.raises(ChurroError, match="--install-kraken"):
        Kraken(None)
    said = []
    assert install_kraken(said.append) == install_kraken(said.append)
    assert len(said) == 1
    Kraken(None)


def bare_page(name, is_vertical):
    """Of eight letters, in right-to-left rows or vertical columns, with a transcript and no polygons."""
    chance, scan = random.Random(name), Image.new("L", (520, 560), 235)
    draw, face = ImageDraw.Draw(scan), font("wqy-microhei.ttc" if is_vertical else "DejaVuSans.ttf", 32)
    lines = []
    for number in range(7):
        if is_vertical:
            lines.append("".join(chance.choices("天国川心山日木口", k=chance.randint(8, 12))))
            for row, letter in enumerate(lines[-1]):
                draw.text((440 - 62 * number, 40 + 35 * row), letter, 30, face)
        else:
            lines.append(" ".join("".join(chance.choices("אשלםקטעצ", k=chance.randint(3, 5))) for _ in range(4)))
            draw.text((490, 50 + 62 * number), lines[-1][::-1], 30, face, "ra")
    language, script = ("zho", "Hani") if is_vertical else ("heb", "Hebr")
    image = {"bytes": encode(scan), "path": "scan.png"}
    return page(name, "\n".join(lines), language, script=script, image=image, lines=[], width=520, height=560)


@needs_kraken
def test_right_to_left_and_vertical_scripts_are_learnt_from_synthetic_lines_and_bare_transcripts(ocr_models):
    counts = {"train": 6, "dev": 2, "test": 2}
    write_dataset(**{split: [bare_page(f"{split}{n}", n % 2) for n in range(count)] for split, count in counts.items()})
    Path("fonts").mkdir()
    for name in ("wqy-microhei.ttc", "DejaVuSans.ttf"):
        shutil.copy(font(name).path, "fonts")
    Path("words.txt").write_text("שלם\nאשם", encoding="utf-8")
    models = "--ocr-models", ocr_models, "--workers", 1
    synthetic = "--synthetic", 400, "--fonts", "fonts", "--lexicon", "words.txt", "--lexicon-licence", "CC-BY-4.0"
    # With no recurrent layer, a network learns separate letters in far fewer steps.
    network = "[1,24,0,1 Cr5,5,16,2,2 Gn4 Cr3,3,32 Mp2,2 Gn4 S1(1x0)1,3 Cr1,5,64]"
    tiny = "--network", network, "--epochs", 3, "--batch", 1, "--rate", 0.003
    result = run("train", "lines", "--kraken-python", KRAKEN_PYTHON, *synthetic, "--rounds", 1, *tiny, *models)
    assert "Round 1: training" in result.stderr
    card = Path("churro-ds-model/README.md").read_text(encoding="utf-8")
    assert "from round 1" in card and "| words.txt | CC-BY-4.0 |" in card
    assert "| heb | print |" in card and "| zho | print |" in card

    run("transcribe", "--engine", "lines:churro-ds-model", *models)
    for language in ("heb", "zho"):
        tables = evaluated("--language", language)["tables"]
        [table] = [table for table in tables if (table["metric"], table["document_type"]) == ("cer", "all")]
        assert table["engines"]["lines-churro-ds-model"]["page_mean"] < 0.15


def write_ledger(folder, pages):
    """Rows of figures, and on the first page one that was copied wrongly."""
    chance = random.Random(0)
    for number in range(pages):
        rows = [" ".join("".join(chance.choices("2457", k=4)) for _ in range(5)) for _ in range(6)]
        write_page(folder, f"{number}", [*rows[:2], "7777 7777 7777 7777 7777", *rows[3:]] if number == 0 else rows)
        scan = Image.new("L", (960, 1280), "white")
        for row, text in enumerate(rows):
            ImageDraw.Draw(scan).text((100, 102 + 50 * row), text, font_size=32)
        scan.save(folder / f"{number}.png")


@needs_kraken
def test_kraken_ends_with_a_command_that_is_killed_as_it_starts():
    program = "import sys, pathlib; from churro_ds.ocr.kraken import Kraken; "
    program += "list(Kraken(pathlib.Path(sys.argv[1])).train(['--help'], pathlib.Path('log')))"
    with start("python", "-c", program, KRAKEN_PYTHON) as command:
        wait_until(lambda: is_running_ketos(psutil.Process(command.pid)), command)
        children = psutil.Process(command.pid).children()
        command.kill()
    wait_until(lambda: not any(map(is_alive, children)))
    assert Path("log").read_text() == ""


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def is_running_ketos(command):
    return any("ketos" in (child.as_dict(["cmdline"])["cmdline"] or ()) for child in command.children())


@needs_kraken
def test_a_killed_training_resumes_and_its_recogniser_reads_ranks_and_is_tuned_again(ocr_models):
    write_ledger(Path("ledger"), 10)
    build("ledger", "--language", "eng", "--min-tokens", 0, "--dev-pages", 1, "--test-pages", 1, "--offline")
    models = ["--ocr-models", str(ocr_models), "--workers", "1"]
    train = ["train", "lines", "--kraken-python", KRAKEN_PYTHON, *models]
    command = [*train, "--network", TINY_NETWORK, "--epochs", "7", "--batch", "1", "--rate", "0.004"]
    model = Path("churro-ds-model")
    with subprocess.Popen([sys.executable, "-c", "from churro_ds.cli.main import main; main()", *command]) as first:
        wait_until(lambda: any(model.glob("unfinished/checkpoints/checkpoint_01-*")), first)
        first.kill()
    # Lightning adds a number to the name of a checkpoint that it writes a second time.
    [earliest] = model.glob("unfinished/checkpoints/checkpoint_00-*")
    shutil.copyfile(earliest, earliest.with_stem(f"{earliest.stem}-v1"))
    assert "Resuming after epoch" in run(*command).stderr
    assert "already trained" in run(*command).stderr

    run("transcribe", "--engine", f"lines:{model}", *models)
    [table] = [table for table in evaluated()["tables"] if (table["metric"], table["document_type"]) == ("cer", "all")]
    assert table["engines"]["lines-churro-ds-model"]["page_mean"] < 0.1

    [worst] = map(json.loads, run("rank", model, "--top", 1, "--json", *models).stdout.splitlines())
    assert (worst["source_path"], worst["line"]) == ("0.xml", 3)
    [proposal] = load_proposals(Workspace(".churro-ds"), "ledger")
    assert (proposal.change.line, proposal.change.before, proposal.change.after) == (
        "l2",
        worst["text"],
        worst["reading"],
    )

    write_dataset("letters", train=[page("a")], dev=[page("d")])
    run(*train, "--dataset", "letters", "--base", model, "--to", "tuned", "--epochs", 1)
    assert [training.pages for training in read_record(Path("tuned")).trainings] == [8, 1]
    (model / "kraken.safetensors").write_bytes(b"cut short")
    assert "is damaged" in run(*train, "--base", model, "--to", "other", status=1).stderr


WRITE_PPOCR = """
import sys
import torch
from kraken.lib.ppocr import PPOCRv6Model
from kraken.models.writers import write_safetensors

torch.manual_seed(0)
write_safetensors([PPOCRv6Model(sys.argv[1], num_classes=3, height=32, codec={"a": [1], "b": [2]})], "base.safetensors")
"""
READ_IN_KRAKEN = """
import numpy
from kraken.lib.dataset import ImageInputTransforms
from kraken.models.loaders import load_models
from PIL import Image

[model] = load_models("churro-ds-model/kraken.safetensors")
line = ImageInputTransforms(1, 32, 0, 3, (16, 0), valid_norm=False)(Image.open("line.png"))
numpy.save("kraken.npy", model.eval()(line[None])[0][0, :, 0].T.softmax(1).detach().numpy())
"""


@needs_kraken
def test_a_ppocr_model_is_fine_tuned_and_the_engine_reads_with_it_as_kraken_does(ocr_models):
    subprocess.run([KRAKEN_PYTHON, "-c", WRITE_PPOCR, "small"], check=True)
    write_dataset(train=[page("a", "abc" * 10)], dev=[page("d", "cab" * 10)], test=[page("t", "bac" * 10)])
    models = "--ocr-models", ocr_models, "--workers", 1
    run("train", "lines", "--kraken-python", KRAKEN_PYTHON, "--base", "base.safetensors", "--epochs", 1, *models)
    run("transcribe", "--engine", "lines:churro-ds-model", *models)
    assert readings()["t"]["outcome"] != "failed"

    line = Image.frombytes("L", (410, 32), random.Random(0).randbytes(410 * 32))
    line.save("line.png")
    subprocess.run([KRAKEN_PYTHON, "-c", READ_IN_KRAKEN], check=True)
    recogniser = TrainedRecogniser(Path("churro-ds-model"))
    assert recogniser.alphabet == ("", "a", "b", "c")
    np.testing.assert_allclose(recogniser.find_probabilities(line), np.load("kraken.npy"), atol=1e-5)


@needs_kraken
def test_a_kraken_model_is_converted_once_and_then_reads_without_kraken(ocr_models, monkeypatch):
    subprocess.run([KRAKEN_PYTHON, "-c", WRITE_PPOCR, "tiny"], check=True)
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("cache").resolve()))
    for python in (KRAKEN_PYTHON, "nowhere"):
        monkeypatch.setenv("CHURRO_DS_KRAKEN_PYTHON", python)
        recogniser = Recognisers(ocr_models, "base.safetensors", offline=True).choose("Latn").load()
        assert recogniser.alphabet == ("", "a", "b")
        assert set(recogniser.read([Image.new("L", (200, 32))])[0].text) <= {"a", "b"}
