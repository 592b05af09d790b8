"""The fetcher for each kind of host. A build of local folders imports none of them."""

from pkgutil import resolve_name

from churro_ds.sources.entries.upstream import GIT_HOSTS, Upstream
from churro_ds.sources.fetchers.fetcher import Fetcher

_FETCHERS = {
    **dict.fromkeys(GIT_HOSTS, "git:Git"),
    "zenodo": "zenodo:Zenodo",
    "dataverse": "dataverse:Dataverse",
    "figshare": "figshare:Figshare",
    "mendeley": "mendeley:Mendeley",
    "kaggle": "kaggle:Kaggle",
    "huggingface": "huggingface:HuggingFace",
    "http": "plain_http:PlainHttp",
}


def fetcher_for(upstream: Upstream) -> Fetcher:
    kind: type[Fetcher] = resolve_name(f"{__package__}.{_FETCHERS[upstream.host]}")
    return kind(upstream)
