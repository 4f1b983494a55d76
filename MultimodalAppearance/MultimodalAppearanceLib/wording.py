"""An inspection in a clinician's words."""

import numpy as np
from slicer.i18n import tr as _

from appearance_models.inspection.inspecting import Inspection
from appearance_models.inspection.prior import Prior
from AppearanceModelsLib.wording import rounded


def description(prior: Prior) -> str:
    text = _("Structure: {structure}. Scans: {kind}. Subjects: {count}.")
    return text.format(structure=prior.label.name, kind=prior.protocol.modality, count=len(prior.subjects))


def verdict(inspection: Inspection) -> str:
    count = len(inspection.regions)
    texts = {0: _("No region looks wrong."), 1: _("One region needs a look.")}
    found = texts.get(count, _("{count} regions need a look.").format(count=count))
    return _("{found} Score: {score:.2f} out of 1.").format(found=found, score=inspection.score)


def regionRow(inspection: Inspection, index: int) -> tuple[str, ...]:
    region = inspection.regions[index]
    return (
        str(index + 1),
        f"{region.suspicion:.0%}",
        _("too far out") if region.distance < 0 else _("too far in"),
        _("{length} mm").format(length=rounded(abs(region.distance))),
        _("{area} mm²").format(area=rounded(region.area)),
        _place(region.position - inspection.surface.centre),
    )


def _place(offset: np.ndarray) -> str:
    """The patient's directions in which an LPS offset (3,) mainly points."""
    sides = ((_("right"), _("left")), (_("anterior"), _("posterior")), (_("inferior"), _("superior")))
    axes = [axis for axis in np.argsort(-abs(offset))[:2] if abs(offset[axis]) >= 0.5 * abs(offset).max()]
    return ", ".join(sides[axis][int(offset[axis] > 0)] for axis in axes)
