"""The panel's sections, and how they take turns with the views."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from slicer.i18n import tr as _

from AppearanceModelsLib import views
from AppearanceModelsLib.ModelSection import ModelSection
from AppearanceModelsLib.wording import description
from AppearanceModelsLib.WorklistSection import WorklistSection

from .BoundarySection import BoundarySection
from .BuildSection import BuildSection
from .FiguresSection import FiguresSection
from .InspectSection import InspectSection
from .TuneSection import TuneSection


class Panel:
    def __init__(self, logic: Any, resources: Path) -> None:
        priors, review, tuning = logic.priors, logic.review, logic.tuning
        hint = _("Open a model (.aam) or a prior (.mpam). With none, a folder's cases are judged by each other.")
        self.model = ModelSection(review.judges, _("model"), description, hint)
        self.inspect = InspectSection(resources, review, onShow=self._clearFor("inspect"))
        self.worklist = WorklistSection(logic.desk, onShow=self._clearFor("worklist"))
        self.tune = TuneSection(
            resources,
            tuning,
            onShow=self._clearFor("tune"),
            onTuned=lambda: self.figures.present("tuning"),
            isWatched=lambda: logic.boundary.visible or bool(logic.figures.models),
        )
        self.boundary = BoundarySection(resources, logic.boundary, onShow=self._clearFor("boundary"))
        self.figures = FiguresSection(resources, logic.figures, onShow=self._clearFor("figures"))
        self._hiders = {
            "inspect": review.hide,
            "worklist": logic.desk.case.hide,
            "tune": tuning.hide,
            "boundary": logic.boundary.hide,
            "figures": self.figures.closeSubjects,
        }
        self.build = BuildSection(resources, priors, onBuilt=self.tune.present)
        self.sections = (self.model, self.worklist, self.inspect, self.build, self.tune, self.boundary, self.figures)
        self._module = priors.module
        views.share(self._module, self._hide)

    def _clearFor(self, section: str) -> Callable[[], None]:
        def clear() -> None:
            views.take(self._module)
            self._hide(but=section)

        return clear

    def _hide(self, but: str = "") -> None:
        for name, hide in self._hiders.items():
            if name != but:
                hide()
