"""Small corpora, and builds of them in this process or another."""

import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path

import pyarrow.parquet as pq
from click.testing import CliRunner
from PIL import Image, ImageDraw, ImageFont

from churro_ds.cli.main import main

PROGRAMS = Path(sys.executable).parent
PAGE_SIZE = (960, 1280)
WORDS = (  # noqa: SIM905
    "the and of which river bridge harvest merchant letter window morning silver garden mountain parish register "
    "carried brought written answered received witness yesterday between against through without candle horse"
).split()


def prose(seed, lines=8):
    chance = random.Random(str(seed))
    return [" ".join(chance.choices(WORDS, k=8)) for _ in range(lines)]


def write_scan(path, seed=None, size=(96, 128)):
    path.parent.mkdir(parents=True, exist_ok=True)
    noise = Image.frombytes("L", (24, 32), random.Random(str(seed or path)).randbytes(24 * 32))
    noise.resize(size).save(path)
    return path


def _draw_scan(path, lines, size):
    """Gives where each line ends."""
    scan, font = Image.new("L", PAGE_SIZE, 235), ImageFont.load_default(24)
    for number, line in enumerate(lines):
        ImageDraw.Draw(scan).text((93, 104 + 50 * number), line, 30, font)
    path.parent.mkdir(parents=True, exist_ok=True)
    scan.resize(size or PAGE_SIZE).save(path)
    return [96 + round(font.getlength(line)) for line in lines]


def write_page(folder, name, lines=None, size=None, suffix=".png"):
    """A PAGE file and its scan, which follow from the folder's name and the page's.

    The scan shows the text. Where the audit is off nothing reads it, so it is a small patch of noise, which is quicker.
    """
    seed, scan = f"{folder.name}/{name}", folder / f"{name}{suffix}"
    lines = prose(seed) if lines is None else lines
    if os.environ.get("CHURRO_DS_AUDIT") == "off":
        write_scan(scan, seed, size or (96, 128))
        ends = [870] * len(lines)
    else:
        ends = _draw_scan(scan, lines, size)
    rows = "".join(
        f'<TextLine id="l{n}"><Coords points="90,{top} {end},{top} {end},{top + 40} 90,{top + 40}"/>'
        f"<TextEquiv><Unicode>{line}</Unicode></TextEquiv></TextLine>"
        for n, (line, end) in enumerate(zip(lines, ends, strict=True))
        for top in [100 + 50 * n]
    )
    path = folder / f"{name}.xml"
    path.write_text(
        '<PcGts xmlns="http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15">'
        f'<Page imageFilename="{scan.name}" imageWidth="960" imageHeight="1280">'
        f'<TextRegion id="r">{rows}</TextRegion></Page></PcGts>',
        encoding="utf-8",
    )
    return path


def write_corpus(folder, pages, **options):
    for number in range(pages):
        write_page(folder, f"{number:03}", **options)
    return folder


def churro(*arguments, status=0):
    result = CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def build(*arguments):
    """Build in the current folder, and say how many pages each stage had to compute."""
    churro("build", *arguments, "--timings", "timings.json")
    work = json.loads(Path("timings.json").read_text())["pages_computed"]
    return {stage: pages for stage, pages in work.items() if pages}


def start(program, *arguments, **options):
    command = [PROGRAMS / program, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)


def wait_until(is_done, process=None, seconds=240):
    deadline = time.monotonic() + seconds
    while not is_done():
        assert process is None or process.poll() is None, process.communicate()[0]
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


def rows(out="churro-ds"):
    return [
        {**row, "split": shard.name.partition("-")[0]}
        for shard in sorted(Path(out, "data").glob("*.parquet"))
        for row in pq.read_table(shard).to_pylist()
    ]


def splits(out="churro-ds"):
    return {row["example_id"]: row["split"] for row in rows(out)}


def dropped(out="churro-ds"):
    return pq.read_table(Path(out, "dropped.parquet")).to_pylist()


def manifest(out="churro-ds"):
    return json.loads(Path(out, "manifest.json").read_text(encoding="utf-8"))


def files_of(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


class InProcess:
    """A pool whose work a test can patch."""

    workers = 1

    def __init__(self, _):
        pass

    def map(self, function, tasks):
        return ((task, function(task)) for task in tasks)
