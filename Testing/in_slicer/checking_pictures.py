"""The screenshots of the tutorial on checking segmentations."""

import slicer

from appearance_models.scene.sample_data import write_folder_to_check
from in_slicer.camera import arrange_window, photograph
from in_slicer.driving import ListTest


class Pictures(ListTest):
    def test_tutorial(self):
        arrange_window(1366, 768)
        write_folder_to_check(self.folder / "to-check")
        self.start(self.folder / "to-check")
        self.open("synthetic-31")
        self.complete(self.list)
        photograph("check-list")
        self.click(self.findings.editButton)
        slicer.util.getModuleWidget("SegmentEditor").editor.setActiveEffectByName("Erase")
        photograph("check-editing")
