"""A build loses no corpus, held-out page or text of the user's. Only the public commands are used."""

import errno
import hashlib
import json
import os
import shutil
from pathlib import Path

import pytest

from churro_ds.sources.fetchers import hosts
from support.builds import (
    churro,
    dropped,
    files_of,
    manifest,
    prose,
    rows,
    splits,
    write_corpus,
    write_page,
    write_scan,
)
from support.file_host import Answer, FileHost

pytestmark = pytest.mark.usefixtures("in_tmp_path")

LOCK = Path(".churro-ds/kept/sources.lock.json")
QUOTAS = ["--language", "eng", "--dev-pages", 2, "--test-pages", 2]


@pytest.fixture
def host(monkeypatch):
    monkeypatch.setattr(hosts.HostPacer, "_sleep", lambda *_: None)
    with FileHost() as host:
        yield host


def write_entry(name, upstream, more=""):
    Path("entries").mkdir(exist_ok=True)
    Path(f"entries/{name}.yaml").write_text(f"name: {name}\nupstream: {upstream}\n{more}")
    return f"entries/{name}.yaml"


def pack(folder, into="."):
    return Path(shutil.make_archive(f"{into}/{folder.name}", "zip", folder))


def refused(*arguments):
    """The words of a build that must fail and change neither the dataset nor the lock."""
    before = files_of("churro-ds"), LOCK.exists() and LOCK.read_bytes()
    said = churro("build", *arguments, status=1)
    assert (files_of("churro-ds"), LOCK.exists() and LOCK.read_bytes()) == before
    assert "stays as it was" in said
    return said


def test_a_whole_catalogue_build_keeps_a_corpus_whose_archive_breaks_or_whose_mirror_is_unmounted(tmp_path):
    archive = pack(write_corpus(tmp_path / "packed", 2))
    write_entry("packed", "{host: local, url: ../packed.zip}")
    write_entry("mirrored", "{host: manual, instructions: Ask the archivist}")
    write_corpus(tmp_path / "mirror" / "mirrored", 2)
    options = ["--catalogue", "entries", "--mirror", "mirror", "--offline"]
    churro("build", "packed", "mirrored", *options)

    shutil.move("mirror/mirrored", "unmounted")
    assert "Ask the archivist" in refused(*options)
    shutil.move("unmounted", "mirror/mirrored")
    archive.write_bytes(archive.read_bytes()[:500])
    assert "cannot be unpacked" in refused(*options)


def test_a_refresh_that_meets_a_fault_gives_the_hosts_reason(tmp_path, host):
    content = pack(write_corpus(tmp_path / "far", 2)).read_bytes()
    host.serve_file("/far.zip", content)
    entry = write_entry("far", f"{{host: http, url: '{host.url}/far.zip'}}")
    churro("build", entry)
    host.routes["/far.zip"] = Answer(status=403)
    assert "403" in refused(entry, "--refresh")
    host.serve_file("/far.zip", content[:500])
    assert "cannot be unpacked" in refused(entry, "--refresh")
    host.serve_file("/far.zip", content)
    write_entry("far", f"{{host: http, url: '{host.url}/far.zip', checksum: 'md5:{hashlib.md5(b'').hexdigest()}'}}")
    assert "md5" in refused(entry, "--refresh").lower()
    write_entry("far", f"{{host: http, url: '{host.url}/far.zip'}}")
    host.routes["/far.zip"] = Answer(status=500)
    assert "500" in refused(entry, "--refresh")


def test_a_small_corpus_whose_files_all_break_fails_and_is_not_locked(tmp_path):
    churro("build", write_corpus(tmp_path / "sound", 1), write_corpus(tmp_path / "small", 3))
    for name in ("000", "001"):
        Path(f"small/{name}.xml").write_text("<PcGts><Page>")
    assert "2 of its 3 pages" in refused("sound", "small")
    Path("small/002.xml").write_text("<PcGts><Page>")
    assert "3 of 3 pages are faulty" in refused("sound", "small")


def test_pages_that_cannot_be_reached_stay_and_one_broken_page_is_an_ordinary_drop(tmp_path):
    corpus = write_corpus(tmp_path / "book", 5)
    archive = pack(write_corpus(tmp_path / "appendix", 1), into="book")
    churro("build", corpus)
    archive.write_bytes(archive.read_bytes()[:500])
    assert "appendix.zip cannot be unpacked" in refused(corpus)

    archive.unlink()
    (corpus / "000.xml").write_text("<PcGts><Page>")
    churro("build", corpus)
    assert (len(rows()), [row["reason"] for row in dropped()]) == (4, ["malformed-xml"])


def test_texts_whose_scans_are_gone_keep_their_pages(tmp_path):
    corpus = write_corpus(tmp_path / "book", 1)
    for name in ("ale", "bread"):
        write_scan(corpus / f"{name}.jpg")
        (corpus / f"{name}.txt").write_text("\n".join(prose(name)))
    churro("build", corpus)
    for scan in corpus.glob("*.jpg"):
        scan.unlink()
    assert "2 of its 3 pages" in refused(corpus)


