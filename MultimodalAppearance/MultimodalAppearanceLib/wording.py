"""An inspection in a clinician's words."""

from slicer.i18n import tr as _

from appearance_models.inspection.findings import Verdict
from appearance_models.inspection.maps import Inspection
from appearance_models.inspection.prior import Prior
from AppearanceModelsLib.wording import rounded


def description(prior: Prior) -> str:
    text = _("Structure: {structure}. Scans: {kind}. Subjects: {count}.")
    return text.format(structure=prior.label.name, kind=prior.protocol.modality, count=len(prior.subjects))


def verdict(inspection: Inspection) -> str:
    if not inspection.structures[0].name:
        return _("This result is from release 0.1.0, whose score was no Dice. Inspect again.")
    doubtful = [each.name for each in inspection.structures if each.doubtful]
    found = _("Doubtful: {names}.").format(names=", ".join(doubtful)) if doubtful else _("Nothing is surely wrong.")
    return f"{found} {inspection.remark}".strip()


def structureRow(structure: Verdict) -> tuple[str, ...]:
    volume = _("{volume} mL").format(volume=rounded(structure.volume_ml, 3)) if structure.volume_ml else ""
    return structure.name, volume, f"{structure.score:.2f}", _("doubtful") if structure.doubtful else structure.remark


def regionRow(inspection: Inspection, index: int) -> tuple[str, ...]:
    region = inspection.regions[index]
    named = f"{region.structure}: " if len(inspection.structures) > 1 else ""
    return str(index + 1), f"{region.suspicion:.0%}", named + region.description
