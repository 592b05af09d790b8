"""The whole path on a tiny Qwen2.5-VL: accelerate, TRL, a kill, the engine and the score."""

import random
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from PIL import Image

from churro_ds.evaluation.exposure import read_record
from support.builds import wait_until
from support.datasets import evaluated, page, read_rows, run, write_dataset

pytestmark = pytest.mark.skipif(not find_spec("trl"), reason="needs the vlm extra: pip install '.[vlm]'")

TEXT = "Anno 1789"
OPTIONS = ["--cpu", "--batch", "2", "--max-patches", "8", "--max-tokens", "200", "--dev-pages", "1", "--offline"]
ONE_THREAD = ["--", "--num_cpu_threads_per_process", "1"]


@pytest.fixture(autouse=True)
def _tiny_model_and_dataset(_in_a_scratch_folder):
    from support.tiny_qwen import write_tiny_qwen

    write_tiny_qwen("tiny")
    Path("prompt.txt").write_text("Read.")
    train = [page(f"t{number}", TEXT) for number in range(4)]
    unseen = page("x", TEXT, image=page("x", "Anno  1789")["image"])
    write_dataset(
        train=[*train, page("long", "x " * 200), page("command", "a <|im_end|> b")],
        dev=[page("d", TEXT)],
        test=[unseen | {"cleaned_transcription": "Anno 1788"}],
    )


def test_a_killed_run_resumes_and_its_result_is_read_scored_and_trained_on(capfd):
    command = ["train", "vlm", "--base", "tiny", "--prompt", "prompt.txt", "--epochs", "30", "--rate", "0.004"]
    command += [*OPTIONS, *ONE_THREAD]
    model = Path("churro-ds-model")
    with subprocess.Popen([sys.executable, "-c", "from churro_ds.cli.main import main; main()", *command]) as first:
        wait_until(lambda: any(model.glob("unfinished/checkpoint-*/whole.json")), first)
        first.kill()
    assert "run that command again" in run("transcribe", "--engine", f"transformers:{model}", status=1).stderr
    run(*command)
    said = capfd.readouterr().err
    assert "Resuming from" in said
    assert said.count("Step 1 of 60") == 1

    log = read_rows(model / "log.jsonl")
    assert [row["step"] for row in log if "loss" in row] == list(range(1, 61))
    losses, dev = ([row[name] for row in log if name in row] for name in ("loss", "dev_nls"))
    assert losses[-1] < losses[0] / 10
    assert dev[0] < 0.5 < dev[-1]
    [training] = read_record(model).trainings
    assert (training.pages, set(training.left_out)) == (4, {"long", "command"})

    run("transcribe", "--engine", f"transformers:{model}")
    [reading] = read_rows(next(Path(".churro-ds").rglob("*.jsonl")))
    assert (reading["text"], reading["outcome"]) == (TEXT, "ok")
    assert evaluated()["engines"][0]["pages"] == 1

    write_dataset("next", train=[page("n", "Finis")], test=[page("t0", TEXT)])
    run("train", "vlm", "--base", model, "--to", "adapted", "--dataset", "next", "--lora", *OPTIONS, *ONE_THREAD)
    assert Path("adapted/model.safetensors").read_bytes() != (model / "model.safetensors").read_bytes()
    run("transcribe", "--engine", "transformers:adapted", "--dataset", "next", "--readings", "again")
    shutil.rmtree("adapted")
    assert "t0 was a train page" in run("evaluate", "again", "--dataset", "next", status=1).stderr


def test_the_loss_falls_on_the_whole_answer_and_on_nothing_else():
    import datasets
    from accelerate import PartialState
    from trl import SFTTrainer

    from churro_ds.evaluation import vlm
    from churro_ds.evaluation.dataset import Dataset
    from churro_ds.project.training_settings import VlmSettings
    from churro_ds.training.vlm import conversations
    from churro_ds.training.vlm.worker import configure_trainer

    text = "word " * 400 + "end"
    write_dataset("long", train=[page("a", text)])
    conversations.write_conversations(
        Path("pages").resolve(), list(Dataset(Path("long")).examples("train")), "Read.", 8, 1
    )
    rows = list(conversations.read_conversations(Path("pages")).values())
    processor = vlm.load_processor(Path("tiny"), 8)
    arguments = configure_trainer(VlmSettings(train="vlm", train_cpu=True), Path("work"), 1, PartialState(cpu=True))
    model = vlm.load_model(Path("tiny"), "auto")
    assert not model.use_kernels  # they would come from the Hub
    trainer = SFTTrainer(model, arguments, train_dataset=datasets.Dataset.from_list(rows), processing_class=processor)
    [labels] = next(iter(trainer.get_train_dataloader()))["labels"]
    assert processor.decode(labels[labels != -100]) == f"{text}<|im_end|>\n"
    assert (arguments.gradient_accumulation_steps, arguments.lr_scheduler_type) == (128, "cosine")


@pytest.mark.parametrize("size", [(56, 56), (224, 112), (308, 420)])
def test_windows_taken_together_give_the_results_and_gradients_of_transformers(size):
    import torch
    from transformers import AutoModelForImageTextToText

    from churro_ds.evaluation import vlm

    picture = Image.frombytes("L", size, random.Random(0).randbytes(size[0] * size[1]))
    question = vlm.encode_question(vlm.load_processor(Path("tiny"), 200), "Read.", picture)
    ours, stock = vlm.load_model(Path("tiny"), "auto"), AutoModelForImageTextToText.from_pretrained("tiny")
    assert ours.model.visual.blocks[0].attn.config._attn_implementation == "flash_windows"

    def results(model):
        logits = model(**question).logits
        logits.square().sum().backward()
        return [logits, *(weight.grad for weight in model.parameters())]

    torch.testing.assert_close(results(ours), results(stock), rtol=1e-3, atol=1e-4)


def test_no_gpu_and_damaged_weights_are_refused_before_anything_is_written(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert "No GPU was found" in run("train", "vlm", "--base", "tiny", "--offline", status=1).stderr
    weights = Path("tiny/model.safetensors")
    weights.write_bytes(weights.read_bytes()[:-100])
    assert "model.safetensors is damaged" in run("train", "vlm", "--base", "tiny", *OPTIONS, status=1).stderr
    assert not Path("churro-ds-model").exists()
