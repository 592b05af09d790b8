import shutil
from pathlib import Path

from support.builds import rows, write_corpus
from support.dagster_runs import run


def test_the_dataset_stays_until_the_launchpad_accepts_vanished_pages(instance):
    write_corpus(Path("book/vol1"), 1)
    write_corpus(Path("book/vol2"), 2)
    Path("churro-ds.yaml").write_text("sources: [book]\nworkers: 1\n")
    assert run(instance, "*dataset").success
    shutil.move("book/vol2", "away")
    assert "accept_vanished" in run(instance, "*dataset").errors["all_corpora"]
    assert len(rows()) == 3
    assert "vol2/000.xml" in run(instance, "*dataset", accept_vanished=True).log
    assert len(rows()) == 1
