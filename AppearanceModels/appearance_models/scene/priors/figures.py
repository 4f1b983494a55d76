"""The figures of a prior that are no plot: the tuning, the paper's overlaps and table, and subjects side by side."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import slicer

from ...prior.criteria_table import CriteriaTable, criteria_table
from ...reports.drawing import Drawing
from ...reports.paper_figures import criteria_drawing, overlaps_drawing
from ...reports.prior_export import export
from ...reports.tuning_figure import tuning_drawing, values_at
from ...runtime.progress import Steps
from ..cache import cached, recall, remember
from ..colouring import discard_coloured
from ..state import OUTPUT, References, State, Value
from .choice import MODULE
from .mode_map import write_modes
from .tuning import Tuning

SIDE_BY_SIDE = 4


class Figures(State):
    """`shown` is ``tuning``, ``overlaps``, ``criteria`` or empty. `models` show the subjects from the index `first`."""

    section = "figures"
    module = MODULE
    shown = Value("")
    first = Value(0)
    models = References()

    def __init__(self, tuning: Tuning) -> None:
        super().__init__(tuning.scene)
        self.tuning, self.priors = tuning, tuning.priors

    def drawing(self) -> Drawing | None:
        """The shown figure, if there is what it needs. The same object until it changes."""
        if self.priors.chosen is None:
            return None
        inputs = self.priors.model, self.shown, recall(self.priors.chosen, "criteria")
        return cached(self.priors.chosen, "drawing", inputs, self._draw)

    def choose_at(self, x: float, y: float) -> None:
        """Take the J and beta at a point of the heat map."""
        found = self.priors.model.tuning
        if self.shown == "tuning" and found and (values := values_at(found, x, y)):
            self.priors.tune(*values)

    def comparing_criteria(self) -> Callable[..., Steps[CriteriaTable]]:
        return partial(criteria_table, self.priors.model, self.tuning.subject_index)

    def keep_criteria(self, node: slicer.vtkMRMLTextNode, table: CriteriaTable) -> None:
        remember(node, "criteria", table)
        self.shown = "criteria"

    def exporting(self, folder: Path) -> Callable[..., Steps[list[Path]]]:
        return partial(export, self.priors.model, folder)

    @property
    def subject_indices(self) -> range:
        count = len(self.priors.model.subjects)
        first = max(min(self.first, count - SIDE_BY_SIDE), 0)
        return range(first, min(first + SIDE_BY_SIDE, count))

    def show_subjects(self, views: Sequence[slicer.vtkMRMLViewNode]) -> np.ndarray:
        """One in each view, all moved to the reference's centre so that one camera suits them. Returns their points."""
        prior, models, smoothed, points = self.priors.model, self.models, not self.tuning.unsmoothed, []
        if len(models) != len(self.subject_indices):
            self.hide_subjects()
            self.models = models = [self.scene.AddNewNodeByClass("vtkMRMLModelNode") for _ in self.subject_indices]
        for index, model, view in zip(self.subject_indices, models, views, strict=True):
            surface = prior.surface(index)
            shift = prior.reference.centre - surface.centre
            points.append(surface.vertices + shift)
            if recall(model, "drawn") != (wanted := (prior.grouping, index, smoothed)):
                model.SetName(prior.subjects[index].name)
                model.SetAttribute(OUTPUT, "true")
                write_modes(model, prior, index, self.tuning.entries, smoothed, shift)
                display = model.GetDisplayNode()
                display.SetViewNodeIDs([view.GetID()])
                slicer.vtkSlicerColorLogic.GetColorLegendDisplayNode(display).SetVisibility(False)
                remember(model, "drawn", wanted)
        return np.vstack(points)

    def hide_subjects(self) -> None:
        for model in self.models:
            discard_coloured(model)

    def _draw(self) -> Drawing | None:
        prior, criteria = self.priors.model, recall(self.priors.chosen, "criteria")
        if self.shown == "tuning" and prior.tuning:
            return tuning_drawing(prior.tuning, prior.j, prior.settings.beta)
        if self.shown == "criteria" and criteria:
            return criteria_drawing(criteria)
        return overlaps_drawing(prior, self.tuning.entries) if self.shown == "overlaps" else None
