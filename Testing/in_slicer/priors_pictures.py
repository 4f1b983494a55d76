"""The screenshots of the two MultimodalAppearance tutorials."""

import slicer
from MultimodalAppearanceLib.WorkflowTest import WorkflowTest

from appearance_models.cohort.case import LoadedCase
from appearance_models.samples.files import write_cohort
from appearance_models.samples.torso import SPACING, sample_case, with_leak
from appearance_models.scene import sample_data
from appearance_models.scene.frames import flipped
from in_slicer.camera import arrange_window, photograph


class Pictures(WorkflowTest):
    spacing = SPACING

    def test_tutorials(self):
        arrange_window()
        self.researcher()
        self.clinician()

    def researcher(self):
        build, tune = self.panel.build, self.panel.tune
        self.panel.inspect.ui.section.collapsed = True
        sample_data.add_training_scans(slicer.mrmlScene)
        self.tickLiver()
        photograph("priors-build", build.widget)
        self.complete(build, build.ui.buildButton)
        build.ui.section.collapsed = True
        photograph("priors-modes")
        tune.ui.subjectBox.currentIndex = 1
        self.click(tune.ui.pointButton)
        vertices = tune.priors.model.surface(0).vertices
        vertex = (vertices @ [0, -0.6, 1]).argmax()
        tune.tuning.point.AddControlPoint(flipped(vertices[vertex]))
        slicer.app.applicationLogic().GetInteractionNode().SwitchToViewTransformMode()
        tune.ui.modesTable.selectRow(int(tune.priors.model.probabilities(0)[vertex].argmax()))
        photograph("priors-point")
        tune.ui.section.collapsed = True

    def clinician(self):
        inspect, triage = self.panel.inspect, self.panel.triage
        inspect.ui.section.collapsed = False
        self.inspectLeak()
        photograph("inspect-region")
        self.refineLeak()
        photograph("inspect-refined")
        scan, segmentation = sample_case(23).load()
        cases = [sample_case(22), LoadedCase("synthetic-23", scan, with_leak(segmentation)), sample_case(24)]
        write_cohort(cases, self.folder)
        triage.ui.section.collapsed = False
        triage.ui.folderEdit.currentPath = str(self.folder)
        self.complete(triage, triage.ui.runButton)
        self.complete(triage, triage.ui.nextButton)
        photograph("inspect-ranking", triage.ui.results)
