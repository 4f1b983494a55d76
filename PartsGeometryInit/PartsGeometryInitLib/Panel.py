"""The panel's sections, and how they take turns with the views."""

from functools import partial
from pathlib import Path
from typing import Any

from slicer.i18n import tr as _

from appearance_models.scene.segmenting.modes import Modes
from appearance_models.scene.segmenting.results import Results
from appearance_models.scene.segmenting.steps import Stepper
from AppearanceModelsLib.ModelSection import ModelSection

from .BatchSection import BatchSection
from .ExploreSection import ExploreSection
from .SegmentSection import SegmentSection
from .StepsSection import StepsSection
from .TrainSection import TrainSection
from .wording import description


class Panel:
    def __init__(self, logic: Any, resources: Path) -> None:
        models, results, modes, stepper = logic.models, logic.results, logic.modes, logic.stepper
        self.model = ModelSection(models, _("model"), description)
        self.segment = SegmentSection(resources, results, onShow=partial(_hide, stepper, modes))
        self.steps = StepsSection(resources, stepper, onShow=partial(_hide, results, modes), onMade=self.segment.keep)
        self.batch = BatchSection(logic.batch, onOpen=self.segment.present)
        self.explore = ExploreSection(resources, modes, onShow=partial(_hide, results, stepper))
        self.train = TrainSection(resources, models, onTrained=self.explore.present)
        self.sections = (self.model, self.segment, self.steps, self.batch, self.train, self.explore)


def _hide(*others: Results | Stepper | Modes) -> None:
    for each in others:
        each.hide()
