"""One click on a structure, where the search has failed."""

from collections.abc import Callable, Sequence

import numpy as np
import qt
import slicer
from slicer.i18n import tr as _

from appearance_models.scene.inputs import read_points

from .bindings import setChoices
from .Section import Section, loadInto


class Rescue:
    """Fills an empty widget of a section. `onPoint` gets the LPS point (3,), and the index of the structure."""

    uiFile = "AppearanceModelsRescue.ui"

    def __init__(self, section: Section, container: qt.QWidget, onPoint: Callable[[np.ndarray, int], None]) -> None:
        self.ui = loadInto(container, self.uiFile)
        self.points: slicer.vtkMRMLMarkupsFiducialNode | None = None
        self._section, self._container, self._onPoint = section, container, onPoint
        section.onClick(self.ui.pointButton, lambda: self._start() if self.ui.pointButton.checked else self.stop())

    def refresh(self, structures: Sequence[str]) -> None:
        """With no structures, it is not offered."""
        self._container.visible = bool(structures)
        setChoices(self.ui.structureBox, [(name, index) for index, name in enumerate(structures)])
        self._section.require(self.ui.pointButton, self._section.idle)
        interaction = slicer.app.applicationLogic().GetInteractionNode()
        placed = read_points(self.points) if self.points and self.points.GetNumberOfDefinedControlPoints() else None
        if placed is not None or not structures or interaction.GetCurrentInteractionMode() != interaction.Place:
            self.stop()
        if placed is not None and structures:
            self._onPoint(placed[0], self.ui.structureBox.currentIndex)
        elif self.points:
            self._section.watch(self.points, self.points.PointPositionDefinedEvent)
            self._section.watch(interaction, interaction.InteractionModeChangedEvent)

    def stop(self) -> None:
        points, self.points, self.ui.pointButton.checked = self.points, None, False
        if points and points.GetScene():
            slicer.app.applicationLogic().GetInteractionNode().SwitchToViewTransformMode()
            points.GetScene().RemoveNode(points)
            self._section.feedback.say("")

    def _start(self) -> None:
        self.points = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLMarkupsFiducialNode", _("Structure"))
        self.points.CreateDefaultDisplayNodes()
        self.points.GetDisplayNode().SetPointLabelsVisibility(False)
        slicer.modules.markups.logic().SetActiveList(self.points)
        slicer.modules.markups.logic().StartPlaceMode(False)
        self._section.feedback.say(
            _("Click near the middle of {name}, in any slice.").format(name=self.ui.structureBox.currentText)
        )
