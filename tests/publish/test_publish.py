import io
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml
from huggingface_hub import constants
from PIL import Image

from churro_ds.common.errors import ChurroError
from churro_ds.curation import schema
from churro_ds.curation.licences import terms_of
from churro_ds.curation.manifest import SPLITS, CorpusStatus, GateResult, Manifest, Shard
from churro_ds.curation.split_history import History, SplitRecord
from churro_ds.publish import publish
from support.builds import build, churro, write_corpus
from support.hub import REPO, loopback_hub, sha256

# Raised inside huggingface-hub at each upload.
pytestmark = pytest.mark.filterwarnings("ignore:Use 'content=:DeprecationWarning")

OPEN = {"letters": "CC-BY-4.0", "deeds": "CC0-1.0"}
FAILED = GateResult("split", "no-leaks", False, "two pages share a passage")


@pytest.fixture
def hub(monkeypatch):
    with loopback_hub(monkeypatch) as running:
        yield running


@pytest.fixture
def dataset(tmp_path):
    return write_dataset(tmp_path / "first", OPEN)


def write_dataset(folder, licences, *, gates=(), status=None, splits=SPLITS):
    """Three pages of each corpus, each in a shard of its own."""
    (folder / "data").mkdir(parents=True)
    image = io.BytesIO()
    Image.new("L", (30, 20)).save(image, "JPEG")
    shards, records = [], []
    for corpus, licence in licences.items():
        for number, split in enumerate(splits):
            page = f"{corpus}-{number}"
            row = {"image": {"bytes": image.getvalue()}, "example_id": page, "dataset_id": corpus, "licence": licence}
            path = f"data/{split}-printed-{page}.parquet"
            pq.write_table(pa.Table.from_pylist([row], schema.DATASET), folder / path)
            shards.append(Shard(path, split, "print", 1, (folder / path).stat().st_size))
            records.append(SplitRecord(page, split, page, page, page, b""))
    corpora = [CorpusStatus(**{"name": name, "state": "built", "pages": 3} | (status or {})) for name in licences]
    corpora.append(CorpusStatus(name="withheld", state="unavailable", message=f"Put the files in {folder}."))
    manifest = Manifest(
        build_id=folder.name, settings={}, corpora=corpora, shards=shards, groups=[], licences={}, gates=list(gates)
    )
    (folder / "manifest.json").write_bytes(msgspec.json.encode(manifest))
    (folder / "splits.parquet").write_bytes(History(records).to_bytes())
    dropped = [{"dataset_id": corpus, "detail": f"words of {corpus}"} for corpus in ("letters", "withheld")]
    pq.write_table(pa.Table.from_pylist(dropped, schema.DROPPED), folder / "dropped.parquet")
    (folder / "README.md").write_text(f"# {folder.name}\n")
    (folder / "report.html").write_text("words of withheld")
    return folder


def shards_in(files):
    return {path: data for path, data in files.items() if path.startswith("data/")}


def shards_of(dataset):
    return {f"data/{path.name}": path.read_bytes() for path in (dataset / "data").iterdir()}


def test_a_release_is_one_commit_to_a_private_repository(hub, dataset):
    summary = publish(dataset, REPO, endpoint=hub.url)
    assert (hub.is_private, len(hub.commits), summary.commit, summary.pages) == (True, 2, hub.head, 6)
    assert shards_in(hub.files) == shards_of(dataset)


def test_nothing_of_a_corpus_outside_the_release_is_uploaded(hub, dataset):
    (dataset / "notes.txt").write_text("private")
    publish(dataset, REPO, endpoint=hub.url)
    others = hub.files.keys() - shards_of(dataset).keys()
    documents = {"README.md", "LICENSE.md", "manifest.json", "splits.parquet", "dropped.parquet", "row-digests.json"}
    assert others == {".gitattributes", *documents}
    details = pq.read_table(pa.BufferReader(hub.files["dropped.parquet"]))["detail"].to_pylist()
    assert details == ["words of letters", ""]
    assert b"Put the files" not in hub.files["manifest.json"]


def test_publishing_again_changes_nothing(hub, dataset):
    publish(dataset, REPO, endpoint=hub.url)
    summary = publish(dataset, REPO, endpoint=hub.url)
    assert (len(hub.commits), summary.uploaded) == (2, {})
    assert "up to date" in str(summary)


