"""Training a model from the scene or from a folder."""

from collections.abc import Callable
from pathlib import Path

import slicer
from slicer.i18n import tr as _

from appearance_models.scene.segmenting.models import Models
from appearance_models.segmentation.model import AppearanceModel
from AppearanceModelsLib.Section import Section
from AppearanceModelsLib.SettingsForm import SettingsForm
from AppearanceModelsLib.SubjectsChooser import SubjectsChooser


class TrainSection(Section):
    uiFile = "PartsGeometryInitTrain.ui"

    def __init__(self, resources: Path, models: Models, onTrained: Callable[[], None]) -> None:
        super().__init__(resources, models)
        self.models, self._onTrained = models, onTrained
        self.subjects = SubjectsChooser(self, self.ui.subjects, models.subjects)
        labels = {
            "modality": _("Modality:"),
            "effort": _("Effort:"),
            "control_points": _("Control points:"),
            "region": _("Global model covers:"),
            "seed": _("Seed:"),
        }
        regions = {"structures": _("The structures"), "image": _("The whole image")}
        self.settings = SettingsForm(self, self.ui.settings, models, "settings", labels, regions)
        self.onClick(self.ui.trainButton, self._train)
        self.on(self.ui.section, "contentsCollapsed(bool)", self.scheduleRefresh)

    def refresh(self) -> None:
        if self.ui.section.collapsed:
            return
        self.subjects.refresh()
        missing = self.require(self.ui.trainButton, self.idle, self.subjects.need)
        self.feedback.hint(
            missing or ("" if self.models.subjects.structures() else _("With none ticked, all structures are learnt."))
        )

    def _train(self) -> None:
        self.run(self.models.training(Path(slicer.app.temporaryPath, "AppearanceModels training")), self._keep)

    def _keep(self, model: AppearanceModel) -> None:
        self.models.keep(model)
        if model.report.warnings:
            self.feedback.warn(_("Done, but check the cases that are named below."))
        else:
            self.feedback.say(_("Done. Save the model to use it in other scenes."))
        self._onTrained()
