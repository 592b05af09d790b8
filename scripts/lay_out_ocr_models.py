"""Lay out rapidocr's conversion of PP-OCRv6 as `--ocr-models` expects it, so that tests need no Hub.

python scripts/lay_out_ocr_models.py .venv/ocr-models
"""

import shutil
import sys
from importlib.metadata import distribution
from pathlib import Path

import yaml

from churro_ds.ocr.files import NETWORK_FILE, SETTINGS_FILE
from churro_ds.ocr.network import open_session


def lay_out(folder: Path) -> None:
    for part in ("det", "rec"):
        (folder / part).mkdir(parents=True, exist_ok=True)
        packaged = distribution("rapidocr").locate_file(f"rapidocr/models/PP-OCRv6_{part}_small.onnx")
        shutil.copyfile(str(packaged), folder / part / NETWORK_FILE)
    metadata = open_session(folder / "rec" / NETWORK_FILE).get_modelmeta().custom_metadata_map
    characters = metadata["character"].removesuffix("\n").split("\n")
    settings = {"PostProcess": {"name": "CTCLabelDecode", "character_dict": characters}}
    (folder / "rec" / SETTINGS_FILE).write_text(yaml.safe_dump(settings, allow_unicode=True), encoding="utf-8")


if __name__ == "__main__":
    lay_out(Path(sys.argv[1]))
