"""The boundary search on an outline in the scene, which follows the chosen prior's J and beta."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import slicer

from ...imaging.surface_filling import segment_of
from ...prior.search import BoundaryFit, SearchStart, find_boundary, starting
from ...runtime.progress import Steps
from ..cache import cached, recall, remember
from ..colouring import Scale, colour_by, discard_coloured, make_way
from ..inputs import read_scan, read_segment, segment_labels
from ..outputs import add_segmentation, write_scalars, write_surface
from ..pairing import scan_of, segments_of
from ..state import UNACCEPTED, Reference, State, Value
from ..text import _
from .choice import MODULE, Priors

_INWARDS, _STILL, _OUTWARDS = (0.13, 0.36, 0.75), (0.95, 0.95, 0.95), (0.8, 0.15, 0.12)
_UNLIKELY, _LIKELY, _FOUND = (0.7, 0.3, 0.03), (0.0, 0.5, 0.45), (0.35, 1.0, 0.3)
_MOST_LOG_RATIO = 5
_SHOWN_SAMPLES = 4  # Of displacement: a scale that J and beta do not change.


class BoundarySearch(State):
    """`segment` is a key of the outline's `segment_labels`, or empty for the prior's structure.

    `model` is the outline, coloured by the `map`, and `fitted` the surface that was found, on the slices. What the
    search needs of the scan is not saved with the scene, so a reopened map follows the sliders after the next search.
    """

    section = "boundary"
    module = MODULE
    outline = Reference()
    segment = Value("")
    map = Value("Displacement")
    model = Reference()
    fitted = Reference()

    def __init__(self, priors: Priors) -> None:
        super().__init__(priors.scene)
        self.priors = priors

    @property
    def scan(self) -> Any:
        return scan_of(self.outline)

    @property
    def segment_ids(self) -> list[str]:
        if self.outline and self.segment in segment_labels(self.outline):
            return [self.segment]
        return segments_of(self.outline, self.priors.model.protocol.members if self.priors.chosen else ())

    @property
    def visible(self) -> bool:
        return self.model is not None and bool(self.model.GetDisplayVisibility())

    @property
    def start(self) -> SearchStart | None:
        """Of the last search, for as long as its prior is chosen."""
        node, start = recall(self.model, "start") or (None, None)
        return start if node is self.priors.chosen else None

    @property
    def fit(self) -> BoundaryFit | None:
        if (start := self.start) is None:
            return None
        prior = self.priors.model
        return cached(self.model, "fit", (prior.grouping, start), lambda: find_boundary(prior, start))

    def starting(self) -> Callable[..., Steps[SearchStart]]:
        scan = read_scan(self.scan)
        return partial(starting, self.priors.model, scan, read_segment(self.outline, self.segment_ids, scan.grid))

    def keep(self, node: slicer.vtkMRMLTextNode, start: SearchStart) -> None:
        """Show the search that began with the prior in `node`."""
        self.forget()
        write_surface(self.output("model", "vtkMRMLModelNode", _("Boundary map")), start.outline.surface)
        remember(self.model, "start", (node, start))
        make_way(self.outline)
        self.update()

    def update(self) -> None:
        fit = self.fit
        if fit is None or recall(self.model, "drawn") == (fit, self.map):
            return
        reach = _SHOWN_SAMPLES * self.priors.model.protocol.window_step
        scales = {
            "Displacement": Scale.ramp(_("Outwards (mm)"), -reach, reach, (_INWARDS, _STILL, _OUTWARDS)),
            "Likelihood": Scale.ramp(_("Log ratio"), -_MOST_LOG_RATIO, _MOST_LOG_RATIO, (_UNLIKELY, _STILL, _LIKELY)),
        }
        write_scalars(self.model, "Displacement", fit.displacement)
        write_scalars(self.model, "Likelihood", fit.likelihood)
        colour_by(self.model, self.map, scales[self.map])
        write_surface(self.output("fitted", "vtkMRMLModelNode", _("Found boundary")), fit.surface)
        display = self.fitted.GetDisplayNode()
        with slicer.util.NodeModify(display):
            display.SetColor(_FOUND)
            display.SetVisibility3D(False)
            display.SetSliceIntersectionThickness(2)
        remember(self.model, "drawn", (fit, self.map))

    def mean_move(self) -> float:
        """Millimetres."""
        assert self.fit
        return float(np.average(abs(self.fit.displacement), weights=self.fit.start.areas))

    def keep_found(self) -> slicer.vtkMRMLSegmentationNode:
        """The found surface as a new segmentation. The outline is not changed."""
        assert self.fit and self.start
        label = self.start.outline.segment.label
        segment = segment_of(self.fit.surface, read_scan(self.scan).grid, replace(label, color=_FOUND))
        node = add_segmentation(self.scan, [segment], _("{} found").format(self.outline.GetName()))
        node.SetAttribute(UNACCEPTED, "true")
        return node

    def hide(self) -> None:
        for node in filter(None, (self.model, self.fitted)):
            node.SetDisplayVisibility(False)

    def forget(self) -> None:
        if self.model:
            discard_coloured(self.model)
        self.discard("fitted")
