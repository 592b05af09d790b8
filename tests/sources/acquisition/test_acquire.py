"""An entry that does not fit its files, and what a corpus will cost."""

import io
import json
import zipfile
from pathlib import Path

import pytest
from click.testing import CliRunner

from churro_ds.cli.main import main
from churro_ds.curation.errors import CorpusError
from churro_ds.pipeline.build import HostQueue
from churro_ds.sources.acquisition.acquire import acquire
from churro_ds.sources.acquisition.costs import cost_of, describe_costs
from churro_ds.sources.entries.entry import Entry
from churro_ds.sources.reading.discovery import find_documents
from churro_ds.sources.reading.entry_checks import gives_a_page, loosen
from support.builds import churro, files_of, manifest, rows, write_corpus, write_page
from support.git_repository import Repository


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CHURRO_DS_AUDIT", "off")


def zipped(folder):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for path, content in files_of(folder).items():
            archive.writestr(path.relative_to(folder).as_posix(), content)
    return stream.getvalue()


def files_in(entry):
    return acquire(entry, Path("downloads"), None, offline=False).tree.files


def test_a_download_that_misses_its_globs_is_read_and_its_shortfall_noticed(host):
    write_corpus(Path("pages/export"), 3)
    host.serve_file("/a.zip", zipped(Path("pages")))
    Path("far.yaml").write_text(
        f"upstream: {{host: http, url: '{host.url}/a.zip'}}\nannotations: gt/*.xml\nexpected_pages: 9"
    )

    said = churro("build", "far.yaml")

    assert len(rows()) == 3 and manifest()["corpora"][0]["incomplete"] == "the download holds 3 of 9 pages"
    assert "(gt/*.xml) match no file, so the general readers were tried" in said
    assert "3 like a.zip/export/000.xml" in said


@pytest.mark.parametrize(
    ("keys", "documents", "remedy"),
    [
        ({"annotations": "top/*/*.xml"}, 7, ""),
        ({"annotations": "gt/*.xml", "exclude": "ocr/**"}, 5, "deeper folders"),
        ({"annotations": "page/*.xml", "exclude": "ocr/**"}, 6, "general readers"),
        ({"annotations": "top/one/*.xml", "expected_pages": 7}, 7, "match 1 file where 7 pages are expected"),
        ({"annotations": "top/one/*.xml", "expected_pages": 100}, 1, ""),
        ({"annotations": "top/one/*.xml", "expected_pages": 7, "verification": "whole"}, 1, ""),
        ({"images": "scans/*"}, 7, "every image was tried"),
    ],
)
def test_globs_are_loosened_only_as_far_as_needed(keys, documents, remedy):
    for folder, pages in {"gt": 5, "one": 1, "ocr": 1}.items():
        write_corpus(Path("pages/top", folder), pages)
    terms = {"licence": "CC0-1.0", "image_licence_by_path": {"gt/*": "CC-BY-NC-4.0"}}
    entry = Entry(name="mine", upstream={"host": "local", "url": "pages"}, **terms, **keys)
    files = files_in(entry)

    loose, note = loosen(entry, files, is_download=False)

    assert len(find_documents(loose, files)) == documents and gives_a_page(loose, files)
    assert (remedy in note and loose.image_licence == "CC-BY-NC-4.0") if remedy else (loose, note) == (entry, "")


def test_files_choose_among_the_members_of_a_hosts_one_archive(host):
    write_page(Path("pages/gt"), "1")
    write_page(Path("pages/ocr"), "1")
    host.serve_file("/a.zip", zipped(Path("pages")))

    def paths(*globs):
        entry = Entry(name="far", upstream={"host": "http", "url": f"{host.url}/a.zip", "files": globs})
        return [file.path for file in files_in(entry)]

    assert paths("gt/*") == paths("a.zip/gt/*") == ["a.zip/gt/1.png", "a.zip/gt/1.xml"]
    assert paths("*.zip") == paths()
    with pytest.raises(CorpusError, match=r"match nothing in a\.zip, which holds 2 like"):
        paths("b/*")


def test_check_finds_what_a_listing_lacks(host):
    record = {"id": 7, "files": [{"key": "PublicData.tgz", "size": 1, "checksum": "md5:0"}]}
    host.serve_json("/api/records/7", record | {"metadata": {"relations": {"version": [{"is_last": True}]}}})
    commit = Repository(Path("repo").absolute()).commit({"page/1.xml": b"<a/>"})
    zenodo = f"upstream: {{host: zenodo, url: '{host.url}/records/7', files: [%s]}}\nannotations: '**/*.xml'"
    git = f"upstream: {{host: git, url: repo, revision: '{commit}'}}\nannotations: %s"
    entries = {"a": zenodo % "Train.tgz", "b": zenodo % "PublicData.tgz", "c": git % "alto/*.xml", "d": git % "page/*"}
    for name, text in entries.items():
        Path(f"{name}.yaml").write_text(text)

    result = CliRunner().invoke(main, ["sources", "--check", "--json", *(f"{name}.yaml" for name in entries)])

    found = json.loads(result.stdout)
    assert result.exit_code == 1 and [(row["name"], row["state"]) for row in found] == [
        ("a", "files-missing"),
        ("c", "files-missing"),
    ]
    assert "has no Train.tgz. It has PublicData.tgz" in found[0]["error"] and "page/1.xml" in found[1]["error"]
    assert {request.target for request in host.requests} == {"/api/records/7"}


def test_costs_count_only_what_is_still_to_come(host):
    def entry(name, kind="http", size_mb=None, **keys):
        return Entry(name=name, upstream={"host": kind, "url": f"{host.url}/a.txt", "size_mb": size_mb}, **keys)

    host.serve_file("/a.txt", b"a")
    write_page(Path("mirror/mirrored"), "1")
    paged = entry("paged", size_mb=1, expected_pages=288, remote_images={"template": "https://gallica.bnf.fr/{stem}"})
    entries = [entry("held", size_mb=1), entry("mirrored", size_mb=2), entry("new", size_mb=40), entry("unknown")]
    files_in(entries[0])

    costs = [cost_of(each, Path("downloads"), Path("mirror")) for each in (*entries, entry("login", "manual"), paged)]

    assert [cost.download_mb for cost in costs] == [0, 0, 40, None, 0, 289]
    said = describe_costs(costs)
    assert said.splitlines()[1].split() == ["paged", "gallica.bnf.fr", "289.0", "MB", "1.0", "h", "866.0", "MB"]
    assert "about 329.0 MB, and 1 corpus of unknown size" in said and "by hand (1): login" in said


def test_corpora_in_hand_come_from_different_hosts():
    turns = HostQueue(["zenodo", "zenodo", "zenodo", "github", "gallica", "github"])
    first, second, third = turns.take(), turns.take(), turns.take()

    assert [next(first), next(second), next(third)] == [0, 3, 4]
    assert [next(second), next(second), *first] == [5, 1, 2]
