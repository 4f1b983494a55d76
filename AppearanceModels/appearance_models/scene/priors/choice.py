"""Priors in the scene: the chosen one, its J and beta, and building or changing one."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import slicer

from ...errors import InputError
from ...formats.mpam import PRIOR_FORMAT
from ...inspection.prior import Prior, add_subjects, build_prior
from ...prior.building import recluster, remove
from ...prior.settings import PriorSettings
from ...prior.tuning import tune
from ...runtime.progress import Steps
from ..state import Value
from ..stored import ModelChoice, Stored
from ..text import _

MODULE = "MultimodalAppearance"
PRIORS = Stored(PRIOR_FORMAT)

PriorTask = Callable[..., Steps[Prior]]


class Priors(ModelChoice[Prior]):
    """The chosen prior, and the settings for the next one."""

    module, section, stored, suffix, attribute = MODULE, "building", PRIORS, ".mpam", "AppearanceModels.Tuning"
    settings = Value(PriorSettings())

    def adjusted(self, model: Prior, adjustment: list[Any]) -> Prior:
        return model.tuned(*adjustment)

    def tune(self, j: float | None, beta: float | None) -> None:
        self.adjust([j, beta])

    def finding_best(self) -> PriorTask:
        return partial(tune, self.model)

    def keep_tuning(self, node: slicer.vtkMRMLTextNode, before: Prior, tuned: Prior) -> None:
        """Store what tuning found for `before` with the prior in `node`, which must still be that one."""
        if (stored := PRIORS.get(node)).subjects != before.subjects or stored.settings.fusion != before.settings.fusion:
            raise InputError("the prior was changed meanwhile. Tune it again.")
        PRIORS.put(node, replace(stored, tuning=tuned.tuning))

    def building(self) -> PriorTask:
        return partial(build_prior, self.subjects.cases(), self.subjects.structures(), self.settings)

    def keep(self, prior: Prior) -> None:
        """Add a new prior to the scene, and choose it."""
        name = _("label {structure} prior") if prior.label.name.isdigit() else _("{structure} prior")
        self.chosen = PRIORS.add(self.scene, prior, name.format(structure=prior.label.name))

    def newcomers(self) -> list[str]:
        """The names of the chosen subjects that the prior does not have yet."""
        known = {subject.name for subject in self.model.subjects}
        return [name for name in self.subjects.names() if name not in known]

    def adding(self) -> PriorTask:
        newcomers = self.newcomers()
        return partial(add_subjects, self.model, [case for case in self.subjects.cases() if case.name in newcomers])

    def remove(self, name: str) -> None:
        PRIORS.put(self.chosen, remove(self.model, [name]))

    def wanted_settings(self) -> PriorSettings:
        """`settings` with the chosen prior's J and beta."""
        return replace(self.settings, j=self.model.settings.j, beta=self.model.settings.beta)

    def reclustering(self) -> PriorTask:
        return partial(recluster, self.model, self.wanted_settings())
