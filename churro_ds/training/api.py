"""Training and ranking from settings, as the commands and the asset do."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from churro_ds.common.errors import ChurroError, SettingError
from churro_ds.common.progress import Progress
from churro_ds.common.settings import Configuration, Settings
from churro_ds.common.wording import conjugated, counted
from churro_ds.common.workspace import Workspace
from churro_ds.curation.manifest import SPLITS
from churro_ds.dataset.contamination import read_record, read_seen_pages
from churro_ds.dataset.reader import Dataset, Example
from churro_ds.ocr.files import locate_models
from churro_ds.ocr.recognisers import RecogniserModel, Recognisers
from churro_ds.ocr.settings import AuditSettings
from churro_ds.pipeline.pool import LocalPool
from churro_ds.project.build import last_build
from churro_ds.project.settings import LineSettings, TrainingSettings, VlmSettings
from churro_ds.training.lines import train_lines
from churro_ds.training.ranking import Disagreement, rank_lines, suggest_readings
from churro_ds.training.vlm.launch import train_vlm

_MOST_CAUSES = 10


def train_model(configuration: Configuration, progress: Progress, launch_options: Sequence[str] = ()) -> str | None:
    """The engine that runs the result, or None after an estimate."""
    settings, training = configuration.get(Settings), configuration.get(TrainingSettings)
    dataset = Dataset(settings.out)
    if training.train == "lines":
        lines = configuration.get(LineSettings)
        if lines.install_kraken and settings.offline:
            raise SettingError("--install-kraken downloads packages, so it cannot run offline.")
        models = locate_models(configuration.get(AuditSettings).ocr_models, offline=settings.offline)
        train_lines(dataset, lines, models, settings.workers, progress)
        return f"lines:{training.train_to}"
    vlm = configuration.get(VlmSettings)
    train_vlm(dataset, vlm, workers=settings.workers, offline=settings.offline, launch_options=launch_options)
    return None if vlm.train_estimate else f"transformers:{training.train_to}"


def rank_for_review(
    configuration: Configuration, model: str | None, most: int, progress: Progress
) -> list[Disagreement]:
    """The worst lines, which `churro-ds review` then offers. A trained model reads the corpora that it learnt."""
    settings, audit = configuration.get(Settings), configuration.get(AuditSettings)
    dataset = Dataset(settings.out)
    recognisers = Recognisers(audit.ocr_models, model or audit.recogniser, offline=settings.offline)
    named, pages = recognisers.named, [page for split in SPLITS for page in dataset.examples(split)]
    is_trained = bool(model and named and read_record(Path(named.location)))
    if is_trained:
        learnt = {page.dataset_id for page in read_seen_pages(Path(recognisers.name))}
        if not (pages := [page for page in pages if page.dataset_id in learnt]):
            raise ChurroError(
                f"{dataset.location} has no page of a corpus that {model} was trained on. Check --dataset."
            )
    workspace, by_corpus = Workspace(settings.workspace), defaultdict[str, Recognisers](lambda: recognisers)
    if not model and (last := last_build(workspace)):
        for corpus, name in last.recognisers.items():
            by_corpus[corpus] = Recognisers(audit.ocr_models, name, offline=settings.offline)

    def choose(page: Example) -> RecogniserModel | None:
        if is_trained:
            return named
        is_print = page.document_type == "print"
        return by_corpus[page.dataset_id].choose(page.script, page.language, is_print=is_print, text=page.readable_text)

    with progress.task("reading lines") as update:
        detector, pool = recognisers.files.detector, LocalPool(settings.workers)
        worst, unread = rank_lines(pages, choose, detector, most, pool, update, is_trained=is_trained)
    for cause, count in unread.most_common(_MOST_CAUSES):
        progress.say(f"{count:,} of {counted(len(pages), 'page')} {conjugated(count, 'was')} not read. {cause}")
    corpora = {page.dataset_id for page in pages}
    offered = sum(suggest_readings(workspace, corpus, worst) for corpus in corpora.intersection(workspace.corpora()))
    progress.say(
        f"{offered} of {counted(len(worst), 'line')} {conjugated(offered, 'waits')} in `churro-ds review`, "
        f"in the workspace {workspace.root}."
    )
    return worst
