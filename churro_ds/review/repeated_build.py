"""The program that a rebuild runs. Its arguments are the workspace and the decisions file."""

import os
import pickle
import sys
from pathlib import Path

from churro_ds.common.errors import ChurroError
from churro_ds.common.settings import Configuration
from churro_ds.common.terminal import TerminalProgress
from churro_ds.common.wording import counted
from churro_ds.common.workspace import Workspace
from churro_ds.curation.decisions import ReviewSettings
from churro_ds.dataset.result import BuildError
from churro_ds.pipeline.build import Recipe
from churro_ds.project.build import ADVICE, require_repeatable, run_build, start_build, steps_of
from churro_ds.project.recipe import stages_of


def repeat_build(workspace: Workspace, decisions: Path) -> None:
    """Offline, so that it downloads nothing and spends nothing. It changes the current folder."""

    last = require_repeatable(workspace)
    os.chdir(last.folder)
    entries, values, are_named = pickle.loads(last.packed)
    values |= {"workspace": str(workspace.root), "decisions": decisions, "offline": True, "refresh": False}
    values["accept_vanished"] = False  # the user confirmed that build's lost pages, and no later ones
    configuration = Configuration(values, is_isolated=True)
    recipe, progress = Recipe(entries, stages_of(configuration), configuration, are_named), TerminalProgress()
    if steps_of(recipe) != last.steps:
        raise ChurroError(f"The last build had stages or gates that only its own program knows. {ADVICE}")
    with start_build(recipe, progress) as build:
        result = run_build(build)
    assert result is not None
    for notice in result.notices:
        progress.say(notice)
    decided = {each.corpus for each in configuration.get(ReviewSettings).decided}
    for corpus in sorted(decided.intersection(workspace.corpora()).difference(entry.name for entry in entries)):
        progress.say(
            f"Your decisions on {corpus} are saved but not applied, since the last build did not include it. "
            "Run `churro-ds build` with all the sources that the dataset should have."
        )
    if result.held_back:
        progress.say(f"The last dataset was left in place: {result.held_back}.")
    if result.failures:
        raise BuildError(result)
    progress.say(f"{result.folder} has {counted(result.pages, 'page')}.")


if __name__ == "__main__":
    try:
        repeat_build(Workspace(sys.argv[1]), Path(sys.argv[2]))
    except (ChurroError, OSError, KeyboardInterrupt) as error:
        sys.exit(str(error) or "Interrupted. The last dataset is whole.")
