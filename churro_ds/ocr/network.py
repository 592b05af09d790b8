"""Running one ONNX network, on a GPU where ONNX Runtime can use one."""

import io
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from churro_ds.ocr.files import NETWORK_FILE, DamagedModelError, has_gpu_provider

Floats = NDArray[np.float32]
Pixels = NDArray[np.uint8]  # rows, columns and RGB

TEST_WORDS = "Letters 1848"

_CUDA = "CUDAExecutionProvider"
_CUDA_OPTIONS = {
    # Every worker has its own arena for each network. One that finds the GPU full goes on with the CPU.
    "gpu_mem_limit": 2**30,
    "arena_extend_strategy": "kSameAsRequested",
    "cudnn_conv_algo_search": "HEURISTIC",  # the default times every algorithm for each new size of input
    "cudnn_conv_use_max_workspace": 0,
    "use_tf32": 0,  # so that its results are the CPU's, but for rounding
}
_BATCH_PIXELS = 800_000


def draw_test_words() -> Image.Image:
    """A file with damaged weights still loads, so each network is tried on this."""
    image = Image.new("RGB", (192, 64), "white")
    ImageDraw.Draw(image).text((96, 32), TEST_WORDS, "black", anchor="mm", font_size=28)
    return image


def open_session(graph: Path | bytes, *, on_gpu: bool = False, save_simplified: Path | None = None) -> Any:
    """With one thread, since the callers spread pages over processes."""
    # ONNX Runtime reports to its makers unless this is set before it is imported.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    onnxruntime.set_default_logger_severity(4)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    # Inputs differ in size from call to call, and a plan kept for each size only takes memory.
    options.enable_mem_pattern = False
    if save_simplified:  # this level folds constants and biases, and is the same for every processor
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = str(save_simplified)
    if on_gpu:
        # It prints what it cannot load, and what it then does, whatever the log's level.
        with suppress(Exception), redirect_stdout(io.StringIO()):
            getattr(onnxruntime, "preload_dlls", bool)()  # finds the CUDA that pip installed. Since 1.21
            options.use_deterministic_compute = True
            session = onnxruntime.InferenceSession(graph, options, providers=[(_CUDA, _CUDA_OPTIONS)])
            session.disable_fallback()
            return session
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def to_planes(images: Sequence[Pixels], mean: Sequence[float], spread: Sequence[float]) -> Floats:
    """The networks take planes of BGR, in which order the mean and the spread are given."""
    planes = np.stack(images).transpose(0, 3, 1, 2)[:, ::-1].astype(np.float32, order="C")
    planes -= np.array(mean, np.float32)[:, None, None] * 255
    planes /= np.array(spread, np.float32)[:, None, None] * 255
    return planes


class Network:
    def __init__(self, folder: Path, mean: Sequence[float], spread: Sequence[float], graph: bytes = b"") -> None:
        """`graph` stands in for the folder's file, from which it was derived."""
        self.path, self._mean, self._spread = folder / NETWORK_FILE, mean, spread
        self._graph = graph or self.path
        try:
            self._session = open_session(self._graph, on_gpu=has_gpu_provider())
        except Exception as error:  # its errors share no narrower base
            raise DamagedModelError.from_error(self.path, error) from error
        self.output_shape: list[int | str | None] = self._session.get_outputs()[0].shape
        self._is_on_gpu = _CUDA in self._session.get_providers()

    def run(self, images: Sequence[Pixels]) -> Iterator[tuple[int, Floats]]:
        """Each image's index with its output. A GPU takes those of one size together; a CPU gains nothing by that.

        Nothing is padded, so that an image's output does not depend on the others.
        """
        by_shape = defaultdict(list)
        for index, image in enumerate(images):
            by_shape[image.shape[:2]].append(index)
        for (height, width), indices in by_shape.items():
            size = max(1, self._is_on_gpu * _BATCH_PIXELS // (height * width))
            for batch in (indices[start : start + size] for start in range(0, len(indices), size)):
                planes = to_planes([images[index] for index in batch], self._mean, self._spread)
                yield from zip(batch, self._run(planes), strict=True)

    def _run(self, planes: Floats) -> Floats:
        try:
            output: Floats = self._session.run(None, {self._session.get_inputs()[0].name: planes})[0]
        except Exception:
            if not self._is_on_gpu:
                raise
            self._session, self._is_on_gpu = open_session(self._graph), False
            return self._run(planes)
        return output
