"""From a scan to named segments with one button."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import qt
import slicer

from appearance_models.scene.segmenting.results import Finding, Results
from appearance_models.segmentation.segmenting import Result
from appearance_models.segmentation.settings import SegmentSettings
from AppearanceModelsLib import views
from AppearanceModelsLib.bindings import setRows
from AppearanceModelsLib.SubjectsChooser import SEGMENT_EVENTS

from .ScanSection import ScanSection
from .wording import departures, findingRow, verdict, warningIcon


class SegmentSection(ScanSection):
    uiFile = "PartsGeometryInitSegment.ui"

    def __init__(self, resources: Path, results: Results, onShow: Callable[[], None]) -> None:
        super().__init__(resources, results, results)
        self._onShow, self._findings = onShow, list[Finding]()
        ui = self.ui
        self.bind(ui.probabilitiesBox, results, "with_probabilities")
        self.onClick(ui.segmentButton, self._segment)
        self.onClick(ui.inspectButton, self._inspect)
        self.onClick(ui.editButton, self._edit)
        for signal in ("cellClicked(int,int)", "itemSelectionChanged()"):
            self.on(ui.structuresTable, signal, self._goToStructure)

    def refresh(self) -> None:
        results, ui = self.results, self.ui
        if not self.busy and results.follow_scene():
            self._onShow()
        super().refresh()
        missing = self.require(ui.segmentButton, *self.needs)
        self.feedback.hint(missing or departures(results.settings).capitalize())
        self.watch(results.segmentation, slicer.vtkSegmentation.SourceRepresentationModified, *SEGMENT_EVENTS)
        self._showFindings(results.findings())

    def keep(self, settings: SegmentSettings, result: Result) -> None:
        self.results.keep(result, departures(settings))
        self.present()

    def present(self) -> None:
        """Take the views to the chosen scan and its result: to the least certain structure if it is doubtful."""
        self.ui.section.collapsed = False
        self._onShow()
        views.showScan(self.results.scan)
        if findings := [each for each in self.results.findings() if each.millilitres]:
            worst = min(findings, key=lambda each: each.confidence)
            shown = worst if worst.doubtful else max(findings, key=lambda each: each.millilitres)
            corners = np.concatenate([each.segment.mask.grid.corners for each in findings])
            views.jumpSlices(shown.middle)
            self.results.show_in_3d()
            views.frame(corners)

    def _showFindings(self, findings: list[Finding]) -> None:
        table, isSame = self.ui.structuresTable, findings is self._findings
        self._findings, self.ui.results.visible = findings, bool(findings) and not self.feedback.isWarning
        if isSame or not findings:
            return
        self.ui.verdictLabel.text = verdict(findings)
        setRows(table, [findingRow(each) for each in findings], mostRows=10)
        for row, each in enumerate(findings):
            table.item(row, 0).setData(qt.Qt.DecorationRole, qt.QColor.fromRgbF(*each.segment.label.color))
            table.item(row, 2).setIcon(warningIcon(each.doubtful))

    def _segment(self) -> None:
        settings = self.results.settings
        self.runOnScan(self.results.segmenting(settings), partial(self.keep, settings))

    def _chosen(self) -> Finding:
        return self._findings[max(self.ui.structuresTable.currentRow(), 0)]

    def _goToStructure(self) -> None:
        self._onShow()
        self.results.show()
        views.showScan(self.results.scan)
        if self._chosen().millilitres:
            views.jumpSlices(self._chosen().middle)

    def _inspect(self) -> None:
        self._onShow()
        slicer.util.getModuleWidget("MultimodalAppearance").inspect(self.results.scan, self.results.segmentation)

    def _edit(self) -> None:
        self._onShow()
        self.results.show()
        views.edit(self.results.scan, self.results.segmentation, self._chosen().segment_id)
