"""Where a segmentation looks wrong, and repairing it."""

import html
from collections.abc import Callable
from pathlib import Path

import qt
import slicer
from slicer.i18n import tr as _

from appearance_models.imaging.segmentation import Segmentation
from appearance_models.inspection.maps import Inspection
from appearance_models.inspection.prior import Prior
from appearance_models.scene.priors.review import Review
from appearance_models.scene.state import OUTPUT, nodes_of
from AppearanceModelsLib import views
from AppearanceModelsLib.bindings import connect, setChoices, setRows
from AppearanceModelsLib.Section import Section
from AppearanceModelsLib.SettingsForm import SettingsForm
from AppearanceModelsLib.SubjectsChooser import SEGMENT_EVENTS
from AppearanceModelsLib.wording import warningIcon

from .wording import regionRow, structureRow, verdict

_EDITS = (
    slicer.vtkSegmentation.SourceRepresentationModified,
    slicer.vtkMRMLTransformableNode.TransformModifiedEvent,
    slicer.vtkMRMLVolumeNode.ImageDataModifiedEvent,
    slicer.vtkMRMLModelNode.MeshModifiedEvent,
    slicer.vtkMRMLTextNode.TextModifiedEvent,
)


class InspectSection(Section):
    uiFile = "MultimodalAppearanceInspect.ui"

    def __init__(self, resources: Path, review: Review, onShow: Callable[[], None]) -> None:
        super().__init__(resources, review)
        self.review, self._onShow = review, onShow
        ui = self.ui
        self.settings = SettingsForm(self, ui.settings, review, "settings", {"modality": _("Modality:")})
        setChoices(ui.mapBox, [(_("How suspect it is"), "suspicion"), (_("How far out or in it is"), "distance")])
        self.on(ui.outlineSelector, "currentNodeChanged(vtkMRMLNode*)", self._chooseOutline)
        self.on(ui.judgeBox, "activated(int)", self._chooseJudge)
        self.on(ui.structuresTable, "cellClicked(int,int)", self._goToStructure)
        self.on(ui.segmentBox, "currentIndexChanged(int)", self._chooseSegment)
        self.on(ui.scanSelector, "currentNodeChanged(vtkMRMLNode*)", self._chooseScan)
        self.on(ui.mapBox, "currentIndexChanged(int)", self._chooseMap)
        self.on(ui.regionsTable, "cellClicked(int,int)", lambda: self.goTo(ui.regionsTable.currentRow()))
        self.on(ui.regionsTable, "itemSelectionChanged()", lambda: self.goTo(ui.regionsTable.currentRow()))
        self.onClick(ui.inspectButton, self.inspect)
        self.onClick(ui.previousButton, lambda: self.goTo(review.region - 1))
        self.onClick(ui.nextButton, lambda: self.goTo(review.region + 1))
        self.onClick(ui.refineRegionButton, lambda: self._refine(review.region))
        self.onClick(ui.refineAllButton, lambda: self._refine(None))
        self.onClick(ui.editButton, self._edit)
        self.toolBar = qt.QToolBar(_("Inspection"))
        self.toolBar.objectName = "MultimodalAppearanceToolBar"
        self.toolBar.toolButtonStyle = qt.Qt.ToolButtonTextBesideIcon
        icon = qt.QIcon(str(resources / "Icons" / "MultimodalAppearance.png"))
        self.againAction = self.toolBar.addAction(icon, _("Inspect again"))
        self.againAction.toolTip = _("Inspect the segment that you have edited.")
        self.on(self.againAction, "triggered()", self._inspectAgain)
        if window := slicer.util.mainWindow():  # Slicer's generic tests run without one.
            window.addToolBar(self.toolBar)
            connect(window.moduleSelector(), "moduleSelected(QString)", self._onModuleSelected)

    def cleanup(self) -> None:
        super().cleanup()
        if window := slicer.util.mainWindow():
            window.moduleSelector().disconnect("moduleSelected(QString)", self._onModuleSelected)
            window.removeToolBar(self.toolBar)
        self.toolBar.deleteLater()

    def refresh(self) -> None:
        review, ui = self.review, self.ui
        if not self.busy:
            review.follow_scene()
        ours = [node.GetID() for node in nodes_of(review.scene, "vtkMRMLModelNode") if node.GetAttribute(OUTPUT)]
        ui.outlineSelector.sortFilterProxyModel().hiddenNodeIDs = ours
        self._watchInputs()
        setChoices(ui.judgeBox, [(name, key) for key, name in review.judge_choices().items()])
        ui.judgeBox.currentIndex = ui.judgeBox.findData(review.judge_node.GetID() if review.judge_node else "")
        ui.outlineSelector.setCurrentNode(review.outline)
        ui.scanSelector.setCurrentNode(review.scan)
        ui.scanSelector.enabled = ui.segmentBox.enabled = review.outline is not None
        setChoices(ui.segmentBox, [(name, key) for key, name in review.segment_choices().items()])
        ui.segmentBox.currentIndex = ui.segmentBox.findData(review.segment)
        missing = self.require(
            ui.inspectButton,
            self.idle,
            (review.judge_node, _("Open or build a prior above, or train a model in Parts and Geometry.")),
            (review.outline, _("Choose the segmentation to inspect.")),
            (review.segment_ids, _("Choose the segment to inspect.")),
            (review.scan, _("Choose the scan that the segmentation was drawn on.")),
        )
        self.feedback.hint(missing)
        inspection = review.inspection
        ui.inspectButton.text = _("Inspect again") if inspection else _("Inspect")
        self.toolBar.visible = bool(inspection and not missing and slicer.util.selectedModule() == "SegmentEditor")
        ui.results.visible = inspection is not None
        if inspection:
            self._showResult(inspection)

    def inspect(self) -> None:
        review, prior = self.review, self.review.judge
        if not isinstance(prior, Prior) or prior.networks:
            self.run(review.inspecting(), self._keep, [review.outline, review.scan, review.judge_node])
        else:
            self.run(prior.trained, self._keepTrained, [review.outline, review.scan, review.judge_node])

    def takeOver(
        self, scan: slicer.vtkMRMLScalarVolumeNode, outline: slicer.vtkMRMLDisplayableNode, segmentId: str | None
    ) -> None:
        """Choose these, and inspect them at once if nothing else is missing."""
        self.cancel()
        self.ui.section.collapsed = False
        self.refreshNow()
        self.review.choose(outline, segmentId)
        self.review.choose_scan(scan)
        self.feedback.say("")
        self.refreshNow()
        self.ui.inspectButton.click()

    def present(self, zoom: bool = True) -> None:
        """Take the views to a new result."""
        self.cancel()
        self.feedback.say("")
        self.ui.section.collapsed = False
        self.goTo(self.review.region, zoom)

    def goTo(self, index: int, zoom: bool = False) -> None:
        """Show one region, or with -1 the whole outline."""
        review, inspection = self.review, self.review.inspection
        if inspection is None or review.scan is None:
            return
        self._onShow()
        review.choose_map(review.map)
        review.choose_region(index)
        point, side = review.viewpoint()
        views.showScan(review.scan)
        views.showChart(review.chart)
        if inspection.surface:
            views.frame(inspection.surface.vertices, side)
        if zoom and inspection.surface:
            views.fitSlices(inspection.surface.vertices)
        views.jumpSlices(point)

    def _showResult(self, inspection: Inspection) -> None:
        review, ui, count = self.review, self.ui, len(inspection.regions)
        ui.verdictLabel.text = _("Something has changed. Inspect again.") if review.stale else verdict(inspection)
        ui.mapBox.currentIndex = ui.mapBox.findData(review.map)
        setRows(ui.regionsTable, [regionRow(inspection, index) for index in range(count)], review.region)
        for index, region in enumerate(inspection.regions):
            ui.regionsTable.item(index, 2).setToolTip(f"<qt>{html.escape(region.description)}</qt>")
        structures = sorted(inspection.structures, key=lambda each: each.score)
        setRows(ui.structuresTable, list(map(structureRow, structures)), mostRows=4)
        for index, each in enumerate(structures):
            ui.structuresTable.item(index, 3).setIcon(warningIcon(each.doubtful))
        ui.regionsTable.visible = ui.previousButton.visible = ui.nextButton.visible = count > 0
        self.require(ui.previousButton, (review.region > 0, _("There is no region before this one.")))
        self.require(ui.nextButton, (review.region + 1 < count, _("This is the last region.")))
        hasScan = (review.scan, _("Choose the scan that the segmentation was drawn on."))
        self.require(ui.refineAllButton, self.idle, hasScan)
        self.require(
            ui.refineRegionButton,
            self.idle,
            hasScan,
            (review.region >= 0, _("Choose a region in the table.") if count else _("No region looks wrong.")),
            (not review.stale, _("Inspect again first.")),
        )
        isSegmentation = review.outline.IsA("vtkMRMLSegmentationNode")
        self.require(ui.editButton, (isSegmentation, _("Convert it to a segmentation first, in the Data module.")))

    def _watchInputs(self) -> None:
        self.watch(self.review.outline)
        self.watch(self.review.outline, *SEGMENT_EVENTS)
        self.removeObservers(self._onEdited)
        for node in filter(None, (self.review.outline, self.review.scan, self.review.judge_node)):
            for event in _EDITS:
                self.addObserver(node, event, self._onEdited)

    def _onModuleSelected(self, name: str) -> None:
        self.scheduleRefresh()

    def _onEdited(self, *ignored: object) -> None:
        if not self.review.scene.IsBatchProcessing():
            self.cancel()
            self.review.stale = True

    def _chooseJudge(self) -> None:
        self.cancel()
        self.review.chosen = self.review.scene.GetNodeByID(self.ui.judgeBox.itemData(self.ui.judgeBox.currentIndex))

    def _goToStructure(self) -> None:
        name, inspection = (
            self.ui.structuresTable.item(self.ui.structuresTable.currentRow(), 0).text(),
            self.review.inspection,
        )
        self.goTo(
            next((n for n, each in enumerate(inspection.regions if inspection else ()) if each.structure == name), -1)
        )

    def _chooseOutline(self) -> None:
        self.cancel()
        self.review.choose(self.ui.outlineSelector.currentNode())

    def _chooseSegment(self) -> None:
        self.cancel()
        self.review.choose(self.review.outline, self.ui.segmentBox.itemData(self.ui.segmentBox.currentIndex))

    def _chooseScan(self) -> None:
        self.cancel()
        if self.review.outline:
            self.review.choose_scan(self.ui.scanSelector.currentNode())

    def _chooseMap(self) -> None:
        self.review.choose_map(self.ui.mapBox.itemData(self.ui.mapBox.currentIndex))

    def _keep(self, inspection: Inspection) -> None:
        isFirst = self.review.inspection is None
        self.review.keep(inspection)
        self.present(zoom=isFirst)

    def _keepTrained(self, prior: Prior) -> None:
        self.review.priors.stored.put(self.review.judge_node, prior)
        self.inspect()

    def _refine(self, region: int | None) -> None:
        review = self.review
        self.run(review.refining(region), self._keepRefined, [review.outline, review.scan, review.judge_node])

    def _keepRefined(self, result: tuple[Segmentation, Inspection]) -> None:
        self.review.keep_refined(*result)
        self._onShow()  # The views stay where they are, to show what has changed.
        self.feedback.say(_("The result is a new segmentation, inspected below. The one before is unchanged."))

    def _edit(self) -> None:
        review, inspection = self.review, self.review.inspection
        name = inspection.regions[review.region].structure if inspection and review.region >= 0 else ""
        named = review.outline.GetSegmentation().GetSegmentIdBySegmentName(name)
        views.edit(review.scan, review.outline, named or review.segment_ids[0])

    def _inspectAgain(self) -> None:
        slicer.util.selectModule("MultimodalAppearance")
        self.inspect()
