import csv
import json
import re
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

from churro_ds.evaluation import metrics
from churro_ds.evaluation.results import resample_mean_of_means
from support.builds import prose, write_page
from support.datasets import ORIGINAL_COLUMNS, evaluated, page, run, write_dataset, write_readings

GOLD = "abcdefghij"


def right(letters):
    return GOLD[:letters].ljust(10, "x")


def table(results, document_type="print", metric="nls"):
    return next(t for t in results["tables"] if (t["metric"], t["document_type"]) == (metric, document_type))


def nls_by_page(results):
    return {row["example_id"]: row["nls"] for row in results["pages"]}


@pytest.fixture
def _two_engines():
    pages = [*(page(f"e{n}", GOLD) for n in range(3)), page("f", GOLD, "fra"), page("h", GOLD, "fra", "handwriting")]
    write_dataset(test=pages, train=[page("t", GOLD)])
    write_readings("one.jsonl", {"e0": right(10), "e1": right(8), "e2": right(6), "f": right(2), "h": right(5)})
    write_readings("two.jsonl", {"e0": right(9), "e1": right(7), "e2": right(5), "f": right(1), "t": GOLD})


@pytest.mark.usefixtures("_two_engines")
class TestTwoEngines:
    def test_means_are_over_languages_and_a_missing_page_scores_zero(self):
        results = evaluated("two.jsonl", "one.jsonl")
        printed = table(results)
        assert list(printed["engines"]) == ["one", "two"]
        one = printed["engines"]["one"]
        assert one["by_language"] == pytest.approx({"eng": 0.8, "fra": 0.2})
        assert (one["mean"]["value"], one["page_mean"]) == pytest.approx((0.5, 0.65))
        assert table(results, "handwriting")["engines"]["two"]["mean"] == {"value": 0, "low": None, "high": None}
        assert table(results, "handwriting", "cer")["engines"]["two"]["mean"]["value"] == 1
        assert [engine["missing"] for engine in results["engines"]] == [1, 0]

    def test_a_steady_lead_is_clear_though_the_intervals_overlap(self):
        write_readings("two.jsonl", {"e0": right(8), "e1": right(5), "e2": right(4), "f": right(0)})
        printed = table(evaluated("one.jsonl", "two.jsonl"))
        assert printed["engines"]["two"]["mean"]["high"] > printed["engines"]["one"]["mean"]["low"]
        difference = printed["differences"][0]["difference"]
        assert 0 < difference["low"] < difference["value"] < difference["high"]

    def test_pages_with_no_spread_give_no_interval_and_no_verdict(self):
        assert table(evaluated("one.jsonl", "two.jsonl"))["differences"][0]["difference"]["low"] is None
        assert "printed +10.0 - -" in " ".join(run("evaluate", "one.jsonl", "two.jsonl").stdout.split())
        write_readings("same.jsonl", {"e0": GOLD, "e1": GOLD, "e2": GOLD, "f": right(2)})
        assert table(evaluated("same.jsonl"))["engines"]["same"]["mean"] == {"value": 0.6, "low": None, "high": None}

    def test_a_language_that_was_not_read_is_marked_and_among_the_worst_pages(self):
        rows = [{"example_id": f"e{n}", "text": right(8)} for n in range(3)]
        rows.append({"format_version": 1, "example_id": "f", "outcome": "failed", "detail": "No `fra` model here."})
        Path("part.jsonl").write_text("\n".join(map(json.dumps, rows)))
        files = ("--report", "r.html", "--worst", "2", "--tables-csv", "t.csv")
        shown = " ".join(run("evaluate", "part.jsonl", "--type", "print", *files).stdout.split())
        report = Path("r.html").read_text()
        assert "part 80.0 0.0* 40.0*" in shown
        for note in ("French 1 of 1. On the pages that it read, its mean is 80.0.", "failed on 1 page: No `fra` model"):
            assert note in shown
            assert note in report
        assert re.findall(r"<h3><code>(\w+)", report) == ["f", "e0"]
        assert [row["unread"] for row in csv.DictReader(Path("t.csv").read_text().splitlines())][:3] == ["0", "1", "1"]

    def test_engines_that_read_alike_do_not_differ(self):
        results = evaluated("a=one.jsonl", "b=one.jsonl")
        assert table(results)["differences"][0]["difference"] == {"value": 0, "low": None, "high": None}

    def test_the_oracle_takes_the_best_of_each_page(self):
        write_readings("three.jsonl", {"e2": GOLD})
        results = evaluated("one.jsonl", "three.jsonl", "--language", "en")
        assert table(results)["oracle"]["mean"]["value"] == pytest.approx(2.8 / 3)
        assert table(results, metric="cer")["oracle"]["mean"]["value"] == pytest.approx(0.2 / 3)

    def test_tables_and_csv(self):
        Path("one.jsonl").rename("=SUM(1).jsonl")
        shown = run("evaluate", "=SUM(1).jsonl", "two.jsonl", "--csv", "p.csv", "--tables-csv", "t.csv").stdout
        assert "Oracle 80.0 20.0 50.0" in " ".join(shown.split())
        assert "on handwritten pages" in shown
        pages, cells = (list(csv.DictReader(Path(name).read_text().splitlines())) for name in ("p.csv", "t.csv"))
        assert (pages[0]["engine"], pages[-1]["status"], len(pages)) == ("'=SUM(1)", "missing", 10)
        assert (cells[2]["engine"], cells[2]["language"], float(cells[2]["value"])) == (
            "'=SUM(1)",
            "mean",
            pytest.approx(0.5),
        )

    def test_only_its_own_files_are_replaced(self):
        for _ in range(2):
            run("evaluate", "one.jsonl", "--csv", "p.csv", "--tables-csv", "t.csv", "--report", "r.html")
        assert "of their own" in run("evaluate", "one.jsonl", "--csv", "p.csv", "--report", "./p.csv", status=2).stderr
        before = Path("two.jsonl").read_bytes()
        assert "did not write it" in run("evaluate", "one.jsonl", "--csv", "two.jsonl", status=1).stderr
        assert Path("two.jsonl").read_bytes() == before

    def test_scoring_reads_no_image(self, monkeypatch):
        monkeypatch.delattr(pq.ParquetFile, "iter_batches")
        assert nls_by_page(evaluated("one.jsonl"))["e0"] == 1

    def test_bad_rows_are_named_and_the_rest_is_scored(self):
        rows = [
            {"example_id": "e0", "text": GOLD, "cost": 0.25},
            {"example_id": "nobody", "text": GOLD},
            {"example_id": "e1", "text": GOLD},
            {"example_id": "e1", "text": "other"},
            {"example_id": "e2"},
            [],
            {"example_id": "f", "text": None},
            {"format_version": 99, "example_id": "h", "text": GOLD},
        ]
        lines = "\r\n".join(map(json.dumps, rows)).encode("utf-8-sig")
        Path("bad.jsonl").write_bytes(lines + b'\r\n\r\n{broken\r\n{"example_id": "h", "text": "\xc3')
        result = run("evaluate", "bad.jsonl", "--json", status=1)
        for named in ("2: no page", "'nobody'", "4 repeats e1", "5 needs", "6 cannot", "8 was written by a newer"):
            assert named in result.stderr
        for named in ("10 cannot", "11 is not UTF-8"):
            assert named in result.stderr
        results = json.loads(result.stdout)
        assert nls_by_page(results) == {"e0": 1, "e1": 0, "e2": 0, "f": 0, "h": 0}
        assert [results["engines"][0][key] for key in ("missing", "failed", "cost")] == [3, 1, 0.25]

    def test_a_folder_of_text_alto_and_page_files(self):
        folder = Path("my engine")
        write_page(folder / "page", "e0", [GOLD])
        (folder / "E1.TXT").write_text(GOLD, encoding="utf-16")
        (folder / "scan e2.jpg.txt").write_text(right(5))
        alto = '<alto xmlns="http://www.loc.gov/standards/alto/ns-v4#"><Layout><Page><PrintSpace>{}</PrintSpace></Page></Layout></alto>'
        (folder / "f.xml").write_text(
            alto.format(f'<TextBlock><TextLine><String CONTENT="{GOLD}"/></TextLine></TextBlock>')
        )
        (folder / "h.xml").write_text(alto.format(""))
        (folder / "._e0.txt").write_bytes(b"\0\5")
        results = evaluated(folder)
        assert nls_by_page(results) == {"e0": 1, "e1": 1, "e2": 0.5, "f": 1, "h": 0}
        assert [results["engines"][0][key] for key in ("engine", "missing", "empty")] == ["my engine", 0, 1]

        (folder / "h.xml").write_text("<alto><Layout>")
        (folder / "stray.txt").write_text(GOLD)
        faults = evaluated(folder, status=1)["faults"]
        assert ["h.xml" in faults[0], "stray.txt" in faults[1]] == [True, True]

    def test_an_engine_with_no_readings_scores_zero_and_other_splits_are_noted(self):
        result = run("evaluate", "two.jsonl", write_readings("none.jsonl", {}), "--json")
        assert "t is outside the chosen split" in result.stderr
        assert table(json.loads(result.stdout))["engines"]["none"]["mean"]["value"] == 0

    def test_workers_change_no_figure(self, monkeypatch):
        alone = evaluated("one.jsonl", "two.jsonl")
        monkeypatch.setattr(metrics, "READINGS_PER_TASK", 2)
        monkeypatch.setattr(metrics, "READINGS_PER_WORKER", 1)
        assert evaluated("one.jsonl", "two.jsonl", "--workers", "2") == alone

    def test_churros_own_outputs_file(self):
        Path("outputs.json").write_text(json.dumps([{"example_id": "f", "predicted_text": GOLD}], indent=2))
        assert nls_by_page(evaluated("outputs.json"))["f"] == 1

    @pytest.mark.parametrize(
        ("arguments", "message"),
        [
            ((), "Run `churro-ds transcribe` first"),
            (("none.jsonl",), "no readings at none.jsonl"),
            (("one.jsonl", "--dataset", "nowhere"), "no dataset at nowhere"),
            (("one.jsonl", "--split", "dev"), "Its splits: train, test. Choose one with --split"),
            (("one.jsonl", "--split", "train"), "Check --dataset and --split"),
            (("one.jsonl", "--language", "lat"), "No page has language=lat"),
        ],
    )
    def test_mistakes(self, arguments, message):
        assert message in run("evaluate", *arguments, status=1).stderr


