"""The `audited` stage."""

from msgspec.structs import replace

from churro_ds.common.settings import Settings
from churro_ds.common.workspace import Workspace
from churro_ds.curation.boxes import with_drawn_boxes
from churro_ds.curation.errors import CANNOT_MASK, KILLED_WORKER, SIZE_MISMATCH, PageError
from churro_ds.curation.page import Page
from churro_ds.curation.stage import PageStage
from churro_ds.images.store import Decoder, rotate_image
from churro_ds.ocr.settings import AuditSettings, models_version, open_models, readers_version
from churro_ds.stages.audit.corpus import AuditSurvey, Conclusion, conclude
from churro_ds.stages.audit.verdicts import (
    NOT_AUDITED,
    OFF_BY_ONE,
    OUTLINES_REFITTED,
    SCAN_TURNED,
    WRITING_UNTRANSCRIBED,
    WRONG_IMAGE,
    Verdict,
    overruled,
)

_SCRIPT_UNCERTAIN = "script-uncertain"


def _is_on(*, audit: AuditSettings) -> bool:
    return audit.audit != "off"


def examine_scan(
    page: Page, decoder: Decoder, recogniser: str | None, audit: AuditSettings, settings: Settings, workspace: Workspace
) -> AuditSurvey | None:
    if not models_version(audit=audit, workspace=workspace):
        return None
    from churro_ds.ocr.scan_reader import open_reader
    from churro_ds.stages.audit.findings import audit_page

    with open_reader(page, decoder, audit, workspace, offline=settings.offline, recogniser=recogniser) as reader:
        verdict = audit_page(page, reader)
    guess = page.script_guess
    hint = (guess.script if guess.is_sure else "") if guess else page.script
    return AuditSurvey(page.document_id, page.document_type, page.script, hint, verdict)


def finish_audit(
    page: Page,
    planned: Conclusion | None,
    decoder: Decoder,
    recogniser: str | None,
    audit: AuditSettings,
    settings: Settings,
    workspace: Workspace,
) -> Page:
    if planned is None:
        return with_drawn_boxes(replace(page, flags=(*page.flags, NOT_AUDITED)) if audit.audit == "on" else page)
    if planned.neighbours:
        from churro_ds.ocr.scan_reader import open_reader
        from churro_ds.stages.audit.findings import try_neighbours

        with open_reader(page, decoder, audit, workspace, offline=settings.offline, recogniser=recogniser) as reader:
            planned = replace(planned, verdict=try_neighbours(page, planned, reader))
    return with_drawn_boxes(_apply_verdict(page, planned, workspace))


def _apply_verdict(page: Page, planned: Conclusion, workspace: Workspace) -> Page:
    verdict = overruled(replace(planned.verdict, findings=(*page.findings, *planned.verdict.findings)), page)
    if verdict.drop:
        raise PageError(*verdict.drop)
    if verdict.placement or verdict.has_false_outlines:
        if page.scan and page.scan.mask and not (page.alignment and page.alignment.is_masked):
            raise PageError(
                CANNOT_MASK, f"the outlines of {page.source_path} lie off its writing, and so does its mask"
            )
        page = _repair(page, verdict, workspace)
    if verdict.findings and page.alignment and not page.alignment.is_match:  # it was placed on trust
        page = page.without_polygons()
    findings = verdict.findings
    earlier = {finding.flag for finding in page.findings}  # from cutting a book
    flags = (*(flag for flag in page.flags if flag not in earlier), *(finding.flag for finding in findings))
    if planned.typeface and page.script_guess and page.script == page.script_guess.script:
        script, is_sure = planned.typeface
        flags = (*(flag for flag in flags if flag != _SCRIPT_UNCERTAIN), *(() if is_sure else (_SCRIPT_UNCERTAIN,)))
        page = replace(page, script=script, script_guess=None)
    return replace(page, flags=flags, checked=verdict.checked, coverage=verdict.coverage, findings=findings)


def as_if_kept(page: Page, survey: AuditSurvey, workspace: Workspace) -> Page:
    """A page that the audit dropped, with its findings in their places."""
    return _apply_verdict(page, Conclusion(replace(survey.verdict, drop=None)), workspace)


def _repair(page: Page, verdict: Verdict, workspace: Workspace) -> Page:
    from churro_ds.ocr.centrelines import rotated_size
    from churro_ds.stages.audit.outline_fit import Placement, redraw

    assert page.scan is not None and page.image is not None
    scan, size = page.scan, (page.image.width, page.image.height)
    page = redraw(page, Placement(*verdict.placement) if verdict.placement else None, size, verdict.turn)
    flags = tuple(flag for flag in page.flags if flag != SIZE_MISMATCH)
    if not verdict.turn:
        return replace(page, flags=(*flags, OUTLINES_REFITTED) if verdict.placement else flags)
    width, height = rotated_size((scan.width, scan.height), verdict.turn)
    scan = replace(scan, turn=verdict.turn, width=width, height=height)
    return replace(page, scan=scan, image=rotate_image(page, verdict.turn, workspace), flags=(*flags, SCAN_TURNED))


AUDITED = PageStage(
    name="audited",
    description="Each page checked against its scan for missing lines, a wrong image, its outlines and its typeface.",
    shares=open_models,
    depends_on=readers_version,
    survey=examine_scan,
    plan=conclude,
    needs_plan=_is_on,
    work=finish_audit,
    keeps="text",
    ordinary_drops=(WRONG_IMAGE, OFF_BY_ONE, WRITING_UNTRANSCRIBED, CANNOT_MASK),
    needs_build=True,
    is_slow=True,
    crash_reason=KILLED_WORKER,
)
