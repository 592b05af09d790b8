import json

import pytest
from click.testing import CliRunner

from churro_ds.cli.main import main
from support.annotation_files import line, page_xml, region, simple_page, write_files


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(main, ["text", *map(str, arguments)], catch_exceptions=False)


def test_every_shared_case_gives_its_text(run, shared):
    cases = sorted((shared / "cases").glob("*/expected.txt"))
    assert cases
    for expected in cases:
        for path in (expected.parent, *expected.parent.glob("page.xml"), *expected.parent.glob("*.zip")):
            result = run(path)
            assert (result.exit_code, result.stdout) == (0, expected.read_text(encoding="utf-8") + "\n"), path


def test_bad_files_are_named_and_the_others_print(run, tmp_path):
    write_files(tmp_path, {"cut.xml": simple_page("a")[:-9], "mets.xml": "<mets/>", "good.xml": simple_page("b")})
    result = run("cut.xml", "absent.xml", "mets.xml", "good.xml")
    assert (result.exit_code, result.stdout) == (1, "b\n")
    assert all(
        cause in result.stderr for cause in ("cut.xml is not well-formed", "absent.xml", "mets.xml holds no pages")
    )


def test_several_pages_have_headings_and_texts_need_no_images(run, tmp_path):
    write_files(tmp_path, {"own/1.txt": "a", "own/2.txt": "b", "own/README.txt": "c"})
    assert run("own").stdout == "==> own/1.txt <==\na\n\n==> own/2.txt <==\nb\n"


def test_workers_give_the_same_rows_and_errors_in_the_same_order(run, tmp_path, monkeypatch):
    monkeypatch.setattr("churro_ds.project.text._PAGES_BEFORE_WORKERS", 2)
    monkeypatch.setattr("churro_ds.project.text._BATCH", 2)
    pages = {f"own/{n}.xml": simple_page(f"Die Fähre brachte am Morgen {n} Säcke Gerste.") for n in range(9)}
    write_files(tmp_path, pages | {"own/5.xml": simple_page("a")[:-9]})
    alone, shared = (run("own", "--jsonl", "--workers", workers) for workers in (1, 2))
    assert len(alone.stdout.splitlines()) == 8
    assert (shared.stdout, shared.stderr) == (alone.stdout, alone.stderr)


def test_rows(run, tmp_path):
    text = "Die Fähre brachte am Morgen neun Säcke Gerste und ein wenig Salz zu der alten Mühle."
    write_files(tmp_path, {"own/1.xml": simple_page(text)})
    row = json.loads(run("own", "--jsonl").stdout)
    assert row.pop("reading_order")
    assert row == {"path": "own/1.xml", "text": text, "language": "deu", "script": "Latn"}


def test_geometry_ignores_the_declared_order(run, tmp_path):
    def at(name, top, index):
        coords = f'<Coords points="30,{top} 500,{top} 500,{top + 30} 30,{top + 30}"/>'
        content = coords + line(name).replace("<TextEquiv", coords + "<TextEquiv")
        return region(name, content, f'custom="readingOrder {{index:{index};}}"')

    write_files(tmp_path, {"p.xml": page_xml(at("upper", 200, 1) + at("lower", 400, 0))})
    assert run("p.xml").stdout == "lower\nupper\n"
    assert run("p.xml", "--order", "geometry").stdout == "upper\nlower\n"


def test_a_partly_transcribed_page_still_prints(run, tmp_path):
    empty = '<TextLine><Baseline points="0,9 500,9"/></TextLine>'
    write_files(tmp_path, {"p.xml": page_xml(region("r", line("begun") + empty * 20))})
    result = run("p.xml")
    assert (result.exit_code, result.stdout) == (0, "begun\n")


def test_a_corpus_lends_its_conventions(run, shared):
    path = shared / "formats/alto-popp"
    assert "¤" in run(path).stdout
    decoded = run(path, "--corpus", "popp").stdout
    assert "Payen" in decoded
    assert "¤" not in decoded
