"""`train lines`: training a line recogniser with kraken, on synthetic lines and then on rounds of real ones."""

import json
import math
import re
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace
from PIL import Image

from churro_ds.common.digests import digest_files
from churro_ds.common.errors import ChurroError
from churro_ds.common.progress import Progress
from churro_ds.common.storage import write_atomically
from churro_ds.common.wording import counted
from churro_ds.dataset.contamination import PAGES_FILE, RECORD_FILE, write_record
from churro_ds.dataset.reader import Dataset, Example
from churro_ds.exports.synthetic import SyntheticText, write_synthetic
from churro_ds.ocr.files import DESCRIPTION_FILE, ModelFiles
from churro_ds.ocr.kraken import Kraken, install_kraken
from churro_ds.ocr.recognisers import RecogniserModel
from churro_ds.ocr.trained import PADDING
from churro_ds.pipeline.pool import LocalPool
from churro_ds.project.settings import LineSettings
from churro_ds.training.line_images import NoLinesError, align_again, write_split
from churro_ds.training.model_card import Step, write_card
from churro_ds.training.run import WORK_FOLDER, TrainingPages, choose_pages, describe_training, has_begun, locked

WEIGHTS_FILE = "kraken.safetensors"
_MOST_DEV_PAGES = 30
# Print needs less of a network than handwriting, and this one trains three times as fast.
_PRINT_NETWORK = "[1,40,0,1 Cr6,6,24,2,2 Mp2,2 Gn4 Cr3,3,64 Mp2,1,2,1 Gn8 S1(1x0)1,3 Lbx112 Do0.1]"
_HANDWRITING_NETWORK = (
    "[1,48,0,1 Cr3,3,16 Gn4 Mp2,2 Cr3,3,32 Gn8 Mp2,2 Cr3,3,48 Gn8 Mp2,1,2,1 S1(1x0)1,3 Lbx128 Do0.2 Lbx128 Do0.2]"
)
# A new network converges after this many images, which the steps share. Many more would overfit transcription errors.
_IMAGES_TO_SEE = 40_000
_IMAGES_TO_PREPARE = 10_000  # of those, for a step that only readies the model for the next
_EPOCH_RANGE = 3, 50
# PP-OCRv6 normalises over a batch, so it needs several lines in one, and small steps keep what a large model knows.
_PPOCR_DEFAULTS = {"train_batch": 8, "train_rate": 1e-4}
_PPOCR_WIDEST = 8192  # pixels; one stray outline must not make every batch that wide
# kraken counts epochs from 0, and adds `-v1` to a name that is taken.
_CHECKPOINT_NAME = re.compile(r"checkpoint_(?P<epoch>\d+)-(?P<accuracy>-?[\d.]+|-inf)(-v\d+)?\.ckpt")
_FEWEST_LINES = 20  # from which a new network learns anything
_SYNTHETIC_DEV = 100  # lines, where no dev page has a placed one
_SYNTHETIC_TO_REAL = 0.2  # kept among the real lines, so that rare characters are not forgotten


class _Checkpoint(NamedTuple):
    path: Path
    epochs: int  # that it has done
    accuracy: float  # on the dev lines


