"""What fetching a corpus will cost, as far as its entry tells. No host is asked."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct
from rich.filesize import decimal

from churro_ds.common.wording import counted
from churro_ds.sources.entries.entry import GIT_HOSTS, Entry, is_from_original
from churro_ds.sources.fetchers.fetcher import DownloadCache, fetcher_for
from churro_ds.sources.fetchers.hosts import pacer_of
from churro_ds.sources.listing.folders import mirror_folder

# Rough guesses, which `describe_costs` states.
_MB_PER_SECOND = 10
_MB_PER_PAGE = 1  # of a scan that is fetched alone, and of a page in the dataset


class Cost(Struct, frozen=True):
    """A figure is None where the entry lacks the size or the number of pages."""

    name: str
    host: str
    state: Literal["to-fetch", "at-hand", "needs-login"]
    download_mb: float | None = 0
    seconds: float | None = 0
    disk_mb: float | None = 0


def cost_of(entry: Entry, downloads: Path, mirror: Path | None) -> Cost:
    is_mirrored = mirror_folder(entry, mirror) is not None
    if not is_mirrored and entry.is_manual:
        return Cost(entry.name, entry.slowest_server, "needs-login")
    upstreams = [
        upstream
        for upstream in (() if is_mirrored or is_from_original(entry) else entry.upstream)
        if upstream.host != "local" and fetcher_for(upstream).needs_network
        if DownloadCache(downloads, entry, upstream).last_download() is None
    ]
    scans = _scans_to_fetch(entry, downloads)
    if not upstreams and scans == 0:
        return Cost(entry.name, entry.slowest_server, "at-hand")
    if scans is None or any(upstream.size_mb is None for upstream in upstreams):
        return Cost(entry.name, entry.slowest_server, "to-fetch", None, None, None)
    files_mb = sum(upstream.size_mb or 0 for upstream in upstreams)
    # A record's files are mostly archives, which are kept and unpacked.
    unpacked_mb = sum(upstream.size_mb or 0 for upstream in upstreams if upstream.host not in GIT_HOSTS)
    seconds_per_scan = max(pacer_of(entry.slowest_server).interval_s, _MB_PER_PAGE / _MB_PER_SECOND)
    download_mb = files_mb + scans * _MB_PER_PAGE
    finished_mb = 2 * _MB_PER_PAGE * (entry.expected_pages or 0) or download_mb  # in the workspace and in the dataset
    seconds = files_mb / _MB_PER_SECOND + scans * seconds_per_scan
    return Cost(
        entry.name, entry.slowest_server, "to-fetch", download_mb, seconds, download_mb + unpacked_mb + finished_mb
    )


def _scans_to_fetch(entry: Entry, downloads: Path) -> int | None:
    if not entry.remote_images or is_from_original(entry):
        return 0
    if entry.expected_pages is None:
        return None
    held = sum(not path.suffix for path in (downloads / entry.name / "page-images").glob("*/*"))
    return max(entry.expected_pages - entry.expected_missing_images - held, 0)


def _format_megabytes(megabytes: float | None) -> str:
    return "unknown" if megabytes is None else decimal(round(megabytes * 1e6))


def _format_seconds(seconds: float | None) -> str:
    if seconds is None:
        return "unknown"
    return f"{seconds / 3600:.1f} h" if seconds >= 3600 else f"{max(round(seconds / 60), 1)} min"


def describe_download(costs: Sequence[Cost]) -> str:
    """Empty if there is nothing to fetch."""
    known = sum(cost.download_mb or 0 for cost in costs)
    unknown = sum(cost.download_mb is None for cost in costs)
    amounts = [f"about {_format_megabytes(known)}"] if known else []
    amounts += [f"{unknown} {'corpus' if unknown == 1 else 'corpora'} of unknown size"] if unknown else []
    return ", and ".join(amounts)


def describe_costs(costs: Sequence[Cost]) -> str:
    """A line for each corpus that is still to fetch, the slowest first, and then the totals."""
    pending = sorted((cost for cost in costs if cost.state == "to-fetch"), key=lambda cost: -(cost.seconds or 0))
    rows = [("CORPUS", "HOST", "DOWNLOAD", "TIME", "DISK")] + [
        (c.name, c.host, _format_megabytes(c.download_mb), _format_seconds(c.seconds), _format_megabytes(c.disk_mb))
        for c in pending
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = (
        ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows] if pending else ["Nothing needs downloading."]
    )
    if pending:
        lines.append(f"Building {counted(len(pending), 'corpus')} downloads {describe_download(pending)}.")
    by_host = Counter[str]()
    for cost in pending:
        by_host[cost.host] += round(cost.seconds or 0)
    if any(cost.download_mb for cost in pending):
        [(host, seconds)] = by_host.most_common(1)
        disk = _format_megabytes(sum(cost.disk_mb or 0 for cost in pending))
        lines.append(
            f"Those of known size need about {disk} of disk. Downloads run in parallel, and the slowest is {host}, "
            f"with {_format_seconds(seconds)}. This assumes {_MB_PER_SECOND} MB/s, and {_MB_PER_PAGE} MB a page."
        )
    if closed := [cost.name for cost in costs if cost.state == "needs-login"]:
        lines.append(f"These need a login or a download by hand ({len(closed)}): {', '.join(closed)}.")
    return "\n".join(lines)