def test_a_refresh_skips_unchanged_shards_and_removes_stale_ones(hub, dataset, tmp_path):
    publish(dataset, REPO, endpoint=hub.url)
    hub.commits.append(hub.files | {"CITATION.cff": b"ours"})
    second = write_dataset(tmp_path / "second", {"letters": "CC-BY-4.0", "psalms": "MIT"})
    with pytest.raises(ChurroError, match=r"lacks: deeds\. .*--allow-fewer-corpora"):
        publish(second, REPO, endpoint=hub.url)
    summary = publish(second, REPO, endpoint=hub.url, allow_fewer_corpora=True)
    assert all("psalms" in path for path in shards_in(summary.uploaded))
    assert (len(hub.commits), shards_in(hub.files), hub.files["CITATION.cff"]) == (4, shards_of(second), b"ours")


def test_a_cut_leaves_the_last_release_and_the_next_run_resumes(hub, dataset, tmp_path):
    publish(dataset, REPO, endpoint=hub.url)
    last = hub.files
    second = write_dataset(tmp_path / "second", OPEN | {"psalms": "MIT", "wills": "MIT"})
    hub.uploads_before_cut = len(hub.received) + 3
    with pytest.raises(ChurroError, match="again to resume"):
        publish(second, REPO, endpoint=hub.url)
    assert (hub.files, len(hub.received)) == (last, hub.uploads_before_cut)

    hub.uploads_before_cut = None
    publish(second, REPO, endpoint=hub.url)
    assert (len(hub.commits), shards_in(hub.files)) == (3, shards_of(second))
    assert all(hub.received.count(sha256(data)) == 1 for data in shards_of(second).values())


def test_a_commit_by_someone_else_during_the_upload_is_not_overwritten(hub, dataset):
    hub.before_commit = lambda: hub.commits.append({"README.md": b"theirs"})
    with pytest.raises(ChurroError, match="Someone else"):
        publish(dataset, REPO, endpoint=hub.url)
    assert hub.files == {"README.md": b"theirs"}


def test_a_dry_run_only_reads(hub, dataset):
    summary = publish(dataset, REPO, endpoint=hub.url, dry_run=True)
    assert [path for method, path in hub.requests if method != "GET"] == ["/api/validate-yaml"]
    assert "upload data/test-printed-deeds-2.parquet" in str(summary)


