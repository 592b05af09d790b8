"""`CITATION.cff` and `htr-united.yml`, which describe a release to citation managers and to HTR-United's catalogue."""

from collections import Counter
from typing import Any

from churro_ds.common.digests import digest_bytes
from churro_ds.common.wording import counted
from churro_ds.curation.language.names import UNKNOWN_LANGUAGE, UNKNOWN_SCRIPT
from churro_ds.curation.manifest import UNTITLED, Manifest
from churro_ds.report.overview import Overview, pages_of
from churro_ds.report.wording import web_links

CITATION, RECORD = CITATION_FILES = "CITATION.cff", "htr-united.yml"

# CFF takes only the ids of its own list, which has all of these.
_CFF_LICENCES = {"CC0-1.0", "MIT", "Apache-2.0", "etalab-2.0", "ODbL-1.0"} | {
    f"CC-BY{terms}-{version}" for terms in ("", "-SA", "-NC", "-NC-SA", "-ND", "-NC-ND") for version in ("3.0", "4.0")
}


def render_citation_files(manifest: Manifest, url: str = "") -> dict[str, bytes]:
    """None unless the project names its release. HTR-United's schema requires years and a language."""
    import yaml

    release, overview = manifest.release, Overview(manifest)
    if not (release.title or release.authors or release.version or release.doi) or not overview.pages:
        return {}
    url = f"https://doi.org/{release.doi}" if release.doi else url
    files = {CITATION: _citation(manifest, overview, url)}
    record = _record(manifest, overview, url or f"urn:churro-ds:{manifest.build_id}")
    if record["time"] and record["language"] and record["script"]:
        files[RECORD] = record
    texts = {name: {key: value for key, value in fields.items() if value} for name, fields in files.items()}
    return {
        name: _sign(yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=120).encode())
        for name, fields in texts.items()
    }


def is_generated(data: bytes) -> bool:
    """False for a file that a user wrote or edited."""
    data = data.replace(b"\r\n", b"\n")
    return data == _sign(data.partition(b"\n")[2])


def _sign(body: bytes) -> bytes:
    return b"# Written by churro-ds, which renews it until you edit it (%b).\n%b" % (
        digest_bytes(body)[:8].encode(),
        body,
    )


def _description(manifest: Manifest, overview: Overview) -> str:
    pages = f"{counted(overview.pages, 'page')} from {counted(len(overview.credited), 'corpus')}"
    return f"{pages} for text recognition, as build {manifest.build_id} of churro-ds. {overview.terms.statement}"


def _names(author: str, family: str, given: str, whole: str) -> dict[str, str]:
    """Only a comma tells a family name, so any other name stays whole."""
    first, _, rest = author.partition(", ")
    return {family: first, given: rest} if rest else {whole: author}


def _citation(manifest: Manifest, overview: Overview, url: str) -> dict[str, Any]:
    release, [licence, *others] = manifest.release, manifest.licences
    references = {}
    for corpus, licences in overview.credited:
        notes = f"{counted(corpus.pages, 'page')} under {', '.join(licences) or corpus.licence}. {corpus.citation}"
        makers = corpus.citation.partition(f". {corpus.title[:30]}")[0] if corpus.title else corpus.citation
        references[corpus.name, corpus.citation] = {
            "type": "data",
            "title": corpus.title or corpus.name,
            "authors": [{"name": makers or f"The makers of {corpus.name}"}],
            **({"url": links[0]} if (links := web_links(corpus.links)) else {}),
            "notes": notes.strip(),
        }
    authors = dict.fromkeys(release.authors or ["anonymous"])
    return {
        "cff-version": "1.2.0",
        "message": "Please cite this dataset, and the corpora under `references` whose pages you use.",
        "type": "dataset",
        "title": release.title or UNTITLED,
        "authors": [_names(author, "family-names", "given-names", "name") for author in authors],
        "version": release.version,
        "doi": release.doi,
        "url": url,
        "license": not others and licence in _CFF_LICENCES and licence,  # a list would offer a choice among them
        "abstract": _description(manifest, overview),
        "references": list(references.values()),
    }


def _record(manifest: Manifest, overview: Overview, url: str) -> dict[str, Any]:
    release, licences = manifest.release, list(manifest.licences)
    types: Counter[str] = Counter()
    for group in manifest.groups:
        types["typed" if group.document_type == "print" else "manuscript"] += pages_of(group)
    kind, pages = types.most_common(1)[0]
    share = pages / types.total()
    sources = {(each.citation or each.title or each.name, *web_links(each.links)) for each, _ in overview.credited}
    return {
        "schema": "https://htr-united.github.io/schema/2023-06-27/schema.json",
        "title": release.title or UNTITLED,
        "url": url,
        "authors": [_names(author, "surname", "name", "surname") for author in release.authors],
        "description": _description(manifest, overview),
        "language": [code for code, _ in overview.languages.most_common() if code != UNKNOWN_LANGUAGE],
        "script": [{"iso": row.code} for row in overview.scripts if row.code != UNKNOWN_SCRIPT],
        "script-type": f"only-{kind}" if share == 1 else f"mainly-{kind}" if share > 0.6 else "evenly-mixed",
        "time": dict(zip(("notBefore", "notAfter"), map(str, release.years or ()), strict=False)),
        "hands": {"count": "unknown", "precision": "estimated"},
        "license": {"name": " AND ".join(licences)},
        "format": "Image-Text-Pairs",
        "production-software": "churro-ds",
        "volume": [{"metric": "pages", "count": overview.pages}],
        "sources": [dict(zip(("reference", "link"), each, strict=False)) for each in sorted({s[:2] for s in sources})],
    }
