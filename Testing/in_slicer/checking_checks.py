"""Checking a folder of segmentations, in the real application on a small screen."""

from dataclasses import replace

import numpy as np
import qt
import slicer

from appearance_models.cohort.case import LoadedCase
from appearance_models.formats.aam import MODEL_FORMAT
from appearance_models.imaging.segmentation import Label, distinct_color
from appearance_models.inspection.edits import segment_dice
from appearance_models.inspection.prior import build_prior
from appearance_models.io.reading import read_segmentation
from appearance_models.io.writing import write_segmentation, write_volume
from appearance_models.prior.settings import PriorSettings
from appearance_models.runtime.progress import finish
from appearance_models.samples.files import write_cohort
from appearance_models.samples.torso import sample_case, with_leak
from appearance_models.scene.frames import flipped
from appearance_models.scene.priors.choice import Priors
from appearance_models.scene.sample_data import add_unseen_scan, write_folder_to_check
from appearance_models.worklist.preparing import Survey
from appearance_models.worklist.record import read_record
from AppearanceModelsLib import layouts, views
from AppearanceModelsLib.verdicts import trouble
from in_slicer.driving import ListTest, set_theme
from in_slicer.parts_checks import small_cases, small_model

SWAPPED, LACKING = "synthetic-34", "synthetic-36"


