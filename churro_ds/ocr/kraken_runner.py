"""The program that runs in kraken's environment, where churro-ds need not be installed.

python kraken_runner.py ketos ARGUMENT...       kraken's own command; it prints its progress as JSON, and all else
                                                goes to standard error
python kraken_runner.py convert MODEL FOLDER    a checkpoint or weights, to the files that the `lines` engine runs;
                                                it prints the network's class
python kraken_runner.py device NAME             fails unless torch can use the device
"""

import json
import os
import sys
import threading
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
from torch.utils.data import DataLoader

_WIDTH_STEP = 16  # pixels
_RISING, _FALLING = 0.03, 0.6  # shares of a run


def convert(model: Path, folder: Path) -> None:
    from kraken.lib.ppocr import PPOCRv6Model
    from kraken.lib.vgsl import TorchVGSLModel
    from kraken.models.convert import convert_models
    from kraken.models.loaders import load_models

    try:
        weights = convert_models([model], folder / "kraken.safetensors")
        [network] = load_models(weights, tasks=["recognition"])
    except Exception as error:  # torch, safetensors and Core ML share no narrower base
        sys.exit(" ".join(str(error).split())[:300] or type(error).__name__)
    if not isinstance(network, TorchVGSLModel | PPOCRv6Model) or any(len(labels) > 1 for labels in network.codec.l2c):
        sys.exit("only VGSL and PP-OCRv6 networks with one label to a letter are supported")
    _, channels, height, width = network.input
    if width or height < 2:
        sys.exit("only networks that read lines of any length are supported")

    class Probabilities(torch.nn.Module):  # type: ignore[misc, unused-ignore]
        def __init__(self) -> None:
            super().__init__()
            self.layers = network.nn

        def forward(self, line: Any) -> Any:
            # Lines are grey in training too, whatever the network takes.
            return self.layers(line.repeat(1, channels, 1, 1))[0].squeeze(2).transpose(1, 2).softmax(2)

    sample, module = torch.zeros(1, 1, height, 8 * height), Probabilities().eval()
    alphabet = [network.codec.l2c.get((label,), "") for label in range(module(sample).shape[2])]
    pool = torch.nn.functional.avg_pool2d

    def pool_with_fixed_size(features: Any, kernel_size: Any) -> Any:
        """PP-OCRv6 pools over the height that it finds, and ONNX needs that as a number. It never varies."""
        return pool(features, [int(side) for side in kernel_size])

    with warnings.catch_warnings(action="ignore"), patch("torch.nn.functional.avg_pool2d", pool_with_fixed_size):
        torch.onnx.export(
            module,
            (sample,),
            folder / "inference.onnx",
            input_names=["line"],
            output_names=["probabilities"],
            dynamic_axes={"line": {3: "width"}, "probabilities": {1: "frames"}},
            dynamo=False,
        )
    description = {"format_version": 1, "height": height, "alphabet": alphabet}
    (folder / "recogniser.json").write_text(json.dumps(description), encoding="utf-8")
    print(type(network).__name__)


