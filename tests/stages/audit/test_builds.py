"""The audit within whole builds."""

import io
import shutil
from pathlib import Path

import pytest
from lxml import html
from msgspec.structs import replace
from PIL import Image, ImageChops

from churro_ds.common.workspace import Workspace
from churro_ds.curation.decisions import write_decisions
from churro_ds.pipeline.cache import stored_pages
from churro_ds.stages.correct.edits import PageLocator
from support.builds import build, churro, dropped, rows
from support.corrections import answering
from support.drawn_pages import draw_page, save_page, with_lines, without
from support.model_servers import ModelServer

BOOK = "book", "--offline", "--type", "print", "--language", "eng"


@pytest.fixture(autouse=True)
def _in_a_folder_with_the_audit_on(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CHURRO_DS_AUDIT")
    monkeypatch.setenv("CHURRO_DS_WORKERS", "1")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))


def write(name, change=lambda page: page, turn=0, scan_of=None):
    page, picture = draw_page(name)
    save_page(Path("book"), change(page), draw_page(scan_of)[1] if scan_of else picture.rotate(turn, expand=True))


def cut(page):
    return without(page, (3, 4, 5))


def by_name():
    return {Path(row["source_path"]).stem: row for row in rows()}


def test_a_build_flags_repairs_drops_and_reports(ocr_models):
    write("sound")
    write("cut", cut)
    write("half", lambda page: without(page, range(8)))
    write("wrong", scan_of="another")
    write("turned", turn=90)
    write("misdeclared", lambda page: replace(page, width=1500, height=1100))
    write(
        "astray",
        lambda page: with_lines(page, (replace(line, polygon=(0, 900, 50, 900, 50, 930)) for line in page.lines())),
    )
    options = *BOOK, "--ocr-models", ocr_models
    work = build(*options)
    assert (work["decoding"], work["measuring"]) == (7, 7 + 2)  # two scans are tried with their neighbours' texts

    kept = by_name()
    assert {name: [flag for flag in row["flags"] if "language" not in flag] for name, row in kept.items()} == {
        "sound": [],
        "cut": ["writing-untranscribed"],
        "turned": ["scan-turned"],
        "misdeclared": ["outlines-refitted"],
        "astray": ["outlines-off"],
    }
    assert kept["sound"]["coverage"] == 1 and 0.7 < kept["cut"]["coverage"] < 0.9
    assert not any(line["polygon"] for line in kept["astray"]["lines"])
    for name in ("turned", "misdeclared"):
        page, picture = draw_page(name)
        assert [line["polygon"] for line in kept[name]["lines"]] == [list(line.polygon) for line in page.lines()]
        assert not ImageChops.difference(Image.open(io.BytesIO(kept[name]["image"]["bytes"])), picture).getbbox()
    assert {(drop["source_path"], drop["stage"], drop["reason"]) for drop in dropped()} == {
        ("half.xml", "audited", "writing-untranscribed"),
        ("wrong.xml", "audited", "wrong-image"),
    }
    stored = {page.source_path: page for page in stored_pages(Workspace(".churro-ds"), "book", "audited")}
    assert len(stored["cut.xml"].findings[0].places) == 3
    assert "| 42% of 7 |" in Path("churro-ds/README.md").read_text(encoding="utf-8")
    assert "4 pages did not agree with the scan" in Path("churro-ds/report.html").read_text(encoding="utf-8")

    assert build(*options) == {}
    shutil.rmtree(".churro-ds/stages")
    shutil.rmtree("churro-ds")
    next(Path(".churro-ds/images").rglob("*.turned-*")).unlink()
    assert not {"decoding", "measuring"} & build(*options).keys()
    assert by_name() == kept

    approved = next(
        page for page in stored_pages(Workspace(".churro-ds"), "book", "ordered") if "half" in page.source_path
    )
    write_decisions(Path("decisions.jsonl"), [PageLocator("book", approved).approving()])
    build(*options, "--decisions", "decisions.jsonl")
    assert "writing-untranscribed" not in by_name()["half"]["flags"]


