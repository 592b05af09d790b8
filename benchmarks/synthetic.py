"""`export synthetic` against Tesseract's text2image and TRDG, in CPU time with each program's start.

    python benchmarks/synthetic.py DATASET FONT_FILE [TRDG] [--lines N]

TRDG is the `trdg` command of an environment of its own, with Pillow below 10. All three draw the same texts in the same
font at about 32 pixels to the em, degrade them, and write images and texts. text2image writes black-and-white pages
with a box file, which are fitted to the lines here. Cutting them into lines is left out, which favours it.
"""

import argparse
import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import machine, measure
from PIL import ImageFont

EM = 32  # pixels; the mean of ours
MARGIN = 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("font", type=Path)
    parser.add_argument("trdg", type=Path, nargs="?")
    parser.add_argument("--lines", type=int, default=10_000)
    arguments = parser.parse_args()
    font, lines = arguments.font.resolve(), str(arguments.lines)
    print(machine())
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        command = Path(sys.executable).with_name("churro-ds"), "export", "synthetic", "--workers", "1", "--to", "ours"
        ours = measure(
            *command, "--dataset", arguments.dataset.resolve(), "--fonts", font, "--lines", lines, cwd=folder
        )
        print(f"churro-ds: {arguments.lines:,} lines in {ours.cpu_seconds:.1f} CPU s", flush=True)
        texts = [json.loads(row)["text"] for row in (folder / "ours/metadata.jsonl").read_bytes().splitlines()]
        (folder / "lines.txt").write_bytes("\n".join(texts).encode())
        (folder / "fonts").mkdir()
        (folder / "fonts" / font.name).symlink_to(font)
        face = ImageFont.truetype(font, EM)
        width = int(sorted(map(face.getlength, texts[:500]))[-5]) + 2 * MARGIN
        peers = {
            "text2image": [
                *("text2image", "--text=lines.txt", "--outputbase=pages", f"--font={face.getname()[0]}"),
                *("--fonts_dir=fonts", "--fontconfig_tmpdir=fonts", "--ptsize=12", f"--resolution={EM * 6}"),
                *(f"--xsize={width}", f"--margin={MARGIN}", "--leading=0"),
            ]
        }
        if arguments.trdg:
            peers["TRDG"] = [
                *(str(arguments.trdg.absolute()), "--input_file=lines.txt", f"--count={lines}", f"--font={font}"),
                *(f"--format={EM + 15}", "--word_split", "--name_format=2", "--extension=png", "--output_dir=trdg"),
                *("--skew_angle=1", "--random_skew", "--blur=1", "--random_blur", "--background=0"),
            ]
        for name, peer in peers.items():
            seconds = measure(*peer, cwd=folder).cpu_seconds
            print(f"{name}: {seconds:.1f} CPU s, {seconds / ours.cpu_seconds:.1f} times as long", flush=True)


if __name__ == "__main__":
    main()
