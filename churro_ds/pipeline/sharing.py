"""Noticing that a source file changed, and putting it where workers can read it when the workspace is remote."""

import os
from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from churro_ds.common.digests import digest
from churro_ds.common.workspace import Workspace
from churro_ds.curation.page import Scan
from churro_ds.sources.files import SourceFile
from churro_ds.sources.parser import Document


def stamp_of(location: str) -> str:
    """The change time catches an edit that keeps the size and restores the modification time."""
    try:
        status = os.stat(location)  # noqa: PTH116  (making a `Path` would take longer than the call)
    except OSError:
        return "absent"  # reading it gives the page its own error
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def _share(workspace: Workspace, corpus: str, locations: Iterable[str]) -> dict[str, str]:
    folder = workspace.shared / corpus
    return workspace.storage.share(locations, lambda location: folder / digest(location, stamp_of(location)))


def share_documents(workspace: Workspace, corpus: str, documents: Sequence[Document]) -> Sequence[Document]:
    shared = _share(workspace, corpus, (file.location for each in documents for file in (each.file, *each.companions)))
    if not shared:
        return documents

    def moved(file: SourceFile) -> SourceFile:
        return replace(file, location=shared[file.location])

    return [replace(each, file=moved(each.file), companions=tuple(map(moved, each.companions))) for each in documents]


def share_scans(workspace: Workspace, corpus: str, scans: Mapping[str, Scan]) -> dict[str, Scan]:
    """Stamp local scans, and upload them if the workspace is remote."""
    shared = _share(workspace, corpus, (scan.location for scan in scans.values()))
    return {
        path: replace(scan, location=shared.get(scan.location, scan.location), stamp=stamp_of(scan.location))
        for path, scan in scans.items()
    }
