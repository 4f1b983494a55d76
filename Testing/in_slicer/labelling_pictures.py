"""The screenshot of the tutorial on labelling a cohort."""

from appearance_models.samples.torso import SPACING
from appearance_models.scene.sample_data import write_folder_to_label
from in_slicer.camera import arrange_window, photograph
from in_slicer.labelling_checks import LabellingTest


class Pictures(LabellingTest):
    spacing = SPACING

    def test_tutorial(self):
        arrange_window(1366, 768)
        write_folder_to_label(self.folder / "to-label")
        self.start(self.folder / "to-label")
        for _ in range(4):
            self.correct()
            self.complete(self.list, self.list.ui.acceptButton)
        photograph("label-list")
