"""A recogniser from `train lines`. It runs on ONNX Runtime, so reading needs neither kraken nor torch."""

from pathlib import Path

import numpy as np
from PIL import Image

from churro_ds.common.errors import ChurroError
from churro_ds.common.formats import Versioned, decode_versioned
from churro_ds.ocr.files import DESCRIPTION_FILE, NETWORK_FILE, DamagedModelError
from churro_ds.ocr.network import Floats, Network
from churro_ds.ocr.recognition import CtcRecogniser

PADDING = 16  # white pixels at each end of a line, in training and in reading
_LONGEST_LINE = 200  # in line heights; a longer one is a rule, and is squeezed
_ADVICE = "Restore it from a copy of the model, or train again."


class _Description(Versioned, kw_only=True):
    height: int
    alphabet: list[str]  # the first entry is CTC's blank


class TrainedRecogniser(CtcRecogniser):
    """The letters of its alphabet are decomposed (NFD)."""

    def __init__(self, folder: Path) -> None:
        path = folder / DESCRIPTION_FILE
        if not path.is_file():
            raise ChurroError(f"{folder} holds no finished line recogniser. Make one with `churro-ds train lines`.")
        description = decode_versioned(path.read_bytes(), _Description, str(path), _ADVICE)
        self.alphabet, self._height = tuple(description.alphabet), description.height
        try:
            self._network = Network(folder, mean=[1], spread=[-1])
        except DamagedModelError as error:
            raise ChurroError(f"{folder / NETWORK_FILE} is missing or damaged. {_ADVICE}") from error

    def find_probabilities(self, crop: Image.Image) -> Floats:
        """The line is prepared as kraken prepares it: grey, scaled, padded and inverted."""
        width = int(np.clip(crop.width * self._height / crop.height, 1, _LONGEST_LINE * self._height))
        grey = crop.convert("L").resize((width, self._height), Image.Resampling.LANCZOS)
        padded = np.pad(np.asarray(grey), ((0, 0), (PADDING, PADDING)), constant_values=255)
        return next(self._network.run([padded[..., None]]))[1]
