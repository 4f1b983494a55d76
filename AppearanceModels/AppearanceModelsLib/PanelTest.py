"""The base of tests that drive a panel as a user does: the self-tests, and those under Testing/in_slicer."""

import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import TestCase, mock

import qt
import slicer

from .Section import Section
from .WorkerProcess import WorkerProcess

_LEVEL_COLUMN, _ORIGIN_COLUMN = 2, 3
# Slicer 5.12 logs this by itself when it closes a scene with several segmentations, even one that it has just loaded.
_SLICERS_OWN = "qSlicerSubjectHierarchySegmentationsPlugin::updateAllSegmentsFromMRML"


class PanelTest(TestCase):
    """Each test starts from an empty scene. It fails on an exception in any slot, and on any error in the log."""

    def setUp(self) -> None:
        slicer.mrmlScene.Clear()
        self.settle()
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="dossier à 测试 ")))
        self._exceptions: list[str] = []
        self.enterContext(mock.patch.object(sys, "excepthook", self._record))
        slicer.app.errorLogModel().clear()

    def tearDown(self) -> None:
        WorkerProcess.awaitEnding()
        self.settle()
        self.assertFalse(self._exceptions + self.takeLoggedErrors())

    def takeLoggedErrors(self) -> list[str]:
        """The errors, and VTK's warnings, since the last call."""
        log = slicer.app.errorLogModel()
        errors = []
        for row in range(log.logEntryCount()):
            level, origin = (log.data(log.index(row, column)) for column in (_LEVEL_COLUMN, _ORIGIN_COLUMN))
            if level in ("Error", "Critical", "Fatal") or (level, origin) == ("Warning", "VTK"):
                errors.append(log.logEntryDescription(row))
        log.clear()
        return [error for error in errors if _SLICERS_OWN not in error]

    def settle(self) -> None:
        """Let the widgets and the views catch up."""
        for _ in range(4):
            slicer.app.processEvents()

    def waitUntil(self, condition: Callable[[], object], seconds: float = 900) -> None:
        deadline = time.monotonic() + seconds
        self.settle()
        while not condition():
            self.assertLess(time.monotonic(), deadline, "The wait is over.")
            self.assertFalse(self._exceptions, "\n".join(self._exceptions))
            time.sleep(0.02)
            self.settle()
        self.settle()

    def click(self, button: qt.QAbstractButton) -> None:
        self.settle()
        self.assertTrue(button.enabled, f"{button.objectName} is disabled: {button.toolTip}")
        button.trigger() if button.inherits("QAction") else button.click()
        self.settle()

    def choose(self, box: qt.QComboBox, index: int) -> None:
        box.currentIndex = index
        box.activated(index)
        self.settle()

    def drop(self, path: Path) -> slicer.vtkMRMLNode:
        """Load a file with the reader that drag and drop would pick."""
        node = slicer.util.loadNodeFromFile(str(path), slicer.app.coreIOManager().fileType(str(path)))
        self.settle()
        return node

    def saveAs(self, button: qt.QAbstractButton, path: Path) -> None:
        """Click a button, and answer the file dialog that it opens."""

        def answer() -> None:
            dialog = slicer.app.activeModalWidget()
            if dialog is None:
                qt.QTimer.singleShot(100, answer)
                return
            dialog.findChild(qt.QLineEdit, "fileNameEdit").text = str(path)
            dialog.accept()

        qt.QCoreApplication.setAttribute(qt.Qt.AA_DontUseNativeDialogs)
        qt.QTimer.singleShot(500, answer)
        self.click(button)

    def complete(self, section: Section, button: qt.QAbstractButton | None = None) -> None:
        """Click a button, and wait until the section's work has succeeded and its chores are done."""
        if button is not None:
            self.click(button)
        self.waitUntil(lambda: section.isSettled)
        self.assertFalse(section.feedback.isWarning, section.feedback.message)

    def reopenScene(self) -> None:
        """Save the scene as a bundle, close it, and load the bundle from another place."""
        self.assertTrue(slicer.util.saveScene(str(self.folder / "saved.mrb")))
        slicer.mrmlScene.Clear()
        self.settle()
        slicer.util.loadScene(str((self.folder / "saved.mrb").replace(self.folder / "moved.mrb")))
        self.settle()

    def _record(self, *exception: Any) -> None:
        self._exceptions.append("".join(traceback.format_exception(*exception)))