def test_a_dry_run_says_when_it_could_not_reach_the_hub(hub, dataset, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    said = str(publish(dataset, REPO, endpoint=hub.url, dry_run=True))
    assert "Not compared with the last release. Could not read" in said
    assert "has not checked the card" in said


@pytest.mark.parametrize(
    "fields",
    [terms_of(OPEN.values()).card_fields, {"license": "other", "license_link": "README.md"}],
    ids=["today", "0.1.0"],
)
def test_a_mixed_licence_card_links_to_a_file_that_is_uploaded(hub, dataset, fields):
    (dataset / "README.md").write_text(f"---\n{yaml.safe_dump(fields)}---\n")
    churro("publish", REPO, "--out", dataset)
    link = next(yaml.safe_load_all(hub.files["README.md"]))["license_link"]
    assert all(licence.encode() in hub.files[link] for licence in OPEN.values())


def test_the_owners_own_licence_file_is_left_alone(hub, dataset):
    churro("publish", REPO, "--out", dataset)
    hub.commits.append(hub.files | {"LICENSE.md": b"Our terms"})
    assert "up to date" in churro("publish", REPO, "--out", dataset)


@pytest.mark.parametrize("mode", [(), ("--dry-run",)])
def test_a_card_that_the_hub_refuses_stops_everything(hub, dataset, mode):
    (dataset / "README.md").write_text("---\nlicense: All Rights Reserved\n---\n")
    assert 'README.md: "license" is not valid' in churro("publish", REPO, "--out", dataset, *mode, status=1)
    assert (hub.commits, hub.received) == ([], [])


@pytest.mark.parametrize("exists", [False, True])
def test_a_public_release_needs_no_private_storage(hub, dataset, exists):
    hub.private_quota = 100
    if exists:
        said = churro("publish", REPO, "--out", dataset, status=1)
        assert ("storage is full" in said, "Log in" in said) == (True, False)
    churro("publish", REPO, "--out", dataset, "--public")
    assert (hub.is_private, shards_in(hub.files)) == (False, shards_of(dataset))


def test_what_a_release_takes_out_is_not_made_public_by_it(hub, dataset, tmp_path):
    hub.commits.append({"README.md": b"theirs"})
    assert "its history" in churro("publish", REPO, "--out", dataset, "--public", "--overwrite", status=1)
    churro("publish", REPO, "--out", dataset, "--overwrite")
    fewer = write_dataset(tmp_path / "fewer", {"letters": "CC-BY-4.0"})
    assert "its history" in churro("publish", REPO, "--out", fewer, "--public", "--allow-fewer-corpora", status=1)
    assert hub.is_private


@pytest.mark.parametrize("has_digests", [True, False])
@pytest.mark.parametrize("releases_ago", [0, 1])
def test_pages_withdrawn_in_any_release_keep_the_history_private(hub, dataset, tmp_path, has_digests, releases_ago):
    fewer = write_dataset(tmp_path / "fewer", OPEN, splits=SPLITS[:2])
    for release in [dataset, fewer][: 1 + releases_ago]:
        publish(release, REPO, endpoint=hub.url)
        if not has_digests:
            del hub.files["row-digests.json"]
    with pytest.raises(
        ChurroError, match="its history, with 2 " + ("file" if releases_ago and not has_digests else "row")
    ):
        publish(fewer, REPO, endpoint=hub.url, private=False)
    assert hub.is_private


def test_a_repository_that_was_emptied_by_hand_keeps_its_history_private(hub, dataset):
    hub.commits += [{"letters.zip": b"unpublished"}, {}]
    with pytest.raises(ChurroError, match=r"its history, .* letters\.zip"):
        publish(dataset, REPO, endpoint=hub.url, private=False)
    assert hub.is_private


def test_a_release_that_only_gained_pages_is_opened(hub, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for pages, is_private in ((2, True), (3, False)):
        build(write_corpus(Path("book"), pages), "--licence", "CC0-1.0", "--workers", 1)
        summary = publish(Path("churro-ds"), REPO, endpoint=hub.url, private=is_private)
    assert (hub.is_private, bool(summary.removed)) == (False, True)


@pytest.mark.parametrize("has_digests", [True, False])
@pytest.mark.parametrize("text", ["a ferryman rows", "a ferryman sings"])
def test_what_format_3_adds_to_a_row_withdraws_nothing(hub, tmp_path, has_digests, text):
    def release(name, columns, **values):
        folder = write_dataset(tmp_path / name, {"letters": "MIT"}, splits=SPLITS[:1])
        described = msgspec.json.decode((folder / "manifest.json").read_bytes())
        [shard] = described["shards"]
        [row] = pq.read_table(folder / shard["path"]).to_pylist()
        shard["path"] = f"data/train-printed-{name}.parquet"
        pq.write_table(pa.Table.from_pylist([row | values], columns), folder / shard["path"])
        shard["size"] = (folder / shard["path"]).stat().st_size
        (folder / "manifest.json").write_bytes(msgspec.json.encode(described))
        return folder

    version_2 = pq.read_schema(next(Path(__file__).parents[1].glob("fixtures/version-2/dataset/data/*")))
    whole = [{"text": "a ferryman rows", "polygon": [], "baseline": []}]
    publish(release("old", version_2, cleaned_transcription="a ferryman rows", lines=whole), REPO, endpoint=hub.url)
    if not has_digests:
        del hub.files["row-digests.json"]
    cut = [{"text": part, "polygon": [0, 0, 9, 0, 9, 9], "confidence": 0.9} for part in (text[:7], text[7:])]
    new = release("new", schema.DATASET, cleaned_transcription=text, lines=cut, checked="words", coverage=1)
    with suppress(ChurroError):
        publish(new, REPO, endpoint=hub.url, private=False)
    assert hub.is_private == (text != "a ferryman rows")


def test_a_large_release_takes_several_commits_and_each_card_has_its_shards(hub, tmp_path):
    first, second = (write_dataset(tmp_path / name, {f"{name}{n}": "MIT" for n in range(34)}) for name in "ab")

    def cut_after_one_commit():
        hub.uploads_before_cut = len(hub.received)

    hub.before_commit = cut_after_one_commit
    with pytest.raises(ChurroError, match="resume"):
        publish(first, REPO, endpoint=hub.url)
    hub.before_commit, hub.uploads_before_cut = lambda: None, None
    publish(first, REPO, endpoint=hub.url)
    publish(second, REPO, endpoint=hub.url, allow_fewer_corpora=True)
    assert shards_in(hub.files) == shards_of(second)
    needed = {None: {}, b"# a\n": shards_of(first), b"# b\n": shards_of(second)}
    assert all(needed[tree.get("README.md")].keys() <= tree.keys() for tree in hub.commits)


@pytest.mark.parametrize("dry_run", [False, True])
@pytest.mark.parametrize(
    ("build", "message"),
    [
        ({"licences": OPEN | {"wills": "CC-BY-NC-ND-4.0"}}, r"redistributed: wills .*churro-ds build --licences open"),
        ({"licences": {"mine": "LicenseRef-unknown"}}, r"redistributed: mine .*--licence SPDX"),
        ({"licences": {"wills": "cc-by-nc-4.0"}}, r"non-commercial use only: wills .*--allow-noncommercial"),
        ({"licences": OPEN, "gates": [FAILED]}, "no-leaks failed"),
        ({"licences": OPEN, "status": {"gates": [FAILED]}}, "no-leaks failed for deeds"),
        ({"licences": OPEN, "status": {"incomplete": "3 of 90 pages"}}, "partial mirror.*3 of 90"),
        ({"licences": OPEN, "status": {"state": "failed"}}, "letters failed to build"),
        ({"licences": {}}, "no pages"),
    ],
)
def test_a_dataset_that_is_unfit_is_refused_before_any_request(hub, tmp_path, build, message, dry_run):
    with pytest.raises(ChurroError, match=message):
        publish(write_dataset(tmp_path / "unfit", **build), REPO, endpoint=hub.url, dry_run=dry_run)
    assert hub.requests == []


def test_the_flag_admits_noncommercial_pages_and_no_others(hub, tmp_path):
    restricted = write_dataset(tmp_path / "restricted", {"wills": "LicenseRef-research-only"})
    with pytest.raises(ChurroError, match="--licences noncommercial"):
        publish(restricted, REPO, endpoint=hub.url, allow_noncommercial=True)
    warned = [msgspec.structs.replace(FAILED, is_blocking=False)]
    mixed = write_dataset(tmp_path / "mixed", OPEN | {"wills": "CC-BY-NC-4.0"}, gates=warned)
    assert "non-commercial use only" in str(publish(mixed, REPO, endpoint=hub.url, allow_noncommercial=True))


@pytest.mark.parametrize("name", ["data/dev-printed-deeds-1.parquet", "dropped.parquet", "manifest.json"])
def test_a_damaged_file_is_named(hub, dataset, name):
    (dataset / name).write_bytes(b"cut short")
    with pytest.raises(ChurroError, match=name):
        publish(dataset, REPO, endpoint=hub.url)


def test_a_public_repository_needs_the_flag_every_time(hub, dataset):
    publish(dataset, REPO, endpoint=hub.url, private=False)
    assert not hub.is_private
    with pytest.raises(ChurroError, match="--public"):
        publish(dataset, REPO, endpoint=hub.url)


def test_another_dataset_is_replaced_only_when_asked(hub, dataset):
    hub.commits.append({"README.md": b"theirs", "data/train-00000-of-00001.parquet": b"rows"})
    with pytest.raises(ChurroError, match="--overwrite"):
        publish(dataset, REPO, endpoint=hub.url)
    publish(dataset, REPO, endpoint=hub.url, overwrite=True)
    assert shards_in(hub.files) == shards_of(dataset)


def test_a_build_that_moves_released_pages_to_another_split_is_refused(hub, dataset, tmp_path):
    publish(dataset, REPO, endpoint=hub.url)
    with pytest.raises(ChurroError, match=r"4 pages are in another split.*--splits-from"):
        publish(write_dataset(tmp_path / "second", OPEN, splits=("test", "dev", "train")), REPO, endpoint=hub.url)


def test_a_bad_token_says_how_to_log_in(hub, dataset, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_wrong")
    with pytest.raises(ChurroError, match="hf auth login"):
        publish(dataset, REPO, endpoint=hub.url)


@pytest.mark.parametrize("name", ["pages", "lab/my pages", "datasets/lab/pages"])
def test_a_bad_repository_name_is_explained(hub, dataset, name):
    with pytest.raises(ChurroError, match="OWNER/NAME"):
        publish(dataset, name, endpoint=hub.url)


LOAD = """
import datasets
dataset = datasets.load_dataset("arrived")
print({split: len(rows) for split, rows in dataset.items()}, type(dataset["test"][0]["image"]).__name__)
"""


def test_the_demo_is_published_by_the_command_and_what_arrived_loads(hub, tmp_path):
    environment = os.environ | hub.environment | {"HF_HOME": str(tmp_path / "home")}

    def run(*arguments, **more):
        done = subprocess.run(
            [sys.executable, "-c", *arguments], cwd=tmp_path, env=environment | more, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    command = "from churro_ds.cli.main import main; main()"
    run(command, "demo")
    assert f"{hub.url}/datasets/{REPO} (private)" in run(command, "publish", REPO)
    hub.save_to(tmp_path / "arrived")
    loaded = run(LOAD, HF_HUB_OFFLINE="1", HF_DATASETS_OFFLINE="1")
    assert "'dev': 30, 'test': 30} JpegImageFile" in loaded
