"""The screenshots of the tutorial on priors, and of an inspection with one."""

import slicer
from MultimodalAppearanceLib.WorkflowTest import WorkflowTest

from appearance_models.samples.torso import SPACING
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
        self.panel.worklist.ui.section.collapsed = True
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
        likeliest = tune.priors.model.probabilities(0)[vertex].argmax()
        tune.ui.modesTable.selectRow([likeliest in each.members for each in tune.tuning.entries].index(True))
        photograph("priors-point")
        slicer.mrmlScene.RemoveNode(tune.tuning.point)
        for box in (tune.ui.subjectBox, tune.ui.modeBox, tune.ui.plotBox):
            self.choose(box, 0)
        self.tuned()
        tune.ui.section.collapsed = True

    def tuned(self):
        tune, figures, boundary = self.panel.tune, self.panel.figures, self.panel.boundary
        figures.ui.section.collapsed = False
        self.complete(tune, tune.ui.tuneButton)
        photograph("priors-tuning")
        self.click(figures.ui.overlapsButton)
        photograph("priors-overlaps", figures.window.canvas)
        self.click(figures.ui.subjectsButton)
        photograph("priors-subjects")
        figures.ui.section.collapsed, boundary.ui.section.collapsed = True, False
        scan, outline = sample_data.add_scan_with_leak(slicer.mrmlScene)
        self.settle()
        self.choose(boundary.ui.outlineBox, boundary.ui.outlineBox.findData(outline.GetID()))
        self.complete(boundary, boundary.ui.searchButton)
        photograph("priors-search")
        for node in (outline, scan):
            slicer.mrmlScene.RemoveNode(node)
        boundary.ui.section.collapsed = True

    def clinician(self):
        self.inspectLeak()
        photograph("inspect-region")
