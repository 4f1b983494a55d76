"""From a scan to named segments with one button."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import qt
import slicer

from appearance_models.errors import NotFoundError
from appearance_models.scene.segmenting.results import Results, ResultSegment
from appearance_models.segmentation.segmenting import Result
from appearance_models.segmentation.settings import SegmentSettings
from AppearanceModelsLib import views
from AppearanceModelsLib.bindings import setRows
from AppearanceModelsLib.Rescue import Rescue
from AppearanceModelsLib.SubjectsChooser import SEGMENT_EVENTS
from AppearanceModelsLib.wording import warningIcon

from .ScanSection import ScanSection
from .wording import departures, segmentRow, verdict


class SegmentSection(ScanSection):
    uiFile = "PartsGeometryInitSegment.ui"

    def __init__(self, resources: Path, results: Results, onShow: Callable[[], None]) -> None:
        super().__init__(resources, results, results)
        self._onShow, self._segments = onShow, list[ResultSegment]()
        self._lostWith: list[Any] = []  # The choices with which the structures were last not found.
        ui = self.ui
        self.rescue = Rescue(self, ui.rescue, self._segmentNear)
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
        self._showSegments(results.segments())
        isLost = self._lostWith == self.choices() or (self._segments and all(each.doubtful for each in self._segments))
        self.rescue.refresh([each.name for each in results.models.model.labels] if isLost and not missing else [])

    def onNotFound(self, error: NotFoundError) -> None:
        super().onNotFound(error)
        self._lostWith = self.choices()

    def keep(self, settings: SegmentSettings, result: Result) -> None:
        self._lostWith = []
        self.results.keep(result, departures(settings))
        self.present()
        self.feedback.say(result.remark)

    def present(self) -> None:
        """Take the views to the chosen scan and its result: to the least certain structure if it is doubtful."""
        self.ui.section.collapsed = False
        self._onShow()
        views.showScan(self.results.scan)
        if segments := [each for each in self.results.segments() if each.millilitres]:
            worst = min(segments, key=lambda each: each.confidence)
            shown = worst if worst.doubtful else max(segments, key=lambda each: each.millilitres)
            corners = np.concatenate([each.segment.mask.grid.corners for each in segments])
            views.jumpSlices(shown.middle)
            self.results.show_in_3d()
            views.showSlicesIn3D(False)
            views.frame(corners)

    def _showSegments(self, segments: list[ResultSegment]) -> None:
        table, isSame, isFirst = self.ui.structuresTable, segments is self._segments, not self._segments
        self._segments, self.ui.results.visible = segments, bool(segments) and not self.feedback.isWarning
        if isSame or not segments:
            return
        self.ui.section.collapsed &= not isFirst  # As when a saved scene brings a result.
        self.ui.verdictLabel.text = verdict(segments)
        setRows(table, [segmentRow(each) for each in segments], mostRows=10)
        for row, each in enumerate(segments):
            table.item(row, 0).setData(qt.Qt.DecorationRole, qt.QColor.fromRgbF(*each.segment.label.color))
            table.item(row, 2).setIcon(warningIcon(each.doubtful))

    def _segment(self) -> None:
        settings = self.results.settings
        views.showScan(self.results.scan)
        self.runOnScan(self.results.segmenting(settings), partial(self.keep, settings))

    def _segmentNear(self, point: np.ndarray, structure: int) -> None:
        self.runOnScan(self.results.segmenting_near(point, structure), partial(self.keep, self.results.settings))

    def _chosen(self) -> ResultSegment:
        return self._segments[max(self.ui.structuresTable.currentRow(), 0)]

    def _goToStructure(self) -> None:
        self._onShow()
        self.results.show()
        views.showScan(self.results.scan)
        if self._chosen().millilitres:
            views.jumpSlices(self._chosen().middle)

    def _inspect(self) -> None:
        self._onShow()
        other = slicer.util.getModuleWidget("MultimodalAppearance")
        judges = other.logic.review.judges
        judges.chosen = judges.chosen or self.results.models.chosen
        other.inspect(self.results.scan, self.results.segmentation)

    def _edit(self) -> None:
        self._onShow()
        self.results.show()
        views.edit(self.results.scan, self.results.segmentation, self._chosen().segment_id)
