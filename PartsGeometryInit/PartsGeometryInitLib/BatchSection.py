"""Segmenting a folder of scans."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from slicer.i18n import tr as _

from appearance_models.imaging.segmentation import Segmentation
from appearance_models.imaging.volume import Volume
from appearance_models.runtime.batch import FAILED, SEGMENTED, TABLE, Outcome
from appearance_models.scene.segmenting.batch import Batch
from AppearanceModelsLib.bindings import setRows
from AppearanceModelsLib.Section import Section

from .wording import caseRow, departures, warningIcon


class BatchSection(Section):
    uiFile = "PartsGeometryInitBatch.ui"

    def __init__(self, resources: Path, batch: Batch, onOpen: Callable[[], None]) -> None:
        super().__init__(resources, batch)
        self.batch, self._onOpen = batch, onOpen
        self._opening: int | None = None
        self.bind(self.ui.scansEdit, batch, "scans")
        self.bind(self.ui.outputEdit, batch, "output_folder")
        self.onClick(self.ui.runButton, self._segment)
        self.on(self.ui.casesTable, "itemSelectionChanged()", lambda: self._open(self.ui.casesTable.currentRow()))

    def refresh(self) -> None:
        batch, ui = self.batch, self.ui
        missing = self.require(
            ui.runButton,
            self.idle,
            (batch.results.models.chosen, _("Choose a model above.")),
            (batch.scans, _("Choose the folder of scans.")),
            (batch.output_folder, _("Choose a folder for the results.")),
        )
        self.feedback.hint(missing or departures(batch.results.settings).capitalize())
        ui.results.visible = batch.run is not None and not (self.busy and self._opening is None)
        if batch.run:
            outcomes = batch.run.outcomes
            position = self._opening if self.busy and self._opening is not None else batch.position
            setRows(ui.casesTable, [caseRow(each) for each in outcomes], position)
            for row, each in enumerate(outcomes):
                ui.casesTable.item(row, 2).setIcon(warningIcon(each.status != SEGMENTED or bool(each.doubtful)))

    def _segment(self) -> None:
        self._opening = None
        self.run(self.batch.segmenting(), partial(self._keep, self.batch.scans, self.batch.output_folder))

    def _keep(self, scans: str, output: str, outcomes: tuple[Outcome, ...]) -> None:
        self.batch.keep(scans, output, outcomes)
        done = sum(each.status == SEGMENTED for each in outcomes)
        text = _("Segmented {done} of {count} scans. Their volumes are in {table}. Click a scan to open it.")
        tell = self.feedback.say if done == len(outcomes) else self.feedback.warn
        tell(text.format(done=done, count=len(outcomes), table=TABLE))

    def _open(self, position: int) -> None:
        if self.batch.run is None or position < 0:
            return
        if (outcome := self.batch.run.outcomes[position]).status == FAILED:
            self.cancel()
            self.batch.position = position
            self.feedback.warn(outcome.message)
        else:
            self._opening = position
            self.run(self.batch.opening(position), partial(self._show, position, outcome), [self.batch.result])

    def _show(self, position: int, outcome: Outcome, case: tuple[Volume, Segmentation | None]) -> None:
        self.batch.keep_case(position, *case)
        self._onOpen()
        if outcome.message:
            self.feedback.warn(_("Not found: {reason}").format(reason=outcome.message))
