"""Priors in the scene: the chosen one, its J and beta, and building or changing one."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import slicer

from ...prior.building import add_subjects, build_prior, recluster, remove_subjects
from ...prior.model import PRIOR_FORMAT, Prior
from ...prior.settings import PriorSettings
from ...runtime.progress import Steps
from ..state import Reference, SettingsValue, State
from ..stored import Stored
from ..subjects import Subjects
from ..text import _

MODULE = "MultimodalAppearance"
PRIORS = Stored(PRIOR_FORMAT)

PriorTask = Callable[..., Steps[Prior]]

_TUNING = "AppearanceModels.Tuning"


class Priors(State):
    """The prior that every section of the panel works with, and the settings for the next one."""

    module = MODULE
    chosen = Reference()
    settings = SettingsValue(PriorSettings)

    def __init__(self, scene: slicer.vtkMRMLScene) -> None:
        super().__init__(scene)
        self.subjects = Subjects(scene, MODULE)

    @property
    def prior(self) -> Prior:
        """The chosen prior at its present J and beta: the same object until one of them changes."""
        stored, tuning = PRIORS.get(self.chosen), self.chosen.GetAttribute(_TUNING)
        if getattr(self.chosen, "tuned_from", None) != (stored, tuning):
            self.chosen.tuned = stored.tuned(*json.loads(tuning)) if tuning else stored
            self.chosen.tuned_from = (stored, tuning)
        return self.chosen.tuned

    def tune(self, j: float, beta: float | None) -> None:
        """They are kept beside the stored prior, which would take too long to write again at each move of a slider."""
        self.chosen.SetAttribute(_TUNING, json.dumps([j, beta]))

    def open(self, path: Path) -> slicer.vtkMRMLTextNode:
        self.chosen = PRIORS.load(self.scene, path)
        return self.chosen

    def save(self, path: Path) -> None:
        PRIOR_FORMAT.save(self.prior, path)

    def building(self) -> PriorTask:
        return partial(build_prior, self.subjects.cases(), self.subjects.structures(), self.settings)

    def keep(self, prior: Prior) -> None:
        """Add a new prior to the scene, and choose it."""
        name = _("label {structure} prior") if prior.label.name.isdigit() else _("{structure} prior")
        self.chosen = PRIORS.add(self.scene, prior, name.format(structure=prior.label.name))

    def newcomers(self) -> list[str]:
        """The names of the chosen subjects that the prior does not have yet."""
        known = {subject.name for subject in self.prior.subjects}
        return [name for name in self.subjects.names() if name not in known]

    def adding(self) -> PriorTask:
        newcomers = self.newcomers()
        return partial(add_subjects, self.prior, [case for case in self.subjects.cases() if case.name in newcomers])

    def removing(self, name: str) -> PriorTask:
        return partial(remove_subjects, self.prior, [name])

    def wanted_settings(self) -> PriorSettings:
        """`settings` with the chosen prior's J and beta."""
        return replace(self.settings, j=self.prior.settings.j, beta=self.prior.settings.beta)

    def reclustering(self) -> PriorTask:
        return partial(recluster, self.prior, self.wanted_settings())
