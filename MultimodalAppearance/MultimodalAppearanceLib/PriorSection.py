"""The row at the top: which prior is used, and its file."""

from pathlib import Path

import qt
from slicer.i18n import tr as _

from appearance_models.scene.priors.choice import PRIORS, Priors
from AppearanceModelsLib.dialogs import askSavePath
from AppearanceModelsLib.Section import Section


class PriorSection(Section):
    uiFile = "MultimodalAppearancePrior.ui"

    def __init__(self, resources: Path, priors: Priors) -> None:
        super().__init__(resources, priors)
        self.priors = priors
        self.offerStored(self.ui.priorSelector, PRIORS)
        self.bind(self.ui.priorSelector, priors, "chosen")
        self.onClick(self.ui.openButton, self.open)
        self.onClick(self.ui.saveButton, self.save)

    def refresh(self) -> None:
        self.watch(self.priors.chosen)
        if self.require(self.ui.saveButton, (self.priors.chosen, _("Choose a prior first."))):
            self.feedback.hint(_("Open a prior, or build one below from your own labelled scans."))
            return
        prior = self.priors.prior
        self.feedback.hint(
            _("Structure: {structure}. Scans: {kind}. Subjects: {count}.").format(
                structure=prior.label.name,
                kind=_("CT") if prior.protocol.ct else _("MR or other"),
                count=len(prior.subjects),
            )
        )

    def open(self) -> None:
        if path := qt.QFileDialog.getOpenFileName(self.widget, _("Open a prior"), "", _("Priors") + " (*.mpam)"):
            self.priors.open(Path(path))

    def save(self) -> None:
        if path := askSavePath(self.widget, _("Save the prior"), self.priors.chosen.GetName(), {".mpam": _("Priors")}):
            self.priors.save(path)
            self.feedback.say(_("Saved as {path}").format(path=path))
