"""The program that accelerate starts on each device, and the callback that logs, scores and checksums as it trains."""

import json
import math
import os
import shutil
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from datetime import timedelta
from pathlib import Path
from statistics import fmean
from typing import Any

import datasets
import psutil
import torch
import transformers
from accelerate import PartialState
from accelerate.utils import gather_object
from filelock import FileLock
from msgspec.structs import replace
from peft import LoraConfig, PeftModel
from PIL import Image
from transformers import TrainerCallback
from trl import SFTConfig, SFTTrainer
from trl.models import unwrap_model_for_generation

from churro_ds.common.errors import ChurroError
from churro_ds.common.wording import counted
from churro_ds.dataset.contamination import PAGES_FILE, Training, write_record
from churro_ds.dataset.reader import Dataset, Example
from churro_ds.engines import vlm
from churro_ds.engines.vlm import read_page
from churro_ds.evaluation.metrics import score
from churro_ds.exports.chat import PATCH
from churro_ds.project.settings import VlmSettings
from churro_ds.training.run import WORK_FOLDER, TrainingPages, choose_pages, describe_training, has_begun, locked
from churro_ds.training.vlm.estimate import (
    GIB,
    check_memory,
    choose_dtype,
    describe_estimate,
    estimate_training,
    measure_machine,
    measure_shape,
)
from churro_ds.training.vlm.launch import RESEARCH_LICENCE, TrainingJob
from churro_ds.training.vlm.work_folder import (
    check_checkpoint,
    count_page_tokens,
    find_checkpoint,
    read_conversations,
    write_checksums,
    write_conversations,
)

LOG_FILE = "log.jsonl"

_MOST_NAMED = 10
# A device waits while the others read their dev pages, and one long page can take more than NCCL's ten minutes.
_LONGEST_WAIT = timedelta(hours=6)
_NO_GPU = "No GPU was found. --cpu trains without one, which suits only a very small model and a few pages."


def main() -> None:
    job = TrainingJob.model_validate_json(Path(sys.argv[1]).read_bytes())
    threading.Thread(target=_end_with_launcher, args=(psutil.Process(job.launcher),), daemon=True).start()
    transformers.logging.disable_progress_bar()
    try:
        Worker(job).run()
    except (ChurroError, torch.OutOfMemoryError) as error:
        advice = "The GPU ran out of memory. Try --lora, or lower --max-patches or --max-tokens, in a new folder."
        job.error_file.write_text(str(error) if isinstance(error, ChurroError) else advice, encoding="utf-8")
        sys.exit(1)


