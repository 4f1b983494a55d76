"""Inspecting with a model, in the real application."""

import numpy as np
import slicer
from MultimodalAppearanceLib.WorkflowTest import WorkflowTest

from appearance_models.formats.aam import MODEL_FORMAT
from appearance_models.samples.torso import sample_case, with_leak
from appearance_models.scene.inputs import segment_labels
from appearance_models.scene.outputs import add_scan, add_segmentation
from benchmarks.gross_errors import spoilt
from in_slicer.parts_checks import small_model


class VerdictTest(WorkflowTest):
    def inspectSpoilt(self, model):
        """A liver with a leak, and swapped kidneys."""
        MODEL_FORMAT.save(model, self.folder / "torso.aam")
        self.drop(self.folder / "torso.aam")
        scan, truth = sample_case(21, self.spacing).load()
        drawn = spoilt(with_leak(truth), truth.segments.index(truth.find("left kidney")), "swapped", None)
        slicer.util.selectModule("MultimodalAppearance")
        add_segmentation(add_scan(slicer.mrmlScene, scan, "synthetic-21"), drawn.segments, "drawn")
        self.complete(self.panel.inspect, self.panel.inspect.ui.inspectButton)


class Model(VerdictTest):
    def test_all_structures_are_judged_then_mended_in_a_new_segmentation(self):
        self.inspectSpoilt(small_model())
        inspect = self.panel.inspect
        review, ui = inspect.review, inspect.findings.ui
        self.assertEqual(
            (ui.structuresTable.rowCount, self.panel.model.ui.modelSelector.currentNode().GetName()), (3, "torso")
        )
        self.assertIn("left kidney", self.panel.model.feedback.label.text)
        self.assertFalse(slicer.app.layoutManager().plotViewCount and slicer.app.layoutManager().plotWidget(0).visible)
        self.assertIn("sides swapped", ui.findingLabel.text)
        ui.structuresTable.selectRow(2)
        ui.structuresTable.cellClicked(2, 0)
        self.assertEqual(review.inspection.regions[review.region].structure, "liver")

        self.reopenScene()
        self.assertEqual(ui.structuresTable.rowCount, 3)
        outline, left = review.outline, review.outline.GetSegmentation().GetSegmentIdBySegmentName("left kidney")
        before = slicer.util.arrayFromSegmentBinaryLabelmap(outline, left, review.scan)
        self.complete(inspect, ui.repairAllButton)
        self.assertFalse(any(each.doubtful for each in review.inspection.structures))
        self.assertEqual(segment_labels(review.outline), segment_labels(outline))
        right = outline.GetSegmentation().GetSegmentIdBySegmentName("right kidney")
        for node, segment in ((outline, left), (review.outline, right)):
            np.testing.assert_array_equal(
                slicer.util.arrayFromSegmentBinaryLabelmap(node, segment, review.scan), before
            )
