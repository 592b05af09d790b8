"""Scans of plain text in several scripts and layouts, with each line's true box."""

import os
import random
from pathlib import Path

import pytest
from PIL import Image, ImageDraw, ImageFont

from churro_ds.exports.rendering import Style, draw_line

ALPHABETS = {
    "Latn": ("bdfgklmnprsthp", "aeiou"),
    "Cyrl": ("бвгдзклмнпрстфц", "аеиоуы"),
    "Grek": ("βγδζθκλμνξπρστφ", "αεηιουω"),
    "Arab": ("بتجحدرسشصطعفقكلمنه", "اويلم"),
    "Armn": ("բգդզթլխկհմնպտր", "աեիոը"),
    "Geor": ("ბგდვზთკლმნრსტ", "აეიოუ"),
    "Hebr": ("בגדכלמנספקרשת", "אהוי"),
}
HAN = "天地玄黃宇宙洪荒日月盈辰宿列張寒來暑往秋收冬藏閏餘成歲律呂調陽雲騰致雨露結為霜金生麗水玉出崑岡"
SIZE = (900, 1000)


def font(name="DejaVuSans.ttf", size=22):
    path = next(Path("/usr/share/fonts").rglob(name), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs the font {name}")
    return ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)


def make_lines(seed, count=14, letters=52, script="Latn"):
    chance, (consonants, vowels) = random.Random(str(seed)), ALPHABETS[script]
    lines = []
    for _ in range(count):
        words, wanted = [], letters // 2 if chance.random() < 0.15 else letters
        while len(" ".join(words)) < wanted - 6:
            words.append(
                "".join(chance.choice(consonants) + chance.choice(vowels) for _ in range(chance.randint(1, 4)))
            )
        lines.append(" ".join(words))
    return lines


def typeset(*blocks, is_rtl=False):
    """Each block is its lines and the corner at which they start. Gives the scan and each line's box."""
    scan, boxes, face = Image.new("L", SIZE, 235), [], font()
    draw = ImageDraw.Draw(scan)
    for lines, (x, top) in blocks:
        for number, line in enumerate(lines):
            place, anchor, shown = (x, top + 40 * number), "ra" if is_rtl else "la", line[::-1] if is_rtl else line
            draw.text(place, shown, 30, face, anchor)
            boxes.append(draw.textbbox(place, shown, face, anchor))
    return scan, boxes


def typeset_joined(lines, right=800):
    """For a script that needs shaping."""
    scan, boxes = Image.new("L", SIZE, 235), []
    for number, line in enumerate(lines):
        ink = Image.fromarray(draw_line(line, Path(font().path), Style(26)).copy())
        boxes.append((right - ink.width, 100 + 50 * number, right, 100 + 50 * number + ink.height))
        scan.paste(30, boxes[-1], ink)
    return scan, boxes


def typeset_vertical(seed, count=9):
    """Columns of Han from right to left. Gives their texts, the scan and their boxes."""
    chance, face = random.Random(seed), font("wqy-microhei.ttc", 34)
    lines = ["".join(chance.choices(HAN, k=chance.choice((20, 20, 20, 11)))) for _ in range(count)]
    scan, boxes = Image.new("L", SIZE, 235), []
    for number, line in enumerate(lines):
        left = 780 - 75 * number
        for row, character in enumerate(line):
            ImageDraw.Draw(scan).text((left, 90 + 38 * row), character, 30, face)
        boxes.append((left, 94, left + 34, 90 + 38 * len(line)))
    return lines, scan, boxes


def save_text(folder, name, lines, scan):
    folder.mkdir(exist_ok=True)
    (folder / f"{name}.txt").write_text("\n".join(lines), encoding="utf-8")
    scan.save(folder / f"{name}.png", compress_level=1)
