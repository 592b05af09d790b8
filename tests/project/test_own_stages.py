"""A user's stages and gates, through the Python API and the project file."""

import json
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from msgspec.structs import replace

import churro_ds
from churro_ds.common.errors import ChurroError
from churro_ds.curation.errors import PageError
from churro_ds.curation.stage import DatasetStage
from support.builds import build, churro, dropped, manifest, prose, rows, write_corpus, write_page

pytestmark = pytest.mark.usefixtures("in_tmp_path")

STAGES_FILE = """
import churro_ds
from churro_ds.curation.errors import PageError

MARK = "{mark}"

def is_marked(text):
    return MARK in text

@churro_ds.stage(after="ordered")
def earlier(page):
    return page

@churro_ds.stage(after="normalised")
def no_drafts(page, stamp: str = "seen"):
    '''Leaves out what is not final.'''
    if is_marked(page.text):
        raise PageError("draft", "The page is marked as a draft.")
    return page.map_lines(lambda line: f"{{line}} {{stamp}}")
"""


@pytest.fixture
def letters(tmp_path):
    folder = write_corpus(tmp_path / "letters", 3)
    write_page(folder, "draft", ["DRAFT", *prose("draft")])
    write_page(folder, "sketch", ["SKETCH", *prose("sketch")])
    return folder


def reasons():
    return [(row["source_path"], row["stage"], row["reason"]) for row in dropped()]


@pytest.fixture
def project(letters):
    Path("stages.py").write_text(STAGES_FILE.format(mark="DRAFT"))
    Path("churro-ds.yaml").write_text("sources: [./letters]\nstages: [stages.py:earlier, stages.py:no_drafts]\n")
    assert build()["no_drafts"] == 5


def test_a_stage_of_the_project_file_shows_in_the_rows_ledger_report_and_manifest(project):
    assert reasons() == [("draft.xml", "no_drafts", "draft")]
    assert all(row["cleaned_transcription"].endswith(" seen") for row in rows())
    assert "Leaves out what is not final." in Path("churro-ds/report.html").read_text()
    assert manifest()["settings"]["stages"] == "earlier, no_drafts"


def test_an_edit_redoes_the_stage_and_those_after_it(project):
    assert build() == {}
    Path("stages.py").write_text(STAGES_FILE.format(mark="SKETCH"))
    assert set(build()) == {
        "no_drafts",
        "tagged",
        "filtered",
        "capped",
        "images",
        "aligned",
        "audited",
        "decoding",
        "dataset",
    }
    assert reasons() == [("sketch.xml", "no_drafts", "draft")]


def test_a_stages_parameter_is_an_option(project):
    assert not {"parsed", "normalised", "earlier", "decoding"} & set(build("--stamp", "read"))
    assert all(row["cleaned_transcription"].endswith(" read") for row in rows())


def test_the_text_command_runs_the_projects_stages(project, letters):
    assert churro("text", letters / "000.xml").endswith(" seen\n")


def test_a_script_needs_no_main_guard_and_its_second_run_reuses_the_first(letters):
    Path("script.py").write_text(
        textwrap.dedent("""
            import sys, churro_ds
            from churro_ds.curation.errors import PageError

            MARKS = {"DRAFT", "SKETCH", "COPY"}

            @churro_ds.stage(after="normalised")
            def no_drafts(page):
                if MARKS & set(page.text.split()):
                    raise PageError("draft", "The page is marked as a draft.")
                return page

            built = churro_ds.build(["./letters"], out="ds", workspace=".work", min_tokens=10, stages=[no_drafts])
            pages = list(churro_ds.read_pages("letters"))
            print(built.pages, built.is_unchanged, len(pages), "dagster" in sys.modules)
        """)
    )
    runs = [subprocess.run([sys.executable, "script.py"], capture_output=True, text=True) for _ in range(2)]
    assert [run.stdout for run in runs] == ["3 False 5 False\n", "3 True 5 False\n"], runs


def test_closures_pictures_gates_and_a_stage_over_the_dataset(letters):
    def stages(limit):
        @churro_ds.stage(after="images")
        def measured(page):
            return replace(page, flags=(*page.flags, f"wide-{churro_ds.picture_of(page).width + limit}"))

        @churro_ds.dataset_stage()
        def trimmed(dataset):
            for page in list(dataset.pages())[limit:]:
                dataset.drop(page.id, "over-the-cap", "There are enough.")

        @churro_ds.gate(after="tagged", blocking=False)
        def no_capitals(page):
            return page.text.islower()

        return [measured, trimmed, no_capitals]

    assert churro_ds.build(letters, stages=stages(4)).pages == 4
    result = churro_ds.build(letters, stages=stages(2))
    (corpus,) = result.manifest.corpora
    assert (result.pages, corpus.flags) == (2, {"wide-98": 2})
    assert result.dropped["stage"].to_pylist() == ["trimmed"] * 3
    assert [gate.detail for gate in corpus.gates if not gate.passed] == ["2 pages fail it: draft.xml, sketch.xml"]

    enough = churro_ds.gate(after="split", name="enough")(lambda dataset: len(dataset.page_ids()) > 5)
    with pytest.raises(ChurroError, match="enough gate failed after `split`"):
        churro_ds.build(letters, stages=[enough])
    assert len(rows()) == 2


