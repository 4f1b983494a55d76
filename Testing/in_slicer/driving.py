"""Working through a list as a user does, on a small screen."""

import qt
import slicer

from AppearanceModelsLib.PanelTest import PanelTest


def set_theme(name):
    slicer.app.setStyle(f"{name} Slicer")
    slicer.app.setPalette(slicer.app.style().standardPalette())


class ListTest(PanelTest):
    module = "MultimodalAppearance"

    def setUp(self):
        super().setUp()
        self.window = slicer.util.mainWindow()
        slicer.app.layoutManager().setLayout(slicer.vtkMRMLLayoutNode.SlicerLayoutFourUpView)
        slicer.util.setPythonConsoleVisible(False)
        slicer.util.selectModule(self.module)
        self.window.showNormal()
        self.window.resize(1366, 768)
        self.window.activateWindow()
        self.panel = slicer.util.getModuleWidget(self.module).panel
        self.list = self.panel.worklist
        self.desk, self.case, self.findings = self.list.desk, self.list.case, self.list.findings.ui
        self.addCleanup(set_theme, "Light")

    def start(self, folder):
        self.settle()
        self.list.ui.folderEdit.currentPath = str(folder)
        self.click(self.list.ui.startButton)
        self.awaitCase()

    def awaitCase(self):
        """Until a case is open with its verdict, and with the repair of its finding."""
        section, case = self.list, self.case
        self.waitUntil(
            lambda: (
                section.feedback.isWarning
                or (self.desk.is_deciding and not (section.busy or section.isPausing or next(case.chores(), None)))
            )
        )
        self.assertFalse(section.feedback.isWarning, section.feedback.message)

    def open(self, name):
        row = self.list.table.names.index(name)
        self.list.ui.casesTable.setCurrentCell(row, 0)
        self.list.ui.casesTable.cellClicked(row, 0)
        self.awaitCase()

    def press(self, key):
        """With Ctrl. Qt offers a key to the shortcuts before the widget gets it."""
        self.settle()
        slicer.app.setActiveWindow(self.window)
        target = slicer.app.focusWidget() or self.window
        slicer.app.sendEvent(target, qt.QKeyEvent(qt.QEvent.KeyPress, key, qt.Qt.ControlModifier))
        self.settle()

    def draw(self, segment):
        """Make the segment of that name as given, as Segment Editor's tools do."""
        outline, name = self.case.outline, segment.label.name
        key = outline.GetSegmentation().GetSegmentIdBySegmentName(name) or outline.GetSegmentation().AddEmptySegment(
            "", name
        )
        voxels = segment.on(self.case.volume.grid).astype("uint8")
        slicer.util.updateSegmentBinaryLabelmapFromArray(voxels, outline, key, self.case.scan)

    def clickInSlice(self, point):
        """On an LPS point."""
        widget, place = slicer.app.layoutManager().sliceWidget("Red"), [-point[0], -point[1], point[2]]
        widget.mrmlSliceNode().JumpSliceByCentering(*place)
        slicer.util.forceRenderAllViews()
        x, y = (round(each) for each in widget.sliceView().convertRASToXYZ(place)[:2])
        for button, steps in ((None, 1), ("Left", 0)):
            slicer.util.clickAndDrag(widget, button, (x, y), (x, y), steps)
        self.settle()

    def assertInSight(self, *widgets):
        """Whole, in a window that has not grown, and none over another."""
        self.settle()
        self.assertEqual((self.window.width, self.window.height), (1366, 768))
        boxes = [qt.QRect(each.mapToGlobal(qt.QPoint()), each.size) for each in widgets]
        for index, each in enumerate(widgets):
            self.assertTrue(each.visible and each.visibleRegion().boundingRect() == each.rect, each.objectName)
            self.assertFalse(any(boxes[index].intersects(other) for other in boxes[:index]), each.objectName)

    def assertListIsInSight(self):
        ui = self.findings
        self.assertInSight(
            self.list.ui.casesTable, *self.list.buttons.values(), ui.structuresTable, ui.repairButton, ui.editButton
        )