@pytest.mark.parametrize(
    ("other", "sentence"),
    [
        ([7, 6, 7, 5, 7, 6], "against 63.3% for b, and the lead is significant (95% interval of the difference: +"),
        ([10, 4, 10, 5, 10, 6], "against 75.0% for b, but the lead is not significant"),
        ([7, 5], "against 60.0% for b, but the pages are too few or too alike to tell"),
        ([8] * 6, "a and b tie for the lead"),
    ],
)
def test_the_first_line_says_who_leads_and_whether_that_is_significant(other, sentence):
    write_dataset(test=[page(f"p{n}", GOLD) for n in range(len(other))])
    write_readings("a.jsonl", {f"p{n}": right(8) for n in range(len(other))})
    write_readings("b.jsonl", {f"p{n}": right(letters) for n, letters in enumerate(other)})
    first = run("evaluate", "a.jsonl", "b.jsonl").stdout.splitlines()[0]
    assert first.startswith("a ") and sentence in first and "Levenshtein similarity of 80.0%" in first


def test_the_report_opens_with_the_leader_spells_out_codes_and_marks_a_lost_space(browser_page):
    write_dataset(test=[page("p", "he sold wheat"), page("h", GOLD, "fra", "handwriting", script="Latf")])
    write_readings("a.jsonl", {"p": "he soldwheat", "h": GOLD})
    write_readings("b.jsonl", {"p": "he sold wheat"})
    shown = run("evaluate", "b.jsonl", "a.jsonl", "--report", "report.html").stdout
    browser_page.goto(Path("report.html").resolve().as_uri())

    opening = browser_page.inner_text("header .conclusion")
    assert opening.startswith("a leads") and "On printed pages, b has the best mean. b has no reading of 1" in opening
    for text in (shown, browser_page.text_content("main")):
        assert "French" in text and not re.search(r"\b(fra|eng|Latf|NLS|CER|WER)\b", text)
    browser_page.get_by_role("link", name="p", exact=True).first.click()
    browser_page.wait_for_selector("#page-p")
    assert browser_page.locator("article:visible del").bounding_box()["width"] > 6


