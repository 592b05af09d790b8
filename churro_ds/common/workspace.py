"""Where a build keeps its downloads, stage outputs and caches, and what must outlive them."""

from pathlib import Path

import msgspec

from churro_ds.common.errors import ChurroError
from churro_ds.common.formats import Versioned, refuse_newer
from churro_ds.common.storage import storage_of, to_path, write_atomically

MARKER = ".churro-ds-workspace"
FORMAT_VERSION = 1
_FOLDERS = ("downloads", "stages", "images", "release", "shared", "kept")


def list_names(folder: Path) -> set[str]:
    return storage_of(folder).list_names(folder)


class Workspace:
    def __init__(self, location: str) -> None:
        self.root = to_path(location)
        self.storage = storage_of(self.root)
        self.local = self.storage.local_folder(self.root, location)
        self.downloads = self.local / "downloads"
        self.stages = self.root / "stages"
        self.images = self.root / "images"
        self.release = self.root / "release"
        self.shared = self.root / "shared"
        self.kept = self.root / "kept"

    def create(self) -> None:
        marker, names = self.root / MARKER, list_names(self.root) - {"kept"}
        if MARKER not in names and (taken := sorted(names.intersection(_FOLDERS))):
            raise ChurroError(
                f"{self.root} is not a churro-ds workspace, and a build would write into its {taken[0]}/ folder. "
                "Give --workspace a new or empty folder."
            )
        try:
            version = msgspec.json.decode(marker.read_bytes(), type=Versioned).format_version
            refuse_newer(version, FORMAT_VERSION, f"The workspace {self.root}")
        except (FileNotFoundError, msgspec.DecodeError, UnicodeDecodeError):
            # A damaged marker is safe to replace, since each file in `kept/` has a version of its own.
            write_atomically(marker, msgspec.json.encode(Versioned(format_version=FORMAT_VERSION)))
        self.local.mkdir(parents=True, exist_ok=True)
        # Not in a folder that may hold the user's own files, which git would then ignore too.
        is_ours = self.root.name == ".churro-ds" or not (names or Path.cwd().is_relative_to(self.local))
        if is_ours and ".gitignore" not in names:
            (self.local / ".gitignore").write_text("*\n")

    def exists(self) -> bool:
        return (self.root / MARKER).exists()

    def corpora(self) -> list[str]:
        return sorted(list_names(self.stages))