class Worker:
    def __init__(self, job: TrainingJob) -> None:
        self._job, self._settings = job, job.settings
        self._state = PartialState(cpu=job.settings.train_cpu, timeout=_LONGEST_WAIT)
        self._folder = job.settings.train_to.expanduser().resolve()
        self._work = self._folder / WORK_FOLDER
        self._processor = vlm.load_processor(job.base, job.settings.train_max_patches, job.min_patches)

    def run(self) -> None:
        pages, training = self._plan()
        if self._settings.train_estimate:
            return
        with locked(self._folder) if self._state.is_main_process else nullcontext():
            if (self._folder / "config.json").exists():
                self._say(f"{self._folder} is already trained.")
                return
            self._prepare(pages, training)
            self._save(self._train(pages))

    def _plan(self) -> tuple[TrainingPages, Training]:
        """Everything that can refuse the run, before anything is written."""
        job, settings = self._job, self._settings
        if self._state.device.type == "cpu" and not (settings.train_cpu or settings.train_estimate):
            raise ChurroError(_NO_GPU)
        if settings.batch % self._state.num_processes:
            raise ChurroError(f"--batch {settings.batch} cannot be shared among {self._state.num_processes} devices.")
        self._say(_describe_licence(settings.base, job.base_licence))
        dataset = Dataset(job.dataset)
        pages = choose_pages(dataset, settings, settings.train_dev_pages)
        side = PATCH * math.ceil(math.sqrt(settings.train_max_patches))
        question = vlm.encode_question(self._processor, job.prompt, Image.new("RGB", (side, side)))
        shape = measure_shape(job.base, _configure_lora(settings), question["pixel_values"])
        lengths, left_out = count_page_tokens(
            pages.train,
            self._processor.tokenizer,
            question["input_ids"].shape[1],
            min(settings.train_max_tokens, shape.context),
        )
        for page, cause in list(left_out.items())[:_MOST_NAMED]:
            self._say(f"{page} is left out: {cause}.")
        if not lengths:
            raise ChurroError("No page is left to train on. Raise --max-tokens, or lower --max-patches.")
        pages = pages._replace(train=[page for page in pages.train if page.id in lengths])
        self._say(
            f"{counted(len(lengths), 'train page')}, {len(left_out):,} left out, "
            f"and {counted(len(pages.dev), 'dev page')}."
        )

        machine = measure_machine(self._state)
        estimate = estimate_training(shape, machine, list(lengths.values()), settings.epochs)
        self._say(describe_estimate(estimate, machine))
        training = describe_training(
            dataset,
            settings,
            pages,
            settings.base,
            vlm.digest_weights(job.base),
            epochs=settings.epochs,
            prompt=job.prompt,
        )
        if not settings.train_estimate:
            if settings.train_memory_check:
                check_memory(estimate, shape, machine)
            if not has_begun(self._folder, training):
                _check_disk(self._folder, estimate.disk_bytes)
        # No device may find the folder half written.
        self._state.wait_for_everyone()
        return pages, replace(training, left_out=left_out, base_licence=job.base_licence)

    def _prepare(self, pages: TrainingPages, training: Training) -> None:
        job, every_page = self._job, [*pages.train, *pages.dev]
        # The first device to come does the work. A barrier would time out while it wrote a large dataset.
        with FileLock(self._folder / ".preparing"):
            if not (self._folder / PAGES_FILE).exists():
                write_record(self._folder, "vlm", training, every_page, job.base)
            write_conversations(
                self._work / "pages", every_page, job.prompt, job.settings.train_max_patches, job.workers
            )

    def _train(self, pages: TrainingPages) -> Any:
        settings = self._settings
        if checkpoint := find_checkpoint(self._work):
            check_checkpoint(checkpoint)
            self._say(f"Resuming from {checkpoint}.")
        arguments = configure_trainer(settings, self._work, len(pages.train), self._state)
        rows = read_conversations(self._work / "pages")
        # Small updates vanish in 16 bits, so only frozen weights are held in them.
        dtype = choose_dtype(self._state.device) if settings.train_lora else torch.float32
        trainer = SFTTrainer(
            model=vlm.load_model(self._job.base, dtype),
            args=arguments,
            train_dataset=datasets.Dataset.from_list([rows[page.id] for page in pages.train]),
            processing_class=self._processor,
            peft_config=_configure_lora(settings),
        )
        trainer.remove_callback(transformers.PrinterCallback)
        dev = [(page, rows[page.id]["images"][0]) for page in pages.dev]
        trainer.add_callback(Monitor(trainer, self._folder, self._job.prompt, dev))
        trainer.train(resume_from_checkpoint=str(checkpoint) if checkpoint else None)
        return trainer

    def _save(self, trainer: Any) -> None:
        """An adapter is merged in, so that the folder runs anywhere that its base does."""
        final = self._work / "final"
        if trainer.is_fsdp_enabled:
            trainer.accelerator.state.fsdp_plugin.set_state_dict_type("FULL_STATE_DICT")
        trainer.save_model(str(final))
        self._state.wait_for_everyone()
        if not self._state.is_main_process:
            return
        if self._settings.train_lora:
            model = PeftModel.from_pretrained(vlm.load_model(self._job.base, "auto"), final, torch_device="cpu")
            final = self._work / "merged"
            model.merge_and_unload().save_pretrained(final)
            self._processor.save_pretrained(final)
        # The configuration goes last, since it marks the model as finished.
        for path in sorted(final.iterdir(), key=lambda path: path.name == "config.json"):
            path.replace(self._folder / path.name)
        shutil.rmtree(self._work)

    def _say(self, message: str) -> None:
        if self._state.is_main_process:
            say(message)


