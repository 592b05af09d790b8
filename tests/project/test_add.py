from pathlib import Path

import pytest
import yaml

from support.builds import churro, write_page

FILE = Path("churro-ds.yaml")
FRENCH = [
    "Monsieur, j'ai reçu la lettre que vous m'avez fait l'honneur de m'écrire,",
    "et je vous prie de croire que nous serons toujours heureux de vous voir chez nous.",
]


@pytest.fixture(autouse=True)
def _beside_some_letters(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "abc":
        write_page(Path("letters"), name, FRENCH)


def sources():
    return yaml.safe_load(FILE.read_bytes())["sources"]


def test_it_drafts_says_what_it_found_and_updates():
    Path("letters/c.png").unlink()
    said = churro("add", Path("letters").absolute())
    for part in ("3 pages", "PAGE (3)", "2 scans", "1 missing-image", "French (fra) on 3", "the type", "the licence"):
        assert part in said
    assert sources() == [{"path": "./letters", "language": "fra", "script": "Latn"}]
    assert "unchanged" in churro("add", "./letters/")

    said = churro("add", "letters", "--type", "print", "--language", "fra,la", "--licence", "CC0-1.0", "--name", "post")
    assert "Updated post" in said
    assert "Could not tell" not in said
    churro("add", "post")
    churro("add", "nubis-ocr")
    churro("add", "NUBIS-OCR")
    own = {"name": "post", "type": "print", "language": ["fra", "lat"], "script": "Latn", "licence": "CC0-1.0"}
    assert sources() == [{"path": "./letters", **own}, "nubis-ocr"]


def test_a_book_with_one_text_for_all_its_scans_is_added():
    for file in Path("letters").glob("*.xml"):
        file.unlink()
    Path("letters/edition.txt").write_text("\n".join(FRENCH * 3), encoding="utf-8-sig", newline="\r\n")
    said = churro("add", "letters")
    assert "3 pages in 1 document" in said
    assert "1 text for many scans" in said
    assert sources() == [{"path": "./letters", "language": "fra", "script": "Latn"}]


NEW = "- path: ./letters\n  language: fra\n  script: Latn\n"
INDENTED = "  - path: ./letters\n    language: fra\n    script: Latn\n"
REST = "\n# Short notes count too.\nmin_tokens: 5   # was 30\nout: 'ds'\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("# Mine\n", f"# Mine\nsources:\n{INDENTED}"),
        ("out: ds", f"out: ds\nsources:\n{INDENTED}"),
        (f"sources: []\n{REST}", f"sources:\n{INDENTED}{REST}"),
        (f"sources:\n{REST}", f"sources:\n{INDENTED}{REST}"),
        (f"sources: [nubis-ocr]\n{REST}", f"sources:\n  - nubis-ocr\n{INDENTED}{REST}"),
        (f"# Mine\nsources:\n- nubis-ocr  # print\n{REST}", f"# Mine\nsources:\n- nubis-ocr  # print\n{NEW}{REST}"),
        (
            f"sources:\n  # Print\n  - name: nubis-ocr\n    exclude: [a, b]\n{REST}",
            f"sources:\n  # Print\n  - name: nubis-ocr\n    exclude: [a, b]\n{INDENTED}{REST}",
        ),
        (
            "sources:\n  - ./letters       # box 1\n  # Print\n  - nubis-ocr\n",
            "sources:\n  - path: ./letters # box 1\n    language: fra\n    script: Latn\n  # Print\n  - nubis-ocr\n",
        ),
        (
            f"sources:\n  - letters:\n      languages: [frm]\n{REST}",
            f"sources:\n  - letters:\n      languages: [frm]\n      script: Latn\n{REST}",
        ),
    ],
)
@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_comments_order_and_layout_stay(before, after, mark, newline):
    FILE.write_bytes((mark + before.replace("\n", newline)).encode())
    churro("add", "letters")
    assert FILE.read_bytes().decode() == mark + after.replace("\n", newline if "\n" in before else "\n")


def test_a_refusal_leaves_the_file_alone():
    churro("add", "letters")
    before = FILE.read_bytes()
    write_page(Path("more/letters"), "a")
    Path("empty").mkdir()
    Path("empty/notes.doc").write_text("nothing")
    assert "Give this one a --name" in churro("add", "more/letters", status=1)
    assert "No page was found" in churro("add", "empty", status=1)
    assert "nubis-ocr" in churro("add", "nubis-orc", status=1)
    assert "only ASCII" in churro("add", "letters", "--name", "my letters", status=1)
    assert FILE.read_bytes() == before
