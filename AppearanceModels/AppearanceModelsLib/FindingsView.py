"""A segmentation's structures and findings, with the buttons that mend them."""

from collections.abc import Callable
from functools import partial

import qt
from slicer.i18n import tr as _

from appearance_models.inspection.maps import Inspection
from appearance_models.scene.frames import grid_in_world
from appearance_models.scene.inputs import reference_grid
from appearance_models.scene.reviewing.correction import Correction, StructureRow
from appearance_models.scene.reviewing.display import viewpoint

from . import layouts, views
from .bindings import plainTip, setRows
from .EditorBar import EditorBar
from .Section import Section, loadInto
from .verdicts import findingText, structureRow, verdict
from .wording import warningIcon


class FindingsView:
    """Fills an empty widget of a section, which calls `refresh` in its own and does the correction's chores."""

    uiFile = "AppearanceModelsFindings.ui"

    def __init__(
        self, section: Section, container: qt.QWidget, correction: Correction, module: str, onShow: Callable[[], None]
    ) -> None:
        self.ui = ui = loadInto(container, self.uiFile)
        self.correction, self.editorBar = correction, EditorBar(section, module)
        self._section, self._container, self._onShow = section, container, onShow
        self._rows, self._chosen, self._hadPlot = list[StructureRow](), "", False
        section.on(ui.structuresTable, "cellClicked(int,int)", self._goToStructure)
        section.onClick(ui.previousButton, lambda: self.goTo(correction.region - 1))
        section.onClick(ui.nextButton, lambda: self.goTo(correction.region + 1))
        section.onClick(ui.repairButton, lambda: self._repair(correction.region))
        section.onClick(ui.repairAllButton, lambda: self._repair(None))
        section.onClick(ui.undoButton, self._undo)
        section.onClick(ui.editButton, self._edit)

    def refresh(self) -> None:
        correction = self.correction
        correction.notice()
        self._section.watch(correction.node)
        self._section.watchEdits(correction.outline, correction.scan)
        inspection = correction.inspection
        self._container.visible = inspection is not None
        self.editorBar.show(inspection and correction.outline, verdict(correction) if inspection else "")
        if self._hadPlot and not correction.has_plot:
            layouts.dropPlot(correction.chart)
        self._hadPlot = correction.has_plot
        if inspection:
            self._showStructures(inspection)
            self._showButtons(inspection)
            if inspection.surface:
                views.showSlicesIn3D(False)

    def present(self) -> None:
        """Take the views to a segmentation that has just come."""
        self._chosen = ""
        self.goTo(self.correction.region, zoom=True)

    def goTo(self, index: int, zoom: bool = False, row: StructureRow | None = None) -> None:
        """Show one finding, or with -1 a structure or the whole."""
        correction, inspection = self.correction, self.correction.inspection
        if inspection is None or (grid := reference_grid(correction.scan)) is None:
            return
        self._onShow()
        correction.show(index)
        point, side = viewpoint(inspection, inspection.regions[index]) if index >= 0 else (correction.middle(row), None)
        extent = inspection.surface.vertices if inspection.surface else grid_in_world(grid, correction.scan).corners
        layouts.showWithSlices(correction.chart) if correction.has_plot else layouts.dropPlot()
        views.showScan(correction.scan)
        views.showSlicesIn3D(inspection.surface is None)
        views.frame(extent, side)
        if zoom and inspection.surface:
            views.fitSlices(extent)
        if point is not None:
            views.jumpSlices(point)

    def _showStructures(self, inspection: Inspection) -> None:
        correction, table = self.correction, self.ui.structuresTable
        self._rows = correction.rows()
        if correction.region >= 0:
            self._chosen = inspection.regions[correction.region].structure
        texts = [structureRow(correction, row) for row in self._rows]
        setRows(table, texts, next((n for n, row in enumerate(self._rows) if row.name == self._chosen), -1), mostRows=4)
        table.visible = bool(texts)
        for index, row in enumerate(self._rows):
            colour = qt.QColor.fromRgbF(*row.segment.label.color) if row.segment else None
            table.item(index, 0).setData(qt.Qt.DecorationRole, colour)
            table.item(index, 3).setIcon(warningIcon(bool(row.verdict and row.verdict.doubtful)))
            found = [each.description for each in inspection.regions if each.structure == row.name]
            table.item(index, 3).setToolTip(plainTip("\n".join(found)))

    def _showButtons(self, inspection: Inspection) -> None:
        correction, ui, require, count = self.correction, self.ui, self._section.require, len(inspection.regions)
        ui.findingLabel.text = findingText(correction)
        ui.previousButton.visible = ui.nextButton.visible = count > 0
        current = (not correction.stale, _("Wait for the new verdict."))
        require(ui.previousButton, current, (correction.region > 0, _("There is no finding before this one.")))
        require(ui.nextButton, current, (correction.region + 1 < count, _("This is the last finding.")))
        needs = self._section.idle, current, (not correction.is_old, _("Inspect again first."))
        chosen = (correction.region >= 0, _("Go to a finding first.") if count else _("Nothing looks wrong."))
        require(ui.repairButton, *needs, chosen)
        isSure = inspection.offsets.size or any(each.is_sure for each in inspection.regions)
        require(ui.repairAllButton, *needs, (isSure, _("Nothing is surely wrong.")))
        undoable = (correction.can_undo, _("There is no repair to undo, or you have edited by hand since."))
        require(ui.undoButton, self._section.idle, undoable)
        isSegmentation = correction.outline.IsA("vtkMRMLSegmentationNode")
        require(ui.editButton, (isSegmentation, _("Convert it to a segmentation first, in the Data module.")))

    def _goToStructure(self) -> None:
        row = self._rows[self.ui.structuresTable.currentRow()]
        self._chosen = row.name
        self.goTo(-1 if self.correction.stale else row.finding, row=row)

    def _repair(self, region: int | None) -> None:
        """The views stay where they are, to show what has changed."""
        correction = self.correction
        correction.notice()
        if correction.stale:  # The findings are no longer those of the outline.
            return
        apply = partial(correction.apply, inputs=correction.inputs())
        if region is not None and correction.mended:
            apply(correction.mended)
        else:
            self._section.run(correction.repairing(region), apply, [correction.outline, correction.scan])

    def _undo(self) -> None:
        self.correction.undo()
        self.goTo(self.correction.region)

    def _edit(self) -> None:
        correction = self.correction
        key = correction.segment_to_edit(self._chosen if any(row.name == self._chosen for row in self._rows) else "")
        correction.clear_slices()
        views.edit(correction.scan, correction.outline, key)
