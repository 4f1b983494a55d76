"""The row at the top: which model is used, and its file."""

from pathlib import Path

import qt
from slicer.i18n import tr as _

from appearance_models.scene.segmenting.models import MODELS, Models
from AppearanceModelsLib.dialogs import askSavePath
from AppearanceModelsLib.Section import Section

from .wording import names


class ModelSection(Section):
    uiFile = "PartsGeometryInitModel.ui"

    def __init__(self, resources: Path, models: Models) -> None:
        super().__init__(resources, models)
        self.models = models
        self.offerStored(self.ui.modelSelector, MODELS)
        self.bind(self.ui.modelSelector, models, "chosen")
        self.onClick(self.ui.openButton, self.open)
        self.onClick(self.ui.saveButton, self.save)

    def refresh(self) -> None:
        if self.require(self.ui.saveButton, (self.models.chosen, _("Choose a model first."))):
            self.feedback.hint(_("Open a model, or train one below from your own labelled scans."))
            return
        model = self.models.model
        self.feedback.hint(
            _("Structures: {structures}. Subjects: {count}.").format(
                structures=names([label.name for label in model.labels]), count=model.report.case_count
            )
        )

    def open(self) -> None:
        if path := qt.QFileDialog.getOpenFileName(self.widget, _("Open a model"), "", _("Models") + " (*.aam)"):
            self.models.open(Path(path))

    def save(self) -> None:
        if path := askSavePath(self.widget, _("Save the model"), self.models.chosen.GetName(), {".aam": _("Models")}):
            self.models.save(path)
            self.feedback.say(_("Saved as {path}").format(path=path))
