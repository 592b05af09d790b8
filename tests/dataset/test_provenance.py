"""Licence, credit, corpus, machine mark, dates, fields and split stay with a page through all that we read back."""

import json
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, example, given, settings
from hypothesis import strategies as st

from support.builds import churro, prose, rows, write_corpus, write_page

FIXTURES = Path(__file__).parents[1] / "fixtures"
QUICK = ("--workers", "1", "--min-tokens", "0")
TRAVELLING = ("dataset_id", "licence", "is_machine_read", "year_from", "year_to", "metadata", "split")
CITATIONS = {"open": "Berg 1901", "closed": "Wit 1902", "read": "Lind 1903", "bare": ""}


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def build(name, *arguments):
    return churro("build", *arguments, "--out", name, "--workspace", f".{name}", *QUICK)


def describe(folder, licence, more=""):
    Path(folder, "htr-united.yml").write_text(f"license: {licence}\n{more}")


def licences(out="churro-ds"):
    return {row["source_path"].split("/")[0]: row["licence"] for row in rows(out)}


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    """Four corpora of different terms, with two pages each in dev and test."""
    folder = tmp_path_factory.mktemp("first")
    keys = {
        "open": {"licence": "CC-BY-4.0", "years": [1450, 1620], "metadata": {"scribe": '<Ænne> & "Jan"'}},
        "closed": {"licence": "CC-BY-NC-ND-4.0", "years": -250},
        "read": {"licence": "CC0-1.0", "machine_read": True},
        "bare": {},
    }
    for name, more in keys.items():
        for number in range(3):
            write_page(folder / name, f"{number}", prose(f"{name}{number}", 2), size=(480, 640))
        entry = {"upstream": {"host": "local", "url": name}, "citation": CITATIONS[name], "languages": "eng", **more}
        (folder / f"{name}.yaml").write_text(json.dumps(entry))
    options = ("--out", folder / "out", "--workspace", folder / "work", "--dev-pages", "2", "--test-pages", "2")
    churro("build", *(folder / f"{name}.yaml" for name in keys), *options, *QUICK)
    return folder / "out"


def facts(dataset):
    """By line of text, since a line export has a row for each."""
    return {
        line: tuple(row[name] for name in TRAVELLING)
        for row in rows(dataset)
        for line in row["cleaned_transcription"].split("\n")
    }


def pass_on(dataset, kind, packing, folder):
    """The dataset or its exports as a source: as written, zipped, or as bare files under a freer licence."""
    if kind == "dataset":
        sources = [Path(shutil.copytree(dataset, folder / "copy"))]
    else:
        sources = [folder / f"{kind}-{split}" for split in ("train", "dev", "test")]
        for source in sources:
            split = source.name.rpartition("-")[2]
            churro("export", kind, "--dataset", dataset, "--split", split, "--to", source, "--workers", "1")
    if packing == "zip":
        return [shutil.make_archive(str(source), "zip", source) for source in sources]
    if packing == "bare" and kind != "dataset":
        (bare := folder / "bare").mkdir()
        describe(bare, "CC0-1.0")
        for path in (path for source in sources for path in source.rglob("*")):
            if path.suffix in (".xml", ".png", ".jpg", ".txt"):
                shutil.copy(path, bare)
        return [bare]
    return [source / "data" for source in sources] if packing == "bare" else sources


STEPS = st.tuples(st.sampled_from(["dataset", "page-xml", "lines"]), st.sampled_from(["whole", "zip", "bare"]))


@settings(max_examples=4, phases=[Phase.explicit, Phase.generate], suppress_health_check=list(HealthCheck))
@given(steps=st.lists(STEPS, min_size=2, max_size=3), seed=st.integers(1, 9))
@example(steps=[("page-xml", "bare"), ("dataset", "zip"), ("lines", "bare"), ("dataset", "bare")], seed=1)
def test_no_order_of_exports_and_rebuilds_changes_what_travels_with_a_page(first, tmp_path_factory, steps, seed):
    dataset, expected = first, facts(first)
    assert {split for *_, split in expected.values()} == {"train", "dev", "test"}
    assert {each[3:5] for each in expected.values()} == {(1450, 1620), (-250, -250), (None, None)}
    for kind, packing in steps:
        if kind == "page-xml" and rows(dataset)[0]["level"] == "line":
            continue
        folder = tmp_path_factory.mktemp("step")
        sources, dataset = pass_on(dataset, kind, packing, folder), folder / "out"
        options = ("--seed", seed, "--dev-pages", "1", "--test-pages", "3", "--workspace", folder / "work")
        churro("build", *sources, "--out", dataset, *options, *QUICK)
        assert facts(dataset) == expected
        card = (dataset / "README.md").read_text(encoding="utf-8")
        assert all(card.count(f"| {name} |  | {citation} |") == 1 for name, citation in CITATIONS.items())


def test_a_link_for_credit_does_not_make_a_users_folder_unconfirmed():
    write_page(Path("letters"), "1", prose("letters", 2))
    Path("churro-ds.yaml").write_text("sources: [{path: letters, links: https://example.org/letters}]")
    said = build("out") + Path("out/README.md").read_text(encoding="utf-8")
    assert "https://example.org/letters" in said
    assert "unconfirmed" not in said.lower()


