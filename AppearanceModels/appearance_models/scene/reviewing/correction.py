"""One segmentation under inspection: its verdict, which follows each edit, and its repairs, which can be undone."""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from ...errors import InputError
from ...formats.scene import INSPECTION_FORMAT
from ...imaging.segmentation import Segment, Segmentation
from ...inspection.edits import middle_of
from ...inspection.findings import Verdict
from ...inspection.inspecting import Assessed
from ...inspection.maps import Inspection
from ...runtime.chores import PROMPT, Chore
from ...runtime.progress import Steps
from ...worklist.judging import Judged, Question, judging, repairing
from ..cache import cached, recall, remember
from ..colouring import colour_by_label, discard_coloured, make_way
from ..frames import grid_in_world
from ..inputs import read_segmentation, reference_grid, segment_labels, version_of
from ..outputs import add_segments, write_surface
from ..pairing import choose_scan
from ..plots import write_plot
from ..state import Reference, State, Value
from ..stored import Stored
from ..text import _
from .display import changes, write_map, write_repair
from .plots import distance_plot, region_plot

INSPECTIONS = Stored(INSPECTION_FORMAT)


@dataclass(frozen=True)
class StructureRow:
    """A structure that is drawn or was judged. `finding` is the index of its first, or -1."""

    name: str
    millilitres: float
    verdict: Verdict | None
    finding: int
    segment: Segment | None


@dataclass(frozen=True)
class _Step:
    """What a repair has replaced, and the checksum of what it has put there."""

    drawn: Segmentation
    judged: Judged | None
    basis: list
    checksum: int


