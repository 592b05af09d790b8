"""The program that runs in kraken's environment, where churro-ds need not be installed.

python kraken_runner.py ketos ARGUMENT...       kraken's own command
python kraken_runner.py convert MODEL FOLDER    a checkpoint or weights, to the files that the `lines` engine runs
python kraken_runner.py device NAME             fails unless torch can use the device
"""

import json
import os
import sys
import threading
import warnings
from pathlib import Path
from typing import Any

import torch


def convert(model: Path, folder: Path) -> None:
    from kraken.lib.vgsl import TorchVGSLModel
    from kraken.models.convert import convert_models
    from kraken.models.loaders import load_models

    try:
        weights = convert_models([model], folder / "kraken.safetensors")
        [network] = load_models(weights, tasks=["recognition"])
    except Exception as error:  # torch, safetensors and Core ML share no narrower base
        sys.exit(" ".join(str(error).split())[:300] or type(error).__name__)
    if not isinstance(network, TorchVGSLModel) or any(len(labels) > 1 for labels in network.codec.l2c):
        sys.exit("only VGSL networks with one label to a letter are supported")
    _, channels, height, width = network.input
    if channels != 1 or width or height < 2:
        sys.exit("only networks that read grey lines of any length are supported")

    class Probabilities(torch.nn.Module):  # type: ignore[misc, unused-ignore]
        def __init__(self) -> None:
            super().__init__()
            self.layers = network.nn

        def forward(self, line: Any) -> Any:
            return self.layers(line)[0].squeeze(2).transpose(1, 2).softmax(2)

    sample, module = torch.zeros(1, 1, height, 8 * height), Probabilities().eval()
    alphabet = [network.codec.l2c.get((label,), "") for label in range(module(sample).shape[2])]
    with warnings.catch_warnings(action="ignore"):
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
        from kraken.ketos import cli

        # An LSTM's gradients fall into numbers so small that a CPU handles them many times more slowly.
        torch.set_flush_denormal(True)
        cli(sys.argv[2:], prog_name="ketos")
