"""The settings that no stage declares."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, field_validator
from pydantic_settings import NoDecode

from churro_ds.common.errors import SettingError
from churro_ds.common.project_file import project_file
from churro_ds.common.settings import CommaList, ExistingPath, SettingsGroup, setting
from churro_ds.curation.selection import WhereSettings
from churro_ds.ocr.kraken import KrakenSettings
from churro_ds.sources.metadata.records import RecordSettings

PAPER_BASE = "Qwen/Qwen2.5-VL-3B-Instruct"

Written = Any
"""A source as a user writes it: a name, a path, or a mapping of keys."""


def list_sources(value: object) -> tuple[Written, ...]:
    if isinstance(value, str):
        return tuple(part.strip() for part in value.split(",") if part.strip())
    if not isinstance(value, list | tuple):
        raise SettingError(f"In {project_file()}, `sources` must be a list. Start each source with `- `.")
    return tuple(value)


class ProjectSettings(SettingsGroup):
    sources: Annotated[tuple[Written, ...], NoDecode, BeforeValidator(list_sources)] = setting(
        (), "Catalogue names or paths. None means the project's, or else the whole catalogue.", is_option=False
    )
    catalogue: Path | None = setting(None, "A folder of your own catalogue entries.", "DIR")
    stages: CommaList[str] = setting((), "Your own stages and gates, such as stages.py:no_drafts.", "LIST")


class PublishSettings(SettingsGroup):
    publish_repo: str | None = setting(None, "The Hub repository that the `published` asset uploads to.")
    publish_public: bool = setting(False, "Make that repository public.")
    publish_noncommercial: bool = setting(False, "Upload pages that are for non-commercial use only.")


class RefreshSettings(SettingsGroup):
    check_seconds: int = setting(3600, "Seconds between the sensor's checks of upstream.", ge=1)


class LexiconSettings(SettingsGroup):
    lexicon: ExistingPath | None = setting(
        None, "More words, one to a line, for the `lines` engine and for synthetic lines.", "FILE", affects_result=False
    )


class SyntheticSettings(LexiconSettings):
    lexicon_licence: str = setting("", "The lexicon's licence, for the records.", "NAME", affects_result=False)
    fonts: ExistingPath | None = setting(
        None, "The fonts of synthetic lines. By default the system's.", "DIR", affects_result=False
    )


class EvaluationSettings(LexiconSettings, WhereSettings):
    engine: str = setting("", "KIND, KIND:MODEL or FILE.py:NAME, with commas between several.")
    split: Literal["train", "dev", "test"] = setting("test", "The split that the engines read.")
    level: Literal["page", "line"] | None = setting(None, "Read and score whole pages, or single lines.")
    by: CommaList[str] = setting((), "Keys of `where`, for a table of scores by each.", "LIST")
    readings: Path | None = setting(None, "The folder of saved readings, if not the workspace's.")
    prompt: Path | None = setting(None, "A file of instructions for a model.")
    tesseract_language: str | None = setting(None, "Tesseract's model for every page.", pattern=r"^\w[\w/+]*$")
    tesseract_psm: int = setting(3, "Tesseract's page segmentation mode.", ge=1, le=13)
    tesseract_timeout: float = setting(600, "Seconds for one page.", gt=0, allow_inf_nan=False)
    word_list: bool = setting(True, "Let the `lines` engine correct words with a list from the train split.")
    read_by: ExistingPath | None = setting(None, "The folder of the trained model that made the readings.")
    unseen_only: bool = setting(False, "Score only the pages that no trained model among the engines has seen.")
    profile: Literal["default", "reflowed", "churro", "churro-paper"] = setting(
        "default", "How texts are prepared for scoring."
    )

    @field_validator("engine", mode="before")
    @classmethod
    def _accept_a_list(cls, value: object) -> object:
        return ",".join(map(str, value)) if isinstance(value, list | tuple) else value

    @property
    def engines(self) -> list[str]:
        return list(dict.fromkeys(filter(None, map(str.strip, self.engine.split(",")))))


class TrainingSettings(WhereSettings):
    """As options of `churro-ds train`, these have no `train_`. For `vlm` the defaults follow the Churro paper, B.2."""

    train: Literal["vlm", "lines"] | None = setting(None, "What the `trained_model` asset trains.", is_option=False)
    train_to: Path = setting(Path("churro-ds-model"), "The model's folder.", "DIR", affects_result=False)
    train_base: str = setting(
        "",
        f"The model to start from. For vlm, a folder or a name on the Hub, by default {PAPER_BASE}. "
        "For lines, a folder from `train lines` or a kraken model's file, by default none.",
        "MODEL",
        affects_result=False,  # its weights do
    )
    train_corpus: CommaList[str] = setting((), "Only the pages of these corpora.", "LIST")
    train_language: str | None = setting(None, "Only the pages in this language.", "CODE")
    train_type: Literal["print", "handwriting"] | None = setting(None, "Only the pages of this type.")
    train_limit: int | None = setting(None, "A sample of N train pages, the same each time.", "N", ge=1)
    train_epochs: int | None = setting(None, "By default 5 for vlm, and for lines 1 to 50 by their number.", "N", ge=1)
    train_batch: int | None = setting(None, "Images in a step. By default 128 for vlm and 4 for lines.", "N", ge=1)
    train_rate: float | None = setting(
        None, "The peak learning rate. By default 5e-5 for vlm, 3e-3 for lines, less from a base.", "RATE", gt=0, lt=1
    )
    train_seed: int = setting(0, "Of new weights, and of the order of the images.", "N", ge=0, lt=2**32)

    @property
    def batch(self) -> int:
        return self.train_batch or (128 if self.train == "vlm" else 4)

    @property
    def rate(self) -> float:
        return self.train_rate or (5e-5 if self.train == "vlm" else 1e-3 if self.train_base else 3e-3)


class VlmSettings(TrainingSettings):
    train_max_patches: int = setting(5120, "Of 28 x 28 pixels, in a page's image.", "N", ge=4)
    train_max_tokens: int = setting(25_000, "A longer page is left out and named, never cut.", "N", ge=1)
    train_prompt: Path | None = setting(None, "A file of instructions for the model.", "FILE", affects_result=False)
    train_lora: bool = setting(False, "Train a low-rank adapter, which suits one small GPU.")
    train_lora_rank: int = setting(16, "That adapter's rank.", "N", ge=1)
    train_dev_pages: int = setting(32, "Dev pages to read and score at each checkpoint.", "N", ge=0)
    train_save_steps: int = setting(100, "Steps to a checkpoint, at most an epoch.", "N", ge=1, affects_result=False)
    train_estimate: bool = setting(False, "Say what memory and time it needs; train nothing.", affects_result=False)
    train_memory_check: bool = setting(True, "Refuse a run whose estimate does not fit.", affects_result=False)
    train_cpu: bool = setting(False, "Train a vision-language model without a GPU.", affects_result=False)

    @property
    def base(self) -> str:
        return self.train_base or PAPER_BASE

    @property
    def epochs(self) -> int:
        return self.train_epochs or 5


class LineSettings(SyntheticSettings, KrakenSettings, TrainingSettings):
    train_network: str | None = setting(
        None, "A new network, in kraken's VGSL. The default suits a CPU.", "SPEC", pattern=r"^\[1,\d\d+,0,1 .+\]$"
    )
    train_device: str = setting(
        "cpu", "For kraken: cpu, mps or cuda:N.", "NAME", pattern=r"^(cpu|mps|cuda:\d+)$", affects_result=False
    )
    train_min_confidence: float | None = setting(
        None, "Leave out the lines that alignment placed with less confidence.", "SHARE", ge=0, le=1
    )
    train_synthetic: int = setting(0, "First train on N rendered lines of train text.", "N", ge=0)
    train_rounds: int = setting(0, "Align with the new model and train again, up to N times.", "N", ge=0)
    train_base_licence: str = setting("", "The base's licence, for the model card.", "NAME", affects_result=False)
    install_kraken: bool = setting(False, "Create kraken's environment if it is missing.", affects_result=False)


OTHER_GROUPS: tuple[type[SettingsGroup], ...] = (
    RecordSettings,
    PublishSettings,
    RefreshSettings,
    EvaluationSettings,
    VlmSettings,
    LineSettings,
)
"""What a project file may hold besides a build's settings."""
