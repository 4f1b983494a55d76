"""Inspecting one segmentation with the chosen prior, and refining it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import slicer

from ...cohort.structures import choose
from ...errors import InputError
from ...formats.scene import INSPECTION_FORMAT
from ...imaging.segmentation import Segment
from ...inspection.inspecting import Inspection
from ...reports.curves import Plot
from ...reports.pictures import suspicion_colors
from ...runtime.progress import Steps
from ...settings import ScanSettings
from ..colouring import Scale, colour_by
from ..inputs import read_scan, read_segment, segment_labels
from ..outputs import add_segmentation, add_segments, write_scalars, write_surface
from ..pairing import choose_scan, outline_nodes, scan_of
from ..plots import write_plot
from ..state import Reference, References, State, Value
from ..stored import Stored
from ..text import _
from .choice import MODULE, Priors
from .plots import distance_plot, region_plot
from .tasks import inspecting, leaving_out, refining

INSPECTIONS = Stored(INSPECTION_FORMAT)

LEFT_OUT = "AppearanceModels.LeftOut"  # On a scan: the subject that must play no part in judging it.

_IN, _RIGHT, _OUT = (0.1, 0.3, 0.9), (0.92, 0.92, 0.92), (0.9, 0.1, 0.1)
_SEPARATOR = "|"
_REFINED = "AppearanceModels.Refined"


class Review(State):
    """`outline` is a segmentation, label map or model, and `segment` one of the keys of `segment_choices`.

    `region` is an index into the inspection's regions, or -1. `stale` says that an input has changed since,
    and `prior` is the prior that was used.
    """

    section = "review"
    module = MODULE
    outline = Reference()
    segment = Value("")
    settings = Value(ScanSettings())
    map = Value("suspicion")
    region = Value(-1)
    stale = Value(False)
    noticed = References()
    prior = Reference()
    result = Reference()
    model = Reference()
    chart = Reference()

    def __init__(self, priors: Priors) -> None:
        super().__init__(priors.scene)
        self.priors = priors

    @property
    def scan(self) -> Any:
        """The outline's volume node, or None."""
        return scan_of(self.outline) if self.outline else None

    @property
    def segment_ids(self) -> list[str]:
        """Empty unless the chosen segments all exist."""
        ids = self.segment.split(_SEPARATOR)
        return ids if self.outline and set(ids) <= segment_labels(self.outline).keys() else []

    @property
    def inspection(self) -> Inspection | None:
        """The last result, for as long as its prior is chosen and its segment exists."""
        is_current = self.result and self.prior and self.prior is self.priors.chosen and self.segment_ids
        return INSPECTIONS.get(self.result) if is_current else None

    def segment_choices(self) -> dict[str, str]:
        """Names by key. A structure that the prior makes of several segments is offered as one."""
        labels = segment_labels(self.outline) if self.outline else {}
        together = self._structure_ids()
        union = {_SEPARATOR.join(together): " + ".join(labels[each].name for each in together)} if together else {}
        return union | {each: label.name for each, label in labels.items()}

    def choose(self, outline: slicer.vtkMRMLDisplayableNode | None, segment: str | None = None) -> None:
        """By default, the segment that is the prior's structure."""
        self.forget()
        self.outline, self.noticed = outline, outline_nodes(self.scene)
        self.segment = segment or _SEPARATOR.join(self._structure_ids())

    def choose_scan(self, scan: slicer.vtkMRMLScalarVolumeNode | None) -> None:
        self.forget()
        choose_scan(self.outline, scan)

    def follow_scene(self) -> None:
        """Drop a result whose prior or segment is gone, and turn to a new prior's structure.

        Unless a result is showing, turn to a newly loaded outline too.
        """
        if self.result and not self.inspection:
            self.forget()
        if self.prior is not self.priors.chosen:
            self.prior, self.segment = self.priors.chosen, _SEPARATOR.join(self._structure_ids()) or self.segment
        noticed = self.noticed
        if new := [node for node in outline_nodes(self.scene) if node not in noticed]:
            self.noticed = noticed + new
        if new and not self.result:
            self.choose(new[-1])
        elif not self.segment_ids:
            self.segment = _SEPARATOR.join(self._structure_ids())

    def hide(self) -> None:
        if self.model:
            self.model.SetDisplayVisibility(False)

    def forget(self) -> None:
        self.discard("result", "model")
        self.region, self.stale = -1, False
        if self.chart:
            write_plot(self.chart, Plot("", "", "", ()))

    def inspecting(self) -> Callable[..., Steps[Inspection]]:
        return self._task(inspecting)

    def keep(self, inspection: Inspection) -> None:
        """Show a result, with its worst region chosen."""
        self.forget()
        INSPECTIONS.put(self.output("result", "vtkMRMLTextNode", _("Inspection")), inspection)
        self._make_way()
        self.choose_map(self.map)
        self.choose_region(0 if inspection.regions else -1)

    def choose_map(self, name: str) -> None:
        """Colour the outline by ``suspicion``, or by the ``distance`` that it lies outside the probable boundary."""
        self.map, inspection = name, INSPECTIONS.get(self.result)
        model = self.output("model", "vtkMRMLModelNode", _("Inspection map"))
        write_surface(model, inspection.surface)
        write_scalars(model, "suspicion", inspection.suspicion)
        write_scalars(model, "distance", -inspection.distance)
        reach = max(float(np.abs(inspection.distance).max()), 2 * inspection.tolerance)
        scales = {
            "suspicion": Scale.ramp(_("Suspicion"), 0, 1, suspicion_colors(np.linspace(0, 1, 9)).tolist()),
            "distance": Scale.ramp(_("Too far out (mm)"), -reach, reach, [_IN, _RIGHT, _OUT]),
        }
        colour_by(model, name, scales[name])
        model.SetDisplayVisibility(True)

    def choose_region(self, index: int) -> None:
        self.region, inspection = index, INSPECTIONS.get(self.result)
        plot = region_plot(inspection, index) if index >= 0 else distance_plot(inspection)
        write_plot(self.output("chart", "vtkMRMLPlotChartNode", _("Inspection plot")), plot)

    def viewpoint(self) -> tuple[np.ndarray, np.ndarray | None]:
        """The point (3,) to take the slices through, midway in the chosen region's error, and the side to look from."""
        inspection = INSPECTIONS.get(self.result)
        if self.region < 0:
            return inspection.surface.centre, None
        region = inspection.regions[self.region]
        normal = inspection.surface.normals[
            np.linalg.norm(inspection.surface.vertices - region.position, axis=1).argmin()
        ]
        return region.position + normal * region.distance / 2, normal

    def refining(self, region: int | None) -> Callable[..., Steps[tuple[Segment, Inspection]]]:
        return self._task(refining, region)

    def keep_refined(self, segment: Segment, inspection: Inspection) -> None:
        """Add the result as a new segment, in a segmentation of refined ones, and go on with that. Nothing is lost."""
        source, scan = self.outline, self.scan
        name = segment.label.name if source.GetAttribute(_REFINED) else _("{} refined").format(segment.label.name)
        segment = replace(segment, label=replace(segment.label, name=self.scene.GenerateUniqueName(name)))
        if source.GetAttribute(_REFINED) and source.GetParentTransformNode() is None:
            target = source
            target.GetDisplayNode().SetAllSegmentsVisibility(False)
            add_segments(target, [segment], scan)
        else:
            target = add_segmentation(scan, [segment], _("{} refined").format(source.GetName()))
            target.SetAttribute(_REFINED, "true")
            choose_scan(target, scan)
        self.choose(target, target.GetSegmentation().GetSegmentIDs()[-1])
        self.keep(inspection)
        self.choose_region(-1)

    def _make_way(self) -> None:
        """The outline must hide neither the map in 3D nor the scan on the slices."""
        self.outline.CreateDefaultDisplayNodes()
        display = self.outline.GetDisplayNode()
        display.SetVisibility3D(False)
        if display.IsA("vtkMRMLSegmentationDisplayNode"):
            display.SetVisibility(True)
            display.SetOpacity2DFill(min(display.GetOpacity2DFill(), 0.1))

    def task(self, left_out: str, function: Callable[..., Any], *arguments: object) -> Callable[..., Steps[Any]]:
        """One of `tasks`, with the chosen prior but without its subject `left_out`."""
        self.prior = self.priors.chosen
        return partial(leaving_out, left_out, function, self.priors.model, self.settings.modality, *arguments)

    def _task(self, function: Callable[..., Any], *arguments: object) -> Callable[..., Steps[Any]]:
        if not self.segment_ids:
            raise InputError(f"{self.outline.GetName()}: has no segment {self.priors.model.label.name!r}. Choose one.")
        scan = read_scan(self.scan)
        segment = read_segment(self.outline, self.segment_ids, scan.grid)
        return self.task(self.scan.GetAttribute(LEFT_OUT), function, scan, segment, *arguments)

    def _structure_ids(self) -> list[str]:
        """The name of a model node says nothing of its structure."""
        labels = segment_labels(self.outline) if self.outline else {}
        if not labels or not self.priors.chosen or self.outline.IsA("vtkMRMLModelNode"):
            return list(labels) if len(labels) == 1 else []
        return [list(labels)[index] for index in choose(self.priors.model.protocol.members, list(labels.values()))]
