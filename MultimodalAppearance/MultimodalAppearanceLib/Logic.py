"""What a Slicer script can call, with nodes. The work is done in the application's own process."""

from collections.abc import Sequence
from pathlib import Path

import slicer

from appearance_models.inspection.maps import Inspection
from appearance_models.inspection.prior import build_prior
from appearance_models.prior.settings import PriorSettings
from appearance_models.runtime.chores import do_all
from appearance_models.runtime.progress import finish
from appearance_models.scene.priors.boundary import BoundarySearch
from appearance_models.scene.priors.choice import Priors
from appearance_models.scene.priors.figures import Figures
from appearance_models.scene.priors.tuning import Tuning
from appearance_models.scene.reviewing.desk import Desk
from appearance_models.scene.reviewing.review import Review
from appearance_models.scene.subjects import NodePairs, cases_of
from appearance_models.worklist.folder import CHECKING


class MultimodalAppearanceLogic:
    """The panel is handed this too, and shows whatever a script does with it. Its state lives in the scene."""

    def __init__(self, scene: slicer.vtkMRMLScene | None = None) -> None:
        self.priors = Priors(scene or slicer.mrmlScene)
        self.review, self.tuning = Review(self.priors), Tuning(self.priors)
        self.figures, self.boundary = Figures(self.tuning), BoundarySearch(self.priors)
        self.desk = Desk(CHECKING, self.priors.module, self.review.judges)

    def loadPrior(self, path: str | Path) -> slicer.vtkMRMLTextNode:
        return self.priors.open(Path(path))

    def savePrior(self, prior: slicer.vtkMRMLTextNode, path: str | Path) -> None:
        self.priors.chosen = prior
        self.priors.save(Path(path))

    def buildPrior(
        self, pairs: NodePairs, structures: Sequence[str] = (), settings: PriorSettings | None = None
    ) -> slicer.vtkMRMLTextNode:
        self.priors.keep(finish(build_prior(cases_of(pairs, structures), structures, settings)))
        return self.priors.chosen

    def inspect(
        self,
        prior: slicer.vtkMRMLTextNode,
        scan: slicer.vtkMRMLScalarVolumeNode,
        outline: slicer.vtkMRMLDisplayableNode,
    ) -> Inspection:
        """`prior` may be a parts-and-appearance model too, and `outline` a segmentation, a label map or a surface."""
        self._choose(prior, scan, outline)
        self.review.keep(judged := finish(self.review.inspecting()()))
        return judged.inspection

    def refine(
        self,
        prior: slicer.vtkMRMLTextNode,
        scan: slicer.vtkMRMLScalarVolumeNode,
        outline: slicer.vtkMRMLDisplayableNode,
    ) -> slicer.vtkMRMLSegmentationNode:
        """A new segmentation; `outline` is not changed."""
        self._choose(prior, scan, outline)
        review, self.review.copy = self.review, None
        review.keep(finish(review.inspecting()()))
        review.apply(finish(review.repairing(None)()), review.inputs())
        do_all(review.chores)
        return review.outline

    def _choose(self, prior: slicer.vtkMRMLNode, scan: slicer.vtkMRMLNode, outline: slicer.vtkMRMLNode) -> None:
        self.review.judges.chosen = prior
        self.review.choose(outline)
        self.review.choose_scan(scan)
