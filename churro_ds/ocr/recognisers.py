"""Choosing a page's line recogniser: the one that the user named, or else one that has the page's script."""

import shutil
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from churro_ds.common.digests import digest, digest_files
from churro_ds.common.errors import ChurroError
from churro_ds.curation.language.names import UNKNOWN_SCRIPT
from churro_ds.curation.language.scripts import base_script, script_of
from churro_ds.ocr import tesseract
from churro_ds.ocr.files import (
    DESCRIPTION_FILE,
    NETWORK_FILE,
    SCRIPT_MODELS,
    SETTINGS_FILE,
    ModelFiles,
    ModelsUnavailableError,
    has_gpu_provider,
    locate_models,
    locate_script_model,
)
from churro_ds.ocr.kraken import convert_once

if TYPE_CHECKING:
    from churro_ds.ocr.recognition import Recogniser

STOCK = "pp-ocrv6"
# Its alphabet has Greek letters too, but none with an accent.
_STOCK_SCRIPTS = frozenset({"Latn", "Hani", "Jpan"})
_SECOND_SCRIPT = 0.05  # of a page's letters
NAMES = (STOCK, *SCRIPT_MODELS.values(), "tesseract")


@dataclass(frozen=True)
class RecogniserModel:
    """Enough to load a recogniser in any process."""

    kind: Literal["stock", "paddle", "kraken", "tesseract"]
    location: str  # a folder, or the name of Tesseract's model
    version: str  # of its weights, for cache keys
    scripts: frozenset[str] = frozenset()  # ISO 15924. Empty where its alphabet tells

    @property
    def name(self) -> str:
        return {"stock": STOCK, "tesseract": f"tesseract:{self.location}"}.get(self.kind, self.location)

    @lru_cache(maxsize=8)  # noqa: B019
    def load(self) -> "Recogniser":
        from churro_ds.ocr.recognition import PaddleRecogniser, TesseractRecogniser, load_stock
        from churro_ds.ocr.trained import TrainedRecogniser

        if self.kind == "tesseract":
            return TesseractRecogniser(self.location)
        if self.kind == "stock":
            return load_stock(Path(self.location))
        return (PaddleRecogniser if self.kind == "paddle" else TrainedRecogniser)(Path(self.location))

    def has_script(self, script: str) -> bool:
        """Japanese is written in Han as well as kana."""
        scripts = self.scripts or getattr(self.load(), "scripts", frozenset())
        return base_script(script) in scripts or (script == "Hani" and "Jpan" in scripts)

    def can_read(self, text: str) -> bool:
        """A recogniser takes other scripts for its own, and is often sure of it."""
        from churro_ds.similarity.shingles import fold

        letters = Counter(fold(text))
        known = (letter for letter in letters if letter.isdigit() or self.has_script(script_of(letter)))
        return sum(letters[letter] for letter in known) >= 0.85 * letters.total()


def resolve_name(name: str, folder: Path) -> str:
    """With a path made absolute from `folder`, since a worker may have started in another."""
    if name.partition(":")[0].lower() in NAMES and not (folder / name / NETWORK_FILE).exists():
        return name if ":" in name else name.lower()
    return str((folder / Path(name).expanduser()).resolve())


def stock_model(files: ModelFiles) -> RecogniserModel:
    """It is quantised unless the GPU provider is installed."""
    version = digest(_digest(files.recogniser), "float") if has_gpu_provider() else _digest(files.recogniser)
    return RecogniserModel("stock", str(files.recogniser), version, _STOCK_SCRIPTS)


def _digest(folder: Path) -> str:
    return _digest_file(folder / NETWORK_FILE, (folder / NETWORK_FILE).stat().st_mtime_ns)


@lru_cache
def _digest_file(path: Path, modified: int) -> str:
    return digest_files([path])