class Correction(State):
    """`region` is an index into the findings, or -1, and `stale` says that an input has changed since the result.

    A subclass says where the scan and the judge come from, and keeps a repair from changing an input.
    """

    section = "review"
    outline = Reference()
    map = Value("suspicion")
    region = Value(-1)
    stale = Value(False)
    result = Reference()
    model = Reference()
    chart = Reference()
    repair = Reference()
    scan: Any
    judging = staticmethod(judging)

    def question(self) -> Question:
        raise NotImplementedError

    def basis(self) -> list:
        """All that a verdict depends on, but for the outline."""
        raise NotImplementedError

    @property
    def inspection(self) -> Inspection | None:
        return INSPECTIONS.get(self.result) if self.result and self.outline and self.scan else None

    @property
    def judged(self) -> Judged | None:
        """The whole of the last result. A saved scene keeps only its `inspection`."""
        return recall(self.result, "judged")

    @property
    def is_proposal(self) -> bool:
        """Whether the outline is the judge's own work, untouched."""
        return False

    @property
    def is_old(self) -> bool:
        """Whether the result is from release 0.1.0, which named no structure and whose score was no Dice."""
        return any(not each.name for each in self.inspection.structures) if self.inspection else False

    @property
    def drawn(self) -> Segmentation:
        """The outline as it is now: the same object until it is edited."""
        return cached(self.outline, "drawn", version_of(self.outline), self._read)

    @property
    def earlier(self) -> Assessed | None:
        """What the present judge has already made of the scan."""
        return self.judged.assessed if self.judged and recall(self.result, "inputs")[0] == self.basis() else None

    @property
    def mended(self) -> Segmentation | None:
        """With the chosen finding repaired, once that has been worked out."""
        inputs, mended = recall(self.result, "mended") or (None, None)
        return mended if mended and inputs == (self.inputs(), self.region) else None

    @property
    def has_plot(self) -> bool:
        """Only a prior has anything to plot."""
        return bool(self.chart and (found := self.inspection) and found.offsets.size and found.surface)

    @property
    def can_undo(self) -> bool:
        """Not after an edit by hand, which would be lost."""
        return bool(self._steps) and self._steps[-1].checksum == checksum(self.drawn)

    def inputs(self) -> list:
        return [self.basis(), version_of(self.outline)]

    def notice(self) -> None:
        """See whether an input has changed. The map and the repair then leave the slices, where they would mislead."""
        if self.inspection is None:
            return
        if recall(self.result, "inputs") is None:
            remember(self.result, "inputs", self.inputs())
        self.stale = self.stale or recall(self.result, "inputs") != self.inputs()
        if self.model and self.stale:
            self.model.GetDisplayNode().SetVisibility2D(False)
        if self.repair and not self.mended:
            self.discard("repair")

    def chores(self) -> Iterator[Chore]:
        self.notice()
        if self.inspection is None or (self.is_old and not self.stale):
            return
        inputs, region = self.inputs(), self.region
        if self.stale:
            yield Chore(PROMPT, "verdict", inputs, self.inspecting(), partial(self._keep_verdict, inputs))
        elif region >= 0 and not self.mended:
            keep = partial(self._keep_mended, inputs, region)
            yield Chore(PROMPT, "repair", (inputs, region), self.repairing(region), keep)

    def inspecting(self) -> Callable[..., Steps[Judged]]:
        return partial(self.judging, self.question())

    def repairing(self, region: int | None) -> Callable[..., Steps[Segmentation]]:
        question, known = self.question(), self.judged
        is_current = known and not self.stale and recall(self.result, "inputs") == self.inputs()
        return partial(repairing, replace(question, drawn=known.drawn) if known and is_current else question, region)

    def keep(self, judged: Judged, region: int = 0, inputs: list | None = None) -> None:
        """Show a result of the `inputs`, by default the present ones, and choose a `region` if it has any."""
        INSPECTIONS.put(self.output("result", "vtkMRMLTextNode", _("Inspection")), judged.inspection)
        remember(self.result, "judged", judged)
        remember(self.result, "inputs", inputs or self.inputs())
        self.stale = False
        self.choose_map(self.map)
        self.choose_region(region if judged.inspection.regions else -1)

    def choose_map(self, name: str) -> None:
        self.map, inspection, judged = name, INSPECTIONS.get(self.result), self.judged
        if inspection.surface is None:
            self._discard_map()
            return
        model = self.output("model", "vtkMRMLModelNode", _("Inspection map"))
        choose_scan(model, self.scan)
        if judged and judged.owners is not None:
            write_surface(model, inspection.surface)
            colour_by_label(model, judged.owners, judged.labels)
        else:
            write_map(model, inspection, name)
        model.GetDisplayNode().SetVisibility2D(not (judged and judged.labels) and not self.stale)
        model.SetDisplayVisibility(True)

    def choose_region(self, index: int) -> None:
        self.region, inspection = index, INSPECTIONS.get(self.result)
        if inspection.offsets.size and inspection.surface:
            has_profile = index >= 0 and inspection.regions[index].profile.size
            plot = region_plot(inspection, index) if has_profile else distance_plot(inspection)
            write_plot(self.output("chart", "vtkMRMLPlotChartNode", _("Inspection plot")), plot)
        self.notice()

    def rows(self) -> list[StructureRow]:
        """The doubtful first, then the other judged ones, worst first, and then any further segments."""
        assert self.inspection
        judged, names = self.judged, [each.structure for each in self.inspection.regions]
        segments = {} if self.is_old else dict(enumerate((judged.drawn if judged else self.drawn).segments))
        members = [each.members for each in judged.assessed.structures] if judged and judged.assessed else []
        rows = []
        for index, each in sorted(enumerate(self.inspection.structures), key=lambda n: (not n[1].doubtful, n[1].score)):
            named = [n for n, segment in segments.items() if segment.label.name == each.name]
            own = [segments.pop(n) for n in (members[index] if members else named) if n in segments]
            finding = names.index(each.name) if each.name in names else -1
            rows.append(StructureRow(each.name, each.volume_ml, each, finding, next(iter(own), None)))
        return rows + [StructureRow(each.label.name, each.volume / 1000, None, -1, each) for each in segments.values()]

    def middle(self, row: StructureRow | None = None) -> np.ndarray | None:
        """A point (3,) in a structure, by default in the first that is drawn."""
        segments = (each.segment for each in ([row] if row else self.rows()))
        return next((middle_of(each) for each in segments if each and each.voxel_count), None)

    def apply(self, mended: Segmentation, inputs: list, judged: Judged | None = None) -> None:
        """Put a repair that was made from `inputs` in the outline's place. Its verdict follows, unless it is given."""
        if inputs[1] != version_of(self.outline):
            raise InputError(_("The segmentation was edited meanwhile, so it is left as it is. Try again."))
        self.notice()
        before, known = self.drawn, None if self.stale else self.judged
        self._write(mended, judged)
        self._steps.append(_Step(before, known, self.basis(), checksum(self.drawn)))

    def undo(self) -> None:
        if self.can_undo:
            step = self._steps.pop()
            self._write(step.drawn, step.judged if step.basis == self.basis() else None, region=0)

    def show(self, region: int) -> None:
        self.choose_map(self.map)
        self.choose_region(region)
        for node in filter(None, (self.outline, self.repair)):
            node.SetDisplayVisibility(True)

    def segment_to_edit(self, name: str) -> str:
        """The ID of a structure's segment, which is added if it is missing. With no name, that of the first."""
        labels = segment_labels(self.outline)
        own = [row.segment.label.name for row in self.rows() if row.segment and row.name == name]
        key = next((key for key, label in labels.items() if not name or label.name in (*own, name)), "")
        return key or (self.outline.GetSegmentation().AddEmptySegment("", name) if name else "")

    def clear_slices(self) -> None:
        """Of all but the segments themselves, to draw on them."""
        self.choose_region(-1)
        if self.model:
            self.model.GetDisplayNode().SetVisibility2D(False)

    def hide(self) -> None:
        for node in filter(None, (self.model, self.repair)):
            node.SetDisplayVisibility(False)

    def forget(self) -> None:
        self._discard_map()
        self.discard("result", "repair")
        self.region, self.stale = -1, False

    @property
    def _steps(self) -> list[_Step]:
        return cached(self.outline, "steps", None, list)

    def _read(self) -> Segmentation:
        if (grid := reference_grid(self.scan)) is None:
            raise InputError(f"{self.scan.GetName()}: holds no image. Choose another volume.")
        return read_segmentation(self.outline, grid_in_world(grid, self.scan))

    def _write(self, drawn: Segmentation, judged: Judged | None, region: int = -1) -> None:
        self._put(drawn)
        make_way(self.outline)
        self.keep(judged, region) if judged else self.choose_region(-1)

    def _put(self, drawn: Segmentation) -> None:
        """Into the outline, whose segments keep their IDs."""
        self.outline.SetAndObserveTransformNodeID(None)
        self.outline.GetSegmentation().RemoveAllSegments()
        add_segments(self.outline, drawn.segments, self.scan)

    def _keep_verdict(self, inputs: list, judged: Judged) -> None:
        if self.inspection and inputs == self.inputs():
            is_shown = self.model is None or self.model.GetDisplayVisibility()
            self.keep(judged, -1)
            self.clear_slices() if is_shown else self.hide()

    def _keep_mended(self, inputs: list, region: int, mended: Segmentation) -> None:
        if self.inspection and (inputs, region) == (self.inputs(), self.region):
            remember(self.result, "mended", ((inputs, region), mended))
            node = self.output("repair", "vtkMRMLSegmentationNode", _("Proposed repair"))
            choose_scan(node, self.scan)
            write_repair(node, self.scan, changes(self.drawn, mended))
            node.SetDisplayVisibility(self.model is None or self.model.GetDisplayVisibility())

    def _discard_map(self) -> None:
        if self.model:
            discard_coloured(self.model)


@lru_cache(maxsize=4)
def checksum(drawn: Segmentation) -> int:
    """Of the names, colours and voxels of the segments that have any."""
    filled = [(each.label, each.mask) for each in drawn.segments if each.voxel_count]
    parts = [
        (
            label.name,
            np.round(label.color, 2).tolist(),
            zlib.crc32(mask.array.data),
            (mask.grid.corners.round(2) + 0).tolist(),
        )
        for label, mask in filled
    ]
    return zlib.crc32(repr(parts).encode())
