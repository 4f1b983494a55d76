"""Exploring a prior: its modes on a surface, in a table and in plots, while J and beta move."""

from collections.abc import Callable
from functools import partial

import numpy as np
import slicer

from ...imaging.volume import Volume
from ...inspection.prior import Prior
from ...prior.legend import OTHERS, LegendEntry, legend
from ...reports import prior_plots as plots
from ...reports.curves import Plot
from ...reports.prior_maps import DISAGREEMENT_COLOURS
from ...runtime.progress import Steps
from ..cache import cached, recall, remember
from ..colouring import Scale, colour_by
from ..inputs import read_points
from ..outputs import add_scan, write_scalars, write_surface, write_table
from ..pairing import scan_nodes
from ..plots import write_plot
from ..state import OUTPUT, Reference, State, Value
from ..text import _
from .choice import MODULE, Priors
from .mode_map import write_modes
from .tasks import loading_scan

MOST_PROBABLE, DISAGREEMENT = -1, -2

_IMPROBABLE, _DARK = (0.93, 0.93, 0.93), (0.2, 0.2, 0.2)


class Tuning(State):
    """`subject` is a name, or empty for the reference. `mode` is a legend entry's identity, or else a map above."""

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
    def entries(self) -> tuple[LegendEntry, ...]:
        prior = self.priors.model
        return cached(self.priors.chosen, "legend", prior.grouping, lambda: legend(prior))

    @property
    def entry(self) -> LegendEntry | None:
        """The chosen one. None also while its mode is merged into another, or is negligible."""
        mode = self.mode
        return next((each for each in self.entries if each.identity == mode), None)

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
        if self._drawn != (wanted := (self.model, prior.grouping, self.subject_index, self.mode, self.unsmoothed)):
            self._draw(prior)
            write_table(self.output("table", "vtkMRMLTableNode", _("Prior modes table")), mode_columns(self.entries))
            self._drawn = wanted
        self.update_plot()
        return before not in (None, recall(self.model, "surface"))

    def update_plot(self) -> None:
        prior, chart = self.priors.model, self.output("chart", "vtkMRMLPlotChartNode", _("Prior plot"))
        points = read_points(self.point) if self.point else np.empty((0, 3))
        source = prior if self.plot == "j" else prior.grouping
        if self._plotted != (plotted := (chart, source, self.subject, self.mode, self.plot, points.tolist())):
            write_plot(chart, self._plot(prior, points))
            self._plotted = plotted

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
        """A task that reads that scan, if a chosen folder has it."""
        cases, name = self.priors.subjects.file_cases(), self._scan_name()
        return next((partial(loading_scan, case) for case in cases if case.name == name), None)

    def keep_scan(self, name: str, scan: Volume) -> None:
        self.discard("loaded_scan")
        self.loaded_scan = add_scan(self.scene, scan, name)
        self.loaded_scan.SetName(name)
        self.loaded_scan.SetAttribute(OUTPUT, "true")

    def _scan_name(self) -> str:
        """The reference is the surface of one of the first subjects, and lies in that one's scan."""
        prior = self.priors.model
        index = prior.reference_subject if self.subject_index is None else self.subject_index
        return "" if index is None else prior.subjects[index].name

    def _draw(self, prior: Prior) -> None:
        subject, entry = self.subject_index, self.entry
        surface, smoothed = prior.surface(subject), not self.unsmoothed
        remember(self.model, "surface", surface)
        if self.mode == DISAGREEMENT:
            places = slice(None) if subject is None else prior.subjects[subject].correspondence.to_reference
            name, values = "Disagreement", (prior if smoothed else prior.tuned(prior.j, 0)).disagreement()[places]
            scale = Scale.ramp(_("Disagreement"), 0, 1, DISAGREEMENT_COLOURS)
        elif entry:
            name, values = "Probability", prior.probabilities(subject, smoothed)[:, entry.members].sum(axis=1)
            scale = Scale.ramp(entry.name, 0, 1, (_IMPROBABLE, _DARK if entry.identity == OTHERS else entry.color))
        else:
            write_modes(self.model, prior, subject, self.entries, smoothed)
            return
        write_surface(self.model, surface)
        write_scalars(self.model, name, values)
        colour_by(self.model, name, scale)

    def _plot(self, prior: Prior, points: np.ndarray) -> Plot:
        if self.plot == "point" and len(points):
            return plots.point_plot(prior, self.subject_index, points[-1])
        if self.plot == "criterion":
            return plots.criterion_plot(prior, self.subject_index)
        if self.plot == "beta":
            return plots.beta_plot(prior, self.subject_index)
        if self.plot == "j":
            return plots.j_plot(prior)
        return plots.modes_plot(prior, self.entries, self.entry.identity if self.entry else None)

    def _set_visibility(self, visible: bool) -> None:
        for node in (self.model, self.point):
            if node:
                node.SetDisplayVisibility(visible)


def mode_columns(entries: tuple[LegendEntry, ...]) -> dict[str, list]:
    return {
        _("Mode"): [each.name for each in entries],
        _("Share of the surface"): [each.share for each in entries],
        _("Looks"): [each.description for each in entries],
        _("Subjects"): [", ".join(each.subjects) for each in entries],
    }
