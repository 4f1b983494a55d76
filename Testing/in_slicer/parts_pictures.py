"""The screenshots of the PartsGeometryInit tutorial, and the overview."""

import numpy as np
import qt
import slicer
from PartsGeometryInitLib.WorkflowTest import WorkflowTest

from appearance_models.samples.torso import SPACING
from appearance_models.scene import sample_data
from AppearanceModelsLib import views
from in_slicer.camera import arrange_window, photograph
from in_slicer.parts_checks import add_cropped_scan


class Pictures(WorkflowTest):
    spacing = SPACING

    def test_tutorial(self):
        arrange_window()
        self.training()
        self.segmenting()
        self.stepping()
        self.overview()
        self.doubting()
        self.exploring()

    def training(self):
        train = self.panel.train
        sample_data.add_training_scans(slicer.mrmlScene)
        train.ui.section.collapsed = train.ui.advancedBox.collapsed = False
        train.settings.widgets["effort"].value = 0.1
        photograph("segment-train", train.widget)
        self.complete(train, train.ui.trainButton)

    def only(self, opened):
        for section in self.panel.sections[1:]:
            section.ui.section.collapsed = section is not opened

    def segmenting(self):
        self.only(self.panel.segment)
        self.segmentScan()
        photograph("segment-result")

    def stepping(self):
        steps = self.panel.steps
        self.only(steps)
        self.complete(steps, steps.ui.findButton)
        self.click(steps.ui.initialiseButton)
        points = steps.stepper.figure.points
        points.SetNthControlPointPosition(1, np.add(points.GetNthControlPointPosition(1), 1))
        self.complete(steps, steps.ui.fitButton)
        self.waitUntil(lambda: not steps.ui.playButton.checked)
        steps.ui.partsTable.selectRow(0)
        photograph("segment-steps")

    def overview(self):
        segment, steps = self.panel.segment, self.panel.steps
        slicer.app.layoutManager().setLayout(slicer.vtkMRMLLayoutNode.SlicerLayoutConventionalView)
        self.click(steps.ui.releaseButton)
        segment.results.show()
        segment.present()
        for node in (steps.stepper.figure.points, steps.stepper.figure.arcs):
            node.SetDisplayVisibility(True)
        splitter = slicer.app.layoutManager().viewport().findChild(qt.QSplitter)
        splitter.setSizes([560, 270])
        self.settle()
        views.frame(steps.stepper.places, np.array([0.25, -1, 0.1]))
        camera = slicer.util.getNodesByClass("vtkMRMLCameraNode")[0]
        camera.GetCamera().Dolly(1.35)
        camera.ResetClippingRange()
        slicer.util.getNodesByClass("vtkMRMLViewNode")[0].SetOrientationMarkerType(0)
        slicer.util.resetSliceViews()
        views.jumpSlices(segment.results.segments()[1].middle + np.array([0, 0, 18]))
        photograph("overview")
        slicer.app.layoutManager().setLayout(slicer.vtkMRMLLayoutNode.SlicerLayoutFourUpView)

    def doubting(self):
        segment = self.panel.segment
        add_cropped_scan(self.spacing)
        self.complete(segment, segment.ui.segmentButton)
        photograph("segment-doubtful", segment.ui.results)

    def exploring(self):
        explore = self.panel.explore
        self.only(explore)
        explore.sliders["shape", 0].value = 1.5
        photograph("segment-explore")