class Checking(ListTest):
    def dropModel(self):
        MODEL_FORMAT.save(small_model(), self.folder / "torso.aam")
        self.drop(self.folder / "torso.aam")

    def assertCameraFacesTheFinding(self):
        camera = slicer.util.getNodesByClass("vtkMRMLCameraNode")[0]
        position = flipped(self.case.inspection.regions[self.case.region].position)
        self.assertGreater(
            np.subtract(camera.GetPosition(), camera.GetFocalPoint()) @ (position - camera.GetFocalPoint()), 0
        )

    def test_the_whole_job_with_a_fresh_scene_in_the_middle(self):
        write_folder_to_check(self.folder / "ct", 4.0)
        results, ui, case = self.folder / "ct-checked", self.findings, self.case
        self.dropModel()
        self.start(self.folder / "ct")
        self.assertEqual(set(self.list.table.names[:2]), {SWAPPED, LACKING})
        self.open(SWAPPED)
        self.assertCameraFacesTheFinding()
        for button, said in (
            (ui.repairButton, "Nothing is surely"),
            (ui.undoButton, "swapped"),
            (ui.repairAllButton, "Nothing"),
        ):
            self.complete(self.list, button)
            self.assertIn(said, ui.findingLabel.text)
        self.list.ui.noteEdit.text = "=sides"
        self.press(qt.Qt.Key_Return)
        self.assertEqual((case.name, self.list.ui.noteEdit.text), (LACKING, ""))

        self.click(ui.editButton)
        editor, bar = slicer.util.getModuleWidget("SegmentEditor").editor, self.list.findings.editorBar
        self.assertEqual(case.outline.GetSegmentation().GetSegment(editor.currentSegmentID()).GetName(), "left kidney")
        self.draw(sample_case(36, 4.0).load()[1].find("left kidney"))
        self.awaitCase()
        self.assertEqual((bar.bar.visible, bar.label.text), (True, "Nothing is surely wrong."))
        self.press(qt.Qt.Key_N)
        self.assertEqual(slicer.util.selectedModule(), self.module)
        self.awaitCase()
        rejected = case.name
        self.press(qt.Qt.Key_R)
        self.awaitCase()
        edited, liver = case.name, with_leak(case.drawn).find("liver")
        self.draw(liver)
        slicer.mrmlScene.Clear()

        self.start(self.folder / "ct")
        self.assertEqual((case.name, case.drawn.find("liver").voxel_count), (edited, liver.voxel_count))
        self.assertIn("2 of 8 done", self.list.ui.statusLabel.text)
        while self.desk.worklist.undecided():
            self.click(self.list.ui.acceptButton)
            self.awaitCase()
        self.assertIn("is decided", self.list.feedback.label.text)
        record = read_record(results / "decisions.csv")
        self.assertEqual(
            (record[SWAPPED].note, record[rejected].decision, list(record)[-1]), ("=sides", "rejected", LACKING)
        )
        for name in (SWAPPED, LACKING):
            truth, final = (
                sample_case(int(name[-2:]), 4.0).load()[1],
                read_segmentation(results / "accepted" / f"{name}.seg.nrrd"),
            )
            self.assertEqual(
                [round(segment_dice(each, final.find(each.label.name)), 3) for each in truth.segments], [1] * 3
            )
        self.saveAs(self.list.reportAction, self.folder / "report")
        self.complete(self.list)
        self.assertIn("=sides", (self.folder / "report.html").read_text(encoding="utf-8"))

    def test_eighteen_structures_fit_a_small_screen_in_both_themes(self):
        scan, truth = sample_case(21, 4.0).load()
        more = (
            replace(truth.segments[1], label=Label(f"structure number {n}", n, distinct_color(n))) for n in range(4, 19)
        )
        drawn = replace(truth, segments=(*with_leak(truth).segments, *more))
        for name in "abcdef":
            write_volume(scan, self.folder / "ct" / "images" / f"{name}.nrrd")
            write_segmentation(drawn, self.folder / "ct" / "labels" / f"{name}.seg.nrrd")
        self.dropModel()
        self.start(self.folder / "ct")
        self.assertEqual(self.findings.structuresTable.rowCount, 18)
        for theme in ("Dark", "Light"):
            set_theme(theme)
            self.assertListIsInSight()

    def test_a_priors_plot_fits_follows_the_theme_and_goes_with_its_case(self):
        scan, truth = sample_case(21, 4.0).load()
        write_cohort([LoadedCase("leaky", scan, with_leak(truth))], self.folder / "ct")
        Priors(slicer.mrmlScene).keep(finish(build_prior(small_cases()[:3], ["liver"], PriorSettings(vertices=1000))))
        set_theme("Dark")
        self.start(self.folder / "ct")
        plot = slicer.app.layoutManager().plotWidget(0)
        self.assertListIsInSight()
        self.assertTrue(
            plot.visible
            and max(plot.plotView().chart().GetBackgroundBrush().GetColorObject()[n] for n in range(3)) < 80
        )
        slicer.app.userSettings().setValue("MainWindow/layout", slicer.app.layoutManager().layout)  # As on quitting.
        layouts.forget()
        restored = int(slicer.app.userSettings().value("MainWindow/layout"))
        self.assertEqual(restored, slicer.vtkMRMLLayoutNode.SlicerLayoutFourUpView)
        self.list.closeAction.trigger()
        self.settle()
        self.assertFalse(plot.visible or slicer.util.getNodesByClass("vtkMRMLScalarVolumeNode"))

    def test_a_saved_scene_resumes_and_deleted_nodes_lose_nothing(self):
        write_cohort([sample_case(20, 4.0)], self.folder / "ct")
        self.dropModel()
        self.start(self.folder / "ct")
        self.draw(liver := with_leak(self.case.drawn).find("liver"))
        self.reopenScene()
        self.awaitCase()
        self.assertEqual(self.case.drawn.find("liver").voxel_count, liver.voxel_count)
        self.assertEqual(len(slicer.util.getNodesByClass("vtkMRMLScalarVolumeNode")), 1)
        self.draw(liver := with_leak(self.case.drawn).find("liver"))
        for kind in ("Segmentation", "Model", "ScalarVolume", "Text"):
            for node in slicer.util.getNodesByClass(f"vtkMRML{kind}Node"):
                if node.GetScene() and not node.GetHideFromEditors():
                    slicer.mrmlScene.RemoveNode(node)
            self.settle()
        self.open("synthetic-20")
        self.assertEqual(self.case.drawn.find("liver").voxel_count, liver.voxel_count)

    def test_nothing_of_one_patient_stays_over_another_from_either_panel(self):
        write_cohort([sample_case(21, 4.0)], self.folder / "ct")
        self.dropModel()
        self.start(self.folder / "ct")
        self.draw(with_leak(self.case.drawn).find("liver"))
        self.awaitCase()
        views.showScan(add_unseen_scan(slicer.mrmlScene, 4.0))
        self.assertFalse(self.case.model.GetDisplayVisibility())

        slicer.util.selectModule("PartsGeometryInit")
        steps = slicer.util.getModuleWidget("PartsGeometryInit").panel.steps
        self.complete(steps, steps.ui.findButton)
        self.assertTrue(steps.stepper.figure.visible)
        slicer.util.selectModule(self.module)
        self.open("synthetic-21")
        self.assertTrue(self.case.model.GetDisplayVisibility() and self.case.outline.GetDisplayVisibility())
        self.assertFalse(steps.stepper.figure.visible)

    def test_the_list_is_no_surer_than_the_finding(self):
        for suspicion, said in ((0.99, "liver: leak"), (0.87, "liver: possibly leak")):
            regions = [{"structure": "liver", "kind": "leak", "suspicion": suspicion}]
            summary = {"structures": [{"name": "liver", "doubtful": True}], "regions": regions}
            self.assertEqual(trouble(Survey(summary=summary)), said)

    def test_a_case_is_not_decided_while_another_scan_is_in_the_views(self):
        write_cohort([sample_case(21, 4.0)], self.folder / "ct")
        self.dropModel()
        self.start(self.folder / "ct")
        views.showScan(add_unseen_scan(slicer.mrmlScene, 4.0))
        self.list.ui.acceptButton.click()
        self.assertTrue(views.isShown(self.case.scan))
        self.assertFalse(self.list.desk.worklist.ledger.accepted)
        self.list.ui.acceptButton.click()
        self.assertIn("synthetic-21", self.list.desk.worklist.ledger.accepted)

    def test_too_few_cases_for_an_audit_can_still_be_decided(self):
        write_cohort([sample_case(20, 6.0)], self.folder / "ct")
        self.list.ui.folderEdit.currentPath = str(self.folder / "ct")
        self.click(self.list.ui.startButton)
        self.waitUntil(lambda: self.desk.is_deciding, 120)
        self.assertIn("An audit needs", self.list.feedback.message)
        self.assertEqual((self.findings.structuresTable.rowCount, self.findings.findingLabel.text), (3, "Not judged."))
        self.click(self.list.ui.acceptButton)
        self.assertTrue((self.folder / "ct-checked" / "accepted" / "synthetic-20.seg.nrrd").exists())

    def test_sample_data_offers_a_folder(self):
        slicer.util.selectModule("SampleData")
        self.click(slicer.util.findChild(self.window, "Synthetic folder to checkPushButton"))
        self.assertTrue(slicer.util.selectedModule() == self.module and self.list.ui.startButton.enabled)
