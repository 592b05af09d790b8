"""Measure the letters by which alignment compares a script with ink, where no rule or fitted model knows them.

python scripts/measure_letters.py FONTS churro_ds/ocr/alignment/data/letters.json

FONTS holds the Noto fonts, as /usr/share/fonts/truetype/noto does after `apt install fonts-noto-core`.
"""

import json
import sys
import unicodedata
from pathlib import Path

import numpy as np
import regex
from PIL import Image, ImageDraw, ImageFont

SCRIPTS = (
    "Armenian Bengali Coptic Devanagari Ethiopic Georgian Gujarati Gurmukhi Hebrew Kannada Khmer Lao Malayalam Myanmar "
    "Oriya Sinhala Syriac Tamil Telugu Thai Tibetan"
)
EM, UNIT = 100, 55  # pixels. A Latin `n` is about one unit wide


def draw(text: str, font: ImageFont.FreeTypeFont) -> np.ndarray:
    image = Image.new("L", (max(1, round(font.getlength(text))), 3 * EM))
    ImageDraw.Draw(image).text((0, 2 * EM), text, 255, font, "ls")
    return np.asarray(image) / 255


def measure_script(script: str, fonts: Path) -> dict[str, list[float]]:
    """Each character's width, and its ink above, within and below the band that most letters fill."""
    font = ImageFont.truetype(max(fonts.glob(f"NotoS*{script}-Regular.ttf")), EM)  # with serifs, if there is one
    missing = draw("\uffff", font)
    characters = regex.findall(rf"(?=[\p{{L}}\p{{M}}\p{{N}}])\p{{sc={script}}}", "".join(map(chr, range(0x3000))))
    characters = [each for each in characters if not np.array_equal(draw(each, font), missing)]
    letters = [each for each in characters if unicodedata.category(each) in ("Lo", "Ll")]
    spans = np.array([np.flatnonzero(draw(each, font).any(axis=1))[[0, -1]] for each in letters])
    top, bottom = int(np.quantile(spans[:, 0], 0.7)), int(np.quantile(spans[:, 1], 0.3))

    def ink(text: str) -> np.ndarray:
        pixels = draw(text, font)
        bands = pixels[: top - 6], pixels[top:bottom], pixels[bottom + 6 :]
        return np.array([font.getlength(text), *(band.sum() for band in bands)])

    def own_ink(character: str) -> np.ndarray:
        """A mark is measured by what it adds to the letters that may bear it."""
        if unicodedata.category(character)[0] != "M":
            return ink(character)
        return np.median([ink(each + character) - ink(each) for each in letters], axis=0).clip(0)

    usual = np.median([ink(each)[2] / ink(each)[0] for each in letters])
    shapes = {}
    for character in characters:
        width, *inks = own_ink(character)
        above, within, below = np.array(inks) / (width if width > UNIT / 10 else UNIT) / usual
        shape = width / UNIT * (width > UNIT / 10), min(3 * above, 1), within, min(3 * below, 1)
        shapes[character] = [round(float(each), 1) for each in shape]
    return shapes


if __name__ == "__main__":
    fonts, target = map(Path, sys.argv[1:])
    shapes = {key: each for script in SCRIPTS.split() for key, each in measure_script(script, fonts).items()}
    target.write_text(json.dumps(shapes, ensure_ascii=False, separators=(",", ":")) + "\n", encoding="utf-8")
