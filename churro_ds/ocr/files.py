"""Where PaddlePaddle's models are: in a folder of the user's, or in the Hub's cache."""

from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from churro_ds.common.errors import ChurroError, RunError, explaining_download

NETWORK_FILE = "inference.onnx"
SETTINGS_FILE = "inference.yml"
DESCRIPTION_FILE = "recogniser.json"  # in place of the settings, in a folder from `train lines`

_REPOSITORIES = {
    "det": ("PaddlePaddle/PP-OCRv6_small_det_onnx", "28fe5895c24fd108c19eb3e8479f4ab385fbfc62"),
    "rec": ("PaddlePaddle/PP-OCRv6_small_rec_onnx", "b8f84f0b80c529de40b4fbb3544b84fa7233a513"),
    "arabic": ("PaddlePaddle/arabic_PP-OCRv5_mobile_rec_onnx", "14aaedcd75825982689ecf5cd64ab33ee083215a"),
    "cyrillic": ("PaddlePaddle/cyrillic_PP-OCRv5_mobile_rec_onnx", "2cef88145434beb8afa9dd82d77d799eb1ad7b29"),
    "devanagari": ("PaddlePaddle/devanagari_PP-OCRv5_mobile_rec_onnx", "251aec19e36739540d35e2cc943f6aa7503b98e5"),
    "greek": ("PaddlePaddle/el_PP-OCRv5_mobile_rec_onnx", "8152b89d2ee0e1d4c92decab75fe75e5e3d836b6"),
    "korean": ("PaddlePaddle/korean_PP-OCRv5_mobile_rec_onnx", "5c6f574b8e2230adf4287b33e736d71b9fabd28e"),
}
SCRIPT_MODELS = {"Arab": "arabic", "Cyrl": "cyrillic", "Deva": "devanagari", "Grek": "greek", "Kore": "korean"}
# The detector's settings are not read: the thresholds here are chosen for whole historical pages.
_NEEDED = dict.fromkeys(_REPOSITORIES, (NETWORK_FILE, SETTINGS_FILE)) | {"det": (NETWORK_FILE,)}


class ModelsUnavailableError(ChurroError):
    """No folder was named, the Hub's cache has no copy, and none can be downloaded now."""


class DamagedModelError(RunError):
    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(path, cause)

    @classmethod
    def from_error(cls, path: Path, error: Exception) -> "DamagedModelError":
        """From one of ONNX Runtime's, whose last clause gives the cause."""
        return cls(path, str(error).strip().rpartition(":")[2].strip())

    def __str__(self) -> str:
        path, cause = self.args
        return (
            f"The OCR model file {path} is damaged or is not a PP-OCR model: {cause.rstrip('.')}. "
            "Replace it. If it lies in the Hub's cache, delete the model's folder there and it is downloaded again."
        )


@dataclass(frozen=True)
class ModelFiles:
    """Two folders, each laid out like its repository on the Hub."""

    detector: Path
    recogniser: Path

    @property
    def paths(self) -> list[Path]:
        return [self.detector / NETWORK_FILE, self.recogniser / NETWORK_FILE, self.recogniser / SETTINGS_FILE]


@cache
def has_gpu_provider() -> bool:
    """Whether ONNX Runtime came with its CUDA provider. That changes readings a little, so cache keys need to know.

    It is not imported to ask, which would take longer than a build with nothing to do.
    """
    spec = find_spec("onnxruntime")
    return bool(spec and spec.origin and any(Path(spec.origin).parent.glob("capi/*onnxruntime_providers_cuda*")))


def locate_models(folder: Path | None, *, offline: bool) -> ModelFiles:
    """`folder` holds `det/` and `rec/`. Without it the models are downloaded, once."""
    if folder is None:
        return ModelFiles(_download("det", offline), _download("rec", offline))
    folder = folder.expanduser().resolve()
    wanted = (f"{part}/{name}" for part in ("det", "rec") for name in _NEEDED[part])
    missing = [name for name in wanted if not (folder / name).is_file()]
    if missing:
        raise ChurroError(
            f"The OCR models' folder {folder} lacks {', '.join(missing)}. Put the files of "
            f"{_REPOSITORIES['det'][0]} in det/ and those of {_REPOSITORIES['rec'][0]} in rec/."
        )
    return ModelFiles(folder / "det", folder / "rec")


def locate_script_model(name: str, folder: Path | None, *, offline: bool) -> Path:
    """In `folder` it lies under its name, beside `det/` and `rec/`. Without that it is downloaded, once."""
    if folder is None:
        return _download(name, offline)
    if not all((folder / name / file).is_file() for file in _NEEDED[name]):
        raise ModelsUnavailableError(f"Put the files of {_REPOSITORIES[name][0]} in {folder / name}.")
    return folder / name


def _download(part: str, offline: bool) -> Path:
    from huggingface_hub.constants import HF_HUB_CACHE

    repository, revision = _REPOSITORIES[part]
    # The cache's documented layout. Its client takes longer to import than a build with nothing to do takes to run.
    folder = Path(HF_HUB_CACHE, f"models--{repository.replace('/', '--')}", "snapshots", revision)
    for name in _NEEDED[part]:
        if (folder / name).is_file():
            continue
        if offline:
            raise _unavailable(repository, "this run is offline")
        from huggingface_hub import hf_hub_download

        with explaining_download(lambda cause: _unavailable(repository, cause)):
            folder = Path(hf_hub_download(repository, name, revision=revision)).parent
    return folder


def _unavailable(repository: str, cause: str) -> ModelsUnavailableError:
    return ModelsUnavailableError(
        f"The OCR model {repository} is not on this machine and was not downloaded: {cause}. "
        "Run once with a network, or name a copy with --ocr-models."
    )
