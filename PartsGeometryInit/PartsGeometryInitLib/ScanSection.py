"""What the two ways of segmenting a loaded scan share: the choice of scan, start and last stage."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from slicer.i18n import tr as _

from appearance_models.runtime.progress import Steps
from appearance_models.scene.segmenting.results import Results
from appearance_models.scene.segmenting.steps import Stepper
from appearance_models.scene.state import OUTPUT, nodes_of
from AppearanceModelsLib import views
from AppearanceModelsLib.Section import Section
from AppearanceModelsLib.SettingsForm import SettingsForm

from .wording import stages, starts

T = TypeVar("T")


class ScanSection(Section):
    """The .ui file holds ``scanSelector``, and an empty widget ``settings`` for those of `state`."""

    def __init__(self, resources: Path, state: Results | Stepper, results: Results) -> None:
        super().__init__(resources, state)
        self.results, self._runsOn = results, list[Any]()
        labels = {"start": _("Start from:"), "stage": _("Last stage:"), "modality": _("Modality:")}
        self.settings = SettingsForm(self, self.ui.settings, state, "settings", labels, starts() | stages())
        self.bind(self.ui.scanSelector, results, "scan")
        self.on(self.ui.scanSelector, "currentNodeChanged(vtkMRMLNode*)", self._showScan)

    @property
    def needs(self) -> list[tuple[object, str]]:
        """Those of every button that starts work on the scan."""
        hasModel = (self.results.models.chosen, _("Choose a model above."))
        return [self.idle, hasModel, (self.results.scan, _("Load or choose the scan to segment."))]

    def choices(self) -> list[Any]:
        """The model, the scan, and whatever else a run depends on. A change cancels the run, and ends its message."""
        return [self.results.models.chosen, self.results.scan]

    def refresh(self) -> None:
        volumes = nodes_of(self.results.scene, "vtkMRMLScalarVolumeNode")
        ours = [node.GetID() for node in volumes if node.GetAttribute(OUTPUT)]
        self.ui.scanSelector.sortFilterProxyModel().hiddenNodeIDs = ours
        before, self._runsOn = self._runsOn, self.choices()
        if before != self._runsOn and all(node and node.GetScene() for node in before[:2]):
            self.feedback.say("")
            self.cancel()

    def runOnScan(self, task: Callable[..., Steps[T]], onResult: Callable[[T], object]) -> None:
        self._runsOn = self.choices()
        self.run(task, onResult, [self.results.models.chosen, self.results.scan])

    def _showScan(self) -> None:
        if self.results.scan:
            self.results.show()
            views.showScan(self.results.scan)
