"""The panel's sections, and how they take turns with the views."""

from functools import partial
from pathlib import Path

import slicer

from appearance_models.scene.segmenting.batch import Batch
from appearance_models.scene.segmenting.models import Models
from appearance_models.scene.segmenting.modes import Modes
from appearance_models.scene.segmenting.results import Results
from appearance_models.scene.segmenting.steps import Stepper

from .BatchSection import BatchSection
from .ExploreSection import ExploreSection
from .ModelSection import ModelSection
from .SegmentSection import SegmentSection
from .StepsSection import StepsSection
from .TrainSection import TrainSection


class Panel:
    def __init__(self, scene: slicer.vtkMRMLScene, resources: Path) -> None:
        models = Models(scene)
        results, modes = Results(models), Modes(models)
        stepper = Stepper(results)
        self.model = ModelSection(resources, models)
        self.segment = SegmentSection(resources, results, onShow=partial(_hide, stepper, modes))
        self.steps = StepsSection(resources, stepper, onShow=partial(_hide, results, modes), onMade=self.segment.keep)
        self.batch = BatchSection(resources, Batch(results), onOpen=self.segment.present)
        self.explore = ExploreSection(resources, modes, onShow=partial(_hide, results, stepper))
        self.train = TrainSection(resources, models, onTrained=self.explore.present)
        self.sections = (self.model, self.segment, self.steps, self.batch, self.train, self.explore)


def _hide(*others: Results | Stepper | Modes) -> None:
    for each in others:
        each.hide()
