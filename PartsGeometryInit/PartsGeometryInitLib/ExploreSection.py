"""What a model has learnt: sliders for its modes, and its detectors with a live choice of parts."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import ctk
import qt
import slicer
from slicer.i18n import tr as _

from appearance_models.scene.inputs import read_points
from appearance_models.scene.segmenting.modes import MOST_MODES, Modes
from AppearanceModelsLib import views
from AppearanceModelsLib.bindings import setRows
from AppearanceModelsLib.Section import Section
from AppearanceModelsLib.SettingsForm import SettingsForm

from .wording import detectorRows


class ExploreSection(Section):
    uiFile = "PartsGeometryInitExplore.ui"

    def __init__(self, resources: Path, modes: Modes, onShow: Callable[[], None]) -> None:
        super().__init__(resources, modes)
        self.modes, self.models, self._onShow = modes, modes.models, onShow
        ui = self.ui
        self.sliders: dict[tuple[str, int], ctk.ctkSliderWidget] = {}
        self._form = qt.QFormLayout(ui.sliders)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._addSliders("shape", _("Shape {}:"), _("A way in which the shapes vary, in standard deviations."))
        self._addSliders(
            "appearance",
            _("Appearance {}:"),
            _("A way in which shape and image vary together, in standard deviations."),
        )
        labels = {"parts": _("Number of parts:"), "part_spacing": _("Part spacing (mm):")}
        self.settings = SettingsForm(self, ui.settings, self.models, "part_settings", labels)
        self.onClick(ui.showBox, lambda: self.present() if ui.showBox.checked else modes.hide())
        self.onClick(ui.resetButton, modes.reset)
        self.on(ui.section, "contentsCollapsed(bool)", lambda: modes.hide() if ui.section.collapsed else self.present())
        self.on(ui.detectorsTable, "itemSelectionChanged()", self._goToPart)

    def refresh(self) -> None:
        modes, ui = self.modes, self.ui
        modes.update()
        self.watch(self.models.node)
        self.watch(self.models.chosen)
        self.watch(modes.figure.surface, slicer.vtkMRMLModelNode.DisplayModifiedEvent)
        ui.controls.visible = self.models.chosen is not None
        if self.models.chosen is None:
            self.feedback.hint(_("Choose or train a model first."))
        elif not ui.section.collapsed:
            model = self.models.model
            self.feedback.hint("\n".join(model.report.warnings))
            self._showSliders()
            ui.showBox.checked = modes.figure.visible
            setRows(ui.detectorsTable, detectorRows(model), ui.detectorsTable.currentRow(), mostRows=8)

    def present(self) -> None:
        """Open the section, and take the views to the model."""
        if self.models.chosen is None:
            return
        self.ui.section.collapsed = False
        self._onShow()
        self.modes.show()
        views.showScan(self.modes.image)
        views.frame(read_points(self.modes.figure.points))

    def _addSliders(self, kind: str, label: str, toolTip: str) -> None:
        for index in range(MOST_MODES):
            slider = self.sliders[kind, index] = ctk.ctkSliderWidget()
            slider.minimum, slider.maximum, slider.singleStep, slider.pageStep, slider.decimals = -3, 3, 0.1, 1, 1
            slider.toolTip = toolTip
            self._form.addRow(label.format(index + 1), slider)
            self.on(slider, "valueChanged(double)", partial(self._move, kind, index))

    def _showSliders(self) -> None:
        counts = self.modes.counts
        for (kind, index), slider in self.sliders.items():
            slider.visible = self._form.labelForField(slider).visible = index < counts[kind]
            slider.value = getattr(self.modes, kind)[index]

    def _move(self, kind: str, index: int) -> None:
        value = self.sliders[kind, index].value
        if not self.modes.figure.visible:
            self.present()
        self.modes.move(kind, index, value)

    def _goToPart(self) -> None:
        if (part := self.ui.detectorsTable.currentRow()) >= 0:
            if not self.modes.figure.visible:
                self.present()
            views.jumpSlices(read_points(self.modes.figure.points)[part])
