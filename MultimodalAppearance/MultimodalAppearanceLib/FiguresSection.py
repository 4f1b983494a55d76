"""The paper's figures on the user's prior, and exporting it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import qt
import slicer
from slicer.i18n import tr as _

from appearance_models.prior.criteria_table import CriteriaTable
from appearance_models.scene.priors.figures import SIDE_BY_SIDE, Figures
from AppearanceModelsLib import layouts, views
from AppearanceModelsLib.Section import Section

from .FigureWindow import FigureWindow

_NAME_CORNER, _SUBJECT_GROUP = 2, 52  # Upper left. Cameras are linked within a view group.


class FiguresSection(Section):
    uiFile = "MultimodalAppearanceFigures.ui"

    def __init__(self, resources: Path, figures: Figures, onShow: Callable[[], None]) -> None:
        super().__init__(resources, figures)
        self.figures, self.priors, self._onShow = figures, figures.priors, onShow
        self.window, self._isActive, ui = FigureWindow(), True, self.ui
        self.window.canvas.onClick = lambda x, y: self.act(lambda: figures.choose_at(x, y))
        self._buttons = {"tuning": ui.heatMapButton, "overlaps": ui.overlapsButton, "criteria": ui.criteriaButton}
        for name, button in self._buttons.items():
            self.onClick(button, partial(self._toggle, name))
        self.onClick(ui.subjectsButton, lambda: self.closeSubjects() if figures.models else self._openSubjects())
        self.onClick(ui.previousButton, lambda: self._turn(-SIDE_BY_SIDE))
        self.onClick(ui.nextButton, lambda: self._turn(SIDE_BY_SIDE))
        self.onClick(ui.exportButton, self._export)
        self.addObserver(
            slicer.app.layoutManager().layoutLogic().GetLayoutNode(), "ModifiedEvent", self.scheduleRefresh
        )

    def cleanup(self) -> None:
        super().cleanup()
        self.window.remove()

    def setActive(self, isActive: bool) -> None:
        """The figure goes while another module is open."""
        self._isActive = isActive
        self.scheduleRefresh()

    def refresh(self) -> None:
        figures, ui, chosen = self.figures, self.ui, self.priors.chosen
        self.watch(chosen)
        drawing, hasPrior = figures.drawing(), (chosen, _("Choose or build a prior first."))
        self.window.show(drawing if self._isActive else None)
        for name, button in self._buttons.items():
            button.checked = drawing is not None and figures.shown == name
        self.require(ui.heatMapButton, hasPrior, (chosen and self.priors.model.tuning, _("Press Tune first.")))
        self.require(ui.overlapsButton, hasPrior)
        self.require(ui.subjectsButton, hasPrior)
        self.require(ui.criteriaButton, self.idle, hasPrior)
        self.require(ui.exportButton, self.idle, hasPrior)
        if not chosen or not layouts.shownSubjects():
            figures.hide_subjects()
        elif figures.models:
            self._showSubjects()
        isOpen = ui.subjectsButton.checked = bool(figures.models)
        ui.previousButton.enabled = isOpen and figures.subject_indices.start > 0
        ui.nextButton.enabled = isOpen and figures.subject_indices.stop < len(self.priors.model.subjects)

    def present(self, name: str) -> None:
        """Show a figure. The slices make room for it, unless the user is watching them."""
        self.figures.shown = name
        if self.figures.tuning.visible:
            layouts.show(0, self.figures.tuning.chart)

    def closeSubjects(self) -> None:
        if self.figures.models:
            self.figures.hide_subjects()
            layouts.leave()

    def _toggle(self, name: str) -> None:
        if self.figures.shown == name and self.figures.drawing():
            self.figures.shown = ""
            if not self.figures.models:
                layouts.leave()
        elif name == "criteria":
            node = self.priors.chosen
            self.run(self.figures.comparing_criteria(), lambda table: self._keepCriteria(node, table), [node])
        else:
            self.present(name)

    def _keepCriteria(self, node: slicer.vtkMRMLTextNode, table: CriteriaTable) -> None:
        self.figures.keep_criteria(node, table)
        self.present("criteria")

    def _openSubjects(self) -> None:
        self._onShow()
        self.figures.shown = ""
        views.frame(self._showSubjects(), np.array([-0.35, -1, 0.35]))

    def _showSubjects(self) -> np.ndarray:
        figures, manager = self.figures, slicer.app.layoutManager()
        figures.tuning.update_plot()
        layouts.show(len(figures.subject_indices), figures.tuning.chart)
        nodes, main = layouts.subjectViews(), slicer.mrmlScene.GetSingletonNode("1", "vtkMRMLViewNode")
        points = figures.show_subjects(nodes)
        for node, model in zip(nodes, figures.models, strict=True):
            node.SetViewGroup(_SUBJECT_GROUP)
            node.SetLinkedControl(True)
            if main:
                node.SetBackgroundColor(main.GetBackgroundColor())
                node.SetBackgroundColor2(main.GetBackgroundColor2())
            corner = manager.viewWidget(node).threeDView().cornerAnnotation()
            corner.SetText(_NAME_CORNER, model.GetName())
            corner.SetMinimumFontSize(14)
            corner.GetTextProperty().SetColor([float(sum(node.GetBackgroundColor2()) < 1.5)] * 3)
        return points

    def _turn(self, step: int) -> None:
        self.figures.first = max(self.figures.subject_indices.start + step, 0)

    def _askFolder(self) -> str:
        return qt.QFileDialog.getExistingDirectory(self.widget, _("Export the prior into a folder"))

    def _export(self) -> None:
        if folder := self._askFolder():
            done = _("Exported. See {path}")
            self.run(self.figures.exporting(Path(folder)), lambda files: self.feedback.say(done.format(path=files[0])))
