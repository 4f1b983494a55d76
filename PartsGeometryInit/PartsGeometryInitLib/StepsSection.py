"""Segmenting in steps: finding the parts, correcting them, and watching the fit."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from appearance_models.errors import NotFoundError
from appearance_models.scene.segmenting.looks import look_of
from appearance_models.scene.segmenting.steps import Stepper
from appearance_models.segmentation.location import Location
from appearance_models.segmentation.segmenting import Fitting, Result, require_found
from appearance_models.segmentation.settings import SegmentSettings
from AppearanceModelsLib import views
from AppearanceModelsLib.bindings import setRows, silenced

from .ScanSection import ScanSection
from .wording import frameText, partRows, placeText

_FRAME_MILLISECONDS = 150


class StepsSection(ScanSection):
    uiFile = "PartsGeometryInitSteps.ui"

    def __init__(
        self,
        resources: Path,
        stepper: Stepper,
        onShow: Callable[[], None],
        onMade: Callable[[SegmentSettings, Result], None],
    ) -> None:
        super().__init__(resources, stepper, stepper.results)
        self.stepper, self._onShow, self._onMade = stepper, onShow, onMade
        self.player = qt.QTimer()
        self.player.interval = _FRAME_MILLISECONDS
        ui = self.ui
        self.bind(ui.frameSlider, stepper, "frame")
        self.bind(ui.rejectedBox, stepper, "with_rejected")
        self.onClick(ui.findButton, lambda: self.runOnScan(stepper.finding(), self._keepSearch))
        self.onClick(ui.guessButton, lambda: self.runOnScan(stepper.finding(guess=True), self._keepGuess))
        self.onClick(ui.initialiseButton, self._initialise)
        self.onClick(ui.fitButton, lambda: self.runOnScan(stepper.fitting(), self._keepFit))
        self.onClick(ui.segmentButton, self._segment)
        self.onClick(ui.playButton, lambda: self._play() if ui.playButton.checked else self.player.stop())
        self.onClick(ui.releaseButton, lambda: setattr(stepper, "pins", {}))
        self.onClick(ui.clearButton, stepper.forget)
        self.on(ui.frameSlider, "actionTriggered(int)", self._scrub)
        self.on(ui.partsTable, "itemChanged(QTableWidgetItem*)", self._readSwitches)
        self.on(ui.partsTable, "itemSelectionChanged()", self._goToPart)
        self.on(self.settings.widgets["start"], "currentIndexChanged(int)", self._show)
        self.on(ui.rejectedBox, "toggled(bool)", self._show)
        self.on(self.player, "timeout()", self._advance)

    def cleanup(self) -> None:
        self.player.stop()
        super().cleanup()

    def choices(self) -> list[Any]:
        return super().choices() + self.stepper.choices()

    def refresh(self) -> None:
        stepper, ui = self.stepper, self.ui
        stepper.update()
        super().refresh()
        self.watch(self.results.node)
        self.watch(stepper.models.chosen)
        self.watch(self.results.scan, slicer.vtkMRMLTransformableNode.TransformModifiedEvent)
        self.watch(stepper.figure.points, slicer.vtkMRMLMarkupsNode.PointModifiedEvent)
        location = stepper.location
        missing = self.require(ui.findButton, *self.needs)
        isPlaced = (location and location.instance, _("The parts do not fix a pose. Drag at least three into place."))
        for button in (ui.initialiseButton, ui.fitButton, ui.segmentButton):
            unplaced = self.require(button, *self.needs, (location, _("Find the parts first.")), isPlaced)
        self.feedback.hint(missing or (unplaced or self._advice(location) if location else ""))
        ui.guessButton.visible = self.feedback.isWarning and not (missing or location)
        ui.parts.visible, ui.replay.visible = location is not None, stepper.fitted is not None
        if location:
            self._showParts()
        if fitted := stepper.fitted:
            ui.frameSlider.maximum, ui.frameLabel.text = len(fitted.iterations), frameText(fitted, stepper.frame)
        else:
            self.player.stop()
        ui.playButton.checked = self.player.active

    def _advice(self, location: Location) -> str:
        try:
            if fitted := self.stepper.fitted:
                require_found(self.stepper.models.model, fitted)
        except NotFoundError:
            return _("The scan matches poorly here. If the surface is on the anatomy, make segments anyway.")
        seen = location.match.seen
        return _("Placed {seen} of {count} parts. Drag one to pin it.").format(seen=seen.sum(), count=len(seen))

    def _showParts(self) -> None:
        table = self.ui.partsTable
        setRows(table, partRows(self.stepper), self.stepper.part, mostRows=5)
        off = self.stepper.switched_off
        with silenced(table):
            for row in range(table.rowCount):
                item = table.item(row, 0)
                item.setFlags(item.flags() | qt.Qt.ItemIsUserCheckable)
                item.setCheckState(qt.Qt.Unchecked if row in off else qt.Qt.Checked)
        self.ui.look.visible = self.stepper.part >= 0
        if self.stepper.part >= 0:
            look, picture = look_of(self.stepper.models.model, self.stepper.part), qt.QPixmap()
            picture.loadFromData(qt.QByteArray(look.picture), "png")
            self.ui.pictureLabel.setPixmap(picture)
            self.ui.placeLabel.text = placeText(self.stepper.part, look)
        self.require(self.ui.releaseButton, (self.stepper.pins, _("No part is pinned or switched off.")))

    def _show(self) -> None:
        if self.stepper.search:
            self._onShow()
            self.stepper.show()
            views.showScan(self.results.scan)

    def _keepSearch(self, location: Location) -> None:
        self.stepper.keep_search(location)
        self._runsOn = self.choices()
        self._show()
        views.frame(self.stepper.places)
        views.jumpSlices(self.stepper.places[0])

    def _keepGuess(self, location: Location) -> None:
        self._keepSearch(location)
        self.feedback.warn(_("These are only guesses. Drag at least three parts into place, and untick wrong ones."))

    def _initialise(self) -> None:
        self.stepper.initialise()
        self._show()

    def _keepFit(self, fitting: Fitting) -> None:
        self.stepper.keep_fit(fitting)
        self._play()

    def _segment(self) -> None:
        self.runOnScan(self.stepper.segmenting(), partial(self._onMade, self.stepper.settings))

    def _play(self) -> None:
        self.stepper.frame = 0
        self._show()
        self.player.start()

    def _scrub(self) -> None:
        self.player.stop()
        self._show()

    def _advance(self) -> None:
        fitted = self.stepper.fitted
        if fitted and self.stepper.frame < len(fitted.iterations):
            self.stepper.frame += 1
        else:
            self.player.stop()

    def _readSwitches(self) -> None:
        table, off = self.ui.partsTable, self.stepper.switched_off
        for row in range(table.rowCount):
            if (isOn := table.item(row, 0).checkState() == qt.Qt.Checked) == (row in off):
                self.stepper.switch(row, isOn)
        self._show()

    def _goToPart(self) -> None:
        self.stepper.part = self.ui.partsTable.currentRow() if self.ui.partsTable.selectedItems() else -1
        self._show()
        if self.stepper.part >= 0:
            views.jumpSlices(self.stepper.places[self.stepper.part])
