"""The panel's sections, and how they take turns with the views."""

from functools import partial
from pathlib import Path
from typing import Any

from slicer.i18n import tr as _

from appearance_models.scene.reviewing.correction import Correction
from appearance_models.scene.segmenting.models import MODULE
from appearance_models.scene.segmenting.modes import Modes
from appearance_models.scene.segmenting.results import Results
from appearance_models.scene.segmenting.steps import Stepper
from AppearanceModelsLib import views
from AppearanceModelsLib.ModelSection import ModelSection
from AppearanceModelsLib.wording import description
from AppearanceModelsLib.WorklistSection import WorklistSection

from .ExploreSection import ExploreSection
from .SegmentSection import SegmentSection
from .StepsSection import StepsSection
from .TrainSection import TrainSection


class Panel:
    def __init__(self, logic: Any, resources: Path) -> None:
        models, results, modes, stepper = logic.models, logic.results, logic.modes, logic.stepper
        case, hint = logic.desk.case, _("Open a model, or let one be learnt from the scans that you label below.")
        self.model = ModelSection(models, _("model"), description, hint)
        self.segment = SegmentSection(resources, results, onShow=partial(_clear, stepper, modes, case))
        self.steps = StepsSection(
            resources, stepper, onShow=partial(_clear, results, modes, case), onMade=self.segment.keep
        )
        self.worklist = WorklistSection(logic.desk, onShow=partial(_clear, results, stepper, modes))
        self.explore = ExploreSection(resources, modes, onShow=partial(_clear, results, stepper, case))
        self.train = TrainSection(resources, models, onTrained=self.explore.present)
        self.sections = (self.model, self.worklist, self.segment, self.steps, self.train, self.explore)
        views.share(MODULE, partial(_hide, results, stepper, modes, case))


def _clear(*others: Results | Stepper | Modes | Correction) -> None:
    views.take(MODULE)
    _hide(*others)


def _hide(*others: Results | Stepper | Modes | Correction) -> None:
    for each in others:
        each.hide()
