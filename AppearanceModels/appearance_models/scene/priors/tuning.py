"""Exploring a prior: its modes on a surface, in a table and in plots, while J and beta move."""

from collections.abc import Callable
from functools import partial

import numpy as np
import slicer

from ...imaging.volume import Volume
from ...inspection.prior import Prior
from ...runtime.progress import Steps
from ..cache import recall, remember
from ..colouring import Scale, colour_by
from ..inputs import read_points
from ..outputs import add_scan, write_scalars, write_surface, write_table
from ..pairing import scan_nodes
from ..plots import Plot, write_plot
from ..state import OUTPUT, Reference, State, Value
from ..text import _
from . import plots
from .choice import MODULE, Priors
from .tasks import loading_scan

MOST_PROBABLE = -1

_PROBABILITY_COLOURS = ((0.27, 0.2, 0.5), (0.13, 0.6, 0.55), (1.0, 0.9, 0.15))


class Tuning(State):
    """`subject` is a name, or empty for the reference. `mode` is an identity, or `MOST_PROBABLE`."""

    section = "tuning"
    module = MODULE
    subject = Value("")
    mode = Value(MOST_PROBABLE)
    unsmoothed = Value(False)
    plot = Value("modes")
    model = Reference()
    table = Reference()
    chart = Reference()
    point = Reference()
    loaded_scan = Reference()

    def __init__(self, priors: Priors) -> None:
        super().__init__(priors.scene)
        self.priors = priors
        self._drawn: tuple[object, ...] = ()
        self._plotted: tuple[object, ...] = ()

    @property
    def subject_index(self) -> int | None:
        names = [subject.name for subject in self.priors.model.subjects]
        return names.index(self.subject) if self.subject in names else None

    @property
    def mode_index(self) -> int | None:
        """None while the chosen mode is merged into another."""
        identities = [mode.identity for mode in self.priors.model.modes]
        return identities.index(self.mode) if self.mode in identities else None

    @property
    def visible(self) -> bool:
        return self.model is not None and bool(self.model.GetDisplayVisibility())

    def show(self) -> None:
        self.output("model", "vtkMRMLModelNode", _("Prior modes"))
        self.update()
        self._set_visibility(True)

    def hide(self) -> None:
        self._set_visibility(False)

    def update(self) -> bool:
        """Bring the model, the table and the chart up to date, and say whether the model became another surface."""
        prior, before = self.priors.model, recall(self.model, "surface")
        if self._drawn != (wanted := (self.model, prior, self.subject_index, self.mode_index, self.unsmoothed)):
            self._draw(prior)
            write_table(self.output("table", "vtkMRMLTableNode", _("Prior modes table")), mode_columns(prior))
            self._drawn = wanted
        chart = self.output("chart", "vtkMRMLPlotChartNode", _("Prior plot"))
        points = read_points(self.point) if self.point else np.empty((0, 3))
        if self._plotted != (plotted := (chart, wanted, self.plot, points.tolist())):
            write_plot(chart, self._plot(prior, points))
            self._plotted = plotted
        return before not in (None, recall(self.model, "surface"))

    def new_point(self) -> slicer.vtkMRMLMarkupsFiducialNode:
        """An empty list, in which the user places the point whose profile is plotted."""
        point = self.output("point", "vtkMRMLMarkupsFiducialNode", _("Profile point"))
        point.CreateDefaultDisplayNodes()
        point.GetDisplayNode().SetPointLabelsVisibility(False)
        point.RemoveAllControlPoints()
        self.plot = "point"
        return point

    def scan(self) -> slicer.vtkMRMLScalarVolumeNode | None:
        """The scan that the shown surface was taken from, if the scene has it."""
        nodes, name = [*scan_nodes(self.scene), self.loaded_scan], self._scan_name()
        return next((node for node in nodes if node and node.GetName() == name), None)

    def loading_scan(self) -> Callable[..., Steps[tuple[str, Volume]]] | None:
        """A task that reads that scan, if the chosen cohort folder has it."""
        subjects, name = self.priors.subjects, self._scan_name()
        if not subjects.from_folder or not subjects.folder:
            return None
        return next((partial(loading_scan, case) for case in subjects.cases() if case.name == name), None)

    def keep_scan(self, name: str, scan: Volume) -> None:
        self.discard("loaded_scan")
        self.loaded_scan = add_scan(self.scene, scan, name)
        self.loaded_scan.SetName(name)
        self.loaded_scan.SetAttribute(OUTPUT, "true")

    def _scan_name(self) -> str:
        """The reference is the surface of one of the first subjects, and lies in that one's scan."""
        prior = self.priors.model
        centre = prior.surface(self.subject_index).centre
        subjects = prior.subjects if self.subject_index is None else [prior.subjects[self.subject_index]]
        return next((each.name for each in subjects if np.allclose(each.surface.centre, centre, atol=1e-3)), "")

    def _draw(self, prior: Prior) -> None:
        surface, index = prior.surface(self.subject_index), self.mode_index
        if recall(self.model, "surface") is not surface:
            write_surface(self.model, surface)
            remember(self.model, "surface", surface)
        probabilities = prior.probabilities(self.subject_index, not self.unsmoothed)
        if index is None:
            votes = sum(probabilities.take(corner, axis=0) for corner in surface.triangles.T)
            write_scalars(self.model, "Mode", np.argmax(votes, axis=1), per_cell=True)
            names, colours = [mode.name for mode in prior.modes], [mode.color for mode in prior.modes]
            colour_by(self.model, "Mode", Scale.categories("", names, colours))
        else:
            mode = prior.modes[index]
            write_scalars(self.model, "Probability", probabilities[:, index])
            colour_by(self.model, "Probability", Scale.ramp(mode.name, 0, 1, _PROBABILITY_COLOURS))

    def _plot(self, prior: Prior, points: np.ndarray) -> Plot:
        if self.plot == "point" and len(points):
            return plots.point_plot(prior, self.subject_index, points[-1])
        if self.plot == "criterion":
            return plots.criterion_plot(prior, self.subject_index)
        if self.plot == "beta":
            return plots.beta_plot(prior, self.subject_index)
        if self.plot == "j":
            return plots.j_plot(prior)
        return plots.modes_plot(prior, None if self.mode_index is None else self.mode)

    def _set_visibility(self, visible: bool) -> None:
        for node in (self.model, self.point):
            if node:
                node.SetDisplayVisibility(visible)


def mode_columns(prior: Prior) -> dict[str, list]:
    return {
        _("Mode"): [mode.name for mode in prior.modes],
        _("Share of the surface"): [mode.share for mode in prior.modes],
        _("Subjects"): [", ".join(mode.subjects) for mode in prior.modes],
    }
