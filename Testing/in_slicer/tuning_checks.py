"""Tuning, the boundary search, the paper's figures and export, in the real application."""

from unittest import mock

import numpy as np
import qt
import slicer

from appearance_models.reports.drawing import Caption
from appearance_models.scene import sample_data
from in_slicer.priors_checks import PriorTest


class Tuned(PriorTest):
    def clickOnFigure(self, x, y):
        canvas = self.panel.figures.window.canvas
        scale, left, top = canvas.placement()
        place, button = qt.QPointF(left + scale * x, top + scale * y), qt.Qt.LeftButton
        slicer.app.sendEvent(
            canvas, qt.QMouseEvent(qt.QEvent.MouseButtonPress, place, button, button, qt.Qt.NoModifier)
        )
        self.settle()

    def paintedColours(self):
        image = self.panel.figures.window.canvas.grab().toImage()
        return {image.pixel(x, y) for x in range(0, image.width(), 7) for y in range(0, image.height(), 7)}

    def test_tune_then_click_the_heat_map_then_reopen_and_export(self):
        self.dropPrior()
        tune, figures = self.panel.tune, self.panel.figures
        tune.present()
        self.settle()
        self.assertIn("Tune first", figures.ui.heatMapButton.toolTip)
        self.complete(tune, tune.ui.tuneButton)
        self.assertTrue(figures.window.dock.visible and tune.ui.autoJBox.checked)
        self.assertAlmostEqual(tune.ui.jSlider.value, tune.priors.model.tuning.auto_j)
        self.assertGreater(len(self.paintedColours()), 20)
        number = [each for each in figures.window.canvas.drawing.shapes if isinstance(each, Caption)][19]
        self.clickOnFigure(number.x, number.y)
        self.reopenScene()
        self.assertEqual((tune.ui.jSlider.value, tune.ui.betaSlider.value), (0.8, 0.5))
        self.assertTrue(figures.window.dock.visible and not tune.ui.autoJBox.checked)
        with mock.patch.object(figures, "_askFolder", return_value=str(self.folder)):
            self.complete(figures, figures.ui.exportButton)
        self.assertIn("J = 0.8", (self.folder / "prior.html").read_text(encoding="utf-8"))
        self.assertIn(b"<svg", (self.folder / "tuning.svg").read_bytes())
        slicer.util.selectModule("Data")
        self.settle()
        self.assertFalse(figures.window.dock.visible)

    def test_overlaps_and_criteria(self):
        self.dropPrior()
        tune, figures = self.panel.tune, self.panel.figures
        self.click(figures.ui.overlapsButton)
        before = figures.window.canvas.drawing.svg()
        tune.ui.jSlider.value = 0.9
        self.settle()
        self.assertNotEqual(figures.window.canvas.drawing.svg(), before)
        self.choose(tune.ui.subjectBox, 2)
        self.complete(figures, figures.ui.criteriaButton)
        self.assertIn("synthetic-01", figures.window.canvas.drawing.svg())
        self.assertTrue(figures.ui.criteriaButton.checked and not figures.ui.overlapsButton.checked)
        self.click(figures.ui.criteriaButton)
        self.assertFalse(figures.window.dock.visible)

    def test_subjects_turn_together_and_follow_j(self):
        self.dropPrior()
        tune, figures, manager = self.panel.tune, self.panel.figures, slicer.app.layoutManager()
        self.click(figures.ui.subjectsButton)
        views = [
            manager.viewWidget(slicer.mrmlScene.GetNodeByID(each.GetDisplayNode().GetNthViewNodeID(0))).threeDView()
            for each in figures.figures.models
        ]
        before = views[3].cameraNode().GetPosition()
        slicer.util.clickAndDrag(views[0], "Left", (20, 20), (90, 30), 5)
        self.assertNotEqual(views[3].cameraNode().GetPosition(), before)
        np.testing.assert_allclose(views[3].cameraNode().GetPosition(), views[0].cameraNode().GetPosition())
        tune.ui.jSlider.value = 0
        self.settle()
        self.assertFalse(slicer.util.arrayFromModelCellData(figures.figures.models[2], "Mode").any())
        self.reopenScene()
        self.assertEqual(len(figures.figures.models), 4)
        self.click(tune.ui.showBox)
        self.assertFalse(figures.figures.models or figures.ui.subjectsButton.checked)

    def test_the_search_follows_the_sliders(self):
        self.dropPrior()
        tune, boundary = self.panel.tune, self.panel.boundary
        boundary.ui.section.collapsed = False
        sample_data.add_scan_with_leak(slicer.mrmlScene, self.spacing)
        self.complete(boundary, boundary.ui.searchButton)
        model = boundary.search.model
        for slider, value in ((tune.ui.jSlider, 0.1), (tune.ui.betaSlider, 0.0)):
            before = slicer.util.arrayFromModelPointData(model, "Displacement").copy()
            slider.value = value
            self.settle()
            self.assertTrue(boundary.search.visible)
            self.assertFalse(np.array_equal(slicer.util.arrayFromModelPointData(model, "Displacement"), before))
        self.choose(boundary.ui.mapBox, 1)
        self.assertEqual(model.GetDisplayNode().GetActiveScalarName(), "Likelihood")
        self.click(boundary.ui.keepButton)
        self.assertEqual(len(slicer.util.getNodesByClass("vtkMRMLSegmentationNode")), 2)
        self.reopenScene()
        self.assertFalse(boundary.ui.keepButton.enabled)
        self.complete(boundary, boundary.ui.searchButton)
        for kind in ("Segmentation", "ScalarVolume", "Text"):
            for node in slicer.util.getNodesByClass(f"vtkMRML{kind}Node"):
                slicer.mrmlScene.RemoveNode(node)
            self.settle()
        self.assertFalse(boundary.ui.searchButton.enabled)
