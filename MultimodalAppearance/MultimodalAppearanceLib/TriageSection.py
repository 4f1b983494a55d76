"""A folder of cases, ranked worst first."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from slicer.i18n import tr as _

from appearance_models.imaging.segmentation import Segmentation
from appearance_models.imaging.volume import Volume
from appearance_models.inspection.inspecting import Inspection
from appearance_models.reports.triage import Triage
from appearance_models.scene.priors.worklist import Worklist
from AppearanceModelsLib.bindings import setRows
from AppearanceModelsLib.dialogs import askSavePath
from AppearanceModelsLib.Section import Section


class TriageSection(Section):
    uiFile = "MultimodalAppearanceTriage.ui"

    def __init__(self, resources: Path, worklist: Worklist, onOpen: Callable[[], None]) -> None:
        super().__init__(resources, worklist)
        self.worklist, self.priors, self._onOpen = worklist, worklist.review.priors, onOpen
        self._opening = -1
        ui = self.ui
        self.bind(ui.folderEdit, worklist, "folder")
        self.bind(ui.ownSubjectsBox, worklist, "own_subjects")
        self.on(ui.casesTable, "itemSelectionChanged()", lambda: self.open(ui.casesTable.currentRow()))
        self.onClick(ui.rankButton, self._rank)
        self.onClick(ui.previousButton, lambda: self.open(self._position - 1))
        self.onClick(ui.nextButton, lambda: self.open(self._position + 1))
        self.onClick(ui.reportButton, self._saveReport)

    def refresh(self) -> None:
        ui, triage = self.ui, self.worklist.triage
        hasPrior = (self.priors.chosen, _("Choose a prior above."))
        hasFolder = (self.worklist.folder, _("Choose a folder with images/ and labels/."))
        self.feedback.hint(self.require(ui.rankButton, self.idle, hasPrior, hasFolder))
        ui.results.visible = triage is not None
        if triage:
            rows = [(f"{each.score:.2f}", str(len(each.regions)), each.name) for each in triage.findings]
            setRows(ui.casesTable, rows, self._position)
            self.require(ui.previousButton, hasPrior, (self._position > 0, _("There is no case before this one.")))
            self.require(ui.nextButton, hasPrior, (self._position + 1 < len(rows), _("This is the last case.")))

    def open(self, position: int) -> None:
        if position >= 0 and self.priors.chosen:
            self._opening = position
            inputs = [self.priors.chosen, self.worklist.result]
            self.run(self.worklist.opening(position), partial(self._show, position), inputs)

    @property
    def _position(self) -> int:
        return self._opening if self.busy else self.worklist.position

    def _rank(self) -> None:
        self._opening = -1
        self.run(self.worklist.ranking(), self._keep, [self.priors.chosen])

    def _keep(self, triage: Triage) -> None:
        self.worklist.keep(triage)
        if triage.skipped:
            self.feedback.warn("\n".join([_("Some cases could not be inspected."), *triage.skipped]))
        else:
            self.feedback.say(_("The worst case is at the top. Click a case to open it."))

    def _show(self, position: int, result: tuple[Volume, Segmentation, Inspection]) -> None:
        self.worklist.keep_case(position, *result)
        self._onOpen()

    def _saveReport(self) -> None:
        kinds = {".html": _("Web page"), ".csv": _("Spreadsheet")}
        if path := askSavePath(self.widget, _("Save the report"), _("inspection"), kinds):
            self.worklist.save_report(path)
            self.feedback.say(_("Saved as {path}").format(path=path))
