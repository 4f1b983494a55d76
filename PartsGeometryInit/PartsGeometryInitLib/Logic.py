"""What a Slicer script can call, with nodes. The work is done in the application's own process."""

from collections.abc import Sequence
from pathlib import Path

import slicer

from appearance_models.runtime.progress import finish
from appearance_models.scene.reviewing.desk import Desk
from appearance_models.scene.segmenting.models import Models
from appearance_models.scene.segmenting.modes import Modes
from appearance_models.scene.segmenting.results import Results
from appearance_models.scene.segmenting.steps import Stepper
from appearance_models.scene.subjects import NodePairs, cases_of
from appearance_models.segmentation.settings import SegmentSettings, TrainingSettings
from appearance_models.segmentation.training import train
from appearance_models.worklist.folder import LABELLING


class PartsGeometryInitLogic:
    """The panel is handed this too, and shows whatever a script does with it. Its state lives in the scene."""

    def __init__(self, scene: slicer.vtkMRMLScene | None = None) -> None:
        self.models = Models(scene or slicer.mrmlScene)
        self.results, self.modes = Results(self.models), Modes(self.models)
        self.stepper = Stepper(self.results)
        self.desk = Desk(LABELLING, self.models.module, self.models, lambda: self.models.settings)

    def loadModel(self, path: str | Path) -> slicer.vtkMRMLTextNode:
        return self.models.open(Path(path))

    def saveModel(self, model: slicer.vtkMRMLTextNode, path: str | Path) -> None:
        self.models.chosen = model
        self.models.save(Path(path))

    def train(
        self, pairs: NodePairs, structures: Sequence[str] = (), settings: TrainingSettings | None = None
    ) -> slicer.vtkMRMLTextNode:
        self.models.keep(finish(train(cases_of(pairs, structures), structures, settings)))
        return self.models.chosen

    def segment(
        self,
        model: slicer.vtkMRMLTextNode,
        scan: slicer.vtkMRMLScalarVolumeNode,
        settings: SegmentSettings | None = None,
    ) -> slicer.vtkMRMLSegmentationNode:
        """Raises `NotFoundError`."""
        self.models.chosen, self.results.scan = model, scan
        self.results.keep(finish(self.results.segmenting(settings or SegmentSettings())()))
        return self.results.segmentation