def train_lines(dataset: Dataset, settings: LineSettings, models: ModelFiles, workers: int, progress: Progress) -> None:
    pages = choose_pages(dataset, settings, _MOST_DEV_PAGES)
    if not pages.dev:
        raise ChurroError(
            f"{dataset.location} has no dev page like the train pages, and the best epoch is chosen on those. "
            "Build it with --dev-pages."
        )
    placed = _count_lines(dataset, "train", pages.train), _count_lines(dataset, "dev", pages.dev)
    _check_enough(dataset, settings, *placed)
    text = SyntheticText(dataset, pages.train, settings, progress.say) if settings.train_synthetic else None
    if not text and (settings.lexicon or settings.fonts):
        progress.say("Without --synthetic, training uses neither a lexicon nor fonts.")
    kraken = Kraken(settings.kraken_python or (install_kraken(progress.say) if settings.install_kraken else None))
    kraken.check_device(settings.train_device)
    base = _find_base(settings.train_base) if settings.train_base else None
    folder = settings.train_to.expanduser().resolve()
    work = folder / WORK_FOLDER
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        # Converting also checks the file. kraken would load a checkpoint into its own default network.
        is_ppocr = base and kraken.convert(base, scratch, "Give --base another.")
        if is_ppocr:
            unset = {name: value for name, value in _PPOCR_DEFAULTS.items() if getattr(settings, name) is None}
            settings = settings.model_copy(update=unset)
        if not settings.train_network:
            is_print = all(page.document_type != "handwriting" for page in pages.train)
            settings = settings.model_copy(
                update={"train_network": _PRINT_NETWORK if is_print else _HANDWRITING_NETWORK}
            )
        training = describe_training(
            dataset,
            settings,
            pages,
            settings.train_base,
            digest_files([base]) if base else "",
            network=None if base else settings.train_network,
            **_describe_synthetic(settings, text),
        )
        training = replace(training, base_licence=settings.train_base_licence)
        has_begun(folder, training)
        stack.enter_context(locked(folder))
        if (folder / DESCRIPTION_FILE).exists():
            progress.say(f"{folder} is already trained.")
            return
        if not (folder / PAGES_FILE).exists():
            write_record(folder, "lines", training, [*pages.train, *pages.dev], _find_parent(base))
        trainer = _Trainer(kraken, settings, work, scratch if base else None, bool(is_ppocr), workers, progress)
        best = trainer.run(pages, text, models, *map(bool, placed))
        write_card(folder, pages, trainer.steps, best, work / "dev")
        # The description goes last, since it marks the model as finished.
        for path in sorted(best.model.iterdir(), key=lambda path: path.name == DESCRIPTION_FILE):
            write_atomically(folder / path.name, path.read_bytes())
        progress.say(
            f"Kept the model from {best.name}. {folder / 'README.md'} says what it has seen and how it scores."
        )
        shutil.rmtree(work)


def _count_lines(dataset: Dataset, split: str, pages: Sequence[Example]) -> int:
    chosen = {page.id for page in pages}
    return sum(line.row_id in chosen for line in dataset.examples(split, as_lines=True))


def _check_enough(dataset: Dataset, settings: LineSettings, train: int, dev: int) -> None:
    if settings.train_synthetic or (settings.train_base and settings.train_rounds):
        return
    if not dev or train < (1 if settings.train_base else _FEWEST_LINES):
        raise ChurroError(
            f"Too few lines of {dataset.location} have outlines to train on: {train:,} in train and {dev:,} in dev. "
            "Build it with more pages and with alignment on, or give --synthetic 8000 --rounds 1."
        )


def _describe_synthetic(settings: LineSettings, text: SyntheticText | None) -> dict[str, object]:
    if text is None:
        return {}
    lexicon = settings.lexicon and {
        "name": settings.lexicon.name,
        "digest": digest_files([settings.lexicon]),
        "licence": settings.lexicon_licence,
    }
    return {"fonts": {font.path.name: digest_files([font.path]) for font in text.fonts}, "lexicon": lexicon}


