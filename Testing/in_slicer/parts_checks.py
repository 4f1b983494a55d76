"""The PartsGeometryInit panel in the real application."""

import functools
from dataclasses import replace

import numpy as np
import qt
import slicer
from PartsGeometryInitLib.WorkflowTest import WorkflowTest

from appearance_models.cohort.case import LoadedCase
from appearance_models.formats.aam import MODEL_FORMAT
from appearance_models.imaging.volume import Volume
from appearance_models.inspection.prior import build_prior
from appearance_models.prior.settings import PriorSettings
from appearance_models.runtime.progress import finish
from appearance_models.samples.files import write_cohort
from appearance_models.samples.torso import sample_case
from appearance_models.scene import sample_data
from appearance_models.scene.frames import flipped
from appearance_models.scene.outputs import add_scan
from appearance_models.scene.priors.choice import Priors
from appearance_models.segmentation.settings import TrainingSettings
from appearance_models.segmentation.training import train
from AppearanceModelsLib.JobProcess import JobProcess


@functools.cache
def small_cases():
    return [LoadedCase(case.name, *case.load()) for case in (sample_case(index, 4.0) for index in range(5))]


@functools.cache
def small_model():
    return finish(train(small_cases(), (), TrainingSettings(control_points=200, effort=0.02)))


def add_cropped_scan(spacing):
    """The unseen scan, ending just below the top of its left kidney."""
    scan, truth = sample_case(sample_data.UNSEEN, spacing).load()
    lowest = truth.find("left kidney").mask.grid.corners[:, 2].max() - 15
    add_scan(slicer.mrmlScene, scan.around(np.maximum(scan.grid.corners, [-np.inf, -np.inf, lowest])), "cropped")


def count_of(kind):
    return slicer.mrmlScene.GetNumberOfNodesByClass(f"vtkMRML{kind}Node")


class ModelTest(WorkflowTest):
    def dropModel(self):
        self.panel.segment.ui.section.collapsed = False
        MODEL_FORMAT.save(small_model(), self.folder / "torse 躯干.AAM")
        self.assertIs(self.drop(self.folder / "torse 躯干.AAM"), self.panel.model.ui.modelSelector.currentNode())

    def findParts(self):
        steps = self.panel.steps
        self.dropModel()
        sample_data.add_unseen_scan(slicer.mrmlScene, self.spacing)
        steps.ui.section.collapsed = False
        self.complete(steps, steps.ui.findButton)
        self.click(steps.ui.initialiseButton)
        return steps

    def refuse(self, section, button):
        """Click a button whose work ends in a warning, and return that."""
        self.click(button)
        self.waitUntil(lambda: not section.busy)
        self.assertTrue(section.feedback.isWarning)
        return section.feedback.message

    def vertices(self):
        self.settle()
        return slicer.util.arrayFromModelPoints(self.panel.steps.stepper.figure.surface).copy()


class Whole(ModelTest):
    def test_reload_and_test(self):
        slicer.util.reloadScriptedModule("PartsGeometryInit")
        slicer.selfTests["PartsGeometryInit"](msec=1)

    def test_disabled_buttons_say_what_is_missing(self):
        panel = self.panel
        panel.train.ui.section.collapsed = False
        segment, fit, run = panel.segment.ui.segmentButton, panel.steps.ui.fitButton, panel.worklist.ui.startButton
        for prepare, buttons in (
            (self.settle, {segment: "Choose a model", panel.train.ui.trainButton: "Load scans"}),
            (self.dropModel, {segment: "choose the scan", run: "Choose the folder"}),
            (lambda: sample_data.add_unseen_scan(slicer.mrmlScene, 8.0), {fit: "Find the parts"}),
        ):
            prepare()
            self.settle()
            for button, missing in buttons.items():
                self.assertFalse(button.enabled)
                self.assertIn(missing, button.toolTip)

    def test_a_saved_scene_comes_back_with_results_and_live_parts(self):
        steps, segment, explore = self.findParts(), self.panel.segment, self.panel.explore
        self.complete(segment, segment.ui.segmentButton)
        steps.ui.partsTable.item(3, 0).setCheckState(qt.Qt.Unchecked)
        self.complete(steps, steps.ui.fitButton)
        steps.ui.frameSlider.triggerAction(qt.QAbstractSlider.SliderToMaximum)
        self.panel.train.settings.widgets["effort"].value = 0.25

        def shown():
            self.settle()
            cells = (segment.ui.structuresTable.item(0, 1), steps.ui.partsTable.item(3, 3))
            labels = (segment.ui.verdictLabel, steps.ui.frameLabel)
            return [cell.text() for cell in cells], [label.text for label in labels], self.vertices().round(1).tolist()

        before = shown()
        self.reopenScene()
        self.assertEqual(shown(), before)
        self.assertTrue(segment.ui.results.visible and steps.ui.replay.visible)
        self.assertEqual(self.panel.train.settings.widgets["effort"].value, 0.25)
        steps.stepper.figure.points.SetNthControlPointPosition(0, 0, 0, 0)
        self.settle()
        self.assertEqual(sorted(steps.stepper.pins), ["0", "3"])
        explore.present()
        self.reopenScene()
        self.exploreModel()


