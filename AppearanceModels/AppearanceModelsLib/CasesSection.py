"""A folder of cases: running a batch on it, and stepping through the results worst first."""

from collections.abc import Callable
from functools import partial
from typing import Any

from slicer.i18n import tr as _

from appearance_models.formats.scene import Run
from appearance_models.runtime.batch import EDITED, FAILED, NOT_FOUND, Outcome
from appearance_models.scene.case_list import CaseList

from .bindings import setRows
from .Section import RESOURCES, Section
from .wording import warningIcon


class CasesSection(Section):
    """A subclass sets the titles, hides what it has no use for, and gives `needs` and `describe`."""

    uiFile = "AppearanceModelsCases.ui"

    def __init__(self, cases: CaseList, onOpen: Callable[[], None]) -> None:
        super().__init__(RESOURCES, cases)
        self.cases, self._onOpen, self._opening = cases, onOpen, -1
        ui = self.ui
        self.bind(ui.folderEdit, cases, "folder")
        self.bind(ui.outputEdit, cases, "output_folder")
        self.on(ui.casesTable, "itemSelectionChanged()", lambda: self.open(ui.casesTable.currentRow()))
        self.onClick(ui.runButton, self._start)
        self.onClick(ui.previousButton, lambda: self.open(self._position - 1))
        self.onClick(ui.nextButton, lambda: self.open(self._position + 1))
        ui.outputLabel.visible = ui.outputEdit.visible = ui.ownSubjectsBox.visible = ui.reportButton.visible = False

    def needs(self) -> list[tuple[object, str]]:
        """Those of a run. Opening a case has only the first."""
        raise NotImplementedError

    def describe(self, summary: dict[str, Any]) -> str:
        """What needs a look in a finished case, if anything does."""
        raise NotImplementedError

    def refresh(self) -> None:
        ui, run = self.ui, self.cases.run
        self.feedback.hint(self.require(ui.runButton, self.idle, *self.needs()))
        ui.results.visible = run is not None
        if run:
            rows = list(map(self._row, run.outcomes))
            setRows(ui.casesTable, rows, self._position)
            for index, row in enumerate(rows):
                ui.casesTable.item(index, 2).setIcon(warningIcon(bool(row[2])))
            self.require(
                ui.previousButton, self.needs()[0], (self._position > 0, _("There is no case before this one."))
            )
            self.require(ui.nextButton, self.needs()[0], (self._position + 1 < len(rows), _("This is the last case.")))

    def open(self, position: int) -> None:
        if not (self.cases.run and position >= 0 and self.needs()[0][0]):
            return
        if (outcome := self.cases.run.outcomes[position]).status == FAILED:
            self.cancel()
            self.cases.position = position
            self.feedback.warn(outcome.message)
        else:
            self._opening = position
            self.run(self.cases.opening(position), partial(self._show, position, outcome), [self.cases.result])

    @property
    def _position(self) -> int:
        return self._opening if self.busy else self.cases.position

    def _row(self, outcome: Outcome) -> tuple[str, str, str]:
        if outcome.summary and outcome.status != EDITED:
            return outcome.name, f"{outcome.summary['score']:.2f}", self.describe(outcome.summary)
        return (
            outcome.name,
            "",
            {EDITED: _("edited, and kept"), NOT_FOUND: _("not found")}.get(outcome.status, _("failed")),
        )

    def _start(self) -> None:
        self._opening, (task, run) = -1, self.cases.running()
        self.run(task, partial(self._keep, run))

    def _keep(self, run: Run, outcomes: list[Outcome]) -> None:
        self.cases.keep(run, outcomes)
        done, edited = sum(not each.message for each in outcomes), sum(each.status == EDITED for each in outcomes)
        text = _("Done: {done} of {count} cases.").format(done=done, count=len(outcomes))
        kept = _(" Edited by hand, and left as they are: {count}.").format(count=edited) if edited else ""
        tell = self.feedback.say if done + edited == len(outcomes) else self.feedback.warn
        tell(text + kept + _(" The worst is at the top. Click a case to open it."))

    def _show(self, position: int, outcome: Outcome, case: tuple[Any, ...]) -> None:
        self.cases.keep_case(position, *case)
        self._onOpen()
        if outcome.status == NOT_FOUND:
            self.feedback.warn(_("Not found: {reason}").format(reason=outcome.message))