class WidthBatches:
    """Batches of lines of about one width, so that little time goes into padding."""

    def __init__(self, shapes: list[float], size: int) -> None:
        self._shapes, self._size = torch.tensor(shapes), size

    def __len__(self) -> int:
        return -(-len(self._shapes) // self._size)

    def __iter__(self) -> Iterator[list[int]]:
        batches = (self._shapes * torch.empty_like(self._shapes).uniform_(1, 1.1)).argsort().split(self._size)
        return (batches[number].tolist() for number in torch.randperm(len(batches)))


def collate_distorted(samples: list[Any]) -> Any:
    """Stretches, shifts, slants and fades a batch, as crops and inks differ. kraken's augmentation is slower."""
    from kraken.lib.dataset import collate_sequences

    batch = collate_sequences(samples)
    count, channels, height, width = batch["image"].shape

    def around(middle: float, reach: float) -> Any:
        return torch.empty(count).uniform_(middle - reach, middle + reach)

    # Few distinct widths, since torch prepares its kernels anew for each.
    stretched = _WIDTH_STEP * max(1, round(width * float(around(1.02, 0.12)[0]) / _WIDTH_STEP))
    across = around(1, 0), around(0, 0.1 * height / width), around(0, 0)
    down = around(0, 0.05), around(1.02, 0.12), around(0, 0.08)
    matrices = torch.stack([*across, *down], dim=1).view(count, 2, 3)
    grid = torch.nn.functional.affine_grid(matrices, [count, channels, height, stretched], align_corners=False)
    lines = torch.nn.functional.grid_sample(batch["image"], grid, padding_mode="border", align_corners=False)
    return batch | {"image": (lines * around(1, 0.3).view(-1, 1, 1, 1)).clamp(0, 1)}


def adapt_vgsl_training() -> None:
    """kraken batches lines of any widths, and masks the padding in a way that is slow on a CPU."""
    from kraken.lib.dataset import collate_sequences, recognition
    from kraken.lib.vgsl import TorchVGSLModel
    from kraken.train.vgsl import VGSLRecognitionDataModule, VGSLRecognitionModel

    def train_dataloader(self: Any) -> Any:
        shapes = [box[2] / box[3] for _, box in self.train_set.dataset._images]
        batches = WidthBatches(shapes, self.trainer.lightning_module.hparams.config.batch_size)
        workers = self.hparams.data_config.num_workers
        return DataLoader(self.train_set, batch_sampler=batches, num_workers=workers, collate_fn=collate_distorted)

    def forward(self: Any, lines: Any, _: Any = None) -> Any:
        output = self.nn(lines, None)[0]
        return output, torch.full((len(output),), output.shape[3])

    def on_train_batch_start(self: Any, *_: Any) -> None:
        """The rate rises, holds and falls. kraken's schedules move once an epoch, and a run may have only one."""
        done = (self.global_step + 0.5) / (self.trainer.max_epochs * self.trainer.num_training_batches)
        for group in self.trainer.optimizers[0].param_groups:
            group["lr"] = self.hparams.config.lrate * min(done / _RISING, 1, (1 - done) / _FALLING)

    VGSLRecognitionDataModule.train_dataloader = train_dataloader
    VGSLRecognitionDataModule.val_dataloader = lambda self: DataLoader(self.val_set, collate_fn=collate_sequences)
    VGSLRecognitionModel.on_train_batch_start = on_train_batch_start
    TorchVGSLModel.forward = forward
    recognition.is_bitonal = lambda _: False  # it sorts every pixel, and a scaled line is grey


def train(arguments: list[str]) -> None:
    reports = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)

    from kraken.ketos import cli
    from lightning.pytorch.callbacks import ProgressBar

    class Reporter(ProgressBar):  # type: ignore[misc, unused-ignore]
        def on_train_start(self, trainer: Any, _: Any) -> None:
            self.first = trainer.global_step

        def on_train_batch_end(self, trainer: Any, *_: Any) -> None:
            total, accuracy = (
                trainer.max_epochs * trainer.num_training_batches,
                trainer.callback_metrics.get("val_metric"),
            )
            report = trainer.global_step - self.first, total - self.first, trainer.current_epoch + 1
            print(json.dumps([*report, None if accuracy is None else float(accuracy)]), file=reports, flush=True)

    adapt_vgsl_training()
    # An LSTM's gradients fall into numbers so small that a CPU handles them many times more slowly.
    torch.set_flush_denormal(True)
    if "cpu" in arguments:  # kraken compiles PP-OCRv6, which on a CPU needs a C++ compiler
        torch.compiler.set_stance("force_eager")
    with patch("kraken.lib.progress.KrakenTrainProgressBar", lambda **_: Reporter()):
        cli(arguments, prog_name="ketos")


def end_with_parent() -> None:
    """Input closes with the command. A run that outlived a killed one would write into the folder of the next."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=end_with_parent, daemon=True).start()
    if sys.argv[1] == "convert":
        convert(*map(Path, sys.argv[2:]))
    elif sys.argv[1] == "device":
        torch.zeros(1, device=sys.argv[2])
    else:
        train(sys.argv[2:])
