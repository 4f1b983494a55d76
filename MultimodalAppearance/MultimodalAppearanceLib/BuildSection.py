"""Building a prior, adding subjects to one, and clustering it again."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import slicer
from slicer.i18n import tr as _

from appearance_models.inspection.prior import Prior
from appearance_models.prior.settings import CRITERION_NAMES
from appearance_models.scene.priors.choice import PRIORS, Priors, PriorTask
from AppearanceModelsLib.Section import Section
from AppearanceModelsLib.SettingsForm import SettingsForm
from AppearanceModelsLib.SubjectsChooser import SubjectsChooser


class BuildSection(Section):
    uiFile = "MultimodalAppearanceBuild.ui"

    def __init__(self, resources: Path, priors: Priors, onBuilt: Callable[[], None]) -> None:
        super().__init__(resources, priors)
        self.priors, self._onBuilt = priors, onBuilt
        self.subjects = SubjectsChooser(self, self.ui.subjects, priors.subjects)
        labels = {
            "modality": _("Modality:"),
            "side": _("Profile side:"),
            "samples": _("Profile samples:"),
            "step": _("Sample step (mm):"),
            "vertices": _("Profiles per subject:"),
            "normalisation": _("Normalisation:"),
            "regulariser": _("Regulariser:"),
            "h": _("h:"),
            "criterion": _("Criterion for K:"),
            "modes": _("Fixed K:"),
            "beta_rule": _("Auto beta:"),
            "fusion": _("Fusion:"),
        }
        choices = {
            "outward": _("Outward"),
            "inward": _("Inward"),
            "both": _("Both sides"),
            "auto": _("Automatic"),
            "none": _("None"),
            "range": _("Range"),
            "diagonal": _("Diagonal"),
            "constant": _("Constant"),
            "spectral": _("Spectral"),
            "average": _("Average overlap"),
            "neighbours": _("Prediction by neighbours"),
            "paper": _("As in the paper"),
        }
        self.settings = SettingsForm(self, self.ui.settings, priors, "settings", labels, choices | CRITERION_NAMES)
        self.onClick(self.ui.buildButton, lambda: self.run(priors.building(), self._keep))
        self.onClick(self.ui.addButton, lambda: self._change(priors.adding()))
        self.onClick(self.ui.reclusterButton, lambda: self._change(priors.reclustering()))
        self.on(self.ui.section, "contentsCollapsed(bool)", self.scheduleRefresh)

    def refresh(self) -> None:
        if self.ui.section.collapsed:
            return
        priors = self.priors
        self.watch(priors.chosen, slicer.vtkMRMLTextNode.TextModifiedEvent)
        self.subjects.refresh()
        hasSubjects = self.subjects.need[0]
        isTicked = hasSubjects and (priors.subjects.structures() or not priors.subjects.available())
        ticked = (isTicked, _("Tick the structure to learn."))
        self.feedback.hint(self.require(self.ui.buildButton, self.idle, self.subjects.need, ticked))
        hasPrior = (priors.chosen, _("Choose a prior first."))
        self.require(
            self.ui.addButton,
            self.idle,
            hasPrior,
            self.subjects.need,
            (priors.chosen and hasSubjects and priors.newcomers(), _("The prior has all of these subjects already.")),
        )
        present = priors.model.settings if priors.chosen else None
        self.require(
            self.ui.reclusterButton,
            self.idle,
            hasPrior,
            (present and not present.needs_scans(priors.settings), _("The profiles differ. Build a new prior.")),
            (present and present != priors.wanted_settings(), _("The prior has these settings already.")),
        )

    def _change(self, task: PriorTask) -> None:
        self.run(task, partial(self._replace, self.priors.chosen), [self.priors.chosen])

    def _keep(self, prior: Prior) -> None:
        self.priors.keep(prior)
        self._report(prior)

    def _replace(self, node: slicer.vtkMRMLTextNode, prior: Prior) -> None:
        PRIORS.put(node, prior)
        self._report(prior)

    def _report(self, prior: Prior) -> None:
        if prior.skipped:
            self.feedback.warn("\n".join([_("Done, but some cases were left out."), *prior.skipped]))
        else:
            self.feedback.say(_("Done. Save the prior to use it in other scenes."))
        self._onBuilt()
