from pathlib import Path

from churro_ds.common.settings import Configuration
from churro_ds.common.terminal import TerminalProgress
from churro_ds.common.workspace import Workspace
from churro_ds.pipeline.corpus import build_corpus
from churro_ds.project.build import start_build
from churro_ds.project.recipe import make_recipe
from churro_ds.review.workspace_source import BuiltWorkspace
from support.builds import write_corpus


def test_workers_make_the_same_index(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sources = [str(write_corpus(Path("gazette"), 2)), str(write_corpus(Path("letters"), 3))]
    with start_build(make_recipe(Configuration({"sources": sources})), TerminalProgress()) as build:
        for entry in build.recipe.entries:
            list(build_corpus(build, entry))
    source = BuiltWorkspace(Workspace(".churro-ds"), Path("churro-ds"), TerminalProgress())
    alone = source.table()
    for corpus in ("gazette", "letters"):
        (source.workspace.stages / corpus / "review-index").unlink()
    monkeypatch.setattr("churro_ds.review.workspace_source._PAGES_WORTH_WORKERS", 5)
    assert len(alone) == 5
    assert source.table().equals(alone)
