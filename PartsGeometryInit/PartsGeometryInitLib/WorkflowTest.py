"""The whole workflow on synthetic scans, clicked through as a user would."""

import numpy as np
import slicer

from appearance_models.imaging.metrics import dice
from appearance_models.samples.torso import sample_case
from appearance_models.scene import sample_data
from appearance_models.scene.inputs import read_segmentation
from AppearanceModelsLib.PanelTest import PanelTest


class WorkflowTest(PanelTest):
    spacing = 4.0

    def setUp(self) -> None:
        super().setUp()
        slicer.util.selectModule("PartsGeometryInit")
        self.panel = slicer.util.getModuleWidget("PartsGeometryInit").panel

    def runWorkflow(self) -> None:
        self.trainModel()
        self.exploreModel()
        self.segmentScan()
        self.segmentInSteps()

    def trainModel(self) -> None:
        train = self.panel.train
        sample_data.add_training_scans(slicer.mrmlScene, 5, self.spacing)
        train.ui.section.collapsed = False
        train.settings.widgets["effort"].value = 0.02
        train.settings.widgets["control_points"].value = 200
        self.complete(train, train.ui.trainButton)

    def exploreModel(self) -> None:
        explore = self.panel.explore
        before = slicer.util.arrayFromModelPoints(explore.modes.figure.surface).copy()
        explore.sliders["shape", 0].value = 2
        explore.settings.widgets["parts"].value = 12
        self.settle()
        self.assertGreater(abs(slicer.util.arrayFromModelPoints(explore.modes.figure.surface) - before).max(), 1)
        self.assertEqual(explore.ui.detectorsTable.rowCount, 12)

    def segmentScan(self) -> None:
        segment = self.panel.segment
        segment.ui.section.collapsed = False
        sample_data.add_unseen_scan(slicer.mrmlScene, self.spacing)
        self.complete(segment, segment.ui.segmentButton)
        self.assertEqual(segment.ui.structuresTable.rowCount, 3)
        self.assertLiverIsRight()

    def segmentInSteps(self) -> None:
        steps = self.panel.steps
        steps.ui.section.collapsed = False
        self.complete(steps, steps.ui.findButton)
        self.click(steps.ui.initialiseButton)
        points = steps.stepper.figure.points
        points.SetNthControlPointPosition(0, np.add(points.GetNthControlPointPosition(0), 3))
        self.settle()
        self.assertEqual(list(steps.stepper.pins), ["0"])
        self.complete(steps, steps.ui.fitButton)
        self.waitUntil(lambda: not steps.ui.playButton.checked)
        self.assertEqual(steps.ui.frameSlider.value, steps.ui.frameSlider.maximum)
        self.complete(steps, steps.ui.segmentButton)
        self.assertLiverIsRight()

    def assertLiverIsRight(self) -> None:
        scan, truth = sample_case(sample_data.UNSEEN, self.spacing).load()
        found = read_segmentation(self.panel.segment.results.segmentation, scan.grid)
        self.assertGreater(dice(*(each.union(["liver"]).on(scan.grid) for each in (found, truth))), 0.85)
