"""Segmenting the chosen scan with the chosen model, and what each result says about its structures."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import slicer
from vtkmodules.vtkCommonCore import reference

from ...imaging.content import reaches_edge
from ...imaging.grid import Grid
from ...imaging.segmentation import Segment
from ...inspection.edits import middle_of
from ...runtime.progress import Steps
from ...segmentation.export import measurements
from ...segmentation.location import Location
from ...segmentation.segmenting import Result, segment
from ...segmentation.settings import SegmentSettings
from ...tuned import DOUBTFUL
from ...worklist.judging import segmenting_near
from ..cache import cached
from ..frames import grid_in_world
from ..inputs import read_scan, read_segmentation, reference_grid, version_of
from ..outputs import add_scan, add_segmentation, write_table
from ..pairing import choose_scan, scan_nodes, scan_of
from ..state import LISTED, OUTPUT, UNACCEPTED, Reference, References, State, Value
from ..text import _
from .models import MODULE, Models

_CONFIDENCE, _TABLE = "AppearanceModels.Confidence", "AppearanceModels.Volumes"


@dataclass(frozen=True, eq=False)
class ResultSegment:
    """One segment of a result as it is now, the confidence that it was made with, and whether the scan cuts it."""

    segment_id: str
    segment: Segment
    confidence: float
    is_cut: bool

    @cached_property
    def millilitres(self) -> float:
        return self.segment.volume / 1000

    @property
    def doubtful(self) -> bool:
        return self.confidence < DOUBTFUL

    @property
    def middle(self) -> np.ndarray:
        return middle_of(self.segment)


class Results(State):
    """Each run adds a segmentation to `made`, so that no edit is ever overwritten."""

    section = "results"
    module = MODULE
    scan = Reference()
    settings = Value(SegmentSettings())
    with_probabilities = Value(False)
    made = References()
    noticed = References()

    def __init__(self, models: Models) -> None:
        super().__init__(models.scene)
        self.models = models

    @property
    def segmentation(self) -> slicer.vtkMRMLSegmentationNode | None:
        """The chosen scan's latest result."""
        return next((node for node in reversed(self.made) if self.scan and scan_of(node) is self.scan), None)

    def follow_scene(self) -> bool:
        """Turn to a newly loaded scan, if there is one."""
        noticed = self.noticed
        if new := [node for node in scan_nodes(self.scene) if node not in noticed]:
            self.noticed = noticed + new
        if new := [node for node in new if not node.GetAttribute(LISTED)]:
            self.scan = new[-1]
            self.show()
        return bool(new)

    def segmenting(self, settings: SegmentSettings, location: Location | None = None) -> Callable[..., Steps[Result]]:
        return partial(segment, self.models.model, read_scan(self.scan), settings, location)

    def segmenting_near(self, point: np.ndarray, structure: int) -> Callable[..., Steps[Result]]:
        """From one LPS point (3,) in the model's structure of that index."""
        return partial(segmenting_near, self.models.model, read_scan(self.scan), self.settings, point, structure)

    def keep(self, result: Result, note: str = "") -> None:
        """Add the segments, their table node and, if wanted, their probabilities. A `note` goes into their names."""
        name = _("{scan} segmentation").format(scan=self.scan.GetName()) + (f" ({note})" if note else "")
        tags = {each.name: _tags(each.confidence) for each in measurements(result)}
        node = add_segmentation(self.scan, result.segmentation.segments, name, tags)
        choose_scan(node, self.scan)
        node.SetAttribute(UNACCEPTED, "true")
        self.made = [*self.made, node]
        table = self.scene.AddNewNodeByClass("vtkMRMLTableNode", _("{name} volumes").format(name=node.GetName()))
        node.SetNodeReferenceID(_TABLE, table.GetID())
        if self.with_probabilities:
            self._add_probabilities(result, node.GetName())
        self.segments()
        self.show()

    def segments(self) -> list[ResultSegment]:
        """Of the latest result: the same object until it is edited, and then its table node is brought up to date."""
        node = self.segmentation
        return cached(node, "segments", version_of(node), partial(_measure, node)) if node else []

    def show_in_3d(self) -> None:
        if node := self.segmentation:
            node.CreateClosedSurfaceRepresentation()

    def show(self) -> None:
        """The latest result alone, as those of other runs and other scans lie in the same place."""
        latest = self.segmentation
        for node in self.made:
            node.SetDisplayVisibility(node is latest)

    def hide(self) -> None:
        for node in self.made:
            node.SetDisplayVisibility(False)

    def _add_probabilities(self, result: Result, name: str) -> None:
        hierarchy = self.scene.GetSubjectHierarchyNode()
        folder = hierarchy.CreateFolderItem(hierarchy.GetSceneItemID(), _("{name} probabilities").format(name=name))
        for found, probability in zip(result.segmentation.segments, result.probabilities, strict=True):
            if probability.array.size:
                node = add_scan(self.scene, probability, _("{name} probability").format(name=found.label.name))
                node.SetAttribute(OUTPUT, "true")
                node.GetDisplayNode().AutoWindowLevelOff()
                node.GetDisplayNode().SetWindowLevelMinMax(0, 1)
                hierarchy.CreateItem(folder, node)


def _tags(confidence: float) -> dict[str, str]:
    """A doubtful segment gets Segment Editor's flag."""
    logic = slicer.vtkSlicerSegmentationsModuleLogic
    status = logic.GetSegmentStatusAsMachineReadableString(logic.Flagged if confidence < DOUBTFUL else logic.NotStarted)
    return {_CONFIDENCE: repr(confidence), logic.GetStatusTagName(): status}


def _grid(node: slicer.vtkMRMLSegmentationNode) -> Grid:
    grid = reference_grid(node)
    assert grid, "`add_segmentation` gives it one"
    return grid_in_world(grid, node)


def _measure(node: slicer.vtkMRMLSegmentationNode) -> list[ResultSegment]:
    """The doubtful come first. A segment that the user has added has no confidence, and is left out."""
    segmentation, confidence, grid = node.GetSegmentation(), reference(""), _grid(node)
    segments = [
        ResultSegment(key, found, float(confidence.get()), reaches_edge(found, grid))
        for key, found in zip(segmentation.GetSegmentIDs(), read_segmentation(node, grid).segments, strict=True)
        if segmentation.GetSegment(key).GetTag(_CONFIDENCE, confidence)
    ]
    segments.sort(key=lambda each: not each.doubtful)
    if table := node.GetNodeReference(_TABLE):
        write_table(table, _columns(segments))
    return segments


def _columns(segments: list[ResultSegment]) -> dict[str, list]:
    return {
        _("Structure"): [each.segment.label.name for each in segments],
        _("Volume (mL)"): [each.millilitres for each in segments],
        _("Confidence"): [each.confidence for each in segments],
        _("Doubtful"): [_("yes") if each.doubtful else _("no") for each in segments],
        _("Cut by the scan"): [_("yes") if each.is_cut else "" for each in segments],
    }
