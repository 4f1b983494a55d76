"""Inspecting one segmentation with a model or a prior, and refining it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import slicer

from ...cohort.structures import choose
from ...errors import InputError
from ...formats.scene import INSPECTION_FORMAT
from ...imaging.segmentation import Segmentation
from ...inspection.inspecting import Model
from ...inspection.maps import Inspection
from ...inspection.prior import Prior
from ...reports.pictures import suspicion_colors
from ...runtime.progress import Steps
from ...settings import ScanSettings
from ..colouring import Scale, colour_by
from ..inputs import read_scan, read_segmentation, segment_labels
from ..outputs import add_segmentation, write_scalars, write_surface
from ..pairing import choose_scan, outline_nodes, scan_of
from ..plots import Plot, write_plot
from ..segmenting.models import MODELS
from ..state import Reference, References, State, Value
from ..stored import KIND, Stored
from ..text import _
from .choice import MODULE, PRIORS, Priors
from .plots import distance_plot, region_plot
from .tasks import inspecting, leaving_out, refining

INSPECTIONS = Stored(INSPECTION_FORMAT)

LEFT_OUT = "AppearanceModels.LeftOut"  # On a scan: the subject that must play no part in judging it.

_IN, _RIGHT, _OUT = (0.1, 0.3, 0.9), (0.92, 0.92, 0.92), (0.9, 0.1, 0.1)
_SEPARATOR, ALL = "|", "*"


class Review(State):
    """`outline` is a segmentation, label map or model, and `segment` one of the keys of `segment_choices`.

    `chosen` is the model or prior that the user has picked here; by default it is the panel's prior, or else the newest
    model. `prior` is the one that gave the result. `region` is an index into its findings, or -1, and `stale` says that
    an input has changed since.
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
    chosen = Reference()
    followed = Reference()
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
    def judge_node(self) -> Any:
        return self.chosen or self.priors.chosen or next(reversed(MODELS.nodes(self.scene)), None)

    @property
    def judge(self) -> Model:
        node = self.judge_node
        if node is self.priors.chosen:
            return self.priors.model
        return (MODELS if node.GetAttribute(KIND) == MODELS.format.name else PRIORS).get(node)

    def judge_choices(self) -> dict[str, str]:
        """Names by node ID."""
        return {node.GetID(): node.GetName() for node in MODELS.nodes(self.scene) + PRIORS.nodes(self.scene)}

    @property
    def segment_ids(self) -> list[str]:
        """Empty unless the chosen segments all exist."""
        labels = segment_labels(self.outline) if self.outline else {}
        ids = list(labels) if self.segment == ALL else self.segment.split(_SEPARATOR)
        return ids if set(ids) <= labels.keys() else []

    @property
    def inspection(self) -> Inspection | None:
        """The last result, for as long as its model is chosen and its segment exists."""
        is_current = self.result and self.prior and self.prior is self.judge_node and self.segment_ids
        return INSPECTIONS.get(self.result) if is_current else None

    def segment_choices(self) -> dict[str, str]:
        """Names by key. A structure that a prior makes of several segments is offered as one."""
        labels, usual = segment_labels(self.outline) if self.outline else {}, self._usual_choice()
        if usual == ALL:
            return {ALL: _("All of the model's structures")} | {each: label.name for each, label in labels.items()}
        together = {usual: " + ".join(labels[each].name for each in usual.split(_SEPARATOR))} if usual else {}
        return together | {each: label.name for each, label in labels.items()}

    def choose(self, outline: slicer.vtkMRMLDisplayableNode | None, segment: str | None = None) -> None:
        """By default, the segment that is the prior's structure."""
        self.forget()
        self.outline, self.noticed = outline, outline_nodes(self.scene)
        self.segment = segment or self._usual_choice()

    def choose_scan(self, scan: slicer.vtkMRMLScalarVolumeNode | None) -> None:
        self.forget()
        choose_scan(self.outline, scan)

    def follow_scene(self) -> None:
        """Drop a result whose prior or segment is gone, and turn to a new prior's structure.

        Unless a result is showing, turn to a newly loaded outline too.
        """
        if self.followed is not self.priors.chosen:
            self.followed, self.chosen = self.priors.chosen, None
        if self.result and not self.inspection:
            self.forget()
        if self.prior is not self.judge_node:
            self.prior, self.segment = self.judge_node, self._usual_choice() or self.segment
        noticed = self.noticed
        if new := [node for node in outline_nodes(self.scene) if node not in noticed]:
            self.noticed = noticed + new
        if new and not self.result:
            self.choose(new[-1])
        elif not self.segment_ids:
            self.segment = self._usual_choice()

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
        if inspection.surface is None:
            return
        model = self.output("model", "vtkMRMLModelNode", _("Inspection map"))
        write_surface(model, inspection.surface)
        write_scalars(model, "suspicion", inspection.suspicion)
        write_scalars(model, "distance", -inspection.distance)
        reach = max(float(np.abs(inspection.distance).max()), inspection.surface.spacing)
        scales = {
            "suspicion": Scale.ramp(_("Suspicion"), 0, 1, suspicion_colors(np.linspace(0, 1, 9)).tolist()),
            "distance": Scale.ramp(_("Too far out (mm)"), -reach, reach, [_IN, _RIGHT, _OUT]),
        }
        colour_by(model, name, scales[name])
        model.SetDisplayVisibility(True)

    def choose_region(self, index: int) -> None:
        self.region, inspection = index, INSPECTIONS.get(self.result)
        plot = (
            region_plot(inspection, index)
            if index >= 0 and inspection.regions[index].profile.size
            else distance_plot(inspection)
        )
        write_plot(self.output("chart", "vtkMRMLPlotChartNode", _("Inspection plot")), plot)

    def viewpoint(self) -> tuple[np.ndarray, np.ndarray | None]:
        """The point (3,) to take the slices through, midway in the chosen region's error, and the side to look from."""
        inspection = INSPECTIONS.get(self.result)
        surface, region = inspection.surface, inspection.regions[self.region] if self.region >= 0 else None
        if surface is None or region is None:
            return (surface or read_scan(self.scan).grid).centre, None
        normal = surface.normals[np.linalg.norm(surface.vertices - region.position, axis=1).argmin()]
        return region.position + normal * region.distance / 2 * bool(region.profile.size), normal

    def refining(self, region: int | None) -> Callable[..., Steps[tuple[Segmentation, Inspection]]]:
        return self._task(refining, region)

    def keep_refined(self, mended: Segmentation, inspection: Inspection) -> None:
        """Add the whole result as a new segmentation, and go on with that. The one before stays, as a thin line."""
        source, scan, segment = self.outline, self.scan, self.segment
        name = source.GetName() if _("refined") in source.GetName() else f"{source.GetName()} {_('refined')}"
        target = add_segmentation(scan, mended.segments, name)
        choose_scan(target, scan)
        if source.IsA("vtkMRMLSegmentationNode"):
            source.GetDisplayNode().SetOpacity2DFill(0)
        keys = dict(zip(segment_labels(source), segment_labels(target), strict=False))
        self.choose(target, _SEPARATOR.join(keys.get(each, each) for each in segment.split(_SEPARATOR)))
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
        """One of `tasks`, with the chosen model, or with the prior but without its subject `left_out`."""
        self.prior = self.judge_node
        return partial(leaving_out, left_out, function, self.judge, self.settings.modality, *arguments)

    def _task(self, function: Callable[..., Any], *arguments: object) -> Callable[..., Steps[Any]]:
        if not self.segment_ids:
            raise InputError(f"{self.outline.GetName()}: has no segment of this structure. Choose one.")
        scan, labels = read_scan(self.scan), segment_labels(self.outline)
        names = [] if self.segment == ALL else [labels[each].name for each in self.segment_ids]
        drawn = read_segmentation(self.outline, scan.grid)
        return self.task(self.scan.GetAttribute(LEFT_OUT), function, scan, drawn, names, *arguments)

    def _usual_choice(self) -> str:
        """The name of a model node says nothing of its structure."""
        labels = segment_labels(self.outline) if self.outline else {}
        if not labels or not self.judge_node or self.outline.IsA("vtkMRMLModelNode"):
            return next(iter(labels)) if len(labels) == 1 else ""
        members = judge.protocol.members if isinstance(judge := self.judge, Prior) else judge.labels
        if not isinstance(judge, Prior) and len(members) > 1:
            return ALL
        return _SEPARATOR.join(list(labels)[index] for index in choose(members, list(labels.values())))