def test_a_damaged_shard_is_named():
    write_dataset(test=[page("a")])
    next(Path("churro-ds/data").iterdir()).write_bytes(b"PAR1 cut short")
    assert "test-00000-of-00001.parquet cannot be read" in run("evaluate", "x.jsonl", status=1).stderr


def test_the_original_dataset_is_read_by_its_english_names():
    rows = [page("a/1", "كَتَبَ", "fas"), page("b/1", "X", "ben"), page("c", "X", main_language="Lingua Ignota")]
    write_dataset("original", ORIGINAL_COLUMNS, validation=rows)
    write_readings("r.jsonl", {"a/1": "كتب", "b/1": "x"})
    results = evaluated("r.jsonl", "--dataset", "original", "--split", "dev", "--profile", "churro")
    assert table(results)["engines"]["r"]["by_language"] == {"fas": 1, "ben": 1, "Lingua Ignota": 0}


@pytest.mark.parametrize("sizes", [[6] * 8, [30, 30, 1, 1, 1, 1]])
def test_intervals_cover_the_true_mean_about_95_times_in_100(sizes):
    chance = np.random.default_rng(1)
    low, high = np.percentile(
        resample_mean_of_means([chance.random((400, size)) for size in sizes]), [2.5, 97.5], axis=1
    )
    assert 0.91 < np.mean((low < 0.5) & (high > 0.5)) < 0.98


