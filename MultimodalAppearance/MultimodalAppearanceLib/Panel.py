"""The panel's sections, and how they take turns with the views."""

from pathlib import Path
from typing import Any

from slicer.i18n import tr as _

from AppearanceModelsLib.ModelSection import ModelSection

from .BuildSection import BuildSection
from .InspectSection import InspectSection
from .TriageSection import TriageSection
from .TuneSection import TuneSection
from .wording import description


class Panel:
    def __init__(self, logic: Any, resources: Path) -> None:
        priors, review, tuning = logic.priors, logic.review, logic.tuning
        self.prior = ModelSection(priors, _("prior"), description)
        self.inspect = InspectSection(resources, review, onShow=tuning.hide)
        self.triage = TriageSection(logic.worklist, onOpen=self.inspect.present)
        self.tune = TuneSection(resources, tuning, onShow=review.hide)
        self.build = BuildSection(resources, priors, onBuilt=self.tune.present)
        self.sections = (self.prior, self.inspect, self.triage, self.build, self.tune)