class Clinician(ModelTest):
    def test_a_structure_then_an_edit_then_its_volume(self):
        self.dropModel()
        self.segmentScan()
        segment, table = self.panel.segment, self.panel.segment.ui.structuresTable
        table.selectRow(2)
        kidney, node = segment.results.segments()[2], segment.results.segmentation
        red = slicer.app.layoutManager().sliceWidget("Red").mrmlSliceNode()
        self.assertAlmostEqual(red.GetSliceToRAS().GetElement(2, 3), kidney.middle[2], delta=0.01)
        self.click(segment.ui.editButton)
        self.assertEqual(slicer.util.getModuleWidget("SegmentEditor").editor.currentSegmentID(), kidney.segment_id)
        mask = slicer.util.arrayFromSegmentBinaryLabelmap(node, kidney.segment_id, segment.results.scan)
        mask.ravel()[np.flatnonzero(mask)[100:]] = 0
        slicer.util.updateSegmentBinaryLabelmapFromArray(mask, node, kidney.segment_id, segment.results.scan)
        slicer.util.selectModule("PartsGeometryInit")
        self.settle()
        self.assertEqual(table.item(2, 1).text(), "6.4 mL")

    def test_a_structure_outside_the_scan_is_flagged(self):
        self.dropModel()
        add_cropped_scan(self.spacing)
        segment = self.panel.segment
        self.complete(segment, segment.ui.segmentButton)
        self.assertRegex(segment.ui.verdictLabel.text, "Doubtful.*left kidney")
        self.assertIn("doubtful", segment.ui.structuresTable.item(0, 2).text())

    def test_a_blank_scan_is_not_found_and_the_next_scan_starts_afresh(self):
        self.dropModel()
        slicer.util.arrayFromVolume(sample_data.add_unseen_scan(slicer.mrmlScene, self.spacing))[:] = 0
        segment = self.panel.segment
        self.assertIn("Not found", self.refuse(segment, segment.ui.segmentButton))
        self.assertEqual(count_of("Segmentation") + count_of("Table"), 0)
        sample_data.add_unseen_scan(slicer.mrmlScene, self.spacing)
        self.settle()
        self.assertEqual(segment.feedback.label.text, "")

    def test_the_result_is_inspected_in_one_step(self):
        self.dropModel()
        Priors(slicer.mrmlScene).keep(finish(build_prior(small_cases()[:3], ["liver"], PriorSettings(vertices=1000))))
        self.segmentScan()
        self.click(self.panel.segment.ui.inspectButton)
        inspect = slicer.util.getModuleWidget("MultimodalAppearance").panel.inspect
        self.complete(inspect)
        self.assertEqual(slicer.util.selectedModule(), "MultimodalAppearance")
        self.assertIs(inspect.review.outline, self.panel.segment.results.segmentation)
        self.assertGreater(inspect.review.inspection.score, 0)


