"""The demo's scene opens without a complaint, and the manual's console example runs on it."""

import contextlib
import re
from pathlib import Path
from unittest import mock

import slicer

from appearance_models import TrainingSettings
from appearance_models.runtime.progress import finish
from appearance_models.samples import demo
from appearance_models.scene.demo_scene import write_scene
from AppearanceModelsLib.PanelTest import PanelTest

PAGE = Path(__file__).parents[2] / "docs" / "python.md"


class Console(PanelTest):
    def test_the_console_example_runs_on_the_demos_scene(self):
        brief = TrainingSettings(control_points=80, effort=0.01)
        with mock.patch.multiple(demo, SPACING=6.0, _TRAINING_COUNT=3, _BRIEF=brief):
            write_scene(finish(demo.demonstrate(self.folder / "demo")), self.folder / "demo" / demo.SCENE)
        slicer.util.loadScene(str(self.folder / "demo" / demo.SCENE))
        self.settle()
        shown = slicer.app.layoutManager().sliceWidget("Red").sliceLogic().GetBackgroundLayer().GetVolumeNode()
        self.assertEqual(shown.GetName(), "synthetic-20")

        with contextlib.chdir(self.folder):
            exec(re.findall(r"```py\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)[-1], {"slicer": slicer})
        ours, demos = (slicer.util.getNode(name) for name in ("result", "segmentation"))
        first, second = (
            slicer.util.arrayFromSegmentBinaryLabelmap(
                node, node.GetSegmentation().GetSegmentIdBySegmentName("liver"), shown
            )
            for node in (ours, demos)
        )
        self.assertTrue(first.any() and (first == second).all())
