"""The screenshot of an inspection with a model."""

from appearance_models.runtime.progress import finish
from appearance_models.samples.torso import SPACING, sample_case
from appearance_models.segmentation.settings import TrainingSettings
from appearance_models.segmentation.training import train
from in_slicer.camera import arrange_window, photograph
from in_slicer.verdict_checks import VerdictTest


class Pictures(VerdictTest):
    spacing = SPACING

    def test_tutorial(self):
        arrange_window()
        self.inspectSpoilt(finish(train([sample_case(index) for index in range(6)], (), TrainingSettings(effort=0.1))))
        photograph("inspect-model")
