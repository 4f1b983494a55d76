"""A folder of cases to work through: look, correct, decide, and go on. Both panels open on it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import qt
import slicer
from slicer.i18n import tr as _

from appearance_models.errors import NotFoundError
from appearance_models.reports.ranking import write_report
from appearance_models.runtime.chores import LEARNING
from appearance_models.scene.reviewing.desk import Desk
from appearance_models.worklist.folder import LABELLING, usual_folder
from appearance_models.worklist.judging import Judged
from appearance_models.worklist.record import ACCEPTED, REJECTED, SKIPPED
from appearance_models.worklist.reporting import reporting

from . import views
from .bindings import plainTip
from .CasesTable import CasesTable, status
from .CurveView import CurveView
from .dialogs import askSavePath
from .FindingsView import FindingsView
from .Rescue import Rescue
from .Section import RESOURCES, Section
from .SettingsForm import SettingsForm

KEYS = {ACCEPTED: "Ctrl+Return", REJECTED: "Ctrl+R", SKIPPED: "Ctrl+N"}


class WorklistSection(Section):
    uiFile = "AppearanceModelsWorklist.ui"

    def __init__(self, desk: Desk, onShow: Callable[[], None]) -> None:
        super().__init__(RESOURCES, desk)
        self.desk, self.case, self._isLabelling, self._noted = desk, desk.case, desk.job == LABELLING, ""
        ui = self.ui
        ui.section.text = _("Label a folder of scans") if self._isLabelling else _("Check a folder of segmentations")
        self.settings = SettingsForm(self, ui.settings, desk, "settings", {"modality": _("Modality:")})
        self.findings = FindingsView(self, ui.findings, desk.case, desk.module, onShow)
        self.table, self.curve, self.rescue = (
            CasesTable(ui.casesTable),
            CurveView(),
            Rescue(self, ui.rescue, self._rescue),
        )
        qt.QVBoxLayout(ui.curve).setContentsMargins(0, 0, 0, 0)
        ui.curve.layout().addWidget(self.curve)
        self.bind(ui.folderEdit, desk, "folder")
        self.bind(ui.segmentationsEdit, desk, "segmentations")
        self.bind(ui.outputEdit, desk, "output_folder")
        self.onClick(ui.startButton, self._start)
        for signal in ("cellClicked(int,int)", "cellActivated(int,int)"):
            self.on(ui.casesTable, signal, lambda: self._open(self.table.names[ui.casesTable.currentRow()]))
        self.on(ui.noteEdit, "editingFinished()", self._keepNote)
        self.buttons = {ACCEPTED: ui.acceptButton, REJECTED: ui.rejectButton, SKIPPED: ui.skipButton}
        self.keys = {decision: self._addDecision(decision, button) for decision, button in self.buttons.items()}
        ui.moreButton.setMenu(menu := qt.QMenu(ui.moreButton))
        self.reportAction, self.givenAction, self.folderAction, self.closeAction = (
            self._addAction(menu, text, action)
            for text, action in (
                (_("Save report…"), self._saveReport),
                (_("Accept all labels that came with the scans"), self._acceptGiven),
                (_("Open the folder of results"), self._openFolder),
                (_("Close the list"), self._stop),
            )
        )
        self.addObserver(desk.scene, desk.scene.StartSaveEvent, self._keepWork)

    def cleanup(self) -> None:
        self._leave()
        super().cleanup()
        self.findings.editorBar.cleanup()
        for key in self.keys.values():
            key.enabled = False
            key.deleteLater()

    def refresh(self) -> None:
        desk, ui = self.desk, self.ui
        self.watch(desk.choice.node)
        with self.reporting():
            if desk.is_running and (training := desk.worklist.training()) and self.background.hasFailed(training):
                desk.arrive()
            if not self.busy and desk.advance():
                self._present()
            desk.update_tables()
        isRunning, earlier = desk.is_running, desk.earlier
        ui.setup.visible, ui.listing.visible = not isRunning, isRunning or earlier is not None
        ui.deciding.visible = isRunning and self.case.is_open
        self.givenAction.visible = isRunning and self._isLabelling and bool(desk.worklist.ledger.given())
        self.folderAction.visible = self.closeAction.visible = isRunning
        self.reportAction.visible = isRunning or not self._isLabelling
        self.curve.setPoints(desk.worklist.curve() if isRunning else [])
        ui.curve.visible = bool(self.curve.dices)
        self.findings.refresh()
        self.rescue.refresh(self.case.structures() if desk.is_deciding and self._needsRescue() else [])
        self._showDecisions()
        self.background.start(desk.chores())
        if isRunning:
            self.table.show(desk, mostRows=3 if self.curve.dices else 4)
            ui.statusLabel.text = status(desk, self.background.progress.get(LEARNING))
            ui.statusLabel.toolTip = plainTip(_("The results are in {path}").format(path=desk.running))
            self.feedback.hint(self._advice())
            return
        if earlier:
            self.table.showEarlier(earlier)
            ui.statusLabel.text = _("A list from release 0.1.0. Start, to work on it.")
        usual = usual_folder(desk.job, Path(desk.folder)).name if desk.folder else _("beside the scans")
        ui.outputEdit.findChild(qt.QLineEdit).placeholderText = usual
        ui.segmentationsEdit.findChild(qt.QLineEdit).placeholderText = _("labels/, if it is there")
        self.feedback.hint(self.require(ui.startButton, self.idle, (desk.folder, _("Choose the folder of scans."))))

    def offer(self, folder: Path) -> None:
        """Close any list, and put a folder of scans in its place, ready to start."""
        self.act(self._stop)
        self.desk.folder, self.desk.segmentations, self.desk.output_folder = str(folder), "", ""
        self.ui.section.collapsed = False

    def _advice(self) -> str:
        worklist, case = self.desk.worklist, self.case
        refusal = case.judged.refusal if case.is_open and case.judged and not case.stale else None
        if worklist.wanted:
            return _("Opening {name}…").format(name=worklist.wanted)
        if not worklist.undecided():
            return _("Every case that can be read is decided. The results are in {path}").format(path=self.desk.running)
        if not case.is_open:
            return _("Click a case, or wait for the worst one to open.")
        if isinstance(refusal, NotFoundError) and self._isLabelling and case.is_blank:
            return _("The model has not found its structures. Point one out, or draw them by hand.")
        if refusal:
            return str(refusal)
        if self._isLabelling and case.is_blank:
            isComing = self.background.isBusy(LEARNING)
            return (
                _("The first model is being learnt. Its proposal will appear here.")
                if isComing
                else _("Draw this case with Edit by hand. The model learns from what you accept.")
            )
        return worklist.judges.warning(case.name)

    def _needsRescue(self) -> bool:
        """Never over someone's work."""
        case = self.case
        isPoor = case.is_proposal and case.inspection and all(each.doubtful for each in case.inspection.structures)
        return self._isLabelling and bool(case.is_blank or isPoor)

    def _showDecisions(self) -> None:
        isHere = slicer.util.selectedModule() == self.desk.module and not self.ui.section.collapsed
        for decision, button in self.buttons.items():
            missing = self.require(button, self.idle, (self.desk.is_deciding, _("Open a case first.")))
            self.keys[decision].enabled = not missing and (isHere or self.findings.editorBar.bar.visible)

    def _addDecision(self, decision: str, button: qt.QPushButton) -> qt.QShortcut:
        keys, decide = qt.QKeySequence(KEYS[decision]), partial(self._decide, decision)
        button.toolTip = f"{button.toolTip} ({keys.toString(qt.QKeySequence.NativeText)})"
        self.onClick(button, decide)
        self.findings.editorBar.add(button.text, button.toolTip, decide)
        key = qt.QShortcut(keys, slicer.util.mainWindow() or self.widget)
        key.autoRepeat = key.enabled = False
        self.on(key, "activated()", decide)
        return key

    def _addAction(self, menu: qt.QMenu, text: str, do: Callable[[], object]) -> qt.QAction:
        self.on(action := menu.addAction(text), "triggered()", do)
        return action

    def _start(self) -> None:
        self.background.stop()
        self.desk.start()
        self.reveal()

    def _stop(self) -> None:
        self._keepNote()
        self.desk.stop()
        self.background.stop()

    def _open(self, name: str) -> None:
        if self.desk.is_running:
            self._keepNote()
            self.desk.want(name)
            if name == self.case.name and self.case.is_open and not self.case.is_untouched:  # It is not read again.
                self.findings.present()

    def _present(self) -> None:
        self._noted, self.ui.noteEdit.text = self.case.name, self.desk.worklist.ledger.row(self.case.name).note
        self.rescue.stop()
        self.findings.present()
        if self.findings.editorBar.bar.visible:
            self.findings.editorBar.goBack()
        if slicer.util.selectedModule() == self.desk.module:
            self.reveal()

    def _keepNote(self) -> None:
        if self._noted == self.case.name:
            self.desk.note(self.ui.noteEdit.text)

    def _decide(self, decision: str) -> None:
        if not self.desk.is_deciding or self.busy:
            return
        self.findings.editorBar.goBack()
        if views.isShown(self.case.scan) or not slicer.app.layoutManager():
            self.desk.decide(decision, self.ui.noteEdit.text)
        else:
            self.findings.present()
            self.feedback.say(_("Another scan was shown. This is {name}: decide again.").format(name=self.case.name))

    def _rescue(self, point: np.ndarray, structure: int) -> None:
        case, inputs = self.case, self.case.inputs()

        def keep(judged: Judged) -> None:
            case.apply(judged.drawn, inputs, judged)
            self.findings.present()

        self.run(case.proposing_near(point, structure), keep, [case.outline, case.scan])

    def _acceptGiven(self) -> None:
        self._keepNote()
        self.background.stop()
        self.run(self.desk.accepting_given(), lambda _nothing: self._start())

    def _saveReport(self) -> None:
        kinds, earlier = {".html": _("Web page"), ".csv": _("Spreadsheet")}, self.desk.earlier
        name = str(Path(self.desk.running, _("report")))
        if path := askSavePath(self.widget, _("Save the report"), name, kinds):
            done = _("Saved as {path}").format(path=path)
            if earlier:
                write_report(earlier.outcomes, earlier.structure, path, {})
                self.feedback.say(done)
            else:
                self._keepWork()
                self.run(reporting(self.desk.worklist, path), lambda _nothing: self.feedback.say(done))

    def _openFolder(self) -> None:
        qt.QDesktopServices.openUrl(qt.QUrl.fromLocalFile(self.desk.running))

    def _keepWork(self, *ignored: object) -> None:
        with self.reporting():
            if self.desk.is_running:
                self.case.save()
                self._keepNote()

    def _leave(self) -> None:
        self._keepWork()
        with self.reporting():
            self.desk.leave()

    def _onNodeLeaving(self, *ignored: object) -> None:
        """It may be the case's segmentation, with an edit that is not yet saved."""
        if self.isPausing and not self.desk.scene.IsBatchProcessing():
            self.isPausing = False
            self._keepWork()
        super()._onNodeLeaving()

    def _onSceneClosing(self, *ignored: object) -> None:
        super()._onSceneClosing()
        self._leave()