@pytest.mark.parametrize(
    ("work", "message"),
    [
        (lambda page: 1 / ("DRAFT" not in page.text) and page, "`mine` failed on draft.xml: ZeroDivisionError"),
        (lambda page: None, "`mine` stopped at .*xml: it returned None"),
        (lambda page: replace(page, flags="one"), "`mine` failed on .*xml: .*flags"),
        (lambda page: replace(page, source_path="other"), "pages-accounted-for gate failed after `mine`"),
    ],
)
def test_a_fault_in_a_stage_names_the_stage_and_the_page(letters, work, message):
    with pytest.raises(churro_ds.BuildError, match=message) as raised:
        churro_ds.build(letters, stages=[churro_ds.stage(after="normalised", name="mine")(work)])
    assert "normalised" in [stage.stage for stage in raised.value.result.manifest.corpora[0].stages]


def test_a_fault_in_a_stage_over_the_dataset_names_the_page(letters):
    @churro_ds.dataset_stage(after="status")
    def broken(dataset):
        for page in dataset.pages():
            json.loads(page.text)

    with pytest.raises(ChurroError, match=r"`broken` failed on letters: 000\.xml: .*JSONDecodeError"):
        churro_ds.build(letters, stages=[broken])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"stages": [lambda page: page]}, "is not a stage"),
        ({"stages": ["nowhere.py:mine"]}, "Cannot load nowhere.py:mine"),
        ({"stages": [churro_ds.stage(after="normalized", name="mine")(print)]}, "none of the stages"),
        ({"stages": [churro_ds.stage(after="split", name="mine")(print)]}, "it may follow: pages, ordered"),
        ({"stages": [churro_ds.stage(after="pages", name="split")(print)]}, "cannot be named"),
        ({"stages": [churro_ds.stage(after="pages", name="mine")(lambda page, model="x": page)]}, "Rename it"),
        ({"stages": [churro_ds.stage(after="pages", name="mine")(lambda page, what: page)]}, "nothing fills"),
        ({"min_token": 3}, "Did you mean `min_tokens`"),
        ({"min_tokens": -1}, "min-tokens"),
    ],
)
def test_a_mistake_is_named_before_any_work(letters, options, message):
    with pytest.raises(ChurroError, match=message):
        churro_ds.build(letters, **options)
    assert not Path(".churro-ds/stages").exists()


def test_a_stage_comes_from_an_entry_point_only_when_it_is_named(letters, tmp_path, monkeypatch):
    site = tmp_path / "site-packages"
    (site / "drafts-1.0.dist-info").mkdir(parents=True)
    (site / "drafts-1.0.dist-info/METADATA").write_text("Name: drafts\nVersion: 1.0\n")
    (site / "drafts-1.0.dist-info/entry_points.txt").write_text("[churro_ds.stages]\nno-drafts = drafts:no_drafts\n")
    (site / "drafts.py").write_text(STAGES_FILE.format(mark="DRAFT"))
    monkeypatch.syspath_prepend(site)
    assert len(list(churro_ds.read_pages(letters))) == 5
    with pytest.warns(UserWarning, match="draft: The page is marked"):
        assert len(list(churro_ds.read_pages(letters, stages=["no-drafts"]))) == 4


def test_read_pages_gives_the_text_and_tags_of_a_build(letters):
    @churro_ds.stage(after="normalised")
    def shout(page):
        if "DRAFT" in page.text:
            raise PageError("draft", "The page is marked as a draft.")
        return page.map_lines(str.upper)

    drops = []
    read = churro_ds.read_pages(letters, stages=[shout], on_drop=drops.append)
    churro_ds.build(letters, stages=[shout])
    built = {(row["cleaned_transcription"], row["language"], row["token_count"]) for row in rows()}
    assert {(page.text, page.language, page.token_count) for page in read} == built
    assert [drop.reason for drop in drops] == ["draft"]


@pytest.mark.parametrize(("given", "version"), [({}, 1), ({"version": 2}, 2)])
def test_a_stages_own_version_is_not_the_releases(given, version):
    @churro_ds.stage(after="normalised")
    def stamped(page, version: int = 1):
        return replace(page, flags=(*page.flags, f"made-by-{version}"))

    churro_ds.build(write_corpus(Path("book"), 1), stages=[stamped], workers=1, **given)
    assert f"made-by-{version}" in rows()[0]["flags"]
    assert not Path("churro-ds/CITATION.cff").exists()
    assert "ersion 2" not in Path("churro-ds/README.md").read_text()


def first_words(page) -> list[str]:
    return page.text.split()[:1]


def drop_sketches(dataset):
    for page, words in dataset.surveys(BY_FIRST_WORDS).items():
        if words == ["SKETCH"]:
            dataset.drop(page, "sketch", "It is a sketch.")


BY_FIRST_WORDS = DatasetStage(
    name="no_sketches", description="No sketch.", after="deduplicated", survey=first_words, work=drop_sketches
)


def test_a_declared_dataset_stage_may_survey_any_value(letters):
    churro_ds.build([letters], stages=[BY_FIRST_WORDS], workers=1)
    assert [(row["source_path"], row["reason"]) for row in dropped()] == [("sketch.xml", "sketch")]
