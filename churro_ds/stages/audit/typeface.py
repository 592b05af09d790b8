"""Blackletter or roman, from the shapes of the strokes in a few strips of print.

Small patches of the strip are compared with a set of common stroke shapes, and a linear model weighs how often each
occurs at each height. `scripts/fit_typeface.py` fits both.
"""

from collections.abc import Iterable
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from PIL import Image

from churro_ds.curation.page import Coords
from churro_ds.ocr.recognition import crop_line
from churro_ds.ocr.scan_reader import ScanReader, frame_letters

Floats = NDArray[np.float32]

_FRAME = 1.8  # small letters
_HEIGHT = 26
_PATCH = 8
_ZONES = 3  # the letters' heads, stems and feet


def cut_patches(crop: Image.Image) -> Floats:
    """Rows, columns, and each patch's pixels with their brightness and contrast taken out."""
    framed, _ = frame_letters(crop, _FRAME)
    width = max(_PATCH, round(framed.width * _HEIGHT / framed.height))
    pixels = np.asarray(framed.resize((width, _HEIGHT), Image.Resampling.BILINEAR), np.float32) / 255
    windows = sliding_window_view(pixels, (_PATCH, _PATCH))[1:, ::2][::2]
    patches = windows.reshape(*windows.shape[:2], -1)
    patches = patches - patches.mean(axis=2, keepdims=True)
    normalised: Floats = patches / np.sqrt((patches**2).mean(axis=2, keepdims=True) + np.float32(0.01))
    return normalised


def count_shapes(patches: Floats, shapes: Floats) -> Floats:
    likeness = np.maximum(patches.reshape(-1, _PATCH**2) @ shapes.T - 1, 0) ** 2
    counts = likeness.reshape(_ZONES, -1, len(shapes)).mean(axis=1).ravel()
    shares: Floats = np.sqrt(counts / (counts.sum() + np.float32(1e-6)))
    return shares


@cache
def _load_model() -> dict[str, Floats]:
    with (files("churro_ds.stages.audit") / "data" / "typeface.npz").open("rb") as stream:
        return dict(np.load(stream))


def score_blackletter(crops: Iterable[Image.Image]) -> float:
    """The log of the odds that the median strip is in blackletter."""
    model = _load_model()
    counts = np.array([count_shapes(cut_patches(crop), model["shapes"]) for crop in crops])
    return round(float(np.median(counts @ model["weights"] + model["bias"])), 2)


def measure_blackletter(reader: ScanReader, quads: list[Coords]) -> float:
    return float(reader.measure(lambda image: b"%f" % score_blackletter(crop_line(image, q) for q in quads), quads))
