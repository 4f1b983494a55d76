"""The screenshot of an inspection with a model."""

from appearance_models.samples.torso import SPACING
from in_slicer.camera import arrange_window, photograph
from in_slicer.parts_checks import small_model
from in_slicer.verdict_checks import VerdictTest


class Pictures(VerdictTest):
    spacing = SPACING

    def test_tutorial(self):
        arrange_window()
        self.inspectSpoilt(small_model())
        photograph("inspect-model")
