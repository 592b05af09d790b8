"""What every service's fetcher does."""

import re
from abc import ABC, abstractmethod

from churro_ds.common.progress import FileProgress
from churro_ds.sources.entries.upstream import Upstream
from churro_ds.sources.fetchers.download_cache import DownloadCache
from churro_ds.sources.fetchers.faults import without_credentials


def is_commit(revision: str | None) -> bool:
    """As opposed to the name of a branch or a tag."""
    return re.fullmatch(r"[0-9a-fA-F]{7,64}", revision or "") is not None


class Fetcher(ABC):
    """Methods raise FetchError for a fault of the host's, and OSError for one of our disk's."""

    gives_one_file = False  # whatever the entry's `files` say, which then choose among that archive's members

    def __init__(self, upstream: Upstream) -> None:
        self.upstream = upstream
        self.address = without_credentials(upstream.url)

    @property
    def needs_network(self) -> bool:
        return True

    def pinned(self) -> str | None:
        """The version that the entry asks for."""
        return self.upstream.revision

    def satisfies(self, held: str, wanted: str | None) -> bool:
        """Whether a download of version `held` is known to be the wanted one, without asking the host."""
        return held == wanted

    @abstractmethod
    def newest(self) -> str:
        """The version that upstream has now, at the cost of a request or two."""

    @abstractmethod
    def list_paths(self, version: str | None) -> list[str]:
        """The files of a version, or else of the newest. None is downloaded."""

    @abstractmethod
    def fetch(self, version: str | None, cache: DownloadCache, progress: FileProgress | None) -> str:
        """Put the needed files of a version, or else of the newest, in the cache. Returns the version fetched."""
