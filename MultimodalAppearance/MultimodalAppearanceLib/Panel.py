"""The panel's sections, and how they take turns with the views."""

from pathlib import Path

import slicer

from appearance_models.scene.priors.choice import Priors
from appearance_models.scene.priors.review import Review
from appearance_models.scene.priors.tuning import Tuning
from appearance_models.scene.priors.worklist import Worklist

from .BuildSection import BuildSection
from .InspectSection import InspectSection
from .PriorSection import PriorSection
from .TriageSection import TriageSection
from .TuneSection import TuneSection


class Panel:
    def __init__(self, scene: slicer.vtkMRMLScene, resources: Path) -> None:
        priors = Priors(scene)
        review, tuning = Review(priors), Tuning(priors)
        self.prior = PriorSection(resources, priors)
        self.inspect = InspectSection(resources, review, onShow=tuning.hide)
        self.triage = TriageSection(resources, Worklist(review), onOpen=self.inspect.present)
        self.tune = TuneSection(resources, tuning, onShow=review.hide)
        self.build = BuildSection(resources, priors, onBuilt=self.tune.present)
        self.sections = (self.prior, self.inspect, self.triage, self.build, self.tune)
