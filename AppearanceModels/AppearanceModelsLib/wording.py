"""Numbers, models and warnings as both panels show them."""

from collections.abc import Sequence

import numpy as np
import qt
import slicer
from slicer.i18n import tr as _

from appearance_models.inspection.inspecting import Model
from appearance_models.inspection.prior import Prior

_MOST_NAMES = 4


def rounded(value: float, digits: int = 2) -> str:
    """To so many significant digits, and never with an exponent."""
    return np.format_float_positional(value, precision=digits, fractional=False, trim="-")


def warningIcon(shown: bool) -> qt.QIcon:
    return slicer.app.style().standardIcon(qt.QStyle.SP_MessageBoxWarning) if shown else qt.QIcon()


def names(texts: Sequence[str]) -> str:
    if len(texts) <= _MOST_NAMES:
        return ", ".join(texts)
    return _("{names} and {count} more").format(
        names=", ".join(texts[: _MOST_NAMES - 1]), count=len(texts) - _MOST_NAMES + 1
    )


def description(model: Model) -> str:
    if isinstance(model, Prior):
        text = _("A prior of {structure}. Scans: {kind}. Subjects: {count}.")
        return text.format(structure=model.label.name, kind=model.protocol.modality, count=len(model.subjects))
    structures = names([each.name for each in model.labels])
    text = _("Structures: {structures}. Scans: {kind}. Subjects: {count}.")
    return text.format(structures=structures, kind=model.modality, count=model.report.case_count)