@dataclass
class _Trainer:
    """Each step has a folder in `work`, and one that has its result is not run again."""

    kraken: Kraken
    settings: LineSettings
    work: Path
    base: Path | None  # a folder as `Kraken.convert` writes it
    is_ppocr: bool
    workers: int
    progress: Progress
    steps: list[Step] = field(default_factory=list)

    @property
    def _best(self) -> Step | None:
        return max(self.steps, key=lambda step: (step.has_real_dev, step.accuracy), default=None)

    @property
    def _start(self) -> Path | None:
        return self._best.model if self._best else self.base

    def run(
        self, pages: TrainingPages, text: SyntheticText | None, models: ModelFiles, has_train: bool, has_dev: bool
    ) -> Step:
        least, synthetic = self.settings.train_min_confidence, []
        cut = partial(
            write_split,
            detector=models.detector,
            workers=self.workers,
            progress=self.progress,
            min_confidence=least,
            cache=self.work / "detected",
        )
        if text:
            synthetic = self._render(text, self.settings.train_synthetic + _SYNTHETIC_DEV * (not has_dev))
            dev = cut(self.work / "dev", pages.dev) if has_dev else [synthetic.pop() for _ in range(_SYNTHETIC_DEV)]
            self._fit(
                "synthetic lines", self.work / "synthetic", synthetic, dev, has_real_dev=has_dev, is_preparing=True
            )
        for number in range(0 if has_train and has_dev else 1, self.settings.train_rounds + 1):
            folder, realign = self.work / f"round-{number}" if number else self.work, None
            if number:
                model = RecogniserModel("kraken", str(self._start), f"round {number}")
                realign = partial(align_again, models, model, least or 0)
            try:
                real = cut(folder / "train", pages.train, realign=realign)
                # The dev lines are cut once, so that every step has the same measure.
                dev = cut(self.work / "dev", pages.dev, realign=None if has_dev else realign)
            except NoLinesError as error:
                if not self.steps:
                    raise
                self.progress.say(f"The rounds end. {error}")
                break
            if not self._start and (lines := sum(path.endswith("_outlined.png") for path in real)) < _FEWEST_LINES:
                raise NoLinesError(
                    f"Only {lines} train line(s) are left, too few for a new network. Lower any --min-confidence, "
                    "or add --synthetic 8000 --rounds 1, and give --to a new folder."
                )
            train = real + synthetic[: int(_SYNTHETIC_TO_REAL * len(real))]
            name, is_preparing = f"round {number}" if number else "real lines", number == 0 < self.settings.train_rounds
            self._fit(name, folder, train, dev, has_real_dev=True, is_preparing=is_preparing)
            if number and self._best is not self.steps[-1]:
                self.progress.say("The rounds end, since dev did not improve.")
                break
        assert self._best is not None
        return self._best

    def _render(self, text: SyntheticText, count: int) -> list[str]:
        folder, done = self.work / "synthetic/train", self.work / "synthetic/rendered"
        if not done.exists():
            with self.progress.task("rendering lines") as update:
                pool = LocalPool(self.workers)
                write_synthetic(folder, text, count, self.settings.train_seed, pool, lambda done: update(done, count))
            done.touch()
        return [str(path) for path in sorted(folder.glob("*/*.png"), key=lambda path: path.name)]

    def _fit(
        self, name: str, folder: Path, train: list[str], dev: list[str], *, has_real_dev: bool, is_preparing: bool
    ) -> None:
        settings, result = self.settings, folder / "accuracy"
        if not result.exists():
            epochs = settings.train_epochs or _choose_epochs(len(train), settings, is_preparing=is_preparing)
            self.progress.say(
                f"{name.capitalize()}: training for {counted(epochs, 'epoch')} on {counted(len(train), 'line')}."
            )
            for listing, paths in (("training.txt", train), ("evaluation.txt", dev)):
                write_atomically(folder / listing, "".join(f"{path}\n" for path in paths).encode())
            network: list[object] = ["--spec", settings.train_network]
            if start := self._start:
                network = ["--load", start / WEIGHTS_FILE, "--resize", "union"]
                if self.is_ppocr:
                    steps = epochs * math.ceil(len(train) / settings.batch)
                    network += _ppocr_options(start, [*train, *dev], steps, self.progress)
                    network += ["--schedule", "cosine", "--cos-max", epochs, "--cos-min-lr", settings.rate / 100]
            self._run_epochs(name, network, folder, epochs)
            best = max(_list_checkpoints(folder), key=lambda checkpoint: checkpoint.accuracy)
            self.kraken.convert(best.path, folder / "final", "Delete it and run the command again.")
            write_atomically(result, str(best.accuracy).encode())
        self.steps.append(Step(name, folder / "final", len(train), float(result.read_text()), has_real_dev))
        self.progress.say(f"{name.capitalize()}: {self.steps[-1].score}.")

    def _run_epochs(self, name: str, network: Sequence[object], work: Path, epochs: int) -> None:
        kraken, settings, workers, progress = self.kraken, self.settings, self.workers, self.progress
        last = max(_list_checkpoints(work), key=lambda checkpoint: checkpoint.epochs, default=None)
        if last and last.epochs == epochs:
            return
        loaders = 0 if settings.train_device == "cpu" else workers
        machine = ["--device", settings.train_device, "--threads", workers, "--workers", loaders]
        if last:
            kraken.convert(last.path, work / "final", "Delete it, and the same command goes on from the epoch before.")
            progress.say(f"Resuming after epoch {last.epochs}.")
            options: list[object] = ["--resume", last.path]
        else:
            options = [
                *network,
                *(
                    "--training-data",
                    work / "training.txt",
                    "--evaluation-data",
                    work / "evaluation.txt",
                    "--format-type",
                    "path",
                ),
                # As `baselines`, kraken scales each image and does not dewarp it, and so must the engine.
                *("--linetype", "baselines", "--pad", PADDING, "--normalization", "NFD"),
                *("--batch-size", settings.batch, "--lrate", settings.rate, "--quit", "fixed", "--epochs", epochs),
            ]
        arguments = [*machine, "--seed", settings.train_seed, "train", "--output", work / "checkpoints", *options]
        reports, status = kraken.train(arguments, work / "kraken.log"), name
        next(reports, None)  # so that kraken's start does not count towards the time left
        with progress.task(lambda: status) as update:
            for report in reports:
                score = "" if report.accuracy is None else f", dev CER {1 - report.accuracy:.1%}"
                status = f"{name}, epoch {report.epoch} of {epochs}{score}"
                update(report.done, report.total)