class Recognisers:
    """Those of this machine. `folder` is `--ocr-models`, and `name` is `--recogniser`."""

    def __init__(self, folder: Path | None, name: str | None = None, *, offline: bool) -> None:
        self._folder, self.name, self._offline = folder, resolve_name(name, Path()) if name else "", offline
        self._script_models: dict[str, RecogniserModel | None] = {}

    @cached_property
    def files(self) -> ModelFiles:
        return locate_models(self._folder, offline=self._offline)

    def choose(
        self, script: str, language: str = "", *, is_print: bool = True, text: str = ""
    ) -> RecogniserModel | None:
        """A named recogniser that lacks the script gives way to the usual one. `text` may show further scripts."""
        model = next(filter(None, self._candidates(script, language, is_print)), None)
        if model and is_print and not (model.can_read(text) or self.choose_named(script, language)):
            return self._combine_tesseract(script, language, text) or model
        return model

    def _combine_tesseract(self, script: str, language: str, text: str) -> RecogniserModel | None:
        """Its models for all the scripts of a page, as of a commentary that quotes much Greek."""
        letters = Counter(filter(None, map(script_of, text)))
        others = (each for each, count in letters.most_common() if count > _SECOND_SCRIPT * letters.total())
        languages = {each: "grc" * (each == "Grek") for each in others if each != base_script(script)}
        found = {
            base_script(each): model.location.split("+")[0]
            for each, its_language in {script: language, **languages}.items()
            if (model := self._find_tesseract(tesseract.line_models_for(its_language, each), each))
        }
        model = self._tesseract_model("+".join(found.values()), found) if found else None
        return model if model and model.can_read(text) else None

    def choose_named(self, script: str, language: str) -> RecogniserModel | None:
        """None unless one is named and has the script."""
        program, _, model = self.name.partition(":")
        if program == "tesseract":
            return self._find_tesseract([model] if model else tesseract.line_models_for(language, script), script)
        named = self.named
        return named if named and (script in (UNKNOWN_SCRIPT, "") or named.has_script(script)) else None

    def _candidates(self, script: str, language: str, is_print: bool) -> Iterator[RecogniserModel | None]:
        yield self.choose_named(script, language)
        if base_script(script) in (*_STOCK_SCRIPTS, UNKNOWN_SCRIPT, ""):
            yield stock_model(self.files)
        if is_print:  # Tesseract has learnt no handwriting
            yield self._find_tesseract(tesseract.line_models_for(language, script), script)
        if name := SCRIPT_MODELS.get(base_script(script)):
            if name not in self._script_models:  # a download that fails is tried only once
                self._script_models[name] = None
                with suppress(ModelsUnavailableError):
                    self._script_models[name] = self._script_model(name, self._offline)
            yield self._script_models[name]

    def explain_lack(self, script: str, language: str) -> str:
        if self.name:
            return f"The recogniser {self.name} does not have the script {script}."
        advice = "Train one with `churro-ds train lines`."
        if name := SCRIPT_MODELS.get(base_script(script)):
            try:
                self._script_model(name, is_offline=True)
            except ModelsUnavailableError as error:
                advice = f"{error} Or t{advice[1:]}"
        with_model = [
            name for name in tesseract.line_models_for(language, script) if name not in self._tesseract_models
        ]
        for_print = f" For print: {tesseract.how_to_install(with_model[0])}" if with_model else ""
        return f"No line recogniser here has the script {script}. {advice}{for_print}"

    @property
    def named(self) -> RecogniserModel | None:
        """None for Tesseract, whose model depends on the page. Raises `ChurroError` if the name is wrong."""
        name, (program, _, model) = self.name, self.name.partition(":")
        if program == "tesseract":
            if not shutil.which(program):
                raise ChurroError(tesseract.NOT_INSTALLED)
            if lacking := [each for each in model.split("+") if each and each not in self._tesseract_models]:
                raise ChurroError(tesseract.how_to_install(lacking[0]))
        if not name or program == "tesseract":
            return None
        if name in NAMES:
            return stock_model(self.files) if name == STOCK else self._script_model(name, self._offline)
        folder = Path(name)
        if folder.is_file():
            folder = convert_once(folder, _digest_file(folder, folder.stat().st_mtime_ns))
        if (folder / NETWORK_FILE).is_file():
            if (folder / DESCRIPTION_FILE).is_file():
                return RecogniserModel("kraken", str(folder), _digest(folder))
            if (folder / SETTINGS_FILE).is_file():
                return RecogniserModel("paddle", str(folder), _digest(folder))
        raise ChurroError(
            f"{folder} holds no finished line recogniser. Make one with `churro-ds train lines`, or name a "
            f"kraken model's file or one of {', '.join(NAMES)}."
        )

    def describe_installed(self) -> str:
        """A digest of the script models and Tesseract's, and of the provider. Nothing is downloaded."""
        versions: list[object] = [has_gpu_provider()]
        for name in SCRIPT_MODELS.values():
            with suppress(ModelsUnavailableError):
                versions.append(self._script_model(name, is_offline=True).version)
        return digest(versions, self._tesseract_models, self._tesseract_models and self._tesseract_version)

    def _script_model(self, name: str, is_offline: bool) -> RecogniserModel:
        folder = locate_script_model(name, self._folder, offline=is_offline)
        return RecogniserModel("paddle", str(folder), _digest(folder))

    def _find_tesseract(self, names: list[str], script: str) -> RecogniserModel | None:
        for name in names:
            if set(name.split("+")) <= self._tesseract_models.keys():
                latin = next((each for each in ("lat", "eng") if each in self._tesseract_models), "")
                if name in ("grc", "ell") and latin:  # Greek is mostly printed with notes in Latin letters
                    return self._tesseract_model(f"{name}+{latin}", [base_script(script), "Latn"])
                return self._tesseract_model(name, [base_script(script)])
        return None

    def _tesseract_model(self, name: str, scripts: Iterable[str]) -> RecogniserModel:
        version = digest(self._tesseract_version, name, [self._tesseract_models[each] for each in name.split("+")])
        return RecogniserModel("tesseract", name, version, frozenset(scripts))

    @cached_property
    def _tesseract_models(self) -> dict[str, int]:
        with suppress(ChurroError):  # a Tesseract that does not start is as good as none
            return tesseract.installed_models()
        return {}

    @cached_property
    def _tesseract_version(self) -> str:
        return tesseract.program_version()
