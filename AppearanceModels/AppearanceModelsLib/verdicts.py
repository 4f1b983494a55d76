"""Inspections and lists of cases in a clinician's words."""

from slicer.i18n import tr as _

from appearance_models.inspection.findings import CANNOT_TELL
from appearance_models.runtime.batch import FAILED, NOT_FOUND
from appearance_models.scene.reviewing.correction import Correction, StructureRow
from appearance_models.tuned import SURE
from appearance_models.worklist.ledger import DRAFTED, REOPENED
from appearance_models.worklist.preparing import UNJUDGED, Survey
from appearance_models.worklist.record import ACCEPTED, REJECTED, SKIPPED

from .wording import names, rounded

_LIKELY = 0.8  # A finding from this suspicion on is named in a summary, though it makes nothing doubtful.


def verdict(correction: Correction) -> str:
    """One line on the whole segmentation."""
    inspection = correction.inspection
    assert inspection
    if correction.stale:
        return _("Changed; the verdict is on its way…")
    if correction.is_old:
        return _("This result is from release 0.1.0, whose score was no Dice. Inspect again.")
    if not inspection.structures:
        return _("Not judged.") if inspection.surface else _("Nothing is drawn.")
    doubtful = [each.name for each in inspection.structures if each.doubtful]
    unsure = [each.name for each in inspection.structures if each.remark == CANNOT_TELL]
    if doubtful:
        return _("Doubtful: {names}.").format(names=names(doubtful))
    if correction.is_proposal:
        return _("The model's proposal. Check it, correct it, and accept it.")
    if likely := list(dict.fromkeys(each.structure for each in inspection.regions if each.suspicion >= _LIKELY)):
        return _("Nothing is surely wrong, but look at {names}.").format(names=names(likely))
    return _("Cannot tell: {names}.").format(names=names(unsure)) if unsure else _("Nothing is surely wrong.")


def findingText(correction: Correction) -> str:
    inspection, index = correction.inspection, correction.region
    assert inspection
    if index < 0 or correction.stale or correction.is_old:
        return f"{verdict(correction)} {'' if correction.is_proposal else inspection.remark}".strip()
    finding = inspection.regions[index]
    return _("{number} of {count}, {0.structure}: {0.description} ({0.suspicion:.0%} likely)").format(
        finding, number=index + 1, count=len(inspection.regions)
    )


def structureRow(correction: Correction, row: StructureRow) -> tuple[str, ...]:
    assert correction.inspection
    found = [each for each in correction.inspection.regions if each.structure == row.name]
    more = _(" (+{count})").format(count=len(found) - 1) if len(found) > 1 else ""
    wrong = found[0].description + more if found else ""
    if correction.is_old:
        return _("the outline"), "", "", wrong
    if row.verdict is None:
        return row.name, rounded(row.millilitres, 3), "", ""
    wrong = wrong if found and (found[0].is_sure or not row.verdict.remark) else row.verdict.remark
    return (
        row.name,
        rounded(row.millilitres, 3),
        f"{row.verdict.score:.2f}",
        wrong or _("doubtful") * row.verdict.doubtful,
    )


def caseRow(name: str, state: str, survey: Survey, usual: str = "") -> tuple[str, str, str]:
    """`usual` is said of a case that has no state and nothing wrong."""
    states = {
        ACCEPTED: _("accepted"),
        REJECTED: _("rejected"),
        SKIPPED: _("skipped"),
        DRAFTED: _("edited"),
        REOPENED: _("accepted, edited since"),
    }
    wrong = "" if state in (ACCEPTED, REJECTED) else trouble(survey) or _likely(survey)
    score = f"{survey.summary['score']:.2f}" if survey.summary else ""
    return name, score, "; ".join(filter(None, (states.get(state, ""), wrong))) or usual


def trouble(survey: Survey) -> str:
    """Each doubtful structure, with the kind of its first finding."""
    if survey.summary is None:
        return {FAILED: _("cannot be read"), NOT_FOUND: _("not found"), UNJUDGED: _("not judged")}.get(
            survey.status, ""
        )
    kinds = {
        each["structure"]: each["kind"] if each["suspicion"] >= SURE else _("possibly {kind}").format(**each)
        for each in reversed(survey.summary.get("regions", ()))
    }
    doubtful = [each["name"] for each in survey.summary["structures"] if each["doubtful"]]
    return "; ".join(f"{name}: {kinds.get(name, _('doubtful'))}" for name in doubtful)


def caseDetails(survey: Survey, *remarks: str) -> str:
    structures = survey.summary["structures"] if survey.summary else ()
    lines = (
        f"{each['name']}: {each.get('score', each.get('confidence')):.2f} {_('doubtful') * each['doubtful']}".strip()
        for each in structures
    )
    return "\n".join(filter(None, (*lines, survey.message, *remarks)))


def _likely(survey: Survey) -> str:
    regions = survey.summary["regions"] if survey.summary else ()
    found = (_("{structure}: possibly {kind}").format(**each) for each in regions if each["suspicion"] >= _LIKELY)
    return next(found, "")