def test_a_remote_scan_that_fails_to_download_again_keeps_its_page(tmp_path, host):
    for scan in write_corpus(tmp_path / "texts", 3).glob("*.png"):
        host.serve_file(f"/{scan.name}", scan.read_bytes())
        scan.unlink()
    images = f"remote_images: {{template: '{host.url}/{{image_name}}'}}"
    entry = write_entry("texts", "{host: local, url: ../texts}", images)
    churro("build", entry)
    shutil.rmtree(".churro-ds")
    host.faults["/001.png"].append(Answer(b"Back soon"))
    assert "did not answer with a whole image" in refused(entry)
    churro("build", entry)
    assert len(rows()) == 3


def test_a_corpus_that_is_no_longer_named_is_named_in_the_summary(tmp_path):
    churro("build", write_corpus(tmp_path / "alpha", 2))
    assert "alpha has left the dataset, where it had 2 pages" in churro("build", write_corpus(tmp_path / "beta", 1))


def test_card_notes_enter_every_card_and_an_edited_card_is_saved(tmp_path):
    corpus, card = write_corpus(tmp_path / "book", 1), Path("churro-ds/README.md")
    churro("build", corpus)
    Path("churro-ds/card-notes.md").write_bytes("\ufeff## Thanks\r\n\r\nTo *Zoë* {{ x }}.\r\n".encode())
    assert "edited" not in churro("build", corpus)
    assert "\n## Thanks\n\nTo *Zoë* {{ x }}.\n" in card.read_text(encoding="utf-8")

    card.write_bytes(edited := card.read_bytes() + b"My own words")
    assert "up to date" in churro("build", corpus)
    shutil.rmtree(".churro-ds")
    said = churro("build", write_corpus(corpus, 2))
    (saved,) = Path("churro-ds").glob("README.edited-*.md")
    assert (saved.read_bytes(), saved.name in said) == (edited, True)
    assert "## Thanks" in card.read_text(encoding="utf-8")


def test_timings_replace_only_timings(tmp_path):
    corpus = write_corpus(tmp_path / "book", 1)
    Path("mine.json").write_text(json.dumps({"seconds": {}}))
    before = files_of(tmp_path)
    for path in (corpus / "000.xml", corpus / "000.png", "mine.json"):
        assert "would overwrite" in churro("build", corpus, "--timings", path, status=1)
    assert files_of(tmp_path) == before
    assert "would overwrite" in churro("build", corpus, "--timings", "churro-ds/manifest.json", status=1)
    assert manifest()["shards"]


def test_the_datasets_splits_hold_with_a_new_an_older_and_a_foreign_workspace(tmp_path):
    corpus = write_corpus(tmp_path / "book", 3)
    churro("build", corpus, *QUOTAS)
    shutil.copytree(".churro-ds", "older")
    churro("build", write_corpus(corpus, 12), *QUOTAS)
    churro("build", corpus, *QUOTAS, "--seed", 5, "--workspace", "foreign", "--out", "other")
    assert splits("other") != splits()

    for pages, workspace in enumerate(("new", "older", "foreign"), 13):
        before = splits()
        churro("build", write_corpus(corpus, pages), *QUOTAS, "--seed", pages, "--workspace", workspace)
        assert splits().items() > before.items(), workspace

    Path("churro-ds/splits.parquet").write_bytes(b"damaged")
    assert "Restore the file" in churro("build", corpus, *QUOTAS, "--workspace", "newest", status=1)
    churro("build", corpus, *QUOTAS, "--workspace", "newest", "--splits-from", "other")
    assert splits().items() > splits("other").items()


def test_the_dataset_is_not_swapped_in_unless_its_splits_are_on_the_disk(tmp_path, monkeypatch):
    corpus = write_corpus(tmp_path / "book", 1)
    churro("build", corpus)
    before, fsync = files_of("churro-ds"), os.fsync
    write_page(corpus, "new")

    def failing_in_kept(descriptor):
        if any(os.path.samestat(os.fstat(descriptor), path.stat()) for path in LOCK.parent.iterdir()):
            raise OSError(errno.EIO, "Input/output error")
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", failing_in_kept)
    churro("build", corpus, status=1)
    assert files_of("churro-ds") == before


@pytest.fixture
def volumes(tmp_path):
    write_corpus(tmp_path / "book" / "vol1", 3)
    write_corpus(tmp_path / "book" / "vol2", 2)
    churro("build", "book", "--workers", 1)


def test_an_unmounted_subfolder_keeps_the_last_dataset_until_the_user_confirms(volumes):
    shutil.move("book/vol2", "away")
    said = refused("book", "--workers", 1)
    assert "2 of its 5 pages vanished" in said and "--accept-vanished" in said
    assert "vol2/000.xml, vol2/001.xml" in churro("build", "book", "--workers", 1, "--accept-vanished")
    assert len(rows()) == 3


def test_a_fifth_of_a_corpus_may_vanish_and_is_named(volumes):
    Path("book/vol2/001.xml").unlink()
    assert "vanished from its files since the last build: vol2/001.xml" in churro("build", "book", "--workers", 1)


def test_one_page_may_be_deleted_from_the_smallest_corpus(tmp_path):
    write_corpus(tmp_path / "leaves", 3)
    churro("build", "leaves", "--workers", 1)
    Path("leaves/001.xml").unlink()
    assert "vanished from its files since the last build: 001.xml" in churro("build", "leaves", "--workers", 1)
    assert len(rows()) == 2


def test_renamed_and_dropped_pages_have_not_vanished(volumes):
    shutil.move("book/vol2", "book/second")
    assert "vanished" not in churro("build", "book", "--workers", 1)
    assert "vanished" not in churro("build", "book", "--workers", 1, "--max-pages", 1)