class Researcher(ModelTest):
    def test_a_part_is_dragged_with_the_mouse(self):
        steps = self.findParts()
        steps.ui.partsTable.selectRow(0)
        before, place = self.vertices(), flipped(steps.stepper.places[0])
        widget = slicer.app.layoutManager().sliceWidget("Red")
        slicer.util.forceRenderAllViews()
        x, y = (round(each) for each in widget.sliceView().convertRASToXYZ(place.tolist())[:2])
        slicer.util.clickAndDrag(widget, button="None", start=(x, y), end=(x, y), steps=1)
        slicer.util.clickAndDrag(widget, start=(x, y), end=(x + 30, y), steps=5)
        self.assertGreater(abs(self.vertices() - before).max(), 1)
        self.assertEqual(steps.ui.partsTable.item(0, 3).text(), "pinned")
        self.assertEqual(list(steps.stepper.pins), ["0"])
        self.click(steps.ui.releaseButton)
        np.testing.assert_allclose(self.vertices(), before)

    def test_starts_switches_candidates_and_stages(self):
        steps = self.findParts()
        from_parts = self.vertices()
        self.choose(steps.settings.widgets["start"], 2)
        self.assertGreater(abs(self.vertices() - from_parts).max(), 5)
        self.choose(steps.settings.widgets["start"], 1)
        self.click(steps.ui.rejectedBox)
        self.assertGreater(steps.stepper.figure.rejected.GetNumberOfControlPoints(), 16)
        for row in range(2, steps.ui.partsTable.rowCount):
            steps.ui.partsTable.item(row, 0).setCheckState(qt.Qt.Unchecked)
        self.settle()
        self.assertIn("at least three", steps.ui.fitButton.toolTip)
        self.click(steps.ui.releaseButton)
        self.choose(steps.settings.widgets["start"], 0)
        self.choose(steps.settings.widgets["stage"], 1)
        self.complete(steps, steps.ui.segmentButton)
        self.assertIn("(global model)", steps.results.segmentation.GetName())
        self.click(steps.ui.clearButton)
        self.assertEqual(count_of("Markups"), 0)

    def test_training_warnings_stay_with_the_model_as_plain_text(self):
        explore, warning = self.panel.explore, "<b>: its correspondence looks wrong. Check its labels."
        explore.models.keep(replace(small_model(), report=replace(small_model().report, warnings=(warning,))))
        explore.present()
        self.reopenScene()
        self.assertEqual((explore.feedback.label.text, explore.feedback.label.textFormat), (warning, qt.Qt.PlainText))

    def test_a_damaged_model_in_a_scene_is_named(self):
        self.findParts()
        self.panel.model.choice.chosen.SetText("AAAA")
        self.reopenScene()
        self.assertIn("is damaged", self.panel.model.feedback.message)
        self.dropModel()
        self.segmentScan()

    def test_another_picture_gives_points_only_on_request(self):
        self.dropModel()
        steps, grid = self.panel.steps, small_cases()[0].scan.grid.cropped((slice(30),) * 3)
        add_scan(slicer.mrmlScene, Volume(np.random.default_rng(0).normal(size=grid.shape), grid).smoothed(6), "blots")
        steps.ui.section.collapsed = False
        self.assertIn("Not found", self.refuse(steps, steps.ui.findButton))
        self.assertEqual(count_of("Markups"), 0)
        self.assertIn("only guesses", self.refuse(steps, steps.ui.guessButton))
        self.assertEqual(count_of("Markups"), 1)

    def test_a_folder_then_other_parts_then_a_file(self):
        train, explore = self.panel.train, self.panel.explore
        write_cohort([sample_case(index, 7.0) for index in range(3)], self.folder)
        train.ui.section.collapsed = False
        self.click(train.subjects.ui.folderBox)
        train.subjects.folderEdits[0].currentPath = str(self.folder)
        self.settle()
        train.subjects.ui.structuresList.item(0).setCheckState(qt.Qt.Checked)
        train.settings.widgets["effort"].value, train.settings.widgets["control_points"].value = 0.01, 50
        self.complete(train, train.ui.trainButton)
        explore.settings.widgets["part_spacing"].value = 400
        self.settle()
        self.assertIn("smaller part spacing", explore.feedback.message)
        explore.settings.widgets["parts"].value = 5
        self.saveAs(self.panel.model.ui.saveButton, self.folder / "saved")
        saved = MODEL_FORMAT.load(self.folder / "saved.aam")
        self.assertEqual(([label.name for label in saved.labels], len(saved.parts.points)), (["liver"], 5))


class Interruptions(ModelTest):
    def assertNothingIsLeft(self):
        self.waitUntil(lambda: not JobProcess.alive, 60)
        self.assertEqual(count_of("Table"), 0)

    def startSegmenting(self):
        self.dropModel()
        scan = sample_data.add_unseen_scan(slicer.mrmlScene, self.spacing)
        self.click(self.panel.segment.ui.segmentButton)
        return scan

    def test_cancelling_the_training(self):
        train = self.panel.train
        sample_data.add_training_scans(slicer.mrmlScene, 3, 6.0)
        train.ui.section.collapsed = False
        self.click(train.ui.trainButton)
        self.waitUntil(lambda: "Starting" not in train.feedback.message)
        folder = train.process.job.folder
        self.click(train.feedback.cancelButton)
        self.assertTrue(train.ui.trainButton.enabled)
        self.assertNothingIsLeft()
        self.assertFalse(folder.exists() or train.models.chosen)

    def test_closing_the_scene(self):
        self.startSegmenting()
        slicer.mrmlScene.Clear()
        self.assertNothingIsLeft()

    def test_deleting_the_scan(self):
        slicer.mrmlScene.RemoveNode(self.startSegmenting())
        self.assertNothingIsLeft()
        self.assertIn("was deleted", self.panel.segment.feedback.message)

    def test_choosing_another_scan(self):
        other = sample_data.add_unseen_scan(slicer.mrmlScene, 8.0)
        self.startSegmenting()
        self.panel.segment.ui.scanSelector.setCurrentNode(other)
        self.assertNothingIsLeft()

    def test_deleting_everything_one_by_one(self):
        steps, segment = self.findParts(), self.panel.segment
        self.complete(segment, segment.ui.segmentButton)
        self.panel.explore.present()
        self.complete(steps, steps.ui.fitButton)
        for kind in ("Markups", "Model", "Table", "Transform", "Segmentation", "ScalarVolume", "Text"):
            for node in slicer.util.getNodesByClass(f"vtkMRML{kind}Node"):
                if node.GetScene() and not node.GetHideFromEditors():
                    slicer.mrmlScene.RemoveNode(node)
            self.settle()
        self.assertFalse(segment.ui.results.visible or steps.ui.parts.visible or self.panel.explore.ui.controls.visible)
