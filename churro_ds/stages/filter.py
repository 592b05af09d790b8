"""The `filtered` stage."""

from typing import Literal

from churro_ds.common.settings import SettingsGroup, setting
from churro_ds.common.wording import counted
from churro_ds.curation.errors import PageError
from churro_ds.curation.language.scripts import base_script
from churro_ds.curation.licences import is_allowed
from churro_ds.curation.page import Page
from churro_ds.curation.selection import NO_VALUE, NOT_SELECTED, Facets, Rejection, Where, WhereSettings
from churro_ds.curation.stage import PageStage

LICENCE_EXCLUDED = "licence-excluded"


class FilterSettings(SettingsGroup):
    min_tokens: int = setting(30, "Drop pages, but not lines, with fewer Qwen tokens.", "N", is_public=True, ge=0)
    licences: Literal["open", "noncommercial", "all"] = setting("all", "The strictest terms to let in.", is_public=True)


def _reject(page: Page, where: Where) -> Rejection | None:
    """The audit may yet tell roman type from blackletter, so `deduplicated` has the last word on a guessed script."""
    facets = Facets.of(page)
    may_change = page.script_guess and page.document_type == "print" and base_script(page.script) == "Latn"
    others = (facets._replace(script=script) for script in ("Latn", "Latf") if may_change)
    return where.reject(facets) if all(map(where.reject, others)) else None


def keep_wanted(page: Page, settings: FilterSettings, selected: WhereSettings) -> Page:
    if rejection := _reject(page, selected.selection):
        raise PageError(*rejection)
    if page.level == "page" and page.token_count < settings.min_tokens and not page.review.is_kept:
        tokens = counted(page.token_count, "token")
        detail = f"{page.source_path} has {tokens}, and --min-tokens is {settings.min_tokens}"
        raise PageError("too-few-tokens", detail)
    # Before deduplication, or a free page could lose to a copy that is then left out.
    if not is_allowed(page.licence, settings.licences):
        raise PageError(LICENCE_EXCLUDED, f"--licences {settings.licences} leaves out {page.licence}")
    return page


FILTERED = PageStage(
    name="filtered",
    description="Pages that are long enough, under a licence that is let in, and that `where` selects.",
    work=keep_wanted,
    ordinary_drops=("too-few-tokens",),
    harmless_drops=(LICENCE_EXCLUDED, NOT_SELECTED, NO_VALUE),
    needs_build=True,
)
