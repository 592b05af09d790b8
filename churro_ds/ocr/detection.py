"""Finding lines of writing. The network marks the core of each line, which is then grown to the line's size."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from churro_ds.ocr.files import DamagedModelError
from churro_ds.ocr.network import Floats, Network, draw_test_words

Quad = tuple[float, ...]
"""Four corners as `x0, y0, ... x3, y3`, clockwise. The first side runs along the line: rightwards or downwards."""

# These five are the makers' own, from the detector's `inference.yml`.
_MEAN = 0.485, 0.456, 0.406
_SPREAD = 0.229, 0.224, 0.225
_CORE_THRESHOLD = 0.2
_LEAST_SCORE = 0.45
_GROWTH = 1.4

_STRIDE = 32
_BAND_PIXELS = 700_000  # a large image goes through in overlapping bands, which bounds the memory
_SIZES = (500_000, 1_200_000)  # pixels
_LEAST_HEIGHT, _PLAIN_SCORE, _PLAIN_SHARE = 13, 0.75, 0.8  # pixels at that size; the share is of the lines' length
_LEAST_CORE_PIXELS = 6
_LEAST_ELONGATION = 2  # a rounder core, such as a lone letter's, shows no direction


class DetectedLine(NamedTuple):
    quad: Quad
    score: float


class Detector:
    def __init__(self, folder: Path) -> None:
        self._network = Network(folder, _MEAN, _SPREAD)
        if len(self._network.output_shape) != 4 or len(self.detect(draw_test_words())) not in (1, 2):
            raise DamagedModelError(self._network.path, "it does not find a plain line of text")

    def detect(self, image: Image.Image, pixels: int = 1_200_000) -> list[DetectedLine]:
        """The lines in the image's own coordinates, in no reading order. The cost grows with `pixels`."""
        return find_lines(self.map_text(shrink(image, pixels)), image.size)

    def detect_quickly(self, image: Image.Image) -> list[DetectedLine]:
        """At the least of a few sizes that shows the lines plainly."""
        for pixels in _SIZES:
            lines, scale = self.detect(image, pixels), (pixels / (image.width * image.height)) ** 0.5
            if scale >= 1 or _are_plain(lines, scale):
                break
        return lines

    def map_text(self, small: Image.Image) -> Floats:
        """For each pixel of an image from `shrink`, the chance that it is in a line's core."""
        pixels = np.asarray(small)
        rows = max(1, _BAND_PIXELS // small.width // _STRIDE) * _STRIDE
        tops = range(0, small.height, rows)
        bands = dict(self._network.run([pixels[max(0, top - _STRIDE) : top + rows + _STRIDE] for top in tops]))
        return np.concatenate([bands[index][0, min(top, _STRIDE) :][:rows] for index, top in enumerate(tops)])


def _are_plain(lines: list[DetectedLine], scale: float) -> bool:
    """Writing that is too small comes out as thin lines, as blots that the network is unsure of, or not at all."""
    if not lines:
        return False
    corners = np.reshape([line.quad for line in lines], (-1, 4, 2))
    length, height = np.linalg.norm(corners[:, (1, 3)] - corners[:, :1], axis=2).T
    is_plain = (height * scale >= _LEAST_HEIGHT) & (np.array([line.score for line in lines]) >= _PLAIN_SCORE)
    return bool(np.average(is_plain, weights=length) >= _PLAIN_SHARE)


def shrink(image: Image.Image, pixels: int, squeeze: float = 1.0) -> Image.Image:
    """To about `pixels` pixels, with sides that the network takes, and then narrowed to `squeeze` of its width."""
    scale = min(1.0, (pixels / (image.width * image.height)) ** 0.5)
    width, height = (max(1, round(side * scale / _STRIDE)) * _STRIDE for side in (image.width * squeeze, image.height))
    if scale > 1 / 3:
        return image.resize((width, height), Image.Resampling.BILINEAR).convert("RGB")
    # The mean of nine samples for each pixel is as good as the mean of all, and a large scan has many more.
    return image.resize((3 * width, 3 * height), Image.Resampling.NEAREST).reduce(3).convert("RGB")


@cache
def load_detector(folder: Path) -> Detector:
    return Detector(folder)


def find_lines(text_map: Floats, size: tuple[int, int]) -> list[DetectedLine]:
    """A rectangle around each core of the map, for an image of this size."""
    from scipy import ndimage

    labels, _ = ndimage.label(text_map > _CORE_THRESHOLD)
    scale = np.array(size) / text_map.shape[::-1]
    lines = []
    for label, window in enumerate(ndimage.find_objects(labels), start=1):
        rows, columns = np.nonzero(labels[window] == label)
        score = float(text_map[window][rows, columns].mean())
        if len(rows) >= _LEAST_CORE_PIXELS and score >= _LEAST_SCORE:
            points = np.column_stack((columns + window[1].start, rows + window[0].start)) + 0.5
            lines.append(DetectedLine(tuple((_enclose(points) * scale).ravel().tolist()), score))
    return lines


def _enclose(points: Floats) -> Floats:
    (across_spread, along_spread), axes = np.linalg.eigh(np.cov(points.T))
    along = axes[:, 1] if along_spread > _LEAST_ELONGATION**2 * across_spread else np.array([1.0, 0.0])
    along = along * np.sign(along[np.abs(along).argmax()])
    frame = np.array([along, [-along[1], along[0]]])
    placed = points @ frame.T
    low, high = placed.min(axis=0) - 0.5, placed.max(axis=0) + 0.5
    length, thickness = high - low
    margin = _GROWTH * length * thickness / (2 * (length + thickness))
    (left, top), (right, bottom) = low - margin, high + margin
    corners: Floats = np.array([(left, top), (right, top), (right, bottom), (left, bottom)]) @ frame
    return corners
