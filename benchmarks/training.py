"""`train vlm` on one GPU, beside its own estimate. The model has the shape of Qwen2.5-VL 3B and random weights.

Options that are not listed here go to the command, such as --lora.
"""

import argparse
import random
import re
import string
import subprocess
import sys
import time
from itertools import pairwise
from pathlib import Path
from statistics import median

import torch
from PIL import Image

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from support.datasets import encode, page, write_dataset
from support.tiny_qwen import write_tiny_qwen

TEXT_3B = {
    "vocab_size": 151_936,
    "hidden_size": 2048,
    "intermediate_size": 11_008,
    "num_hidden_layers": 36,
    "num_attention_heads": 16,
    "max_position_embeddings": 128_000,
    "rope_parameters": {"rope_type": "default", "rope_theta": 1e6, "mrope_section": [16, 24, 24]},
}
VISION_3B = {
    "depth": 32,
    "hidden_size": 1280,
    "intermediate_size": 3420,
    "num_heads": 16,
    "out_hidden_size": 2048,
    "fullatt_block_indexes": [7, 15, 23, 31],
}
WIDTHS, HEIGHT = (1650, 2100), 2500  # over the limit of 5,120 patches
BATCH = 2


def write_pages(folder: Path, pages: int, tokens: int) -> None:
    """No two have the same shape, since a GPU gains by a repeated one."""
    chance = random.Random(0)

    def row(number: int) -> dict:
        text = "".join(chance.choices(string.ascii_lowercase, k=tokens - number))
        scan = Image.frombytes("L", (25, 35), chance.randbytes(25 * 35)).resize((chance.randint(*WIDTHS), HEIGHT))
        return page(f"p{number}", text, image={"bytes": encode(scan, "JPEG"), "path": "scan.jpg"})

    write_dataset(folder, train=list(map(row, range(pages))))


def used_gib() -> float:
    query = "nvidia-smi", "--id=0", "--query-gpu=memory.used", "--format=csv,noheader,nounits"
    return int(subprocess.check_output(query)) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="keeps the model of 7 GB and the results")
    parser.add_argument("--steps", type=int, default=6)
    parser.add_argument("--tokens", type=int, default=2000, help="of text on each page")
    parser.add_argument("--unsaved", action="store_true", help="stop before the last step, which writes a checkpoint")
    arguments, options = parser.parse_known_args()

    base, run = arguments.folder / "base", arguments.folder / f"run-{time.time_ns()}"
    if not base.exists():
        with torch.device("cuda"):
            write_tiny_qwen(base, TEXT_3B, VISION_3B, tie_word_embeddings=True, dtype="bfloat16")
        torch.cuda.empty_cache()
    write_pages(run / "pages", arguments.steps * BATCH, arguments.tokens)
    command = [sys.executable, "-c", "from churro_ds.cli.main import main; main()", "train", "vlm", "--offline"]
    command += ["--base", base, "--dataset", run / "pages", "--to", run / "model", "--epochs=1", f"--batch={BATCH}"]
    before, peak, steps = used_gib(), 0.0, []
    with subprocess.Popen([*command, *options], stderr=subprocess.PIPE, text=True) as process:
        for line in process.stderr:
            print(line, end="", flush=True)
            if re.match(r"Step \d+ of", line):
                steps.append(time.perf_counter())
                peak = max(peak, used_gib() - before)  # torch keeps what it has taken
                if arguments.unsaved and len(steps) == arguments.steps - 1:
                    process.kill()
    if len(steps) < 2 or process.returncode > 0:
        sys.exit("The training failed.")
    seconds = median(later - earlier for earlier, later in pairwise(steps)) / BATCH
    print(f"It took {peak:.1f} GiB and {seconds:.2f} s a page.")


if __name__ == "__main__":
    main()
