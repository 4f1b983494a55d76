"""The whole workflow on synthetic scans, clicked through as a user would."""

import numpy as np
import qt
import slicer

from appearance_models.scene import sample_data
from AppearanceModelsLib.PanelTest import PanelTest


class WorkflowTest(PanelTest):
    spacing = 3.0

    def setUp(self) -> None:
        super().setUp()
        slicer.util.selectModule("MultimodalAppearance")
        self.panel = slicer.util.getModuleWidget("MultimodalAppearance").panel

    def runWorkflow(self) -> None:
        self.buildPrior()
        self.tunePrior()
        self.inspectLeak()
        self.refineLeak()

    def tickLiver(self) -> None:
        self.panel.build.ui.section.collapsed = False
        self.settle()
        (liver,) = self.panel.build.subjects.ui.structuresList.findItems("liver", qt.Qt.MatchExactly)
        liver.setCheckState(qt.Qt.Checked)

    def buildPrior(self, count: int = 4) -> None:
        sample_data.add_training_scans(slicer.mrmlScene, count, self.spacing)
        self.tickLiver()
        self.complete(self.panel.build, self.panel.build.ui.buildButton)
        self.assertEqual(self.panel.tune.ui.subjectBox.count, count + 1)

    def tunePrior(self) -> None:
        tune, counts = self.panel.tune, []
        for j in (1.0, 0.0, 0.5):
            tune.ui.jSlider.value = j
            counts.append(tune.ui.modesTable.rowCount)
        self.assertGreater(counts[0], counts[1])
        before = slicer.util.arrayFromModelCellData(tune.tuning.model, "Mode").copy()
        tune.ui.betaSlider.value = 0.05
        self.assertFalse(tune.ui.autoBetaBox.checked)
        self.assertFalse(np.array_equal(slicer.util.arrayFromModelCellData(tune.tuning.model, "Mode"), before))
        self.click(tune.ui.autoBetaBox)

    def inspectLeak(self) -> None:
        inspect = self.panel.inspect
        inspect.ui.section.collapsed = False
        sample_data.add_scan_with_leak(slicer.mrmlScene, self.spacing)
        self.complete(inspect, inspect.ui.inspectButton)
        self.assertEqual(inspect.ui.segmentBox.currentText, "liver")
        self.assertLess(inspect.review.inspection.regions[0].distance, 0)

    def refineLeak(self) -> None:
        inspect = self.panel.inspect
        original, score = inspect.review.outline, inspect.review.inspection.score
        self.complete(inspect, inspect.findings.ui.repairButton)
        self.assertIsNot(inspect.review.outline, original)
        self.assertGreater(inspect.review.inspection.score, score)
