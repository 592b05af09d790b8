"""Running a command and measuring all its processes together."""

import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

CHURRO = Path(sys.executable).with_name("churro-ds")
OCR_MODELS = Path(sys.prefix) / "ocr-models"  # `make install` lays them out

_SAMPLE_SECONDS = 0.25


@dataclass(frozen=True)
class Usage:
    seconds: float
    cpu_seconds: float
    peak_mb: float  # resident memory of the command and its children together
    own_peak_mb: float  # of the command's process alone

    def row(self, name: str) -> str:
        if self.seconds < 2:  # too short for its memory to be sampled
            return f"| {name} | {self.seconds:.2f} | {self.cpu_seconds:.1f} | | |"
        return (
            f"| {name} | {self.seconds:.1f} | {self.cpu_seconds:.1f} | {self.peak_mb:,.0f} | {self.own_peak_mb:,.0f} |"
        )


HEADER = "| Run | Seconds | CPU seconds | Peak MB | In the first process |\n|---|---:|---:|---:|---:|"


def machine() -> str:
    memory = psutil.virtual_memory().total / 2**30
    return f"{os.cpu_count()} cores ({platform.machine()}), {memory:.0f} GiB, Python {platform.python_version()}"


def measure(*command: str | Path, cwd: Path, env: dict[str, str] | None = None) -> Usage:
    peak, own_peak, start = 0, 0, time.perf_counter()
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(command, cwd=cwd, stdout=log, stderr=log, env={**os.environ, **(env or {})})
        root, sampled = psutil.Process(process.pid), 0.0
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            if time.perf_counter() - sampled > _SAMPLE_SECONDS:
                sampled = time.perf_counter()
                with suppress(psutil.Error):
                    sizes = [each.memory_info().rss for each in [root, *root.children(recursive=True)]]
                    peak, own_peak = max(peak, sum(sizes)), max(own_peak, sizes[0])
            time.sleep(0.01)
        seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(ended[1])
        if process.returncode:
            log.seek(0)
            sys.exit(f"{command[0]} failed:\n{log.read()[-3000:]}")
    return Usage(seconds, ended[2].ru_utime + ended[2].ru_stime, peak / 1e6, own_peak / 1e6)


@dataclass(frozen=True)
class Built:
    usage: Usage
    seconds: dict[str, float]
    pages_computed: dict[str, int]
    kept: int

    def stages(self) -> str:
        return ", ".join(f"{name} {value:.1f}" for name, value in self.seconds.items())


def best_of(repeats: int, *command: str | Path, cwd: Path) -> Usage:
    return min((measure(*command, cwd=cwd) for _ in range(repeats)), key=lambda usage: usage.seconds)


def report(label: str, usage: Usage) -> Usage:
    print(usage.row(label), flush=True)
    return usage


def build(folder: Path, *arguments: str | Path, audit: str = "off") -> Built:
    """`churro-ds build` with its workspace and output in `folder`."""
    folder.mkdir(exist_ok=True)
    options = "--offline", "--audit", audit, "--ocr-models", OCR_MODELS, "--timings", "timings.json"
    usage = measure(CHURRO, "build", *arguments, *options, cwd=folder)
    manifest = json.loads((folder / "churro-ds" / "manifest.json").read_bytes())
    timings = json.loads((folder / "timings.json").read_bytes())
    return Built(usage, **timings, kept=sum(shard["rows"] for shard in manifest["shards"]))


def through_each_door(pages: Path, folder: Path, size: str = "") -> tuple[Usage, Usage]:
    """The same first build from Python, and as Dagster's own materialisation."""
    variables = {"CHURRO_DS_SOURCES": str(pages), "CHURRO_DS_AUDIT": "off", "CHURRO_DS_OFFLINE": "1"}
    for name in ("python", "dagster"):
        (folder / name).mkdir()
    shutil.copy(Path(__file__).resolve().parents[1] / "dagster.yaml", folder / "dagster")
    script = sys.executable, "-c", "import churro_ds; churro_ds.build()"
    selection = "-m", "churro_ds.dagster_project.definitions", "--select", "handwritten/*"
    materialize = CHURRO.with_name("dagster"), "asset", "materialize", *selection
    home = {"DAGSTER_HOME": str(folder / "dagster")}
    return (
        report(f"`churro_ds.build`{size}", measure(*script, cwd=folder / "python", env=variables)),
        report(
            f"`dagster asset materialize`{size}", measure(*materialize, cwd=folder / "dagster", env=variables | home)
        ),
    )