def test_the_report_shows_the_scans_of_dropped_pages_first(ocr_models):
    write("cut", cut)
    write("half", lambda page: without(page, range(8)))
    write("wrong", scan_of="another")
    build(*BOOK, "--ocr-models", ocr_models)
    shown = html.parse("churro-ds/report.html").xpath("//section[@id='findings']//article[.//img]/h3")
    *first, last = (each.text_content().split()[1:] for each in shown)
    assert (sorted(first), last) == ([["half.xml", "dropped"], ["wrong.xml", "dropped"]], ["cut.xml"])


def test_pages_are_checked_once_the_models_are_there_and_flagged_pages_leave_test(ocr_models):
    for name in "abc":
        write(name, cut)
    quotas = "--dev-pages", 0, "--test-pages", 2
    assert churro("build", *BOOK, *quotas).count("not checked against their scans") == 1
    before = by_name()
    assert all("not-audited" in row["flags"] and row["coverage"] is None for row in before.values())
    assert "| not checked |" in Path("churro-ds/README.md").read_text(encoding="utf-8")

    assert "decoding" not in build(*BOOK, *quotas, "--ocr-models", ocr_models)
    for name, row in by_name().items():
        assert "writing-untranscribed" in row["flags"] and "not-audited" not in row["flags"]
        assert row["split"] == before[name]["split"]
    assert [row["split"] for row in rows()] == ["train"]
    assert [row["reason"] for row in dropped()] == ["flagged"] * 2


def test_flagged_pages_stay_in_the_test_split_of_a_published_dataset(ocr_models):
    for name in "abc":
        write(name, cut)
    options = *BOOK, "--dev-pages", 0, "--test-pages", 2
    churro("build", *options)
    Path("churro-ds/.published").write_text("https://hub.example/book")
    assert "2 pages were flagged" in churro("build", *options, "--ocr-models", ocr_models)
    assert sorted(row["split"] for row in rows()) == ["test", "test", "train"]


def test_with_the_audit_off_nothing_is_said_or_flagged():
    write("cut", cut)
    Path("churro-ds.yaml").write_text("audit: off\n")
    assert "checked" not in churro("build", *BOOK).lower()
    assert not {"not-audited", "writing-untranscribed"} & set(rows()[0]["flags"])


def test_only_flagged_pages_go_to_the_model(ocr_models):
    write("sound")
    write("cut", cut)
    write("wrong", scan_of="another")
    with ModelServer(answering()) as server:
        model = "--model", "vlm", "--model-url", server.url, "--model-jobs", "suggest", "--model-pages", "flagged"
        local = [option for option in BOOK if option != "--offline"]
        assert "needs the audit" in churro("build", *local, *model, "--audit", "off", status=1)
        work = build(*local, *model, "--ocr-models", ocr_models)
    assert (work["decoding"], work["measuring"]) == (3, 3 + 1)  # the wrong scan is tried with its neighbours' texts
    [asked] = server.asked
    assert draw_page("cut")[0].text[:20] in asked.text


def test_a_damaged_model_ends_the_build_and_is_named(ocr_models):
    write("cut", cut)
    shutil.copytree(ocr_models, "models")
    Path("models/det/inference.onnx").write_bytes(b"version https://git-lfs.github.com/spec/v1\n")
    assert "det/inference.onnx is damaged" in churro("build", *BOOK, "--ocr-models", "models", status=1)


def test_real_pages_get_their_typeface_and_their_scale(shared, ocr_models):
    corpora = "verard-corpus", "gt-structure-text", "fondue-spanish-chapbooks-dataset"
    build(*corpora, "--mirror", shared / "corpora", "--offline", "--ocr-models", ocr_models)
    kept = by_name()
    assert {name for name, row in kept.items() if row["script"] == "Latn"} == {
        "bebel_frau_1879_0186",
        *(name for name in kept if "Moreno" in name),
    }
    assert len(kept) == 11 and "outlines-refitted" in kept["Moreno_292_1"]["flags"]
