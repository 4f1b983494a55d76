"""A toolbar that goes along into Segment Editor: the verdict, and the way back."""

from collections.abc import Callable

import qt
import slicer
from slicer.i18n import tr as _

from .bindings import connect
from .Section import Section


class EditorBar:
    """`module` is the one that the `section` is in."""

    def __init__(self, section: Section, module: str) -> None:
        self._section, self.module = section, module
        self.bar, self.label = qt.QToolBar(_("Verdict")), qt.QLabel()
        self.bar.objectName = f"{module}{section.widget.objectName}ToolBar"
        self.bar.toggleViewAction().visible = False
        self.label.textFormat = qt.Qt.PlainText
        self.label.setSizePolicy(qt.QSizePolicy.Expanding, qt.QSizePolicy.Preferred)
        self.backAction = self.add(_("Done editing"), _("Go back to the findings. Your edits are kept."), self.goBack)
        self.bar.addSeparator()
        self.bar.addWidget(self.label)
        if window := slicer.util.mainWindow():  # Slicer's generic tests run without one.
            window.addToolBar(qt.Qt.BottomToolBarArea, self.bar)
            connect(window.moduleSelector(), "moduleSelected(QString)", self._onModuleSelected)
        self.bar.hide()

    def add(self, text: str, toolTip: str, do: Callable[[], object]) -> qt.QAction:
        action = qt.QAction(text, self.bar)
        action.toolTip = toolTip
        self.bar.insertAction(next((each for each in self.bar.actions() if each.isSeparator()), None), action)
        self._section.on(action, "triggered()", do)
        return action

    def show(self, outline: slicer.vtkMRMLDisplayableNode | None, verdict: str = "") -> None:
        """While Segment Editor is open on the outline."""
        isEditing = outline is not None and slicer.util.selectedModule() == "SegmentEditor"
        self.bar.visible = (
            isEditing and slicer.util.getModuleWidget("SegmentEditor").editor.segmentationNode() is outline
        )
        self.label.text = verdict

    def goBack(self) -> None:
        if slicer.util.selectedModule() != self.module:
            slicer.util.selectModule(self.module)
            self._section.reveal()

    def cleanup(self) -> None:
        if window := slicer.util.mainWindow():
            window.moduleSelector().disconnect("moduleSelected(QString)", self._onModuleSelected)
            window.removeToolBar(self.bar)
        self.bar.deleteLater()

    def _onModuleSelected(self, name: str) -> None:
        self._section.scheduleRefresh()
