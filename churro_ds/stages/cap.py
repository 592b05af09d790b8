"""The `capped` stage."""

from churro_ds.common.digests import fraction
from churro_ds.common.settings import SettingsGroup, setting
from churro_ds.curation.page import Drop, Page
from churro_ds.curation.stage import Corpus, PageStage, Plan

_OVER_THE_CAP = "over-max-pages"


class CapSettings(SettingsGroup):
    max_pages: int | None = setting(None, "Take at most N pages of each corpus.", "N", is_public=True, ge=1)


def choose_sample(corpus: Corpus, settings: CapSettings) -> Plan:
    """Pages are sampled by a hash of their name, so that a higher cap keeps the pages of a lower one.

    The lines of one page count as that page.
    """
    names = {page.source_path: page.parent or page.source_path for page in corpus.pages()}
    chosen = set(sorted(set(names.values()), key=fraction)[: settings.max_pages])
    cause = f"is not in the sample that --max-pages {settings.max_pages} takes"
    return Plan({path: Drop(path, _OVER_THE_CAP, f"{path} {cause}") for path in names if names[path] not in chosen})


def _has_cap(*, settings: CapSettings) -> bool:
    return settings.max_pages is not None


def keep(page: Page) -> Page:
    return page


CAPPED = PageStage(
    name="capped",
    description="A sample of each corpus that has more pages than are wanted.",
    plan=choose_sample,
    needs_plan=_has_cap,
    work=keep,
    harmless_drops=(_OVER_THE_CAP,),
    needs_build=True,
)
