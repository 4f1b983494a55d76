"""Runs inside a Slicer that has only the installed extension: each module's self-test, with none of the checkout."""

import sys
from pathlib import Path
from unittest import TestCase

import slicer


class SelfTests(TestCase):
    def test_both_modules(self):
        for module in ("MultimodalAppearance", "PartsGeometryInit"):
            slicer.selfTests[module](msec=1)
        ours = [module for name, module in sys.modules.items() if name.startswith(("appearance_models", "Appearance"))]
        folder = Path(slicer.modules.partsgeometryinit.path).parent
        self.assertEqual(folder.name, "qt-scripted-modules")
        self.assertTrue(all(Path(module.__file__).is_relative_to(folder) for module in ours))
