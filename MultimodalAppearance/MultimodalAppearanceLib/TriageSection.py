"""A folder of segmentations, ranked worst first."""

from collections.abc import Callable
from typing import Any

from slicer.i18n import tr as _

from appearance_models.reports.ranking import worst
from appearance_models.scene.priors.worklist import Worklist
from AppearanceModelsLib.CasesSection import CasesSection
from AppearanceModelsLib.dialogs import askSavePath


class TriageSection(CasesSection):
    def __init__(self, worklist: Worklist, onOpen: Callable[[], None]) -> None:
        super().__init__(worklist, onOpen)
        self.worklist = worklist
        self.ui.ownSubjectsBox.visible = self.ui.reportButton.visible = True
        self.bind(self.ui.ownSubjectsBox, worklist, "own_subjects")
        self.onClick(self.ui.reportButton, self._saveReport)

    def needs(self) -> list[tuple[object, str]]:
        hasFolder = (self.worklist.folder, _("Choose a folder with images/ and labels/."))
        return [(self.worklist.review.judge_node, _("Choose a prior or a model above.")), hasFolder]

    def describe(self, summary: dict[str, Any]) -> str:
        return worst(summary)

    def _saveReport(self) -> None:
        kinds = {".html": _("Web page"), ".csv": _("Spreadsheet")}
        if path := askSavePath(self.widget, _("Save the report"), _("inspection"), kinds):
            self.worklist.save_report(path)
            self.feedback.say(_("Saved as {path}").format(path=path))