def _choose_epochs(images: int, settings: LineSettings, *, is_preparing: bool) -> int:
    """Most of the time goes to the last steps, which have the most real lines."""
    left = _IMAGES_TO_SEE - _IMAGES_TO_PREPARE * (bool(settings.train_synthetic) + bool(settings.train_rounds))
    sharing = 2 if settings.train_rounds > 1 else 1  # later rounds are seldom reached
    epochs = _IMAGES_TO_PREPARE / images if is_preparing else max(left / images, _EPOCH_RANGE[0]) / sharing
    return min(max(round(epochs), 1), _EPOCH_RANGE[1])


def _find_base(name: str) -> Path:
    path = Path(name).expanduser().resolve()
    weights = path / WEIGHTS_FILE if path.is_dir() else path
    if not weights.is_file():
        raise ChurroError(f"There is no {weights}. Give --base a folder from `train lines`, or a kraken model's file.")
    return weights


def _find_parent(weights: Path | None) -> Path | None:
    """The folder whose record covers these weights, which may be one of its checkpoints."""
    return (
        next((folder for folder in weights.parents[:4] if (folder / RECORD_FILE).is_file()), None) if weights else None
    )


def _ppocr_options(base: Path, images: Sequence[str], steps: int, progress: Progress) -> list[str]:
    """kraken pads every line to one width and silently skips a wider one. Its own warm-up outlasts a small run."""
    height = json.loads((base / DESCRIPTION_FILE).read_bytes())["height"]
    widths = []
    for path in images:
        with Image.open(path) as image:
            widths.append(math.ceil(image.width * height / image.height) + 2 * PADDING)
    if too_wide := sum(width > _PPOCR_WIDEST for width in widths):
        progress.say(f"Left out: {counted(too_wide, 'line')} over {_PPOCR_WIDEST // height} times as wide as high.")
    widest = max((width for width in widths if width <= _PPOCR_WIDEST), default=_PPOCR_WIDEST)
    return ["--max-width", str(widest), "--warmup", str(min(steps // 10, 1000))]


def _list_checkpoints(work: Path) -> list[_Checkpoint]:
    names = ((path, _CHECKPOINT_NAME.fullmatch(path.name)) for path in sorted((work / "checkpoints").glob("*.ckpt")))
    return [_Checkpoint(path, int(name["epoch"]) + 1, float(name["accuracy"])) for path, name in names if name]