class Monitor(TrainerCallback):  # type: ignore[misc, unused-ignore]
    def __init__(self, trainer: Any, folder: Path, prompt: str, dev: Sequence[tuple[Example, str]]) -> None:
        """`dev` has each page with the path of its image."""
        self._trainer, self._folder, self._prompt, self._dev = trainer, folder, prompt, list(dev)

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if state.global_step == 0:
            self._score_dev(state)
        self._started, self._first_step = time.monotonic(), state.global_step

    def on_log(self, args: Any, state: Any, control: Any, logs: dict[str, float], **_: Any) -> None:
        if state.is_world_process_zero and "loss" in logs:
            pace = (time.monotonic() - self._started) / (state.global_step - self._first_step)
            left = pace * (state.max_steps - state.global_step) / 60
            say(f"Step {state.global_step} of {state.max_steps}: loss {logs['loss']:.4f}, {left:,.0f} min left.")
            self._write_log(state)

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if control.should_save:
            self._score_dev(state)

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._trainer.accelerator.wait_for_everyone()
        if state.is_world_process_zero:
            write_checksums(Path(args.output_dir, f"checkpoint-{state.global_step}"), self._folder)

    def _score_dev(self, state: Any) -> None:
        """A mean over each language and type, and then of those, as `evaluate` takes it."""
        if not self._dev:
            return
        trainer, accelerator = self._trainer, self._trainer.accelerator
        trainer.model.eval()
        # Sharded weights need every device to read as many pages as the others.
        with (
            accelerator.split_between_processes(self._dev, apply_padding=True) as share,
            unwrap_model_for_generation(trainer.model_wrapped, accelerator) as model,
            accelerator.autocast(),
        ):
            scores = dict(gather_object([(page.id, self._score_page(model, page, image)) for page, image in share]))
        trainer.model.train()
        groups = defaultdict(list)
        for page, _ in self._dev:
            groups[page.language, page.document_type].append(scores[page.id])
        nls = fmean(map(fmean, groups.values()))
        state.log_history.append({"step": state.global_step, "dev_nls": nls})
        if state.is_world_process_zero:
            say(f"Step {state.global_step}: dev NLS {100 * nls:.1f} on {counted(len(self._dev), 'page')}.")

    def _score_page(self, model: Any, page: Example, path: str) -> float:
        processor = self._trainer.processing_class
        # An answer of twice the right length scores under a half, however it goes on.
        most_tokens = 2 * len(processor.tokenizer.encode(page.plain_text)) + 8
        with Image.open(path) as image:
            text = read_page(model, processor, self._prompt, image, most_tokens)[0]
        return score(page.plain_text, text, language=page.language).nls

    def _write_log(self, state: Any) -> None:
        """From the trainer's own history, so that a resumed run repeats no step."""
        (self._folder / LOG_FILE).write_text("".join(f"{json.dumps(row)}\n" for row in state.log_history))


def configure_trainer(settings: VlmSettings, folder: Path, pages: int, state: Any) -> SFTConfig:
    return SFTConfig(
        output_dir=str(folder),
        num_train_epochs=settings.epochs,
        per_device_train_batch_size=1,
        gradient_accumulation_steps=settings.batch // state.num_processes,
        learning_rate=settings.rate,
        lr_scheduler_type="cosine",
        completion_only_loss=True,
        max_length=None,  # TRL's own default cuts a page at 1,024 tokens
        activation_checkpointing=True,
        bf16=choose_dtype(state.device) == torch.bfloat16,
        use_cpu=settings.train_cpu,
        dataloader_num_workers=0 if settings.train_cpu else 2,
        dataloader_pin_memory=not settings.train_cpu,
        save_steps=min(settings.train_save_steps, math.ceil(pages / settings.batch)),
        save_total_limit=2,
        logging_steps=1,
        disable_tqdm=True,
        report_to="none",
        seed=settings.train_seed,
    )


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _describe_licence(base: str, licence: str) -> str:
    if not licence:
        return f"{base} states no licence. Look it up before you use or share the trained model, which inherits it."
    said = f"The trained model inherits the licence of {base}: {licence}."
    if licence == RESEARCH_LICENCE:
        said += " That allows research use only, whatever the pages' licences. For other uses, give --base another."
    return said


def _configure_lora(settings: VlmSettings) -> LoraConfig | None:
    rank = settings.train_lora_rank
    return LoraConfig(r=rank, lora_alpha=2 * rank, target_modules="all-linear") if settings.train_lora else None


def _check_disk(folder: Path, needed: int) -> None:
    free = shutil.disk_usage(next(path for path in (folder, *folder.parents) if path.exists())).free
    if needed > free:
        raise ChurroError(f"The checkpoints need {needed / GIB:.0f} GiB, and {folder} has {free / GIB:.0f} GiB free.")


def _end_with_launcher(launcher: psutil.Process) -> None:
    """Workers that outlived a killed command would keep its GPUs and its folder."""
    with suppress(psutil.NoSuchProcess):
        while launcher.is_running() and launcher.status() != psutil.STATUS_ZOMBIE:
            time.sleep(1)
    os._exit(1)


if __name__ == "__main__":
    main()