def test_the_report_in_a_browser(browser_page):
    lines = prose("columns", lines=12)
    arabic, hostile = "كتب الولد رسالة 12.", "<script>document.title = 'run'</script> the miſt riſes"
    rows = [page("order", "\n".join(lines)), page("arabic", arabic, "ara"), page("markup", hostile), page("absent")]
    write_dataset(test=[*rows, page("torn", "no scan", image={"bytes": b"not an image"})])
    readings = {
        "order": "\n".join(lines[6:] + lines[:6]),
        "arabic": arabic.replace("الولد", "الوالد"),
        "torn": "no scan",
    }
    write_readings("r.jsonl", readings | {"markup": hostile.replace("ſ", "f")})
    run("evaluate", "<b>engine=r.jsonl", "--report", "report.html")

    browser_page.goto(Path("report.html").resolve().as_uri())
    assert browser_page.title() == "Engines on churro-ds"
    assert browser_page.locator("article h3").all_text_contents() == ["absent", "order", "arabic", "markup", "torn"]
    browser_page.get_by_role("link", name="order", exact=True).click()
    shown = browser_page.locator("article:visible")
    shown.get_by_role("heading", name="order").wait_for()
    assert "<b>engine" in shown.inner_text()
    assert shown.locator(".badge").inner_text() == "order problem"
    assert shown.locator("img").evaluate("image => image.naturalWidth") == 700
    shown.locator("img").click()
    assert browser_page.locator("#enlarged img").bounding_box()["width"] >= 1400
    browser_page.keyboard.press("Escape")
    browser_page.get_by_role("link", name="arabic").click()
    browser_page.reload()
    colour = shown.locator("ins").evaluate("mark => getComputedStyle(mark).backgroundColor")
    red, green, _ = map(int, colour.strip("rgb()").split(","))
    assert red > green
    assert shown.locator("ins").inner_text() == "ا"
    assert shown.locator(".text").first.evaluate("text => getComputedStyle(text).direction") == "rtl"
    assert browser_page.locator("#confusions tbody tr").first.inner_text().split() == ["ſ", "long", "s", "f", "2"]
    assert browser_page.locator("#length .dots").count() > 0
    assert "missing" in browser_page.locator("#pages tbody tr").first.inner_text()