@pytest.mark.parametrize("dataset", ["version-1/dataset", "version-2/dataset"])
def test_a_dataset_of_an_earlier_release_keeps_its_corpora_and_splits(dataset):
    build("again", FIXTURES / dataset, "--seed", "5")
    before = {row["cleaned_transcription"]: (row["dataset_id"], row["split"]) for row in rows(FIXTURES / dataset)}
    assert {row["cleaned_transcription"]: (row["dataset_id"], row["split"]) for row in rows("again")} == before


def test_a_corpus_keeps_its_title_and_links_through_an_export():
    write_corpus(Path("deeds"), 1)
    links = ["https://example.org/a", "https://example.org/b"]
    entry = {"upstream": {"host": "local", "url": "deeds"}, "title": "Deeds", "links": links}
    Path("deeds.yaml").write_text(json.dumps(entry))
    build("first", "deeds.yaml")
    churro("export", "page-xml", "--dataset", "first", "--to", "pages", "--workers", "1")
    build("again", "pages")
    card = Path("again/README.md").read_text(encoding="utf-8")
    assert f"| [deeds]({links[0]}), [2]({links[1]}) | Deeds |" in card


def test_redrawn_splits_are_the_users_word_and_then_stay(first):
    build("again", first, "--redraw-splits", "--dev-pages", "0", "--test-pages", "0")
    build("again", first, "--dev-pages", "0", "--test-pages", "0")
    assert {row["split"] for row in rows("again")} == {"train"}


def test_the_users_licence_settles_unknown_terms_and_frees_no_others(first):
    build("again", first, "--licence", "CC-BY-4.0")
    assert {row["dataset_id"]: row["licence"] for row in rows("again")} == {
        **dict.fromkeys(("open", "read", "bare"), "CC-BY-4.0"),
        "closed": "CC-BY-NC-ND-4.0",
    }


def test_an_export_of_an_earlier_release_keeps_its_corpus_licence_and_split():
    write_corpus(Path("old"), 1)
    row = {"file_name": "000.png", "example_id": "deeds-1f", "dataset_id": "deeds", "licence": "CC-BY-NC-4.0"}
    Path("old/metadata.jsonl").write_text(json.dumps(row))
    Path("old/.churro-ds-export.json").write_text('{"kind": "page-xml-test"}')
    build("again", "old")
    assert set(facts("again").values()) == {("deeds", "CC-BY-NC-4.0", False, None, None, "{}", "test")}


def test_a_batch_added_later_keeps_its_stricter_licence_and_its_credit():
    describe(write_corpus(Path("gt/open"), 1).parent, "CC-BY 4.0", "title: Open books")
    churro("add", "gt")
    describe(write_corpus(Path("gt/closed"), 1), "CC-BY-NC-ND 4.0", "title: Closed books")
    churro("build", *QUICK)
    assert licences() == {"open": "CC-BY-4.0", "closed": "CC-BY-NC-ND-4.0"}
    assert "Closed books" in Path("churro-ds/README.md").read_text(encoding="utf-8")


def test_a_stricter_batch_that_the_user_overrules_is_named():
    write_corpus(Path("gt/open"), 1)
    describe(write_corpus(Path("gt/closed"), 1), "CC-BY-NC-ND 4.0")
    assert "closed/htr-united.yml gives the stricter" in build("out", "gt", "--licence", "CC-BY-4.0")
    assert set(licences("out").values()) == {"CC-BY-4.0"}


def test_the_card_says_what_was_checked_of_a_corpus_that_came_in_a_dataset(audit_on):
    write_corpus(Path("deeds"), 1)
    build("one", "deeds")
    build("two", "one")
    card = Path("two/README.md").read_text(encoding="utf-8")
    assert "| layout: 1 | 100% of 1 |" in next(line for line in card.splitlines() if line.startswith("| deeds |"))


def test_a_dataset_needs_no_advice_on_its_type():
    write_corpus(Path("deeds"), 1)
    build("one", "deeds")
    assert "as handwriting" not in build("two", "one")


def test_a_citable_dataset_of_mixed_licences_gives_each_page_its_own():
    describe(write_corpus(Path("gt/open"), 1), "CC-BY 4.0", "time: {notBefore: 1600, notAfter: 1650}")
    describe(write_corpus(Path("gt/closed"), 1), "CC-BY-NC 4.0")
    Path("churro-ds.yaml").write_text("title: Deeds\nauthors: [Ada Berg]\nversion: 1.0")
    build("one", "gt")
    Path("churro-ds.yaml").unlink()
    build("two", "one")
    assert sorted(row["licence"] for row in rows("two")) == ["CC-BY-4.0", "CC-BY-NC-4.0"]


def test_the_card_gives_no_corpus_the_share_of_sound_pages_of_all_that_came_with_it(audit_on):
    write_corpus(Path("deeds"), 1)
    write_corpus(Path("wills"), 1)
    build("one", "deeds", "wills")
    build("two", "one")
    card = Path("two/README.md").read_text(encoding="utf-8")
    assert "| layout: 1 |  |" in next(line for line in card.splitlines() if line.startswith("| deeds |"))
