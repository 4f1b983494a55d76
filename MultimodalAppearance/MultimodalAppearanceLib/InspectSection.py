"""Where a loaded segmentation looks wrong, and repairing it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import slicer
from slicer.i18n import tr as _

from appearance_models.inspection.prior import Prior
from appearance_models.scene.reviewing.review import Review
from appearance_models.scene.state import OUTPUT, nodes_of
from appearance_models.worklist.judging import Judged
from AppearanceModelsLib.bindings import setChoices
from AppearanceModelsLib.FindingsView import FindingsView
from AppearanceModelsLib.Section import Section
from AppearanceModelsLib.SettingsForm import SettingsForm


class InspectSection(Section):
    uiFile = "MultimodalAppearanceInspect.ui"

    def __init__(self, resources: Path, review: Review, onShow: Callable[[], None]) -> None:
        super().__init__(resources, review)
        self.review, self._hadResult, ui = review, False, self.ui
        self.settings = SettingsForm(self, ui.settings, review, "settings", {"modality": _("Modality:")})
        self.findings = FindingsView(self, ui.findings, review, review.module, onShow)
        setChoices(ui.mapBox, [(_("How suspect it is"), "suspicion"), (_("How far out or in it is"), "distance")])
        self.on(ui.outlineSelector, "currentNodeChanged(vtkMRMLNode*)", self._chooseOutline)
        self.on(ui.segmentBox, "currentIndexChanged(int)", self._chooseSegment)
        self.on(ui.scanSelector, "currentNodeChanged(vtkMRMLNode*)", self._chooseScan)
        self.on(ui.mapBox, "currentIndexChanged(int)", lambda: review.choose_map(ui.mapBox.currentData))
        self.onClick(ui.inspectButton, self.inspect)

    def cleanup(self) -> None:
        super().cleanup()
        self.findings.editorBar.cleanup()

    def refresh(self) -> None:
        review, ui = self.review, self.ui
        if not self.busy:
            review.follow_scene()
        ours = [node.GetID() for node in nodes_of(review.scene, "vtkMRMLDisplayableNode") if node.GetAttribute(OUTPUT)]
        ui.outlineSelector.sortFilterProxyModel().hiddenNodeIDs = ours
        self.watch(review.outline)
        self.watchEdits(review.judges.chosen)
        ui.outlineSelector.setCurrentNode(review.outline)
        ui.scanSelector.setCurrentNode(review.scan)
        ui.scanSelector.enabled = ui.segmentBox.enabled = review.outline is not None
        setChoices(ui.segmentBox, [(name, key) for key, name in review.segment_choices().items()])
        ui.segmentBox.currentIndex = ui.segmentBox.findData(review.segment)
        missing = self.require(
            ui.inspectButton,
            self.idle,
            (review.judges.chosen, _("Open a model above, build a prior below, or train in Parts and Geometry.")),
            (review.outline, _("Choose the segmentation to inspect.")),
            (review.segment_ids, _("Choose the segment to inspect.")),
            (review.scan, _("Choose the scan that the segmentation was drawn on.")),
        )
        if review.inspection is not None and not self._hadResult:  # As when a saved scene brings one.
            ui.section.collapsed = False
        self._hadResult = review.inspection is not None
        isCopy = review.inspection and review.outline is review.copy
        self.feedback.hint(
            missing or (_("Repairs go into this copy. Your own segmentation is unchanged.") if isCopy else "")
        )
        ui.inspectButton.text = _("Inspect again") if review.inspection else _("Inspect")
        ui.results.visible = review.inspection is not None
        ui.mapBox.currentIndex = ui.mapBox.findData(review.map)
        self.findings.refresh()
        if not self.busy:
            self.background.start(review.chores())

    def inspect(self) -> None:
        review, judge = self.review, self.review.judges.stored_model
        inputs = [review.outline, review.scan, review.judges.chosen]
        if isinstance(judge, Prior) and not judge.networks:
            self.run(judge.trained, partial(self._keepTrained, review.judges.chosen), inputs)
        else:
            self.run(review.inspecting(), partial(self._keep, review.inputs()), inputs)

    def takeOver(
        self, scan: slicer.vtkMRMLScalarVolumeNode, outline: slicer.vtkMRMLDisplayableNode, segmentId: str | None
    ) -> None:
        """Choose these, and inspect them at once if nothing else is missing."""
        self.cancel()
        self.reveal()
        self.refreshNow()
        self.review.choose(outline, segmentId)
        self.review.choose_scan(scan)
        self.feedback.say("")
        self.refreshNow()
        self.ui.inspectButton.click()

    def _chooseOutline(self) -> None:
        self.cancel()
        self.review.choose(self.ui.outlineSelector.currentNode())

    def _chooseSegment(self) -> None:
        self.cancel()
        self.review.choose(self.review.outline, self.ui.segmentBox.currentData)

    def _chooseScan(self) -> None:
        self.cancel()
        if self.review.outline:
            self.review.choose_scan(self.ui.scanSelector.currentNode())

    def _keep(self, inputs: list, judged: Judged) -> None:
        isFirst = self.review.inspection is None
        self.review.keep(judged, inputs=inputs)
        self.findings.goTo(self.review.region, zoom=isFirst)
        self.reveal()

    def _keepTrained(self, node: slicer.vtkMRMLTextNode, prior: Prior) -> None:
        self.review.priors.stored.put(node, prior)
        if self.review.judges.chosen:
            self.inspect()
